//! A query as it was typed, to be looked for in a hit's text.

use super::query::Query;

/// Fewer plain words are a topic, and stand in their order by chance.
const FEWEST_PASTED_WORDS: usize = 5;

pub struct Quotation {
    /// In lower case.
    words: Vec<String>,
    /// Whether it looks like an error message, a path or a version.
    pub is_pasted: bool,
}

impl Quotation {
    pub fn of(text: &str, query: &Query) -> Self {
        let text = text.trim().trim_matches(['"', '\'', '`']).to_lowercase();
        let words: Vec<_> = text.split_whitespace().map(str::to_owned).collect();
        let has_signs = text.contains(|c: char| c.is_ascii_punctuation() || c.is_ascii_digit());
        Self {
            is_pasted: query.word_count() > 1 && (has_signs || words.len() >= FEWEST_PASTED_WORDS),
            words,
        }
    }

    /// Tells whether a text has it, in any case and spacing. `1.2` is in `v1.2`, but not in `11.25`.
    pub fn is_in(&self, text: &str) -> bool {
        let Some((first, later)) = self.words.split_first() else {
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
