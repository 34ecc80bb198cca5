//! `import`, from a file and from an agent's history.

use std::fs::{self, File};

use serde_json::json;

use super::{password, varied_session};
use crate::history::said;
use crate::support::claude::Claude;
use crate::support::{Finished, Sandbox, assert_has, assert_lacks};

/// Leaves the sandbox as a new machine would be, with the same repository.
fn start_afresh(sandbox: &Sandbox) {
    fs::remove_dir_all(sandbox.home.join(".claude")).unwrap();
    fs::remove_dir_all(sandbox.data_dir()).unwrap();
}

#[test]
fn an_export_imported_into_an_empty_store_gives_the_same_handoff_and_twice_adds_nothing() {
    let sandbox = Sandbox::new();
    varied_session(&sandbox);
    sandbox.ok(&["checkpoint", "--decision", "Use cents"]);
    let (handoff, export) = (
        sandbox.handoff(&[]),
        sandbox.ok(&["export", "s1", "--format", "json"]),
    );
    let file = sandbox.write("../export.json", export);
    let import = || {
        Finished::of(
            sandbox
                .cb(&["import", "--file", "-", "--json"])
                .stdin(File::open(&file).unwrap()),
        )
        .json()
    };
    assert_eq!(import()["new_events"], 0);

    start_afresh(&sandbox);
    let (first, second) = (import(), import());
    assert_eq!(
        json!([
            first["new_events"],
            first["already_imported"],
            second["new_events"],
            second["already_imported"]
        ]),
        json!([18, false, 0, true])
    );
    assert_eq!(sandbox.handoff(&[]), handoff);
    assert_lacks(&handoff, &[&password()]);
}

#[test]
fn a_later_export_adds_what_is_new_though_both_sides_went_on() {
    let (there, here) = (Sandbox::new(), Sandbox::new());
    let mut claude = Claude::new(&there, "s1");
    let carry = |extra: &[&str]| {
        let file = here.write(
            "../export.json",
            there.ok(&[&["export", "s1", "--json"], extra].concat()),
        );
        here.ok(&["import", "--file", file.to_str().unwrap()]);
    };
    claude.user("first").say("one");
    carry(&[]);
    here.ok(&["checkpoint", "--note", "local note"]);
    let fork = claude.parent.clone();
    claude.user("mistaken");
    carry(&["--redacted"]);
    claude.parent = fork;
    claude.user("second");
    carry(&[]);
    assert_eq!(said(&here, "s1"), ["first", "second"]);
    assert_has(&here.handoff(&[]), &["local note"]);
}

#[test]
fn the_session_attaches_to_the_local_clone_wherever_that_is() {
    let (there, here) = (Sandbox::new(), Sandbox::new());
    there.git(&[
        "commit",
        "-q",
        "--amend",
        "--allow-empty",
        "-m",
        "Unlike any other",
    ]);
    Claude::new(&there, "s1").user("Add a cart");
    let file = here.write(
        "../export.json",
        format!(
            "\u{feff}{}",
            there.ok(&["export", "s1", "--json"]).replace('\n', "\r\n")
        ),
    );
    let clone = here.root.join("far/away");
    here.git(&[
        "clone",
        "-q",
        there.repo.to_str().unwrap(),
        clone.to_str().unwrap(),
    ]);
    drop(there);
    let import = || here.run(&["import", "--file", file.to_str().unwrap()]);
    assert_has(
        &import().stderr,
        &["no clone of the session's repository was found"],
    );

    Claude::in_folder(&here, "local", &clone).user("Earlier work");
    assert_has(&import().ok(), &[&format!("Folder: {}", clone.display())]);
    assert_eq!(here.json(&["sessions"]), json!([]));
}

