//! Cuts the middle out of a text.

use super::count;
use crate::redact::Redacted;
use crate::safe;

const MASK_OPENING: &str = "[REDACTED:";
/// No mask is longer, in bytes.
const MASK_REACH: usize = 200;

/// Cuts a text to at most `tokens`, keeping its start and end, with a visible mark between.
///
/// The time depends on `tokens`, and hardly on the text's length.
pub fn shorten(text: &Redacted, tokens: usize) -> Redacted {
    let start = |bytes| &text[..text.floor_char_boundary(bytes)];
    if longest(text.len(), tokens, start) == text.len() {
        return text.clone();
    }
    // Joining can cost a token more than the parts, so the result itself is what is checked.
    let mut room = tokens.checked_sub(count(&mark(text.len(), true)));
    while let Some(tokens_kept) = room {
        let shortened = cut(text, tokens_kept);
        match count(&shortened).saturating_sub(tokens) {
            0 => return shortened,
            excess => room = tokens_kept.checked_sub(excess),
        }
    }
    Redacted::from(if tokens == 0 { "" } else { "…" })
}

fn cut(text: &Redacted, tokens: usize) -> Redacted {
    let start = |bytes| &text[..text.floor_char_boundary(bytes)];
    let head = trim_head(text, start(longest(text.len(), tokens / 2, start)).len());
    let rest = &text[head.len()..];
    let end = |bytes| &rest[rest.ceil_char_boundary(rest.len() - bytes)..];
    let kept = longest(rest.len(), tokens.saturating_sub(count(head)), end);
    let tail = trim_tail(rest, rest.len() - end(kept).len());

    let left_out = &rest[..rest.len() - tail.len()];
    let mark = mark(left_out.chars().count(), text.contains('\n'));
    safe!("{}{}{}", text.part(head), mark, text.part(tail))
}

fn mark(characters: usize, own_line: bool) -> Redacted {
    let gap = if own_line { "\n" } else { " " };
    safe!("{}[… {} characters left out …]{}", gap, characters, gap)
}

/// Finds about the most bytes, up to `limit`, for which `part` costs at most `tokens`.
fn longest<'a>(limit: usize, tokens: usize, part: impl Fn(usize) -> &'a str) -> usize {
    let fits = |bytes| count(part(bytes)) <= tokens;
    let (mut low, mut high) = (0, tokens.saturating_mul(5).max(1).min(limit));
    while fits(high) {
        if high == limit {
            return limit;
        }
        (low, high) = (high, high.saturating_mul(2).min(limit));
    }
    while high - low > 1 + low / 128 {
        let middle = low.midpoint(high);
        *if fits(middle) { &mut low } else { &mut high } = middle;
    }
    low
}

/// Ends the head at a line's end, else a word's, where that gives up at most a third of it.
fn trim_head(text: &str, end: usize) -> &str {
    let near = |at: &usize| end - at <= end / 3;
    let line = || text[..end].rfind('\n').filter(near);
    let word = || text[..end].rfind(char::is_whitespace).filter(near);
    let end = line().or_else(word).unwrap_or(end);
    text[..mask_around(text, end).map_or(end, |mask| mask.start)].trim_end()
}

/// Starts the tail likewise.
fn trim_tail(text: &str, start: usize) -> &str {
    let tail = &text[start..];
    let near = |at: &usize| *at <= tail.len() / 3;
    let line = || tail.find('\n').filter(near);
    let word = || tail.find(char::is_whitespace).filter(near);
    let start = start + line().or_else(word).unwrap_or(0);
    let tail = &text[mask_around(text, start).map_or(start, |mask| mask.end)..];
    tail.strip_prefix('\n').unwrap_or(tail.trim_start())
}

/// Returns the mask that a cut at `at` would split.
fn mask_around(text: &str, at: usize) -> Option<std::ops::Range<usize>> {
    let from = text.floor_char_boundary(at.saturating_sub(MASK_REACH));
    let to = text.floor_char_boundary(at + MASK_OPENING.len() - 1);
    let start = from + text[from..to].rfind(MASK_OPENING)?;
    let end = start + text[start..text.floor_char_boundary(start + MASK_REACH)].find(']')? + 1;
    (at < end).then_some(start..end)
}
