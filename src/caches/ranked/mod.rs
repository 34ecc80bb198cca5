//! Ranked caches: sections, scored as `search` scores them, from an index that is read in parts.
//!
//! Sections and their token counts are fixed when the cache is built. Only the query is analysed
//! when it is asked.

mod index;
mod records;
mod sections;
mod write;

use std::collections::btree_map::{BTreeMap, Entry};

pub use self::index::SECTIONS_FILE;
use self::index::{Index, Postings};
pub use self::write::{Analysed, Builder};
use super::answer::{Answer, Selected, Why};
use super::stored::Cache;
use crate::budget::Packer;
use crate::error::Result;
use crate::search::pairs::Pair;
use crate::search::query::Query;
use crate::search::score::{self, Ranked, Scores, Verdict};

/// A section that scores less than this is irrelevant, however much budget is left.
const RELEVANT: f32 = 0.2;
/// What stands in for a section that did not fit must score this share of it. Otherwise the last
/// few tokens would go to whatever scrap is small enough.
const STAND_IN: f32 = 0.7;

pub(super) fn verify(cache: &Cache<'_>) -> Result<()> {
    Index::open(cache)?.records.verify(|| cache.carry_on())
}

pub(super) fn resolve(cache: &Cache<'_>, text: &str, budget: u64) -> Result<Answer> {
    let index = Index::open(cache)?;
    let query = Query::parse(text);
    let mut scores = Scores::new(&index.documents);
    let mut postings = Vec::new();
    for term in &query.terms {
        cache.carry_on()?;
        let found = index.postings(&term.text)?;
        let occurrences = found.occurrences.iter().copied();
        scores.add_term(term.weight, term.role, occurrences.len(), occurrences);
        postings.push(found);
    }
    for &[first, second] in &query.pairs {
        cache.carry_on()?;
        scores.add_pair(&pair_of(&postings[first], &postings[second]));
    }
    let (taken, considered) = pack(&index, scores, budget);

    let mut opened = BTreeMap::new();
    let selected = taken.into_iter().map(|ranked| {
        let (document, outline) = match opened.entry(ranked.file) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert((
                cache.document(&cache.manifest.documents[ranked.file])?,
                index.outline(ranked.file)?,
            )),
        };
        let (range, anchor) = &outline[ranked.chunk];
        let content = document.content.get(range.clone());
        let number = index.firsts[ranked.file] + ranked.chunk;
        let size = index.sections[number];
        Ok(Selected {
            id: format!("{}#{anchor}", document.id),
            version: document.version.clone(),
            content: content.ok_or_else(records::changed)?.to_owned(),
            // A thousand sections of one document would otherwise wear its score down to zero.
            score: ranked.score.max(f32::MIN_POSITIVE),
            tokens: size.tokens as usize,
            why: why(&query, &postings, number as u32, size.terms),
        })
    });
    let selected = selected.collect::<Result<_>>()?;
    Ok(Answer::new(text, budget, considered, selected))
}

fn pair_of(first: &Postings, second: &Postings) -> Pair {
    let mut pair = Pair::default();
    let (mut at, mut other_at) = (0, 0);
    while let Some((one, other)) = first
        .occurrences
        .get(at)
        .zip(second.occurrences.get(other_at))
    {
        if one.chunk == other.chunk {
            pair.add(*one, first.positions(at), second.positions(other_at));
        }
        // Which list is behind cannot be foreseen, so this has no branch.
        at += usize::from(one.chunk <= other.chunk);
        other_at += usize::from(other.chunk <= one.chunk);
    }
    pair
}

/// Takes each relevant section that still fits, best first, and counts those that it tried.
fn pack(index: &Index, scores: Scores, budget: u64) -> (Vec<Ranked>, usize) {
    let mut packer = Packer::new(budget.try_into().unwrap_or(usize::MAX));
    let mut ranking = scores.rank(|_| 1.0);
    // A document's further sections lose score for variety's sake, but are no less relevant.
    let mut floors = vec![RELEVANT; index.documents.len()];
    let (mut considered, mut has_taken, mut bar) = (0, false, 0.0_f32);
    let mut judge = |ranked: Ranked| {
        if ranked.score < bar {
            return Verdict::Take(None);
        } else if ranked.score < floors[ranked.file] {
            return Verdict::SkipFile;
        }
        considered += 1;
        let section = index.sections[index.firsts[ranked.file] + ranked.chunk];
        if !packer.spend(section.tokens as usize) {
            if has_taken {
                bar = bar.max(STAND_IN * ranked.score);
            }
            return Verdict::Skip;
        }
        has_taken = true;
        floors[ranked.file] *= score::REPEAT_WEIGHT;
        Verdict::Take(Some(ranked))
    };
    let taken = std::iter::from_fn(|| ranking.next_accepted(&mut judge)?).collect();
    (taken, considered)
}

fn why(query: &Query, postings: &[Postings], section: u32, length: u16) -> Why {
    let mut why = Why {
        query_terms: Vec::new(),
        term_matches: 0,
        total_words: length.into(),
    };
    for (term, Postings { occurrences, .. }) in query.terms.iter().zip(postings) {
        if let Ok(place) = occurrences.binary_search_by_key(&section, |found| found.chunk) {
            if term.role.adds_length() {
                why.term_matches += occurrences[place].count as usize;
            }
            if !why.query_terms.contains(&term.typed) {
                why.query_terms.push(term.typed.clone());
            }
        }
    }
    why
}
