//! Finds the words that are more than words.

use std::ops::Range;

use super::hinted;
use super::looks::SHORTEST;
use crate::redact::classes::Ahead;
use crate::redact::scan::Scan;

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
        let mark = scan.classes.find(within.clone(), marks)?;
        let start = scan
            .classes
            .start_of(within.start..mark, |block| block.word);
        within.start = scan.classes.end_of(mark..within.end, |block| block.word);
        if within.start - start >= SHORTEST {
            return Some(start..within.start);
        }
    }
}

fn marks(ahead: Ahead<'_>) -> u64 {
    let (letter, capital) = (ahead.of(|it| it.letter), ahead.of(|it| it.capital));
    let (digit, space) = (ahead.of(|it| it.digit), ahead.of(|it| it.space));
    let changes_case = letter >> 1 & (capital ^ capital >> 1);
    (letter & (digit >> 1 | digit >> 2 & !(space >> 1) | capital >> 2 & changes_case)) as u64
}

/// `!#$%&*+-./:=?@^_` and the digits, without a branch.
pub fn is_sign(b: u8) -> bool {
    let is_in = |first: u8, last: u8| b.wrapping_sub(first) <= last - first;
    is_in(b'?', b'@')
        | is_in(b'^', b'_')
        | is_in(b'#', b'&')
        | (b == b'!')
        | (b == b'=')
        | is_in(b'*', b':') & (b != b',')
}
