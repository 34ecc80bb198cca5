//! Shared notes, through MCP and the command line.

mod cli;
mod history;
mod location;
mod menu;
mod repos;
mod store;
mod tools;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::mcp::Mcp;

fn server_in(sandbox: &Sandbox, folder: &Path) -> Command {
    let mut command = sandbox.cb(&["mcp", "--tools", "notes"]);
    command.current_dir(folder);
    command
}

fn server(sandbox: &Sandbox) -> Command {
    server_in(sandbox, &sandbox.repo)
}

fn start(sandbox: &Sandbox) -> Mcp {
    Mcp::connect(server(sandbox), "test")
}

/// Returns the default root with a suffix, such as `.lock`.
fn beside_root(sandbox: &Sandbox, suffix: &str) -> PathBuf {
    sandbox
        .home
        .join(format!(".mcp-shared-context.jsonl{suffix}"))
}

fn index(sandbox: &Sandbox) -> Value {
    let bytes = std::fs::read(beside_root(sandbox, ".sessions-index.json")).unwrap();
    serde_json::from_slice(&bytes).unwrap()
}

/// The files of the sessions `main` and `fix/csv`.
const MAIN: &str = ".sessions/bWFpbg.jsonl";
const FIX_CSV: &str = ".sessions/Zml4L2Nzdg.jsonl";

/// A line as another program writes it, at a minute past nine.
fn foreign_note(session: &str, minute: u8, text: &str) -> String {
    let ts = format!("2026-05-04T09:{minute:02}:00.000Z");
    let note = json!({"id": text, "ts": ts, "kind": "note", "project": "shared", "agent": "gemini",
        "session_id": session, "text": text});
    format!("{note}\n")
}

/// Appends a note. An empty session is left out.
fn note(mcp: &Mcp, session: &str, text: &str) -> String {
    mcp.ok(
        "append_shared_note",
        json!({"agent": "codex", "session_id": session, "text": text}),
    )
}

fn ask(mcp: &Mcp, tool: &str, mut arguments: Value) -> Value {
    arguments["format"] = "json".into();
    mcp.json(tool, arguments)
}

/// Returns one key's value from each object in a list.
fn column(list: &Value, key: &str) -> Vec<String> {
    let values = list.as_array().unwrap().iter();
    values
        .filter_map(|item| Some(item[key].as_str()?.to_owned()))
        .collect()
}

fn texts(mcp: &Mcp, filters: Value) -> Vec<String> {
    column(&ask(mcp, "read_shared_context", filters)["entries"], "text")
}

fn session_ids(mcp: &Mcp, filters: Value) -> Vec<String> {
    column(
        &ask(mcp, "list_sessions", filters)["sessions"],
        "session_id",
    )
}
