//! Reading and listing sessions, with Claude Code's as the example.

#[cfg(unix)]
mod folders;
mod listing;
mod long;
mod reading;
mod tools;
mod words;

use crate::support::Sandbox;

/// Returns the events of a session that still stand, as `label: text`.
pub fn events(sandbox: &Sandbox, id: &str) -> Vec<String> {
    let entries = sandbox.json(&["show", id, "--events", "1.."]);
    let entries = entries.as_array().unwrap().iter();
    entries
        .filter(|entry| {
            !matches!(
                entry["label"].as_str().unwrap(),
                "rewind" | "rewound or replaced"
            )
        })
        .map(|entry| {
            format!(
                "{}: {}",
                entry["label"].as_str().unwrap(),
                entry["text"].as_str().unwrap()
            )
        })
        .collect()
}

/// Returns what the user said in a session.
pub fn said(sandbox: &Sandbox, id: &str) -> Vec<String> {
    events(sandbox, id)
        .iter()
        .filter_map(|event| event.strip_prefix("user: "))
        .map(str::to_owned)
        .collect()
}
