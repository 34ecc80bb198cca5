//! Shapes that several agents' histories share: patches, task lists, content blocks and errors.

use serde::Deserialize;
use serde_json::Value;

use super::{Action, Output, Record, Sink};
use crate::event::{Channel, Payload, StopReason, Task, TaskStatus};

/// Stands for an image in a message, whose bytes are never kept.
pub const IMAGE: &str = "[image]";
/// The message of the error that stands for a call which the user refused.
pub const REFUSED: &str = "The user refused this.";

/// Returns the text from the first `open` to the last `close`.
pub fn between<'a>(text: &'a str, open: &str, close: &str) -> Option<&'a str> {
    Some(text.split_once(open)?.1.rsplit_once(close)?.0)
}

/// Returns the first string that an object has under one of several names.
pub fn string<'a>(object: &'a Value, names: &[&str]) -> Option<&'a str> {
    names.iter().find_map(|name| object[name].as_str())
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// One block of a message or a tool's result, without any bytes that it carries.
#[derive(Debug, Deserialize)]
pub struct Block {
    #[serde(rename = "type", default)]
    pub kind: String,
    pub text: Option<String>,
}

impl Block {
    pub fn into_text(self) -> Option<String> {
        let is_image = self.kind.contains("image");
        self.text.or_else(|| is_image.then(|| IMAGE.to_owned()))
    }
}

pub fn text_of(content: super::Content<'_, Block>) -> String {
    match content {
        super::Content::Text(text) => text.into_owned(),
        super::Content::Parts(blocks) => lines(blocks.into_iter().filter_map(Block::into_text)),
    }
}

/// Joins texts with newlines. A single one is not copied.
pub fn lines(texts: impl IntoIterator<Item = String>) -> String {
    let joined = texts.into_iter().reduce(|all, text| all + "\n" + &text);
    joined.unwrap_or_default()
}

/// Reads a list of steps or to-dos.
pub fn tasks(items: &Value) -> Option<Payload> {
    let task = |item: &Value| {
        Some(Task {
            text: string(item, &["step", "content", "description"])?.to_owned(),
            status: TaskStatus::deserialize(&item["status"]).unwrap_or_default(),
        })
    };
    let tasks: Option<_> = items.as_array()?.iter().map(task).collect();
    tasks.map(Payload::Tasks)
}

pub fn said(content: impl Into<String>, channel: Channel) -> Payload {
    Payload::User {
        content: content.into(),
        channel,
    }
}

pub fn answer(question: &str, content: impl Into<String>) -> Payload {
    let question = question.to_owned();
    said(content, Channel::Answer { question })
}

/// Describes a failed request, from its message and whatever code or status came with it.
pub fn failure(message: &str, code: &str) -> Payload {
    const LIMITS: [&str; 7] = [
        "rate limit",
        "ratelimit",
        "usage limit",
        "spend limit",
        "quota",
        "too many requests",
        "resource exhausted",
    ];
    let text = format!("{code} {message}").to_lowercase();
    let text = text.replace(['_', '-'], " ");
    let is_limit = LIMITS.iter().any(|limit| text.contains(limit))
        || (text.split(|c: char| !c.is_alphanumeric())).any(|word| word == "429");
    let reason = if is_limit {
        StopReason::RateLimit
    } else {
        StopReason::Error
    };
    Payload::stop(reason, message)
}

pub fn shell(command: impl Into<String>, cwd: Option<&str>, by_user: bool) -> Action {
    Action::Shell {
        command: command.into(),
        cwd: cwd.map(str::to_owned),
        by_user,
    }
}

pub fn other(name: impl Into<String>, input: impl ToString) -> Action {
    Action::Other {
        name: name.into(),
        input: input.to_string(),
    }
}

/// Describes writing a whole file that may have existed before.
pub fn overwrite(path: &str, content: &str, is_new: bool) -> Action {
    if is_new {
        Action::Create {
            path: path.to_owned(),
            content: content.to_owned(),
        }
    } else {
        Action::replacement(path, "", content)
    }
}

