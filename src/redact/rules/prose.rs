//! The prose tier: a secret that a sentence or a table introduces.

use std::ops::Range;

use super::names::Holds;
use super::spoken;
use super::value::{Setting, Value, is_secret};
use super::vendor::is_harmless_id;
use crate::redact::MASK_OPEN;
use crate::redact::scan::Scan;
use crate::redact::shape::{
    self, has_digit, is_hex, is_mixed_case, is_opaque, is_password_like, listed,
};

/// Words that lead from a name to its value.
const LINKS: &str = "is ist est es are was to be now as use using try type enter with its it's remains still currently just = - -> => | : /";
const WORDS_AHEAD: usize = 9;
const TABLE_ROWS: usize = 100;

/// Tells whether a word is likelier to continue a sentence than to be a password.
pub fn is_ordinary(word: &str) -> bool {
    listed(
        "a an and are argument as but by can flag for from if in instead is it of on option options or parameter should that the to was when which will with",
        word,
    )
}

pub fn find(scan: &mut Scan, name: Range<usize>, holds: Holds) -> Option<usize> {
    // Code calls, indexes and lists its names; a sentence goes on after a space.
    let possessive = if scan.ahead(name.end, 2) == "'s" {
        2
    } else {
        0
    };
    let after = scan.forward(name.end + possessive, 4, |b| b"*`\"':,?)".contains(&b));
    if holds == Holds::Cookie
        || !b" \t\n|.\x7f\0".contains(&scan.byte(after)) && scan.before(after) != b','
    {
        return None;
    }
    let is_password = matches!(holds, Holds::Password | Holds::Secret)
        || scan.lower[name.clone()].starts_with("cred")
        || &scan.lower[name.clone()] == "pass" && scan.lower[..name.start].ends_with(", ");
    if holds == Holds::Password
        && let Some(end) = quoted_phrase(scan, name.end).or_else(|| spoken::plain_word(scan, &name))
    {
        return Some(end);
    }
    column(scan, &name, holds);
    let value = following(scan, name.end, is_password)
        .or_else(|| preceding(scan, name.start, is_password))?;
    Some(scan.report_strict(scan.range_of(value), holds.kind()))
}

/// Finds a password that only its quotes give away: `the password is "open sesame"`.
fn quoted_phrase(scan: &mut Scan, name_end: usize) -> Option<usize> {
    scan.ahead(name_end, 5).strip_prefix(" is ")?;
    let value = Value::at(scan, name_end + 4);
    let text = &scan.text[value.range.clone()];
    let is_symbol = scan.before(value.range.start) == b'`' && shape::is_code(text);
    (value.is_quoted && !is_symbol && is_secret(text, Holds::Password, Setting::Quoted))
        .then(|| scan.report_strict(value.range, "password"))
}

/// Takes the quotes and the sentence's punctuation off a word.
pub fn bare(word: &str) -> &str {
    let word = word.trim_start_matches(['(', '*', '"', '\'', '`', '\\', '\x7f']);
    word.trim_end_matches([
        '.', ',', ';', ':', '?', ')', '*', '"', '\'', '`', '\\', '\x7f',
    ])
}

pub fn is_value(word: &str, is_password: bool, is_linked: bool) -> bool {
    let is_likely = if is_password && is_linked {
        is_chosen_password(word) || is_opaque(word, 16)
    } else if is_linked {
        is_opaque(word, 16) && (has_digit(word) || shape::roughness(word) >= 55)
    } else {
        is_opaque(word, 20)
            && has_digit(word)
            && is_mixed_case(word)
            && !word.contains(['=', '.', ':'])
    };
    let is_fingerprint = word.len() == 40 && is_hex(word) && !shape::has_lower(word);
    is_likely
        && !is_fingerprint
        && !is_harmless_id(word)
        && !shape::is_placeholder(word)
        && !shape::is_location(word)
        && !shape::is_code(word)
}

fn is_chosen_password(word: &str) -> bool {
    const TERMS: &str = "sha md utf base aes argon pbkdf rfc pkcs bcrypt scrypt oauth hmac iso cve bit bits byte \
        bytes char chars character characters digit digits day days v x http tls hs rs python";
    let is_worded = shape::is_worded_password(word);
    (is_password_like(word) || is_worded)
        && word.len() >= 7
        && !(is_hex(word) && word.len() <= 12)
        && !shape::words(word).next().is_some_and(|first| {
            listed(TERMS, first)
                && word.len() < 20
                && (shape::roughness(word) < 50 || !is_mixed_case(word))
        })
        && (is_worded
            || shape::is_random(word, 8)
            || !word.contains(['_', '=', '/', ':', '(', '`', '"']))
        && !word.split_once('-').is_some_and(|(_, number)| {
            number.bytes().all(|b| b.is_ascii_digit()) && !shape::has_lower(word)
        })
        && !word
            .rsplit_once('@')
            .is_some_and(|(_, host)| host.contains('.') && !has_digit(host))
}

