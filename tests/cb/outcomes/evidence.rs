//! How the output, the exit code and the command line are weighed.

use super::{read, sample};

const CARGO_OK: &str =
    "running 2 tests\ntest result: ok. 2 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out\n";
const CARGO_NONE: &str =
    "running 0 tests\ntest result: ok. 0 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out\n";
const GO_OK: &str = "ok  \tshop\t0.002s\n";

#[track_caller]
fn all_give(expected: &str, cases: &[(&str, i32, &str)]) {
    for &(command, exit_code, output) in cases {
        let found = read(command, Some(exit_code), output);
        assert!(found.starts_with(expected), "{command}: {found}");
    }
}

#[test]
fn a_shown_result_passes_whatever_the_pipe_returns() {
    all_give(
        "Tests Passed: 2 passed",
        &[
            ("cargo test 2>&1 | tail -5", 0, CARGO_OK),
            ("cargo test | head -50", 0, CARGO_OK),
            ("cargo test | grep 'test result'", 0, CARGO_OK),
            ("cargo test && git push", 128, CARGO_OK),
            (
                "pytest -s | tail",
                0,
                "a.c:1:1: error: expected by this test\n2 passed, 1 warning in 0.10s",
            ),
            (
                "python test_cart.py; true",
                0,
                "Ran 2 tests in 0.001s\n\nOK\n",
            ),
            ("yarn test | tail", 0, "Tests:       2 passed, 2 total\n"),
            (
                "npm t | tail",
                0,
                " Test Files  1 passed (1)\n      Tests  2 passed (2)\n",
            ),
            ("node --test | tail", 0, "# tests 2\n# pass 2\n# fail 0\n"),
            (
                "mvn package | tail",
                0,
                "[INFO] Tests run: 2, Failures: 0, Errors: 0, Skipped: 0\n",
            ),
            ("rspec | tail", 0, "2 examples, 0 failures\n"),
            (
                "dotnet test | tail",
                0,
                "Test run summary: Passed!\n  total: 2\n  failed: 0\n  succeeded: 2\n",
            ),
        ],
    );
    all_give(
        "Tests Passed: no failures",
        &[
            ("go test ./... | tail -1", 0, GO_OK),
            ("cargo test 2>&1 | tail -2", 0, CARGO_NONE),
            (
                "./gradlew test | tail -2",
                0,
                "BUILD SUCCESSFUL in 2s\n3 actionable tasks: 1 executed\n",
            ),
            ("make test > /dev/null && echo fine", 0, "fine"),
            ("cat old.log; cargo test -q", 0, &sample("cargo")),
        ],
    );
    all_give(
        "Build Passed",
        &[
            ("npx tsc --noEmit | head", 0, ""),
            (
                "cargo clippy 2>&1 | tail -1",
                0,
                "    Finished `dev` profile in 0.1s\n",
            ),
            (
                "cargo test --no-run",
                0,
                "warning: unused\n --> src/a.rs:1:1\n",
            ),
        ],
    );
}

#[test]
fn what_is_hidden_is_not_guessed() {
    all_give(
        "Tests Interrupted",
        &[
            ("cargo test | head -2", 0, CARGO_OK),
            ("cargo test rounds | tail -2", 0, CARGO_NONE),
            (
                "timeout 9 cargo test | tail",
                0,
                &format!("{CARGO_OK}running 5 tests\n"),
            ),
            ("go test ./... | grep ok", 0, GO_OK),
            ("pytest | grep FAIL", 1, ""),
            ("pytest > log 2>&1 &", 0, ""),
            ("npm test > log; echo done", 0, "done"),
        ],
    );
    all_give(
        "Build Interrupted: result unknown",
        &[
            (
                "cargo build 2>&1 | head -1",
                0,
                "   Compiling shop v0.1.0\n",
            ),
            ("tsc > log || true", 0, ""),
        ],
    );
}

#[test]
fn a_timeout_or_a_kill_interrupts() {
    all_give(
        "Tests Interrupted",
        &[
            ("timeout 60 cargo test", 124, CARGO_OK),
            ("npm test", 137, ""),
            ("pytest", 1, "Command timed out after 2m 0.0s\ntest_a.py .."),
            (
                "pytest",
                2,
                "!!!!! KeyboardInterrupt !!!!!\n=== 3 passed in 9.00s ===\n",
            ),
            (
                "go test",
                1,
                "panic: test timed out after 1s\n\trunning tests:\n\t\tTestSlow (1s)\n\nFAIL\tshop\t1.0s\n",
            ),
        ],
    );
}