/// Reads the `*** Begin Patch` format of OpenAI's models, which gives one action a file.
pub fn patch(text: &str) -> Vec<Action> {
    let mut actions = Vec::new();
    for line in text.lines().take_while(|line| *line != "*** End Patch") {
        let Some(header) = line.strip_prefix("*** ") else {
            let (body, line) = match actions.last_mut() {
                Some(Action::Create { content, .. }) => (content, line.trim_prefix('+')),
                Some(Action::Edit { diff, .. } | Action::Move { diff, .. }) => (diff, line),
                _ => continue,
            };
            body.extend([line, "\n"]);
            continue;
        };
        let (verb, path) = header.split_once(": ").unwrap_or_default();
        let path = path.trim().to_owned();
        let diff = String::new();
        match verb {
            "Add File" => actions.push(overwrite(&path, "", true)),
            "Delete File" => actions.push(Action::Delete { path }),
            "Update File" => actions.push(Action::Edit { path, diff }),
            "Move to" => {
                let edit = actions.pop_if(|last| matches!(last, Action::Edit { .. }));
                if let Some(Action::Edit { path: from, .. }) = edit {
                    let to = path;
                    actions.push(Action::Move { from, to, diff });
                }
            }
            _ => {}
        }
    }
    if actions.is_empty() {
        actions.push(other("apply_patch", text));
    }
    actions
}

/// Records the actions of one call. The first has the record's own id.
pub fn record_actions(
    sink: &mut dyn Sink,
    record: Record<'_>,
    actions: impl IntoIterator<Item = Action>,
    output: Output<'_>,
) {
    numbered(record, actions, |record, action| {
        sink.action(record, action, output);
    });
}

/// Records the events of one record. The first has the record's own id.
pub fn record_events(
    sink: &mut dyn Sink,
    record: Record<'_>,
    payloads: impl IntoIterator<Item = Payload>,
) {
    numbered(record, payloads, |record, payload| {
        sink.event(record, payload);
    });
}

fn numbered<T>(
    record: Record<'_>,
    items: impl IntoIterator<Item = T>,
    mut take: impl FnMut(Record<'_>, T),
) {
    for (index, item) in items.into_iter().enumerate() {
        if index == 0 {
            take(record, item);
        } else {
            let id = &format!("{}.{index}", record.id);
            take(Record { id, ..record }, item);
        }
    }
}

/// Describes several replacements in one file.
pub fn replacements<'a>(path: &str, edits: impl Iterator<Item = (&'a str, &'a str)>) -> Action {
    let diffs = edits.filter_map(|(old, new)| match Action::replacement("", old, new) {
        Action::Edit { diff, .. } => Some(diff),
        _ => None,
    });
    Action::Edit {
        path: path.to_owned(),
        diff: diffs.collect(),
    }
}

/// Leaves out the lines that name the file before a unified diff's first hunk.
pub fn hunks(path: &str, diff: &str) -> Action {
    let start = diff.find("\n@@").filter(|_| !diff.starts_with("@@"));
    Action::Edit {
        path: path.to_owned(),
        diff: diff[start.map_or(0, |at| at + 1)..].to_owned(),
    }
}

pub fn read(path: &str) -> Action {
    let path = path.to_owned();
    Action::Read { path }
}

pub fn subagent(task: &str) -> Action {
    let task = task.to_owned();
    Action::Subagent { task }
}

pub fn interruption() -> Payload {
    Payload::stop(StopReason::Interrupted, "The user interrupted the turn.")
}

/// Records a call that the user refused, and the reason if they gave one.
pub fn record_refusal(
    sink: &mut dyn Sink,
    record: Record<'_>,
    action: &Action,
    reason: Option<&str>,
) {
    let refused = Payload::Error {
        message: REFUSED.to_owned(),
        context: action.describe(),
        resolved: true,
    };
    let reason = reason.map(|reason| said(reason.trim(), Channel::Refusal));
    record_events(sink, record, [refused].into_iter().chain(reason));
}
