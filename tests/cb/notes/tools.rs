use super::*;
use crate::support::mcp::{Answer, RawMcp};
use crate::support::{assert_has, assert_lacks};

#[test]
fn schemas() {
    insta::assert_snapshot!(start(&Sandbox::new()).schemas());
}

#[test]
fn one_assistant_resumes_what_another_wrote() {
    let sandbox = Sandbox::new();
    let first = start(&sandbox);
    let text = " Quoted commas split rows.\n";
    let said = first.ok(
        "append_shared_note",
        json!({"agent": " codex ", "text": " ", "content": text, "session_id": "fix/csv",
            "tags": [" parser "], "task": null, "wait_for_previous": true}),
    );
    assert_has(
        &said,
        &[
            "Appended note ",
            "Zml4L2Nzdg.jsonl\nproject=shared\nagent=codex\nts=20",
        ],
    );
    first.ok(
        "write_shared_handoff",
        json!({"agent": "claude", "session_id": "fix/csv", "task": "CSV import", "summary": "Reader\nfixed.",
            "next_steps": ["Fix the writer", "Ship"], "open_questions": [], "files": ["csv.rs", "a.rs"]}),
    );

    let second = start(&sandbox);
    let chosen = ask(&second, "choose_session", json!({"index": 1}));
    assert_eq!(chosen["choice"], json!({"index": 1}));
    let arguments =
        json!({"session_id": "fix/csv", "project": "shared", "limit": 20, "format": "json"});
    assert_eq!(chosen["resume_args"], arguments);
    let resumed = ask(&second, "resume_session", json!({}));
    assert_eq!(resumed["entries"][0]["text"], text);
    assert_eq!(resumed["entries"][0]["tags"], json!(["parser"]));
    assert_eq!(resumed["latest_handoff"], resumed["entries"][1]);
    let ts = resumed["latest_handoff"]["ts"].as_str().unwrap();
    let summary = json!({"session_id": "fix/csv", "project": "shared", "entry_count": 2, "note_count": 1,
        "handoff_count": 1, "latest_ts": ts, "latest_ts_ms": ts.parse::<jiff::Timestamp>().unwrap().as_millisecond(),
        "latest_file_index": 1, "last_entry_kind": "handoff", "task": "CSV import", "agents": ["claude", "codex"],
        "latest_handoff_summary": "Reader fixed."});
    assert_eq!(resumed["summary"], summary);
    let index = index(&sandbox);
    assert_eq!(index["projects"], json!({"shared": {"fix/csv": summary}}));
    assert_eq!(
        (&index["version"], &index["next_file_index"]),
        (&json!(2), &json!(2))
    );
    assert_eq!(index["sessions"]["fix/csv"]["file_key"], "Zml4L2Nzdg");

    assert_eq!(
        second.ok("get_latest_handoff", json!({})).replace(ts, "TS"),
        "[1] TS handoff by claude | project=shared | session=fix/csv | task=CSV import\n\
         summary: Reader\nfixed.\nnext_steps: 1. Fix the writer | 2. Ship\nfiles: csv.rs, a.rs"
    );
    assert_eq!(
        second.ok("list_sessions", json!({})).replace(ts, "TS"),
        "[1] session=fix/csv | entries=2 | handoffs=1 | last=TS | task=CSV import\n\
         agents: claude, codex\nlatest_handoff: Reader fixed."
    );
}

#[test]
fn filters_are_exact_and_sessions_merge_by_time() {
    let sandbox = Sandbox::new();
    let lines = |session, notes: &[(u8, &str)]| -> String {
        notes
            .iter()
            .map(|&(minute, text)| foreign_note(session, minute, text))
            .collect()
    };
    // A clock that was set back leaves a file out of order.
    sandbox.write(
        beside_root(&sandbox, MAIN),
        lines("main", &[(5, "e"), (1, "a"), (3, "c")]),
    );
    sandbox.write(
        beside_root(&sandbox, FIX_CSV),
        lines("fix/csv", &[(2, "b"), (4, "d")]),
    );
    let mcp = start(&sandbox);
    assert_eq!(texts(&mcp, json!({})), ["a", "b", "c", "d", "e"]);
    assert_eq!(texts(&mcp, json!({"limit": 1})), ["e"]);
    assert_eq!(
        texts(&mcp, json!({"since": "2026-05-04T11:04:00+02:00"})),
        ["d", "e"]
    );
    assert_eq!(
        texts(
            &mcp,
            json!({"since": "2026-05-04", "session_id": "fix/csv"})
        ),
        ["b", "d"]
    );
    for nothing in [
        json!({"agent": "Gemini"}),
        json!({"project": "other"}),
        json!({"kind": "handoff"}),
    ] {
        assert!(texts(&mcp, nothing).is_empty());
    }

    assert_eq!(session_ids(&mcp, json!({})), ["main", "fix/csv"]);
    note(&mcp, "fix/csv", "f");
    note(&mcp, "", "g");
    assert_eq!(session_ids(&mcp, json!({})), ["fix/csv", "main"]);
    assert_eq!(
        session_ids(&mcp, json!({"include_unsessioned": true, "limit": 1})),
        ["(no-session-id)"]
    );
    let by_codex = &ask(&mcp, "list_sessions", json!({"agent": "codex"}))["sessions"];
    assert_eq!(
        (
            column(by_codex, "session_id").len(),
            &by_codex[0]["entry_count"]
        ),
        (1, &json!(1))
    );
}

