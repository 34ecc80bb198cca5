//! Finds the words that are more than words, many bytes at a time.

use std::ops::Range;

use super::hinted;
use crate::bits::{self, BLOCK};
use crate::redact::scan::Scan;

const LONGEST: usize = 200;

pub fn find(scan: &mut Scan) {
    let mut at = 0;
    while let Some(word) = next(scan.text.as_bytes(), at) {
        at = word.end;
        if word.len() < LONGEST {
            hinted::judge(scan, &scan.text[word]);
        }
    }
}

/// Returns the next word of eight bytes or more in which a digit follows a letter, or capitals
/// are out of step.
pub fn next(text: &[u8], from: usize) -> Option<Range<usize>> {
    // Blocks overlap, so that each byte is once seen with seven on either side.
    let mut blocks = (from..text.len()).step_by(BLOCK - 14);
    let mark = blocks.find_map(|at| Some(at + first_in_long_word(&text[at..])?))?;
    let before = text[from..mark].iter().rev().take_while(|&&b| belongs(b));
    let mut end = mark;
    while text.get(end).is_some_and(|&b| belongs(b)) {
        end += bits::of(&text[end..], belongs).trailing_ones() as usize;
    }
    Some(mark - before.count()..end)
}

fn first_in_long_word(block: &[u8]) -> Option<usize> {
    let marks = Some(marks(block)).filter(|&marks| marks != 0)?;
    let members = bits::of(block, belongs);
    let starts = [1, 2, 4].iter().fold(members, |bits, by| bits & bits >> by);
    let long = [1, 2, 4].iter().fold(starts, |bits, by| bits | bits << by);
    (marks & long != 0).then(|| (marks & long).trailing_zeros() as usize)
}

fn marks(block: &[u8]) -> u64 {
    let mut padded = [0; BLOCK + 2];
    let bytes = block.first_chunk().unwrap_or_else(|| {
        padded[..block.len()].copy_from_slice(block);
        &padded
    });
    let flags: [u8; BLOCK] =
        std::array::from_fn(|at| u8::from(is_mark(bytes[at], bytes[at + 1], bytes[at + 2])));
    bits::of(&flags, |flag| flag != 0)
}

fn is_mark(first: u8, second: u8, third: u8) -> bool {
    let is_letter = |b: u8| (b | 0x20).wrapping_sub(b'a') < 26;
    let is_digit = |b: u8| b.wrapping_sub(b'0') < 10;
    let is_capital = third.wrapping_sub(b'A') < 26;
    let changes_case = is_letter(second) & ((first ^ second) & 0x20 != 0);
    is_letter(first)
        & (is_digit(second) | is_digit(third) & (second != b' ') | is_capital & changes_case)
}

/// Letters, digits and `!#$%&*+-./:=?@^_`, without a branch.
fn belongs(b: u8) -> bool {
    let is_in = |first: u8, last: u8| b.wrapping_sub(first) <= last - first;
    is_in(b'a', b'z')
        | is_in(b'?', b'Z')
        | is_in(b'^', b'_')
        | is_in(b'#', b'&')
        | (b == b'!')
        | (b == b'=')
        | is_in(b'*', b':') & (b != b',')
}
