//! Judges a hit by its text, for what the index does not know: the order and the form of its words.

use crate::search::excerpt;
use crate::search::query::Query;
use crate::search::quotation::Quotation;
use crate::search::score::Ranked;

/// What tool output gains by having the query's words in their order, and again as typed.
const ORDER_BONUS: f32 = 0.25;
/// Puts a hit that has a pasted query before all that do not.
const QUOTED_BONUS: f32 = 1.0;

pub struct Asked {
    pub query: Query,
    pub quotation: Quotation,
    pub terms: Vec<String>,
}

/// How much a hit's text counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scrutiny {
    /// It is no hit without the quotation.
    MustQuote,
    MayGain,
    /// It keeps its rank, so that a higher limit only adds hits.
    None,
}

impl Asked {
    /// Returns a chunk's score with what its wording gains, or `None` if it is no hit.
    pub fn score(
        &self,
        ranked: Ranked,
        scrutiny: Scrutiny,
        heading: &str,
        text: &str,
    ) -> Option<f32> {
        if scrutiny == Scrutiny::None {
            return Some(ranked.score);
        }
        let is_quoted =
            self.quotation.is_pasted && [heading, text].iter().any(|it| self.quotation.is_in(it));
        (is_quoted || scrutiny == Scrutiny::MayGain).then(|| {
            let closeness = if ranked.is_bulk {
                self.closeness(text)
            } else {
                0.0
            };
            ranked.score * (1.0 + ORDER_BONUS * closeness) + QUOTED_BONUS * f32::from(is_quoted)
        })
    }

    /// Gives up to 1 for the share of the query's pairs that a text has, and 1 for its exact form.
    fn closeness(&self, text: &str) -> f32 {
        let pairs = &self.query.pairs;
        if pairs.is_empty() {
            return 0.0;
        }
        let found = excerpt::matches(text, &self.terms);
        let has = |pair: &&[usize; 2]| {
            (found.array_windows())
                .any(|[a, b]| [a.term, b.term] == **pair && b.position - a.position <= 1)
        };
        pairs.iter().filter(has).count() as f32 / pairs.len() as f32
            + f32::from(self.quotation.is_in(text))
    }
}