#[test]
fn an_empty_store_answers_in_json_and_stays_empty() {
    let sandbox = Sandbox::new();
    let mcp = start(&sandbox);
    assert_eq!(
        ask(&mcp, "get_latest_handoff", json!({}))["handoff"],
        Value::Null
    );
    assert_eq!(ask(&mcp, "list_sessions", json!({}))["count"], 0);
    assert_eq!(
        ask(&mcp, "resume_session", json!({"session_id": "new"}))["entries"],
        json!([])
    );
    assert_has(
        &mcp.error("resume_session", json!({})),
        &["no session is active"],
    );
    assert_has(
        &mcp.error("choose_session", json!({"index": 1})),
        &["no session matches"],
    );
    assert_eq!(sandbox.home.read_dir().unwrap().count(), 1);
}

#[test]
fn bad_input_names_the_field_and_writes_nothing() {
    let sandbox = Sandbox::new();
    let mut command = server(&sandbox);
    command.env("MCP_SHARED_CONTEXT_MAX_ARRAY_ITEMS", "2");
    command.env("MCP_SHARED_CONTEXT_MAX_NOTE_TEXT_CHARS", "0");
    let mcp = Mcp::connect(command, "test");
    for (field, value) in [
        ("agent", json!(" ")),
        ("agent", json!(null)),
        ("text", json!(null)),
        ("text", json!(3)),
        ("text", json!("é".repeat(20_001))),
        ("tags", json!("x".repeat(100_000))),
        ("tags", json!(["a", "b", "c"])),
        ("tags", json!(["a", " "])),
        ("tags", json!(["x".repeat(1_001)])),
        ("session_id", json!("x".repeat(187))),
        ("session_id", json!("a\nb")),
    ] {
        let mut arguments = json!({"agent": "codex", "text": "Hello"});
        arguments[field] = value;
        let said = mcp.error("append_shared_note", arguments);
        assert!(
            said.contains(&format!("`{field}")) && said.len() < 500,
            "{field}: {said}"
        );
    }
    for (field, value) in [
        ("limit", json!(0)),
        ("limit", json!(201)),
        ("limit", json!(1.5)),
        ("since", json!("05/04/2026")),
        ("kind", json!("memo")),
        ("format", json!("xml")),
    ] {
        assert_has(
            &mcp.error("read_shared_context", json!({field: value})),
            &[&format!("`{field}`")],
        );
    }
    for arguments in [json!({}), json!({"index": 1, "session_id": "a"})] {
        assert_has(&mcp.error("choose_session", arguments), &["exactly one"]);
    }
    assert_eq!(sandbox.home.read_dir().unwrap().count(), 1);
    note(&mcp, &"x".repeat(186), &"é".repeat(20_000));
}

#[test]
fn pipelined_calls_take_effect_in_order_and_are_answered_after_input_ends() {
    let sandbox = Sandbox::new();
    let mut mcp = RawMcp::start(server(&sandbox));
    let written: Vec<_> = (0..40).map(|number| number.to_string()).collect();
    for (number, text) in written.iter().enumerate() {
        let session = (number % 3).to_string();
        mcp.send_call(
            "append_shared_note",
            json!({"agent": "a", "session_id": session, "text": text}),
        );
    }
    let id = mcp.send_call(
        "read_shared_context",
        json!({"limit": 200, "format": "json"}),
    );
    let answers = mcp.finish().ok();
    assert_eq!(answers.lines().count(), 41);
    // Calls take effect in order, but their answers may pass each other.
    let mut answers = answers
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    let last = answers.find(|answer| answer["id"] == id).unwrap();
    let read: Value = serde_json::from_str(&Answer::of(&last["result"]).text()).unwrap();
    assert_eq!(column(&read["entries"], "text"), written);
}

#[test]
fn notes_are_stored_as_written_and_masked_on_every_way_out() {
    let sandbox = Sandbox::new();
    let mcp = start(&sandbox);
    let secret = ["ghp", "_", "k3Vq9ZtR2mXw8LpB4nYc7HdJ1sFg6TaE5uQi"].concat();
    // The excerpt's cut falls inside the secret.
    let text = format!("{}\x1b[31m {secret}", "word ".repeat(32));
    mcp.ok(
        "write_shared_handoff",
        json!({"agent": "a", "session_id": "main", "summary": text, "task": secret}),
    );
    assert_has(
        &std::fs::read_to_string(beside_root(&sandbox, MAIN)).unwrap(),
        &[&secret, "\\u001b"],
    );

    let mut said = vec![
        sandbox.ok(&["note", "list"]),
        sandbox.ok(&["note", "list", "--json"]),
    ];
    for format in ["text", "json"] {
        let arguments = json!({"format": format, "session_id": "main"});
        for tool in [
            "read_shared_context",
            "get_latest_handoff",
            "resume_session",
            "choose_session",
        ] {
            said.push(mcp.ok(tool, arguments.clone()));
        }
        said.push(mcp.ok("list_sessions", json!({"format": format})));
    }
    for (method, params) in [
        ("prompts/list", json!({})),
        ("prompts/get", json!({"name": "resume_1"})),
        ("resources/read", json!({"uri": "shared-context://raw"})),
        ("resources/read", json!({"uri": "shared-context://latest"})),
    ] {
        said.push(mcp.request(method, params).unwrap().to_string());
    }
    for text in said {
        assert_has(&text, &["word word"]);
        assert_lacks(&text, &[&secret[4..12], "\x1b"]);
    }
}
