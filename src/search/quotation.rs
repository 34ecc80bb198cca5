//! A query that looks pasted, such as an error message, a path or a version.

use super::analyse::Role;
use super::query::Query;

/// Fewer words stand in their order by chance, unless punctuation joins them.
const FEWEST_WORDS: usize = 3;

pub struct Quotation(String);

impl Quotation {
    pub fn of(text: &str, query: &Query) -> Option<Self> {
        let is_joined = query.terms.iter().any(|term| term.role == Role::Form);
        let is_telling = query.word_count() >= if is_joined { 2 } else { FEWEST_WORDS };
        is_telling.then(|| Self(plain(text.trim().trim_matches(['"', '\'', '`']))))
    }

    /// Tells whether a text has it, in any case and spacing. `1.2` is in `v1.2`, but not in `11.25`.
    pub fn is_in(&self, text: &str) -> bool {
        let goes_on = |outer: Option<char>, inner: Option<char>| {
            let kinds = [char::is_ascii_digit, char::is_ascii_alphabetic];
            (outer.zip(inner)).is_some_and(|(a, b)| kinds.iter().any(|is| is(&a) && is(&b)))
        };
        let (text, quoted) = (plain(text), &self.0);
        text.match_indices(quoted).any(|(at, _)| {
            !goes_on(text[..at].chars().next_back(), quoted.chars().next())
                && !goes_on(
                    text[at + quoted.len()..].chars().next(),
                    quoted.chars().next_back(),
                )
        })
    }
}

fn plain(text: &str) -> String {
    Vec::from_iter(text.split_whitespace())
        .join(" ")
        .to_lowercase()
}
