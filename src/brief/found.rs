//! The parts of a brief that search finds for the task.

use std::time::{Duration, Instant};

use super::{Entry, Part, Reader, Request};
use crate::context::Context;
use crate::error::Result;
use crate::exec::ReadGate;
use crate::find::{self, Citation, Finder, Hit, Kind, Kinds, Status};
use crate::history::{History, view};
use crate::redact::Redacted;
use crate::safe;

/// How long a brief may spend indexing. Without a task, that is only a head start for later.
const PATIENCE: Duration = Duration::from_millis(1_500);
const PATIENCE_WITHOUT_TASK: Duration = Duration::from_millis(200);
const HITS_CONSIDERED: usize = 40;
const HITS_PER_PART: usize = 3;
/// A hit that scores less than this part of the best one matched only a stray word.
const WEAKEST: f32 = 0.25;

#[derive(Default)]
pub(super) struct Found {
    pub entries: Vec<Entry>,
    /// A line on what is not indexed yet.
    pub not_indexed: Option<Redacted>,
    /// A line on why hits are left out.
    pub withheld: Option<Redacted>,
}

pub(super) fn search(
    context: &Context,
    history: &History<'_>,
    finder: &Finder,
    request: &Request<'_>,
) -> Result<Found> {
    let queries: Vec<String> = request
        .task
        .map(str::trim)
        .filter(|task| !task.is_empty())
        .map(str::to_owned)
        .into_iter()
        .collect();
    let deadline = Instant::now()
        + if queries.is_empty() {
            PATIENCE_WITHOUT_TASK
        } else {
            PATIENCE
        };
    let pace = || Instant::now() > deadline;
    let gate = ReadGate::new(context);
    let search = find::Request {
        queries: &queries,
        kinds: Kinds::ALL,
        limit: HITS_CONSIDERED,
        excerpt: 700,
        pace: &pace,
        may_show: &|file| request.reader == Reader::Shell || gate.allows(file),
        ..find::Request::default()
    };
    // Where work stands is worth telling even if, say, the docs config is malformed.
    let answer = match finder.search(context, &search) {
        Ok(answer) => answer,
        Err(error) => {
            let why = context
                .redactor()
                .text(&format!("{error}; {}.", error.hint));
            return Ok(Found {
                withheld: Some(safe!("Nothing was searched: {}", why.one_line(600))),
                ..Found::default()
            });
        }
    };
    let withheld = gate.note();
    let own = request
        .own_session
        .map(|key| history.by_key(key))
        .transpose()?
        .flatten();

    let hits = answer.hits.into_iter().next().unwrap_or_default();
    // What a hit gains by its wording, past 1, makes the others no weaker.
    let floor = hits
        .first()
        .map_or(0.0, |best| best.score.min(1.0) * WEAKEST);
    let mut seen_sessions: Vec<String> = own.map(|session| session.id).into_iter().collect();
    let mut entries: Vec<Entry> = Vec::new();
    for hit in hits.into_iter().filter(|hit| hit.score >= floor) {
        if let Citation::Event { session, .. } = &hit.citation {
            if seen_sessions.iter().any(|seen| **seen == **session) {
                continue;
            }
            seen_sessions.push(session.to_string());
        }
        let entry = entry(hit, request);
        if entries
            .iter()
            .filter(|earlier| earlier.part == entry.part)
            .count()
            < HITS_PER_PART
        {
            entries.push(entry);
        }
    }
    Ok(Found {
        entries,
        not_indexed: not_indexed(answer.status, request),
        withheld,
    })
}

fn entry(hit: Hit, request: &Request<'_>) -> Entry {
    let part = match hit.kind {
        Kind::Doc => Part::Docs,
        Kind::Context => Part::Contracts,
        Kind::History | Kind::Note => Part::Sessions,
    };
    let (source, more) = match hit.citation {
        Citation::Line {
            path,
            line,
            is_file,
        } => {
            let search = || request.reader.pick("`cb search`".into(), "`search`".into());
            let more = if is_file {
                safe!("read {}:{}", path.one_line(300), line)
            } else {
                search()
            };
            (
                safe!(
                    "“{}” in {}",
                    hit.title.one_line(120),
                    hit.source.one_line(120)
                ),
                more,
            )
        }
        Citation::Event {
            session,
            event,
            session_title,
            agent,
            time,
        } => (
            safe!(
                "{} at {}, in “{}”",
                agent,
                view::minute(time),
                session_title.one_line(80)
            ),
            request.reader.pick(
                safe!(
                    "`cb show {} --events {}`",
                    view::shell_word(&session),
                    event
                ),
                safe!("`history_read` with session {} from {}", session, event),
            ),
        ),
    };
    Entry {
        part,
        source,
        text: hit.text,
        more,
    }
}

fn not_indexed(status: Status, request: &Request<'_>) -> Option<Redacted> {
    let counts = [
        (status.pending_docs, "doc", "docs"),
        (status.pending_sessions, "session", "sessions"),
    ];
    let pending = counts
        .into_iter()
        .filter(|(count, ..)| *count > 0)
        .map(|(count, one, many)| view::counted(count, one, many));
    let finish = request
        .reader
        .pick("`cb index`".into(), "The next `search`".into());
    Some(Redacted::join(pending, " and "))
        .filter(|pending| !pending.is_empty())
        .map(|pending| {
            safe!(
                "Not indexed yet: {}. {} takes in the rest.",
                pending,
                finish
            )
        })
}
