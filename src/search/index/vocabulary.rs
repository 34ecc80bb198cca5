//! Remembers which terms each distinct word of a segment expands to.
//!
//! Stemming and splitting cost ten times a lookup, and text repeats its words. Words that share a
//! term each get a number for it, and [`Terms::into_sorted`] unites those.

use super::memo::{Key, Memo};
use super::terms::{TermId, Terms};
use crate::search::analyse::{self, Role, Style};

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

/// A span of a text that holds terms.
pub struct Word<'a> {
    raw: &'a str,
    pub role: Role,
    key: Key,
}

#[derive(Default)]
pub struct Vocabulary {
    pub terms: Terms,
    expansions: Memo<Expansion>,
    shared: Vec<TermId>,
}

impl Vocabulary {
    /// Lists the words of a text, to be expanded next.
    pub fn words<'a>(&self, text: &'a str, style: Style) -> Vec<Word<'a>> {
        let mut words = Vec::with_capacity(text.len() / 4);
        analyse::scan(text, style, |span, role| {
            words.push(Word {
                key: Key::of(text, span.clone(), 1 + 2 * role as u8 + style as u8),
                raw: &text[span],
                role,
            });
        });
        self.expansions.warm(words.iter().map(|word| word.key));
        words
    }

    #[inline]
    pub fn expand(&mut self, word: &Word<'_>, style: Style) -> Expansion {
        (self.expansions.get(word.key)).unwrap_or_else(|| self.learn(word, style))
    }

    #[cold]
    fn learn(&mut self, word: &Word<'_>, style: Style) -> Expansion {
        let (start, mut is_word) = (self.shared.len(), false);
        let parts = analyse::whole(word.raw, word.role, |term, role| {
            let term = self.terms.add(term.as_bytes());
            self.shared.push(term);
            is_word = role == Role::Word;
        });
        for part in parts {
            let term = self.term_of_part(part);
            self.shared.extend(term);
        }
        let mut expansion = Expansion {
            terms: start as u32,
            count: (self.shared.len() - start) as u8,
            is_word,
            has_spelling: style == Style::Prose && is_word && is_spelt(word.raw),
        };
        if expansion.has_spelling {
            let spelling = self.terms.add(analyse::fold(word.raw).as_bytes());
            self.shared.push(spelling);
        } else if expansion.is_inline() {
            expansion.terms = self.shared.pop().unwrap_or_default();
        }
        self.expansions.insert(word.key, expansion);
        expansion
    }

    /// Most new identifiers are made of known words.
    fn term_of_part(&mut self, part: &str) -> Option<TermId> {
        let key = Key::of(part, 0..part.len(), 0);
        let expansion = self.expansions.get(key).unwrap_or_else(|| {
            let mut expansion = Expansion::default();
            analyse::stem(part, |term| {
                (expansion.terms, expansion.count) = (self.terms.add(term.as_bytes()), 1);
            });
            self.expansions.insert(key, expansion);
            expansion
        });
        expansion.is_inline().then_some(expansion.terms)
    }

    #[inline]
    pub fn terms_of<'a>(&'a self, expansion: &'a Expansion) -> &'a [TermId] {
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

    /// Frees all that only served to add words.
    pub fn into_terms(self) -> Terms {
        self.terms
    }
}

/// Tells whether a word is one that people misspell or shorten, unlike a number or a hash.
fn is_spelt(word: &str) -> bool {
    (4..=48).contains(&word.chars().count()) && word.bytes().filter(u8::is_ascii_digit).count() <= 3
}