#[test]
fn running_no_tests_is_no_pass() {
    all_give(
        "Tests Skipped",
        &[
            ("cargo test nothing", 0, CARGO_NONE),
            ("pytest -k nothing", 5, "=== 3 deselected in 0.01s ===\n"),
            (
                "python -m unittest",
                5,
                "Ran 0 tests in 0.000s\n\nNO TESTS RAN\n",
            ),
            (
                "go test -run Nope",
                0,
                "ok  \tshop\t0.002s [no tests to run]\n",
            ),
            ("npm test", 1, "No tests found, exiting with code 1\n"),
            (
                "cargo nextest run nope",
                4,
                "Summary [ 0.0s] 0 tests run: 0 passed, 3 skipped\nerror: no tests to run\n",
            ),
            (
                "gradle test",
                0,
                "> Task :test NO-SOURCE\nBUILD SUCCESSFUL in 1s\n",
            ),
            ("rspec", 0, "0 examples, 0 failures\n"),
        ],
    );
}

#[test]
fn a_failure_outside_the_tests_fails_the_run() {
    all_give(
        "Tests Failed: 2 passed; ",
        &[
            (
                "pytest --cov",
                1,
                "FAIL Required test coverage of 90% not reached.\n2 passed in 0.10s\n",
            ),
            (
                "cargo test && cargo clippy",
                101,
                &format!("{CARGO_OK}{}", sample("rustc")),
            ),
            (
                "npx jest | tail",
                0,
                "Test Suites: 1 failed, 1 passed, 2 total\nTests:       2 passed, 2 total\n",
            ),
        ],
    );
    all_give(
        "Tests Failed: exit code 127\n  pytest => sh: pytest: not found",
        &[("pytest", 127, "sh: pytest: not found\n")],
    );
    let overflow = "running 1 test\n\nthread 'deep' has overflowed its stack\nfatal runtime error: stack overflow\n";
    all_give(
        "Tests Failed: at least 1 failed\n  deep => ",
        &[("cargo test", 101, overflow)],
    );
}

#[test]
fn showing_a_log_is_no_run() {
    let log = sample("cargo");
    for command in [
        "cat old.log",
        "grep -r 'cargo test' .",
        "git show HEAD:test.log",
        "echo cargo test",
        "/bin/cat test.log",
        "./setup.sh && tail old.log",
        "cat <<EOF\ncargo test\nEOF",
        "git commit -m 'run pytest'",
        "python -c 'print(log)'",
        "docker exec app cat test.log",
        "pytest --collect-only",
        "npm install jest",
        "which pytest",
        "",
    ] {
        assert_eq!(read(command, Some(0), &log), "no check", "{command}");
    }
    assert_eq!(
        read("./deploy.sh", Some(1), "error: no such host"),
        "no check"
    );
}

#[test]
fn an_echoed_exit_code_is_the_checks_own() {
    let logged = "pytest -q > out.log 2>&1; echo \"exit=$?\"";
    all_give(
        "Tests Passed",
        &[
            (logged, 0, "exit=0"),
            ("pytest > log\necho $?; tail log", 0, "0\n..."),
        ],
    );
    all_give(
        "Tests Failed: exit code 2",
        &[
            (logged, 0, "exit=2"),
            ("pytest | tail -1; echo rc=${PIPESTATUS[0]}", 0, "x\nrc=2"),
        ],
    );
    all_give(
        "Tests Interrupted: result unknown",
        &[
            ("pytest | grep x; echo exit=$?", 0, "exit=0"),
            ("pytest > log; ls; echo exit=$?", 0, "exit=0"),
            (logged, 0, "exit=0\nexit=1"),
        ],
    );
}

#[test]
fn a_success_that_shows_no_test_says_so() {
    all_give(
        "Tests Skipped",
        &[("make test", 0, "make: 'test' is up to date.\n")],
    );
    all_give(
        "Tests Passed: it printed nothing",
        &[("python3 test_cart.py", 0, "")],
    );
}

#[test]
fn nodes_comparison_keeps_the_values_that_differ() {
    let output = "✖ adds (1ms)\n  Expected values to be equal:\n  + actual - expected\n\n    {\n  +   a: 2\n  -   a: 1\n    }\nℹ fail 1\n";
    let found = read("node --test", Some(1), output);
    assert!(found.ends_with("equal: / +   a: 2 / -   a: 1"), "{found}");
}
