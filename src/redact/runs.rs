//! Finds the long unbroken runs that could be tokens.

use std::ops::Range;

use super::scan::Scan;
use crate::bits::{self, BLOCK, Set};

pub const BYTES: Set = Set::ALPHANUMERIC.and(b"_-+%");
/// The bytes of a run that are judged.
const JUDGED: usize = 255;

/// Sets a bit where sixteen bytes of a run start, given the runs in a block and in the next.
#[inline(always)]
pub fn starts(runs: u64, next: u64) -> u64 {
    // A bit survives if the fifteen above it are set too. Shifting 128 bits is slow on AMD.
    let of = |bits: u64| [1, 2, 4, 8].iter().fold(bits, |bits, by| bits & bits >> by);
    of(runs) | of(runs >> 32 | next << 32) << 32
}

/// Returns the next run of sixteen bytes or more that is not plainly an identifier.
pub fn next(scan: &Scan, mut within: Range<usize>) -> Option<Range<usize>> {
    let classes = &scan.classes;
    loop {
        let start = classes.find(within.clone(), |block| block.run_start)?;
        within.start = classes.end_of(start..within.end, |block| block.run);
        if !is_identifier(
            &scan.text.as_bytes()[start..],
            JUDGED.min(within.start - start),
        ) {
            return Some(start..within.start);
        }
    }
}

/// Random text has digits or many capitals, and few separators.
fn is_identifier(text: &[u8], length: usize) -> bool {
    const COUNTED: [Set; 3] = [Set::DIGITS, Set::CAPITALS, Set::of(b"-_")];
    let mut counts = [0; 3];
    for at in (0..length).step_by(BLOCK) {
        for (count, members) in counts.iter_mut().zip(bits::of(&text[at..], &COUNTED)) {
            *count += (members << BLOCK.saturating_sub(length - at)).count_ones() as usize;
        }
    }
    let [digits, capitals, separators] = counts;
    let is_one_case = capitals == 0 || capitals + digits + separators == length;
    let has_short_parts = separators * 10 >= length;
    digits <= 2 && is_one_case && has_short_parts && digits * 12 <= length
        || digits == 0 && capitals * 5 <= length && (length < 30 || has_short_parts)
        || digits == 0 && is_one_case && separators > 0 && length < 30
}
