//! Numbers the terms of one segment, and remembers what each distinct word expands to.
//!
//! Stemming and splitting cost ten times a lookup, and text repeats its words.

use std::collections::hash_map::Entry;
use std::ops::Range;

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::search::analyse::{self, Role, Style};

pub type TermId = u32;

/// The terms of a scanned span.
#[derive(Debug, Clone, Copy, Default)]
pub struct Expansion {
    /// The only term, or else where the terms start in the shared list.
    terms: u32,
    count: u8,
    /// Whether it takes up a position.
    pub is_word: bool,
    /// Whether its unstemmed spelling follows its terms in the shared list.
    has_spelling: bool,
}

impl Expansion {
    fn is_inline(self) -> bool {
        self.count == 1 && !self.has_spelling
    }
}

/// Texts are known by a 64-bit hash, which is ample for the million that a segment may hold.
#[derive(Default)]
pub struct Vocabulary {
    terms: Terms,
    expansions: HashMap<u64, Expansion>,
    shared: Vec<TermId>,
}

#[derive(Default)]
struct Terms {
    ids: HashMap<u64, TermId>,
    text: Vec<u8>,
    ranges: Vec<Range<u32>>,
}

impl Terms {
    fn id(&mut self, term: &[u8]) -> TermId {
        *self.ids.entry(xxh3_64(term)).or_insert_with(|| {
            let start = self.text.len() as u32;
            self.text.extend_from_slice(term);
            self.ranges.push(start..self.text.len() as u32);
            self.ranges.len() as TermId - 1
        })
    }
}

impl Vocabulary {
    pub fn len(&self) -> usize {
        self.terms.ranges.len()
    }

    pub fn id(&mut self, term: &[u8]) -> TermId {
        self.terms.id(term)
    }

    pub fn text(&self, term: TermId) -> &[u8] {
        let Range { start, end } = self.terms.ranges[term as usize];
        &self.terms.text[start as usize..end as usize]
    }

    #[inline]
    pub fn expand(&mut self, raw: &str, role: Role, style: Style) -> Expansion {
        let key = xxh3_64(raw.as_bytes()) ^ (2 * role as u64 + style as u64);
        let vacant = match self.expansions.entry(key) {
            Entry::Occupied(known) => return *known.get(),
            Entry::Vacant(vacant) => vacant,
        };
        let mut expansion = Expansion {
            terms: self.shared.len() as u32,
            ..Expansion::default()
        };
        analyse::expand(raw, role, |term, role| {
            self.shared.push(self.terms.id(term.as_bytes()));
            expansion.count += 1;
            expansion.is_word |= role == Role::Word;
        });
        if style == Style::Prose && expansion.is_word && is_spelt(raw) {
            let spelling = analyse::fold(raw);
            self.shared.push(self.terms.id(spelling.as_bytes()));
            expansion.has_spelling = true;
        }
        if expansion.is_inline() {
            expansion.terms = self.shared.pop().unwrap_or_default();
        }
        *vacant.insert(expansion)
    }

    #[inline]
    pub fn terms<'a>(&'a self, expansion: &'a Expansion) -> &'a [TermId] {
        match expansion.is_inline() {
            true => std::slice::from_ref(&expansion.terms),
            false => &self.shared[expansion.terms as usize..][..expansion.count.into()],
        }
    }

    #[inline]
    pub fn spelling(&self, expansion: Expansion) -> Option<TermId> {
        let place = expansion.terms as usize + usize::from(expansion.count);
        expansion.has_spelling.then(|| self.shared[place])
    }

    /// Lists the terms in the order of their bytes, and frees the lookup tables.
    pub fn sorted(&mut self) -> Vec<TermId> {
        (self.expansions, self.terms.ids) = Default::default();
        let with_start = |term: TermId| {
            let (text, mut start) = (self.text(term), [0; 8]);
            let length = text.len().min(8);
            start[..length].copy_from_slice(&text[..length]);
            (u64::from_be_bytes(start), term)
        };
        let mut terms: Vec<_> = (0..self.len() as TermId).map(with_start).collect();
        terms.sort_unstable_by(|a, b| {
            (a.0.cmp(&b.0)).then_with(|| self.text(a.1).cmp(self.text(b.1)))
        });
        terms.into_iter().map(|(_, term)| term).collect()
    }
}

/// Tells whether a word is one that people misspell or shorten, unlike a number or a hash.
fn is_spelt(word: &str) -> bool {
    (4..=48).contains(&word.chars().count()) && word.bytes().filter(u8::is_ascii_digit).count() <= 3
}
