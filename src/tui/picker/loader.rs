//! Does the picker's slow work on another thread.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};

use crate::agents;
use crate::context::Context;
use crate::error::Result;
use crate::handoff::{Handoff, Request, launch};
use crate::history::{History, Scope, Session};
use crate::redact::Redacted;

/// A session's key, and the agent that would get its handoff.
pub type Subject = (i64, &'static str);

pub enum Wish {
    Preview(Subject),
}

pub enum Loaded {
    Sessions(Result<Vec<Session>>),
    Preview(Subject, Result<Preview>),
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
    loop {
        // Rows that the cursor has passed are not worth previewing.
        let Wish::Preview(subject) = asked
            .recv()
            .ok()
            .into_iter()
            .chain(asked.try_iter())
            .last()?;
        if let Some(preview) = preview(&history, subject).transpose() {
            answer.send(Loaded::Preview(subject, preview)).ok()?;
        }
    }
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
