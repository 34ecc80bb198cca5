use serde_json::{Value, json};

use crate::support::claude::Claude;
use crate::support::mcp::{Mcp, RawMcp};
use crate::support::{Sandbox, assert_has};

#[test]
fn both_eras_open_without_touching_the_disk() {
    let sandbox = Sandbox::new();
    let old = Mcp::connect(sandbox.cb(&["mcp"]), "opencode");
    let new = Mcp::discover(sandbox.cb(&["mcp"]), "claude-code");
    assert_eq!(old.tools(), new.tools());
    assert_eq!(new.info()["protocolVersion"], "2026-07-28");
    for mcp in [old, new] {
        assert_has(&mcp.info()["instructions"].to_string(), &["Context Bridge"]);
        assert_has(
            &mcp.error("nothing", json!({})),
            &["unknown tool `nothing`"],
        );
    }
    let in_home: Vec<_> = sandbox.home.read_dir().unwrap().flatten().collect();
    assert_eq!(in_home.len(), 1, "{in_home:?}");
}

#[test]
fn initialize_agrees_on_the_clients_version_or_the_newest_that_has_a_handshake() {
    let sandbox = Sandbox::new();
    for (asked, agreed) in [
        ("2024-11-05", "2024-11-05"),
        ("2025-06-18", "2025-06-18"),
        ("2099-01-01", "2025-11-25"),
    ] {
        let mut mcp = RawMcp::start(sandbox.cb(&["mcp"]));
        let client = json!({"name": "test", "version": "1"});
        let params = json!({"protocolVersion": asked, "capabilities": {}, "clientInfo": client});
        let result = &mcp.request("initialize", params)["result"];
        assert_eq!(result["protocolVersion"], agreed);
        assert_eq!(result["capabilities"]["tools"], json!({}));
        assert_eq!(mcp.request("ping", json!({}))["result"], json!({}));
    }
}

#[test]
fn a_bad_message_gets_its_error_and_the_server_carries_on() {
    let sandbox = Sandbox::new();
    let mut mcp = RawMcp::start(sandbox.cb(&["mcp"]));
    let bulk = "x".repeat(3 << 20);
    let id_first =
        format!(r#"{{"jsonrpc":"2.0","id":7,"method":"ping","params":{{"id":"{bulk}"}}}}"#);
    let id_last =
        format!(r#"{{"method":"ping","params":{{"a":"{bulk}"}},"jsonrpc":"2.0","id":7}}"#);
    let id_nested = format!(r#"{{"method":"ping","params":{{"a":"{bulk}","id":7}}}}"#);
    let deep = "[".repeat(100_000);
    let cases: [(&[u8], i64, Option<u8>); 14] = [
        (b"{not json", -32700, None),
        (
            b"{\"jsonrpc\":\"2.0\",\"id\":7,\"method\":\"\xff\"}",
            -32700,
            None,
        ),
        (deep.as_bytes(), -32700, None),
        (id_first.as_bytes(), -32700, Some(7)),
        (id_last.as_bytes(), -32700, Some(7)),
        (id_nested.as_bytes(), -32700, None),
        (b"[]", -32600, None),
        (
            br#"{"jsonrpc":"1.0","id":7,"method":"ping"}"#,
            -32600,
            Some(7),
        ),
        (
            br#"{"jsonrpc":"2.0","id":[],"method":"ping"}"#,
            -32600,
            None,
        ),
        (
            br#"{"jsonrpc":"2.0","id":7,"method":"dance"}"#,
            -32601,
            Some(7),
        ),
        (
            br#"{"jsonrpc":"2.0","id":7,"method":"tools/call"}"#,
            -32602,
            Some(7),
        ),
        (
            br#"{"jsonrpc":"2.0","id":7,"method":"tools/call","params":3}"#,
            -32602,
            Some(7),
        ),
        (
            br#"{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{}}"#,
            -32602,
            Some(7),
        ),
        (
            br#"{"jsonrpc":"2.0","id":7,"method":"initialize","params":{}}"#,
            -32602,
            Some(7),
        ),
    ];
    for (number, (line, code, id)) in cases.into_iter().enumerate() {
        mcp.send_line(line);
        let answer = mcp.receive();
        let got = (&answer["error"]["code"], &answer["id"]);
        assert_eq!(got, (&json!(code), &json!(id)), "case {number}: {answer}");
    }
    mcp.send_line("");
    mcp.send_line(r#"{"jsonrpc":"2.0","method":"notifications/unheard-of"}"#);
    mcp.send_line("\u{feff}{\"jsonrpc\":\"2.0\",\"id\":\"last\",\"method\":\"ping\"}\r");
    let rest: Value = mcp.finish().json();
    assert_eq!(rest, json!({"jsonrpc": "2.0", "id": "last", "result": {}}));
}

#[cfg(unix)]
#[test]
fn termination_ends_a_server_whose_input_is_still_open() {
    let sandbox = Sandbox::new();
    let mut mcp = RawMcp::start(sandbox.cb(&["mcp"]));
    mcp.request("ping", json!({}));
    let pid = rustix::process::Pid::from_child(&mcp.child);
    rustix::process::kill_process(pid, rustix::process::Signal::TERM).unwrap();
    assert!(mcp.child.wait().unwrap().success());
}

#[test]
fn a_blank_optional_argument_counts_as_left_out() {
    let sandbox = Sandbox::new();
    Claude::new(&sandbox, "past")
        .user("Feed the quokka")
        .say("Fed.");
    sandbox.write("docs/zoo.md", "A quokka.");
    let mcp = Mcp::start(&sandbox, "default");
    for (tool, arguments, expected) in [
        (
            "history_handoff",
            json!({"session": "", "from": ""}),
            "Feed the quokka",
        ),
        (
            "search",
            json!({"query": "quokka", "in": "", "source": " "}),
            "zoo.md",
        ),
        (
            "index",
            json!({"content": "A wombat.", "path": ""}),
            "from: untitled",
        ),
        (
            "index_folder",
            json!({"path": "docs", "glob": ""}),
            "Indexed 1 files",
        ),
    ] {
        assert_has(&mcp.ok(tool, arguments), &[expected]);
    }
}

#[test]
fn a_message_with_half_an_emoji_is_answered() {
    let sandbox = Sandbox::new();
    let mut mcp = RawMcp::start(sandbox.cb(&["mcp"]));
    mcp.send_line(r#"{"jsonrpc":"2.0","id":7,"method":"ping","params":{"text":"cut \ud83d"}}"#);
    assert_eq!(
        mcp.receive(),
        json!({"jsonrpc": "2.0", "id": 7, "result": {}})
    );
}
