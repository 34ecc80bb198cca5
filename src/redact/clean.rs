//! Drops terminal escapes and control characters, which can hide a secret or drive a terminal.

use std::borrow::Cow;

/// Returns the text with only newline and tab left of the control characters.
pub fn clean(text: &str) -> Cow<'_, str> {
    if first_suspect(text).is_none() {
        return Cow::Borrowed(text);
    }
    let mut cleaned = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(at) = first_suspect(rest) {
        cleaned.push_str(&rest[..at]);
        let mut characters = rest[at..].chars();
        let character = characters.next();
        rest = characters.as_str();
        match character {
            Some('\x1b') => rest = &rest[escape_length(rest.as_bytes())..],
            Some('\r') if !rest.starts_with('\n') => cleaned.push('\n'),
            // It ends a record, as in `env -0`, but in UTF-16 it follows each single letter.
            Some('\0') if at > 1 && rest.as_bytes().get(1) != Some(&0) => cleaned.push('\n'),
            other => cleaned.extend(other.filter(|c| !c.is_control())),
        }
    }
    cleaned.push_str(rest);
    Cow::Owned(cleaned)
}

/// Finds a control character, or the byte 0xC2 that starts the C1 controls and a few signs.
fn first_suspect(text: &str) -> Option<usize> {
    // Without a branch per byte, this compiles to vector code.
    let suspect =
        |b: u8| u8::from((b < b' ') & (b.wrapping_sub(b'\t') > 1) | (b == 0x7f) | (b == 0xc2));
    let is_clean = |chunk: &&[u8; 64]| chunk.iter().fold(0, |any, &b| any | suspect(b)) == 0;
    let clean = text
        .as_bytes()
        .as_chunks()
        .0
        .iter()
        .take_while(is_clean)
        .count()
        * 64;
    let rest = text.as_bytes()[clean..]
        .iter()
        .position(|&b| suspect(b) != 0);
    rest.map(|at| clean + at)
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
