//! Each tool's failing output, whole and as pipes and terminals change it.

use context_bridge::outcome::{Outcome, report};

use super::{read, sample};
use crate::support::assert_has;

const RUNS: &[(&str, &str)] = &[
    ("cargo", "cargo test"),
    ("cargo-q", "cargo +nightly test -q"),
    ("nextest", "cargo nextest run"),
    ("rustc", "cargo test"),
    ("pytest", "uv run python -m pytest"),
    ("pytest-collect", ".venv/bin/pytest -q"),
    ("unittest", "python3 -m unittest"),
    ("go", "go test ./..."),
    ("go-v", "go test -v"),
    ("go-build", "go test ./..."),
    ("go-mixed", "go test ./..."),
    ("jest", "npx jest"),
    ("vitest", "pnpm vitest run"),
    ("mocha", "npx mocha"),
    ("playwright", "npx playwright test"),
    ("node-spec", "node --test"),
    ("node-tap", "node --test"),
    ("maven", "./mvnw -B verify"),
    ("gradle", "./gradlew test"),
    ("dotnet", "dotnet test"),
    ("rspec", "bundle exec rspec"),
    ("mypy", "mypy ."),
    ("ruff", "ruff check"),
    ("eslint", "npm run lint"),
];

#[test]
fn every_tool_gives_its_counts_names_and_messages() {
    let reports = RUNS
        .iter()
        .map(|(name, command)| format!("{name}: {}\n", read(command, Some(1), &sample(name))));
    insta::assert_snapshot!(reports.collect::<String>());
}

#[test]
fn colours_line_ends_and_wrappers_change_nothing() {
    for (name, command) in RUNS {
        let output = sample(name);
        let expected = read(command, Some(1), &output);
        let coloured: String = output
            .lines()
            .map(|line| format!("\x1b[1;31m{line}\x1b[0m\r\n"))
            .collect();
        assert_eq!(read(command, Some(1), &coloured), expected);
        for wrapped in [
            "{} 2>&1 | cat",
            "bash -lc 'cd app && {}' || true",
            "{} > log 2>&1; cat log",
        ] {
            assert_eq!(
                read(&wrapped.replace("{}", command), Some(0), &output),
                expected
            );
        }
        if expected.starts_with("Tests") && !expected.contains("did not build") {
            for script in [
                "make check",
                "npm run ci",
                "./ci.sh",
                "docker compose run app bin/go",
            ] {
                assert_eq!(read(script, Some(2), &output), expected, "{script}");
            }
        }
    }
}

#[test]
fn no_cut_of_a_failing_run_passes() {
    for (name, command) in RUNS {
        let output = sample(name);
        let lines: Vec<_> = output.split_inclusive('\n').collect();
        for kept in 1..=lines.len() {
            for (filter, part) in [
                ("head", &lines[..kept]),
                ("tail", &lines[lines.len() - kept..]),
            ] {
                let command = format!("{command} 2>&1 | {filter} -n {kept}");
                let outcome = report(&command, Some(0), &part.concat()).unwrap().outcome;
                assert!(
                    matches!(outcome, Outcome::Failed | Outcome::Interrupted),
                    "{name}: {command}"
                );
            }
        }
    }
}

#[test]
fn grep_still_names_the_failing_tests() {
    for (name, command) in RUNS.iter().filter(|(name, _)| {
        [
            "cargo", "nextest", "pytest", "unittest", "go", "vitest", "maven", "gradle",
        ]
        .contains(name)
    }) {
        let output = sample(name);
        let matching = output
            .lines()
            .zip(1..)
            .filter(|(line, _)| line.contains("FAIL"));
        let numbered: String = matching
            .map(|(line, number)| format!("{number}:{line}\n"))
            .collect();
        let found = read(&format!("{command} | grep -n FAIL"), Some(0), &numbered);
        assert!(
            found.starts_with("Tests Failed") && found.to_lowercase().contains("rounds"),
            "{found}"
        );
    }
}

#[test]
fn compilers_give_each_errors_place() {
    for (place, rest) in [
        ("src/a.ts(1,5)", ": error TS2322: Type 'string' is wrong."),
        ("src/a.ts:1:5", " - error TS2322: Type 'string' is wrong."),
        ("my app/cart.c:3:1", ": fatal error: tax.h: No such file"),
        (r"C:\shop\Cart.cs(9,17)", ": error CS1002: ; expected"),
        ("Cart.java:2", ": error: cannot find symbol"),
        ("cart.py:9:1", ": F401 'os' imported but unused"),
    ] {
        let output = format!("b.c:1:1: warning: unused\n{place}{rest}\n");
        let message = rest.trim_start_matches([':', ' ', '-']);
        assert_eq!(
            read("make | tail", Some(0), &output),
            format!("Build Failed: 1 error\n  {place} => {message}")
        );
    }
}

#[test]
fn failures_are_capped_and_cut_only_between_words() {
    let line = |n| format!("FAILED a.py::test_{n} - bad key {}\n", "k".repeat(300));
    let output = (0..80).map(line).collect::<String>() + "80 failed in 1.00s";
    let report = report("pytest", Some(1), &output).unwrap();
    assert_eq!((&*report.summary, report.failures.len()), ("80 failed", 50));
    assert_eq!(report.failures[0].message, "bad key …");
}

#[test]
fn a_workspaces_mixed_lines_are_read_by_their_package() {
    assert_eq!(
        read("pnpm test 2>&1 | tail -60", Some(0), &sample("pnpm")),
        "Tests Failed: 1 failed, 1 passed\n  src/api.test.js > api > api total (packages/api) \
         => AssertionError: expected 1 to be 2 // Object.is equality / - 2 / + 1"
    );
    let both = read("npm test", Some(1), &sample("turbo"));
    assert_has(
        &both,
        &[
            "2 failed, 2 passed",
            "api total (@a/api)",
            "web total (@a/web)",
        ],
    );
}

#[test]
fn neither_a_flaky_test_nor_printed_counts_are_failures() {
    let flaky = sample("playwright").replace("1 failed", "1 flaky");
    assert_eq!(
        read("npx playwright test", Some(0), &flaky),
        "Tests Passed: 1 passed"
    );
    let printed = "Import summary:\n  8 passed\n  2 failed\n  3 failing\n.\n1 passed in 0.10s\n";
    assert_eq!(
        read("pytest -s", Some(0), printed),
        "Tests Passed: 1 passed"
    );
}
