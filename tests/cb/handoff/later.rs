//! How what happened later changes what an earlier run, edit or task still means.

use serde_json::json;

use crate::support::claude::Claude;
use crate::support::{Sandbox, assert_has, assert_lacks};

const FAILED: &str = "FAILED test_cart.py::test_total - assert 1 == 2\n1 failed in 0.1s";
const PASSED: &str = "1 passed in 0.1s";

fn started() -> (Sandbox, Claude) {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(&sandbox, "s1");
    claude.user("Fix the cart total");
    (sandbox, claude)
}

fn stash_something(sandbox: &Sandbox) {
    sandbox.git(&["commit", "-qm", "Start", "--allow-empty"]);
    sandbox.write("draft.py", "total = 2");
    sandbox.git(&["stash", "-qu"]);
}

#[test]
fn a_run_between_a_stash_and_its_return_does_not_count() {
    let (sandbox, mut claude) = started();
    claude
        .shell("pytest -q", 1, FAILED)
        .shell("git stash -u", 0, "");
    claude.shell("pytest -q", 0, PASSED);
    assert_lacks(&sandbox.handoff(&[]), &["git stash list"]);
    stash_something(&sandbox);
    assert_has(
        &sandbox.handoff(&[]),
        &["Tests FAILED", "#4 ran `git stash`"],
    );
    claude.say("It passes without my change.");
    assert_has(
        &sandbox.handoff(&[]),
        &["Tests passed", "#4 ran `git stash`"],
    );

    claude.shell("git stash pop", 0, "");
    let handoff = sandbox.handoff(&[]);
    assert_has(&handoff, &["Tests FAILED", "test_total"]);
    assert_lacks(&handoff, &["Tests passed", "git stash list"]);

    claude.shell("git stash", 0, "").edit("cart.py", "1", "2");
    claude
        .shell("pytest -q", 0, PASSED)
        .shell("git stash pop", 0, "");
    assert_lacks(&sandbox.handoff(&[]), &["Tests FAILED"]);
}

#[test]
fn only_the_check_that_failed_in_a_chain_must_pass_again() {
    let linted = "cart.py:1:1: F401 `os` imported but unused\nFound 1 error.";
    for (output, still_fails) in [(FAILED, false), (linted, true)] {
        let (sandbox, mut claude) = started();
        claude.shell("ruff check . && pytest -q", 1, output);
        claude.shell("pytest -q", 0, PASSED);
        assert_eq!(sandbox.handoff(&[]).contains("FAILED ("), still_fails);
    }
}

#[test]
fn a_deletion_an_excluded_edit_or_another_branch_dates_a_run() {
    let (sandbox, mut claude) = started();
    let cart = sandbox.write("cart.py", "total = 1");
    sandbox.git(&["add", "."]);
    sandbox.git(&["commit", "-qm", "Add the cart"]);
    claude
        .at("2099-01-01T00:00:00Z")
        .shell("pytest -q", 0, PASSED);
    assert_has(&sandbox.handoff(&[]), &["No file is known to have changed"]);

    sandbox.git(&["checkout", "-qb", "other"]);
    assert_has(&sandbox.handoff(&[]), &["may have run on another branch"]);

    std::fs::remove_file(cart).unwrap();
    claude
        .shell("rm cart.py", 0, "")
        .edit(".env", "MODE=okapi", "MODE=zebra");
    let handoff = sandbox.handoff(&[]);
    assert_has(
        &handoff,
        &[
            "so run it again: `.env`, `cart.py`.",
            "`cart.py`: deleted; a command in the session removed it",
        ],
    );
    assert_lacks(&handoff, &["okapi", "zebra"]);
}

#[test]
fn a_run_whose_result_is_hidden_is_not_called_interrupted() {
    let (sandbox, mut claude) = started();
    claude.shell("pytest > log; true", 0, "");
    assert_has(&sandbox.handoff(&[]), &["Tests ran (#3)", "result unknown"]);
}

