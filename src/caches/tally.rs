//! Counts a document's words, and those that equal a query's, as a classic cache defines it.
//!
//! Every request does this for every document, so it has few branches that cannot be foreseen.

use std::num::Wrapping;
use std::ops::Add;

use fearless_simd::{Level, Simd, dispatch};
use foldhash::HashMap;

use crate::bits::{BLOCK, Set, Spare, Window};

/// A word of up to this many bytes is told by its [`head`] alone.
const SHORT: usize = 7;
const SLOT_BITS: u32 = 10;
/// Unlike `is_ascii_whitespace`, this has the vertical tab, as Unicode does.
const SPACES: &[u8] = b" \t\n\x0b\x0c\r";
/// The only character beyond ASCII whose lower case is ASCII.
const KELVIN_SIGN: char = '\u{212a}';

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub matches: usize,
    pub words: usize,
}

impl Tally {
    pub fn score(&self) -> f32 {
        (self.matches as f32 / self.words.max(1) as f32).min(1.0)
    }
}

pub struct Terms<'a> {
    repeats: HashMap<&'a str, usize>,
    are_ascii: bool,
    /// The terms' openings, which rule out most words.
    openings: Set,
    slots: Box<[Slot; 1 << SLOT_BITS]>,
}

/// Stands for the terms whose heads have one hash.
#[derive(Clone, Copy, Default)]
struct Slot {
    head: u64,
    repeats: u32,
    /// It has several terms or a long one, so a word that leads here must be looked up whole.
    is_unsure: bool,
}

/// Packs a word's first bytes and, up to a point, its length. `ahead` may run on past the word.
fn head(ahead: [u8; SHORT + 1], length: usize) -> u64 {
    let kept = (1 << (8 * length.min(SHORT))) - 1;
    u64::from_le_bytes(ahead) & kept | (length.min(SHORT + 1) as u64) << (8 * SHORT)
}

fn slot_of(head: u64) -> usize {
    (head.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - SLOT_BITS)) as usize
}

/// Reduces the first two bytes of a word, or its only one and the space after it, to one.
#[inline(always)]
fn opening<T: Copy + Add<Output = T>>(first: T, second: T) -> T {
    let times_three = |it: T| it + it + it;
    first + times_three(times_three(second))
}

impl<'a> Terms<'a> {
    pub fn new(terms: &'a [String]) -> Self {
        let mut repeats: HashMap<&str, usize> = HashMap::default();
        let mut slots = Box::new([Slot::default(); 1 << SLOT_BITS]);
        let mut openings = Set::default();
        for term in terms {
            *repeats.entry(term).or_default() += 1;
            let start: [u8; SHORT + 1] =
                std::array::from_fn(|at| *term.as_bytes().get(at).unwrap_or(&0));
            let seconds = term.as_bytes().get(1..2).unwrap_or(SPACES).iter();
            for &second in seconds {
                openings = openings.and(&[opening(Wrapping(start[0]), Wrapping(second)).0 & 0x7f]);
            }
            let head = head(start, term.len());
            let slot = &mut slots[slot_of(head)];
            slot.is_unsure |= term.len() > SHORT || slot.repeats > 0 && slot.head != head;
            (slot.head, slot.repeats) = (head, slot.repeats + 1);
        }
        Self {
            are_ascii: terms.iter().all(|term| term.is_ascii()),
            repeats,
            openings,
            slots,
        }
    }

    pub fn tally(&self, mut text: String) -> Tally {
        text.make_ascii_lowercase();
        let mut tally = Tally::default();
        // Always starts at a word or at whitespace.
        let mut rest = text.as_str();
        dispatch!(Level::new(), simd => while !rest.is_empty() {
            let taken = self.tally_block(simd, rest, &mut tally);
            rest = &rest[taken.unwrap_or_else(|| self.tally_word(rest, &mut tally))..];
        });
        tally
    }