#[test]
fn the_other_programs_export_is_understood() {
    let sandbox = Sandbox::new();
    let payloads = [
        (
            "user_message",
            json!({"type": "message", "data": {"content": "Add a cart"}}),
        ),
        (
            "file_read",
            json!({"type": "file", "data": {"path": ".env", "previous_path": null, "summary": "REGION=quartzland"}}),
        ),
        (
            "file_modified",
            json!({"type": "file", "data": {"path": "cart.py", "previous_path": null, "summary": null}}),
        ),
        (
            "command_executed",
            json!({"type": "command", "data": {"command": "make", "cwd": null, "exit_code": 0, "output_summary": null}}),
        ),
        (
            "test_run",
            json!({"type": "test_run", "data": {"command": "make check", "outcome": "failed", "summary": "1 failed"}}),
        ),
        (
            "tool_result",
            json!({"type": "tool_result", "data": {"tool_call_id": null, "summary": "ok", "content_hash": null, "artifact_path": null, "success": null}}),
        ),
        (
            "decision",
            json!({"type": "decision", "data": {"decision": "Use cents", "rationale": null}})
                .to_string()
                .into(),
        ),
        (
            "error",
            json!({"type": "error", "data": {"message": "disk full", "context": null, "resolved": false}}),
        ),
        (
            "checkpoint",
            json!({"type": "checkpoint", "data": {"note": null, "completed_work": [], "pending_tasks": ["Test it"], "recommended_next_action": null}}),
        ),
    ];
    let time = "2026-05-04T09:12:00Z";
    let events = payloads.into_iter().zip(1..).map(|((kind, payload), sequence)| {
        json!({"id": format!("e{sequence}"), "sequence": sequence, "timestamp": time, "source_agent": "claude_code", "kind": kind, "payload": payload, "metadata": {}})
    });
    let session = json!({"id": "theirs", "project_id": "p1", "title": null, "created_at": time, "updated_at": time, "status": "completed", "active_agent": "open_code"});
    sandbox.write("../theirs.json", json!({"events": events.collect::<Vec<_>>(), "latest_handoff": null, "schema_version": 1, "session": session}).to_string());
    sandbox.ok(&["import", "--file", "../theirs.json"]);
    assert_has(
        &sandbox.handoff(&[]),
        &[
            "Add a cart",
            "`cart.py`",
            "Tests FAILED",
            "Use cents",
            "disk full",
            "Test it",
        ],
    );
    assert_eq!(sandbox.json(&["sessions"])[0]["active_agent"], "opencode");
    assert_lacks(&sandbox.ok(&["export", "theirs"]), &["quartzland"]);
}

#[test]
fn a_faulty_export_changes_nothing() {
    let sandbox = Sandbox::new();
    varied_session(&sandbox);
    let export = sandbox.ok(&["export", "s1", "--json"]);
    start_afresh(&sandbox);
    for (text, complaint) in [
        (
            &export[..export.len() / 2],
            "this is no JSON export of a session: EOF",
        ),
        (
            &export.replace("\"schema_version\":1", "\"schema_version\":9"),
            "a newer cb wrote this export",
        ),
        ("# A Markdown export", "--format json"),
    ] {
        sandbox.write("../export.json", text);
        assert_has(
            &sandbox.run(&["import", "--file", "../export.json"]).error(),
            &[complaint],
        );
    }
    assert_eq!(sandbox.json(&["sessions", "--all"]), json!([]));
}

#[test]
fn importing_from_an_agent_keeps_a_session_past_its_file() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(&sandbox, "s1-long-id");
    claude.user("Add a cart");
    assert_has(
        &sandbox.ok(&["import", "claude"]),
        &["s1-long-id", "Add a cart"],
    );
    let expected = json!({"bridge_session_id": "s1-long-id", "agent": "claude", "external_session_id": "s1-long-id", "new_events": 1, "already_imported": false, "full_context": true});
    assert_eq!(
        sandbox.json(&["import", "Claude-Code", "--session", "s1"]),
        expected
    );
    fs::remove_file(&claude.path).unwrap();
    assert_has(&sandbox.handoff(&[]), &["Add a cart"]);
}
