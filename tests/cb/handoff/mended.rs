//! What is still open after later commands, which may be spelt otherwise.

use crate::support::claude::Claude;
use crate::support::{Sandbox, assert_has, assert_lacks};

const PYTEST: &str =
    "FAILED tests/a.py::test_a - no\nFAILED tests/b.py::test_b - no\n2 failed, 1 passed in 0.10s\n";
const PASSED: &str = "1 passed in 0.10s\n";
const JEST: &str = "FAIL src/v.test.js\n  ● total\n\n    no\n\nTests:       1 failed, 1 total\n";
const JEST_PASSED: &str = "Tests:       1 passed, 1 total\n";
const GO: &str = "--- FAIL: TestA (0.00s)\nFAIL\nFAIL\texample.com/shop/cart\t0.1s\n";

/// Gives the handoff after a command that failed and others that passed, each with its output.
fn after(failed: (&str, &str), passed: &[(&str, &str)]) -> String {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(&sandbox, "s1");
    claude.user("Fix the tests").shell(failed.0, 1, failed.1);
    for (command, output) in passed {
        claude.shell(command, 0, output);
    }
    claude.say("Done.");
    sandbox.handoff(&[])
}

#[test]
fn a_failure_goes_once_its_test_has_passed() {
    let by_npm = |output| format!("\n> shop@1.0.0 test\n> jest\n\n{output}");
    let one_by_one = [
        ("pytest tests/a.py::test_a", PASSED),
        ("pytest -v tests/b.py", PASSED),
    ];
    for handoff in [
        after(("pytest", PYTEST), &[("pytest tests/", PASSED)]),
        after(("pytest -q", PYTEST), &one_by_one),
        after(
            ("make test", &format!("pytest -q\n{PYTEST}")),
            &[("pytest", PASSED)],
        ),
        after(("npm test", &by_npm(JEST)), &[("npx jest", JEST_PASSED)]),
        after(
            ("npm test", &by_npm(JEST)),
            &[("npx jest src/v.test.js", JEST_PASSED)],
        ),
        after(
            ("npx jest -t total", JEST),
            &[("npm test", &by_npm(JEST_PASSED))],
        ),
    ] {
        assert_lacks(&handoff, &["FAILED", "Next: fix"]);
    }
    // It may have stopped early, or had failures that it did not name.
    let whole = after(("pytest -x", PYTEST), &[("pytest tests", PASSED)]);
    assert_has(&whole, &["Next: run `pytest -x` again", "failed earlier"]);
}

#[test]
fn a_failure_stays_unless_a_run_is_known_to_include_it() {
    let partly = after(("pytest", PYTEST), &[("pytest tests/a.py", PASSED)]);
    assert_has(
        &partly,
        &["fix `tests/b.py::test_b` (#", "1 passed in a later run"],
    );

    let by_make = format!("if [ -n \"$DB\" ]; then pytest; fi\n{PASSED}");
    for handoff in [
        after(("pytest", PYTEST), &[("cd web && pytest tests", PASSED)]),
        after(("DB=pg pytest", PYTEST), &[("pytest tests", PASSED)]),
        after(
            ("pytest && DB=pg pytest", PYTEST),
            &[("pytest tests", PASSED)],
        ),
        after(("pytest", PYTEST), &[("pytest tests -k other", PASSED)]),
    ] {
        assert_has(&handoff, &["FAILED", "Next: fix"]);
    }

    let beside_jest = "\n> jest && ./upload.sh\n\nTests:       1 passed, 1 total\nno route\n";
    let nested = format!("\n> npm test --workspaces\n\n> jest\n\n{JEST_PASSED}");
    for handoff in [
        after(("pytest", PYTEST), &[("make test", &by_make)]),
        after(
            ("go test ./...", GO),
            &[("go test ./cart", "ok  \tshop/cart\t0.1s\n")],
        ),
        after(("npm test", beside_jest), &[("npx jest", JEST_PASSED)]),
        after(("npx jest", JEST), &[("npm test", &nested)]),
    ] {
        assert_has(&handoff, &["FAILED", "may or may not have covered"]);
    }
}

