//! The vendor tier: tokens known by their prefix or their build.

use std::ops::Range;
use std::sync::LazyLock;

use super::files;
use super::issuers::{Body, HARMLESS_PREFIXES, ISSUERS};
use crate::redact::scan::Scan;
use crate::redact::shape::{
    self, has_digit, is_hex, is_mixed_case, is_random, is_token_byte, listed, roughness,
};

/// How much of a body is judged. The rest is only measured, once it has passed.
const JUDGED: usize = 128;

/// The shortest token that is recognised without a listed prefix.
const SHORTEST_UNLISTED: usize = 26;

/// Each prefix with its row of the table, filed by its first bytes, and longest first.
static PREFIXES: LazyLock<[Vec<(&str, usize)>; 256]> = LazyLock::new(|| {
    let mut prefixes = [const { Vec::new() }; 256];
    for (row, issuer) in ISSUERS.iter().enumerate() {
        for prefix in issuer.1.split(' ') {
            prefixes[slot(prefix)].push((prefix, row));
        }
    }
    for list in &mut prefixes {
        list.sort_by_key(|entry| usize::MAX - entry.0.len());
    }
    prefixes
});

fn slot(text: &str) -> usize {
    text.bytes()
        .take(2)
        .fold(0_u8, |slot, b| slot.wrapping_mul(37).wrapping_add(b))
        .into()
}

/// Tries each word's start in a run, and returns the end of the last token.
pub fn find(scan: &mut Scan, run: Range<usize>) -> usize {
    if scan.before(run.start) == b'$'
        && let Some(end) = files::password_hash(scan, run.clone())
    {
        return end;
    }
    let (mut at, mut last) = (run.start, 0);
    while at + 14 <= run.end {
        let start = at + glued_escape(scan, at);
        let found = known(scan, start, scan.before(at)).or_else(|| {
            let is_inside = start == at && is_token_byte(scan.before(at));
            (!is_inside && start + SHORTEST_UNLISTED <= run.end)
                .then(|| by_build(scan, start).or_else(|| unknown(scan, start)))?
        });
        last = found.unwrap_or(last);
        at = scan.forward(at.max(last), usize::MAX, |b| b.is_ascii_alphanumeric()) + 1;
    }
    last
}

/// Measures the end of an escape that runs into a word: `\n`, `%3D`, or a spelt-out colour code.
pub fn glued_escape(scan: &Scan, at: usize) -> usize {
    let digits = |from: usize| scan.forward(from, 4, |b| b.is_ascii_hexdigit()) - from;
    match (scan.before(at), scan.byte(at)) {
        (b'\\', b'n' | b'r' | b't') => 1,
        (b'\\', b'u') if digits(at + 1) == 4 => 5,
        (b'%', _) if digits(at) >= 2 => 2,
        (b'[' | b';', b'0'..=b'9') => {
            let end = scan.forward(at, 3, |b| b.is_ascii_digit());
            if scan.byte(end) == b'm' {
                end + 1 - at
            } else {
                0
            }
        }
        _ => 0,
    }
}

fn body_end(scan: &Scan, start: usize, body: Body, limit: usize) -> usize {
    let end = scan.forward(start, limit, |b| match body {
        Body::Url => is_token_byte(b),
        Body::Dotted => is_token_byte(b) || b == b'.',
        Body::Base64 => is_token_byte(b) || b"+/=%".contains(&b),
        Body::Capitals | Body::Hex => b.is_ascii_alphanumeric(),
    });
    scan.backward(end, end - start, |b| b == b'.')
}

/// `previous` is the byte before the token, or before an escape that runs into it.
fn known(scan: &mut Scan, at: usize, previous: u8) -> Option<usize> {
    let rest = &scan.text[at..];

    let mut candidates = PREFIXES[slot(rest)].iter();
    let (prefix, row) = candidates
        .find(|(prefix, row)| rest.starts_with(prefix) && fits(scan, at, previous, prefix, *row))?;
    let (kind, _, body, _) = ISSUERS[*row];
    let start = at + prefix.len();
    let end = body_end(scan, start, body, usize::MAX);
    // The body alone is followed, so that it is known without its prefix too.
    scan.follow(if kind == "jwt" { at } else { start }..end, kind, false);
    Some(scan.mask(at..end, kind))
}

fn fits(scan: &Scan, at: usize, previous: u8, prefix: &str, row: usize) -> bool {
    let (kind, _, body, shortest) = ISSUERS[row];
    let start = at + prefix.len();
    let value = &scan.text[start..body_end(scan, start, body, JUDGED)];
    if value.len() < shortest
        || ["xxxxx", "XXXXX"]
            .iter()
            .any(|filler| value.contains(filler))
    {
        return false;
    }
    // A prefix of mere letters also occurs by chance, inside base64 data.
    let is_weak = prefix.bytes().all(|b| b.is_ascii_alphanumeric()) && prefix.len() != 6;
    let in_data = b"+/_-".contains(&previous)
        && at - scan.backward(at, 40, |b| is_token_byte(b) || b"+/".contains(&b)) > 8
        && is_random(&scan.text[at - 9..at], 8);
    let longest_part = value
        .split(['-', '_', '.'])
        .map(str::len)
        .max()
        .unwrap_or(0);
    match body {
        Body::Capitals => {
            value.len() == shortest
                && !shape::has_lower(value)
                && (has_digit(value) || roughness(value) >= 25)
        }
        Body::Hex => value.len() == shortest && is_hex(value),
        _ if kind == "jwt" => {
            let header = scan.forward(start, 2048, is_token_byte);
            scan.byte(header) == b'.'
                && scan.forward(header + 1, 40, |b| is_token_byte(b) || b == b'.') > header + 16
        }
        _ if is_weak => {
            let continues = b"+/".contains(&scan.byte(start + value.len())) && body != Body::Base64;
            let is_sparse = value.matches('A').count() * 3 > value.len();
            !in_data
                && !continues
                && !is_sparse
                && is_random(value, 0)
                && (prefix.len() > 3 || shortest > 60 || value.len() < shortest + 4)
        }
        _ if prefix.len() <= 3 || kind == "api-key" => {
            !in_data
                && roughness(value) >= 36
                && (longest_part >= 12 || is_hex(value) || !shape::has_lower(value))
                && (prefix.starts_with("sk") || !is_token_byte(previous))
        }
        _ => {
            let is_repeat = roughness(value) == 0
                && longest_part >= 20
                && shape::words(value).all(|word| word.trim_start_matches(&word[..1]).is_empty());
            (roughness(value) >= 30 && (longest_part >= 10 || has_digit(value))
                || longest_part >= 20 && has_digit(value)
                || is_repeat)
                && !shape::is_placeholder(value)
        }
    }
}

