//! `go test`.

use std::collections::HashMap;

use crate::outcome::findings::{Findings, Line, each, starts_with_any, texts, under};

pub fn read(lines: &[Line], found: &mut Findings) {
    // With `-v`, a test's log follows its `=== RUN` line instead of its result.
    let mut logs: HashMap<&str, Vec<&str>> = HashMap::new();
    let mut running = None;
    // A package is named after its failures.
    let mut placed = found.failures.0.len();
    for (line, below) in each(lines) {
        let text = line.text;
        if starts_with_any(text, &["=== RUN ", "=== CONT ", "=== NAME "]) {
            running = text.split_whitespace().nth(2);
        } else if let Some((status, name)) = result(text) {
            running = None;
            let log = logs.remove(name).unwrap_or_default();
            let is_child = |text: &str| {
                result(text).is_some_and(|(its, child)| {
                    its == status
                        && child
                            .strip_prefix(name)
                            .is_some_and(|rest| rest.starts_with('/'))
                })
            };
            match status {
                _ if under(line, below).any(is_child) => {}
                "PASS" => found.passed += 1,
                "SKIP" => found.skipped += 1,
                _ => {
                    let panic = texts(below)
                        .take(1)
                        .filter(|text| text.starts_with("panic: "));
                    let own = under(line, below).take_while(|text| result(text).is_none());
                    let log: Vec<_> = panic.chain(log).chain(own).collect();
                    // Testify puts a stack trace before its message.
                    let error = log.iter().position(|text| text.starts_with("Error: "));
                    let message = log[error.unwrap_or(0)..].iter().copied();
                    found
                        .failures
                        .add(name, message.take_while(|text| !text.starts_with("Test: ")));
                    found.failed += 1;
                }
            }
        } else if let Some(name) = running.filter(|_| line.indent > 0) {
            logs.entry(name).or_default().push(text);
        } else if starts_with_any(text, &["ok  \t", "?   \t"]) {
            found.uncounted |= !text.ends_with(" to run]") && !text.ends_with("[no test files]");
            (found.concluded, found.piecemeal, running) = (true, true, None);
        } else if text.starts_with("FAIL\t") || (text == "FAIL" && found.piecemeal) {
            found.broken = true;
            found.has_unbuilt_part |= text.ends_with(" [build failed]");
            if let Some(package) = text.split(['\t', ' ']).nth(1) {
                found.failures.place_in(package, placed);
                placed = found.failures.0.len();
            }
        } else if text.starts_with("panic: test timed out") {
            found.aborted = true;
            let stuck = texts(below).skip(1).take_while(|text| !text.is_empty());
            for (name, _) in stuck.filter_map(|text| text.split_once(" (")) {
                found.failures.add(name, [text]);
            }
        }
    }
}

/// Reads `--- FAIL: TestName (0.00s)`.
fn result(text: &str) -> Option<(&str, &str)> {
    let (status, rest) = text.strip_prefix("--- ")?.split_once(": ")?;
    let (name, _) = rest.rsplit_once(" (")?;
    matches!(status, "PASS" | "FAIL" | "SKIP").then_some((status, name))
}
