//! A telling name that no syntax ties to a value.

use std::ops::Range;

use super::cue::Cue;
use super::names::Holds;
use super::{candidates, nearby, spoken, tables};
use crate::redact::scan::Scan;
use crate::redact::shape::is_word_byte;

/// Reads the name as a word in a sentence, a command line or a table.
pub fn find(scan: &mut Scan, name: Range<usize>, holds: Holds) -> Option<usize> {
    // Code calls, indexes and lists its names; a sentence goes on after a space.
    let possessive = 2 * usize::from(scan.ahead(name.end, 2) == "'s");
    let after = scan.forward(name.end + possessive, 4, |b| b"*`\"':,?)]}".contains(&b));
    // PHP prints a value below its name.
    let after = if scan.ahead(after, 3) == "=>\n" {
        after + 2
    } else {
        after
    };
    if scan.before(name.start) == b'='
        || !b" \t\n|.\x7f\0".contains(&scan.byte(after)) && scan.before(after) != b','
    {
        return None;
    }
    if scan.strict {
        if let Some(end) = spoken::find(scan, &name, holds) {
            return Some(end);
        }
        tables::column(scan, &name, holds);
    }
    // The noun, and not the verb.
    let is_noun = || {
        let mut leads = ["the ", "my ", "new ", "old ", "db ", "and ", ", ", "/"].iter();
        scan.byte(name.end) != b' '
            || scan.ahead(name.end, 4) == " is "
            || leads.any(|lead| scan.lower[..name.start].ends_with(lead))
    };
    let cue = match &scan.lower[name.clone()] {
        "pass" => is_noun().then_some(Cue::Password)?,
        "pin" => return None,
        "creds" | "credential" | "credentials" => Cue::Password,
        _ if holds == Holds::Account => return None,
        _ => Cue::of(holds),
    };
    // Keys and tokens are spoken of all the time, mostly with no likely value in reach.
    let reach = name.start.saturating_sub(120)..scan.text.len().min(name.end + 160);
    if cue != Cue::Password {
        candidates::next(scan, reach)?;
    }
    (!is_in_call(scan, name.start)).then(|| nearby::find(scan, name, cue))?
}

/// Tells whether a place is among a call's arguments, and not inside a string there.
fn is_in_call(scan: &Scan, at: usize) -> bool {
    let open = scan.backward(at, 120, |b| !b"()\n".contains(&b));
    let quotes = scan.text[open..at].matches(['"', '\'', '`']);
    scan.before(open) == b'('
        && is_word_byte(scan.before(open - 1))
        && quotes.count().is_multiple_of(2)
}
