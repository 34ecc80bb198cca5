//! OpenCode's database, and the folders of its older versions.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, params};
use serde_json::{Value, json};

use super::{Clock, assert_moved_by, events, titles};
use crate::support::{Sandbox, assert_has};

const FOLDER: &str = ".local/share/opencode";
const ID: &str = "ses_main";

/// A database that stays open, as it does while OpenCode runs.
struct Database {
    connection: Connection,
    clock: Clock,
}

impl Database {
    fn new(sandbox: &Sandbox) -> Self {
        let connection =
            Connection::open(sandbox.write(sandbox.home.join(FOLDER).join("opencode.db"), ""))
                .unwrap();
        connection.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
            CREATE TABLE project (id, worktree);
            CREATE TABLE session (id, project_id, parent_id, directory, title, revert, time_updated);
            CREATE TABLE message (id, session_id, time_created, time_updated, data);
            CREATE TABLE part (id, message_id, time_updated, data);",
        ).unwrap();
        connection
            .execute(
                "INSERT INTO project VALUES ('p', ?)",
                [sandbox.repo.to_str()],
            )
            .unwrap();
        let database = Self {
            connection,
            clock: Clock::default(),
        };
        database.session(ID, None, &sandbox.repo);
        database
    }

    fn session(&self, id: &str, parent: Option<&str>, folder: &Path) {
        let insert = "INSERT INTO session VALUES (?, 'p', ?, ?, 'New session - 2026', NULL, 0)";
        self.connection
            .execute(insert, params![id, parent, folder.to_str()])
            .unwrap();
    }

    fn add(&self, session: &str, id: &str, mut message: Value, parts: &[Value]) {
        let time = self.clock.next().as_millisecond();
        let duration = message["duration"].as_i64().unwrap_or(1);
        message["time"] = json!({"created": time, "completed": time + duration});
        let insert = "INSERT INTO message VALUES (?1, ?2, ?3, ?3, ?4)";
        self.connection
            .execute(insert, params![id, session, time, message.to_string()])
            .unwrap();
        for (index, part) in parts.iter().enumerate() {
            let values = params![format!("{id}_{index}"), id, time, part.to_string()];
            self.connection
                .execute("INSERT INTO part VALUES (?, ?, ?, ?)", values)
                .unwrap();
        }
    }

    fn say(&self, id: &str, role: &str, words: &str) {
        self.add(ID, id, json!({"role": role}), &[text(words)]);
    }

    fn change(&self, sql: &str) {
        self.connection.execute_batch(sql).unwrap();
    }
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn synthetic(text: &str) -> Value {
    json!({"type": "text", "text": text, "synthetic": true})
}

fn tool(name: &str, input: Value, output: &str, metadata: Value) -> Value {
    json!({"type": "tool", "tool": name, "state": {"status": "completed", "input": input, "output": output, "metadata": metadata}})
}

