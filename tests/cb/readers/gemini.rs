//! Gemini CLI's logs, and the single JSON files of its older versions.

use std::path::PathBuf;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{assert_moved_by, events, jsonl, read_whole_and_in_pieces, titles};
use crate::support::{Sandbox, assert_has};

const ID: &str = "9e000000-0000-4000-8000-000000000001";
const NAME: &str = "session-2026-05-28T20-26-9e000000";

fn chats(sandbox: &Sandbox) -> PathBuf {
    let folder = sandbox.home.join(".gemini/tmp/shop");
    sandbox.write(folder.join(".project_root"), sandbox.repo.to_str().unwrap());
    folder.join("chats")
}

fn message(id: &str, kind: &str, content: Value) -> Value {
    json!({"id": id, "timestamp": "2026-05-28T20:26:40Z", "type": kind, "content": content})
}

fn user(id: &str, texts: &[&str]) -> Value {
    message(
        id,
        "user",
        texts.iter().map(|text| json!({"text": text})).collect(),
    )
}

fn model(id: &str, text: &str) -> Value {
    message(id, "gemini", text.into())
}

fn tool(id: &str, name: &str, args: Value, status: &str, output: &str) -> Value {
    let mut message = model(id, "");
    message["thoughts"] = json!([{"description": "hidden thought"}]);
    let result = json!([{"functionResponse": {"response": {"output": output}}}]);
    message["toolCalls"] =
        json!([{"id": "call", "name": name, "args": args, "status": status, "result": result}]);
    message
}

#[track_caller]
fn read(records: &[Value]) -> Vec<String> {
    let sandbox = Sandbox::new();
    let records = [&[json!({"sessionId": ID, "kind": "main"})], records].concat();
    read_whole_and_in_pieces(
        &sandbox,
        &chats(&sandbox).join(format!("{NAME}.jsonl")),
        ID,
        &records,
    )
}

#[test]
fn tools_are_read_once_although_their_records_repeat() {
    let ls = |status, output| {
        tool(
            "m1",
            "run_shell_command",
            json!({"command": "ls"}),
            status,
            output,
        )
    };
    let failed = "<untrusted_context>\nOutput: none\nExit Code: 2\nProcess Group PGID: 9\n</untrusted_context>";
    let records = [
        user("u0", &["<session_context>\nfiles"]),
        user("u1", &["Fix it", "<hook_context>x</hook_context>"]),
        ls("scheduled", ""),
        ls("success", failed),
        ls("success", failed),
        message(
            "r1",
            "user",
            json!([{"functionResponse": {"response": {"output": failed}}}]),
        ),
        tool(
            "m2",
            "replace",
            json!({"file_path": "a.rs", "old_string": "a", "new_string": "b"}),
            "success",
            "",
        ),
        tool(
            "m3",
            "write_todos",
            json!({"todos": [{"description": "Test", "status": "pending"}]}),
            "success",
            "",
        ),
        json!({"$patch": {"updates": [{"id": "m1", "content": [{"text": "masked"}]}]}}),
        message(
            "e1",
            "error",
            "[API Error: You have exhausted your daily quota]".into(),
        ),
    ];
    assert_eq!(
        read(&records),
        [
            "user: Fix it",
            "command: $ ls (exit code 2) | none",
            "modified: a.rs | -a +b",
            "tasks: [to do] Test",
            "rate limit: [API Error: You have exhausted your daily quota]",
        ]
    );
}

#[test]
fn the_users_words_arrive_by_every_way() {
    let mut expanded = user("u2", &["A long expanded template"]);
    expanded["displayContent"] = json!([{"text": "/review api"}]);
    let hint =
        "User steering update:\n<user_input>\nuse 96\n</user_input>\nInternal instruction: x";
    let rejected = "Plan rejected. User feedback: too big\n\nThe plan is stored at: /x";
    let records = [
        user(
            "u1",
            &[
                "Read @a.md",
                "\n--- Content from referenced files ---",
                "file text",
            ],
        ),
        expanded,
        message(
            "u3",
            "user",
            json!([{"text": hint}, {"functionResponse": {}}]),
        ),
        tool(
            "m1",
            "ask_user",
            json!({"questions": [{"question": "Which?"}]}),
            "success",
            r#"{"answers":{"0":"SQLite"}}"#,
        ),
        tool("m2", "exit_plan_mode", json!({}), "success", rejected),
        user(
            "u4",
            &[
                "I ran the following shell command:\n```sh\npwd\n```\n\nThis produced the following result:\n```\n/x\n```",
            ],
        ),
        message(
            "u5",
            "user",
            json!([{"text": "Look"}, {"inlineData": {"data": "QUJD"}}]),
        ),
        user(
            "u6",
            &[
                "See @h.md",
                "--- Content from referenced files ---",
                "[cb handoff s1 #3]\nEarlier work\n[end of cb handoff]",
            ],
        ),
    ];
    assert_eq!(
        read(&records),
        [
            "user: Read @a.md",
            "user: /review api",
            "user: use 96",
            "user: Asked: Which? Answer: SQLite",
            "user: too big",
            "user's command: $ pwd | /x",
            "user: Look [image]",
            "summary: Earlier work",
            "user: See @h.md",
        ]
    );
}

