//! Follows a chat's records. Unlike Gemini CLI's own replay, this keeps what compaction removes.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use xxhash_rust::xxh3::xxh3_64;

use super::text::{self, Parts, Said};
use super::tools::Call;
use crate::agents::gemini::ACKNOWLEDGEMENT;
use crate::agents::jsonl::Format;
use crate::agents::shapes::{failure, interruption, said, shell};
use crate::agents::{Fact, Output, Record, Sink, Skipped, parse_time};
use crate::event::{Channel, Payload, StopReason};

/// What Gemini CLI writes in the model's name to close a turn that was cut off.
const INTERRUPTED: &str = "[The previous response was interrupted";
/// More prompts than this never outlast a compaction in practice.
const REMEMBERED_PROMPTS: usize = 32;

/// `IS_NESTED` says that the file lies in a folder named for its parent.
#[derive(Default, Serialize, Deserialize)]
pub struct Chat<const IS_NESTED: bool> {
    /// The last prompt, until the model has answered it in full.
    open: Option<Turn>,
    /// A turn that Gemini CLI seems to have taken back by itself.
    taken_back: Option<Turn>,
    stage: Stage,
    /// The last prompts: the id of each one's event, and the id that Gemini CLI now has for it.
    prompts: Vec<(String, String)>,
}

#[derive(Serialize, Deserialize)]
struct Turn {
    id: String,
    hash: u64,
    has_work: bool,
    has_stopped: bool,
}

#[derive(Default, Serialize, Deserialize)]
enum Stage {
    #[default]
    Talking,
    /// The chat was started anew, by a resume or a compaction.
    Restarted,
    /// The first message after that, which is a summary if the acknowledgement follows.
    Unsure {
        id: String,
        content: String,
    },
    /// After a summary, the newest messages are written again under new ids. These are the prompts'.
    Repeating(Vec<String>),
    JustTakenBack,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    id: Option<&'a str>,
    timestamp: Option<&'a str>,
    r#type: Option<&'a str>,
    #[serde(borrow, default)]
    content: Parts<'a>,
    #[serde(borrow)]
    display_content: Option<Parts<'a>>,
    #[serde(borrow)]
    tool_calls: Option<Vec<Call<'a>>>,
    session_id: Option<&'a str>,
    kind: Option<&'a str>,
    summary: Option<String>,
    #[serde(borrow)]
    messages: Option<Vec<&'a RawValue>>,
    #[serde(borrow, rename = "$set")]
    set: Option<Box<Entry<'a>>>,
    #[serde(borrow, rename = "$patch")]
    patch: Option<&'a RawValue>,
    #[serde(rename = "$rewindTo")]
    rewind_to: Option<&'a str>,
}

