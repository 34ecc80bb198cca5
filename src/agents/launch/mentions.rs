//! Keeps a handoff text for agents that expand `@file` or `$skill`, even in a piped prompt.
//!
//! Left alone, `@.env` in a quoted message or a tool's output would send that file to the model.

use crate::redact::Redacted;

const NOTE: &str = "cb added a backslash wherever this text would have attached a file or a skill. Leave it out when you copy text.\n";

/// Puts a backslash before each `@` for which `is_mention(text before, text after)` holds.
pub fn escape_mentions(handoff: &Redacted, is_mention: fn(&str, &str) -> bool) -> Redacted {
    let signs = handoff.match_indices('@').map(|(at, _)| at);
    add_backslashes(
        handoff,
        signs.filter(|&at| is_mention(&handoff[..at], &handoff[at + 1..])),
    )
}

/// Puts a backslash at each of these ascending offsets, and says so below the first line.
pub fn add_backslashes(handoff: &Redacted, offsets: impl Iterator<Item = usize>) -> Redacted {
    let mut escaped = Redacted::default();
    let mut done = 0;
    for offset in offsets {
        escaped.push(handoff.slice(done..offset));
        escaped.push("\\");
        done = offset;
    }
    if escaped.is_empty() {
        return handoff.clone();
    }
    escaped.push(handoff.slice(done..handoff.len()));
    let second_line = escaped.find('\n').map_or(0, |end| end + 1);
    let halves = [0..second_line, second_line..escaped.len()];
    Redacted::join(halves.map(|half| escaped.slice(half)), NOTE)
}
