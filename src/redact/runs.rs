//! Finds the long unbroken runs that could be tokens, many bytes at a time.

use std::ops::Range;

use crate::bits::{self, BLOCK};

const SHORTEST: usize = 16;

/// Adding these up counts digits, capitals and separators at once, each in its own byte.
static COUNTERS: [u32; 256] = {
    let mut counters = [0; 256];
    let mut b = 0;
    while b < 128 {
        counters[b] = match b as u8 {
            b'0'..=b'9' => 1,
            b'A'..=b'Z' => 1 << 8,
            b'_' | b'-' => 1 << 16,
            _ => 0,
        };
        b += 1;
    }
    counters
};

/// Written without branches, so that a loop over it compiles to vector code.
pub fn belongs(b: u8) -> bool {
    bits::is_alphanumeric(b) | (b == b'_') | (b == b'-') | (b == b'+') | (b == b'%')
}

/// Returns the next run that is not plainly an identifier.
pub fn next(text: &[u8], mut at: usize) -> Option<Range<usize>> {
    while at + SHORTEST <= text.len() {
        let members = bits::of(&text[at..], belongs);
        // A bit survives if the fifteen above it are set too.
        let starts = [1, 2, 4, 8]
            .iter()
            .fold(members, |bits, shift| bits & bits >> shift);
        if starts == 0 {
            // A fixed step lets the processor start on the next block early.
            at += BLOCK - SHORTEST + 1;
            continue;
        }
        let offset = starts.trailing_zeros();
        let start = at + offset as usize;
        at = start + (members >> offset).trailing_ones() as usize;
        while text.get(at).is_some_and(|&b| belongs(b)) {
            at += bits::of(&text[at..], belongs).trailing_ones() as usize;
        }
        if !is_identifier(&text[start..at]) {
            return Some(start..at);
        }
    }
    None
}

/// Random text has digits or many capitals, and few separators.
fn is_identifier(run: &[u8]) -> bool {
    let run = &run[..run.len().min(255)];
    let counts: u32 = run.iter().map(|&b| COUNTERS[usize::from(b)]).sum();
    let [digits, capitals, separators, _] = counts.to_le_bytes().map(usize::from);
    let is_one_case = capitals == 0 || capitals + digits + separators == run.len();
    let has_short_parts = separators * 10 >= run.len();
    digits <= 2 && is_one_case && has_short_parts && digits * 12 <= run.len()
        || digits == 0 && capitals * 5 <= run.len() && (run.len() < 30 || has_short_parts)
        || digits == 0 && is_one_case && separators > 0 && run.len() < 30
}