#[test]
fn compaction_loses_and_doubles_nothing_and_its_copies_can_be_rewound() {
    for (summary, kept) in [
        ("So far", "So far"),
        (
            "<scratchpad>hm</scratchpad><state_snapshot>So far",
            "<state_snapshot>So far",
        ),
    ] {
        let mut records = vec![
            user("u1", &["first"]),
            user("u2", &["second"]),
            model("m2", "two"),
            json!({"$set": {"sessionId": ID}}),
            user("s", &[summary]),
            model("ack", "Got it. Thanks for the additional context!"),
            user("u2 again", &["second"]),
            model("m2 again", "two"),
            json!({"$patch": {"removeIds": ["u1", "u2", "m2"]}}),
        ];
        assert_eq!(
            read(&records),
            [
                "user: first",
                "user: second",
                "assistant: two",
                &format!("summary: {kept}")
            ]
        );
        records.extend([json!({"$rewindTo": "u2 again"}), user("u3", &["third"])]);
        assert_eq!(read(&records), ["user: first", "user: third"]);
    }
}

#[test]
fn only_the_users_own_rewind_takes_a_request_back() {
    let records = [
        user("u1", &["rewound"]),
        model("m1", "done"),
        json!({"$rewindTo": "u1"}),
        user("u2", &["rewound in mid-turn"]),
        json!({"$rewindTo": "u2"}),
        json!({"$patch": {"removeIds": ["context"]}}),
        user("u3", &["cancelled"]),
        tool(
            "m3",
            "write_file",
            json!({"file_path": "a.rs", "content": "a"}),
            "success",
            "",
        ),
        json!({"$rewindTo": "u3"}),
        user("u4", &["tried twice"]),
        json!({"$rewindTo": "u4"}),
        user("u5", &["tried twice"]),
        json!({"$rewindTo": "u5"}),
    ];
    assert_eq!(
        read(&records),
        [
            "user: cancelled",
            "modified: a.rs | +a",
            "interrupted: The user interrupted the turn.",
            "user: tried twice",
            "agent error: The request failed or was cancelled. Gemini CLI did not record why.",
        ]
    );
}

#[test]
fn a_subagent_is_folded_into_its_parent() {
    let sandbox = Sandbox::new();
    let result = "Subagent finished.\nResult:\n{\"response\": \"Two\"}";
    let parent = [
        json!({"sessionId": ID}),
        user("u1", &["Check"]),
        tool(
            "m1",
            "invoke_agent",
            json!({"prompt": "Count"}),
            "success",
            result,
        ),
    ];
    let child = [
        json!({"sessionId": "child", "kind": "subagent"}),
        user("c1", &["\n<loaded_context>x", "Count"]),
    ];
    sandbox.write(
        chats(&sandbox).join(format!("{NAME}.jsonl")),
        jsonl(&parent),
    );
    sandbox.write(chats(&sandbox).join(ID).join("child.jsonl"), jsonl(&child));
    assert_eq!(
        events(&sandbox, ID),
        ["user: Check", "finding: Count Two", "sub task: Count"]
    );
    assert_moved_by(
        &sandbox,
        "GEMINI_CLI_HOME",
        ".gemini",
        "other/.gemini",
        "other",
    );
}

#[test]
fn an_older_file_is_found_by_its_hash_and_not_doubled_when_resumed() {
    let sandbox = Sandbox::new();
    let hash: String = Sha256::digest(sandbox.repo.to_str().unwrap())
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    let path = sandbox
        .home
        .join(format!(".gemini/tmp/{hash}/chats/{NAME}.json"));
    let output = "Command: ls\nDirectory: (root)\nOutput: a.rs\nError: (none)\nExit Code: 1\nSignal: (none)\nBackground PIDs: (none)\nProcess Group PGID: 7";
    let mut listing = tool(
        "m1",
        "run_shell_command",
        json!({"command": "ls"}),
        "success",
        output,
    );
    listing["thoughts"] = "long ".repeat(20_000).into();
    let messages = [
        message("u1", "user", "Fix it".into()),
        listing,
        message("e1", "error", "[API Error: 429]".into()),
    ];
    let document = json!({"sessionId": ID, "messages": messages, "summary": "A fix"});
    sandbox.write(&path, format!("{document:#}"));
    assert_has(&sandbox.ok(&["sessions"]), &["A fix", "rate limit"]);
    let mut expected = vec![
        "user: Fix it",
        "command: $ ls (exit code 1) | a.rs",
        "rate limit: [API Error: 429]",
    ];
    assert_eq!(events(&sandbox, ID), expected);

    let log = [
        &[json!({"sessionId": ID, "summary": "A fix"})],
        &messages[..],
        &[user("u2", &["Go on"])],
    ]
    .concat();
    sandbox.write(chats(&sandbox).join(format!("{NAME}.jsonl")), jsonl(&log));
    expected.push("user: Go on");
    assert_eq!(events(&sandbox, ID), expected);
    assert_eq!(titles(&sandbox), ["A fix"]);
}

#[test]
fn an_interrupt_is_neither_an_error_nor_a_reply() {
    let cancelled = |output| {
        tool(
            "m1",
            "run_shell_command",
            json!({"command": "sleep 9"}),
            "cancelled",
            output,
        )
    };
    let records = [
        user("u1", &["Wait"]),
        cancelled(""),
        message("i1", "info", "Request cancelled.".into()),
        cancelled("[Operation Cancelled] Reason: Operation cancelled by user"),
        model(
            "m2",
            "[The previous response was interrupted before it completed.]",
        ),
    ];
    assert_eq!(
        read(&records),
        ["user: Wait", "interrupted: The user interrupted the turn."]
    );
}

#[test]
fn a_report_that_opens_like_a_system_message_is_the_users() {
    let events = read(&[
        user("u1", &["System: Ubuntu 24.04. The build fails."]),
        user("u2", &["System: Potential loop detected. Details: none"]),
    ]);
    assert_eq!(events.len(), 1);
    assert_has(&events[0], &["Ubuntu"]);
}
