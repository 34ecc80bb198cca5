//! The errors of compilers, linters and type checkers.

use super::findings::{Failures, Line, after_number, each, starts_with_any, texts};

const FAILED: &[&str] = &[
    "error: could not compile",
    "BUILD FAILED",
    "[INFO] BUILD FAILURE",
    "Build FAILED",
    "Failed to compile",
    "make: *** ",
    "ninja: build stopped",
    "npm error Lifecycle script",
    "npm ERR! code ELIFECYCLE",
    "[ELIFECYCLE] ",
    "ELIFECYCLE",
    "[ERROR] Failed to execute goal",
];
const SUCCEEDED: &[&str] = &[
    "Finished `",
    "Finished dev ",
    "Finished release ",
    "BUILD SUCCESSFUL",
    "[INFO] BUILD SUCCESS",
    "Build succeeded",
    "All checks passed!",
    "Success: no issues found",
    "0 errors, ",
    "✓ built in ",
    "✓ Compiled successfully",
];

#[derive(Debug, Default)]
pub struct Diagnostics {
    /// The errors that name their place.
    pub errors: Failures,
    pub error_count: usize,
    /// Whether a tool said that the build failed.
    pub failed: bool,
    /// Whether a tool said that it succeeded.
    pub succeeded: bool,
}

pub fn read(lines: &[Line]) -> Diagnostics {
    let mut found = Diagnostics::default();
    let mut seen = std::collections::HashSet::new();
    // ESLint names a file once, above its problems.
    let mut heading = "";
    for (line, below) in each(lines) {
        let text = line.text;
        found.failed |= starts_with_any(text, FAILED);
        found.succeeded |= starts_with_any(text, SUCCEEDED);
        let error = match eslint(line) {
            Some((position, message)) => Some((format!("{heading}:{position}"), message)),
            None => with_arrow(text, below)
                .or_else(|| on_one_line(text))
                .map(|(place, message)| (place.to_owned(), message)),
        };
        if let Some((place, message)) = error {
            found.errors.add(&place, [message]);
            seen.insert((place, message));
        } else if line.indent == 0 {
            heading = text;
        }
    }
    found.error_count = seen.len();
    found
}

/// Reads a message above `--> place`, as rustc and Ruff print it.
fn with_arrow<'a>(text: &'a str, below: &'a [Line<'a>]) -> Option<(&'a str, &'a str)> {
    let place = below.first()?.text.strip_prefix("--> ")?;
    (text.starts_with("error") || starts_with_rule(text)).then_some((place, text))
}

/// Reads `3:26  error  message`.
fn eslint(line: Line<'_>) -> Option<(&str, &str)> {
    let rest = after_number(after_number(line.text, ":")?, " ")?;
    let position = line.text[..line.text.len() - rest.len()].trim_end();
    Some((
        position,
        rest.trim_start().strip_prefix("error ")?.trim_start(),
    ))
}

/// Reads `place: error: message` and its many relatives.
fn on_one_line(text: &str) -> Option<(&str, &str)> {
    let flagged = text
        .strip_prefix("[ERROR] ")
        .or_else(|| text.strip_prefix("e: "));
    let text = flagged.unwrap_or(text);
    let text = text.trim_prefix("vet: ");
    // Paths may hold spaces, so the place ends at the first word that ends in a position.
    let is_end = |&at: &usize| {
        text[..at]
            .trim_end_matches([':', ')', ']'])
            .ends_with(|c: char| c.is_ascii_digit())
    };
    let end = memchr::memchr_iter(b' ', text.as_bytes())
        .take(3)
        .find(is_end)?;
    let place = text[..end].trim_end_matches(':');
    let file = place.trim_end_matches(|c: char| c.is_ascii_digit() || ":,()[]".contains(c));
    let (_, extension) = file
        .rsplit_once('.')
        .filter(|_| place[file.len()..].starts_with([':', '(']))?;
    let message = text[end..].trim_start_matches([' ', '-']);
    let is_error = flagged.is_some()
        || starts_with_any(message, &["error", "fatal error"])
        || starts_with_rule(message)
        // Go states no severity. A test's log has no column.
        || (extension == "go" && place[file.len()..].matches(':').count() == 2);
    is_error.then_some((place, message))
}

/// Tells a linter's rule code, such as `F401`.
fn starts_with_rule(text: &str) -> bool {
    let number = text.trim_start_matches(|c: char| c.is_ascii_uppercase());
    number.len() < text.len()
        && after_number(number, "").is_some_and(|rest| rest.starts_with([' ', ':']))
}

/// Picks the lines that best explain a failure in a format that no reader knows.
pub fn likely_cause<'a>(lines: &'a [Line<'a>]) -> Vec<&'a str> {
    let written = texts(lines).filter(|text| !text.is_empty());
    let signs = [
        "rror:",
        "ERROR",
        "FAIL",
        "panic",
        "not found",
        "Exception",
        "undefined reference",
        "undefined symbol",
        "multiple definition",
    ];
    let is_cause = |text: &&str| signs.iter().any(|sign| text.contains(sign));
    let mut cause: Vec<_> = written.clone().filter(is_cause).take(3).collect();
    if cause.is_empty() {
        cause = written.collect();
        cause.drain(..cause.len().saturating_sub(3));
    }
    cause
}
