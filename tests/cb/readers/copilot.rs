//! GitHub Copilot CLI's logs.

use serde_json::{Value, json};

use super::{Clock, assert_moved_by, events, jsonl, read_whole_and_in_pieces, titles};
use crate::support::Sandbox;

fn log(sandbox: &Sandbox, events: &[(&str, Value)]) -> Vec<Value> {
    let (clock, start) = (
        Clock::default(),
        ("session.start", json!({"context": {"cwd": sandbox.repo}})),
    );
    let line = |(kind, data): &(&str, Value)| {
        let time = clock.next();
        json!({"type": kind, "data": data, "id": time, "timestamp": time})
    };
    [&start].into_iter().chain(events).map(line).collect()
}

fn start(name: &str, arguments: Value) -> (&'static str, Value) {
    (
        "tool.execution_start",
        json!({"toolCallId": "c", "toolName": name, "arguments": arguments}),
    )
}

fn result(content: &str) -> (&'static str, Value) {
    (
        "tool.execution_complete",
        json!({"toolCallId": "c", "success": true, "result": {"content": content}}),
    )
}

#[test]
fn a_session_gives_its_words_and_tools() {
    let sandbox = Sandbox::new();
    let refusal = json!({"message": "The user rejected this tool call. User feedback: keep it"});
    let records = [
        (
            "user.message",
            json!({"content": "Fix it", "transformedContent": "<now/>Fix it"}),
        ),
        (
            "user.message",
            json!({"content": "Skill text", "source": "skill-pdf"}),
        ),
        (
            "assistant.message",
            json!({"content": "Looking", "reasoningText": "hidden thought"}),
        ),
        start("bash", json!({"command": "ls"})),
        result("<exited with exit code 2>"),
        start(
            "apply_patch",
            "*** Add File: a.rs\n+a\n*** Delete File: b.rs".into(),
        ),
        result("ok"),
        start(
            "edit",
            json!({"path": "c.rs", "old_str": "a", "new_str": "b"}),
        ),
        (
            "tool.execution_complete",
            json!({"toolCallId": "c", "success": false, "error": refusal}),
        ),
        start("ask_user", json!({"question": "Which?"})),
        result("User selected: SQLite"),
        start("update_todo", json!({"todos": "- [x] Look\n- [ ] Test"})),
        start("task", json!({"prompt": "Count"})),
        (
            "assistant.message",
            json!({"content": "Two", "parentToolCallId": "c"}),
        ),
        result("Two"),
        (
            "user.message",
            json!({"content": "use 96", "delivery": "steering"}),
        ),
        (
            "session.compaction_complete",
            json!({"summaryContent": "So far"}),
        ),
        (
            "session.error",
            json!({"errorType": "rate_limit", "message": "Later"}),
        ),
    ];
    let path = sandbox
        .home
        .join(".copilot/session-state/c0p1/events.jsonl");
    sandbox.write(
        path.with_file_name("workspace.yaml"),
        "id: c0p1\nname: A fix\n",
    );
    assert_eq!(
        read_whole_and_in_pieces(&sandbox, &path, "c0p1", &log(&sandbox, &records)),
        [
            "user: Fix it",
            "assistant: Looking",
            "command: $ ls (exit code 2) | <exited with exit code 2>",
            "created: a.rs | a",
            "deleted: b.rs",
            "error: edit c.rs The user refused this.",
            "user: keep it",
            "user: Asked: Which? Answer: SQLite",
            "tasks: [done] Look [to do] Test",
            "finding: Count Two",
            "user: use 96",
            "summary: So far",
            "rate limit: Later",
        ]
    );
    assert_eq!(titles(&sandbox), ["A fix"]);
    assert_moved_by(&sandbox, "COPILOT_HOME", ".copilot", "other", "other");
}

#[test]
fn a_rewind_cuts_the_log_short_also_in_the_older_layout() {
    let sandbox = Sandbox::new();
    let path = sandbox.home.join(".copilot/session-state/c0p1.jsonl");
    let records = log(
        &sandbox,
        &["first", "second"].map(|text| ("user.message", json!({"content": text}))),
    );
    sandbox.write(&path, jsonl(&records));
    assert_eq!(events(&sandbox, "c0p1"), ["user: first", "user: second"]);
    sandbox.write(&path, jsonl(&records[..2]));
    assert_eq!(events(&sandbox, "c0p1"), ["user: first"]);
}
