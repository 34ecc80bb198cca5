//! How close two neighbouring words of a query stand in the chunks that have both.

use super::score::Occurrence;

/// Words this many places apart are still near, as in the sequential dependence model.
const WINDOW: u32 = 8;
const USUAL_POSITIONS: usize = 512;
/// Far more words than a chunk holds. It bounds the memory that a false position can claim.
const LAST_POSITION: u32 = 1 << 17;

/// Where one pair occurs. Each occurrence counts the places of the pair's first word.
#[derive(Debug, Default)]
pub struct Pair {
    /// The second follows it, or both are parts of one identifier.
    pub(super) adjacent: Vec<Occurrence>,
    /// The second is within the window, on either side.
    pub(super) near: Vec<Occurrence>,
    /// A bit for each position of the second word in the last chunk, moved up by the window.
    marks: Vec<u64>,
}

impl Pair {
    /// Adds a chunk, given the positions of the two words in it.
    ///
    /// How the words interleave cannot be foreseen, so this marks one word and does not merge.
    #[inline]
    pub fn add(
        &mut self,
        chunk: Occurrence,
        first: impl IntoIterator<Item = u32>,
        second: impl IntoIterator<Item = u32>,
    ) {
        self.marks.clear();
        self.marks.extend([0; USUAL_POSITIONS / 64]);
        for position in second {
            let bit = (position.min(LAST_POSITION) + WINDOW) as usize;
            if bit / 64 >= self.marks.len() {
                self.marks.resize(bit / 64 + 1, 0);
            }
            self.marks[bit / 64] |= 1 << (bit % 64);
        }
        let (mut near, mut adjacent) = (0, 0);
        for position in first {
            let window = self.window_around(position as usize);
            near += u32::from(window != 0);
            adjacent += u32::from(window >> WINDOW & 0b11 != 0);
        }
        for (found, count) in [(&mut self.near, near), (&mut self.adjacent, adjacent)] {
            found.push(Occurrence { count, ..chunk });
            found.truncate(found.len() - usize::from(count == 0));
        }
    }

    /// Returns a bit for each place in the window, which is set if the second word is there.
    #[inline]
    fn window_around(&self, position: usize) -> u32 {
        let word = |at: usize| u128::from(self.marks.get(at).copied().unwrap_or(0));
        let both = word(position / 64) | word(position / 64 + 1) << 64;
        (both >> (position % 64)) as u32 & ((1 << (2 * WINDOW + 1)) - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adjacent_words_are_in_order_or_in_one_identifier_and_near_ones_on_either_side() {
        let chunk = Occurrence {
            file: 0,
            chunk: 0,
            count: 0,
            length: 50,
            is_bulk: false,
        };
        let mut pair = Pair::default();

        pair.add(chunk, [1, 5, 9, 19, 20], [2, 5, 8, 11]);
        pair.add(chunk, [30], [21, 39]);
        pair.add(chunk, [55, 63, 3_000, 9_000], [64, 2_992]);

        let counts =
            [pair.adjacent, pair.near].map(|all| Vec::from_iter(all.iter().map(|it| it.count)));
        assert_eq!(counts, [[2, 1], [4, 2]]);
    }
}
