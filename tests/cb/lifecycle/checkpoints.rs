//! `checkpoint` and `diff`.

use std::fs;

use serde_json::json;

use crate::history::events;
use crate::support::claude::Claude;
use crate::support::{Sandbox, assert_has, assert_lacks};

#[test]
fn a_checkpoints_words_reach_the_handoff() {
    let sandbox = Sandbox::new();
    assert_has(
        &sandbox.run(&["checkpoint"]).error(),
        &["there is no session"],
    );
    Claude::new(&sandbox, "s1").user("Add a cart");
    let words = [
        "--note",
        "Half done",
        "--decision",
        "Use cents",
        "--assumption",
        "One currency",
        "--next",
        "Write the total",
        "--next",
        "Test it",
    ];
    let checkpoint = sandbox.json(&[&["checkpoint"], &words[..]].concat());
    assert_eq!(
        (&checkpoint["note"], &checkpoint["event_sequence"]),
        (&json!("Half done"), &json!(5))
    );
    assert_eq!(
        sandbox.json(&["show", "s1"])["checkpoints"],
        json!([checkpoint])
    );
    let expected = [
        "Next: Write the total",
        "To do (#5): “Test it”",
        "checkpoint: Use cents",
        "checkpoint: One currency",
        "> Half done",
    ];
    assert_has(&sandbox.handoff(&[]), &expected);
}

#[test]
fn a_checkpoint_is_compared_with_the_one_before_also_without_git() {
    for has_git in [true, false] {
        let sandbox = Sandbox::new();
        if !has_git {
            fs::remove_dir_all(sandbox.repo.join(".git")).unwrap();
        }
        Claude::new(&sandbox, "s1").user("Tidy up");
        for name in ["edited", "moved", "deleted", "touched"] {
            sandbox.write(name, name);
        }
        sandbox.write(".gitignore", "*.log");
        sandbox.ok(&["checkpoint"]);
        fs::rename(sandbox.repo.join("moved"), sandbox.repo.join("renamed")).unwrap();
        fs::remove_file(sandbox.repo.join("deleted")).unwrap();
        for (name, content) in [
            ("edited", "anew"),
            ("touched", "touched"),
            ("made", "new"),
            ("ignored.log", "x"),
            (".env", "A=1"),
        ] {
            sandbox.write(name, content);
        }
        sandbox.ok(&["checkpoint"]);
        assert_eq!(
            events(&sandbox, "s1")[3..7],
            [
                "deleted: deleted",
                "modified: edited",
                "created: made",
                "moved: moved -> renamed"
            ]
        );
    }
}

#[test]
fn the_diff_covers_committed_work_and_no_excluded_file() {
    let sandbox = Sandbox::new();
    Claude::new(&sandbox, "s1").user("Add a cart");
    sandbox.ok(&["checkpoint"]);
    assert_has(
        &sandbox.run(&["diff", "s1"]).error(),
        &["no diff was captured"],
    );
    sandbox.write("cart.py", "committed line\n");
    sandbox.write(".env", "REGION=quartzland\n");
    sandbox.git(&["add", "."]);
    sandbox.git(&["commit", "-qm", "Add cart"]);
    sandbox.ok(&["checkpoint"]);
    let report = sandbox.json(&["diff", "s1"]);
    assert_eq!(
        (&report["session_id"], &report["truncated"]),
        (&json!("s1"), &json!(false))
    );
    assert_has(&sandbox.ok(&["diff", "s1"]), &["+committed line"]);
    assert_lacks(&sandbox.ok(&["export", "s1"]), &["quartzland"]);
}
