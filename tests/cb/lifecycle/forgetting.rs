//! `forget`.

use std::fs;

use jiff::Timestamp;
use serde_json::json;

use crate::support::claude::Claude;
use crate::support::{Sandbox, assert_has};

const MARKER: &str = "zqxjkvmarker";

fn files_with_marker(sandbox: &Sandbox) -> usize {
    let files = ignore::WalkBuilder::new(sandbox.data_dir())
        .standard_filters(false)
        .build()
        .flatten();
    files
        .filter(|file| {
            fs::read(file.path())
                .is_ok_and(|bytes| memchr::memmem::find(&bytes, MARKER.as_bytes()).is_some())
        })
        .count()
}

#[test]
fn a_forgotten_session_is_in_no_file_and_is_not_read_back_in() {
    let sandbox = Sandbox::new();
    Claude::new(&sandbox, "kept").user("Add a cart");
    let mut claude = Claude::new(&sandbox, "s1");
    claude
        .user(&format!("Rename {MARKER}"))
        .shell("ls", 0, MARKER)
        .call("open", "Bash", json!({ "command": MARKER }));
    claude.subagent(&sandbox, "a1").user(MARKER);
    assert_has(
        &sandbox.ok(&["continue", "--session", "s1", "--to", "codex"]),
        &["The handoff is in"],
    );
    assert_has(&sandbox.ok(&["search", MARKER]), &["s1"]);
    assert!(files_with_marker(&sandbox) >= 2);
    assert_has(&sandbox.run(&["forget", "s1"]).error(), &["--yes"]);

    assert_eq!(
        sandbox.json(&["forget", "s1", "--yes"]),
        json!({"forgotten": ["s1"]})
    );
    assert_eq!(files_with_marker(&sandbox), 0);

    claude.user(MARKER).subagent(&sandbox, "a2").user(MARKER);
    assert_eq!(sandbox.json(&["search", MARKER]), json!([]));
    assert_has(
        &sandbox.run(&["show", "s1"]).error(),
        &["no session matches"],
    );
    assert_eq!(files_with_marker(&sandbox), 0);
    assert_has(&sandbox.ok(&["search", "cart"]), &["kept"]);
}

#[test]
fn an_age_takes_only_this_projects_older_sessions() {
    let sandbox = Sandbox::new();
    Claude::new(&sandbox, "old")
        .at("2020-01-01T00:00:00Z")
        .user("Hello");
    Claude::new(&sandbox, "new")
        .at(&Timestamp::now().to_string())
        .user("Hello");
    Claude::in_folder(&sandbox, "elsewhere", &sandbox.new_repo("other"))
        .at("2020-01-01T00:00:00Z")
        .user("Hello");
    assert_eq!(
        sandbox.run(&["forget", "--older-than", "30", "--yes"]).code,
        2
    );
    assert_eq!(
        sandbox.json(&["forget", "--older-than", "30d", "--yes"]),
        json!({"forgotten": ["old"]})
    );
    assert_eq!(
        sandbox.json(&["forget", "--older-than", "1 month", "--all", "--yes"]),
        json!({"forgotten": ["elsewhere"]})
    );
}

#[test]
fn importing_a_forgotten_session_by_its_whole_id_brings_it_back() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(&sandbox, "s1");
    claude
        .user("Add a cart")
        .subagent(&sandbox, "a1")
        .user(MARKER);
    sandbox.ok(&["forget", "s1", "--yes"]);
    for (agent, id) in [("claude", "s"), ("codex", "s1")] {
        assert_has(
            &sandbox.run(&["import", agent, "--session", id]).error(),
            &["no session"],
        );
    }
    sandbox.ok(&["import", "claude", "--session", "s1"]);
    assert_has(&sandbox.ok(&["timeline", "s1"]), &["Add a cart", MARKER]);
}
