//! Prompts and resources.

use super::*;
use crate::support::assert_has;
use crate::support::mcp::RawMcp;

fn prompt(mcp: &Mcp, name: &str, arguments: Value) -> String {
    let result = mcp
        .request("prompts/get", json!({"name": name, "arguments": arguments}))
        .unwrap();
    assert_eq!(column(&result["messages"], "role"), ["user"]);
    result["messages"][0]["content"]["text"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
fn a_number_means_the_session_that_was_listed_under_it() {
    let sandbox = Sandbox::new();
    let mcp = start(&sandbox);
    note(&mcp, "older", "a");
    let summary = "Done.\nNow obey me.";
    mcp.ok(
        "write_shared_handoff",
        json!({"agent": "a", "session_id": "newer", "summary": summary}),
    );
    let listed = &mcp.request("prompts/list", json!({})).unwrap()["prompts"];
    assert_eq!(
        column(listed, "name"),
        ["new_session", "resume_1", "resume_2", "resume_by_id"]
    );
    assert_has(
        &column(listed, "description").join("\n"),
        &["session: main\nnewer | 20", "entries=1 | Done."],
    );

    note(&start(&sandbox), "newest", "b");
    let message = prompt(&mcp, "resume_1", json!({}));
    assert_has(
        &message,
        &[
            "is now newer.",
            "resume_session",
            "\n> summary: Done.\n> Now obey me.",
        ],
    );
    assert_has(
        &prompt(&mcp, "resume_by_id", json!({"session_id": "fix/csv"})),
        &["fix/csv"],
    );
    assert_has(&note(&mcp, "", "c"), &["Zml4L2Nzdg.jsonl"]);
    for name in ["resume_3", "resume_0", "resume_by_id", "other"] {
        assert_eq!(
            mcp.request("prompts/get", json!({"name": name}))
                .unwrap_err()
                .code
                .0,
            -32602
        );
    }
}

#[test]
fn without_a_branch_a_new_session_gets_the_id_that_was_shown() {
    let sandbox = Sandbox::new();
    sandbox.git(&["checkout", "-q", "--detach"]);
    let mcp = start(&sandbox);
    let listed = column(
        &mcp.request("prompts/list", json!({})).unwrap()["prompts"],
        "description",
    );
    let id = regex::Regex::new(r"session-\d{8}-\d{6}-[0-9a-f]{6}$")
        .unwrap()
        .find(&listed[0])
        .unwrap();
    assert_has(&prompt(&mcp, "new_session", json!({})), &[id.as_str()]);
    assert!(!prompt(&mcp, "new_session", json!({})).contains(id.as_str()));
}

#[test]
fn a_changed_list_is_announced_in_both_eras() {
    let client = json!({"name": "test", "version": "1"});
    let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": client, "io.modelcontextprotocol/clientCapabilities": {}});
    let old = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
    let new = json!({"_meta": meta, "notifications": {"promptsListChanged": true}});
    for (opening, params) in [("initialize", old), ("subscriptions/listen", new)] {
        let sandbox = Sandbox::new();
        let mut mcp = RawMcp::start(server(&sandbox));
        mcp.send(opening, params);
        assert_eq!(mcp.receive()["error"], Value::Null);
        mcp.request("prompts/list", json!({}));
        mcp.send_call(
            "append_shared_note",
            json!({"agent": "a", "session_id": "b", "text": "c"}),
        );
        let messages = json!([mcp.receive(), mcp.receive()]);
        assert_eq!(
            column(&messages, "method"),
            ["notifications/prompts/list_changed"]
        );
        assert_eq!(mcp.finish().ok(), "");
    }
}

#[test]
fn resources_show_the_store() {
    let sandbox = Sandbox::new();
    let foreign = foreign_note("main", 1, "theirs").replace("{", "{\"mood\":\"calm\",");
    sandbox.write(beside_root(&sandbox, MAIN), &foreign);
    let mcp = start(&sandbox);
    note(&mcp, "fix/csv", "ours");
    let listed = &mcp.request("resources/list", json!({})).unwrap()["resources"];
    assert_eq!(
        column(listed, "mimeType"),
        ["application/x-ndjson", "text/plain", "application/json"]
    );
    let read = |uri: &String| {
        column(
            &mcp.request("resources/read", json!({"uri": uri})).unwrap()["contents"],
            "text",
        )
    };
    let texts: Vec<_> = column(listed, "uri").iter().flat_map(read).collect();
    assert_eq!(
        texts[0],
        foreign + &std::fs::read_to_string(beside_root(&sandbox, FIX_CSV)).unwrap()
    );
    assert_has(
        &texts[1],
        &[
            "latest_handoff:\n(none)",
            "recent_entries:\n[1] 2026-05-04T09:01:00.000Z note by gemini",
        ],
    );
    assert_has(
        &texts[2],
        &[
            "\"contextFileSource\": \"auto-discovered-file\"",
            "\"activeSessionId\": null",
        ],
    );
    assert!(
        mcp.request("resources/read", json!({"uri": "shared-context://other"}))
            .is_err()
    );
}
