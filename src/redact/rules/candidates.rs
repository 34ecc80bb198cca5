//! Finds the words that are more than words.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::hinted;
use super::looks::SHORTEST;
use crate::bits::{Set, Window, within};
use crate::redact::scan::Scan;

pub const BYTES: Set = Set::ALPHANUMERIC.and(b"!#$%&*+-./:=?@^_");
const LONGEST: usize = 200;

pub fn find(scan: &mut Scan) {
    let mut at = 0;
    while let Some(word) = next(scan, at..scan.text.len()) {
        at = word.end;
        if word.len() < LONGEST {
            hinted::judge(scan, &scan.text[word]);
        }
    }
}

/// Returns the next long word in which a digit follows a letter, or capitals are out of step.
pub fn next(scan: &Scan, mut within: Range<usize>) -> Option<Range<usize>> {
    loop {
        let mark = scan.classes.find(within.clone(), |block| block.mark)?;
        let start = scan
            .classes
            .start_of(within.start..mark, |block| block.word);
        within.start = scan.classes.end_of(mark..within.end, |block| block.word);
        if within.start - start >= SHORTEST {
            return Some(start..within.start);
        }
    }
}

#[inline(always)]
pub fn marks<S: Simd>(bytes: Window<'_, S>) -> u64 {
    let (first, second, third) = (bytes.at(0), bytes.at(1), bytes.at(2));
    let changes_case = within(second | 0x20, b'a', b'z') & ((first ^ second) & 0x20).simd_eq(0x20);
    let is_marked = within(second, b'0', b'9')
        | within(third, b'0', b'9') & !second.simd_eq(b' ')
        | within(third, b'A', b'Z') & changes_case;
    (within(first | 0x20, b'a', b'z') & is_marked).to_bitmask()
}
