//! Events and sessions as people and agents read them.

use std::ops::RangeInclusive;

use jiff::Timestamp;
use serde::Serialize;

use super::{Log, Session, Status, title_of};
use crate::error::{Error, Result};
use crate::event::{Channel, Event, FileChange, Payload, StopReason, TaskStatus};
use crate::outcome::{Check, Outcome};
use crate::redact::{Redacted, Redactor};
use crate::safe;

/// One event in full.
#[derive(Debug, Clone, Serialize)]
pub struct Entry {
    pub number: u64,
    pub time: Timestamp,
    pub agent: &'static str,
    pub is_subagent: bool,
    /// What kind of event it is, such as `user` or `command`.
    pub label: &'static str,
    pub text: Redacted,
    /// The output, the diff or the file's text.
    pub body: Redacted,
}

impl Entry {
    pub fn of(log: &Log<'_>, event: &Event, redactor: &Redactor) -> Result<Self> {
        let body = if matches!(event.payload, Payload::Handoff { .. }) {
            String::new()
        } else {
            log.body(event)?
        };
        Ok(Self {
            body: redactor.owned(body),
            ..Self::without_body(event, redactor)
        })
    }

    pub fn without_body(event: &Event, redactor: &Redactor) -> Self {
        Self {
            number: event.number,
            time: event.time,
            agent: title_of(&event.origin.agent),
            is_subagent: event.origin.is_subagent,
            label: label(event),
            text: text(&event.payload, redactor),
            body: Redacted::default(),
        }
    }

    /// Like [`Entry::of`], but an event that was rewound or replaced shows only that.
    pub fn if_live(log: &Log<'_>, event: &Event) -> Result<Self> {
        if log.is_live(event.number) {
            return Self::of(log, event, log.redactor());
        }
        Ok(Self {
            label: "rewound or replaced",
            text: Redacted::default(),
            ..Self::without_body(event, log.redactor())
        })
    }

    pub fn heading(&self) -> Redacted {
        let whose = if self.is_subagent { " subagent" } else { "" };
        safe!(
            "#{} {} ({}{}, {})",
            self.number,
            self.label,
            self.agent,
            whose,
            minute(self.time)
        )
    }

    /// Renders the entry with its text quoted, so that nothing in it can pose as another entry.
    pub fn render(&self) -> Redacted {
        Redacted::join(self.pieces(), "")
    }

    /// Returns what [`Entry::render`] joins, for a caller that streams it.
    pub fn pieces(&self) -> [Redacted; 3] {
        [
            safe!("{}\n", self.heading()),
            quote(&self.text),
            quote(&self.body),
        ]
    }
}

/// Puts `> ` before every line, and ends the last one.
pub fn quote(text: &Redacted) -> Redacted {
    // Searching for one character is many times faster, and the other line ends are rare.
    if text.is_ascii()
        || !['\u{85}', '\u{2028}', '\u{2029}']
            .iter()
            .any(|end| text.contains(*end))
    {
        return text.prefixed("> ", |text| {
            let (text, mut next) = (text.trim_end(), 0);
            let ends = memchr::memchr_iter(b'\n', text.as_bytes())
                .chain((!text.is_empty()).then_some(text.len()));
            ends.map(move |end| &text[std::mem::replace(&mut next, end + 1)..end])
        });
    }
    text.prefixed("> ", |text| {
        text.trim_end()
            .split_terminator(['\n', '\u{85}', '\u{2028}', '\u{2029}'])
    })
}

/// Puts a text in a code fence that nothing in it can close.
pub fn fenced(text: &Redacted) -> Redacted {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = Redacted::join(std::iter::repeat_n("`", (longest_run + 1).max(3)), "");
    safe!(
        "{}\n{}\n{}\n",
        fence,
        text.part(text.trim_end_matches('\n')),
        fence
    )
}

/// Writes an id as one word of a command line. A notes session's can hold anything.
pub fn shell_word(id: &Redacted) -> Redacted {
    let is_plain = id
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "-_./@:".contains(c));
    if is_plain {
        id.clone()
    } else {
        safe!("'{}'", id.one_line(300).replace("'", "'\\''"))
    }
}

/// Writes a time to the minute. It is UTC, so that the text is the same on every machine.
pub fn minute(time: Timestamp) -> Redacted {
    let clock = safe!("{}", time);
    safe!("{} UTC", clock.slice(0..16).replace("T", " "))
}

