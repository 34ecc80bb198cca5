//! Does the picker's slow work on another thread.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use crate::agents;
use crate::context::Context;
use crate::error::Result;
use crate::find::{self, Citation, Finder, Kinds};
use crate::handoff::{Handoff, Request, launch};
use crate::history::{History, Scope, Session};
use crate::redact::Redacted;

const INDEXING_SLICE: Duration = Duration::from_millis(400);
const HITS: usize = 40;

/// A session's key, and the agent that would get its handoff.
pub type Subject = (i64, &'static str);

/// What is typed, and where to look for it.
pub type Query = (String, Scope);

pub enum Wish {
    Preview(Subject),
    Search(Query),
}

pub enum Loaded {
    Sessions(Result<Vec<Session>>),
    Preview(Subject, Result<Preview>),
    /// The ids of the sessions whose contents match, best first, and how many are not indexed yet.
    Found(Query, Result<(Vec<String>, usize)>),
}

#[derive(Debug)]
pub struct Preview {
    pub text: Redacted,
    pub summary: Redacted,
}

/// Dropping it ends the thread once that has finished what it is doing.
pub struct Loader {
    wishes: Sender<Wish>,
    loaded: Receiver<Loaded>,
}

impl Loader {
    pub fn start(context: &Arc<Context>) -> Self {
        let (wishes, asked) = mpsc::channel();
        let (answer, loaded) = mpsc::channel();
        let context = Arc::clone(context);
        std::thread::spawn(move || serve(&context, &asked, &answer));
        Self { wishes, loaded }
    }

    pub fn ask(&self, wish: Wish) {
        // If the thread has ended, it has said why.
        let _ = self.wishes.send(wish);
    }

    pub fn loaded(&self) -> impl Iterator<Item = Loaded> {
        self.loaded.try_iter()
    }
}

/// Returns when the picker has closed, or the store cannot be opened.
fn serve(context: &Context, asked: &Receiver<Wish>, answer: &Sender<Loaded>) -> Option<()> {
    let history = History::open(context);
    let sessions = history
        .as_ref()
        .map_err(Clone::clone)
        .and_then(|history| history.sessions(Scope::Everywhere, None));
    answer.send(Loaded::Sessions(sessions)).ok()?;
    let history = history.ok()?;
    let finder = Finder::default();
    let (mut subject, mut query) = (None, None);
    loop {
        // Only the last wish of each kind still matters.
        let first = if subject.is_none() && query.is_none() {
            Some(asked.recv().ok()?)
        } else {
            None
        };
        for wish in first.into_iter().chain(asked.try_iter()) {
            match wish {
                Wish::Preview(next) => subject = Some(next),
                Wish::Search(next) => query = Some(next).filter(|(words, _)| !words.is_empty()),
            }
        }
        if let Some(subject) = subject.take() {
            if let Some(preview) = preview(&history, subject).transpose() {
                answer.send(Loaded::Preview(subject, preview)).ok()?;
            }
        } else if let Some(current) = query.take() {
            let found = search(context, &finder, &current);
            query = found
                .as_ref()
                .is_ok_and(|(_, pending)| *pending > 0)
                .then(|| current.clone());
            answer.send(Loaded::Found(current, found)).ok()?;
        }
    }
}

/// Indexes for a moment, so that previews still get their turn, and searches what is indexed.
fn search(
    context: &Context,
    finder: &Finder,
    (words, scope): &Query,
) -> Result<(Vec<String>, usize)> {
    let deadline = Instant::now() + INDEXING_SLICE;
    let kinds = Kinds {
        history: true,
        notes: true,
        ..Kinds::default()
    };
    let pace = || Instant::now() > deadline;
    let request = find::Request {
        queries: std::slice::from_ref(words),
        kinds,
        scope: *scope,
        limit: HITS,
        excerpt: 80,
        pace: &pace,
        ..find::Request::default()
    };
    let answer = finder.search(context, &request)?;
    let sessions = answer
        .hits
        .into_iter()
        .flatten()
        .filter_map(|hit| match hit.citation {
            Citation::Event { session, .. } => Some(session.into_string()),
            Citation::Line { .. } => None,
        });
    Ok((sessions.collect(), answer.status.pending_sessions))
}

fn preview(history: &History<'_>, (key, target): Subject) -> Result<Option<Preview>> {
    let Some(session) = history.by_key(key)? else {
        return Ok(None);
    };
    let resumed = launch::resumable(history, &session, agents::named(target)?)?;
    let budget = history.context().config().general.context_budget.get();
    let handoff = Handoff::build(
        history,
        &session,
        Request {
            budget,
            target,
            resumed: resumed.as_ref(),
        },
    )?;
    Ok(Some(Preview {
        summary: handoff.summary(),
        text: handoff.text,
    }))
}
