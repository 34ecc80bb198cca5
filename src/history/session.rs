//! A session and its threads, as the catalog lists them.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rusqlite::Row;
use serde::{Deserialize, Serialize};

use crate::event::{Payload, StopReason, steers_compaction};
use crate::platform;
use crate::project::Project;

/// One thread of work across agents, with its subagents folded in.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Session {
    /// The store's own number for it. It is never given to another.
    pub key: i64,
    pub id: String,
    /// `None` for notes that name no repository, which every project sees.
    pub project: Option<String>,
    pub worktree: Option<PathBuf>,
    pub cwd: Option<PathBuf>,
    pub branch: Option<String>,
    pub title: String,
    /// The agent that worked in it last.
    pub agent: String,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub ending: Option<Ending>,
    pub status: Status,
    /// The number of events in the log.
    pub event_count: u64,
    /// Whether the agents' histories hold more than the log.
    pub is_behind: bool,
    /// The number of secrets that are followed in it. Text that was masked before it grew may show one.
    pub secret_count: u32,
}

impl Session {
    pub(super) const COLUMNS: &str = "key, id, project, worktree, cwd, branch, title, agent, created_at, \
        updated_at, ending, status, runner, event_count, is_behind, secret_count";

    pub(super) fn from_row(row: &Row<'_>) -> rusqlite::Result<Self> {
        let path = |index| {
            Ok::<_, rusqlite::Error>(row.get::<_, Option<String>>(index)?.map(PathBuf::from))
        };
        let status = match (row.get_ref(11)?.as_str()?, row.get::<_, Option<u32>>(12)?) {
            ("active", Some(runner)) if !platform::has_ended(runner) => Status::Active,
            ("failed", _) => Status::Failed,
            ("completed", _) => Status::Completed,
            _ => Status::Paused,
        };
        Ok(Self {
            key: row.get(0)?,
            id: row.get(1)?,
            project: row.get(2)?,
            worktree: path(3)?,
            cwd: path(4)?,
            branch: row.get(5)?,
            title: row.get(6)?,
            agent: row.get(7)?,
            created_at: from_millis(row.get(8)?),
            updated_at: from_millis(row.get(9)?),
            ending: row.get_ref(10)?.as_str_or_null()?.and_then(Ending::named),
            status,
            event_count: row.get::<_, i64>(13)?.cast_unsigned(),
            is_behind: row.get(14)?,
            secret_count: row.get(15)?,
        })
    }

    /// Returns the name of the project's folder.
    pub fn project_name(&self) -> &str {
        self.project
            .as_deref()
            .and_then(|root| Path::new(root).file_name()?.to_str())
            .unwrap_or_default()
    }

    pub fn is_in(&self, project: &Project) -> bool {
        self.project
            .as_ref()
            .is_none_or(|own| Path::new(own) == project.root)
    }

    /// Returns the number of events, unless the session has never been read.
    pub fn known_event_count(&self) -> Option<u64> {
        (self.event_count > 0 || !self.is_behind).then_some(self.event_count)
    }
}

/// What tells how far a session has come. Loading thousands of these is quick.
#[derive(Debug, Clone)]
pub struct Progress {
    pub key: i64,
    pub id: String,
    pub agent: String,
    pub updated_at: Timestamp,
    pub event_count: u64,
    pub is_behind: bool,
    pub secret_count: u32,
}

impl Progress {
    pub(super) const COLUMNS: &str =
        "key, id, agent, updated_at, event_count, is_behind, secret_count";

    pub(super) fn from_row(row: &Row<'_>) -> rusqlite::Result<Self> {
        Ok(Self {
            key: row.get(0)?,
            id: row.get(1)?,
            agent: row.get(2)?,
            updated_at: from_millis(row.get(3)?),
            event_count: row.get::<_, i64>(4)?.cast_unsigned(),
            is_behind: row.get(5)?,
            secret_count: row.get(6)?,
        })
    }
}

pub(super) fn from_millis(millis: i64) -> Timestamp {
    Timestamp::from_millisecond(millis).unwrap_or_default()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// cb is running an agent in it now.
    Active,
    Paused,
    Failed,
    Completed,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Active => "active",
            Self::Paused => "paused",
            Self::Failed => "failed",
            Self::Completed => "completed",
        }
    }
}

/// How the last turn ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Done,
    RateLimit,
    Error,
    Interrupted,
    /// The history ends in the middle of a turn.
    Unfinished,
}

impl Ending {
    /// Returns how a thread ends if this event is its last, or `None` if the event does not say.
    pub fn after(previous: Option<Self>, payload: &Payload) -> Option<Self> {
        Some(match payload {
            Payload::Stop {
                reason: StopReason::RateLimit,
                ..
            } => Self::RateLimit,
            Payload::Stop {
                reason: StopReason::Error,
                ..
            } => Self::Error,
            Payload::Stop {
                reason: StopReason::Interrupted,
                ..
            } => Self::Interrupted,
            Payload::Assistant { .. } => Self::Done,
            Payload::User { content, .. } if !steers_compaction(content) => Self::Unfinished,
            Payload::Command { by_user: false, .. }
            | Payload::File { .. }
            | Payload::ToolResult { .. }
            | Payload::Error { .. } => Self::after_tool(previous),
            _ => return None,
        })
    }

    /// A command that outlives its turn is recorded after the stop, and does not undo it.
    pub fn after_tool(previous: Option<Self>) -> Self {
        previous
            .filter(|previous| *previous != Self::Done)
            .unwrap_or(Self::Unfinished)
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Done => "done",
            Self::RateLimit => "rate limit",
            Self::Error => "error",
            Self::Interrupted => "interrupted",
            Self::Unfinished => "mid-turn",
        }
    }

    /// Words it to follow an agent's name.
    pub fn phrase(self) -> &'static str {
        match self {
            Self::Done => "finished its last turn",
            Self::RateLimit => "hit its rate limit",
            Self::Error => "stopped with an error",
            Self::Interrupted => "was interrupted by the user",
            Self::Unfinished => "stopped in the middle of a turn",
        }
    }

    fn named(label: &str) -> Option<Self> {
        let all = [
            Self::Done,
            Self::RateLimit,
            Self::Error,
            Self::Interrupted,
            Self::Unfinished,
        ];
        all.into_iter().find(|ending| ending.label() == label)
    }
}

/// One agent's part in a session.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Thread {
    pub agent: String,
    /// The id by which the agent resumes it.
    pub native_id: String,
    pub is_subagent: bool,
    pub started_at: Timestamp,
    pub updated_at: Timestamp,
    /// Why nothing in it could be read.
    pub problem: Option<String>,
    pub(super) source_id: String,
    pub(super) read_stamp: Option<u64>,
}
