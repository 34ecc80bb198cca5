//! Mocha, and Playwright, whose report is modelled on Mocha's.

use super::javascript::is_source;
use crate::outcome::findings::{Findings, Line, after_number, each, texts, under};

pub fn read(lines: &[Line], found: &mut Findings) {
    let mut is_after_counts = false;
    // Playwright's counts follow an empty line, so without one their start is cut off.
    let first_empty = texts(lines).position(str::is_empty).unwrap_or(lines.len());
    for (at, (line, below)) in each(lines)
        .enumerate()
        .filter(|(_, (line, _))| line.indent == 2)
    {
        let counted = after_number(line.text, " ").map(|rest| rest.split(" (").next());
        match (counted.flatten(), after_number(line.text, ") ")) {
            (Some(kind @ ("passing" | "failing" | "pending")), _) => {
                found.count_numbers_first(line.text);
                // Mocha counts the failures last, and Playwright first.
                found.piecemeal = true;
                is_after_counts |= kind == "failing";
            }
            (Some("passed" | "failed" | "skipped"), _) => {
                found.count_numbers_first(line.text);
                let is_cut = at < first_empty;
                found.piecemeal |= is_cut;
                found.independent |= is_cut;
            }
            (_, Some(title)) if title.contains(" › ") => {
                let message = under(line, below).take_while(|text| !is_source(text));
                found
                    .failures
                    .add(title.trim_end_matches([' ', '─']), message);
            }
            // The title goes on over a line for each suite, up to a colon.
            (_, Some(first)) if is_after_counts => {
                let mut body = [first].into_iter().chain(under(line, below));
                let mut title = Vec::new();
                for part in body.by_ref() {
                    title.push(part.trim_suffix(':'));
                    if part.ends_with(':') {
                        break;
                    }
                }
                let message = body.filter(|text| *text != "+ expected - actual");
                found.failures.add(
                    &title.join(" › "),
                    message.take_while(|text| !is_source(text)),
                );
            }
            _ => {}
        }
    }
}
