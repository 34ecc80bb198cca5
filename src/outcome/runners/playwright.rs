//! Playwright.

use std::collections::HashMap;

use super::javascript::is_source;
use crate::outcome::findings::{Findings, Line, after_number, each, texts, under};

pub fn read(lines: &[Line], found: &mut Findings) {
    // A flaky test is explained too, and only the counts at the end tell which failed.
    let mut explained = HashMap::new();
    let mut has_seen_gap = false;
    for (line, below) in each(lines) {
        has_seen_gap |= line.text.is_empty();
        if line.indent != 2 {
            continue;
        }
        let listed = || under(line, below).map_while(title);
        match after_number(line.text, " ") {
            Some("failed") if listed().next().is_some() => {
                found.count_numbers_first(line.text);
                for name in listed() {
                    let message = explained.remove(name).into_iter().flatten();
                    found
                        .failures
                        .add(name, message.take_while(|text: &&str| !is_source(text)));
                }
            }
            Some("skipped") if texts(below).take(2).any(is_passes) => {
                found.count_numbers_first(line.text);
            }
            Some(_) if is_passes(line.text) => {
                found.count_numbers_first(line.text);
                // The counts follow an empty line, so without one the failures may be cut off.
                found.piecemeal |= !has_seen_gap;
                found.independent |= !has_seen_gap;
            }
            Some(_) => {}
            None => {
                let name = after_number(line.text, ") ").and_then(title);
                explained.extend(name.map(|name| (name, under(line, below))));
            }
        }
    }
}

fn title(text: &str) -> Option<&str> {
    text.contains(" › ")
        .then(|| text.trim_end_matches([' ', '─']))
}

/// Tells `3 passed (1.2s)`.
fn is_passes(text: &str) -> bool {
    let time = after_number(text, " passed (").and_then(|rest| rest.strip_suffix(')'));
    time.is_some_and(|time| time.ends_with(['s', 'm', 'h']))
}