/// Writes how long ago something was, such as `5m` or `3d`.
pub fn age(time: Timestamp, now: Timestamp) -> Redacted {
    match now.duration_since(time).as_mins() {
        ..1 => "now".into(),
        minutes @ ..60 => safe!("{}m", minutes),
        minutes @ ..2880 => safe!("{}h", minutes / 60),
        minutes => safe!("{}d", minutes / 1440),
    }
}

/// Writes a count with its noun, such as `1 file` or `2 files`.
pub fn counted(count: usize, singular: &'static str, plural: &'static str) -> Redacted {
    safe!("{} {}", count, if count == 1 { singular } else { plural })
}

/// Says how a session stands: running, or how it ended.
pub fn state(session: &Session) -> &'static str {
    match session.status {
        Status::Active => "running",
        _ => session.ending.map_or("", |ending| ending.label()),
    }
}

/// Parses `N`, `N..M` or `N..`.
pub fn parse_range(text: &str) -> Result<RangeInclusive<u64>> {
    let number = |part: &str| {
        part.trim()
            .trim_start_matches(['#', '='])
            .parse::<u64>()
            .ok()
    };
    let (first, last) = match text.split_once("..").or_else(|| text.split_once('-')) {
        Some((first, "")) => (number(first), Some(u64::MAX)),
        Some((first, last)) => (number(first), number(last)),
        None => (number(text), number(text)),
    };
    first
        .zip(last)
        .map(|(first, last)| first..=last)
        .filter(|range| !range.is_empty())
        .ok_or_else(|| {
            Error::new(
                format!("`{text}` is no range of events"),
                "write one number, `12..20`, or `12..` for all from there",
            )
        })
}

pub fn label(event: &Event) -> &'static str {
    match &event.payload {
        Payload::User { .. } if event.origin.is_subagent => "task",
        Payload::User { .. } => "user",
        Payload::Assistant { .. } => "assistant",
        Payload::System { .. } => "system",
        Payload::Summary { .. } => "summary",
        Payload::Finding { .. } => "finding",
        Payload::Plan { .. } => "plan",
        Payload::Tasks(_) | Payload::TaskChange { .. } => "tasks",
        Payload::Command { by_user: true, .. } => "user's command",
        Payload::Command { .. } => "command",
        Payload::TestRun { report, .. } if report.check == Check::Build => "build",
        Payload::TestRun { .. } => "tests",
        Payload::File { change, .. } => change_name(*change),
        Payload::ToolCall { .. } => "tool call",
        Payload::ToolResult { .. } => "tool result",
        Payload::Error { .. } => "error",
        Payload::Stop {
            reason: StopReason::RateLimit,
            ..
        } => "rate limit",
        Payload::Stop {
            reason: StopReason::Error,
            ..
        } => "agent error",
        Payload::Stop {
            reason: StopReason::Interrupted,
            ..
        } => "interrupted",
        Payload::Decision { .. } => "decision",
        Payload::Assumption { .. } => "assumption",
        Payload::Checkpoint(_) => "checkpoint",
        Payload::Note(note) if note.is_handoff => "written handoff",
        Payload::Note(_) => "note",
        Payload::GitState(_) => "snapshot",
        Payload::GitDiff { .. } => "diff",
        Payload::Handoff { .. } => "handoff sent",
        Payload::Briefed { .. } => "handoff received",
        Payload::Retraction(_) => "rewind",
    }
}

pub fn change_name(change: FileChange) -> &'static str {
    match change {
        FileChange::Read => "read",
        FileChange::Created => "created",
        FileChange::Modified => "modified",
        FileChange::Deleted => "deleted",
        FileChange::Moved => "moved",
    }
}

pub fn outcome_name(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Passed => "passed",
        Outcome::Failed => "failed",
        Outcome::Skipped => "skipped",
        Outcome::Interrupted => "interrupted",
    }
}

pub fn status_name(status: TaskStatus) -> &'static str {
    match status {
        TaskStatus::Pending => "to do",
        TaskStatus::InProgress => "in progress",
        TaskStatus::Completed => "done",
        TaskStatus::Cancelled => "cancelled",
    }
}

