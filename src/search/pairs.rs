//! How close two neighbouring words of a query stand in the chunks that have both.

use super::score::Occurrence;

/// Words this many places apart are still near, as in the sequential dependence model.
const WINDOW: u32 = 8;

/// Where one pair occurs. Each occurrence counts the places of the pair's first word.
#[derive(Debug, Default)]
pub struct Pair {
    /// The second follows it, or both are parts of one identifier.
    pub(super) adjacent: Vec<Occurrence>,
    /// The second is within the window, on either side.
    pub(super) near: Vec<Occurrence>,
}

impl Pair {
    /// Adds a chunk, given the ascending positions of the two words in it.
    pub fn add(&mut self, chunk: Occurrence, first: &[u32], second: &[u32]) {
        let near = count_within(first, second, WINDOW, WINDOW);
        if near == 0 {
            return;
        }
        self.near.push(Occurrence {
            count: near,
            ..chunk
        });
        if let count @ 1.. = count_within(first, second, 0, 1) {
            self.adjacent.push(Occurrence { count, ..chunk });
        }
    }
}

/// Counts the positions in `first` that have one of `second` at most so far before or after them.
fn count_within(first: &[u32], mut second: &[u32], before: u32, after: u32) -> u32 {
    let has_partner = |&&position: &&u32| {
        while second
            .first()
            .is_some_and(|&other| other < position.saturating_sub(before))
        {
            second = &second[1..];
        }
        second
            .first()
            .is_some_and(|&other| other <= position.saturating_add(after))
    };
    first.iter().filter(has_partner).count() as u32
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

        pair.add(chunk, &[1, 5, 9, 19, 20], &[2, 5, 8, 11]);
        pair.add(chunk, &[30], &[21, 39]);

        let counts =
            [pair.adjacent, pair.near].map(|all| Vec::from_iter(all.iter().map(|it| it.count)));
        assert_eq!(counts, [[2], [4]]);
    }
}
