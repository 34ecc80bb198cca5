//! Turns text into terms: stemmed words, the parts of identifiers, and punctuated forms.
//!
//! It works in two steps, [`scan`] and [`expand`], so that the indexer can expand each distinct
//! word once.

use std::borrow::Cow;
use std::ops::Range;

use frostem::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::bits::{self, BLOCK, Set};

/// The most bytes in a term.
const LONGEST_TERM: usize = 64;
/// Hashes and encoded data are known by their start.
const LONGEST_OPAQUE_TERM: usize = 20;
/// The punctuation that makes an exact form, as in `DEC-0054`, `@scope/pkg` or `--force`.
const JOINERS: &[u8] = b"-./:@#$=>\\";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// Documents and conversation: has exact forms, and link targets are left out.
    Prose,
    /// Tool output: words only.
    Bulk,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A whole word or identifier, or two neighbouring characters of a script without spaces.
    Word,
    /// A part of an identifier, or one character of a script without spaces.
    Part,
    /// Words with the punctuation that joins them.
    Form,
}

impl Role {
    /// A form only repeats words that are counted already.
    pub fn adds_length(self) -> bool {
        self != Self::Form
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Term<'a> {
    pub text: &'a str,
    pub role: Role,
    /// Counts words from 1, without stop words. Parts and forms share their word's position.
    pub position: u32,
    /// The bytes of the word that it came from.
    pub span: Range<usize>,
}

/// Reports each term of a text, in order.
pub fn terms(text: &str, style: Style, mut found: impl FnMut(Term<'_>)) {
    let mut position = 0;
    scan(text, style, |span, role| {
        expand(&text[span.clone()], role, |text, role| {
            position += u32::from(role == Role::Word);
            found(Term {
                text,
                role,
                position,
                span: span.clone(),
            });
        });
    });
}

/// Reports each term of a chunk with its position, and returns the chunk's length. The heading
/// counts twice.
pub fn passage(heading: &str, body: &str, mut found: impl FnMut(&str, u32)) -> u16 {
    let mut length = 0_u16;
    let mut start = 0;
    for text in fields(heading, body) {
        let mut last = start;
        terms(text, Style::Prose, |term| {
            last = start + term.position;
            found(term.text, last);
            length = length.saturating_add(term.role.adds_length().into());
        });
        start = last + FIELD_GAP;
    }
    length
}

/// Keeps the end of a heading from pairing with what follows it.
pub(super) const FIELD_GAP: u32 = 2;

pub(super) fn fields<'a>(heading: &'a str, body: &'a str) -> [&'a str; 3] {
    [heading, heading, body]
}

const WORD_BYTES: Set = Set::ALPHANUMERIC.and(b"_");
/// The bytes that start neither a term nor a link's target.
const PASSED: Set = WORD_BYTES.and(b"]").complement();

/// Finds the spans that hold terms.
#[inline]
pub(super) fn scan(text: &str, style: Style, mut found: impl FnMut(Range<usize>, Role)) {
    let bytes = text.as_bytes();
    let mut previous = 0..0;
    let mut at = 0;
    while at < bytes.len() {
        let block = at;
        let [letters, passed] = bits::of(&bytes[block..], &[WORD_BYTES, PASSED]);
        let stops = !passed;
        while let Some(ahead @ 1..) = (at - block < BLOCK).then(|| stops >> (at - block)) {
            at += ahead.trailing_zeros() as usize;
            if bytes[at] == b']' {
                let target = (style == Style::Prose).then(|| link_target_length(&bytes[at..]));
                at += target.flatten().unwrap_or(1);
                continue;
            }
            let known = (letters >> (at - block)).trailing_ones() as usize;
            let end = word_end(text, at, at + known);
            if end == at {
                at = scan_unspaced(text, at, &mut found);
                continue;
            }
            found(at..end, Role::Word);
            if style == Style::Prose
                && let Some(start) = form_start(bytes, &previous, at)
            {
                found(start..end, Role::Form);
            }
            // `\nword` in a string and `C:\new` look alike, so both readings count.
            if bytes[..at].ends_with(b"\\") && b"nrt".contains(&bytes[at]) && end > at + 2 {
                found(at + 1..end, Role::Word);
            }
            previous = at..end;
            at = end;
        }
        at = at.max(block + BLOCK);
    }
}

/// Finds the end of the word at `start`, which reaches to `at` at least.
#[inline]
fn word_end(text: &str, start: usize, mut at: usize) -> usize {
    let bytes = text.as_bytes();
    loop {
        while bytes.get(at).is_some_and(|&b| WORD_BYTES.has(b)) {
            at += 1;
        }
        let is_letter = || at == start + 1 && bytes[start].is_ascii_alphabetic();
        match &bytes[at..] {
            [0x80..=0xFF, ..] => match text[at..].chars().next() {
                Some(c) if (c.is_alphanumeric() || is_accent(c, at > start)) && !is_unspaced(c) => {
                    at += c.len_utf8();
                }
                _ => return at,
            },
            // Markdown escapes the underscores in identifiers.
            [b'\\', b'_', ..] => at += 2,
            [b'+', b'+', ..] if is_letter() => return at + 2,
            [b'#', ..] if is_letter() => return at + 1,
            _ => return at,
        }
    }
}

fn is_accent(c: char, follows_letter: bool) -> bool {
    follows_letter && is_combining_mark(c)
}

/// Tells whether a character belongs to a script that puts no space between its words.
fn is_unspaced(c: char) -> bool {
    matches!(c,
        '\u{0E01}'..='\u{0EFF}' // Thai, Lao
        | '\u{1000}'..='\u{109F}' // Myanmar
        | '\u{1780}'..='\u{17D3}' // Khmer
        | '\u{3041}'..='\u{30FA}' | '\u{30FC}'..='\u{30FF}' // Kana
        | '\u{3400}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}' | '\u{20000}'..='\u{3FFFF}' // Han
        | '\u{AC00}'..='\u{D7AF}' // Hangul, whose particles attach to the word
    )
}

/// Reports each character of a run and each two neighbours, or passes one other character.
fn scan_unspaced(text: &str, start: usize, found: &mut impl FnMut(Range<usize>, Role)) -> usize {
    let (mut before, mut at) = (start, start);
    for c in text[start..].chars().take_while(|&c| is_unspaced(c)) {
        let end = at + c.len_utf8();
        if at > start {
            found(before..end, Role::Word);
        }
        found(at..end, Role::Part);
        (before, at) = (at, end);
    }
    at.max(text.ceil_char_boundary(start + 1))
}

/// Measures `](target)` at the start of `bytes`.
fn link_target_length(bytes: &[u8]) -> Option<usize> {
    let target = bytes.strip_prefix(b"](")?;
    let end = target
        .iter()
        .position(|b| matches!(b, b')' | b']') || b.is_ascii_whitespace())?;
    // In code, `handlers[kind](request.body)` is a call.
    let is_page = |extension: &&str| target[..end].ends_with(extension.as_bytes());
    let is_address = target[..end].iter().any(|b| b"/#".contains(b))
        || [".md", ".mdx", ".markdown", ".html"].iter().any(is_page);
    (target[end] == b')' && is_address).then_some(end + 3)
}

/// Finds where the form that ends with the word at `at` starts: at the word before, or at a sigil.
fn form_start(bytes: &[u8], previous: &Range<usize>, at: usize) -> Option<usize> {
    let gap = &bytes[previous.end..at];
    let joiners = gap.iter().rev().take_while(|b| JOINERS.contains(b)).count();
    match joiners {
        1..=3 if joiners == gap.len() && !previous.is_empty() => Some(previous.start),
        1..=3 => Some(at - joiners),
        _ => None,
    }
}

/// Reports the terms of one scanned span: the whole first, then any parts.
pub(super) fn expand(raw: &str, role: Role, mut found: impl FnMut(&str, Role)) {
    for part in whole(raw, role, &mut found) {
        stem(part, |term| found(term, Role::Part));
    }
}

/// Reports the term that a span is as a whole, and returns the parts that are still to [`stem`].
pub(super) fn whole(raw: &str, role: Role, found: impl FnOnce(&str, Role)) -> Vec<&str> {
    let raw = cut(raw, 2 * LONGEST_TERM);
    if role != Role::Word {
        found(cut(&fold(raw), LONGEST_TERM), role);
        return Vec::new();
    }
    let raw = raw.trim_matches(['_', '\\']);
    let parts = parts(raw);
    let is_opaque = raw.len() > 8
        && (raw.len() < 3 * parts.len() || raw.bytes().all(|b| b.is_ascii_hexdigit()));
    if is_opaque {
        found(cut(&fold(raw), LONGEST_OPAQUE_TERM), Role::Word);
        return Vec::new();
    }
    stem(raw, |term| found(term, Role::Word));
    parts
}

/// Splits an identifier at underscores and changes of case. A plain word has no parts.
fn parts(word: &str) -> Vec<&str> {
    let bytes = word.as_bytes();
    let mut parts = Vec::new();
    let mut start = 0;
    for at in 1..bytes.len() {
        let (before, after) = (bytes[at - 1], &bytes[at + 1..]);
        // `HTTPServer` has two parts, and `URLs` has one.
        let ends_acronym = matches!(after, [b'a'..=b'z', b'a'..=b'z', ..]);
        let starts_part = bytes[at].is_ascii_uppercase()
            && (before.is_ascii_lowercase() || before.is_ascii_alphanumeric() && ends_acronym);
        if starts_part || bytes[at] == b'_' {
            parts.push(&word[start..at]);
            start = at + usize::from(!starts_part);
        }
    }
    if start > 0 {
        parts.push(&word[start..]);
    }
    parts
}

pub(super) fn stem(word: &str, found: impl FnOnce(&str)) {
    let word = fold(word);
    if word.is_empty() || is_stop_word(&word) {
        return;
    }
    if word.bytes().all(|b| b.is_ascii_lowercase()) {
        let stem = Stemmer::new(Algorithm::English).stem(&word);
        found(cut(&stem, LONGEST_TERM));
    } else {
        found(cut(&word, LONGEST_TERM));
    }
}

/// Drops case, Latin accents and Markdown's escapes.
pub(super) fn fold(raw: &str) -> Cow<'_, str> {
    let may_change = |byte: u8| !byte.is_ascii() | byte.is_ascii_uppercase() | (byte == b'\\');
    if !raw.bytes().fold(false, |any, byte| any | may_change(byte)) {
        return raw.into();
    }
    let mut folded = if raw.is_ascii() {
        raw.to_ascii_lowercase()
    } else {
        let bare = raw.nfkd().filter(|c| !('\u{300}'..='\u{36F}').contains(c));
        bare.flat_map(char::to_lowercase).nfc().collect()
    };
    if folded.contains('\\') {
        folded.retain(|c| c != '\\');
    }
    folded.into()
}

