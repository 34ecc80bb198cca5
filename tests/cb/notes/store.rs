//! The files, as crashes, people and other programs leave them.

use std::fs;

use super::*;
use crate::support::assert_has;
use crate::support::mcp::RawMcp;

#[test]
fn a_torn_line_costs_only_itself_and_is_reported() {
    let sandbox = Sandbox::new();
    let mcp = start(&sandbox);
    note(&mcp, "main", "before");
    sandbox.append(
        beside_root(&sandbox, MAIN),
        b"{\"id\":\"torn\",\"text\":\"caf\xc3",
    );
    note(&mcp, "main", "after");
    note(&mcp, "main", "later");
    let read = ask(&mcp, "read_shared_context", json!({}));
    assert_eq!(
        column(&read["entries"], "text"),
        ["before", "after", "later"]
    );
    assert_eq!(column(&read["parseErrors"], "file").len(), 1);
    assert_eq!(read["parseErrors"][0]["line"], 2);
    assert_has(
        &mcp.ok("list_sessions", json!({})),
        &["entries=3", "Skipped malformed line 2 of"],
    );
}

#[test]
fn the_index_follows_the_session_files_whatever_happens_to_either() {
    let sandbox = Sandbox::new();
    let mcp = start(&sandbox);
    note(&mcp, "main", "one");
    note(&mcp, "fix/csv", "two");
    let count = || index(&sandbox)["sessions"]["main"]["entry_count"].clone();

    // Another program appends, and dies before it updates the index.
    sandbox.append(beside_root(&sandbox, MAIN), foreign_note("main", 1, "old"));
    assert_eq!(texts(&mcp, json!({})), ["old", "one", "two"]);
    assert_eq!(count(), 2);

    let misleading =
        json!({"version": 2, "sessions": {"main": {"file_key": "../elsewhere"}}}).to_string();
    for (damage, expected) in [(&*misleading, 3), ("{\"version\":1}", 4), ("{", 5)] {
        sandbox.write(beside_root(&sandbox, ".sessions-index.json"), damage);
        note(&mcp, "main", "more");
        assert_eq!(count(), expected);
    }
    let whole = index(&sandbox);
    for suffix in [".sessions-index.json", ".cb-catalog.json"] {
        fs::remove_file(beside_root(&sandbox, suffix)).unwrap();
        assert_eq!(session_ids(&mcp, json!({})), ["main", "fix/csv"]);
        assert_eq!(
            (count(), &index(&sandbox)["next_file_index"]),
            (json!(5), &whole["next_file_index"])
        );
    }

    sandbox.write(
        beside_root(&sandbox, MAIN),
        foreign_note("main", 2, &"long ".repeat(900)),
    );
    fs::remove_file(beside_root(&sandbox, FIX_CSV)).unwrap();
    assert_eq!(session_ids(&mcp, json!({})), ["main"]);
    assert_eq!(
        (count(), index(&sandbox)["next_file_index"].clone()),
        (json!(1), json!(1))
    );

    fs::remove_dir_all(beside_root(&sandbox, ".sessions")).unwrap();
    note(&mcp, "fresh", "again");
    assert_eq!(texts(&mcp, json!({})), ["again"]);
}

#[test]
fn a_single_file_store_is_split_once_and_left_in_place() {
    let sandbox = Sandbox::new();
    let lines = [
        foreign_note("main", 1, "a"),
        "oops\n".into(),
        foreign_note("fix/csv", 2, "b"),
        foreign_note("", 3, "c"),
    ];
    let saved = format!("\u{feff}{}", lines.concat().replace('\n', "\r\n"));
    let root = sandbox.write(beside_root(&sandbox, ""), &saved);
    sandbox.write(beside_root(&sandbox, ".sessions/.DS_Store"), "");
    let mcp = start(&sandbox);
    note(&mcp, "main", "d");
    assert_eq!(texts(&mcp, json!({})), ["a", "b", "c", "d"]);
    assert_eq!(
        texts(&start(&sandbox), json!({"session_id": "main"})),
        ["a", "d"]
    );
    assert_has(
        &mcp.ok("read_shared_context", json!({})),
        &["Skipped malformed line 1"],
    );
    assert_eq!(fs::read_to_string(root).unwrap(), saved);
}

