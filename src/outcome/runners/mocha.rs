//! Mocha.

use super::javascript::is_source;
use crate::outcome::findings::{Findings, Line, after_number, each, texts, under};

pub fn read(lines: &[Line], found: &mut Findings) {
    let (mut has_passes, mut has_failures) = (false, false);
    for (line, below) in each(lines).filter(|(line, _)| line.indent == 2) {
        let lists_failures = || texts(below).take(2).any(|text| text.starts_with("1) "));
        match (after_number(line.text, " "), after_number(line.text, ") ")) {
            (Some(kind), _) if kind.starts_with("passing (") => {
                found.count_numbers_first(line.text);
                // The failures are counted last.
                (has_passes, found.piecemeal) = (true, true);
            }
            (Some("pending"), _) if has_passes => found.count_numbers_first(line.text),
            (Some("failing"), _) if has_passes || lists_failures() => {
                found.count_numbers_first(line.text);
                has_failures = true;
            }
            // The title goes on over a line for each suite, up to a colon.
            (_, Some(first)) if has_failures => {
                let mut body = [first].into_iter().chain(under(line, below));
                let mut title = Vec::new();
                for part in body.by_ref() {
                    title.push(part.trim_suffix(':'));
                    if part.ends_with(':') {
                        break;
                    }
                }
                let message = body.filter(|text| *text != "+ expected - actual");
                let message = message.take_while(|text| !is_source(text));
                found.failures.add(&title.join(" › "), message);
            }
            _ => {}
        }
    }
}
