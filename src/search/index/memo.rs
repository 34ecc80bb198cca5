//! A table from words to what is known of them, which can fetch many entries from memory at once.
//!
//! It outgrows the processor's caches, and a `HashMap` then waits for memory on each rare word.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::quality::FixedState;

const FIRST_SIZE: usize = 1 << 10;

/// Stands for a word by 64 bits, which is ample for the million that a segment may hold.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Key(u64);

impl Key {
    const VACANT: Self = Self(0);
    const SHORT: usize = 32;

    /// Hashes a span that has no zero byte. The same word of another `kind` gets another key.
    #[inline(always)]
    pub fn of(text: &str, span: Range<usize>, kind: u8) -> Self {
        /// The later 32 bytes of this start, the fewer they keep.
        const MASKS: [[u8; Key::SHORT]; 2] = [[0xff; Key::SHORT], [0; Key::SHORT]];
        let (rest, length) = (&text.as_bytes()[span.start..], span.len());
        let hasher = FixedState::with_seed(kind.into());
        if length > Self::SHORT {
            return Self(hasher.hash_one(&rest[..length]) | 1);
        }
        // Hashing one length for all spares the branches on it, which cannot be foreseen.
        let mut padded = [0; Self::SHORT];
        let ahead = rest.first_chunk().unwrap_or_else(|| {
            padded[..length].copy_from_slice(&rest[..length]);
            &padded
        });
        let mask = &MASKS.as_flattened()[Self::SHORT - length..][..Self::SHORT];
        let half = |at: usize| {
            let [bytes, mask] = [ahead, mask].map(|all| u128::from_le_bytes(all.as_chunks().0[at]));
            bytes & mask
        };
        Self(hasher.hash_one((half(0), half(1))) | 1)
    }
}

pub struct Memo<T> {
    /// A power of two of them, with a key in the first vacant one from its home on.
    slots: Vec<(Key, T)>,
    used: usize,
}

impl<T: Copy + Default> Default for Memo<T> {
    fn default() -> Self {
        Self::with_slots(FIRST_SIZE)
    }
}

impl<T: Copy + Default> Memo<T> {
    fn with_slots(count: usize) -> Self {
        Self {
            slots: vec![Default::default(); count],
            used: 0,
        }
    }

    /// Reads the slots of some keys without waiting for any, so that their fetches overlap.
    pub fn warm(&self, keys: impl Iterator<Item = Key>) {
        std::hint::black_box(keys.fold(0, |any, key| any | self.slots[self.home(key)].0.0));
    }

    #[inline]
    pub fn get(&self, key: Key) -> Option<T> {
        let (found, value) = self.slots[self.place(key)];
        (found == key).then_some(value)
    }

    /// Adds a key that is not there yet.
    pub fn insert(&mut self, key: Key, value: T) {
        if 4 * self.used >= 3 * self.slots.len() {
            let full = std::mem::replace(self, Self::with_slots(2 * self.slots.len()));
            let taken = full.slots.into_iter().filter(|slot| slot.0 != Key::VACANT);
            taken.for_each(|(key, value)| self.insert(key, value));
        }
        let place = self.place(key);
        self.slots[place] = (key, value);
        self.used += 1;
    }

    #[inline]
    fn home(&self, key: Key) -> usize {
        (key.0 >> 1) as usize & (self.slots.len() - 1)
    }

    /// Returns where a key is, or would go.
    #[inline]
    fn place(&self, key: Key) -> usize {
        let mut place = self.home(key);
        while self.slots[place].0 != key && self.slots[place].0 != Key::VACANT {
            place = (place + 1) & (self.slots.len() - 1);
        }
        place
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_found_again_whatever_follows_it() {
        let words: Vec<String> = (0..5_000).map(|n| format!("{n:x<0$}", n % 40)).collect();
        let mut memo = Memo::default();
        for (number, word) in words.iter().enumerate() {
            memo.insert(Key::of(word, 0..word.len(), 1), number);
        }
        for (number, word) in words.iter().enumerate() {
            let text = format!("({word}){}", "y".repeat(number % 50));
            let of_kind = |kind| memo.get(Key::of(&text, 1..1 + word.len(), kind));
            assert_eq!((of_kind(1), of_kind(2)), (Some(number), None));
        }
    }
}
