//! Finds a query's terms in a text, and cuts a long text down to the places that hold them.

use std::ops::Range;

use super::analyse::{self, Role, Style};
use super::chunk;
use crate::redact::Redacted;

/// The most bytes that are shown on either side of a match.
const MARGIN: usize = 300;

/// A word that yields one of the terms that were looked for.
pub struct Match {
    pub span: Range<usize>,
    /// That term's place among them.
    pub term: usize,
    pub position: u32,
}

/// Lists the matches in a text, in order. Those in one word, or in one run of characters, overlap.
pub fn matches(text: &str, terms: &[String]) -> Vec<Match> {
    // A stem starts as its word does, which spares stemming most words.
    let mut is_initial = [false; 256];
    for term in terms {
        is_initial[usize::from(term.as_bytes().first().copied().unwrap_or(0))] = true;
    }
    let (mut found, mut position) = (Vec::new(), 0);
    analyse::scan(text, Style::Bulk, |span, role| {
        let word = &text[span.clone()];
        let is_plain = word.bytes().skip(1).all(|byte| byte.is_ascii_lowercase());
        let initial = word.as_bytes()[0].to_ascii_lowercase();
        if is_plain && initial.is_ascii_alphanumeric() && !is_initial[usize::from(initial)] {
            position += u32::from(!analyse::is_stop_word(&word.to_ascii_lowercase()));
            return;
        }
        analyse::expand(word, role, |text, role| {
            position += u32::from(role == Role::Word);
            if let Some(term) = terms.iter().position(|wanted| wanted == text) {
                found.push(Match {
                    span: span.clone(),
                    term,
                    position,
                });
            }
        });
    });
    found
}

/// Returns a text whole if it has at most `most` characters, else windows around its matches,
/// with `…` at the cuts. Also returns how many lines it passes over at the start.
pub fn excerpt(text: &Redacted, terms: &[String], most: usize) -> (Redacted, usize) {
    if text.len() <= most || text.chars().count() <= most {
        return (text.clone(), 0);
    }
    let mut excerpt = Redacted::default();
    let mut shown = 0;
    let windows = windows(text, terms, most);
    let passed = chunk::line_at(text, windows[0].start) - 1;
    for window in windows {
        if window.start > shown {
            excerpt.push(if shown == 0 { "…" } else { "…\n…" });
        }
        excerpt.push(text.slice(window.start.max(shown)..window.end));
        shown = window.end;
    }
    excerpt.push(if shown < text.len() { "…" } else { "" });
    (excerpt, passed)
}

/// Chooses the windows that show the most different terms, and returns them in order.
fn windows(text: &str, terms: &[String], most: usize) -> Vec<Range<usize>> {
    const CUT_MARKS: usize = 4;
    let room = most.saturating_sub(CUT_MARKS);
    let width = room.min(2 * MARGIN);
    let mut left = matches(text, terms);
    let mut windows = Vec::new();
    let mut is_shown = vec![false; terms.len()];
    while !left.is_empty() && (windows.len() + 1) * (width + CUT_MARKS) <= most {
        let group = |first: usize| {
            let reach = left[first].span.start + width * 2 / 3;
            &left[first
                ..first + 1 + left[first + 1..].partition_point(|found| found.span.end <= reach)]
        };
        let worth = |first: &usize| {
            let mut held: Vec<usize> = group(*first).iter().map(|found| found.term).collect();
            held.sort_unstable();
            held.dedup();
            (
                held.iter().filter(|&&term| !is_shown[term]).count(),
                held.len(),
            )
        };
        let best = group((0..left.len()).rev().max_by_key(worth).unwrap_or(0));
        let core = best[0].span.start..best[best.len() - 1].span.end;
        best.iter().for_each(|found| is_shown[found.term] = true);
        let window = around(text, core, width);
        left.retain(|found| found.span.start >= window.end || found.span.end < window.start);
        windows.push(window);
    }
    if windows.is_empty() {
        windows.push(around(text, 0..0, room));
    }
    windows.sort_by_key(|window| window.start);
    windows.dedup_by(|later, earlier| later.end <= earlier.end);
    windows
}

/// Widens `core` to about `width` bytes, ending between words where it can.
fn around(text: &str, core: Range<usize>, width: usize) -> Range<usize> {
    let margin = width.saturating_sub(core.len()) / 2;
    let mut start = text.ceil_char_boundary(core.start.saturating_sub(margin));
    let mut end = text.floor_char_boundary(start + width);
    if start > 0 {
        let before = &text[start..core.start];
        start += before
            .find('\n')
            .or(before.find(' '))
            .map_or(0, |at| at + 1);
    }
    if core.end < end && end < text.len() {
        end = (text[core.end..end].rfind([' ', '\n'])).map_or(end, |at| core.end + at);
    }
    start..end
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::redact::{Level, Redactor};

    fn cut(text: &str, most: usize) -> String {
        let text = Redactor::new(Level::Off, Vec::new()).text(text);
        excerpt(&text, &["alpha".into(), "omega".into()], most)
            .0
            .into_string()
    }

    #[test]
    fn windows_show_each_term_before_repeats_of_one() {
        let filler = "und so weiter ".repeat(100);
        let text = format!("{filler}alpha {filler}alpha {filler}alpha {filler}omega {filler}");
        let excerpt = cut(&text, 1_500);
        let count = |part| excerpt.matches(part).count();
        assert_eq!((count("alpha"), count("omega"), count("…")), (1, 1, 4));
    }

    #[test]
    fn an_excerpt_never_passes_its_limit() {
        let text = "é alpha üüü omega_omega_omega ".repeat(80);
        for most in (1..40).chain([700, 1_500]) {
            assert!(cut(&text, most).chars().count() <= most, "{most}");
        }
    }
}
