//! What Claude Code's tool calls become.

use serde_json::{Value, json};

use super::events;
use crate::support::claude::Claude;
use crate::support::{Sandbox, assert_has, assert_lacks};

#[test]
fn parallel_calls_all_keep_their_results() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(&sandbox, "s1");
    claude
        .user("Look around")
        .call("a", "Bash", json!({"command": "ls"}))
        .call("b", "Bash", json!({"command": "pwd"}));
    let caller = claude.parent.clone();
    claude.result("b", "/shop", false, Value::Null);
    assert_has(
        &sandbox.handoff(&[]),
        &[
            "Started, with no result recorded: `ls`",
            "stopped in the middle of a turn",
        ],
    );

    claude.parent = caller;
    claude.result("a", "cart.py", false, Value::Null);
    assert_eq!(
        events(&sandbox, "s1")[1..],
        ["command: $ pwd", "command: $ ls"]
    );
}

#[test]
fn both_kinds_of_task_list_give_the_open_work() {
    let sandbox = Sandbox::new();
    let todos = json!({"todos": [{"content": "Parse", "status": "completed"}, {"content": "Validate", "status": "in_progress"}]});
    Claude::new(&sandbox, "old")
        .user("Import")
        .tool("TodoWrite", todos, "Saved.");
    Claude::new(&sandbox, "new")
        .user("Import")
        .tool(
            "TaskCreate",
            json!({"subject": "Parse"}),
            "Task #1 created successfully: Parse",
        )
        .tool(
            "TaskCreate",
            json!({"subject": "Validate"}),
            "Task #2 created successfully: Validate",
        )
        .tool(
            "TaskUpdate",
            json!({"taskId": "1", "status": "completed"}),
            "Updated",
        )
        .tool(
            "TaskUpdate",
            json!({"taskId": "2", "status": "in_progress"}),
            "Updated",
        );
    for id in ["old", "new"] {
        let package = sandbox.json(&["continue", "--preview", "--session", id]);
        assert_eq!(package["pending_tasks"], json!([{"task": "Validate"}]));
        assert_eq!(package["completed_work"], json!([{"summary": "Parse"}]));
    }
}

#[test]
fn a_subagents_answer_arrives_once_whichever_way_it_was_reported() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(&sandbox, "s1");
    let notification = "<task-notification><summary>Agent \"Find callers\" finished</summary><result>Only the CLI calls it.</result></task-notification>";
    claude.user("Check").tool(
        "Agent",
        json!({"description": "Find callers"}),
        "Async agent launched successfully.",
    );
    claude
        .subagent(&sandbox, "a1")
        .user("Find the callers")
        .say("Only the CLI calls it.");
    assert_eq!(
        sandbox
            .handoff(&[])
            .matches("Only the CLI calls it.")
            .count(),
        1
    );

    claude
        .queue("enqueue", Some(notification))
        .queue("dequeue", None);
    claude.record(json!({"type": "user", "origin": {"kind": "task-notification"}, "message": {"content": notification}}));
    let handoff = sandbox.handoff(&[]);
    assert_has(
        &handoff,
        &["asked “Find callers”:\n  > Only the CLI calls it."],
    );
    assert_eq!(handoff.matches("Only the CLI calls it.").count(), 1);
    assert_eq!(sandbox.json(&["sessions"]).as_array().unwrap().len(), 1);
}

#[test]
fn a_background_commands_result_is_that_commands() {
    let sandbox = Sandbox::new();
    Claude::new(&sandbox, "s1")
        .user("Test it")
        .shell("pytest", 0, "Command running in background with ID: b7. Output is being written to a file.")
        .tool("TaskOutput", json!({"task_id": "b7"}), "<exit_code>1</exit_code>\nFAILED tests/test_a.py::test_slow - assert 1 == 2\n1 failed in 90.0s");
    assert_has(&sandbox.handoff(&[]), &["Tests FAILED", "test_slow"]);
}

#[test]
fn saved_output_is_read_only_from_the_sessions_own_folder() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(&sandbox, "s1");
    let saved = sandbox.write(
        claude.path.with_extension("").join("tool-results/1.txt"),
        "the whole output",
    );
    let private = sandbox.write(sandbox.home.join("diary.txt"), "a private line");
    claude.user("Build");
    for path in [saved, private] {
        claude.shell(
            "make",
            0,
            &format!(
                "<persisted-output>\nOutput too large. Full output saved to: {}\n\nPreview",
                path.display()
            ),
        );
    }
    let shown = sandbox.ok(&["show", "s1", "--events", "1.."]);
    assert_has(&shown, &["the whole output"]);
    assert_lacks(&shown, &["a private line"]);
}

#[cfg(unix)]
#[test]
fn an_excluded_file_is_withheld_also_when_it_is_read_through_a_link() {
    let sandbox = Sandbox::new();
    std::os::unix::fs::symlink(
        sandbox.write(".env", "REGION=quartzland"),
        sandbox.repo.join("settings"),
    )
    .unwrap();
    Claude::new(&sandbox, "s1")
        .user("Look")
        .read("settings", "REGION=quartzland")
        .read("cart.py", "total = 0");
    let shown = sandbox.ok(&["export", "s1"]);
    assert_has(&shown, &["total = 0"]);
    assert_lacks(&shown, &["quartzland"]);
}
