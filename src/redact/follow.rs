//! Recognises a known secret wherever it turns up again, from hashes alone.

use std::borrow::Cow;
use std::num::Wrapping;
use std::ops::{Add, Range};

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::shape::{self, is_token_byte};
use crate::bits::{BLOCK, Set, Spare, Window};

/// The bytes that the filter hashes, and so the shortest value that can be followed.
const HEAD: usize = 8;
/// Only this much of a value is hashed, which bounds the work at each place in a text.
const HASHED: usize = 64;
const HALF: usize = HEAD / 2;

/// Recognises a secret's value again without holding it.
///
/// The hashes are short on purpose: they find a value, and say little about it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Fingerprint {
    /// A hash of each half of the first bytes.
    head: [u8; 2],
    length: u8,
    hash: u32,
    /// Whether only the `strict` level would have found it.
    pub(super) strict: bool,
    /// Whether the mask is a mere fallback, which any other sighting overrides.
    vague: bool,
    pub(super) kind: Cow<'static, str>,
    /// More bits of the first bytes' hash, by which a long random value is known when cut short.
    stem: Option<u16>,
}

impl Fingerprint {
    /// Gives `None` for a value that is too short to follow.
    pub(super) fn of(value: &[u8], kind: &'static str, strict: bool) -> Option<Self> {
        let first = value.first_chunk()?;
        let hashed = &value[..value.len().min(HASHED)];
        let (head, stem) = hash_head(first);
        // Encoded JSON, DER and OpenSSH keys all start alike.
        let has_stem = value.len() >= 20
            && kind != super::scan::PRIVATE_KEY
            && !value.starts_with(b"eyJ")
            && str::from_utf8(first).is_ok_and(|first| shape::roughness(first) >= 30);
        Some(Self {
            head,
            length: hashed.len() as u8,
            hash: xxh3_64(hashed) as u32,
            strict,
            vague: super::is_vague(kind),
            kind: Cow::Borrowed(kind),
            stem: has_stem.then_some(stem),
        })
    }
}

/// Hashes four bytes to seven bits, in steps that single bytes and vectors have alike.
#[inline(always)]
fn hash_half<T: Copy + Add<Output = T>>([first, rest @ ..]: [T; HALF]) -> T {
    let times_five = |it: T| (it + it) + (it + it) + it;
    let [second, third, fourth] = rest;
    times_five(times_five(times_five(first) + second) + third) + fourth
}

fn hash_head(first: &[u8; HEAD]) -> ([u8; 2], u16) {
    let half = |at: usize| hash_half(std::array::from_fn(|by| Wrapping(first[at + by]))).0 & 0x7f;
    let stem = u64::from_le_bytes(*first).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 54;
    ([half(0), half(HALF)], stem as u16)
}

/// A set of fingerprints, ready for one pass over a text.
#[derive(Debug, Default)]
pub struct Followed {
    sorted: Vec<Fingerprint>,
    /// The first halves of their heads, and the second.
    halves: [Set; 2],
    /// For each first half, a bit for each second.
    heads: Vec<u128>,
}

