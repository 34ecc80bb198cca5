//! Drops terminal escapes and control characters, which can hide a secret or drive a terminal.

use std::borrow::Cow;

/// Returns the text with only newline and tab left of the control characters.
pub fn clean(text: &str) -> Cow<'_, str> {
    // 0xC2 starts the C1 controls. Without a branch per byte, this compiles to vector code.
    let is_suspect = |b: u8| (b < b' ') & (b != b'\n') & (b != b'\t') | (b == 0x7f) | (b == 0xc2);
    let has_suspect = |chunk: &[u8]| chunk.iter().fold(false, |any, &b| any | is_suspect(b));
    if !text.as_bytes().chunks(256).any(has_suspect) {
        return Cow::Borrowed(text);
    }
    let mut cleaned = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(at) = rest.bytes().position(is_suspect) {
        cleaned.push_str(&rest[..at]);
        let mut characters = rest[at..].chars();
        let character = characters.next();
        rest = characters.as_str();
        match character {
            Some('\x1b') => rest = &rest[escape_length(rest.as_bytes())..],
            Some('\r') if !rest.starts_with('\n') => cleaned.push('\n'),
            other => cleaned.extend(other.filter(|c| !c.is_control())),
        }
    }
    cleaned.push_str(rest);
    Cow::Owned(cleaned)
}

/// Measures what follows an escape character. An unfinished sequence never swallows text.
fn escape_length(rest: &[u8]) -> usize {
    let sequence = |start: usize, last_parameter: u8| {
        let is_parameter = |b: &&u8| (b' '..=last_parameter).contains(b);
        let end = start + rest[start..].iter().take_while(is_parameter).count();
        match rest.get(end) {
            Some(b'0'..=b'~') => end + 1,
            _ => start,
        }
    };
    match rest.first() {
        Some(b'[') => sequence(1, b'?'),
        Some(b']' | b'P' | b'X' | b'^' | b'_') => memchr::memchr3(7, 0x1b, b'\n', rest)
            .filter(|&end| rest[end] != b'\n')
            .unwrap_or(1),
        _ => sequence(0, b'/'),
    }
}
