//! Finds the words that are more than words, many bytes at a time.

use super::hinted;
use super::looks::SHORTEST;
use crate::redact::scan::Scan;

const LONGEST: usize = 200;
const BLOCK: usize = 32;

pub fn find(scan: &mut Scan) {
    let mut end = 0;
    while let Some(at) = next_mark(&scan.text.as_bytes()[end..]).map(|at| end + at) {
        let start = scan.backward(at, LONGEST, belongs);
        end = scan.forward(at, usize::MAX, belongs);
        if (SHORTEST..LONGEST).contains(&(end - start)) {
            hinted::judge(scan, &scan.text[start..end]);
        }
    }
}

/// Returns the next letter that is followed as in no plain word: by a digit, or by capitals out of step.
pub fn next_mark(text: &[u8]) -> Option<usize> {
    let mut start = 0;
    // Without branches, a whole block is tried at once.
    while let Some(block) = text[start..].first_chunk::<{ BLOCK + 2 }>()
        && !(0..BLOCK).fold(false, |any, at| {
            any | is_mark(block[at], block[at + 1], block[at + 2])
        })
    {
        start += BLOCK;
    }
    let mut threes = text[start..].windows(3);
    Some(start + threes.position(|three| is_mark(three[0], three[1], three[2]))?)
}

fn is_mark(first: u8, second: u8, third: u8) -> bool {
    let is_letter = |b: u8| (b | 0x20).wrapping_sub(b'a') < 26;
    let is_capital = third.wrapping_sub(b'A') < 26;
    let changes_case = is_letter(second) & ((first ^ second) & 0x20 != 0);
    let is_digit = |b: u8| b.wrapping_sub(b'0') < 10;
    is_letter(first)
        & (is_digit(second) | is_digit(third) & (second != b' ') | is_capital & changes_case)
}

fn belongs(b: u8) -> bool {
    const SIGNS: &[u8] = b"!#$%&*+-./:=?@^_";
    static TABLE: [bool; 256] = {
        let mut table = [false; 256];
        let mut at = 0;
        while at < 256 {
            table[at] |= (at as u8).is_ascii_alphanumeric();
            table[SIGNS[at % SIGNS.len()] as usize] = true;
            at += 1;
        }
        table
    };
    TABLE[usize::from(b)]
}