#[test]
fn a_moved_file_keeps_its_edits() {
    let (sandbox, mut claude) = started();
    sandbox.write("src/b.py", "total = 2");
    claude
        .edit("a.py", "1", "2")
        .shell("mv a.py b.py && mv b.py src", 0, "");
    let handoff = sandbox.handoff(&[]);
    assert_has(
        &handoff,
        &["`src/b.py`: modified, from #2 to #3; untracked"],
    );
    assert_lacks(&handoff, &["`a.py`: "]);
}

#[test]
fn a_task_yields_to_what_the_user_said_after_it() {
    let (sandbox, mut claude) = started();
    let todos = json!({"todos": [{"content": "Drop the table", "status": "in_progress"}]});
    claude.tool("TodoWrite", todos, "").say("On it.");
    assert_has(
        &sandbox.handoff(&[]),
        &["Next: work through the open points below."],
    );

    claude.user("Do not drop the table").say("Understood.");
    assert_has(
        &sandbox.handoff(&[]),
        &["unless the user's later #4 overrules them"],
    );
}

#[test]
fn compacting_or_running_a_command_starts_no_turn() {
    let (sandbox, mut claude) = started();
    claude
        .say("Fixed.")
        .user(
            "<command-name>/compact</command-name><command-args>keep the test names</command-args>",
        )
        .user("<bash-input>git status</bash-input>")
        .user("<bash-stdout>clean</bash-stdout>");
    assert_eq!(sandbox.json(&["sessions"])[0]["ending"], "done");
    assert_has(
        &sandbox.handoff(&[]),
        &[
            "finished its last turn",
            "#1, the objective and the latest request",
            "keep the test names",
        ],
    );
}

#[test]
fn a_git_command_that_changes_files_dates_a_run() {
    for (command, is_dated) in [
        ("git stash", true),
        ("git reset --hard HEAD~1", true),
        ("git pull --rebase", true),
        ("git checkout main", true),
        ("git checkout -b fix && git commit -am Fix", false),
    ] {
        let (sandbox, mut claude) = started();
        stash_something(&sandbox);
        claude.at("2099-01-01T00:00:00Z");
        claude.shell("pytest -q", 0, PASSED).shell(command, 0, "");
        let handoff = sandbox.handoff(&[]);
        assert_eq!(
            handoff.contains("(#4), so run it again"),
            is_dated,
            "{command}"
        );
    }
}

#[test]
fn nothing_is_taken_back_by_a_denied_command_or_while_git_shows_the_change() {
    let (sandbox, mut claude) = started();
    claude
        .edit("cart.py", "1", "2")
        .call("a", "Bash", json!({"command": "git reset --hard"}));
    claude.result("a", "Permission denied by a rule", true, json!(null));
    assert_lacks(&sandbox.handoff(&[]), &["took back"]);

    claude.shell("git checkout cart.py && pytest -q", 1, FAILED);
    assert_has(&sandbox.handoff(&[]), &["took back"]);

    sandbox.write("cart.py", "2");
    assert_lacks(&sandbox.handoff(&[]), &["took back"]);
}

#[test]
fn a_scratch_test_is_forgotten_with_its_file_but_a_run_outlives_its_log() {
    for (run, removal, still_fails) in [
        ("pytest -q tmp.py::test_total", "rm tmp.py", false),
        ("pytest -q tmp.py; rm tmp.py", "ls", false),
        ("pytest -q; rm tmp.py", "ls", true),
        ("pytest -q | tee out.log", "rm out.log", true),
    ] {
        let (sandbox, mut claude) = started();
        claude.shell(run, 1, FAILED).shell(removal, 0, "");
        assert_eq!(
            sandbox.handoff(&[]).contains("Tests FAILED"),
            still_fails,
            "{run}"
        );
    }
}

#[test]
fn a_commit_stands_though_its_push_failed() {
    let (sandbox, mut claude) = started();
    claude.edit("cart.py", "1", "2");
    claude.shell("git commit -am Fix && git push", 1, "rejected");
    claude.shell("git restore .", 0, "");
    assert_lacks(&sandbox.handoff(&[]), &["took back"]);
}
