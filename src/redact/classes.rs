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

    /// Returns the first place from `at` on that is not in a class.
    #[inline]
    pub fn end_of(&self, at: usize, class: impl Fn(&Block) -> u64) -> usize {
        let end = (self.0.len() - 1) * BLOCK;
        self.find(at..end, |ahead| !class(&ahead.0[0]))
            .unwrap_or(end)
    }

    /// Returns where the stretch of a class starts that ends at `at`.
    #[inline]
    pub fn start_of(&self, at: usize, class: impl Fn(&Block) -> u64) -> usize {
        let mut before = !(u64::MAX << (at % BLOCK));
        for (number, block) in self.0[..=at / BLOCK].iter().enumerate().rev() {
            if let Some(other) = (!class(block) & before).checked_ilog2() {
                return number * BLOCK + other as usize + 1;
            }
            before = u64::MAX;
        }
        0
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
            assert_eq!(classes.end_of(start, digits), text.len());
            assert_eq!(classes.start_of(text.len(), digits), start);
            assert_eq!(classes.count(start / 2..start + 70, digits), 70);
        }
    }
}
