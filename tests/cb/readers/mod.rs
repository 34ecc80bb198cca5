//! The histories of every agent but Claude Code, read by the real binary.

mod claude;
mod codex;
mod codex_files;
mod copilot;
mod gemini;
mod opencode;
mod opencode_export;
mod pi;

use std::cell::Cell;
use std::path::Path;

use serde_json::Value;

use crate::support::Sandbox;

/// Gives times a second apart.
#[derive(Default)]
struct Clock(Cell<i64>);

impl Clock {
    fn next(&self) -> jiff::Timestamp {
        self.0.set(self.0.get() + 1);
        jiff::Timestamp::from_second(1_780_000_000 + self.0.get()).unwrap()
    }
}

fn jsonl(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

/// Returns the events that are in force, each as `label: text | body` on one line.
#[track_caller]
fn events(sandbox: &Sandbox, id: &str) -> Vec<String> {
    let finished = sandbox.run(&["--json", "show", id, "--events", "1.."]);
    assert_eq!(finished.stderr, "");
    let line = |event: &Value| {
        let [label, text, body] = ["label", "text", "body"].map(|key| event[key].as_str().unwrap());
        let parts: Vec<_> = [text, body]
            .into_iter()
            .filter(|part| !part.is_empty())
            .collect();
        let words: Vec<_> = parts
            .join(" | ")
            .split_whitespace()
            .map(str::to_owned)
            .collect();
        let who = if event["is_subagent"] == true {
            "sub "
        } else {
            ""
        };
        (!label.starts_with("rew")).then(|| format!("{who}{label}: {}", words.join(" ")))
    };
    finished
        .json()
        .as_array()
        .unwrap()
        .iter()
        .filter_map(line)
        .collect()
}

/// Returns the titles of this project's sessions, newest first.
#[track_caller]
fn titles(sandbox: &Sandbox) -> Vec<String> {
    titles_in(sandbox.json(&["sessions"]))
}

fn titles_in(sessions: Value) -> Vec<String> {
    let title = |session: &Value| session["title"].as_str().unwrap().to_owned();
    sessions.as_array().unwrap().iter().map(title).collect()
}

/// Returns the events of a log, after checking that they are the same when it is read while it
/// grows, each time with half of its next line.
#[track_caller]
fn read_whole_and_in_pieces(
    sandbox: &Sandbox,
    path: &Path,
    id: &str,
    records: &[Value],
) -> Vec<String> {
    let text = jsonl(records);
    sandbox.write(path, &text);
    let whole = events(sandbox, id);
    std::fs::remove_dir_all(sandbox.data_dir()).unwrap();
    sandbox.write(path, "");
    let mut written = 0;
    for (end, _) in text.match_indices('\n') {
        sandbox.append(path, &text.as_bytes()[written..end - 5]);
        written = end - 5;
        sandbox.run(&["show", id]);
    }
    sandbox.append(path, &text.as_bytes()[written..]);
    assert_eq!(events(sandbox, id), whole);
    whole
}

/// Checks that a history in another place is found through a variable, and only so.
#[track_caller]
fn assert_moved_by(sandbox: &Sandbox, variable: &str, from: &str, to: &str, value: &str) {
    let before = titles(sandbox);
    let to = sandbox.root.join(to);
    std::fs::create_dir_all(to.parent().unwrap()).unwrap();
    std::fs::rename(sandbox.home.join(from), to).unwrap();
    std::fs::remove_dir_all(sandbox.data_dir()).unwrap();
    assert!(!before.is_empty() && titles(sandbox).is_empty());
    let mut command = sandbox.cb(&["--json", "sessions"]);
    let moved = crate::support::Finished::of(command.env(variable, sandbox.root.join(value)));
    assert_eq!(titles_in(moved.json()), before);
}