    /// Takes a block up to its last space before anything beyond ASCII, if it has such a space.
    #[inline(always)]
    fn tally_block<S: Simd>(&self, simd: S, text: &str, tally: &mut Tally) -> Option<usize> {
        let block = text.as_bytes().first_chunk::<{ BLOCK + SHORT + 1 }>()?;
        let mut spare = Spare::default();
        let bytes = Window::new(simd, block, &mut spare);
        let spaces = const { Set::of(SPACES) }.members(bytes.at(0));
        let foreign = !Set::ASCII.members(bytes.at(0));
        let last = (spaces & foreign.wrapping_sub(1) & !foreign).checked_ilog2()?;
        let mut starts = !spaces & (spaces << 1 | 1) & ((1 << last) - 1);
        tally.words += starts.count_ones() as usize;
        starts &= self
            .openings
            .members(opening(bytes.at(0), bytes.at(1)) & 0x7f);
        while starts != 0 {
            let place = starts.trailing_zeros() as usize;
            let length = (spaces >> place).trailing_zeros() as usize;
            let head = head(*block[place..].first_chunk()?, length);
            let slot = self.slots[slot_of(head)];
            tally.matches += match slot.is_unsure {
                true => self.repeats_of(&text[place..][..length]),
                false => slot.repeats as usize * usize::from(slot.head == head),
            };
            starts &= starts - 1;
        }
        Some(last as usize + 1)
    }

    /// Takes all up to the next ASCII space, in which other kinds of space may part several words.
    fn tally_word(&self, text: &str, tally: &mut Tally) -> usize {
        let end = text
            .bytes()
            .position(|byte| SPACES.contains(&byte))
            .map_or(text.len(), |at| at + 1);
        for word in text[..end].split_whitespace() {
            tally.words += 1;
            tally.matches += match self.are_ascii && !word.contains(KELVIN_SIGN) {
                true => self.repeats_of(word),
                false => self.repeats_of(&word.to_lowercase()),
            };
        }
        end
    }

    fn repeats_of(&self, word: &str) -> usize {
        self.repeats.get(word).copied().unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fast_tally_agrees_with_the_plain_definition() {
        let long = "x".repeat(130);
        let pieces = [
            " ", " ", " ", "\n", "\t", "\x0b", "\x0c", "\r", "\x1c", "\x08", "\u{a0}", "\u{3000}",
            "\u{85}", "k", "K", "\u{212a}", "ΟΔΟΣ", "İ", "backup", "Backup", ".", "\0", &long,
        ];
        let mut random = fastrand::Rng::with_seed(6);
        for round in 0..2_000 {
            // Half of the rounds are all ASCII, so that the fast path runs for whole blocks.
            let usable = pieces.iter().filter(|p| round % 2 == 0 || p.is_ascii());
            let usable: Vec<&str> = usable.copied().collect();
            let mut text = |most| -> String {
                let count = random.usize(..most);
                (0..count)
                    .filter_map(|_| random.choice(&usable).copied())
                    .collect()
            };
            let (query, content) = (text(8).to_lowercase(), text(90));
            let terms: Vec<String> = query.split_whitespace().map(str::to_owned).collect();
            let lowercase = content.to_lowercase();
            let words = || lowercase.split_whitespace();
            let equal = |word| terms.iter().filter(|term| *term == word).count();
            let plain = Tally {
                matches: words().map(equal).sum(),
                words: words().count(),
            };
            assert_eq!(
                Terms::new(&terms).tally(content.clone()),
                plain,
                "{content:?}"
            );
        }
    }

    #[test]
    fn terms_that_share_a_slot_are_told_apart() {
        let terms: Vec<String> = (0..5_000).map(|number| number.to_string()).collect();
        let text: String = (0..10_000).map(|number| format!("{number} ")).collect();
        let tally = Terms::new(&terms).tally(text);
        assert_eq!((tally.matches, tally.words), (5_000, 10_000));
    }

    #[test]
    fn scores_print_in_their_frozen_form() {
        let printed = |(matches, words)| serde_json::to_string(&Tally { matches, words }.score());
        let shares = [
            (0, 0),
            (3, 4),
            (1, 3),
            (5, 2),
            (1, 1_000_000),
            (1, 3_000_000),
        ];
        assert_eq!(
            shares.map(|share| printed(share).unwrap()),
            [
                "0.0",
                "0.75",
                "0.33333334",
                "1.0",
                "0.000001",
                "3.3333333e-7"
            ]
        );
    }
}
