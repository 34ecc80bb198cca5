//! Classifies 64 bytes at a time, for the loops in which a branch on each byte is the whole cost.
//!
//! What is generic over [`Simd`] must be inlined into a `dispatch!`, which picks the processor's
//! widest vectors.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, mask8x64, u8x16, u8x64};

pub const BLOCK: usize = 64;

/// A set of ASCII bytes: for each low half of a byte, a bit for each high half.
#[derive(Debug, Clone, Copy, Default)]
pub struct Set([u8; 16]);

impl Set {
    pub const ASCII: Self = Self([u8::MAX; 16]);
    pub const DIGITS: Self = Self::range(b'0', b'9');
    pub const CAPITALS: Self = Self::range(b'A', b'Z');
    pub const ALPHANUMERIC: Self = Self::CAPITALS.and_range(b'a', b'z').and_range(b'0', b'9');

    pub const fn of(bytes: &[u8]) -> Self {
        Self([0; 16]).and(bytes)
    }

    pub const fn and(mut self, mut bytes: &[u8]) -> Self {
        while let [byte, rest @ ..] = bytes {
            (self, bytes) = (self.and_range(*byte, *byte), rest);
        }
        self
    }

    /// Returns the other ASCII bytes.
    pub const fn complement(self) -> Self {
        Self((!u128::from_ne_bytes(self.0)).to_ne_bytes())
    }

    const fn range(first: u8, last: u8) -> Self {
        Self([0; 16]).and_range(first, last)
    }

    const fn and_range(mut self, mut first: u8, last: u8) -> Self {
        while first <= last {
            self.0[first as usize % 16] |= 1 << (first / 16);
            first += 1;
        }
        self
    }

    #[inline]
    pub fn has(&self, byte: u8) -> bool {
        u32::from(self.0[usize::from(byte % 16)]) >> (byte / 16) & 1 == 1
    }

    /// Returns one bit for each byte, from the lowest.
    #[inline(always)]
    pub fn members<S: Simd>(self, bytes: u8x64<S>) -> u64 {
        const BITS: [u8; 16] = [1, 2, 4, 8, 16, 32, 64, 128, 0, 0, 0, 0, 0, 0, 0, 0];
        let found = look_up(self.0, bytes & 15) & look_up(BITS, bytes >> 4);
        !found.simd_eq(0).to_bitmask()
    }
}

/// How many bytes past its end a [`Window`] can look.
const AHEAD: usize = 8;

/// A block and the first bytes of the next. Past the end of the text, bytes are zero.
#[derive(Clone, Copy)]
pub struct Window<'a, S: Simd>(S, &'a [u8; BLOCK + AHEAD]);

impl<'a, S: Simd> Window<'a, S> {
    /// `spare` takes a copy of the bytes if they are too few.
    #[inline(always)]
    pub fn new(simd: S, bytes: &'a [u8], spare: &'a mut Spare) -> Self {
        Self(
            simd,
            bytes.first_chunk().unwrap_or_else(|| spare.padded(bytes)),
        )
    }

    /// Returns for each byte of the block the one that stands `by` places on.
    #[inline(always)]
    pub fn at(self, by: usize) -> u8x64<S> {
        u8x64::from_slice(self.0, &self.1[by..by + BLOCK])
    }
}

#[derive(Default)]
pub struct Spare(Option<[u8; BLOCK + AHEAD]>);

impl Spare {
    #[cold]
    fn padded(&mut self, bytes: &[u8]) -> &[u8; BLOCK + AHEAD] {
        let copy = self.0.insert([0; _]);
        copy[..bytes.len()].copy_from_slice(bytes);
        copy
    }
}

/// Tells which bytes lie in a range.
#[inline(always)]
pub fn within<S: Simd>(bytes: u8x64<S>, first: u8, last: u8) -> mask8x64<S> {
    (bytes - first).simd_le(last - first)
}

#[inline(always)]
fn look_up<S: Simd>(table: [u8; 16], places: u8x64<S>) -> u8x64<S> {
    u8x64::block_splat(u8x16::load_array(places.simd, table)).swizzle_dyn_within_blocks(places)
}

/// Returns [`Set::members`] of each set, for a caller that does much more with each block.
#[inline]
pub fn of<const N: usize>(bytes: &[u8], sets: &[Set; N]) -> [u64; N] {
    dispatch!(Level::new(), simd => {
        let block = Window::new(simd, bytes, &mut Spare::default()).at(0);
        let mut members = [0; N];
        for (members, set) in members.iter_mut().zip(sets) {
            *members = set.members(block);
        }
        members
    })
}

/// Returns where the newlines stand. On short lines, a search for each takes twice as long.
pub fn newlines(bytes: &[u8]) -> Vec<usize> {
    let mut places = Vec::with_capacity(bytes.len() / 32);
    let mut spare = Spare::default();
    dispatch!(Level::new(), simd => for start in (0..bytes.len()).step_by(BLOCK) {
        let block = Window::new(simd, &bytes[start..], &mut spare).at(0);
        let mut left = block.simd_eq(b'\n').to_bitmask();
        while let Some(place) = left.lowest_one() {
            places.push(start + place as usize);
            left &= left - 1;
        }
    });
    places
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vectors_and_single_bytes_agree_on_every_byte() {
        let all: Vec<u8> = (0..=u8::MAX).collect();
        let word = Set::ALPHANUMERIC.and(b"_\x7f");
        for (index, &byte) in all.iter().enumerate() {
            let [in_word, in_ascii] = of(&all[index..], &[word, Set::ASCII]);
            let expected = byte.is_ascii_alphanumeric() || b"_\x7f".contains(&byte);
            assert_eq!((in_word & 1 == 1, word.has(byte)), (expected, expected));
            assert_eq!(in_ascii & 1 == 1, byte.is_ascii());
        }
    }
}
