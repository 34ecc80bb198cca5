//! Recognises a known secret wherever it turns up again, from hashes alone.

use std::borrow::Cow;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::shape::{self, is_token_byte};

/// The bytes that the filter hashes, and so the shortest value that can be followed.
const HEAD: usize = 8;
/// Only this much of a value is hashed, which bounds the work at each place in a text.
const HASHED: usize = 64;
const BLOCK: usize = 16;

/// Recognises a secret's value again without holding it.
///
/// The hashes are short on purpose: they find a value, and say little about it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Fingerprint {
    /// A hash of the first bytes.
    head: u16,
    length: u8,
    hash: u32,
    /// Whether only the `strict` level would have found it.
    pub(super) strict: bool,
    /// Whether the mask is a mere fallback, which any other sighting overrides.
    vague: bool,
    pub(super) kind: Cow<'static, str>,
    /// More bits of the first bytes' hash, by which a long random value is known when cut short.
    stem: Option<u8>,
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

fn hash_head(first: &[u8; HEAD]) -> (u16, u8) {
    let hash = u64::from_le_bytes(*first).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((hash >> 48) as u16, (hash >> 40) as u8)
}

/// A set of fingerprints, ready for one pass over a text.
#[derive(Debug, Default)]
pub struct Followed {
    sorted: Vec<Fingerprint>,
    /// One bit for each value of `head`.
    heads: Option<Box<[u64; 1024]>>,
}

impl Followed {
    pub fn new(mut sorted: Vec<Fingerprint>) -> Self {
        // The first in order names the mask, however the sightings arrived.
        sorted.sort_unstable();
        sorted.dedup_by_key(|print| (print.head, print.length, print.hash));
        let mut heads = None;
        for print in &sorted {
            let bits = heads.get_or_insert_with(|| Box::new([0_u64; 1024]));
            bits[usize::from(print.head / 64)] |= 1 << (print.head % 64);
        }
        Self { sorted, heads }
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
        let Some(heads) = &self.heads else { return };
        let passes = |first: &[u8; HEAD]| {
            let head = hash_head(first).0;
            heads[usize::from(head / 64)] >> (head % 64) & 1 == 1
        };
        // Without a branch for each place, a block that holds nothing is ruled out twice as fast.
        let is_clear = |block: &[u8; BLOCK + HEAD - 1]| {
            !block
                .array_windows()
                .fold(false, |any, first| any | passes(first))
        };
        let mut at = 0;
        loop {
            while text[at..].first_chunk().is_some_and(is_clear) {
                at += BLOCK;
            }
            let Some(skipped) = text[at..].array_windows().position(passes) else {
                return;
            };
            at += skipped;
            let found = self.longest_at(text, at);
            if let Some((length, kind)) = found {
                report(at..at + length, kind);
            }
            at += found.map_or(1, |(length, _)| length);
        }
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
