//! The parts of a brief that need no task: unfinished sessions, the written handoff, drift and changes.

use jiff::SignedDuration;

use super::{Entry, Part, Request};
use crate::context::Context;
use crate::error::Result;
use crate::event::{Payload, TaskStatus};
use crate::handoff::digest::Digest;
use crate::handoff::said::latest_request;
use crate::history::{self, Ending, History, NOTES, Session, view};
use crate::outcome::Outcome;
use crate::project::git::current_branch;
use crate::redact::Redacted;
use crate::{notes, repos, safe};

/// Work that has lain longer than this, behind newer sessions, is not waiting for anyone.
const RECENT: SignedDuration = SignedDuration::from_hours(14 * 24);
const SESSIONS: usize = 3;
const POINTS: usize = 5;
const NOTES_SEARCHED: usize = 200;
const CHANGES: usize = 5;

pub(super) fn entries(
    context: &Context,
    history: &History<'_>,
    request: &Request<'_>,
) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    let mut sessions = history.candidates(None)?;
    sessions.retain(|session| session.agent != NOTES && Some(session.key) != request.own_session);
    // The latest session is read even if its turn ended well, since tests may fail or tasks be open.
    let is_worth_reading = |(index, session): &(usize, &Session)| {
        *index == 0
            || (session.ending != Some(Ending::Done)
                && context.env.now().duration_since(session.updated_at) < RECENT)
    };
    for (_, session) in sessions
        .iter()
        .enumerate()
        .filter(is_worth_reading)
        .take(SESSIONS)
    {
        entries.extend(unfinished(history, session, request)?);
    }
    entries.extend(written_handoff(context, request));

    let (report, redactor) = (repos::pending(context), context.redactor());
    let more = || {
        request
            .reader
            .pick("`cb repo changes`".into(), "`bridge_changes`".into())
    };
    for drift in &report.drift {
        let text = drift.diff.clone().unwrap_or_default();
        entries.push(Entry {
            part: Part::Drift,
            source: drift.headline(&redactor).one_line(300),
            text,
            more: more(),
        });
    }
    for change in report.changes.iter().rev().take(CHANGES) {
        let text = redactor.text(&change.summary);
        entries.push(Entry {
            part: Part::Changes,
            source: change.headline(&redactor).one_line(300),
            text,
            more: more(),
        });
    }
    Ok(entries)
}

fn unfinished(
    history: &History<'_>,
    session: &Session,
    request: &Request<'_>,
) -> Result<Option<Entry>> {
    let log = history.read(session)?;
    let digest = Digest::of(&log, None)?.with_unanswered_calls(history, log.session())?;
    let redactor = log.redactor();
    let line = |text: &str| redactor.text(text).one_line(300);
    let mut open = Vec::new();
    for run in digest
        .evidence
        .runs()
        .into_iter()
        .filter(|run| run.report.outcome == Outcome::Failed)
    {
        let names = run
            .report
            .failures
            .iter()
            .map(|failure| &failure.name)
            .chain(run.report.failures.is_empty().then_some(&run.command));
        open.extend(names.map(|name| safe!("Fails: {}", line(name))));
    }
    open.truncate(POINTS);
    let tasks =
        digest.work.tasks().into_iter().filter(|(_, task)| {
            matches!(task.status, TaskStatus::Pending | TaskStatus::InProgress)
        });
    open.extend(
        tasks
            .take(POINTS)
            .map(|(_, task)| safe!("Open: {}", line(&task.text))),
    );
    let ending = digest.end.as_ref().map_or(Ending::Done, |end| end.ending);
    if open.is_empty() && ending == Ending::Done {
        return Ok(None);
    }
    let asked =
        latest_request(&digest.said).map(|said| safe!("Last request: {}", line(&said.content)));
    let title = (digest.said.len() != 1).then(|| safe!("Title: {}", line(&log.session().title)));
    let id = redactor.text(&session.id);
    let branch = session
        .branch
        .as_ref()
        .map(|branch| safe!(" on {}", line(branch)))
        .unwrap_or_default();
    Ok(Some(Entry {
        part: Part::Unfinished,
        source: safe!(
            "{}{} {} at {}",
            history::title_of(&session.agent),
            branch,
            ending.phrase(),
            view::minute(session.updated_at)
        ),
        text: Redacted::join(title.into_iter().chain(asked).chain(open), "\n"),
        more: request.reader.pick(
            safe!(
                "`cb continue --preview --session {}`",
                view::shell_word(&id)
            ),
            safe!("`history_handoff` with session {}", id),
        ),
    }))
}

fn written_handoff(context: &Context, request: &Request<'_>) -> Option<Entry> {
    let branch = current_branch(&context.env, &context.project);
    let written = notes::written_on(context, &context.project, branch.as_deref(), NOTES_SEARCHED);
    let notes::Written { time, note, .. } = written
        .into_iter()
        .rfind(|written| written.note.is_handoff)?;
    let redactor = context.redactor();
    Some(Entry {
        part: Part::WrittenHandoff,
        source: safe!(
            "By {} at {}",
            redactor.text(&note.author).one_line(40),
            view::minute(time)
        ),
        text: view::text(&Payload::Note(note), &redactor),
        more: request
            .reader
            .pick("`cb note list`".into(), "`read_shared_context`".into()),
    })
}
