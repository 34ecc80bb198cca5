//! Copilot CLI's tool calls.

use serde_json::Value;

use crate::agents::shapes::{
    answer, between, other, overwrite, patch, read, record_refusal, shell, string, subagent,
};
use crate::agents::{Action, Output, Record, Sink};
use crate::event::{Payload, Task, TaskStatus};

pub fn start(data: &Value, by_user: bool, record: Record<'_>, sink: &mut dyn Sink) {
    let (Some(id), Some(name)) = (data["toolCallId"].as_str(), data["toolName"].as_str()) else {
        return;
    };
    let arguments = &data["arguments"];
    let text = |name| arguments[name].as_str();
    let verb = match name {
        "str_replace_editor" => text("command").unwrap_or(name),
        _ => name,
    };
    let actions = match verb {
        "report_intent" | "task_complete" => return,
        "update_todo" => return sink.event(record, checklist(text("todos").unwrap_or_default())),
        "apply_patch" => patch(
            arguments
                .as_str()
                .or(string(arguments, &["input", "patch"]))
                .unwrap_or_default(),
        ),
        _ => vec![action(verb, arguments, by_user).unwrap_or_else(|| other(name, arguments))],
    };
    // The user's own command is announced first, and may then be started like any other.
    if let Some(own @ Action::Shell { by_user: true, .. }) = sink.take_call(&key(id, 0)) {
        return sink.call(&key(id, 0), own);
    }
    for (index, action) in actions.into_iter().enumerate() {
        sink.call(&key(id, index), action);
    }
}

/// A patch is noted as one call for each file.
fn key(call_id: &str, index: usize) -> String {
    format!("{call_id}.{index}")
}

fn action(verb: &str, arguments: &Value, by_user: bool) -> Option<Action> {
    let text = |name| arguments[name].as_str();
    Some(match verb {
        "bash" | "powershell" | "local_shell" => shell(text("command")?, None, by_user),
        "view" => read(text("path")?),
        "create" => overwrite(text("path")?, text("file_text")?, true),
        "edit" | "str_replace" | "insert" => {
            let [old, new] = ["old_str", "new_str"].map(|name| text(name).unwrap_or_default());
            Action::replacement(text("path")?, old, new)
        }
        "task" => subagent(string(arguments, &["prompt", "description"])?),
        _ => return None,
    })
}

pub fn complete(data: &Value, record: Record<'_>, sink: &mut dyn Sink) {
    let call_id = data["toolCallId"].as_str().unwrap_or_default();
    let text = data["error"]["message"]
        .as_str()
        .or(data["result"]["content"].as_str());
    let (text, failed) = (text.unwrap_or_default(), data["success"] == false);
    for index in 0.. {
        let Some(action) = sink.take_call(&key(call_id, index)) else {
            return;
        };
        let id = &key(record.id, index);
        let record = Record { id, ..record };
        if let Some(rest) = text
            .strip_prefix("The user rejected this tool call")
            .filter(|_| failed)
        {
            let reason = rest
                .strip_prefix(". User feedback: ")
                .filter(|_| index == 0);
            record_refusal(sink, record, &action, reason);
        } else if let Some(reply) = reply(&action, text) {
            sink.event(record, reply);
        } else {
            let reported = data["shellExecution"]["exitCode"].as_i64();
            let exit_code = reported
                .and_then(|code| code.try_into().ok())
                .or_else(|| exit_code(text));
            sink.action(
                record,
                action,
                Output {
                    text,
                    exit_code,
                    failed,
                },
            );
        }
    }
}

fn exit_code(output: &str) -> Option<i32> {
    between(output.lines().last()?, "with exit code ", ">")?
        .parse()
        .ok()
}

/// Reads the result of a tool that asks the user.
fn reply(action: &Action, text: &str) -> Option<Payload> {
    let Action::Other { name, input } = action else {
        return None;
    };
    let input = || serde_json::from_str::<Value>(input).unwrap_or_default();
    match name.as_str() {
        "ask_user" => {
            let words = ["User responded:", "User selected:"]
                .iter()
                .find_map(|label| text.strip_prefix(label))?;
            Some(answer(
                string(&input(), &["question", "message"])?,
                words.trim(),
            ))
        }
        "exit_plan_mode" if text.starts_with("Plan approved") => {
            let content = input()["summary"].as_str()?.to_owned();
            Some(Payload::Plan { content })
        }
        _ => None,
    }
}

fn checklist(markdown: &str) -> Payload {
    let task = |line: &str| {
        let (mark, text) = line.trim().strip_prefix("- [")?.split_once("] ")?;
        let status = match mark {
            "x" | "X" => TaskStatus::Completed,
            _ => TaskStatus::Pending,
        };
        let text = text.to_owned();
        Some(Task { text, status })
    };
    Payload::Tasks(markdown.lines().filter_map(task).collect())
}