/// Words a payload, without its body.
pub fn text(payload: &Payload, redactor: &Redactor) -> Redacted {
    let mask = |text: &str| redactor.text(text);
    let lines =
        |lines: Vec<Redacted>| Redacted::join(lines.iter().filter(|line| !line.is_empty()), "\n");
    let listed = |name: &'static str, items: &[String]| {
        lines(
            items
                .iter()
                .map(|item| safe!("{}: {}", name, mask(item)))
                .collect(),
        )
    };
    match payload {
        Payload::User {
            content,
            channel: Channel::Answer { question },
        } => safe!("Asked: {}\nAnswer: {}", mask(question), mask(content)),
        Payload::Finding { task, content } => lines(vec![mask(task), mask(content)]),
        Payload::Tasks(tasks) => lines(
            tasks
                .iter()
                .map(|task| safe!("[{}] {}", status_name(task.status), mask(&task.text)))
                .collect(),
        ),
        Payload::TaskChange { id, text, status } => {
            safe!(
                "[{}] {}",
                status.map_or("changed", status_name),
                text.as_ref()
                    .map_or_else(|| safe!("task {}", mask(id)), |text| mask(text))
            )
        }
        Payload::Command {
            command,
            exit_code: Some(code @ (..=-1 | 1..)),
            ..
        } => safe!("$ {}\n(exit code {})", mask(command), code),
        Payload::Command { command, .. } => safe!("$ {}", mask(command)),
        Payload::TestRun { command, report } => {
            let headline = safe!(
                "{}: {} ({})",
                outcome_name(report.outcome),
                mask(command).one_line(200),
                mask(&report.summary)
            );
            let failures = report
                .failures
                .iter()
                .map(|failure| safe!("{}: {}", mask(&failure.name), mask(&failure.message)));
            lines([headline].into_iter().chain(failures).collect())
        }
        Payload::File {
            path,
            previous_path: Some(previous),
            ..
        } => safe!("{} -> {}", mask(previous), mask(path)),
        Payload::ToolResult {
            name,
            success: false,
            ..
        } => safe!("{} failed", mask(name)),
        Payload::Error {
            message, context, ..
        } => lines(vec![mask(context), mask(message)]),
        Payload::Checkpoint(checkpoint) => lines(vec![
            mask(checkpoint.note.as_deref().unwrap_or_default()),
            listed("Done", &checkpoint.completed_work),
            listed("To do", &checkpoint.pending_tasks),
            listed("Next", checkpoint.recommended_next_action.as_slice()),
        ]),
        Payload::Note(note) => lines(vec![
            mask(&note.text),
            listed("Task", note.task.as_slice()),
            listed("Next", &note.next_steps),
            listed("Question", &note.open_questions),
            listed("File", &note.files),
            listed("Tag", &note.tags),
        ]),
        Payload::GitState(state) => {
            let place = [&state.branch, &state.head]
                .into_iter()
                .flatten()
                .map(|name| mask(name));
            lines(vec![
                Redacted::join(place, " at "),
                safe!("{} files", state.filesystem_file_count),
                mask(&state.status),
            ])
        }
        Payload::Handoff { target_agent, .. } => safe!("to {}", title_of(target_agent)),
        Payload::Briefed { through } => safe!("events up to #{}", through),
        Payload::Retraction(ranges) => safe!("takes back {}", numbers(ranges.iter().cloned())),
        other => lines(other.texts().into_iter().map(mask).collect()),
    }
}

/// Writes event numbers, such as `#4, #9..12`.
pub fn numbers(ranges: impl IntoIterator<Item = RangeInclusive<u64>>) -> Redacted {
    let written = ranges.into_iter().map(|range| match range.into_inner() {
        (first, last) if first == last => safe!("#{}", first),
        (first, last) => safe!("#{}..{}", first, last),
    });
    Redacted::join(written, ", ")
}

/// Returns for each session the shortest start of its id that no other in `among` shares.
pub fn short_ids<'a>(sessions: &'a [Session], mut among: Vec<String>) -> Vec<&'a str> {
    const SHORTEST: usize = 8;
    among.sort_unstable();
    let shared = |a: &str, b: &str| {
        a.bytes()
            .zip(b.bytes())
            .take_while(|(a, b)| a.eq_ignore_ascii_case(b))
            .count()
    };
    let shorten = |session: &'a Session| {
        let index = among.partition_point(|other| *other < session.id);
        let neighbours = [index.checked_sub(1), Some(index + 1)]
            .into_iter()
            .flatten()
            .filter_map(|index| among.get(index));
        let length = neighbours
            .map(|other| shared(&session.id, other) + 1)
            .fold(SHORTEST, usize::max);
        // A notes session is named after its branch, and people read that.
        if session.agent == super::NOTES {
            &session.id
        } else {
            &session.id[..session.id.ceil_char_boundary(length)]
        }
    };
    sessions.iter().map(shorten).collect()
}
