//! Finds what a misspelt word, or a part of a word, may stand for.

use std::collections::BTreeSet;
use std::io;

use memchr::memmem;

use super::analyse::{self, Role};
use super::corpus::{Corpus, View};
use super::index::Field;
use super::query::{PART_WEIGHT, QueryTerm};

/// A word in fewer chunks than this may be meant as a part of longer ones.
const RARE: usize = 3;
/// What stand-ins weigh for a word that occurs nowhere.
const ABSENT_WEIGHT: f32 = 0.7;
/// The most stand-ins of each kind.
const MOST: usize = 12;

pub(super) struct Similar {
    pub terms: Vec<String>,
    pub weight: f32,
}

impl Corpus<'_> {
    /// Returns the stand-ins for a word that occurs in `chunks` chunks.
    pub(super) fn similar(&self, word: &QueryTerm, chunks: usize) -> io::Result<Option<Similar>> {
        let typed = &*word.typed;
        if chunks >= RARE || typed.chars().count() < 3 {
            return Ok(None);
        }
        let mut spellings = self.first_used(Field::Spelling, |view| Ok(containing(view, typed)))?;
        let mut terms = BTreeSet::new();
        if chunks == 0 {
            let mut near = self.first_used(Field::Spelling, |view| Ok(near(view, typed)))?;
            let fewest_edits = near.first().map(|(edits, _)| *edits);
            near.retain(|(edits, _)| Some(*edits) == fewest_edits);
            spellings.extend(near);
            for field in [Field::Prose, Field::Bulk] {
                let completions = self.first_used(field, |view| starting(view, field, typed))?;
                terms.extend(completions.into_iter().map(|(_, term)| term));
            }
        }
        for (_, spelling) in spellings {
            analyse::expand(&spelling, Role::Word, |term, role| {
                if role == Role::Word {
                    terms.insert(term.to_owned());
                }
            });
        }
        Ok((!terms.is_empty()).then(|| Similar {
            terms: terms.into_iter().collect(),
            weight: if chunks == 0 {
                ABSENT_WEIGHT
            } else {
                PART_WEIGHT
            },
        }))
    }

    /// Returns the candidates with the lowest ranks, of those that the collection really has.
    fn first_used(
        &self,
        field: Field,
        candidates: impl Fn(&View<'_>) -> io::Result<Vec<(usize, String)>>,
    ) -> io::Result<Vec<(usize, String)>> {
        let mut best = BTreeSet::new();
        for view in &self.views {
            let mut candidates = candidates(view)?;
            candidates.sort_unstable();
            for candidate in candidates {
                if best.len() == MOST && best.last() <= Some(&candidate) {
                    break;
                }
                if view.has(field, &candidate.1)? && best.insert(candidate) && best.len() > MOST {
                    best.pop_last();
                }
            }
        }
        Ok(best.into_iter().collect())
    }
}

/// Lists the words that contain `part`, ranked by length.
fn containing(view: &View<'_>, part: &str) -> Vec<(usize, String)> {
    let words = view.segment.words();
    let around = |at: usize| {
        let start = words[..at].rfind('\n').map_or(0, |end| end + 1);
        let word = words[start..].lines().next().unwrap_or_default();
        (word.len(), word.to_owned())
    };
    (memmem::find_iter(words.as_bytes(), part).map(around)).collect()
}

/// Lists the first terms that begin with `start`. This also reaches tool output, and hashes.
fn starting(view: &View<'_>, field: Field, start: &str) -> io::Result<Vec<(usize, String)>> {
    let mut found = Vec::new();
    let mut terms = view
        .segment
        .field(field)
        .terms()
        .range()
        .ge(start)
        .into_stream()?;
    while found.len() < MOST && terms.advance() && terms.key().starts_with(start.as_bytes()) {
        let term = String::from_utf8_lossy(terms.key());
        if !term.contains(|c: char| c.is_ascii_punctuation() && c != '_')
            && view.has(field, &term)?
        {
            found.push((0, term.into_owned()));
        }
    }
    Ok(found)
}

/// Lists the words that `typed` may be a misspelling of, ranked by the number of edits.
fn near(view: &View<'_>, typed: &str) -> Vec<(usize, String)> {
    let most_edits = match typed.chars().count() {
        // A code that differs in a digit is another code.
        _ if typed.contains(|c: char| c.is_ascii_digit()) => return Vec::new(),
        ..=4 => 1,
        5..=12 => 2,
        _ => 3,
    };
    // An edit adds or removes at most one letter, which rules out most words cheaply.
    let letters = |word: &str| (word.chars()).fold(0_u32, |set, c| set | 1 << (c as u32 % 32));
    let (typed_letters, typed_length) = (letters(typed), typed.chars().count());
    let words = view.segment.words().split_terminator('\n');
    (words.filter(|word| word.chars().count().abs_diff(typed_length) <= most_edits))
        .filter(|word| {
            let letters = letters(word);
            let (added, removed) = (letters & !typed_letters, typed_letters & !letters);
            added.count_ones().max(removed.count_ones()) as usize <= most_edits
        })
        .map(|word| (strsim::osa_distance(typed, word), word))
        // People seldom get the first letter wrong, and a word that is far off is another word.
        .filter(|(edits, word)| *edits <= 1 || word.chars().next() == typed.chars().next())
        .filter(|(edits, _)| *edits <= most_edits)
        .map(|(edits, word)| (edits, word.to_owned()))
        .collect()
}
