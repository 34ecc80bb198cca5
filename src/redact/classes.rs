//! Sorts a text's bytes into classes, once. The quick passes then read a bit for each byte.

use std::ops::Range;

use super::rules::candidates;
use super::runs;
use crate::bits::{self, BLOCK};

/// The classes of 64 bytes.
#[derive(Debug, Clone, Copy, Default)]
pub struct Block {
    pub letter: u64,
    pub capital: u64,
    pub digit: u64,
    pub space: u64,
    pub dash: u64,
    pub underscore: u64,
    /// What [`runs::belongs`] accepts.
    pub run: u64,
    /// Letters, digits and [`candidates::is_sign`].
    pub word: u64,
}

/// It reaches past the end of the text, and then has one more block for looking ahead.
pub struct Classes(Vec<Block>);

impl Classes {
    pub fn of(text: &[u8]) -> Self {
        let block = |bytes: &[u8; BLOCK]| {
            let letter = bits::of(bytes, |b| (b | 0x20).wrapping_sub(b'a') < 26);
            let digit = bits::of(bytes, |b| b.wrapping_sub(b'0') < 10);
            Block {
                letter,
                capital: letter & bits::of(bytes, |b| b & 0x20 == 0),
                digit,
                space: bits::of(bytes, |b| b == b' '),
                dash: bits::of(bytes, |b| b == b'-'),
                underscore: bits::of(bytes, |b| b == b'_'),
                run: letter | digit | bits::of(bytes, runs::is_sign),
                word: letter | digit | bits::of(bytes, candidates::is_sign),
            }
        };
        let (whole, rest) = text.as_chunks();
        let mut last = [0; BLOCK];
        last[..rest.len()].copy_from_slice(rest);
        let mut blocks = Vec::with_capacity(whole.len() + 2);
        blocks.extend(whole.iter().map(block));
        blocks.extend([block(&last), Block::default()]);
        Self(blocks)
    }

    /// Finds the first place in a range that `marks` sets, given a block and the one after it.
    #[inline]
    pub fn find(&self, range: Range<usize>, marks: impl Fn(Ahead<'_>) -> u64) -> Option<usize> {
        let mut unseen = u64::MAX << (range.start % BLOCK);
        for number in range.start / BLOCK..range.end.div_ceil(BLOCK) {
            let found = marks(Ahead(self.0[number..].first_chunk()?)) & unseen;
            if found != 0 {
                let place = number * BLOCK + found.trailing_zeros() as usize;
                return Some(place).filter(|&place| place < range.end);
            }
            unseen = u64::MAX;
        }
        None
    }

    /// Returns where the stretch of a class ends that a range starts with, at most the range's end.
    #[inline]
    pub fn end_of(&self, range: Range<usize>, class: impl Fn(&Block) -> u64) -> usize {
        let end = range.end;
        self.find(range, |ahead| !class(&ahead.0[0])).unwrap_or(end)
    }

    /// Returns where the stretch of a class starts that a range ends with, at least the range's start.
    #[inline]
    pub fn start_of(&self, range: Range<usize>, class: impl Fn(&Block) -> u64) -> usize {
        let mut before = !(u64::MAX << (range.end % BLOCK));
        for number in (range.start / BLOCK..=range.end / BLOCK).rev() {
            if let Some(other) = (!class(&self.0[number]) & before).checked_ilog2() {
                return range.start.max(number * BLOCK + other as usize + 1);
            }
            before = u64::MAX;
        }
        range.start
    }

    #[inline]
    pub fn count(&self, range: Range<usize>, class: impl Fn(&Block) -> u64) -> usize {
        let in_window = |at: usize| {
            let both = |block: usize| u128::from(class(&self.0[at / BLOCK + block]));
            let window = ((both(1) << BLOCK | both(0)) >> (at % BLOCK)) as u64;
            (window << BLOCK.saturating_sub(range.end - at)).count_ones() as usize
        };
        range.clone().step_by(BLOCK).map(in_window).sum()
    }
}

/// A block and the next.
#[derive(Clone, Copy)]
pub struct Ahead<'a>(&'a [Block; 2]);

impl Ahead<'_> {
    /// Returns a class over both blocks, so that shifting it right looks ahead.
    #[inline]
    pub fn of(self, class: impl Fn(&Block) -> u64) -> u128 {
        u128::from(class(&self.0[1])) << BLOCK | u128::from(class(&self.0[0]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finding_and_counting_cross_blocks() {
        for start in 0..140 {
            let text = format!("{}{}", " ".repeat(start), "7".repeat(128));
            let classes = Classes::of(text.as_bytes());
            let digits = |block: &Block| block.digit;
            let first = |range| classes.find(range, |ahead| ahead.of(digits) as u64);
            assert_eq!((first(0..text.len()), first(0..start)), (Some(start), None));
            assert_eq!(classes.end_of(start..text.len(), digits), text.len());
            assert_eq!(classes.start_of(0..text.len(), digits), start);
            // Looking past the range would make a long word cost its length for each keyword in it.
            let inner = start + 3..start + 100;
            let ends =
                classes.start_of(inner.clone(), digits)..classes.end_of(inner.clone(), digits);
            assert_eq!(ends, inner);
            assert_eq!(classes.count(start / 2..start + 70, digits), 70);
        }
    }
}
