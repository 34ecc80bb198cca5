//! The one event model. Every agent's history, and every note, is read into these.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::outcome::Report;

/// One entry of a session's log. Bulk text, such as a command's output, is its *body* and is
/// loaded separately.
#[derive(Debug, Clone, PartialEq)]
pub struct Event {
    /// The position in the session, from 1. It never changes.
    pub number: u64,
    pub time: Timestamp,
    pub origin: Arc<Origin>,
    /// The id that the agent gave the record.
    pub external_id: String,
    /// The earlier event that this one replaces, because the agent rewrote its record.
    pub supersedes: Option<u64>,
    pub sensitivity: Sensitivity,
    pub payload: Payload,
    /// Where the body lies among those stored with it.
    pub body: Range<usize>,
}

/// Where a run of events came from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// The agent's name, `notes`, or `cb` for cb's own events.
    pub agent: String,
    /// The agent's own id of the thread.
    pub thread: String,
    pub is_subagent: bool,
    pub path: Option<String>,
    pub imported_at: Timestamp,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sensitivity {
    #[default]
    Normal,
    PotentialSecret,
    Secret,
    /// It touched an excluded path, whose contents were not stored.
    Excluded,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Payload {
    /// The user's own words. In a subagent's thread, the task that it was given.
    User {
        content: String,
        channel: Channel,
    },
    Assistant {
        content: String,
    },
    System {
        content: String,
    },
    /// What an agent wrote to stand in for a conversation that it compacted.
    Summary {
        content: String,
    },
    /// A subagent's answer, as its parent received it.
    Finding {
        task: String,
        content: String,
    },
    /// A plan that the user approved.
    Plan {
        content: String,
    },
    /// The whole task list, replacing any earlier one.
    Tasks(Vec<Task>),
    /// One task of a list that is kept item by item. Absent parts stay as they were.
    TaskChange {
        id: String,
        text: Option<String>,
        status: Option<TaskStatus>,
    },
    /// The body is the output.
    Command {
        command: String,
        cwd: Option<String>,
        exit_code: Option<i32>,
        by_user: bool,
    },
    /// What the command just before it found.
    TestRun {
        command: String,
        report: Report,
    },
    /// The body is the text that was read or written, or the diff.
    File {
        change: FileChange,
        path: String,
        previous_path: Option<String>,
        /// See [`net_effect`].
        effect: u32,
    },
    /// A tool with no kind of its own. The body is its input.
    ToolCall {
        name: String,
    },
    /// The body is the result.
    ToolResult {
        name: String,
        call_id: String,
        success: bool,
    },
    /// A tool failed. The context names it and what it worked on.
    Error {
        message: String,
        context: String,
        resolved: bool,
    },
    /// The agent stopped before finishing its turn.
    Stop {
        reason: StopReason,
        message: String,
    },
    Decision {
        decision: String,
        rationale: Option<String>,
    },
    Assumption {
        assumption: String,
    },
    Checkpoint(Checkpoint),
    /// A shared note. With next steps, questions or files, a written handoff.
    Note(Note),
    /// The body is the staged diff, a NUL, and the unstaged diff.
    GitState(Box<GitState>),
    /// The body is the diff.
    GitDiff {
        truncated: bool,
    },
    /// cb launched an agent with a handoff. The body is its package, as JSON.
    Handoff {
        target_agent: String,
        handoff_id: String,
    },
    /// This thread was given a handoff that covered the session up to event `through`.
    Briefed {
        through: u64,
    },
    /// These events were rewound or undone.
    Retraction(Vec<RangeInclusive<u64>>),
}

impl Payload {
    pub fn prompt(content: impl Into<String>) -> Self {
        Self::User {
            content: content.into(),
            channel: Channel::Prompt,
        }
    }

    pub fn reply(content: impl Into<String>) -> Self {
        Self::Assistant {
            content: content.into(),
        }
    }

    pub fn stop(reason: StopReason, message: impl Into<String>) -> Self {
        Self::Stop {
            reason,
            message: message.into(),
        }
    }

    pub fn retraction(mut numbers: Vec<u64>) -> Self {
        numbers.sort_unstable();
        Self::Retraction(
            numbers
                .chunk_by(|a, b| a + 1 == *b)
                .map(|run| run[0]..=run[run.len() - 1])
                .collect(),
        )
    }

    /// Returns all the text that the payload holds, most telling part first.
    pub fn texts(&self) -> Vec<&str> {
        let texts: Vec<&String> = match self {
            Self::User {
                content,
                channel: Channel::Answer { question },
            } => vec![content, question],
            Self::User { content, .. }
            | Self::Assistant { content }
            | Self::System { content }
            | Self::Summary { content }
            | Self::Plan { content } => vec![content],
            Self::Finding { task, content } => vec![content, task],
            Self::Tasks(tasks) => tasks.iter().map(|task| &task.text).collect(),
            Self::TaskChange { text, .. } => text.iter().collect(),
            Self::Command { command, .. } => vec![command],
            Self::TestRun { command, report } => {
                let failures = report.failures.iter().flat_map(|f| [&f.name, &f.message]);
                [command, &report.summary]
                    .into_iter()
                    .chain(failures)
                    .collect()
            }
            Self::File {
                path,
                previous_path,
                ..
            } => [path].into_iter().chain(previous_path).collect(),
            Self::ToolCall { name } | Self::ToolResult { name, .. } => vec![name],
            Self::Error {
                message, context, ..
            } => vec![message, context],
            Self::Stop { message, .. } => vec![message],
            Self::Decision {
                decision,
                rationale,
            } => [decision].into_iter().chain(rationale).collect(),
            Self::Assumption { assumption } => vec![assumption],
            Self::Checkpoint(checkpoint) => (checkpoint.note.iter())
                .chain(&checkpoint.recommended_next_action)
                .chain(&checkpoint.completed_work)
                .chain(&checkpoint.pending_tasks)
                .collect(),
            Self::Note(note) => {
                let lists = [
                    &note.next_steps,
                    &note.open_questions,
                    &note.files,
                    &note.tags,
                ];
                [&note.text]
                    .into_iter()
                    .chain(&note.task)
                    .chain(lists.into_iter().flatten())
                    .collect()
            }
            Self::GitState(state) => state.branch.iter().chain([&state.status]).collect(),
            Self::GitDiff { .. }
            | Self::Handoff { .. }
            | Self::Briefed { .. }
            | Self::Retraction(_) => vec![],
        };
        texts.into_iter().map(String::as_str).collect()
    }
}

/// Sums up a diff so that edits which undo each other add up to zero, wrapping around.
pub fn net_effect(diff: &str) -> u32 {
    diff.lines().fold(0, |sum: u32, line| {
        let hash = |text: &str| xxhash_rust::xxh3::xxh3_64(text.trim_end().as_bytes()) as u32;
        match line.split_at_checked(1) {
            _ if line.starts_with("+++ ") || line.starts_with("--- ") => sum,
            Some(("+", text)) => sum.wrapping_add(hash(text)),
            Some(("-", text)) => sum.wrapping_sub(hash(text)),
            _ => sum,
        }
    })
}

/// How the user's words reached the agent.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Channel {
    Prompt,
    /// Typed while the agent was working.
    MidTurn,
    /// Given as the reason for refusing a tool call or a plan.
    Refusal,
    Answer {
        question: String,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Task {
    pub text: String,
    pub status: TaskStatus,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskStatus {
    InProgress,
    #[serde(alias = "done")]
    Completed,
    #[serde(alias = "canceled", alias = "deleted")]
    Cancelled,
    /// Also any status that cb does not know, since that work is not shown to be done.
    #[default]
    #[serde(other)]
    Pending,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileChange {
    Read,
    Created,
    Modified,
    Deleted,
    Moved,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StopReason {
    RateLimit,
    Error,
    Interrupted,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Checkpoint {
    pub note: Option<String>,
    pub completed_work: Vec<String>,
    pub pending_tasks: Vec<String>,
    pub recommended_next_action: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Note {
    pub is_handoff: bool,
    pub author: String,
    pub task: Option<String>,
    /// The note's text, or the handoff's summary.
    pub text: String,
    pub tags: Vec<String>,
    pub next_steps: Vec<String>,
    pub open_questions: Vec<String>,
    pub files: Vec<String>,
}

/// A worktree at one moment. A plain folder has only the file count and fingerprint.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct GitState {
    pub branch: Option<String>,
    pub head: Option<String>,
    pub status: String,
    pub untracked_files: Vec<String>,
    pub filesystem_file_count: u64,
    pub filesystem_fingerprint: String,
}

/// Tells whether a user's message only says what a summary should keep, and so starts no turn.
pub fn steers_compaction(content: &str) -> bool {
    content.starts_with("/compact ")
}
