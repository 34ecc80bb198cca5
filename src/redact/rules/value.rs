//! Reads the value at a place, and judges it against what its name promises.

use std::ops::Range;

use super::looks::{Looks, after_user, looks};
use super::names::Holds;

use super::vendor::is_harmless_id;
use crate::redact::MASK_OPEN;
use crate::redact::scan::{FOREIGN, Scan};
use crate::redact::shape::{
    self, has_digit, has_lower, is_hex, is_opaque, is_password_like, is_random, is_word_byte,
    listed, words,
};

/// How much of a value is read before it is judged.
const JUDGED: usize = 160;

/// How sure it is that a value is a literal and not a variable.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Setting {
    /// In quotes.
    Quoted,
    /// Unquoted, where no code can stand: `NAME=value`, a flag, a URL.
    Literal,
    /// Alone with its name on a line, as in YAML, INI, or a simple statement.
    Line,
    /// Anywhere else.
    Loose,
}

#[derive(Debug, Clone)]
pub struct Value {
    pub range: Range<usize>,
    pub is_quoted: bool,
}

impl Value {
    /// Reads a quoted string, at any depth of escaping, or else a bare word.
    pub fn at(scan: &Scan, at: usize) -> Self {
        if let Some(quote) = entity_quote(scan, at)
            && let Some(length) = scan.ahead(at + quote.len(), JUDGED).find(quote)
        {
            let start = at + quote.len();
            return Self {
                range: start..start + length,
                is_quoted: true,
            };
        }
        let is_marked = b"bruf@N".contains(&scan.byte(at)) && b"\"'".contains(&scan.byte(at + 1));
        let open = scan.forward(at + usize::from(is_marked), 7, |b| b == b'\\');
        let quote = scan.byte(open);
        if !b"\"'`".contains(&quote) {
            return Self {
                range: at..bare_end(scan, at, JUDGED),
                is_quoted: false,
            };
        }
        let escapes = open - at - usize::from(is_marked);
        let is_triple = scan.byte(open + 1) == quote && scan.byte(open + 2) == quote;
        let start = open + if is_triple { 3 } else { 1 };
        let mut end = start;
        loop {
            end = scan.forward(end, (start + JUDGED).saturating_sub(end), |b| {
                b != quote && b != b'\n'
            });
            if scan.byte(end) != quote {
                return Self {
                    range: start..bare_end(scan, start, JUDGED),
                    is_quoted: false,
                };
            }
            if end - scan.backward(end, end - start, |b| b == b'\\') != escapes * 2 + 1 {
                let end = scan.backward(end, escapes.min(end - start), |b| b == b'\\');
                return Self {
                    range: start..end,
                    is_quoted: true,
                };
            }
            end += 1;
        }
    }

    /// Returns the whole of a value that was too long to read at first.
    pub fn whole(&self, scan: &Scan) -> Range<usize> {
        let Range { start, end } = self.range;
        let is_cut = !self.is_quoted && end - start > JUDGED - 8;
        start..if is_cut {
            bare_end(scan, start, usize::MAX)
        } else {
            end
        }
    }

    /// Masks the value if it is a secret of this sort, and returns its end.
    pub fn report(&self, scan: &mut Scan, holds: Holds, setting: Setting) -> Option<usize> {
        let setting = if self.is_quoted {
            Setting::Quoted
        } else {
            setting
        };
        let is_in_mask = scan.text[..self.range.start].ends_with(MASK_OPEN);
        (!is_in_mask && is_secret(&scan.text[self.range.clone()], holds, setting))
            .then(|| scan.report(self.whole(scan), holds.kind()))
    }
}

/// Returns the HTML entity for a quotation mark, if one stands here.
pub fn entity_quote(scan: &Scan, at: usize) -> Option<&'static str> {
    let rest = (scan.byte(at) == b'&').then(|| &scan.lower[at..])?;
    ["&quot;", "&#34;", "&#x22;", "&apos;", "&#39;", "&#x27;"]
        .into_iter()
        .find(|quote| rest.starts_with(quote))
}

