//! Finished commands, edits and tool calls, each of which Codex writes as one record.
//!
//! Older rollouts have them as `*_end` events, with the same fields. Such a record comes before
//! the output that the model saw, and takes the noted call so that the output is passed over.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::calls::command_line;
use super::line::{Line, parse};
use crate::agents::shapes::{Block, other, record_actions, record_refusal, shell, text_of};
use crate::agents::{Action, Content, Output, Sink};

fn has_failed(status: Option<&str>) -> bool {
    matches!(status, Some("failed" | "declined"))
}

pub fn command(
    json: &str,
    is_item: bool,
    line: &Line,
    sink: &mut dyn Sink,
) -> serde_json::Result<()> {
    #[derive(Deserialize)]
    struct Command<'a> {
        #[serde(alias = "call_id")]
        id: &'a str,

        #[serde(default)]
        command: Value,
        cwd: Option<String>,
        source: Option<&'a str>,
        status: Option<&'a str>,
        #[serde(borrow, default)]
        aggregated_output: Content<'a, Block>,
        exit_code: Option<i32>,
    }
    let ran: Command = parse(json)?;
    let by_user = ran.source == Some("user_shell");
    // Without items, the user's command is also written as a message.
    let Some(command) = command_line(&ran.command).filter(|_| is_item || !by_user) else {
        return Ok(());
    };
    sink.take_call(ran.id);

    let output = Output {
        text: &text_of(ran.aggregated_output),
        exit_code: ran.exit_code,
        failed: has_failed(ran.status),
    };
    let action = shell(command, ran.cwd.as_deref().map(folder).as_deref(), by_user);
    match ran.status {
        Some("declined") => record_refusal(sink, line.record(ran.id), &action, None),
        _ => sink.action(line.record(ran.id), action, output),
    }
    Ok(())
}

fn folder(cwd: &str) -> Cow<'_, str> {
    match cwd.strip_prefix("file://") {
        None => cwd.into(),
        Some(path) if !path.contains(['%', ':']) && path.starts_with('/') => path.into(),
        Some(_) => (url::Url::parse(cwd).ok())
            .and_then(|url| url.to_file_path().ok())
            .map_or(cwd.into(), |path| path.display().to_string().into()),
    }
}

pub fn file_change(json: &str, line: &Line, sink: &mut dyn Sink) -> serde_json::Result<()> {
    #[derive(Deserialize)]
    struct Patch<'a> {
        #[serde(alias = "call_id")]
        id: &'a str,
        #[serde(default)]
        changes: BTreeMap<String, Change<'a>>,
        status: Option<&'a str>,
        success: Option<bool>,
        stderr: Option<String>,
    }
    #[derive(Deserialize)]
    struct Change<'a> {
        r#type: &'a str,
        #[serde(alias = "unified_diff")]
        content: Option<String>,
        move_path: Option<String>,
    }
    let patch: Patch = parse(json)?;
    if patch.changes.is_empty() {
        return Ok(());
    }
    sink.take_call(patch.id);
    let actions = patch.changes.into_iter().map(|(path, change)| {
        let text = change.content.unwrap_or_default();
        match (change.r#type, change.move_path) {
            ("add", _) => Action::Create {
                path,
                content: text,
            },
            ("delete", _) => Action::Delete { path },
            (_, Some(to)) => Action::Move {
                from: path,
                to,
                diff: text,
            },
            (_, None) => Action::Edit { path, diff: text },
        }
    });
    let output = Output {
        text: patch.stderr.as_deref().unwrap_or_default(),
        exit_code: None,
        failed: has_failed(patch.status) || patch.success == Some(false),
    };
    record_actions(sink, line.record(patch.id), actions, output);
    Ok(())
}

#[derive(Deserialize)]
struct Invocation {
    #[serde(alias = "namespace")]
    server: Option<String>,
    tool: String,
    #[serde(default)]
    arguments: Value,
}

#[derive(Default, Deserialize)]
struct Reply<'a> {
    #[serde(borrow, default)]
    content: Content<'a, Block>,
    #[serde(rename = "isError")]
    is_error: Option<bool>,
}

impl Invocation {
    fn record(self, id: &str, reply: Reply, line: &Line, sink: &mut dyn Sink) {
        let name = match self.server {
            Some(server) => format!("mcp__{server}__{}", self.tool),
            None => self.tool,
        };
        let output = Output {
            text: &text_of(reply.content),
            exit_code: None,
            failed: reply.is_error == Some(true),
        };
        sink.take_call(id);
        sink.action(line.record(id), other(name, self.arguments), output);
    }
}

impl Reply<'_> {
    fn error(message: String) -> Self {
        Self {
            content: Content::Text(message.into()),
            is_error: Some(true),
        }
    }
}

pub fn tool_call(json: &str, line: &Line, sink: &mut dyn Sink) -> serde_json::Result<()> {
    #[derive(Deserialize)]
    struct Call<'a> {
        id: &'a str,
        status: Option<&'a str>,
        #[serde(borrow)]
        result: Option<Reply<'a>>,
        #[serde(borrow, default)]
        content_items: Content<'a, Block>,
        #[serde(default)]
        error: Value,
    }
    let call: Call = parse(json)?;
    let mut reply = match call.error["message"].as_str().or(call.error.as_str()) {
        Some(message) => Reply::error(message.to_owned()),
        None => call.result.unwrap_or(Reply {
            content: call.content_items,
            is_error: None,
        }),
    };
    if has_failed(call.status) {
        reply.is_error = Some(true);
    }
    parse::<Invocation>(json)?.record(call.id, reply, line, sink);
    Ok(())
}

pub fn legacy_mcp_call(json: &str, line: &Line, sink: &mut dyn Sink) -> serde_json::Result<()> {
    #[derive(Deserialize)]
    struct Call<'a> {
        call_id: &'a str,
        invocation: Invocation,
        #[serde(borrow)]
        result: Result<Reply<'a>, String>,
    }
    let call: Call = parse(json)?;
    let reply = call.result.unwrap_or_else(Reply::error);
    call.invocation.record(call.call_id, reply, line, sink);
    Ok(())
}

pub fn web_search(line: &Line, sink: &mut dyn Sink) -> serde_json::Result<()> {
    let input = parse::<Value>(line.payload)?["action"].to_string();
    let id = line.id_for(&input);
    sink.action(
        line.record(&id),
        other("web_search", input),
        Output::default(),
    );
    Ok(())
}
