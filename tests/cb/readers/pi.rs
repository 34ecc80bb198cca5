//! pi's session files.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{Clock, assert_moved_by, events, jsonl, read_whole_and_in_pieces, titles_in};
use crate::support::{Finished, Sandbox};

const ID: &str = "p1-session";

fn path(sandbox: &Sandbox) -> PathBuf {
    sandbox.home.join(format!(
        ".pi/agent/sessions/--shop--/2026-05-28T20-26-40-000Z_{ID}.jsonl"
    ))
}

/// Numbers the messages from 1. Each follows the entry with the number beside it.
fn session(sandbox: &Sandbox, messages: impl IntoIterator<Item = (usize, Value)>) -> Vec<Value> {
    let clock = Clock::default();
    let entry = |((parent, message), id): ((usize, Value), usize)| {
        let parent = (parent > 0).then(|| parent.to_string());
        json!({"type": "message", "id": id.to_string(), "parentId": parent, "timestamp": clock.next(), "message": message})
    };
    let header = json!({"type": "session", "id": ID, "cwd": sandbox.repo});
    [header]
        .into_iter()
        .chain(messages.into_iter().zip(1..).map(entry))
        .collect()
}

fn user(text: &str) -> Value {
    json!({"role": "user", "content": text})
}

#[test]
fn a_session_gives_its_words_and_tools() {
    let sandbox = Sandbox::new();
    let content = json!([
        {"type": "thinking", "thinking": "hidden thought"},
        {"type": "text", "text": "Looking"},
        {"type": "toolCall", "id": "c1", "name": "bash", "arguments": {"command": "ls"}},
        {"type": "toolCall", "id": "c2", "name": "edit", "arguments": {"path": "a.rs", "edits": [{"oldText": "a", "newText": "b"}]}},
    ]);
    let limited = json!({"role": "assistant", "content": [], "stopReason": "error", "errorMessage": "429 later"});
    let messages = [
        user("<skill name=\"fix\" location=\"x\">\nSkill text\n</skill>\n\nthe cart"),
        json!({"role": "assistant", "content": content}),
        json!({"role": "toolResult", "toolCallId": "c1", "isError": true, "content": "none\n\nCommand exited with code 2"}),
        json!({"role": "toolResult", "toolCallId": "c2", "content": "ok"}),
        json!({"role": "bashExecution", "command": "pwd", "output": "/x", "exitCode": 0}),
        json!({"role": "bashExecution", "command": "private", "excludeFromContext": true}),
        limited.clone(),
        limited,
    ];
    let mut records = session(&sandbox, messages.into_iter().enumerate());
    records.push(json!({"type": "compaction", "id": "9", "parentId": "8", "summary": "So far"}));
    assert_eq!(
        read_whole_and_in_pieces(&sandbox, &path(&sandbox), ID, &records),
        [
            "user: /skill:fix the cart",
            "assistant: Looking",
            "command: $ ls (exit code 2) | none",
            "modified: a.rs | -a +b",
            "user's command: $ pwd | /x",
            "rate limit: 429 later",
            "summary: So far",
        ]
    );
    assert_moved_by(
        &sandbox,
        "PI_CODING_AGENT_DIR",
        ".pi/agent",
        "other",
        "other",
    );
}

#[test]
fn only_the_current_branch_counts_also_after_coming_back() {
    let sandbox = Sandbox::new();
    let messages = [(0, "root"), (1, "left"), (1, "right"), (2, "left again")];
    let records = session(
        &sandbox,
        messages.map(|(parent, text)| (parent, user(text))),
    );
    let read = |records| read_whole_and_in_pieces(&sandbox, &path(&sandbox), ID, records);
    assert_eq!(read(&records[..4]), ["user: root", "user: right"]);
    assert_eq!(
        read(&records),
        ["user: root", "user: left", "user: left again"]
    );
}

#[test]
fn the_first_version_is_not_doubled_when_pi_converts_it() {
    let sandbox = Sandbox::new();
    let converted = session(&sandbox, ["yes", "yes"].map(user).into_iter().enumerate());
    let mut first = converted.clone();
    for entry in &mut first[1..] {
        entry
            .as_object_mut()
            .unwrap()
            .retain(|key, _| key != "id" && key != "parentId");
    }
    for records in [first, converted] {
        sandbox.write(path(&sandbox), jsonl(&records));
        assert_eq!(events(&sandbox, ID), ["user: yes", "user: yes"]);
    }
}

#[test]
fn projects_that_share_a_folder_name_stay_apart() {
    let sandbox = Sandbox::new();
    let repos = ["a-b/c", "a/b-c"].map(|name| (name, sandbox.new_repo(name)));
    for (index, (name, repo)) in repos.iter().enumerate() {
        let mut records = session(&sandbox, [(0, user(name))]);
        records[0]["cwd"] = json!(repo);
        let file = format!(".pi/agent/sessions/--a-b-c--/2026_{index}.jsonl");
        sandbox.write(sandbox.home.join(file), jsonl(&records));
    }
    for (name, repo) in repos {
        let listed = Finished::of(sandbox.cb(&["--json", "sessions"]).current_dir(repo));
        assert_eq!(titles_in(listed.json()), [name]);
    }
}