#[test]
fn a_result_that_nobody_saw_is_open() {
    let handoff = after(("true", ""), &[("ava | tail", "something\n")]);
    assert_has(&handoff, &["Next: find out whether `ava | tail` passes"]);
}

#[test]
fn a_merge_is_open_until_it_is_committed() {
    let sandbox = Sandbox::new();
    sandbox.git(&["checkout", "-qb", "side"]);
    sandbox.git(&["commit", "-q", "--allow-empty", "-m", "Side"]);
    sandbox.git(&["checkout", "-q", "main"]);
    sandbox.git(&["merge", "-q", "--no-ff", "--no-commit", "side"]);
    let conflict = "CONFLICT (content): Merge conflict in cart.py\n";
    Claude::new(&sandbox, "s1")
        .user("Merge it")
        .shell("git merge side", 1, conflict);
    let open = [
        "A `git merge` is in progress",
        "finish the `git merge`",
        "Unresolved",
    ];
    assert_has(&sandbox.handoff(&[]), &open);
    sandbox.git(&["commit", "-qm", "Merge"]);
    assert_lacks(&sandbox.handoff(&[]), &open);
}

#[test]
fn continue_in_another_language_repeats_the_request() {
    for word in ["继续", "Weiter", "continúa", "Продолжай"] {
        let sandbox = Sandbox::new();
        let mut claude = Claude::new(&sandbox, "s1");
        claude
            .user("Fix the export")
            .say("Done.")
            .user("Rename the cart");
        claude.rate_limit().user(word);
        assert_has(&sandbox.handoff(&[]), &["finish the latest request (#3)"]);
    }
}

#[test]
fn a_rerun_that_shows_less_erases_no_failure() {
    let first = "FAILED tests/a.py::test_a - no\n1 failed in 0.10s\n";
    for rerun in [
        ("pytest -x | cat", first),
        ("pytest | tail -1", "2 failed, 1 passed in 0.10s\n"),
    ] {
        let handoff = after(("pytest", PYTEST), &[rerun]);
        assert_has(
            &handoff,
            &[
                "tests/b.py::test_b",
                "showed less",
                "fix `tests/a.py::test_a`",
            ],
        );
        let mended = after(("pytest", PYTEST), &[rerun, ("pytest", PASSED)]);
        assert_lacks(&mended, &["FAILED"]);
        let again = after(("pytest tests", PYTEST), &[("pytest", PASSED), rerun]);
        assert_lacks(&again, &["test_b"]);
    }
    assert_lacks(
        &after(("pytest", PYTEST), &[("pytest | cat", first)]),
        &["test_b"],
    );
}

#[test]
fn a_log_that_is_shown_next_speaks_for_its_check() {
    let logged = ("pytest > t.log 2>&1", "");
    let handoff = after(logged, &[("sleep 1; tail -30 t.log", PYTEST)]);
    assert_has(&handoff, &["fix `tests/a.py::test_a` and 1 other"]);
    assert_eq!(handoff.matches("Tests FAILED").count(), 1);
    assert_has(
        &after(logged, &[("tail -1 t.log", PASSED)]),
        &["Tests FAILED"],
    );

    let sandbox = Sandbox::new();
    let mut claude = Claude::new(&sandbox, "s1");
    let numbered = String::from_iter(
        (1..)
            .zip(PYTEST.lines())
            .map(|(n, it)| format!("{n:6}\t{it}\n")),
    );
    let started =
        "Command running in background with ID: b1. Output is being written to: /tmp/b1.output";
    claude
        .user("Fix the tests")
        .shell("pytest", 0, started)
        .read("/tmp/b1.output", &numbered);
    assert_has(
        &sandbox.handoff(&[]),
        &["Tests FAILED", "tests/b.py::test_b"],
    );
    // After an edit, the log is about other code.
    claude
        .edit("a.py", "1", "2")
        .shell("cat /tmp/b1.output", 0, PASSED);
    assert_has(&sandbox.handoff(&[]), &["Tests FAILED"]);
}

