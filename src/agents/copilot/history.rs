//! Reads Copilot CLI's history: one log of events a session.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::tools;
use crate::agents::jsonl::{self, Format};
use crate::agents::shapes::{failure, interruption, said, string};
use crate::agents::{
    Enters, Extent, Fact, Reader, Record, Sink, Skipped, Source, entries, parse_time,
};
use crate::context::Context;
use crate::error::Result;
use crate::event::{Channel, Payload};
use crate::fs;

/// The families of events that hold nothing for a handoff, but for those that are read by name.
const QUIET: [&str; 13] = [
    "assistant",
    "external_tool",
    "hook",
    "human_response",
    "instruction",
    "mcp",
    "model",
    "permission",
    "session",
    "skill",
    "subagent",
    "system",
    "tool_search",
];

pub struct History;

impl Reader for History {
    fn discover(&self, context: &Context, _enters: Enters<'_>) -> Vec<Source> {
        let default = || Some(context.env.home()?.join(".copilot"));
        let Some(home) = context.env.path_var("COPILOT_HOME").or_else(default) else {
            return Vec::new();
        };
        let sessions = entries(context, &home.join("session-state")).filter_map(|entry| {
            let name = entry.file_name().into_string().ok()?;
            // Older versions had a file for each session, and newer ones have a folder.
            let (id, path) = match name.strip_suffix(".jsonl") {
                Some(id) => (id.to_owned(), entry.path()),
                None => (name, entry.path().join("events.jsonl")),
            };
            let stamp = fs::stamp(&path.metadata().ok().filter(|file| file.is_file())?);
            let paths = vec![path];
            Some(Source { id, paths, stamp })
        });
        let mut sources: Vec<_> = sessions.collect();
        sources.sort_unstable_by(|a, b| (&a.id, &a.paths).cmp(&(&b.id, &b.paths)));
        sources.dedup_by(|a, b| a.id == b.id);
        sources
    }

    fn read(&self, source: &Source, extent: Extent<'_>, sink: &mut dyn Sink) -> Result<String> {
        let cursor = jsonl::read::<Log>(source, extent, sink)?;
        if let Some(title) = source.paths.first().and_then(|path| title(path)) {
            sink.fact(Fact::Title(&title));
        }
        Ok(cursor)
    }
}

/// Returns the session's name, if it is written as a plain YAML value.
fn title(log: &Path) -> Option<String> {
    let yaml = fs::read_text(&log.with_file_name("workspace.yaml"), 1 << 20).ok()?;
    let value = |key| yaml.lines().find_map(|line| line.strip_prefix(key));
    let title = value("name: ").or_else(|| value("summary: "))?;
    (!title.starts_with(['|', '>', '"', '\''])).then(|| title.to_owned())
}

#[derive(Default, Serialize, Deserialize)]
struct Log {
    has_started: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Event<'a> {
    r#type: &'a str,
    #[serde(borrow)]
    data: &'a RawValue,
    id: &'a str,
    timestamp: Option<&'a str>,
    agent_id: Option<&'a str>,
}

impl Format for Log {
    fn record(&mut self, line: &str, sink: &mut dyn Sink) -> serde_json::Result<()> {
        let event: Event = serde_json::from_str(line)?;
        let is_first = !std::mem::replace(&mut self.has_started, true);
        let time = event.timestamp.and_then(parse_time);
        let record = Record { id: event.id, time };
        let data = || serde_json::from_str::<Value>(event.data.get());
        match event.r#type {
            "session.start" | "session.resume" => {
                // A rewind leaves no mark: it cuts the log short, which is then read from here.
                if is_first && event.r#type == "session.start" {
                    sink.expect_whole_thread();
                }
                place(&data()?["context"], sink);
            }
            "session.context_changed" => place(&data()?, sink),
            "session.title_changed" => {
                if let Some(title) = data()?["title"].as_str() {
                    sink.fact(Fact::Title(title));
                }
            }
            "tool.execution_start" => tools::start(&data()?, false, record, sink),
            "tool.user_requested" => tools::start(&data()?, true, record, sink),
            "tool.execution_complete" => tools::complete(&data()?, record, sink),
            // A subagent's work lies in its parent's log, and its answer is its call's result.
            _ if event.agent_id.is_some() => {}
            "user.message"
            | "assistant.message"
            | "session.compaction_complete"
            | "session.task_complete"
            | "session.error"
            | "abort" => {
                if let Some(payload) = payload(event.r#type, &data()?) {
                    sink.event(record, payload);
                }
            }
            kind if QUIET.contains(&kind.split_once('.').unwrap_or_default().0) => {}
            unknown => sink.skipped(Skipped::Unknown(unknown)),
        }
        Ok(())
    }
}

fn place(context: &Value, sink: &mut dyn Sink) {
    if let Some(cwd) = context["cwd"].as_str() {
        sink.fact(Fact::Cwd(cwd));
    }
    if let Some(branch) = context["branch"].as_str() {
        sink.fact(Fact::Branch(branch));
    }
}

fn payload(kind: &str, data: &Value) -> Option<Payload> {
    if kind == "abort" {
        return Some(interruption());
    }
    let text = string(data, &["content", "summaryContent", "summary", "message"])?;
    if text.trim().is_empty() || data["parentToolCallId"].is_string() {
        return None;
    }
    Some(match kind {
        "user.message" => {
            let source = data["source"].as_str().unwrap_or("user");
            let is_typed = source == "user" || source.starts_with("command");
            if !is_typed || data["isAutopilotContinuation"] == true {
                return None;
            }
            match data["delivery"].as_str() {
                Some("steering") => said(text, Channel::MidTurn),
                _ => Payload::prompt(text),
            }
        }
        "session.compaction_complete" => Payload::Summary {
            content: text.to_owned(),
        },
        "session.error" => failure(
            text,
            &format!("{} {}", data["errorType"], data["statusCode"]),
        ),
        _ => Payload::reply(text),
    })
}
