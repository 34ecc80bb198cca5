use super::*;
use crate::support::claude::Claude;
use crate::support::{Finished, assert_has};

#[test]
fn people_write_and_read_what_assistants_do() {
    let sandbox = Sandbox::new();
    assert_has(&sandbox.run(&["note", "list"]).stderr, &["No notes match"]);
    sandbox.ok(&[
        "note", "add", "Use", "the", "sandbox", "key", "--tag", "setup",
    ]);
    let typed = sandbox.write("typed.txt", "\u{feff}Reader fixed.\r\nWriter next.\r\n");
    let mut handoff = sandbox.cb(&[
        "note",
        "handoff",
        "-",
        "--next",
        "Ship",
        "--session",
        "fix/csv",
    ]);
    Finished::of(handoff.stdin(std::fs::File::open(typed).unwrap())).ok();

    let handoff = &ask(&start(&sandbox), "get_latest_handoff", json!({}))["handoff"];
    assert_eq!(handoff["summary"], "Reader fixed.\nWriter next.");
    assert_eq!(
        sandbox.json(&["note", "list", "--kind", "handoff"]),
        json!([handoff])
    );
    let listed = sandbox.ok(&["note", "list"]);
    assert_has(
        &listed,
        &[
            "note by user | project=shared\nUse the sandbox key\ntags: setup",
            "next_steps: 1. Ship",
        ],
    );
    assert_has(
        &sandbox.run(&["note", "add", " "]).error(),
        &["`text` is blank"],
    );
    assert_has(
        &sandbox.run(&["note", "list", "--since", "soon"]).error(),
        &["`since`"],
    );
}

#[test]
fn picking_prints_the_id_and_makes_it_active() {
    let sandbox = Sandbox::new();
    let pick = |more: &[&str]| sandbox.run(&[&["note", "pick"], more].concat());
    assert_eq!(pick(&["--select", "first", "--no-save"]).ok(), "main\n");
    assert!(!sandbox.home.join("active-session.txt").exists());
    for session in ["older", "newer"] {
        sandbox.ok(&["note", "add", "Hello", "--session", session]);
    }
    for (select, id) in [
        ("new", "main"),
        ("index:1", "main"),
        ("first", "newer"),
        ("id:a:b", "a:b"),
        ("index:3", "older"),
    ] {
        assert_eq!(
            pick(&["--non-interactive", "--select", select]).ok().trim(),
            id
        );
    }
    assert_eq!(
        sandbox.json(&["note", "add", "Again"])["session_id"],
        "older"
    );
    for wrong in [
        &["--select", "index:3", "--limit", "1"][..],
        &["--select", "index:0"],
        &["--select", "id:"],
    ] {
        assert_eq!(pick(wrong).code, 1);
    }

    sandbox.git(&["checkout", "-q", "--detach"]);
    let picked = pick(&[
        "--json",
        "--file",
        "n.jsonl",
        "--active-file",
        "on.txt",
        "--key",
        "k",
        "--prefix",
        "p",
    ])
    .json();
    let id = std::fs::read_to_string(sandbox.repo.join("on.txt")).unwrap();
    assert!(id.starts_with("p-20"), "{id}");
    let expected = json!({"session_id": id.trim(), "selection": "new", "project": "k",
        "context_file": sandbox.repo.join("n.jsonl"),
        "session_index_file": sandbox.repo.join("n.jsonl.sessions-index.json"),
        "active_session_file": sandbox.repo.join("on.txt")});
    assert_eq!(picked, expected);
}

#[test]
fn the_self_test_cleans_up_and_can_fail() {
    let sandbox = Sandbox::new();
    let files =
        || sandbox.root.read_dir().unwrap().count() + sandbox.home.read_dir().unwrap().count();
    let before = files();
    assert_has(
        &sandbox.ok(&["mcp", "--self-test"]),
        &["entries: 2\nparseErrors: 0\n", "handoff by cb"],
    );
    let mut cramped = sandbox.cb(&["mcp", "--self-test"]);
    Finished::of(cramped.env("MCP_SHARED_CONTEXT_MAX_CONTEXT_FILE_BYTES", "9")).error();
    assert_eq!(files(), before);
}

#[test]
fn an_options_text_may_start_with_a_dash() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["note", "handoff", "Done", "--next", "--force is needed"]);
    sandbox.ok(&["checkpoint", "--decision", "- use cents"]);
    assert_has(&sandbox.handoff(&[]), &["--force is needed", "use cents"]);
}

#[test]
fn a_secret_from_one_note_is_masked_in_every_other() {
    let sandbox = Sandbox::new();
    let password = format!("Zq8{}", "vT4kLm2x".repeat(2));
    let bare = format!("Try {password}");
    sandbox.ok(&["note", "handoff", &bare, "--next", &bare, "--task", &bare]);
    sandbox.ok(&["note", "add", &format!("DB_PASSWORD={password}")]);

    let mcp = start(&sandbox);
    let raw = mcp.request("resources/read", json!({"uri": "shared-context://raw"}));
    for shown in [
        sandbox.ok(&["note", "list", "--kind", "handoff"]),
        sandbox.ok(&["brief"]),
        mcp.ok("get_latest_handoff", json!({})),
        mcp.ok("list_sessions", json!({"include_unsessioned": true})),
        raw.unwrap().to_string(),
    ] {
        assert!(
            shown.contains("Try [REDACTED:") && !shown.contains(&password),
            "{shown}"
        );
    }
}

#[test]
fn a_secret_from_one_notes_session_is_masked_in_another() {
    let sandbox = Sandbox::new();
    let password = format!("Zq8{}", "vT4kLm2x".repeat(2));
    let bare = format!("Try {password} on the walrus");
    sandbox.ok(&["note", "add", &bare, "--session", "main"]);
    // It is read and indexed before the value is known.
    sandbox.ok(&["search", "walrus"]);
    let known = format!("DB_PASSWORD={password}");
    sandbox.ok(&["note", "add", &known, "--session", "other"]);
    Claude::new(&sandbox, "work").user("Fix the cart");

    for shown in [
        sandbox.ok(&["search", "walrus"]),
        sandbox.ok(&["show", "main", "--events", "1.."]),
        sandbox.ok(&["export", "main", "--redacted"]),
        sandbox.handoff(&["--session", "main"]),
        sandbox.handoff(&["--session", "work"]),
    ] {
        assert!(
            shown.contains("Try [REDACTED:") && !shown.contains(&password),
            "{shown}"
        );
    }
}

#[test]
fn notes_are_forgotten_only_once_their_file_is_gone_and_later_ones_are_found() {
    let sandbox = Sandbox::new();
    let add = |text| sandbox.ok(&["note", "add", text, "--session", "main"]);
    add("The walrus is old");
    assert_has(&sandbox.ok(&["search", "walrus"]), &["is old"]);
    let file = beside_root(&sandbox, MAIN);
    assert_has(
        &sandbox.run(&["forget", "main", "--yes"]).error(),
        &[file.to_str().unwrap()],
    );

    std::fs::remove_file(file).unwrap();
    sandbox.ok(&["forget", "main", "--yes"]);
    add("The walrus is new");

    let found = sandbox.ok(&["search", "walrus"]);
    assert!(
        found.contains("is new") && !found.contains("is old"),
        "{found}"
    );
}
