//! `cargo test` and nextest.

use std::collections::HashMap;

use crate::outcome::findings::{Findings, Line, after_number, each, starts_with_any, texts};

pub fn read(lines: &[Line], found: &mut Findings) {
    let mut failed = Vec::new();
    let mut messages = HashMap::new();
    // The test whose captured output is being shown.
    let mut shown = None;
    // Nextest quotes the output of each failed test's own run, counts included.
    let mut quoting = false;
    let mut running = false;
    for (at, (Line { indent, text, .. }, below)) in each(lines).enumerate() {
        if let Some(name) = nextest_failure(text) {
            failed.push(name);
            (shown, quoting) = (Some(name), true);
        } else if let Some(counts) = text
            .strip_prefix("Summary [")
            .and_then(|it| it.split_once(" run: "))
        {
            found.count_numbers_first(counts.1);
            quoting = false;
        } else if let Some((thread, _)) = text
            .strip_prefix("thread '")
            .and_then(|it| it.split_once('\''))
        {
            let own_line = usize::from(text.ends_with(':'));
            messages
                .entry(shown.unwrap_or(thread))
                .or_insert(at + own_line);
        } else if let Some(name) = shown.filter(|_| is_other_message(text)) {
            messages.entry(name).or_insert(at);
        } else if quoting || indent > 0 {
            continue;
        } else if let Some(result) = text.strip_prefix("test result: ") {
            found.count_numbers_first(result);
            (found.piecemeal, running, shown) = (true, false, None);
        } else if let Some(count) = text.strip_prefix("running ") {
            running |= matches!(after_number(count, " test"), Some("" | "s"));
        } else if let Some(name) = libtest_failure(text) {
            failed.push(name);
        } else if let Some(name) = text.strip_circumfix("---- ", " stdout ----") {
            failed.push(name);
            shown = Some(name);
        } else if text == "failures:" {
            let listed = below.iter().take_while(|line| line.indent == 4);
            failed.extend(listed.map(|line| line.text));
            shown = None;
        } else if let Some(error) = text.strip_prefix("error: ") {
            let endings = ["test failed", "doctest failed", "test run failed"];
            found.broken |= starts_with_any(error, &endings)
                || text.ends_with(" target failed:")
                || text.ends_with(" targets failed:");
        }
    }
    found.unfinished |= running;
    // A test that overflows its stack ends the process before it can be listed.
    let overflowed = |at: &usize| {
        lines
            .get(*at)
            .is_some_and(|it| it.text.ends_with("its stack"))
    };
    if running {
        failed.extend(
            messages
                .iter()
                .filter(|(_, at)| overflowed(at))
                .map(|(name, _)| *name)
                .min(),
        );
    }
    for name in failed {
        let from = messages.get(name).map_or(&[][..], |&at| &lines[at..]);
        let ends = |text: &str| {
            text.is_empty() || starts_with_any(text, &["note: run with", "stack backtrace:"])
        };
        found
            .failures
            .add(name, texts(from).take_while(|text| !ends(text)));
        let heading = messages
            .get(name)
            .and_then(|at| lines.get(at.checked_sub(1)?));
        let place = heading.and_then(|it| it.text.split_once(" panicked at ")?.1.strip_suffix(':'));
        found.failures.locate(name, place);
    }
}

fn is_other_message(text: &str) -> bool {
    starts_with_any(text, &["Error: ", "error[", "note: test did not panic"])
}

fn libtest_failure(text: &str) -> Option<&str> {
    let rest = text.strip_suffix(" FAILED")?;
    let name = rest
        .strip_suffix(" ---")
        .or_else(|| rest.strip_circumfix("test ", " ..."))?;
    Some(name.trim_end_matches(" - should panic"))
}

/// Reads `FAIL [   0.011s] (1/3) shop cart::parses`.
fn nextest_failure(text: &str) -> Option<&str> {
    let statuses = [
        "FAIL [",
        "TIMEOUT [",
        "SIGSEGV [",
        "SIGABRT [",
        "ABORT [",
        "LEAK-FAIL [",
    ];
    if !starts_with_any(text, &statuses) {
        return None;
    }
    let (_, name) = text.split_once("s] ")?;
    let numbered = name
        .strip_prefix('(')
        .and_then(|rest| rest.split_once(") "));
    Some(numbered.map_or(name, |(_, name)| name).trim_start())
}