impl Followed {
    pub fn new(mut sorted: Vec<Fingerprint>) -> Self {
        // A half has seven bits, so any other comes from a damaged file and can match nothing.
        sorted.retain(|print| print.head.is_ascii());
        // The first in order names the mask, however the sightings arrived.
        sorted.sort_unstable();
        sorted.dedup_by_key(|print| (print.head, print.length, print.hash));
        let mut halves = [Set::default(); 2];
        let mut heads = vec![0; if sorted.is_empty() { 0 } else { 128 }];
        for [first, second] in sorted.iter().map(|print| print.head) {
            halves = [halves[0].and(&[first]), halves[1].and(&[second])];
            heads[usize::from(first)] |= 1 << second;
        }
        Self {
            sorted,
            halves,
            heads,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.sorted.is_empty()
    }

    pub fn holds(&self, print: &Fingerprint) -> bool {
        let key = |print: &Fingerprint| (print.head, print.length, print.hash);
        self.sorted.binary_search_by_key(&key(print), key).is_ok()
    }

    /// Reports each place where a followed value stands, with its kind.
    pub fn find<'a>(&'a self, text: &[u8], mut report: impl FnMut(Range<usize>, &'a str)) {
        let mut at = 0;
        while !self.is_empty()
            && let Some(start) = dispatch!(Level::new(), simd => self.next_head(simd, text, at))
        {
            let found = self.longest_at(text, start);
            if let Some((length, kind)) = found {
                report(start..start + length, kind);
            }
            at = start + found.map_or(1, |(length, _)| length);
        }
    }

    /// Finds the next place whose first bytes hash as those of a followed value do.
    #[inline(always)]
    fn next_head<S: Simd>(&self, simd: S, text: &[u8], from: usize) -> Option<usize> {
        let mut spare = Spare::default();
        // The last places of a block have their second halves in the next.
        for start in (from..text.len()).step_by(BLOCK - HALF) {
            let bytes = Window::new(simd, &text[start..], &mut spare);
            let hashes = hash_half([bytes.at(0), bytes.at(1), bytes.at(2), bytes.at(3)]) & 0x7f;
            let mut places =
                self.halves[0].members(hashes) & self.halves[1].members(hashes) >> HALF;
            while let Some(place) = places.lowest_one().map(|place| place as usize) {
                if self.heads[usize::from(hashes[place])] >> hashes[place + HALF] & 1 == 1 {
                    return Some(start + place);
                }
                places &= places - 1;
            }
        }
        None
    }

    fn longest_at(&self, text: &[u8], at: usize) -> Option<(usize, &str)> {
        let rest = &text[at..];
        let (head, stem) = hash_head(rest.first_chunk()?);
        let same_head = &self.sorted[self.sorted.partition_point(|print| print.head < head)..];
        let same_head = &same_head[..same_head.partition_point(|print| print.head == head)];
        let extended = |from: usize, belongs: fn(u8) -> bool| {
            let end = from + rest[from..].iter().take_while(|&&b| belongs(b)).count();
            end - rest[from..end]
                .iter()
                .rev()
                .take_while(|&&b| b == b'.')
                .count()
        };
        let mut left = same_head;
        while let Some(longest) = left.last() {
            let group;
            (left, group) =
                left.split_at(left.partition_point(|print| print.length < longest.length));
            let Some(value) = rest.get(..usize::from(longest.length)) else {
                continue;
            };
            let hash = xxh3_64(value) as u32;
            if let Ok(index) = group.binary_search_by_key(&hash, |print| print.hash) {
                let length = match value.len() {
                    HASHED => extended(HASHED, |b| b > b' ' && !b"\"'`\\,;)]}<>&".contains(&b)),
                    length => length,
                };
                return Some((length, &group[index].kind));
            }
        }
        let starts_word = at == 0 || !text[at - 1].is_ascii_alphanumeric();
        let cut = same_head
            .iter()
            .take(HASHED)
            .find(|print| print.stem == Some(stem))?;
        let is_random =
            str::from_utf8(&rest[..HEAD]).is_ok_and(|first| shape::roughness(first) >= 30);
        (starts_word && is_random).then(|| {
            (
                extended(HEAD, |b| is_token_byte(b) || b == b'+' || b == b'/'),
                &*cut.kind,
            )
        })
    }
}

/// Tells whether a value would mean the secret, and nothing else, wherever it stood.
pub fn is_distinctive(value: &str) -> bool {
    const COMMON: &str = "password passwd secret test testing admin postgres mysql redis root user \
        token key api dev local my pass access refresh abc foo bar";
    let is_common = shape::words(value).all(|word| shape::listed(COMMON, word));
    let is_passphrase =
        value.len() >= 20 && !value.contains(['_', '.']) && !shape::has_upper(value);
    value.len() >= HEAD
        && !is_common
        && (shape::is_password_like(value)
            || shape::is_worded_password(value)
            || shape::is_random(value, 12)
            || is_passphrase)
}

#[cfg(test)]
mod tests {
    use super::*;

    const VALUE: &[u8] = b"Zq8vT4kLm2xRw7Hn5bYc";

    #[test]
    fn a_stored_fingerprint_finds_its_value_at_every_place_in_a_block() {
        let stored = r#"{"head":[9,123],"length":20,"hash":1084328013,"strict":false,"vague":true,"kind":"password","stem":239}"#;
        let print: Fingerprint = serde_json::from_str(stored).unwrap();
        assert_eq!(
            Fingerprint::of(VALUE, "password", false),
            Some(print.clone())
        );
        let followed = Followed::new(vec![print]);
        for start in 0..3 * BLOCK {
            let mut found = Vec::new();
            let text = [&b"\xff".repeat(start), VALUE].concat();
            followed.find(&text, |range, _| found.push((range.start, range.end)));
            assert_eq!(found, [(start, text.len())]);
        }
    }
}