impl<const IS_NESTED: bool> Format for Chat<IS_NESTED> {
    fn record(&mut self, line: &str, sink: &mut dyn Sink) -> serde_json::Result<()> {
        let entry: Entry = serde_json::from_str(line)?;
        if let Some(id) = entry.id {
            self.message(id, entry, sink);
        } else if let Some(target) = entry.rewind_to {
            self.rewind(target, sink);
        } else if entry.patch.is_some() {
            // A patch only trims or reshapes what the model is sent. But the user's own rewind
            // is followed by one, and Gemini CLI's is not.
            if let Stage::JustTakenBack = self.end_stage()
                && let Some(turn) = self.taken_back.take()
            {
                self.rewind(&turn.id, sink);
            }
        } else if let Some(changes) = entry.set {
            if changes.session_id.is_some() {
                self.stage = Stage::Restarted;
            } else if matches!(self.stage, Stage::Repeating(_) | Stage::Unsure { .. }) {
                self.end_stage();
            }
            self.metadata(*changes, sink)?;
        } else if entry.session_id.is_some() || entry.messages.is_some() {
            match entry.session_id {
                // Subagents once had their parent's id, and no folder of their own.
                Some(id) if entry.kind == Some("subagent") && !IS_NESTED => {
                    sink.fact(Fact::Parent(id));
                }
                Some(id) => sink.fact(Fact::Id(id)),
                None => {}
            }
            self.metadata(entry, sink)?;
        } else {
            let object: serde_json::Map<String, Value> = serde_json::from_str(line)?;
            let key = object.keys().next().map_or("{}", String::as_str);
            sink.skipped(Skipped::Unknown(entry.r#type.unwrap_or(key)));
        }
        Ok(())
    }
}

impl<const IS_NESTED: bool> Chat<IS_NESTED> {
    fn end_stage(&mut self) -> Stage {
        let stage = std::mem::take(&mut self.stage);
        if let Stage::Repeating(copies) = &stage {
            for ((_, current), copy) in self.prompts.iter_mut().rev().zip(copies.iter().rev()) {
                current.clone_from(copy);
            }
        }
        stage
    }

    fn metadata(&mut self, entry: Entry, sink: &mut dyn Sink) -> serde_json::Result<()> {
        if let Some(title) = &entry.summary {
            sink.fact(Fact::Title(title));
        }
        // Some versions write the whole list again in place of a patch. Only a summary is new in it.
        let is_repeat = !self.prompts.is_empty();
        for message in entry.messages.into_iter().flatten() {
            if !is_repeat || message.get().contains(text::SNAPSHOT) {
                let message: Entry = serde_json::from_str(message.get())?;
                self.message(message.id.unwrap_or_default(), message, sink);
            }
        }
        Ok(())
    }

    fn message(&mut self, id: &str, entry: Entry, sink: &mut dyn Sink) {
        if let Stage::Repeating(copies) = &mut self.stage {
            if entry.r#type == Some("user")
                && matches!(text::said(entry.content, None), Said::Prompt(_))
            {
                copies.push(id.to_owned());
            }
            return;
        }
        let stage = self.end_stage();
        let time = entry.timestamp.and_then(parse_time);
        let record = Record { id, time };
        match entry.r#type.unwrap_or_default() {
            "user" => {
                let words = text::said(entry.content, entry.display_content);
                self.user(record, words, stage, sink);
            }
            "gemini" => {
                let (content, calls) = (text::of(entry.content), entry.tool_calls);
                if content == ACKNOWLEDGEMENT {
                    return self.compacted(record, stage, sink);
                } else if content.starts_with(INTERRUPTED) {
                    return;
                }
                if !content.trim().is_empty() {
                    sink.event(record, Payload::reply(&content));
                }
                if let Some(turn) = &mut self.open {
                    turn.has_work = true;
                    turn.has_stopped = calls.is_none() && !content.trim().is_empty();
                }
                for call in calls.into_iter().flatten() {
                    call.record(record, sink);
                }
            }
            "error" => {
                let message = text::of(entry.content);
                if message.contains("API Error") || message.to_lowercase().contains("quota") {
                    sink.event(record, failure(&message, ""));
                    self.open = None;
                }
            }
            "info" if text::of(entry.content) == "Request cancelled." => {
                sink.event(record, interruption());
            }
            "info" | "warning" => {}
            unknown => sink.skipped(Skipped::Unknown(unknown)),
        }
    }

    fn user(&mut self, record: Record<'_>, words: Said, stage: Stage, sink: &mut dyn Sink) {
        match words {
            Said::Nothing if matches!(stage, Stage::Restarted) => self.stage = stage,
            Said::Nothing => {}
            Said::Summary(content) => sink.event(record, Payload::Summary { content }),
            Said::Steering(content) => sink.event(record, said(content, Channel::MidTurn)),
            Said::Command { command, output } => {
                let output = Output {
                    text: &output,
                    ..Output::default()
                };
                sink.action(record, shell(command, None, true), output);
            }
            Said::Prompt(content)
                if matches!(stage, Stage::Restarted) && content.starts_with("<summary>") =>
            {
                sink.event(record, Payload::Summary { content })
            }
            Said::Prompt(content) => {
                let (id, hash) = (record.id.to_owned(), xxh3_64(content.as_bytes()));
                let is_retry = |turn: &Turn| turn.hash == hash && !turn.has_work && turn.id != id;
                if let Some(first_try) = self.taken_back.take().filter(is_retry) {
                    sink.retract(record, &first_try.id);
                    sink.retract(record, &format!("{}.stop", first_try.id));
                }
                if matches!(stage, Stage::Restarted) {
                    let (id, content) = (id.clone(), content.clone());
                    self.stage = Stage::Unsure { id, content };
                }
                sink.event(record, Payload::prompt(content));
                if self.prompts.last().is_none_or(|(last, _)| *last != id) {
                    self.prompts.push((id.clone(), id.clone()));
                }
                self.prompts
                    .drain(..self.prompts.len().saturating_sub(REMEMBERED_PROMPTS));
                self.open = Some(Turn {
                    id,
                    hash,
                    has_work: false,
                    has_stopped: false,
                });
            }
        }
    }

    fn compacted(&mut self, record: Record<'_>, stage: Stage, sink: &mut dyn Sink) {
        if let Stage::Unsure { id, content } = stage {
            sink.retract(record, &id);
            sink.event(record, Payload::Summary { content });
            self.open = None;
            self.prompts.pop();
        }
        self.stage = Stage::Repeating(Vec::new());
    }

    /// Gemini CLI itself takes back a turn whose request fails or is cancelled. The user still
    /// asked for it, and its edits are still on disk, so that turn stays.
    fn rewind(&mut self, target: &str, sink: &mut dyn Sink) {
        let index = self
            .prompts
            .iter()
            .rposition(|(_, current)| current == target);
        let original = index.and_then(|index| self.prompts.drain(index..).next());
        let target = original.as_ref().map_or(target, |(id, _)| id);
        let turn = self.open.take();
        let Some(turn) = turn.filter(|turn| turn.id == target && !turn.has_stopped) else {
            let id = &format!("{target}.rewound");
            return sink.rewind_to(Record { id, time: None }, target);
        };
        let stop = if turn.has_work {
            interruption()
        } else {
            let message = "The request failed or was cancelled. Gemini CLI did not record why.";
            Payload::stop(StopReason::Error, message)
        };
        let id = &format!("{target}.stop");
        sink.event(Record { id, time: None }, stop);
        (self.taken_back, self.stage) = (Some(turn), Stage::JustTakenBack);
    }
}