#[test]
fn a_full_session_refuses_writes_and_an_oversized_one_spoils_no_other() {
    let sandbox = Sandbox::new();
    let mut command = server(&sandbox);
    command.env("MCP_SHARED_CONTEXT_MAX_CONTEXT_FILE_BYTES", "1000");
    let mcp = Mcp::connect(command, "test");
    note(&mcp, "main", "fits");
    let long = "x".repeat(900);
    let refused = mcp.error(
        "append_shared_note",
        json!({"agent": "a", "session_id": "main", "text": long}),
    );
    assert_has(&refused, &["would be larger than the limit of 1000 bytes"]);

    sandbox.write(
        beside_root(&sandbox, FIX_CSV),
        foreign_note("fix/csv", 1, &long),
    );
    let read = ask(&mcp, "read_shared_context", json!({}));
    assert_eq!(column(&read["entries"], "text"), ["fits"]);
    assert_has(
        &read["parseErrors"].to_string(),
        &["Zml4L2Nzdg.jsonl is larger"],
    );
    assert_has(
        &mcp.error("resume_session", json!({"session_id": "fix/csv"})),
        &["is larger"],
    );
    assert_eq!(texts(&start(&sandbox), json!({})), [&long, "fits"]);
}

#[test]
fn a_write_waits_for_a_living_owner_of_the_lock_while_the_server_answers() {
    let sandbox = Sandbox::new();
    let host = gethostname::gethostname().into_string().unwrap();
    let owner =
        json!({"pid": std::process::id(), "host": host, "created_at": "2026-05-04T09:00:00Z"});
    let lock = sandbox.write(beside_root(&sandbox, ".lock"), owner.to_string());
    let mut mcp = RawMcp::start(server(&sandbox));
    let write = mcp.send_call("append_shared_note", json!({"agent": "a", "text": "waits"}));
    let ping = mcp.send("ping", json!({}));
    assert_eq!(mcp.receive()["id"], ping);
    assert!(!beside_root(&sandbox, ".sessions").exists());
    fs::remove_file(&lock).unwrap();
    assert_eq!(mcp.receive()["id"], write);
    assert_eq!(index(&sandbox)["next_file_index"], 1);
    assert!(!lock.exists());
}

#[cfg(unix)]
#[test]
fn only_the_owner_can_read_the_files() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["note", "pick"]);
    sandbox.ok(&["note", "add", "private"]);
    let mut paths = [
        ".sessions",
        MAIN,
        ".sessions-index.json",
        ".cb-catalog.json",
    ]
    .map(|suffix| beside_root(&sandbox, suffix))
    .to_vec();
    paths.push(sandbox.home.join("active-session.txt"));
    for path in paths {
        assert!(
            !context_bridge::platform::is_open_to_others(&path.metadata().unwrap()),
            "{path:?}"
        );
    }
}

#[test]
fn every_acknowledged_note_is_there_once_though_servers_are_killed() {
    const NOTES: usize = 25;
    let sandbox = Sandbox::new();
    let write = |writer: usize| {
        let mut mcp = RawMcp::start(server(&sandbox));
        let text = |number| format!("{writer}-{number}");
        for number in 0..NOTES {
            let session = (number % 3).to_string();
            mcp.send_call(
                "append_shared_note",
                json!({"agent": "a", "session_id": session, "text": text(number)}),
            );
        }
        // Dropping the client kills the server, which is busy with the next note by then.
        let awaited = if writer.is_multiple_of(2) {
            NOTES
        } else {
            2 * writer
        };
        let acknowledged = (0..awaited).map(|number| {
            assert_has(&mcp.receive().to_string(), &["Appended note"]);
            text(number)
        });
        acknowledged.collect::<Vec<_>>()
    };
    let acknowledged: Vec<String> = std::thread::scope(|scope| {
        let writers: Vec<_> = (0..8)
            .map(|writer| scope.spawn(move || write(writer)))
            .collect();
        writers
            .into_iter()
            .flat_map(|writer| writer.join().unwrap())
            .collect()
    });
    let stored = texts(&start(&sandbox), json!({"limit": 200}));
    for text in acknowledged {
        assert_eq!(
            stored.iter().filter(|found| **found == text).count(),
            1,
            "{text}"
        );
    }
    let index = index(&sandbox);
    let sessions = index["sessions"].as_object().unwrap().values();
    let counted: u64 = sessions
        .map(|session| session["entry_count"].as_u64().unwrap())
        .sum();
    assert_eq!(
        (json!(counted), &index["next_file_index"]),
        (json!(stored.len()), &json!(stored.len()))
    );
}
