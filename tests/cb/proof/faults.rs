//! What the machine does to cb: each gives a clear error or is repaired, and destroys nothing.

use std::fs;
use std::process::Command;

use context_bridge::store::{FILE_NAME, SCHEMA_VERSION};

use super::{column, files_in, letters};
use crate::support::claude::Claude;
use crate::support::{Finished, Sandbox, assert_has};

const WRITES: [&[&str]; 5] = [
    &["checkpoint", "--session", "s1", "--note", "Later"],
    &["note", "add", "Later"],
    &["repo", "register", "--name", "later"],
    &["config", "set", "general.context_budget", "7000"],
    &["search", "totals"],
];

/// Returns a sandbox in which every kind of data has been written.
fn in_use() -> (Sandbox, Claude) {
    let sandbox = Sandbox::new();
    let mut session = Claude::new(&sandbox, "s1");
    session.user("Round the totals");
    sandbox.write("guide.md", "# Totals\nThey are in cents.\n");
    sandbox.ok(&["checkpoint", "--note", "Earlier"]);
    sandbox.ok(&["note", "add", "Earlier"]);
    sandbox.ok(&["repo", "init"]);
    sandbox.ok(&["config", "set", "general.default_target", "codex"]);
    sandbox.ok(&["index"]);
    (sandbox, session)
}

#[track_caller]
fn assert_intact(sandbox: &Sandbox) {
    assert_has(
        &sandbox.ok(&["timeline", "s1"]),
        &["Round the totals", "Earlier"],
    );
    assert_has(&sandbox.ok(&["note", "list"]), &["Earlier"]);
    assert_has(&sandbox.ok(&["repo", "list"]), &["shop"]);
    assert_eq!(
        sandbox.json(&["config", "show"])["general"]["default_target"],
        "codex"
    );
}

/// Prepares `cb` so that, as on a full disk, a write fails past `blocks` of 512 bytes.
fn with_room_for(sandbox: &Sandbox, blocks: usize, arguments: &[&str]) -> Command {
    let mut command = sandbox.command("sh");
    let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" \"$@\"");
    command
        .args(["-c", &script, env!("CARGO_BIN_EXE_cb")])
        .args(arguments);
    command
}

#[test]
fn a_full_disk_refuses_every_write() {
    let (sandbox, _) = in_use();
    for write in WRITES {
        let error = Finished::of(&mut with_room_for(&sandbox, 0, write)).error();
        assert_has(&error, &["free some disk space"]);
    }
    assert_intact(&sandbox);
    for write in WRITES {
        sandbox.ok(write);
    }
}

#[test]
fn a_disk_that_fills_in_mid_write_loses_and_doubles_nothing() {
    let (sandbox, mut session) = in_use();
    let mut rng = fastrand::Rng::with_seed(1);
    let said: Vec<_> = (0..40).map(|_| letters(&mut rng, 5_000)).collect();
    for text in &said {
        session.user(text);
    }
    let long = letters(&mut rng, 3_000);
    for (blocks, write) in [(150, &["timeline", "s1"][..]), (2, &["note", "add", &long])] {
        let error = Finished::of(&mut with_room_for(&sandbox, blocks, write)).error();
        assert_has(&error, &["free some disk space"]);
    }
    assert_intact(&sandbox);
    let events = column(&sandbox.json(&["show", "s1", "--events", "1.."]), "text");
    assert!(events.iter().filter(|text| text.len() == 5_000).eq(&said));
    sandbox.ok(&["note", "add", "Later"]);
    assert_eq!(
        column(&sandbox.json(&["note", "list"]), "text"),
        ["Earlier", "Later"]
    );
}

