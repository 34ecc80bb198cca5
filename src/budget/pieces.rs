//! Splits a line as o200k's pattern does. No token spans two pieces.

use unicode_normalization::char::is_combining_mark;

// A character's classes, as bits. Letters without case are both upper and lower, and combining
// marks are symbols as well.
const UPPER: u8 = 1;
const LOWER: u8 = 2;
const DIGIT: u8 = 4;
const SYMBOL: u8 = 8;
const SPACE: u8 = 16;
const BREAK: u8 = 32;
const LETTER: u8 = UPPER | LOWER;

static ASCII: [u8; 128] = {
    let mut classes = [SYMBOL; 128];
    let mut byte = 0_u8;
    while byte < 128 {
        classes[byte as usize] = match byte {
            b'A'..=b'Z' => UPPER,
            b'a'..=b'z' => LOWER,
            b'0'..=b'9' => DIGIT,
            b'\r' | b'\n' => BREAK,
            b' ' | b'\t' | 0x0b | 0x0c => SPACE,
            _ => SYMBOL,
        };
        byte += 1;
    }
    classes
};

/// Returns where the piece that begins at `start` ends.
#[inline]
pub fn end(line: &str, start: usize) -> usize {
    let (first, next) = read(line, start);
    if first & LETTER != 0 {
        return word_end(line, start);
    }
    if first == DIGIT {
        return (0..2).fold(next, |end, _| match read(line, end) {
            (DIGIT, next) => next,
            _ => end,
        });
    }
    let (second, _) = read(line, next);
    if first != BREAK && second & LETTER != 0 {
        return word_end(line, next);
    }
    if first == SYMBOL || (second == SYMBOL && line.as_bytes()[start] == b' ') {
        return skip(line, skip(line, next, SYMBOL), BREAK);
    }
    let end = skip(line, next, SPACE | BREAK);
    match line.as_bytes()[start..end] {
        _ if end == next || end == line.len() => end,
        // The last space belongs to what follows.
        [.., last] if last != b'\r' => line.floor_char_boundary(end - 1),
        _ => end,
    }
}

#[inline]
fn word_end(line: &str, start: usize) -> usize {
    let end = skip(line, skip(line, start, UPPER), LOWER);
    let [b'\'', rest @ ..] = &line.as_bytes()[end..] else {
        return end;
    };
    let follows = |ending: &&str| {
        let head = rest.get(..ending.len());
        head.is_some_and(|head| head.eq_ignore_ascii_case(ending.as_bytes()))
    };
    let mut endings = ["s", "t", "re", "ve", "m", "ll", "d"].into_iter();
    end + endings.find(follows).map_or(0, |ending| ending.len() + 1)
}

#[inline(always)]
fn skip(line: &str, mut at: usize, classes: u8) -> usize {
    loop {
        match read(line, at) {
            (class, next) if class & classes != 0 => at = next,
            _ => return at,
        }
    }
}

/// Returns the classes of the character at `at`, none at the end, and where the next one begins.
#[inline(always)]
fn read(line: &str, at: usize) -> (u8, usize) {
    match line.as_bytes().get(at) {
        Some(&byte @ 0..128) => (ASCII[usize::from(byte)], at + 1),
        Some(_) => read_wide(line, at),
        None => (0, at),
    }
}

#[inline(never)]
fn read_wide(line: &str, at: usize) -> (u8, usize) {
    let character = line[at..].chars().next().unwrap_or_default();
    let class = match character {
        'ぁ'..='ゖ' | 'ァ'..='ヺ' | '一'..='鿿' | '가'..='힣' => LETTER,
        _ if character.is_numeric() => DIGIT,
        _ if character.is_lowercase() => LOWER,
        _ if character.is_uppercase() => UPPER,
        _ if character.is_whitespace() => SPACE,
        _ if is_combining_mark(character) => LETTER | SYMBOL,
        _ if character.is_alphabetic() => LETTER,
        _ => SYMBOL,
    };
    (class, at + character.len_utf8())
}
