//! Sorts a text's bytes into classes, once. The quick passes then read a bit for each byte.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::rules::candidates;
use super::runs;
use crate::bits::{BLOCK, Spare, Window};

/// The classes of 64 bytes.
#[derive(Debug, Clone, Copy, Default)]
pub struct Block {
    /// What is in [`runs::BYTES`].
    pub run: u64,
    /// What is in [`candidates::BYTES`].
    pub word: u64,
    /// The places that [`runs::starts`] and [`candidates::marks`] give.
    pub run_start: u64,
    pub mark: u64,
    /// Spaces before a dash.
    pub before_dash: u64,
}

/// It reaches past the end of the text.
pub struct Classes(Vec<Block>);

impl Classes {
    pub fn of(text: &[u8]) -> Self {
        Self(dispatch!(Level::new(), simd => classify(simd, text)))
    }

    /// Finds the first place in a range that is of a class.
    #[inline]
    pub fn find(&self, range: Range<usize>, class: impl Fn(&Block) -> u64) -> Option<usize> {
        let mut unseen = u64::MAX << (range.start % BLOCK);
        let blocks = self.0.get(range.start / BLOCK..range.end.div_ceil(BLOCK))?;
        for (block, number) in blocks.iter().zip(range.start / BLOCK..) {
            if let Some(first) = (class(block) & unseen).lowest_one() {
                return Some(number * BLOCK + first as usize).filter(|&place| place < range.end);
            }
            unseen = u64::MAX;
        }
        None
    }

    /// Returns where the stretch of a class ends that a range starts with, at most the range's end.
    #[inline]
    pub fn end_of(&self, range: Range<usize>, class: impl Fn(&Block) -> u64) -> usize {
        let end = range.end;
        self.find(range, |block| !class(block)).unwrap_or(end)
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
}

#[inline(always)]
fn classify<S: Simd>(simd: S, text: &[u8]) -> Vec<Block> {
    let mut blocks = vec![Block::default(); text.len() / BLOCK + 1];
    let (mut spare, mut next_run) = (Spare::default(), 0);
    for (number, block) in blocks.iter_mut().enumerate().rev() {
        let bytes = Window::new(simd, &text[number * BLOCK..], &mut spare);
        let run = runs::BYTES.members(bytes.at(0));
        *block = Block {
            run,
            word: candidates::BYTES.members(bytes.at(0)),
            run_start: runs::starts(run, next_run),
            mark: candidates::marks(bytes),
            before_dash: (bytes.at(0).simd_eq(b' ') & bytes.at(1).simd_eq(b'-')).to_bitmask(),
        };
        next_run = run;
    }
    blocks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finding_crosses_blocks() {
        for start in 0..140 {
            let text = format!("{}{}", " ".repeat(start), "7".repeat(128));
            let classes = Classes::of(text.as_bytes());
            let digits = |block: &Block| block.run;
            let first = |range| classes.find(range, digits);
            assert_eq!((first(0..text.len()), first(0..start)), (Some(start), None));
            assert_eq!(classes.end_of(start..text.len(), digits), text.len());
            assert_eq!(classes.start_of(0..text.len(), digits), start);
            // Looking past the range would make a long word cost its length for each keyword in it.
            let inner = start + 3..start + 100;
            let ends =
                classes.start_of(inner.clone(), digits)..classes.end_of(inner.clone(), digits);
            assert_eq!(ends, inner);
            let starts = |at| classes.find(at..text.len(), |block| block.run_start);
            let last = text.len() - 16;
            assert!((start..=last).all(|at| starts(at) == Some(at)) && starts(last + 1).is_none());
        }
    }
}
