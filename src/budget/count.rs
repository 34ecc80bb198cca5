//! Counts o200k tokens line by line, so that the costs of lines add up.

use super::pieces;
use super::vocabulary::{self, LONGEST};

/// Costs are kept in these parts of a token. A piece of several tokens costs one part more for
/// each, which outweighs the table's rare mistakes many times over.
const PARTS: usize = 64;

/// Estimates tokens, erring high. Joining texts at line ends never costs more than their sum.
pub fn count(text: &str) -> usize {
    let (mut parts, mut rest) = (0, text);
    while !rest.is_empty() {
        let mut end = rest.find('\n').map_or(rest.len(), |at| at + 1);
        let (cost, last_piece) = line_cost(&rest[..end]);
        parts += cost;
        // A blank line is free where it makes one token with the end of the line before it.
        if end > 1
            && rest[end..].starts_with('\n')
            && vocabulary::rank(&rest.as_bytes()[last_piece..=end]).is_some()
        {
            end += 1;
        }
        rest = &rest[end..];
    }
    parts.div_ceil(PARTS)
}

/// Returns a line's cost, and where its last piece starts.
fn line_cost(line: &str) -> (usize, usize) {
    // Punctuation that ends a line takes the next line's leading slashes from their word.
    let mut end = line.bytes().take_while(|&byte| byte == b'/').count();
    let mut cost = match end {
        0 => 0,
        _ => piece_cost(&line.as_bytes()[..end]) + PARTS / 4,
    };
    let mut start = 0;
    while end < line.len() {
        (start, end) = (end, pieces::end(line, end));
        cost += piece_cost(&line.as_bytes()[start..end]);
    }
    (cost, start)
}

#[inline]
fn piece_cost(piece: &[u8]) -> usize {
    if vocabulary::rank(piece).is_some() {
        return PARTS;
    }
    // Merging is quadratic, so a long piece is cut. A cut may spare a token, so each costs one.
    let cuts = (piece.len() - 1) / LONGEST;
    (piece.chunks(LONGEST).map(merged_len).sum::<usize>() + cuts) * (PARTS + 1)
}

/// Runs byte pair encoding: joins the neighbours that make the lowest-ranked token, while any do.
fn merged_len(bytes: &[u8]) -> usize {
    const NO_PAIR: u32 = u32::MAX;
    // The rank leads and the position follows, so the least value is the next pair to join.
    let pair = |start: usize, end: usize| {
        let rank = bytes.get(start..end).and_then(vocabulary::rank);
        rank.map_or(NO_PAIR, |rank| rank << 8 | start as u32)
    };
    // Each is indexed by where a token starts.
    let mut pairs = [NO_PAIR; LONGEST];
    let mut next: [u8; LONGEST + 1] = std::array::from_fn(|at| at as u8 + 1);
    let mut previous: [u8; LONGEST + 1] = std::array::from_fn(|at| (at as u8).wrapping_sub(1));
    let pairs = &mut pairs[..bytes.len()];
    for (at, slot) in pairs.iter_mut().enumerate() {
        *slot = pair(at, at + 2);
    }

    let mut tokens = bytes.len();
    loop {
        let best = pairs.iter().copied().fold(NO_PAIR, u32::min);
        if best == NO_PAIR {
            return tokens;
        }
        let left = usize::from(best as u8);
        let right = usize::from(next[left]);
        let end = usize::from(next[right]);
        (next[left], previous[end]) = (end as u8, left as u8);
        pairs[right] = NO_PAIR;
        pairs[left] = pair(left, usize::from(next[end]));
        if left > 0 {
            let before = usize::from(previous[left]);
            pairs[before] = pair(before, end);
        }
        tokens -= 1;
    }
}
