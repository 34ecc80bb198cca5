//! Keeps a handoff text for agents that replace `@path` in a prompt with that file's contents.
//!
//! Left alone, `@.env` in a quoted message or a tool's output would send the file to the model.

use crate::redact::Redacted;

const NOTE: &str = "cb put a backslash before each at sign that would attach a file here. Leave it out when you copy text.\n";

/// Puts a backslash before each `@` for which `is_mention(text before, text after)` holds, and
/// says so below the handoff's first line.
pub fn escape_mentions(handoff: &Redacted, is_mention: fn(&str, &str) -> bool) -> Redacted {
    let mut escaped = Redacted::default();
    let mut done = 0;
    for (at, _) in handoff.match_indices('@') {
        if is_mention(&handoff[..at], &handoff[at + 1..]) {
            escaped.push(handoff.slice(done..at));
            escaped.push("\\");
            done = at;
        }
    }
    if escaped.is_empty() {
        return handoff.clone();
    }
    escaped.push(handoff.slice(done..handoff.len()));
    let second_line = escaped.find('\n').map_or(0, |end| end + 1);
    let (head, rest) = (
        escaped.slice(0..second_line),
        escaped.slice(second_line..escaped.len()),
    );
    Redacted::join([head, rest], NOTE)
}
