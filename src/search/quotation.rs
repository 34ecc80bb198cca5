//! A query that looks pasted, such as an error message, a path or a version.

use super::analyse::Role;
use super::query::Query;

/// Fewer words stand in their order by chance, unless punctuation joins them.
const FEWEST_WORDS: usize = 3;

/// Its words, in lower case.
pub struct Quotation(Vec<String>);

impl Quotation {
    pub fn of(text: &str, query: &Query) -> Option<Self> {
        let is_joined = query.terms.iter().any(|term| term.role == Role::Form);
        let is_telling = query.word_count() >= if is_joined { 2 } else { FEWEST_WORDS };
        let text = text.trim().trim_matches(['"', '\'', '`']).to_lowercase();
        is_telling.then(|| Self(text.split_whitespace().map(str::to_owned).collect()))
    }

    /// Tells whether a text has it, in any case and spacing. `1.2` is in `v1.2`, but not in `11.25`.
    pub fn is_in(&self, text: &str) -> bool {
        let Some((first, later)) = self.0.split_first() else {
            return false;
        };
        let text = text.to_lowercase();
        let splits_word = |at: usize| {
            let pair = text.as_bytes().get(at.wrapping_sub(1)..=at).unwrap_or(b" ");
            pair.iter().all(u8::is_ascii_digit) || pair.iter().all(u8::is_ascii_alphabetic)
        };
        memchr::memmem::find_iter(text.as_bytes(), first).any(|start| {
            let rest = (later.iter()).try_fold(&text[start + first.len()..], |rest, word| {
                rest.strip_prefix(char::is_whitespace)?
                    .trim_start()
                    .strip_prefix(word)
            });
            rest.is_some_and(|rest| !splits_word(start) && !splits_word(text.len() - rest.len()))
        })
    }
}
