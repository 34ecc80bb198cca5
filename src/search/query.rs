//! What a query asks for. Any text is a query: quotes and operators mean nothing.

use super::analyse::{self, Role, Style};

/// Terms past this many are ignored.
const MOST_TERMS: usize = 256;
pub(super) const PART_WEIGHT: f32 = 0.25;
/// Shared among the query's words, so that a form typed alone decides the ranking, and one inside
/// a sentence only helps.
const FORM_WEIGHT: f32 = 3.0;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Query {
    /// Distinct, in the order of first use.
    pub terms: Vec<QueryTerm>,
    /// Neighbouring words, as places in `terms`.
    pub pairs: Vec<[usize; 2]>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct QueryTerm {
    pub text: String,
    pub weight: f32,
    pub role: Role,
    /// The word as it was typed, in lower case.
    pub typed: String,
}

impl Query {
    pub fn parse(text: &str) -> Self {
        let form_weight = FORM_WEIGHT / text.split_whitespace().count().max(1) as f32;
        let mut query = Self::default();
        let mut last_word = None;
        analyse::terms(text, Style::Prose, |term| {
            let found = QueryTerm {
                text: term.text.to_owned(),
                weight: match term.role {
                    Role::Word => 1.0,
                    Role::Part => PART_WEIGHT,
                    Role::Form => form_weight,
                },
                role: term.role,
                typed: analyse::fold(&text[term.span]).into_owned(),
            };
            if let Some(place) = query.add(found)
                && term.role == Role::Word
                && let Some(before) = last_word.replace(place)
                && before != place
                && query.pairs.len() < MOST_TERMS
                && !query.pairs.contains(&[before, place])
            {
                query.pairs.push([before, place]);
            }
        });
        for version in text
            .split_whitespace()
            .filter_map(other_spelling_of_version)
        {
            query.add(QueryTerm {
                typed: version.clone(),
                text: version,
                weight: form_weight,
                role: Role::Form,
            });
        }
        query
    }

    pub fn word_count(&self) -> usize {
        self.terms
            .iter()
            .filter(|term| term.role == Role::Word)
            .count()
    }

    /// Adds a term, or raises its weight, and returns its place.
    fn add(&mut self, term: QueryTerm) -> Option<usize> {
        let Some(place) = self.place_of(&term.text) else {
            return (self.terms.len() < MOST_TERMS).then(|| {
                self.terms.push(term);
                self.terms.len() - 1
            });
        };
        if term.weight > self.terms[place].weight {
            self.terms[place] = term;
        }
        Some(place)
    }

    pub(super) fn place_of(&self, term: &str) -> Option<usize> {
        self.terms.iter().position(|known| known.text == term)
    }
}

/// Returns the form `v1.2` for `1.2.3`, and `1.2` for `v1.2.3`.
fn other_spelling_of_version(word: &str) -> Option<String> {
    let word = word.trim_matches(|c: char| c.is_ascii_punctuation());
    let (bare, prefix) = word
        .strip_prefix(['v', 'V'])
        .map_or((word, "v"), |bare| (bare, ""));
    let is_number = |part: &&str| !part.is_empty() && part.bytes().all(|b| b.is_ascii_digit());
    let mut numbers = bare.split(['.', '-']).take_while(is_number);
    let start = numbers.next()?.len() + 1 + numbers.next()?.len();
    bare[..start]
        .contains('.')
        .then(|| format!("{prefix}{}", &bare[..start]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_weigh_less_and_pairs_skip_stop_words() {
        let query = Query::parse("\"size of the maxPool\" AND pool");
        let terms: Vec<_> = query.terms.iter().map(|t| (&*t.text, t.weight)).collect();
        assert_eq!(
            terms,
            [
                ("size", 1.0),
                ("maxpool", 1.0),
                ("max", 0.25),
                ("pool", 1.0)
            ]
        );
        assert_eq!(query.pairs, [[0, 1], [1, 3]]);
    }
}
