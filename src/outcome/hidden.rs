//! A command that is no check and failed, though the `| tail` after it gave exit code 0.

use super::PRINTERS;
use super::findings::starts_with_any;
use crate::shell::{self, Command};

const FILTERS: [&str; 4] = ["tail", "head", "tee", "cat"];
/// With one of these words, a command only asks, or shows what went wrong at some other time.
const VIEWERS: [&str; 11] = [
    "--version",
    "--help",
    "describe",
    "log",
    "logs",
    "journalctl",
    "dmesg",
    "show",
    "diff",
    "view",
    "echo",
];
/// What programs say last when they give up.
const LAST_WORDS: [&str; 6] = [
    "fatal: ",
    "error: ",
    "Error: ",
    "ERROR: ",
    "npm error ",
    "Node.js v",
];
/// How many lines at the end may hold the news, and are quoted.
const REACH: usize = 8;

/// Returns the lines that tell of the failure.
pub fn hidden_error(line: &str, output: &str) -> Option<String> {
    if !line.contains("2>&1 |") && !line.contains("|&") {
        return None;
    }
    // git follows an error with advice.
    let is_told = |text: &&str| !text.trim().is_empty() && !text.starts_with("hint:");
    let last: Vec<_> = output.lines().rev().filter(is_told).take(REACH).collect();
    let is_raised = last.first()?.split(':').next().is_some_and(|name| {
        !name.contains(' ') && (name.ends_with("Error") || name.ends_with("Exception"))
    });
    let gives_up = |text: &&str| starts_with_any(text, &LAST_WORDS);
    // git may add a few lines of its own after `fatal:`.
    let is_fatal = last.iter().any(|text| text.starts_with("fatal: "));
    if !(is_raised || is_fatal || last.first().is_some_and(gives_up)) {
        return None;
    }
    let commands = shell::split(line);
    let stages = shell::pipelines(&commands).next_back()?;
    let (program, filters) = stages.split_first()?;
    let is_filter = |each: &Command| FILTERS.contains(&each.program());
    let is_viewer = PRINTERS.contains(&program.program())
        || program.words.iter().any(|word| VIEWERS.contains(&&**word));
    if filters.is_empty() || !filters.iter().all(is_filter) || is_viewer {
        return None;
    }
    // Node prints a long stack and the error's fields below its message.
    let thrown = output
        .lines()
        .rfind(|text| !text.starts_with(' ') && text.contains("Error: "));
    Some(match thrown.filter(|_| last[0].starts_with("Node.js v")) {
        Some(message) => message.to_owned(),
        None => Vec::from_iter(last.into_iter().rev()).join("\n"),
    })
}
