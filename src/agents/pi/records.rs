//! Turns pi's entries into events.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use crate::agents::jsonl::Format;
use crate::agents::shapes::{
    Block, failure, interruption, lines, list, other, overwrite, read, record_events, replacements,
    shell, string,
};
use crate::agents::{Action, Content, Fact, Output, Record, Sink, Skipped, envelope, parse_time};
use crate::event::Payload;

#[derive(Default, Serialize, Deserialize)]
pub struct Records {
    /// pi writes a failed request again for each retry.
    is_retrying: bool,
}

#[derive(Deserialize)]
struct Entry<'a> {
    r#type: &'a str,
    timestamp: Option<&'a str>,
    cwd: Option<String>,
    name: Option<String>,
    summary: Option<String>,
    #[serde(borrow)]
    message: Option<Message<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Message<'a> {
    role: &'a str,
    #[serde(borrow, default)]
    content: Content<'a, Part>,
    stop_reason: Option<&'a str>,
    error_message: Option<String>,
    tool_call_id: Option<String>,
    is_error: Option<bool>,
    command: Option<String>,
    output: Option<String>,
    exit_code: Option<i32>,
    exclude_from_context: Option<bool>,
}

#[derive(Deserialize)]
struct Part {
    r#type: String,
    text: Option<String>,
    id: Option<String>,
    name: Option<String>,
    #[serde(default)]
    arguments: Value,
}

impl Format for Records {
    fn record(&mut self, line: &str, sink: &mut dyn Sink) -> serde_json::Result<()> {
        let entry: Entry = serde_json::from_str(line)?;
        let time = entry.timestamp.and_then(parse_time);
        // An entry of the first version gets a random id when pi converts the file, so ids are of
        // no use. The time stays. Results and queued prompts can share one, and get more added.
        let (role, call) = entry
            .message
            .as_ref()
            .map_or((entry.r#type, None), |message| {
                (message.role, message.tool_call_id.as_deref())
            });
        let id = &format!(
            "{role}.{}.{}",
            entry.timestamp.unwrap_or_default(),
            call.unwrap_or_default()
        );
        let record = Record { id, time };
        match (entry.r#type, entry.message, entry.summary) {
            ("message", Some(message), _) => self.message(record, message, sink),
            ("compaction", _, Some(content)) => sink.event(record, Payload::Summary { content }),
            ("branch_summary", _, Some(content)) => {
                let task = "A branch of the conversation that the user left".to_owned();
                sink.event(record, Payload::Finding { task, content });
            }
            ("session", ..) => entry.cwd.iter().for_each(|cwd| sink.fact(Fact::Cwd(cwd))),
            ("session_info", ..) => entry
                .name
                .iter()
                .for_each(|name| sink.fact(Fact::Title(name))),
            (
                "model_change"
                | "thinking_level_change"
                | "context_edit"
                | "usage"
                | "label"
                | "custom"
                | "custom_message",
                ..,
            ) => {}
            (unknown, ..) => sink.skipped(Skipped::Unknown(unknown)),
        }
        Ok(())
    }
}

impl Records {
    fn message(&mut self, record: Record<'_>, message: Message, sink: &mut dyn Sink) {
        let mut calls = Vec::new();
        let text = match message.content {
            Content::Text(text) => text.into_owned(),
            Content::Parts(parts) => lines(parts.into_iter().filter_map(|part| {
                if let (Some(id), Some(name)) = (part.id, part.name) {
                    let known = action(&name, &part.arguments);
                    calls.push((id, known.unwrap_or_else(|| other(name, part.arguments))));
                }
                Block {
                    kind: part.r#type,
                    text: part.text,
                }
                .into_text()
            })),
        };
        let has_failed = message.stop_reason == Some("error");
        let is_retry = std::mem::replace(&mut self.is_retrying, has_failed) && has_failed;
        match message.role {
            "user" => {
                let id = &format!("{}{:x}", record.id, xxh3_64(text.as_bytes()));
                sink.event(Record { id, ..record }, Payload::prompt(typed(&text)));
            }
            "assistant" => {
                let stop = match message.stop_reason {
                    Some("aborted") => Some(interruption()),
                    _ if has_failed && !is_retry => {
                        Some(failure(&message.error_message.unwrap_or_default(), ""))
                    }
                    _ => None,
                };
                let reply = (!text.trim().is_empty()).then(|| Payload::reply(text));
                record_events(sink, record, reply.into_iter().chain(stop));
                calls
                    .into_iter()
                    .for_each(|(id, action)| sink.call(&id, action));
            }
            "toolResult" => {
                let failed = message.is_error == Some(true);
                let status = text
                    .rsplit_once("Command exited with code ")
                    .filter(|_| failed);
                let (text, exit_code) = match status.map(|(text, code)| (text, code.trim().parse()))
                {
                    Some((text, Ok(code))) => (text, Some(code)),
                    _ => (&*text, (!failed).then_some(0)),
                };
                let call = message.tool_call_id.unwrap_or_default();
                sink.result(
                    record,
                    &call,
                    Output {
                        text,
                        exit_code,
                        failed,
                    },
                );
            }
            // With `!!`, the user keeps a command from the model.
            "bashExecution" if message.exclude_from_context == Some(true) => {}
            "bashExecution" => {
                let output = Output {
                    text: &message.output.unwrap_or_default(),
                    exit_code: message.exit_code,
                    failed: false,
                };
                sink.action(
                    record,
                    shell(message.command.unwrap_or_default(), None, true),
                    output,
                );
            }
            "system" | "custom" | "hookMessage" => {}
            unknown => sink.skipped(Skipped::Unknown(unknown)),
        }
    }
}

fn action(name: &str, arguments: &Value) -> Option<Action> {
    fn edit(edit: &Value) -> Option<(&str, &str)> {
        edit["oldText"].as_str().zip(edit["newText"].as_str())
    }
    let path = string(arguments, &["path", "file_path"]);
    Some(match name {
        "bash" | "powershell" => shell(arguments["command"].as_str()?, None, false),
        "read" => read(path?),
        "write" => overwrite(path?, arguments["content"].as_str()?, false),
        "edit" => {
            let edits = list(&arguments["edits"]).iter().chain([arguments]);
            replacements(path?, edits.filter_map(edit))
        }
        _ => return None,
    })
}

/// Puts back what the user typed, where pi expanded `/skill:name` or `@file`.
fn typed(text: &str) -> String {
    if envelope::open(text).is_some() {
        return text.to_owned();
    }
    let (mut typed, mut rest) = (String::new(), text);
    for (tag, sign) in [("skill", "/skill:"), ("file", "@")] {
        let (open, close) = (format!("<{tag} name=\""), format!("</{tag}>"));
        while let Some((name, body)) = rest
            .strip_prefix(&open)
            .and_then(|text| text.split_once('"'))
            && let Some((_, after)) = body.split_once(&close)
        {
            typed.extend([sign, name, " "]);
            rest = after.trim_start();
        }
    }
    typed + rest
}