/// Finds the tokens whose mark is not at their start.
fn by_build(scan: &mut Scan, at: usize) -> Option<usize> {
    // Each of these starts with a few random characters, which words are quickly seen not to be.
    let first = scan.text.get(at..at + 12)?;
    if !has_digit(first) && roughness(first) < 25 {
        return None;
    }
    let end = scan.forward(at, 200, |b| is_token_byte(b) || b == b'.' || b == b'~');
    let token = scan.text[at..end].trim_end_matches('.');
    if token.len() < 32 || !has_digit(token) && !is_random(token, 0) {
        return None;
    }
    let mut start = at;
    let parts: Vec<_> = token.splitn(4, '.').collect();
    let kind = if token.starts_with("AA") && scan.before(at) == b':' && token.len() <= 36 {
        start = scan.backward(at - 1, 12, |b| b.is_ascii_digit());
        (at - start > 6).then_some("telegram-token")?
    } else if token.get(4..6) == Some("Q~") {
        "azure-secret"
    } else if token.get(52..58) == Some("JQQJ99") {
        "azure-key"
    } else if token.get(32..35) == Some("-us") && is_hex(&token[..32]) && token.len() <= 37 {
        "mailchimp-key"
    } else if token.ends_with("NRAL") && token.len() == 40 {
        "newrelic-key"
    } else if token.contains(".atlasv1.") {
        "terraform-token"
    } else if let [id, time, mac] = parts[..]
        && id.starts_with(['M', 'N', 'O'])
        && (23..=28).contains(&id.len())
        && (6..=7).contains(&time.len())
        && is_random(mac, 27)
    {
        "discord-token"
    } else if scan.before(at) == b'$'
        && is_hex(token)
        && scan
            .ahead(at.saturating_sub(42), 42)
            .contains("access_token$")
    {
        "braintree-token"
    } else {
        return None;
    };
    Some(scan.report(start..at + token.len(), kind))
}

/// Finds an unlisted issuer's token: a short prefix before a long random body.
fn unknown(scan: &mut Scan, at: usize) -> Option<usize> {
    let token = &scan.text[at..scan.forward(at, JUDGED, is_token_byte)];
    if token.len() < SHORTEST_UNLISTED || !scan.byte(at).is_ascii_alphabetic() {
        return None;
    }
    let is_label = |part: &&str| (1..=10).contains(&part.len()) && !is_mixed_case(part);
    let labels = token.split(['_', '-']).take(3).take_while(is_label);
    let length: usize = labels.map(|label| label.len() + 1).sum();
    let (prefix, body) = token.split_at_checked(length).filter(|_| length >= 3)?;
    let is_secretive =
        shape::words(prefix).any(|word| listed("sk ak api key tok token pat secret live", word));
    let longest_part = body.split(['-', '_']).map(str::len).max()?;
    let is_body = if is_mixed_case(body) {
        is_random(body, 24) && longest_part >= 14 && (has_digit(body) || roughness(body) >= 55)
    } else {
        is_random(body, 32)
            && longest_part == body.len()
            && (is_secretive || prefix.ends_with('_') || !is_hex(body))
    };
    if !is_body || is_harmless_id(token) || roughness(prefix) > 50 && prefix.len() > 12 {
        return None;
    }
    let end = scan.forward(at, usize::MAX, is_token_byte);
    let is_file =
        scan.byte(end) == b'/' || scan.byte(end) == b'.' && scan.byte(end + 1).is_ascii_lowercase();
    let in_path = b"/.+".contains(&scan.before(at));
    let label = &scan.text[scan.backward(at, 24, |b| b != b'\n')..at];
    let is_named_id = shape::words(label)
        .last()
        .is_some_and(|word| listed("id ids cursor etag nonce", word));
    if is_named_id || (is_file || in_path) && !is_secretive {
        return Some(end);
    }
    scan.follow(at + length..end, "token", false);
    Some(scan.mask(at..end, "token"))
}

/// Tells whether a value starts like an id, a digest or a public key.
pub fn is_harmless_id(value: &str) -> bool {
    let label = value.split_once(['_', '-', ':']).map(|(label, _)| label);
    let label = label.map(|label| label.trim_end_matches(|c: char| c.is_ascii_digit()));
    label.is_some_and(|label| HARMLESS_PREFIXES.has(label))
        || [
            "AAAAB3Nza",
            "AAAAC3Nza",
            "AAAAE2Vj",
            "age1",
            "MIIB",
            "MCowBQYDK2V",
            "MFkwEwYHKoZI",
            "h1:",
        ]
        .iter()
        .any(|start| value.starts_with(start))
}
