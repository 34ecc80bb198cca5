//! What each kind of event is called, and how it reads.

use super::numbers;
use crate::event::{Channel, Event, FileChange, Payload, StopReason, TaskStatus};
use crate::history::title_of;
use crate::outcome::{Check, Outcome};
use crate::redact::{Redacted, Redactor};
use crate::safe;

pub fn label(event: &Event) -> &'static str {
    match &event.payload {
        Payload::User {
            channel: Channel::Prompt | Channel::MidTurn,
            ..
        } if event.origin.is_subagent => "task",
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
