//! The encoded tier: decodes base64, percent-encoding, Markdown's escapes and spelt-out colour
//! codes, and looks again.

use std::ops::Range;

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use super::vendor::glued_escape;
use crate::redact::scan::{Finding, Scan};
use crate::redact::shape::{is_base64_byte, is_password_like, is_placeholder, is_token_byte};

const LENIENT: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);
/// This much is decoded first, to tell text from data and from mere words.
const PROBE: usize = 12;

/// Looks inside the encoded parts of a run, and returns how far it read.
pub fn find(scan: &mut Scan, run: Range<usize>, holds_token: bool) -> usize {
    if scan.text[run.clone()].contains('%') {
        percent(scan, run.clone());
    }
    let is_escape = |at: usize| scan.before(at) == b'\\' && b"_-.".contains(&scan.byte(at));
    if is_escape(run.start) || is_escape(run.end + 1) {
        return markdown(scan, run);
    }
    let mut at = run.start;
    while !holds_token && at + PROBE <= run.end {
        let start = at + glued_escape(scan, at);
        at = base64(scan, start)
            .unwrap_or_else(|| scan.forward(at, usize::MAX, |b| b.is_ascii_alphanumeric()))
            + 1;
    }
    at.saturating_sub(1)
}

fn percent(scan: &mut Scan, run: Range<usize>) {
    let (decoded, offsets) = percent_decode(scan.text[run.clone()].as_bytes());
    if decoded.len() < run.len() {
        for finding in scan.look_inside(&decoded) {
            let (start, end) = (offsets[finding.range.start], offsets[finding.range.end]);
            scan.mask(run.start + start..run.start + end, finding.kind);
        }
    }
}

/// Reads a line without the colour codes that a log spelt out, as in `\u001b[32m`.
pub fn colours(scan: &mut Scan, keyword: Range<usize>) -> Option<usize> {
    if !scan.may_decode() || keyword.start < scan.colours_read {
        return None;
    }
    let mut at = scan.line_start(keyword.start);
    let end = scan.forward(scan.line_end(keyword.end), 400, is_token_byte);
    scan.colours_read = end;
    let (mut decoded, mut offsets) = (Vec::new(), Vec::new());
    while at < end {
        let escape = ["\\u001b[", "\\x1b["]
            .iter()
            .find(|open| scan.lower[at..].starts_with(**open));
        if let Some(open) = escape {
            at = scan.forward(at + open.len(), 16, |b| b.is_ascii_digit() || b == b';') + 1;
        } else {
            decoded.push(scan.byte(at));
            offsets.push(at);
            at += 1;
        }
    }
    mask_within(scan, &decoded, &offsets);
    None
}

/// Reads the word around a run without the backslashes of `a\_b`, and returns its end.
fn markdown(scan: &mut Scan, run: Range<usize>) -> usize {
    let belongs = |b: u8| is_token_byte(b) || is_base64_byte(b) || b"\\.=".contains(&b);
    let word = scan.backward(run.start, 200, belongs)..scan.forward(run.end, usize::MAX, belongs);
    let is_kept = |&at: &usize| scan.byte(at) != b'\\' || !b"_-.".contains(&scan.byte(at + 1));
    let offsets: Vec<usize> = word.clone().filter(is_kept).collect();
    let decoded: Vec<u8> = offsets.iter().map(|&at| scan.byte(at)).collect();
    mask_within(scan, &decoded, &offsets);
    word.end
}

/// Masks what some bytes hold, given where in the text each of them stands.
fn mask_within(scan: &mut Scan, decoded: &[u8], offsets: &[usize]) {
    for Finding { range, kind, .. } in scan.look_inside(decoded) {
        if !range.is_empty() {
            scan.mask(offsets[range.start]..offsets[range.end - 1] + 1, kind);
        }
    }
}

/// Returns the decoded bytes, and where each of them and their end stood.
pub fn percent_decode(encoded: &[u8]) -> (Vec<u8>, Vec<usize>) {
    let (mut decoded, mut offsets) = (Vec::new(), vec![0]);
    let mut at = 0;
    while let Some(&byte) = encoded.get(at) {
        let digit = |offset: usize| char::from(*encoded.get(at + offset)?).to_digit(16);
        let escaped = (byte == b'%')
            .then(|| Some(digit(1)? * 16 + digit(2)?))
            .flatten();
        decoded.push(escaped.map_or(byte, |value| value as u8));
        at += if escaped.is_some() { 3 } else { 1 };
        offsets.push(at);
    }
    (decoded, offsets)
}

/// Returns the end of the base64 text that starts here, if one does.
fn base64(scan: &mut Scan, start: usize) -> Option<usize> {
    let mut probe = [0; PROBE];
    let length = LENIENT
        .decode_slice(scan.text.get(start..start + PROBE)?, &mut probe)
        .ok()?;
    if !probe[..length]
        .iter()
        .all(|b| b.is_ascii_graphic() || b.is_ascii_whitespace())
    {
        return None;
    }
    let is_digit = |b: u8| is_base64_byte(b) || is_token_byte(b);
    let mut digits = String::new();
    let mut line = start;
    let end = loop {
        let end = scan.forward(line, usize::MAX, is_digit);
        digits.push_str(&scan.text[line..end]);
        // Encoders wrap their output at 60, 64 or 76 columns.
        let is_wrapped = matches!(end - line, 60 | 64 | 76) && scan.byte(end) == b'\n';
        line = if is_wrapped {
            scan.after_blanks(end + 1)
        } else {
            break end;
        };
        let next = scan.forward(line, 80, |b| is_digit(b) || b == b'=');
        if next == line
            || !(next - line).is_multiple_of(4)
            || scan.byte(next) > b'"'
            || scan.byte(next) == b' '
        {
            break end;
        }
    };
    digits.truncate(digits.len() - usize::from(digits.len() % 4 == 1));
    let Ok(decoded) = LENIENT.decode(digits.replace('-', "+").replace('_', "/")) else {
        return Some(end);
    };
    let end = scan.forward(end, 2, |b| b == b'=');
    if let Some(finding) = scan.look_inside(&decoded).first() {
        scan.mask(start..end, finding.kind);
    } else if is_account(&decoded) {
        scan.report_strict(start..end, "password");
    }
    Some(end)
}

/// Tells whether decoded text is the `user:password` of basic authentication.
fn is_account(decoded: &[u8]) -> bool {
    let account = str::from_utf8(decoded)
        .ok()
        .and_then(|text| text.trim_end().split_once(':'));
    account.is_some_and(|(user, password)| {
        let is_user = user
            .bytes()
            .all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b"._-@".contains(&b));
        let is_plain = password
            .bytes()
            .all(|b| b.is_ascii_graphic() && !b":/".contains(&b));
        is_user && is_plain && is_password_like(password) && !is_placeholder(password)
    })
}