fn bare_end(scan: &Scan, start: usize, limit: usize) -> usize {
    let starts_field = |at: usize| {
        let name = scan.forward(at + 1, 24, |b| {
            is_word_byte(b) || b == b'-' || b == b' ' && scan.byte(at) == b';'
        });
        let text = &scan.text[at + 1..name];
        // Without a vowel, these would pass for a part of the value.
        let is_name = listed("db ssl tls", text) || !(text.is_empty() || is_random(text, 3));
        scan.byte(name) == b'=' && is_name
    };
    let mut end = start;
    while end - start < limit {
        let stops = match scan.byte(end) {
            0..=b' ' | b'"' | b'\'' | b'`' => true,
            b'\\' => b"nrt\"'\\".contains(&scan.byte(end + 1)),
            b'&' | b';' | b',' => starts_field(end),
            b'<' => scan.byte(end + 1) == b'/',
            _ => false,
        };
        if stops {
            break;
        }
        end += 1;
    }
    loop {
        let is_unopened = |open: char| !scan.text[start..end.min(start + JUDGED)].contains(open);
        let is_punctuation = match scan.before(end) {
            _ if end == start => false,
            b',' | b';' | FOREIGN => true,
            b'.' => scan.before(end - 1) != b'.',
            b')' => is_unopened('('),
            b']' => is_unopened('['),
            b'}' => is_unopened('{'),
            _ => false,
        };
        if !is_punctuation {
            return end;
        }
        end -= 1;
    }
}

pub fn is_secret(value: &str, holds: Holds, setting: Setting) -> bool {
    let is_literal = matches!(setting, Setting::Quoted | Setting::Literal);
    // A generator's output may hold spaces and brackets, as in WordPress's settings.
    if setting == Setting::Quoted && is_noise(value) {
        return true;
    }
    let is_candidate = match holds {
        Holds::Password => is_password(value, setting),
        Holds::Pin => {
            (4..=12).contains(&value.len()) && value.bytes().all(|b| b.is_ascii_digit())
                || looks(value) == Some(Looks::Decorated)
        }
        Holds::Secret => {
            let is_phrase = is_literal
                && value.len() >= 8
                && !value.contains(' ')
                && is_password(value, setting);
            is_phrase || is_token(value, is_literal) || looks(value).is_some()
        }
        Holds::Token | Holds::Authorization | Holds::Cookie => {
            is_token(value, is_literal) || looks(value) >= Some(Looks::Worded) && value.len() >= 10
        }
        Holds::Account => {
            let account = value
                .split_once(':')
                .filter(|(user, _)| user.bytes().all(is_word_byte));
            is_token(value, is_literal)
                || after_user(value).is_some()
                || account.is_some_and(|(_, password)| {
                    is_literal
                        && !password.contains([':', '/'])
                        && is_password(password, Setting::Loose)
                })
        }
        Holds::Key | Holds::AnyKey if looks(value) == Some(Looks::Decorated) => true,
        Holds::Key => is_opaque(value, 16) && !is_harmless_id(value),
        Holds::AnyKey => {
            let is_hash = is_hex(value)
                && (setting != Setting::Literal || value.len() == 40 || value.contains('-'));
            is_opaque(value, 20)
                && has_digit(value)
                && !is_hash
                && !is_harmless_id(value)
                && !value.contains(':')
                && (is_hex(value) || looks(value).is_some() || !value.contains('-'))
                && value
                    .split(['-', '_', '/', '.'])
                    .filter(|part| part.len() > 2 && shape::roughness(part) < 20)
                    .count()
                    < 2
        }
    };
    let is_constant = || value.contains('_') && !has_lower(value) && shape::roughness(value) < 30;
    let is_version = || {
        value.contains('.')
            && value
                .bytes()
                .all(|b| b.is_ascii_digit() || b".^~".contains(&b))
    };
    // `Maple.river7` reads like a member, but no member is named so.
    let is_chosen = || looks(value) >= Some(Looks::Worded);
    // Laravel's rules for a field.
    let is_rule = || {
        ["required|", "nullable|", "sometimes|"]
            .iter()
            .any(|it| value.starts_with(it))
    };
    let is_flags = value.starts_with("0x") && value.len() <= 18;
    is_candidate
        && !is_flags
        && !is_rule()
        && (is_literal && matches!(holds, Holds::Password | Holds::Secret)
            || !shape::is_field(value))
        && !is_constant()
        && !is_version()
        && !shape::is_placeholder(value)
        && !shape::is_location(value)
        && (is_literal || !shape::is_code(value) || is_chosen())
}