#[test]
fn a_session_gives_its_words_tools_and_subagent() {
    let sandbox = Sandbox::new();
    let database = Database::new(&sandbox);
    let (user, assistant) = (|| json!({"role": "user"}), || json!({"role": "assistant"}));
    let image = json!({"type": "file", "mime": "image/png", "url": "data:image/png;base64,QUJD"});
    let refusal = "The user rejected permission to use this specific tool call with the following feedback: never push";
    database.add(
        ID,
        "m1",
        user(),
        &[text("Fix it"), synthetic("Called the Read tool"), image],
    );
    let work = [
        json!({"type": "reasoning", "text": "hidden thought"}),
        tool("bash", json!({"command": "ls"}), "none", json!({"exit": 2})),
        tool(
            "edit",
            json!({"filePath": "a.rs"}),
            "",
            json!({"diff": "Index: a.rs\n--- a.rs\n+++ a.rs\n@@\n-a\n+b\n"}),
        ),
        tool(
            "apply_patch",
            json!({"patchText": "*** Add File: b.rs\n+new\n*** Delete File: c.rs"}),
            "",
            json!({}),
        ),
        tool(
            "todowrite",
            json!({"todos": [{"content": "Test", "status": "cancelled"}]}),
            "",
            json!({}),
        ),
        tool(
            "question",
            json!({"questions": [{"question": "Which?"}]}),
            "",
            json!({"answers": [["SQLite"]]}),
        ),
        tool(
            "task",
            json!({"prompt": "Count"}),
            "<task id=\"s\">\n<task_result>\nTwo\n</task_result>",
            json!({}),
        ),
        json!({"type": "tool", "tool": "bash", "state": {"status": "error", "input": {"command": "git push"}, "error": refusal}}),
    ];
    database.add(
        ID,
        "m2",
        json!({"role": "assistant", "duration": 1500}),
        &work,
    );
    database.say("m3", "user", "and the docs");
    database.add(ID, "m4", user(), &[json!({"type": "compaction"})]);
    database.add(
        ID,
        "m5",
        json!({"role": "assistant", "summary": true}),
        &[text("So far")],
    );
    database.say("m6", "user", "and the docs");
    database.add(
        ID,
        "m7",
        user(),
        &[synthetic("The following tool was executed by the user")],
    );
    database.add(
        ID,
        "m8",
        assistant(),
        &[tool("bash", json!({"command": "pwd"}), "/x", json!({}))],
    );
    let error = json!({"name": "APIError", "data": {"message": "Later", "statusCode": 429}});
    database.add(ID, "m9", json!({"role": "assistant", "error": error}), &[]);
    database.session("ses_child", Some(ID), &sandbox.repo);
    database.add("ses_child", "c1", user(), &[text("Count")]);

    assert_eq!(titles(&sandbox), ["Fix it [image]"]);
    assert_eq!(
        events(&sandbox, ID),
        [
            "user: Fix it [image]",
            "command: $ ls (exit code 2) | none",
            "modified: a.rs | @@ -a +b",
            "created: b.rs | new",
            "deleted: c.rs",
            "tasks: [cancelled] Test",
            "user: Asked: Which? Answer: SQLite",
            "finding: Count Two",
            "error: git push The user refused this.",
            "user: never push",
            "user: and the docs",
            "summary: So far",
            "user's command: $ pwd | /x",
            "rate limit: Later",
            "sub task: Count",
        ]
    );
}

