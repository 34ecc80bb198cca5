//! `cb integrate`, the hooks and `cb doctor`.

mod doctor;
mod hooks;
mod integrate;
mod removal;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::Sandbox;

const CB: &str = env!("CARGO_BIN_EXE_cb");
const CLIENTS: [&str; 7] = [
    "claude",
    "codex",
    "opencode",
    "gemini",
    "claude-desktop",
    "cursor",
    "vscode",
];

fn read(sandbox: &Sandbox, file: &str) -> String {
    fs::read_to_string(sandbox.home.join(file)).unwrap()
}

fn read_json(sandbox: &Sandbox, file: &str) -> Value {
    jsonc_parser::parse_to_serde_value(&read(sandbox, file), &Default::default()).unwrap()
}

fn put(sandbox: &Sandbox, file: &str, content: impl AsRef<[u8]>) -> PathBuf {
    sandbox.write(sandbox.home.join(file), content)
}

/// Returns every file and folder below `root`, with each file's content.
fn tree(root: &Path) -> BTreeMap<PathBuf, String> {
    let entries = ignore::WalkBuilder::new(root)
        .standard_filters(false)
        .build();
    let content =
        |path: &Path| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
    entries
        .map(|entry| entry.unwrap().into_path())
        .map(|path| (path.clone(), content(&path)))
        .collect()
}

/// Returns the home folder without cb's own data.
fn settings(sandbox: &Sandbox) -> BTreeMap<PathBuf, String> {
    let mut all = tree(&sandbox.home);
    all.retain(|path, _| !path.starts_with(sandbox.data_dir()));
    all
}

/// Copies cb, so that it runs from another path.
#[cfg(unix)]
fn cb_at(sandbox: &Sandbox, path: &str) -> PathBuf {
    let path = sandbox.root.join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    if fs::hard_link(CB, &path).is_err() {
        crate::support::Finished::of(sandbox.command("cp").arg(CB).arg(&path)).ok();
    }
    path
}
