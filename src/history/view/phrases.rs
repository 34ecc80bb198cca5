//! Small pieces of wording: quotations, times, counts and event numbers.

use std::ops::RangeInclusive;

use jiff::Timestamp;

use crate::redact::Redacted;
use crate::{bits, safe};

/// Puts `> ` before every line, and ends the last one.
pub fn quote(text: &Redacted) -> Redacted {
    // Searching for one character is many times faster, and the other line ends are rare.
    if text.is_ascii()
        || !['\u{85}', '\u{2028}', '\u{2029}']
            .iter()
            .any(|end| text.contains(*end))
    {
        return text.prefixed("> ", |text| {
            let (text, mut next) = (text.trim_end(), 0);
            let ends = bits::newlines(text.as_bytes())
                .into_iter()
                .chain((!text.is_empty()).then_some(text.len()));
            ends.map(move |end| &text[std::mem::replace(&mut next, end + 1)..end])
        });
    }
    text.prefixed("> ", |text| {
        text.trim_end()
            .split_terminator(['\n', '\u{85}', '\u{2028}', '\u{2029}'])
    })
}

/// Puts a text in a code fence that nothing in it can close.
pub fn fenced(text: &Redacted) -> Redacted {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = Redacted::join(std::iter::repeat_n("`", (longest_run + 1).max(3)), "");
    safe!(
        "{}\n{}\n{}\n",
        fence,
        text.part(text.trim_end_matches('\n')),
        fence
    )
}

/// Writes an id as one word of a command line. A notes session's can hold anything.
pub fn shell_word(id: &Redacted) -> Redacted {
    let is_plain = id
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "-_./@:".contains(c));
    if is_plain {
        id.clone()
    } else {
        safe!("'{}'", id.one_line(300).replace("'", "'\\''"))
    }
}

/// Writes a time to the minute. It is UTC, so that the text is the same on every machine.
pub fn minute(time: Timestamp) -> Redacted {
    let clock = safe!("{}", time);
    safe!("{} UTC", clock.slice(0..16).replace("T", " "))
}

/// Writes how long ago something was, such as `5m` or `3d`.
pub fn age(time: Timestamp, now: Timestamp) -> Redacted {
    match now.duration_since(time).as_mins() {
        ..1 => "now".into(),
        minutes @ ..60 => safe!("{}m", minutes),
        minutes @ ..2880 => safe!("{}h", minutes / 60),
        minutes => safe!("{}d", minutes / 1440),
    }
}

/// Writes a count with its noun, such as `1 file` or `2 files`.
pub fn counted(count: usize, singular: &'static str, plural: &'static str) -> Redacted {
    safe!("{} {}", count, if count == 1 { singular } else { plural })
}

/// Writes event numbers, such as `#4, #9..12`.
pub fn numbers(ranges: impl IntoIterator<Item = RangeInclusive<u64>>) -> Redacted {
    let written = ranges.into_iter().map(|range| match range.into_inner() {
        (first, last) if first == last => safe!("#{}", first),
        (first, last) => safe!("#{}..{}", first, last),
    });
    Redacted::join(written, ", ")
}
