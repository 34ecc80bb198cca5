//! The frozen ranking of classic caches: whole documents, by their share of matching words.

use super::answer::{Answer, Selected, Why};
use super::stored::Cache;
use super::tally::Terms;
use crate::budget::Packer;
use crate::error::Result;

pub(super) fn resolve(cache: &Cache<'_>, query: &str, budget: u64) -> Result<Answer> {
    let lowercase = query.to_lowercase();
    let query_terms: Vec<String> = lowercase.split_whitespace().map(str::to_owned).collect();
    let terms = Terms::new(&query_terms);
    let measured = cache.map_documents(|document| {
        let tokens = document.content.len().div_ceil(4);
        (terms.tally(document.content), tokens)
    })?;
    let mut ranked: Vec<_> = cache.manifest.documents.iter().zip(measured).collect();
    // The sort is stable, so ties stay in the order of their ids.
    ranked.sort_by(|(_, (a, _)), (_, (b, _))| b.score().total_cmp(&a.score()));

    let mut packer = Packer::new(budget.try_into().unwrap_or(usize::MAX));
    let taken = ranked.iter().filter(|(_, (_, cost))| packer.spend(*cost));
    // Reading the chosen few again is cheaper than holding them all.
    let selected = taken.map(|(entry, (tally, tokens))| {
        let document = cache.document(entry)?;
        Ok(Selected {
            id: document.id,
            version: document.version,
            content: document.content,
            score: tally.score(),
            tokens: *tokens,
            why: Why {
                query_terms: query_terms.clone(),
                term_matches: tally.matches,
                total_words: tally.words,
            },
        })
    });
    let selected = selected.collect::<Result<_>>()?;
    Ok(Answer::new(query, budget, ranked.len(), selected))
}
