//! Finds the long unbroken runs that could be tokens.

use std::ops::Range;

use super::classes::{Ahead, Classes};

/// The bytes of a run that are judged.
const JUDGED: usize = 255;

pub fn belongs(b: u8) -> bool {
    b.is_ascii_alphanumeric() || is_sign(b)
}

/// Written without branches, so that a loop over it compiles to vector code.
pub fn is_sign(b: u8) -> bool {
    (b == b'_') | (b == b'-') | (b == b'+') | (b == b'%')
}

/// Returns the next run of sixteen bytes or more that is not plainly an identifier.
pub fn next(classes: &Classes, mut within: Range<usize>) -> Option<Range<usize>> {
    // A bit survives if the fifteen above it are set too.
    let starts = |ahead: Ahead<'_>| {
        let members = ahead.of(|block| block.run);
        [1, 2, 4, 8]
            .iter()
            .fold(members, |bits, by| bits & bits >> by) as u64
    };
    loop {
        let start = classes.find(within.clone(), starts)?;
        within.start = classes.end_of(start..within.end, |block| block.run);
        if !is_identifier(classes, start..within.start.min(start + JUDGED)) {
            return Some(start..within.start);
        }
    }
}

/// Random text has digits or many capitals, and few separators.
fn is_identifier(classes: &Classes, run: Range<usize>) -> bool {
    let digits = classes.count(run.clone(), |block| block.digit);
    let capitals = classes.count(run.clone(), |block| block.capital);
    let separators = classes.count(run.clone(), |block| block.dash | block.underscore);
    let is_one_case = capitals == 0 || capitals + digits + separators == run.len();
    let has_short_parts = separators * 10 >= run.len();
    digits <= 2 && is_one_case && has_short_parts && digits * 12 <= run.len()
        || digits == 0 && capitals * 5 <= run.len() && (run.len() < 30 || has_short_parts)
        || digits == 0 && is_one_case && separators > 0 && run.len() < 30
}