/// Reads on from the name: "the password for staging is X".
fn following<'t>(scan: &Scan<'t, '_>, from: usize, is_password: bool) -> Option<&'t str> {
    let mut end = scan.line_end(from);
    if scan.before(end) == b':' {
        let next = scan.forward(end, 16, |b| b.is_ascii_whitespace() || b == b'`');
        let word = scan.forward(next, 200, |b| b > b' ');
        end = if scan.byte(word) == b' ' { end } else { word };
    }
    let end = scan.forward(end, 400, |b| b > b' ');
    let mut words = scan.text[from..end].split([' ', '\t', '\n']);
    let mut previous = words.next()?;
    for (index, word) in words
        .filter(|word| !word.is_empty())
        .take(WORDS_AHEAD)
        .enumerate()
    {
        // A mask is the value, found earlier: redacting again must not take the next word.
        if previous.ends_with(['.', ';']) || previous.contains(MASK_OPEN) {
            break;
        }
        if word.len() >= 7 {
            let account = bare(word).split_once(':').filter(|(user, _)| {
                is_password && user.bytes().all(|b| b.is_ascii_lowercase()) && !is_harmless_id(word)
            });
            let value = account.map_or(bare(word), |(_, password)| password);
            let is_linked = index == 0 && (!previous.ends_with(',') || word.starts_with('`'))
                || previous.ends_with([':', '\x7f', '`']) && previous.len() < 16
                || listed(LINKS, previous);
            if is_value(value, is_password, is_linked) {
                // A hash may follow anything: "fixed the token check, so HEAD is …".
                let between = &scan.text[from..scan.range_of(word).start];
                let names_hash = shape::words(between).any(|word| listed("commit head sha hash digest checksum id fingerprint trace request revision", word));
                return (!(names_hash && (is_hex(value) || index > 0))).then_some(value);
            }
        }
        previous = word;
    }
    None
}

/// Reads back from the name: "use X as the password".
fn preceding<'t>(scan: &Scan<'t, '_>, name: usize, is_password: bool) -> Option<&'t str> {
    let mut words = scan.text[name.saturating_sub(120)..name]
        .rsplit([' ', '\n'])
        .skip(1);
    words
        .by_ref()
        .take(3)
        .find(|word| matches!(*word, "the" | "your" | "my" | "our" | "its" | "their"))?;
    let link = words
        .next()
        .filter(|word| listed("as is for that's", word))?;
    let value = bare(words.find(|word| !matches!(*word, "<-" | "-" | "--"))?);
    (is_value(value, is_password, true) && (link == "as" || !is_hex(value))).then_some(value)
}

/// Masks the cells below a heading such as `| user | password |`.
fn column(scan: &mut Scan, name: &Range<usize>, holds: Holds) -> Option<()> {
    let next = scan.byte(scan.after_blanks(name.end));
    let previous =
        scan.before(scan.backward(name.start, 16, |b| b == b' ' || b.is_ascii_alphabetic()));
    let delimiter = char::from([next, previous].into_iter().find(|b| b"|,".contains(b))?);
    let (start, mut end) = (scan.line_start(name.start), scan.line_end(name.end));
    let heading = &scan.text[start..end];
    if delimiter == ',' && heading.contains(", ") || holds == Holds::AnyKey {
        return None;
    }
    let index = scan.text[start..name.start].matches(delimiter).count();
    let mut misses = 0;
    for _ in 0..TABLE_ROWS {
        let start = (scan.byte(end) == b'\n' && misses < 4).then_some(end + 1)?;
        end = scan.line_end(start);
        let row = &scan.text[start..end];
        if row.matches(delimiter).count() == heading.matches(delimiter).count() {
            let cell = bare(row.split(delimiter).nth(index)?.trim());
            if is_value(cell, holds == Holds::Password, true) {
                scan.report_strict(scan.range_of(cell), holds.kind());
                continue;
            }
        } else if !row.starts_with(['+', '-']) {
            break;
        }
        misses += 1;
    }
    None
}
