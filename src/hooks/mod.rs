//! What cb does when an agent starts, has compacted its context, or ends.

mod notice;
mod words;

use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;

use crate::agents::integration::{Client, Hook};
use crate::context::Context;
use crate::error::Result;
use crate::event::{Checkpoint, Payload};
use crate::history::{History, Scope, Session, Status};
use crate::redact::Redacted;

/// What an agent tells a hook.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Input {
    pub session_id: String,
    pub cwd: Option<PathBuf>,
    transcript_path: Option<PathBuf>,
    source: Source,
}

/// Why a start hook runs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Source {
    Compact,
    /// The agent keeps no hook's text, so a session that was ever compacted needs it again.
    Load,
    #[default]
    #[serde(other)]
    Other,
}

impl Input {
    pub fn of_session(session_id: String) -> Self {
        Self {
            session_id,
            ..Self::default()
        }
    }

    /// Returns how long the agent may be kept waiting. Claude Code gives an end hook 1.5 seconds.
    pub fn patience(&self, hook: Hook) -> Duration {
        let restores = hook == Hook::Prompt || self.source == Source::Compact;
        Duration::from_secs(if restores { 4 } else { 1 })
    }
}

/// Returns what an agent should know as it starts, or starts again after a compaction.
pub fn start(context: &Context, client: &Client, input: &Input) -> Result<Option<Redacted>> {
    // Drift is worth telling also when the store cannot be used.
    let history = open(context, input)
        .inspect_err(|error| context.warn(&error.message))
        .ok();
    let mut lines = Vec::new();
    if let Some(history) = &history {
        let own = own_session(history, input)?;
        if let Some(own) = &own {
            if is_subagent(history, own, input)? {
                return Ok(None);
            }
            if input.source != Source::Other
                && let Some(words) = words::restore(history, own, input.source == Source::Compact)?
            {
                return Ok(Some(words));
            }
        }
        if input.source == Source::Compact || notice::was_handed_off(history, client, own.as_ref())?
        {
            return Ok(None);
        }
        lines = notice::unfinished_work(history, own.as_ref())?;
    }
    Ok(notice::compose(context, client, lines))
}

/// Gives the user's words back at the first prompt after a compaction that no event reported.
pub fn prompt(context: &Context, client: &Client, input: &Input) -> Result<Option<Redacted>> {
    let mark = client
        .commands()
        .and_then(|commands| commands.compaction_mark);
    match (mark, &input.transcript_path) {
        (Some(mark), Some(transcript)) if words::are_missing(transcript, mark)? => {
            let history = open(context, input)?;
            own_session(&history, input)?
                .map_or(Ok(None), |own| words::restore(&history, &own, false))
        }
        _ => Ok(None),
    }
}

/// Reads the session into the log, where it outlives the agent's own copy, and makes a checkpoint.
pub fn end(context: &Context, input: &Input) -> Result<()> {
    let history = open(context, input)?;
    let Some(session) = own_session(&history, input)? else {
        return Ok(());
    };
    let log = history.read(&session)?;
    let last = log.event(log.session().event_count);
    let is_marked = last.is_ok_and(|event| matches!(event.payload, Payload::Checkpoint(_)));
    let is_project =
        !context.is_too_wide(&context.project.worktree) && session.is_in(&context.project);
    // While cb itself runs the agent, it makes the checkpoint afterwards.
    if is_project
        && !is_marked
        && session.status != Status::Active
        && !is_subagent(&history, &session, input)?
    {
        history.checkpoint(
            &session,
            &context.project,
            Vec::new(),
            Checkpoint::default(),
        )?;
    }
    Ok(())
}

/// Does the slow part of a hook that ran out of time, so that nothing is lost and the next one is quick.
pub fn finish(context: &Context, hook: Hook, input: &Input) -> Result<()> {
    if hook == Hook::End {
        return end(context, input);
    }
    let history = open(context, input)?;
    own_session(&history, input)?.map_or(Ok(()), |own| history.read(&own).map(drop))
}

/// Opens the history of this project, and of the caller's session wherever that is filed.
fn open<'a>(context: &'a Context, input: &Input) -> Result<History<'a>> {
    let mut history = History::open_for(context, Scope::Project)?;
    if own_session(&history, input)?.is_some_and(|own| !own.is_in(&context.project)) {
        history.refresh(Scope::Everywhere)?;
    }
    Ok(history)
}

fn own_session(history: &History<'_>, input: &Input) -> Result<Option<Session>> {
    history
        .linked_to(&input.session_id)?
        .map_or(Ok(None), |key| history.by_key(key))
}

fn is_subagent(history: &History<'_>, session: &Session, input: &Input) -> Result<bool> {
    let threads = history.threads(session)?;
    Ok(threads
        .iter()
        .find(|thread| thread.native_id == input.session_id)
        .is_some_and(|thread| thread.is_subagent))
}
