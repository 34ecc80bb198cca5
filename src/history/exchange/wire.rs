//! Events as JSON output has them. The kinds and keys are those of the other `cb` program, with more added.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::error::Result;
use crate::event::{Channel, Event, FileChange, Payload, Sensitivity, net_effect};
use crate::history::{Log, view};
use crate::outcome::Check;
use crate::redact::{Redacted, Redactor};
use crate::safe;

/// All of an event but its payload and that payload's hash.
#[derive(Debug, Serialize, Deserialize)]
pub struct Head {
    pub id: String,
    #[serde(default)]
    pub bridge_session_id: String,
    pub source_agent: Option<String>,
    pub external_event_id: Option<String>,
    pub sequence: u64,
    pub timestamp: Timestamp,
    pub kind: String,
    #[serde(default)]
    pub sensitivity: Sensitivity,
    pub import_metadata: Option<ImportMetadata>,
    /// The event that this one replaces.
    pub parent_event_id: Option<String>,
    pub metadata: Option<Metadata>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ImportMetadata {
    pub parser_name: String,
    pub parser_version: Value,
    pub source_path: Option<String>,
    pub imported_at: Timestamp,
}

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Metadata {
    pub thread: String,
    pub subagent: bool,
    /// The sequence of the event that this one replaces.
    pub supersedes: Option<u64>,
    /// Whether a later event rewound or replaced it.
    pub void: bool,
}

/// How much of an event leaves, and in which shape.
#[derive(Debug, Clone, Copy)]
pub enum Form<'a> {
    Masked(&'a Redactor),
    /// Masked, with the payload as a string of JSON.
    Redacted(&'a Redactor),
}

fn parts(log: &Log<'_>, event: &Event) -> Result<(Head, Value)> {
    let (kind, payload) = encode(&event.payload, log.body(event)?);
    let origin = &event.origin;
    let head = Head {
        id: log.event_id(event.number).to_string(),
        bridge_session_id: log.session().id.clone(),
        source_agent: Some(origin.agent.clone()),
        external_event_id: Some(event.external_id.clone()),
        sequence: event.number,
        timestamp: event.time,
        kind,
        sensitivity: event.sensitivity,
        import_metadata: Some(ImportMetadata {
            parser_name: origin.agent.clone(),
            parser_version: env!("CARGO_PKG_VERSION").into(),
            source_path: origin.path.clone(),
            imported_at: origin.imported_at,
        }),
        parent_event_id: event
            .supersedes
            .map(|number| log.event_id(number).to_string()),
        metadata: Some(Metadata {
            thread: origin.thread.clone(),
            subagent: origin.is_subagent,
            supersedes: event.supersedes,
            void: !log.is_live(event.number),
        }),
    };
    Ok((head, payload))
}

/// Writes an event with nothing masked.
pub fn raw(log: &Log<'_>, event: &Event) -> Result<String> {
    let (head, mut payload) = parts(log, event)?;
    hash_result(&mut payload, str::to_owned);
    let (head, payload) = (json!(head).to_string(), payload.to_string());
    Ok(format!(
        r#"{},"content_hash":"{}","payload":{payload}}}"#,
        &head[..head.len() - 1],
        blake3::hash(payload.as_bytes())
    ))
}

/// Writes an event masked. Its hashes are those of the masked text.
pub fn masked(log: &Log<'_>, event: &Event, form: Form<'_>) -> Result<Redacted> {
    let (Form::Masked(redactor) | Form::Redacted(redactor)) = form;
    let (head, mut payload) = parts(log, event)?;
    hash_result(&mut payload, |text| redactor.text(text).into_string());
    let (head, payload) = (
        redactor.compact_json(&head),
        redactor.compact_json(&payload),
    );
    let hash = redactor.text(&blake3::hash(payload.as_bytes()).to_hex());
    let as_string =
        |json: &Redacted| safe!("\"{}\"", json.replace("\\", "\\\\").replace("\"", "\\\""));
    let payload = if matches!(form, Form::Redacted(_)) {
        as_string(&payload)
    } else {
        payload
    };
    let members = safe!(
        r#"{},"content_hash":"{}","payload":{}"#,
        head.slice(0..head.len() - 1),
        hash,
        payload
    );
    Ok(safe!("{}{}", members, "}"))
}

fn hash_result(payload: &mut Value, mask: impl Fn(&str) -> String) {
    if payload["type"] == "tool_result" {
        let text = mask(payload["data"]["summary"].as_str().unwrap_or_default());
        payload["data"]["content_hash"] = blake3::hash(text.as_bytes()).to_string().into();
    }
}

/// Returns an event's kind and its payload.
fn encode(payload: &Payload, body: String) -> (String, Value) {
    let as_json = |body: String| serde_json::from_str(&body).unwrap_or(Value::String(body));
    let (kind, name, data): (String, _, _) = match payload {
        Payload::User {
            content,
            channel: Channel::Prompt,
        } => (
            "user_message".into(),
            "message",
            json!({ "content": content }),
        ),
        Payload::User { content, channel } => (
            "user_message".into(),
            "message",
            json!({"content": content, "channel": channel}),
        ),
        Payload::Assistant { content } => (
            "assistant_message".into(),
            "message",
            json!({ "content": content }),
        ),
        Payload::System { content } => (
            "system_message".into(),
            "message",
            json!({ "content": content }),
        ),
        Payload::Command {
            command,
            cwd,
            exit_code,
            by_user,
        } => {
            let data = json!({"command": command, "cwd": cwd, "exit_code": exit_code, "output_summary": body, "by_user": by_user});
            ("command_executed".into(), "command", data)
        }
        Payload::File {
            change,
            path,
            previous_path,
            ..
        } => {
            let data = json!({"path": path, "previous_path": previous_path, "summary": body});
            (format!("file_{}", view::change_name(*change)), "file", data)
        }
        other => {
            let Value::Object(tagged) = json!(other) else {
                unreachable!("every payload has data")
            };
            let (kind, mut data) = tagged.into_iter().next().unwrap_or_default();
            match other {
                Payload::TestRun { command, report } => {
                    data = json!({"command": command, "outcome": report.outcome, "summary": report.summary, "check": report.check, "failures": report.failures});
                    if let Some(started) = &report.started {
                        data["started"] = started.as_str().into();
                    }
                }
                Payload::ToolCall { .. } => data["input"] = as_json(body),
                Payload::ToolResult {
                    name,
                    call_id,
                    success,
                } => {
                    data = json!({"tool_call_id": call_id, "summary": body, "content_hash": null, "artifact_path": null, "success": success, "name": name});
                }
                Payload::GitState(_) => {
                    let (staged, unstaged) = body.split_once('\0').unwrap_or_default();
                    (data["staged_diff"], data["unstaged_diff"]) = (staged.into(), unstaged.into());
                }
                Payload::GitDiff { .. } => data["diff"] = body.into(),
                Payload::Handoff { .. } => data["package"] = as_json(body),
                Payload::Error { .. } if !body.is_empty() => data["output"] = body.into(),
                _ => {}
            }
            return (kind.clone(), json!({"type": kind, "data": data}));
        }
    };
    (kind, json!({"type": name, "data": data}))
}

/// Reads a payload and its body back.
pub fn decode(kind: &str, payload: Value) -> serde_json::Result<(Payload, String)> {
    let mut payload = match payload {
        Value::String(json) => serde_json::from_str(&json)?,
        payload => payload,
    };
    let mut data = match payload.get_mut("data").map(Value::take).unwrap_or_default() {
        Value::Object(data) => data,
        list => {
            return Ok((
                serde_json::from_value(json!({ kind: list }))?,
                String::new(),
            ));
        }
    };
    data.retain(|_, value| !value.is_null());
    let mut take = |key: &str| match data.shift_remove(key) {
        Some(Value::String(text)) => text,
        other => other.map(|value| value.to_string()).unwrap_or_default(),
    };
    let (tag, body, defaults) = match kind {
        "user_message" => ("user", String::new(), json!({"channel": "prompt"})),
        "assistant_message" => ("assistant", String::new(), json!({})),
        "system_message" => ("system", String::new(), json!({})),
        "command_executed" => ("command", take("output_summary"), json!({"by_user": false})),
        "tool_call" => (kind, take("input"), json!({})),
        "tool_result" => (
            kind,
            take("summary"),
            json!({"call_id": take("tool_call_id"), "name": "tool", "success": true}),
        ),
        "git_state" => (
            kind,
            format!("{}\0{}", take("staged_diff"), take("unstaged_diff")),
            json!({}),
        ),
        "git_diff" => (kind, take("diff"), json!({"truncated": false})),
        "handoff" => (kind, take("package"), json!({})),
        "error" => (
            kind,
            take("output"),
            json!({"context": "", "resolved": false}),
        ),
        "test_run" => {
            let command = take("command");
            let report = with_defaults(
                data,
                json!({"check": Check::Tests, "summary": "", "failures": []}),
            );
            return Ok((
                Payload::TestRun {
                    command,
                    report: serde_json::from_value(report)?,
                },
                String::new(),
            ));
        }
        kind => match kind.strip_prefix("file_") {
            Some(change) => {
                let body = take("summary");
                let effect = if change == view::change_name(FileChange::Modified) {
                    net_effect(&body)
                } else {
                    0
                };
                ("file", body, json!({"change": change, "effect": effect}))
            }
            None => (kind, String::new(), json!({})),
        },
    };
    Ok((
        serde_json::from_value(json!({ tag: with_defaults(data, defaults) }))?,
        body,
    ))
}

fn with_defaults(mut data: Map<String, Value>, defaults: Value) -> Value {
    for (key, value) in defaults.as_object().into_iter().flatten() {
        data.entry(key).or_insert_with(|| value.clone());
    }
    data.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_payload_is_written_as_the_other_program_hashes_it() {
        let (kind, payload) = encode(
            &Payload::Assumption {
                assumption: "Prices are in cents".into(),
            },
            String::new(),
        );
        assert_eq!(
            (&*kind, &*payload.to_string()),
            (
                "assumption",
                r#"{"type":"assumption","data":{"assumption":"Prices are in cents"}}"#
            )
        );
    }
}
