//! Formats where position alone marks a secret: SQL grants, pgpass, password hashes, Kubernetes secrets and seed phrases.

use std::ops::Range;

use super::names::Holds;
use super::value::{Setting, Value};
use crate::redact::scan::Scan;
use crate::redact::shape::{
    has_lower, is_password_like, is_placeholder, is_random, is_token_byte, listed,
};

/// How far from its `kind` a Kubernetes secret's data may stand.
const MANIFEST_REACH: usize = 8192;

/// Finds `IDENTIFIED [WITH plugin] BY 'X'`.
pub fn sql(scan: &mut Scan, keyword: Range<usize>) -> Option<usize> {
    let rest = scan.ahead(keyword.end, 48);
    let by = rest
        .find("by ")
        .filter(|&by| by == 0 || rest.starts_with("with "))?;
    let value = Value::at(scan, keyword.end + by + 3);
    let text = &scan.text[value.range.clone()];
    let is_statement = !has_lower(&scan.text[keyword.clone()])
        || scan.lower[scan.line_start(keyword.start)..keyword.start].contains("user ")
            && is_password_like(text);
    let is_account = scan.text[..keyword.start].ends_with("' ") && value.is_quoted;
    (is_statement || is_account).then(|| value.report(scan, Holds::Password, Setting::Literal))?
}

/// Finds the last field of `host:port:database:user:X`.
pub fn pgpass(scan: &mut Scan, keyword: Range<usize>) -> Option<usize> {
    let is_field = |b: u8| is_token_byte(b) || b == b'.' || b == b'*';
    let mut at = keyword.start;
    for index in 0..3 {
        let end = scan.forward(at + 1, 64, is_field);
        let field = &scan.text[at + 1..end];
        let is_number = field.bytes().all(|b| b.is_ascii_digit());
        if scan.byte(end) != b':' || field != "*" && is_number != (index == 0) {
            return None;
        }
        at = end;
    }
    let value = Value::at(scan, at + 1);
    let is_address = scan.text[value.range.clone()]
        .bytes()
        .all(|b| b.is_ascii_hexdigit() || b == b':')
        && value.range.len() < 8;
    let entry = scan.backward(keyword.start, 100, |b| is_field(b) || b == b':');
    (is_field(scan.before(keyword.start)) && !is_address && !scan.text[entry..].starts_with("arn:"))
        .then(|| value.report(scan, Holds::Password, Setting::Literal))?
}

/// Masks every entry under `data` and `stringData` in a manifest of `kind: Secret`.
pub fn kubernetes(scan: &mut Scan, keyword: Range<usize>) -> Option<usize> {
    if scan.byte(keyword.end).is_ascii_alphanumeric() {
        return None;
    }
    // Another `kind` bounds the search too, so that no stretch is read many times.
    let before = &scan.text[keyword.start.saturating_sub(MANIFEST_REACH)..keyword.start];
    let after = &scan.text[keyword.end..scan.text.len().min(keyword.end + MANIFEST_REACH)];
    let is_inside =
        |line: &&str| !line.starts_with("---") && !line.to_ascii_lowercase().contains("kind: ");
    let first = before
        .rsplit('\n')
        .take_while(is_inside)
        .take_while(|line| !line.contains("apiVersion"))
        .last();
    let last = after.split('\n').take_while(is_inside).last()?;
    let start = first.map_or(keyword.start, |line| scan.range_of(line).start);
    let mut block = None;
    for line in scan.text[start..scan.range_of(last).end].split('\n') {
        let entry = line.trim_start_matches(|c: char| !c.is_ascii_alphabetic() && c != '.');
        let column = line.len() - entry.len();
        if matches!(entry.trim_end(), "data:" | "stringData:") {
            block = Some(column);
        } else if block.is_some_and(|block| column <= block) {
            block = None;
        } else if block.is_some()
            && let Some((_, rest)) = entry.split_once(": ")
        {
            let value = Value::at(scan, scan.range_of(rest).start);
            let text = &scan.text[value.range.clone()];
            if text.len() >= 6 && !is_placeholder(text) {
                scan.report(value.whole(scan), "secret");
            }
        }
    }
    None
}

/// Finds the salt and the hash of `$6$salt$hash`, given a part of it. They let a password be guessed.
pub fn password_hash(scan: &mut Scan, part: Range<usize>) -> Option<usize> {
    const SCHEMES: &str = "1 2a 2b 2y 5 6 7 8 9 y gy apr1 argon2i argon2d argon2id scrypt pbkdf2 pbkdf2_sha256 \
        pbkdf2-sha256 pbkdf2-sha512";
    let belongs = |b: u8| is_token_byte(b) || b"$./+=,".contains(&b);
    let start = scan.backward(part.start, 100, belongs);
    let end = scan.forward(part.end, 200, belongs);
    let word = scan.text[start..end].trim_end_matches(',');
    let mut fields = word.split('$').take(3);
    let scheme = fields.find(|field| listed(SCHEMES, field))?;
    let rest = word.get(scan.range_of(scheme).end + 1 - start..)?;
    let hash = rest.rsplit('$').next()?;
    (is_random(hash, 20) && !is_placeholder(hash))
        .then(|| scan.mask(scan.range_of(rest), "password-hash"))
}

/// Finds a wallet's twelve or more words after `MNEMONIC=`.
pub fn seed_phrase(scan: &mut Scan, keyword: Range<usize>) -> Option<usize> {
    let start = scan.forward(keyword.end, 8, |b| b"\\\"'`:= ".contains(&b));
    let end = scan.forward(start, 220, |b| b.is_ascii_lowercase() || b == b' ');
    let phrase = scan.text[start..end].trim_end();
    (scan.text[keyword.end..start].contains([':', '='])
        && phrase.split(' ').count() >= 12
        && phrase.split(' ').all(|word| (3..=8).contains(&word.len())))
    .then(|| scan.report(scan.range_of(phrase), "secret"))
}
