//! The tasks that a thread gives its subagents, and their answers.

use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::aside::Aside;
use super::line::{Line, parse};
use crate::agents::Sink;
use crate::agents::shapes::{lines, list, string};
use crate::event::Payload;

/// Records a call that manages subagents, and tells whether it was one.
pub fn call(
    name: &str,
    input: &str,
    output: &str,
    aside: &mut Aside,
    line: &Line,
    sink: &mut dyn Sink,
) -> bool {
    let output = || parse::<Value>(output).unwrap_or_default();
    match name {
        "spawn_agent" => {
            let (input, output) = (parse::<Value>(input).unwrap_or_default(), output());
            let Some(agent) = string(&output, &["agent_id", "task_name"]) else {
                return false;
            };
            let task = input["message"].as_str().filter(|text| is_readable(text));
            aside.put(&key(agent), task.unwrap_or(agent));
        }
        "wait" | "wait_agent" => statuses(&output()["status"], aside, line, sink),
        "close_agent" | "list_agents" | "interrupt_agent" | "resume_agent" | "send_message"
        | "send_input" | "followup_task" => {}
        _ => return false,
    }
    true
}

/// Reads a `CollabAgentToolCall` item.
pub fn collaboration(item: &Value, aside: &mut Aside, line: &Line, sink: &mut dyn Sink) {
    if let (Some("spawn_agent"), Some(agent), Some(task)) = (
        item["tool"].as_str(),
        item["receiver_thread_ids"][0].as_str(),
        item["prompt"].as_str(),
    ) {
        aside.put(&key(agent), task);
    }
    statuses(&item["agents_states"], aside, line, sink);
}

/// Reads the JSON inside `<subagent_notification>`.
pub fn notification(notice: &Value, aside: &mut Aside, line: &Line, sink: &mut dyn Sink) {
    let agent = string(notice, &["agent_id", "agent_path"]);
    if let Some((agent, content)) = agent.zip(notice["status"]["completed"].as_str()) {
        finding(agent, content, aside, line, sink);
    }
}

/// Reads a message from another agent: a task from the parent, or a subagent's answer.
pub fn mail(aside: &mut Aside, line: &Line, sink: &mut dyn Sink) -> serde_json::Result<()> {
    let mail: Value = parse(line.payload)?;
    let parts = list(&mail["content"]).iter();
    let texts = parts.filter_map(|part| string(part, &["text", "encrypted_content"]));
    let texts = texts.chain(mail["content"].as_str());
    let text = lines(texts.filter(|text| is_readable(text)).map(str::to_owned));
    let (header, content) = match text.split_once("\nPayload:\n") {
        Some((header, content)) => (header, content.trim()),
        None => ("", text.trim()),
    };
    if content.is_empty() {
        return Ok(());
    }
    let author = mail["author"].as_str().unwrap_or_default();
    let recipient = mail["recipient"].as_str().unwrap_or_default();
    if header.contains("NEW_TASK") || recipient.starts_with(&format!("{author}/")) {
        line.emit(Payload::prompt(content), sink);
    } else {
        finding(author, content, aside, line, sink);
    }
    Ok(())
}

fn statuses(by_agent: &Value, aside: &mut Aside, line: &Line, sink: &mut dyn Sink) {
    for (agent, status) in by_agent.as_object().into_iter().flatten() {
        if let Some(content) = status["completed"].as_str() {
            finding(agent, content, aside, line, sink);
        }
    }
}

/// An answer can arrive by several ways, so its id comes from its text alone.
fn finding(agent: &str, content: &str, aside: &mut Aside, line: &Line, sink: &mut dyn Sink) {
    let task = aside.take(&key(agent)).unwrap_or_else(|| agent.to_owned());
    if aside.has_missed {
        return;
    }
    aside.put(&key(agent), &task);
    let id = format!("{agent}.{:x}", xxh3_64(content.as_bytes()));
    let content = content.to_owned();
    sink.event(line.record(&id), Payload::Finding { task, content });
}

fn key(agent: &str) -> String {
    format!("agent {agent}")
}

/// OpenAI's servers encrypt what agents tell each other, as Fernet tokens.
fn is_readable(text: &str) -> bool {
    !text.starts_with("gAAAA")
}