fn cut(term: &str, bytes: usize) -> &str {
    &term[..term.floor_char_boundary(bytes)]
}

#[rustfmt::skip]
pub(super) fn is_stop_word(word: &str) -> bool {
    matches!(
        word,
        "a" | "about" | "am" | "an" | "and" | "any" | "are" | "as" | "at" | "be" | "been" | "being"
            | "but" | "by" | "can" | "could" | "did" | "do" | "does" | "for" | "from" | "had"
            | "has" | "have" | "he" | "her" | "his" | "how" | "i" | "if" | "in" | "into" | "is"
            | "it" | "its" | "me" | "my" | "of" | "on" | "or" | "our" | "s" | "she" | "should"
            | "so" | "such" | "t" | "than" | "that" | "the" | "their" | "them" | "then" | "there"
            | "these" | "they" | "this" | "those" | "to" | "was" | "we" | "were" | "what" | "when"
            | "where" | "which" | "who" | "why" | "will" | "with" | "would" | "you" | "your"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(text: &str) -> String {
        let mut found = Vec::new();
        terms(text, Style::Prose, |term| found.push(term.text.to_owned()));
        found.join(" ")
    }

    /// Ranked caches depend on every line of this.
    #[test]
    fn terms_are_pinned() {
        for (text, expected) in [
            ("The retries were running", "retri run"),
            ("maxRetryDelay", "maxretrydelay max retri delay"),
            (r"atomic\_write\_json", "atomic_write_json atom write json"),
            (
                "HTTPServer URLs __init__",
                "httpserver http server url init",
            ),
            ("DEC-0054 a:b", "dec 0054 dec-0054 b a:b"),
            (
                "@scope/pkg --force",
                "scope @scope pkg scope/pkg forc --force",
            ),
            ("C++ C# C.", "c++ c# c"),
            ("Café cafe\u{301} ＣＡＦＥ", "cafe cafe cafe"),
            ("连接池。ok", "连 连接 接 接池 池 ok"),
            ("[guide](https://example.com/x) f[i](n)", "guid f n"),
            ("[x](y.md) f[i](n.m)", "x f n m n.m"),
            (r"\nretries \tx", "nretri nretries retri tx tx"),
            ("0123456789abcdef0123456789abcdef", "0123456789abcdef0123"),
            ("\" ' _ \u{301} 🎉", ""),
        ] {
            assert_eq!(of(text), expected, "{text}");
        }
    }

    #[test]
    fn a_heading_counts_twice_and_pairs_with_nothing_else() {
        let mut found = Vec::new();
        passage("Retry", "the maxDelay grows", |term, position| {
            found.push(format!("{term}@{position}"));
        });
        assert_eq!(
            found.join(" "),
            "retri@1 retri@4 maxdelay@7 max@7 delay@7 grow@8"
        );
    }
}