#[test]
fn undo_redo_and_deleted_rows_are_followed() {
    let sandbox = Sandbox::new();
    let database = Database::new(&sandbox);
    let all = [
        "user: first",
        "assistant: one",
        "user: second",
        "assistant: two",
    ];
    for (index, line) in all.iter().enumerate() {
        let (role, words) = line.split_once(": ").unwrap();
        database.say(&format!("m{index}"), role, words);
        assert_eq!(events(&sandbox, ID), all[..=index]);
    }
    database.change(r#"UPDATE session SET revert = '{"messageID":"m2"}'"#);
    assert_eq!(events(&sandbox, ID), all[..2]);
    database.change("UPDATE session SET revert = NULL");
    assert_eq!(events(&sandbox, ID), all);
    database.change("DELETE FROM message WHERE id >= 'm2'");
    database.say("m4", "user", "third");
    assert_eq!(
        events(&sandbox, ID),
        ["user: first", "assistant: one", "user: third"]
    );
    database.change("DELETE FROM session; DELETE FROM message");
    assert_eq!(
        events(&sandbox, ID),
        ["user: first", "assistant: one", "user: third"]
    );
}

#[test]
fn a_half_written_message_is_replaced_when_it_is_whole() {
    let sandbox = Sandbox::new();
    let database = Database::new(&sandbox);
    database.say("m1", "user", "Go");
    let running = json!({"type": "tool", "tool": "bash", "state": {"status": "running", "input": {"command": "ls"}}});
    database.add(
        ID,
        "m2",
        json!({"role": "assistant"}),
        &[text("I wi"), running],
    );
    assert_eq!(events(&sandbox, ID), ["user: Go", "assistant: I wi"]);
    database.change("UPDATE part SET time_updated = time_updated + 1, data = replace(replace(data, 'I wi', 'I will'), 'running', 'completed') WHERE message_id = 'm2'");
    assert_eq!(
        events(&sandbox, ID),
        ["user: Go", "assistant: I will", "command: $ ls"]
    );
}

#[test]
fn reading_creates_and_changes_no_file_whether_opencode_runs_crashed_or_ended() {
    let running = Sandbox::new();
    let database = Database::new(&running);
    database.say("m1", "user", "Go");
    let files = |sandbox: &Sandbox| -> BTreeMap<PathBuf, _> {
        let entries = fs::read_dir(sandbox.home.join(FOLDER))
            .unwrap()
            .map(|entry| entry.unwrap());
        // Opening these files here would drop this process's locks on them.
        entries
            .map(|entry| {
                (
                    entry.path(),
                    entry
                        .metadata()
                        .map(|file| (file.len(), file.modified().unwrap()))
                        .unwrap(),
                )
            })
            .collect()
    };
    let check = |sandbox: &Sandbox| {
        let before = files(sandbox);
        assert_eq!(events(sandbox, ID), ["user: Go"]);
        assert_eq!(files(sandbox), before);
    };
    check(&running);
    for suffixes in [&["", "-wal", "-shm"][..], &["", "-wal"]] {
        let crashed = Sandbox::new();
        for suffix in suffixes {
            let name = format!("{FOLDER}/opencode.db{suffix}");
            crashed.write(
                crashed.home.join(&name),
                fs::read(running.home.join(name)).unwrap(),
            );
        }
        check(&crashed);
    }
    drop(database);
    fs::remove_dir_all(running.data_dir()).unwrap();
    assert_eq!(files(&running).len(), 1);
    check(&running);
}

#[test]
fn the_database_moves_with_its_variables_and_keeps_a_gone_worktrees_session() {
    for (variable, from, to, value) in [
        ("XDG_DATA_HOME", FOLDER, "é #1?/opencode", "é #1?"),
        (
            "OPENCODE_DB",
            ".local/share/opencode/opencode.db",
            "my.db",
            "my.db",
        ),
    ] {
        let sandbox = Sandbox::new();
        let database = Database::new(&sandbox);
        database.session("ses_gone", None, &sandbox.root.join("gone"));
        database.add("ses_gone", "m1", json!({"role": "user"}), &[text("Go")]);
        drop(database);
        assert_moved_by(&sandbox, variable, from, to, value);
    }
}

#[test]
fn a_damaged_database_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write(
        sandbox.home.join(FOLDER).join("opencode.db"),
        "no database ".repeat(100),
    );
    assert_has(
        &sandbox.run(&["sessions"]).stderr,
        &["cannot read", "opencode.db"],
    );
}

#[test]
fn older_folders_are_read_and_not_doubled_by_the_database() {
    for [session, messages, parts] in [
        [
            "storage/session/p",
            "storage/message/ses_main",
            "storage/part",
        ],
        [
            "project/shop/storage/session/info",
            "project/shop/storage/session/message/ses_main",
            "project/shop/storage/session/part/ses_main",
        ],
    ] {
        let sandbox = Sandbox::new();
        let write = |path: String, json: Value| {
            sandbox.write(sandbox.home.join(FOLDER).join(path), format!("{json:#}"))
        };
        write(format!("{session}/{ID}.json"), json!({"title": "Old"}));
        write(
            format!("{messages}/m1.json"),
            json!({"role": "user", "time": {"created": 1}}),
        );
        write(format!("{parts}/m1/m1_0.json"), text("Go"));
        write(
            format!("{messages}/m2.json"),
            json!({"role": "assistant", "path": {"cwd": sandbox.repo}}),
        );
        write(format!("{parts}/m2/m2_0.json"), text("Gone"));
        assert_eq!(titles(&sandbox), ["Old"]);
        assert_eq!(events(&sandbox, ID), ["user: Go", "assistant: Gone"]);

        let database = Database::new(&sandbox);
        database.say("m1", "user", "Go");
        database.say("m2", "assistant", "Gone");
        database.say("m3", "user", "More");
        assert_eq!(
            events(&sandbox, ID),
            ["user: Go", "assistant: Gone", "user: More"]
        );
    }
}