pub fn is_noise(value: &str) -> bool {
    value.len() >= 32
        && value.bytes().filter(u8::is_ascii_punctuation).count() * 5 >= value.len()
        && shape::roughness(value) >= 55
        && shape::is_mixed_case(value)
        && !value.contains(MASK_OPEN)
        && words(value).all(|word| word.len() < 7)
}

fn is_token(value: &str, is_literal: bool) -> bool {
    // `utf8_token2` is a variable, and `TestLogin2` a test.
    let is_identifier = value.bytes().all(is_word_byte) && shape::roughness(value) < 36;
    let is_long = value.len() >= 16 && has_digit(value) && !value.contains(['_', '.']);
    value.len() >= 8
        && is_password_like(value)
        && (has_digit(value) || is_random(value, 12))
        && (is_literal || !is_identifier || is_long && !value.starts_with("Test"))
        && (is_random(value, 8) || !value.contains(['.', '/', ':', '(', '[', '{', '<', '\\']))
        || is_opaque(value, 16)
        || is_literal && value.len() >= 12 && is_hex(value)
}

fn is_password(value: &str, setting: Setting) -> bool {
    const MENTIONS: &str = "password passwords passwd pwd pass passphrase pw secret secrets token key credential credentials";
    const CODE: &str = "any args auth bool boolean bytes char config data default error input int new not \
        number object option options prompt result self text this unknown user value varchar void await \
        incorrect invalid missing wrong hashed changed expired updated encrypted";
    let mentions = || words(value).any(|word| listed(MENTIONS, word));
    if value.len() < 3 || value.starts_with(['=', ' ']) && !is_password_like(value) {
        return false;
    }
    if value.contains(' ') {
        // A label or a message, unless it reads like a passphrase.
        let is_sentence = value.split(' ').any(|word| {
            listed(
                "the a is be to must not or and of for invalid required enter",
                word,
            )
        });
        if value.contains(['#', '$', '@', '^', '&'])
            && is_password_like(&value.replace(' ', ""))
            && value.matches(' ').count() < 3
        {
            return true;
        }
        return !mentions() && !is_sentence && !value.contains(['+', ',', ':', '(', '\x7f']);
    }
    if shape::is_worded_password(value) {
        return true;
    }
    let is_identifier = value.bytes().all(is_word_byte);
    if is_password_like(value) {
        let is_variable = is_identifier
            && shape::roughness(value) < 30
            && (value.contains('_') || mentions() && !value.ends_with("23"));
        return !is_variable || matches!(setting, Setting::Quoted | Setting::Literal);
    }
    let is_number = value.bytes().all(|b| b.is_ascii_digit());
    let is_name = is_identifier && mentions() && !has_lower(value);
    match setting {
        _ if is_name => false,
        Setting::Quoted => {
            let is_label = value.starts_with(FOREIGN as char) || value.ends_with(':');
            !is_label && (words(value).count() < 2 || !mentions())
        }
        Setting::Literal => !value.contains(['_', '.']) || !mentions(),
        Setting::Line => {
            let is_plain = value
                .bytes()
                .all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b"-!".contains(&b));
            is_plain && value.len() >= 4 && !mentions() && !listed(CODE, value)
                || is_random(value, 10)
        }
        Setting::Loose => is_number && value.len() >= 6 || is_random(value, 12),
    }
}