#[test]
fn an_error_behind_a_pipe_is_open_until_the_command_succeeds() {
    let crash = "Traceback (most recent call last):\n  File \"run.py\", line 1\nKeyError: 'vat'\n";
    let crashed = ("python run.py 2>&1 | tail -20", crash);
    assert_has(
        &after(("true", ""), &[crashed]),
        &["Unresolved (#4)", "KeyError: 'vat'"],
    );
    for later in [
        &[crashed, ("python run.py", "")][..],
        &[("docker logs web 2>&1 | tail", crash)],
    ] {
        assert_lacks(&after(("ls", ""), later), &["Unresolved"]);
    }
}

#[test]
fn an_error_is_cleared_by_another_try_but_not_by_skipping_the_hooks() {
    for (failed, mended) in [
        ("git push", "git push -u origin main"),
        ("cargo fmt --check", "cargo fmt"),
        ("ruff check .", "ruff check --fix ."),
    ] {
        assert_lacks(
            &after((failed, "no\n"), &[(mended, "")]),
            &["Unresolved", "FAILED"],
        );
    }
    let skipped = after(
        ("git commit -m a", PYTEST),
        &[("git commit --no-verify -m a", "")],
    );
    assert_has(
        &skipped,
        &["repeated with `--no-verify`", "tests/b.py::test_b"],
    );
}

#[test]
fn a_pass_in_a_sibling_folder_casts_no_doubt_on_a_failure() {
    let handoff = after(
        ("cd /srv/api && pytest", PYTEST),
        &[("cd /srv/web && pytest", PASSED)],
    );
    assert_has(&handoff, &["Next: fix"]);
}

#[test]
fn thanks_are_not_the_latest_request() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(&sandbox, "s1");
    claude
        .user("Add a cache")
        .say("Added.")
        .user("Use SQLite")
        .say("Done.")
        .user("Great, thanks!");
    assert_has(&sandbox.handoff(&[]), &["#3, the latest request"]);
}

#[test]
fn a_rerun_that_shows_less_still_drops_what_it_got_past() {
    let second = "FAILED tests/b.py::test_b - no\n1 failed, 1 passed in 0.10s\n";
    assert_lacks(
        &after(("pytest", PYTEST), &[("pytest -x | cat", second)]),
        &["test_a"],
    );
    let unloaded = "ERROR tests/b.py - No module named vat\n1 error in 0.10s\n";
    assert_lacks(
        &after(("pytest", unloaded), &[("pytest -x | cat", second)]),
        &["No module"],
    );
}

#[test]
fn a_log_speaks_only_for_a_run_that_told_nothing_and_only_by_itself() {
    for steps in [
        [("pytest > t.log", ""), ("cat t.log", PYTEST)],
        [("pytest >> t.log; true", ""), ("cat t.log", PYTEST)],
        [("pytest > t.log; true", ""), ("cat t.log.old", PYTEST)],
        [
            ("pytest > t.log; true", ""),
            ("tail before.log t.log", PYTEST),
        ],
        [
            ("pytest > t.log; true", ""),
            ("git stash pop && cat t.log", PYTEST),
        ],
    ] {
        assert_lacks(&after(("ls", ""), &steps), &["FAILED"]);
    }
    let picked = [
        ("pytest > t.log; true", ""),
        ("grep -m1 passed t.log", PASSED),
    ];
    assert_has(&after(("ls", ""), &picked), &["Next: find out whether"]);
    let searched = ("grep test_a t.log", "FAILED tests/a.py::test_a - no\n");
    assert_has(
        &after(("pytest | tee t.log", PYTEST), &[searched]),
        &["tests/b.py::test_b"],
    );
}

#[test]
fn an_error_is_not_cleared_by_a_filters_success_or_by_another_aim() {
    for (failed, other) in [
        ("python m.py", "python m.py 2>&1 | grep -i error"),
        ("git push", "grep -rn 'git push' README.md"),
        ("git push origin main", "git push fork main"),
    ] {
        assert_has(&after((failed, "no\n"), &[(other, "")]), &["Unresolved"]);
    }
}