#[test]
fn a_home_that_is_missing_or_cannot_be_written_is_named() {
    let sandbox = Sandbox::new();
    // Permissions do not stop root, but nobody can create a folder inside a file.
    let unwritable = sandbox.write("../not-a-folder", "");
    for write in WRITES {
        let mut command = sandbox.cb(write);
        command.env_remove("CB_DATA_DIR").env_remove("HOME");
        assert_has(&Finished::of(&mut command).error(), &["HOME"]);
        command.env("HOME", &unwritable);
        assert_has(&Finished::of(&mut command).error(), &["not-a-folder"]);
    }
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let (sandbox, _) = in_use();
    for line in [
        "sessions",
        "timeline s1 --json",
        "export s1",
        "continue --preview",
        "search totals",
        "note list",
        "config show",
        "completions zsh",
    ] {
        let mut command = sandbox.cb(&["--quiet"]);
        let (_, closed) = std::io::pipe().unwrap();
        let finished = Finished::of(command.args(line.split(' ')).stdout(closed));
        assert_eq!((finished.code, &*finished.stderr), (0, ""), "{line}");
    }
}

#[test]
fn a_closed_pipe_does_not_turn_a_failed_check_into_a_success() {
    let sandbox = Sandbox::new();
    sandbox.write(".context/contracts/stock.md", "No version.");
    sandbox.ok(&[
        "cache",
        "build",
        "--sources",
        ".context",
        "--cache",
        "cache",
    ]);
    sandbox.write(".context/new.md", "Newer than the cache.");
    sandbox.write(sandbox.home.join(".claude/settings.json"), "{");
    sandbox.configure("mcp.tools = ['nothing']");
    for line in [
        "repo check",
        "cache check --sources .context --cache cache",
        "doctor",
        "integrate claude --tools default",
    ] {
        let (_, closed) = std::io::pipe().unwrap();
        let finished = Finished::of(sandbox.cb(&[]).args(line.split(' ')).stdout(closed));
        assert_eq!(finished.code, 1, "{line}");
    }
}

#[test]
fn a_damaged_index_is_built_again() {
    let (sandbox, _) = in_use();
    let hits = sandbox.json(&["search", "totals"]);
    assert_has(&hits.to_string(), &["in cents", "Round the totals"]);
    let damages: [fn(&mut Vec<u8>); 3] = [
        |bytes| bytes.clear(),
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| bytes.iter_mut().step_by(97).for_each(|byte| *byte ^= 0x55),
    ];
    for damage in damages {
        let files = files_in(&sandbox.data_dir().join("index"));
        assert!(!files.is_empty());
        for path in files {
            let mut bytes = fs::read(&path).unwrap();
            damage(&mut bytes);
            fs::write(path, bytes).unwrap();
        }
        assert_eq!(sandbox.json(&["search", "totals"]), hits);
    }
}

/// Checks that commands refuse the store with these words, and leave it as it is.
#[track_caller]
fn assert_refused(sandbox: &Sandbox, words: &[&str]) {
    let read = || fs::read(sandbox.data_dir().join(FILE_NAME)).unwrap();
    let before = read();
    for command in [
        &["sessions"][..],
        &["continue", "--preview"],
        &["checkpoint"],
    ] {
        assert_has(&sandbox.run(command).error(), words);
    }
    assert!(read() == before, "the store was changed");
}

#[test]
fn a_damaged_store_is_named_and_kept_and_the_hint_works() {
    let (sandbox, _) = in_use();
    let path = sandbox.data_dir().join(FILE_NAME);
    let whole = fs::read(&path).unwrap();
    let overwritten = [&whole[..8192], &vec![7; whole.len() - 8192]].concat();
    for damaged in [
        b"no database".repeat(100),
        whole[..whole.len() / 2].into(),
        overwritten,
    ] {
        fs::write(&path, damaged).unwrap();
        assert_refused(&sandbox, &["is damaged", "move cb.db"]);
    }
    fs::rename(&path, sandbox.root.join("damaged.db")).unwrap();
    assert_has(&sandbox.ok(&["search", "round"]), &["Round the totals"]);
}

#[test]
fn a_store_from_a_newer_version_is_refused_untouched() {
    let (sandbox, _) = in_use();
    let database = rusqlite::Connection::open(sandbox.data_dir().join(FILE_NAME)).unwrap();
    database
        .pragma_update(None, "user_version", SCHEMA_VERSION + 1)
        .unwrap();
    drop(database);
    assert_refused(&sandbox, &["a newer cb wrote this store", "upgrade cb"]);
}
