//! Turns sessions, messages and parts into events. They have the same shape wherever they lie.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use xxhash_rust::xxh3::xxh3_64;

use super::tools;
use crate::agents::shapes::{IMAGE, failure, interruption, lines, said};
use crate::agents::{Fact, Record, Sink, Skipped, parse_time};
use crate::event::{Channel, Payload};

const USERS_COMMAND: &str = "The following tool was executed by the user";

#[derive(Default, Deserialize)]
pub struct Session {
    pub id: Option<String>,
    #[serde(rename = "parentID")]
    pub parent: Option<String>,
    pub directory: Option<String>,
    pub title: Option<String>,
    pub revert: Option<Revert>,
}

/// Where `/undo` cut the session. The rows after it are deleted only by the next prompt.
#[derive(Deserialize)]
pub struct Revert {
    #[serde(rename = "messageID")]
    message: String,
    #[serde(rename = "partID")]
    part: Option<String>,
}

#[derive(Deserialize)]
struct Message<'a> {
    role: &'a str,
    #[serde(default)]
    time: Value,
    /// `true` on a compaction's summary. On a user's message, the diffs of the turn.
    #[serde(borrow)]
    summary: Option<&'a RawValue>,
    #[serde(default)]
    error: Value,
    path: Option<Folders>,
}

#[derive(Deserialize)]
struct Folders {
    cwd: Option<String>,
}

#[derive(Deserialize)]
struct Part<'a> {
    r#type: &'a str,
    text: Option<String>,
    synthetic: Option<bool>,
    ignored: Option<bool>,
    mime: Option<String>,
    prompt: Option<String>,
    #[serde(borrow)]
    command: Option<&'a RawValue>,
    tool: Option<String>,
    state: Option<tools::State>,
}

/// A message or a part: its id, and its JSON.
pub type Row = (String, String);

#[derive(Default)]
pub struct Conversation {
    revert: Option<Revert>,
    is_past_revert: bool,
    has_folder: bool,
    /// The time until which the agent was last at work.
    busy_until: Option<Timestamp>,
    last_prompt: Option<u64>,
    follows_summary: bool,
    follows_users_command: bool,
}

/// What a message was, for choosing where a later reading can start.
#[derive(PartialEq)]
pub enum Role {
    Prompt,
    Reply,
    Other,
}

impl Conversation {
    pub fn of(session: Session, sink: &mut dyn Sink) -> Self {
        if let Some(parent) = &session.parent {
            sink.fact(Fact::Parent(parent));
        }
        let folder = session
            .directory
            .filter(|text| !is_placeholder(text) && !text.is_empty());
        if let Some(folder) = &folder {
            sink.fact(Fact::Cwd(folder));
        }
        let is_title =
            |title: &String| !is_placeholder(title) && !title.starts_with("New session - ");
        if let Some(title) = session.title.filter(is_title) {
            sink.fact(Fact::Title(&title));
        }
        Self {
            revert: session.revert,
            has_folder: folder.is_some(),
            ..Self::default()
        }
    }

    /// Leaves out the messages from `/undo`'s mark on, which come last.
    pub fn drop_undone<T>(&self, messages: &mut Vec<T>, id: impl Fn(&T) -> &str) {
        let Some(revert) = &self.revert else { return };
        if let Some(at) = messages
            .iter()
            .position(|message| id(message) == revert.message)
        {
            messages.truncate(at + usize::from(revert.part.is_some()));
        }
    }

    pub fn message(&mut self, (id, json): &Row, mut parts: &[Row], sink: &mut dyn Sink) -> Role {
        if self.is_past_revert {
            return Role::Other;
        }
        if let Some(revert) = self.revert.as_ref().filter(|revert| revert.message == *id) {
            let Some(first) = &revert.part else {
                self.is_past_revert = true;
                return Role::Other;
            };
            parts = parts
                .split(|(id, _)| id == first)
                .next()
                .unwrap_or_default();
        }
        let Ok(message) = serde_json::from_str::<Message>(json) else {
            sink.skipped(Skipped::Damaged);
            return Role::Other;
        };
        let time = time_in(&message.time["created"]);
        let mut parsed = Vec::with_capacity(parts.len());
        for (id, json) in parts {
            match serde_json::from_str::<Part>(json) {
                Ok(part) if Self::is_wanted(&part, sink) => parsed.push((id.as_str(), part)),
                Ok(_) => {}
                Err(_) => sink.skipped(Skipped::Damaged),
            }
        }
        let record = Record { id, time };
        match message.role {
            "user" => return self.user(record, parsed, sink),
            "assistant" => self.assistant(record, message, parsed, sink),
            unknown => sink.skipped(Skipped::Unknown(unknown)),
        }
        Role::Reply
    }

    fn is_wanted(part: &Part, sink: &mut dyn Sink) -> bool {
        match part.r#type {
            "text" | "tool" | "file" | "subtask" => {}
            "reasoning" | "analysis" | "step-start" | "step-finish" | "patch" | "snapshot"
            | "compaction" | "agent" | "retry" => return false,
            unknown => {
                sink.skipped(Skipped::Unknown(unknown));
                return false;
            }
        }
        let is_sanitized = part
            .text
            .iter()
            .chain(&part.prompt)
            .any(|text| is_placeholder(text))
            || part.state.as_ref().is_some_and(tools::State::is_sanitized);
        !is_sanitized && part.ignored != Some(true)
    }

    fn user(&mut self, record: Record<'_>, parts: Vec<(&str, Part)>, sink: &mut dyn Sink) -> Role {
        let mut texts = Vec::new();
        for (id, part) in parts {
            match (part.r#type, part.text) {
                ("text", Some(text)) if part.synthetic == Some(true) => {
                    self.follows_users_command |= text == USERS_COMMAND;
                    if let Some(finding) = tools::background_finding(&text) {
                        sink.event(Record { id, ..record }, finding);
                    }
                }
                ("text", Some(text)) => texts.push(text),
                ("file", _) if part.mime.is_some_and(|mime| mime.starts_with("image/")) => {
                    texts.push(IMAGE.to_owned());
                }
                ("subtask", _) => {
                    let name = part
                        .command
                        .and_then(|name| serde_json::from_str(name.get()).ok());
                    texts.extend(name.map(|name: String| format!("/{name}")).or(part.prompt));
                }
                _ => {}
            }
        }
        let content = lines(texts);
        let follows_summary = std::mem::take(&mut self.follows_summary);
        if content.trim().is_empty() {
            return Role::Other;
        }
        // After compacting in mid-turn, OpenCode sends the turn's prompt again.
        let hash = Some(xxh3_64(content.as_bytes()));
        if std::mem::replace(&mut self.last_prompt, hash) == hash && follows_summary {
            return Role::Other;
        }
        if record.time.is_some() && record.time < self.busy_until {
            sink.event(record, said(content, Channel::MidTurn));
            return Role::Other;
        }
        sink.event(record, Payload::prompt(content));
        Role::Prompt
    }

    fn assistant(
        &mut self,
        record: Record<'_>,
        message: Message,
        parts: Vec<(&str, Part)>,
        sink: &mut dyn Sink,
    ) {
        let folder = message.path.and_then(|path| path.cwd);
        if let Some(folder) = folder.filter(|text| !self.has_folder && !is_placeholder(text)) {
            sink.fact(Fact::Cwd(&folder));
            self.has_folder = true;
        }
        let is_summary = message.summary.is_some_and(|flag| flag.get() == "true");
        let by_user = std::mem::take(&mut self.follows_users_command);
        for (id, part) in parts {
            let record = Record { id, ..record };
            match (part.text, part.tool, part.state) {
                (_, Some(tool), Some(state)) => state.record(&tool, by_user, record, sink),
                (Some(text), ..) if text.trim().is_empty() || part.synthetic == Some(true) => {}
                (Some(content), ..) if is_summary => {
                    sink.event(record, Payload::Summary { content })
                }
                (Some(content), ..) => sink.event(record, Payload::reply(content)),
                _ => {}
            }
        }
        let end = time_in(&message.time["completed"]);
        if let Some(name) = message.error["name"].as_str() {
            let details = &message.error["data"];
            let code = format!("{} {}", details["statusCode"], details["responseBody"]);
            let stop = match details["message"].as_str() {
                _ if name == "MessageAbortedError" => interruption(),
                text => failure(text.unwrap_or(name), &code),
            };
            sink.event(
                Record {
                    time: end.or(record.time),
                    ..record
                },
                stop,
            );
        }
        self.follows_summary = is_summary;
        self.busy_until = end.or(Some(Timestamp::MAX));
    }
}

pub fn time_in(value: &Value) -> Option<Timestamp> {
    match value.as_i64() {
        Some(milliseconds) => Timestamp::from_millisecond(milliseconds).ok(),
        None => parse_time(value.as_str()?),
    }
}

pub fn is_placeholder(text: &str) -> bool {
    text.starts_with("[redacted:") && text.ends_with(']') && !text.contains(char::is_whitespace)
}

/// Reads a session's first messages until the sink has enough, then ever more of its last.
pub fn read_ends<E>(
    count: usize,
    sink: &mut dyn Sink,
    mut read: impl FnMut(usize, &mut dyn Sink) -> Result<(), E>,
) -> Result<(), E> {
    let mut head = 0;
    while head < count && sink.wants_more() {
        read(head, sink)?;
        head += 1;
    }
    let mut length = 1;
    loop {
        let start = count.saturating_sub(length).max(head);
        sink.skip_to_end();
        (start..count).try_for_each(|index| read(index, sink))?;
        if start == head || !sink.wants_more() {
            return Ok(());
        }
        length *= 4;
    }
}
