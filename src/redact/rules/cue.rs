//! What a word says about the words near it.

use super::looks::{Looks, is_technical, looks};
use super::names::{Holds, classify};
use super::value::{Setting, is_secret};
use super::vendor::is_harmless_id;
use crate::redact::shape::{self, List, has_lower, has_upper, is_token_byte};

/// Words after which comes the name of something else.
static OTHERS: List = List::new(
    "account address app branch bucket called class cluster commit container database \
    digest directory field file fingerprint folder function hash head host id ids image job method \
    module named namespace pod profile project repo request revision role schema server session sha \
    table tag tenant test ticket trace type user username uuid variable version checksum nonce etag name audience  db email",
);
/// Anywhere in the line, these account for a hash.
static HASHES: List = List::new(
    "commit commits head sha hash digest checksum id ids uuid fingerprint trace request \
    revision rev git gpg thumbprint cache",
);

/// What a word in the text speaks of, from the most telling.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cue {
    Password,
    Token,
    /// A key that may as well be a map's.
    Key,
}

impl Cue {
    pub fn strongest_in(code: &str) -> Option<Self> {
        let names = code.split(|c| !u8::try_from(c).is_ok_and(is_token_byte));
        names.filter_map(classify).map(Self::of).min()
    }

    pub fn of(holds: Holds) -> Self {
        match holds {
            Holds::Password | Holds::Secret | Holds::Pin => Self::Password,
            Holds::Token | Holds::Authorization | Holds::Key => Self::Token,
            Holds::AnyKey | Holds::Account | Holds::Cookie => Self::Key,
        }
    }
}

/// How a word is tied to the cue, from the loosest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tie {
    Line,
    /// The cue is what the sentence is about, and the word is no preposition's object.
    Sentence,
    /// Next to the cue, or after a word such as "is".
    Link,
}

/// Takes the quotes and the sentence's punctuation off a word.
pub fn bare(word: &str) -> &str {
    let is_mark = |c: char| matches!(c, '*' | '"' | '\'' | '`' | '\\' | '\x7f');
    let word = word.trim_start_matches(|c| is_mark(c) || c == '(' || c == '>');
    let word = word.split(['\\', '"', '`']).next().unwrap_or(word);
    word.trim_end_matches(|c| is_mark(c) || matches!(c, '.' | ',' | ';' | ':' | '?' | ')'))
}

pub fn is_value(word: &str, cue: Cue, tie: Tie) -> bool {
    match (looks(word), cue) {
        (Some(Looks::Decorated), _) => true,
        (Some(Looks::Random), Cue::Password) => true,
        (Some(Looks::Random), _) => word.len() >= if tie == Tie::Link { 16 } else { 20 },
        (Some(Looks::Worded), Cue::Password) => tie >= Tie::Sentence,
        (Some(Looks::Worded), _) => tie == Tie::Link && word.len() >= 10,
        // In capitals, forty digits are a PGP key's fingerprint.
        (Some(Looks::Hash), _) if word.len() == 40 && !has_lower(word) => false,
        (Some(Looks::Hash), Cue::Password | Cue::Token) => tie >= Tie::Sentence,
        (Some(Looks::Hash), Cue::Key) if matches!(word.len(), 32 | 64) => tie >= Tie::Sentence,
        (Some(Looks::Hash), _) => tie == Tie::Link,
        (None, _) => cue == Cue::Password && tie == Tie::Link && is_odd_password(word),
    }
}

/// Tells whether a word of no particular looks is still more than a word or a term.
fn is_odd_password(word: &str) -> bool {
    word.len() >= 7
        && (shape::is_password_like(word) || shape::is_random(word, 16))
        && has_lower(word)
        && !shape::is_hex(word)
        && !word[word.len() - 2..].starts_with('0')
        && (shape::is_random(word, 8) && has_upper(word)
            || !word.contains(['_', '=', '/', ':', '(', '[', '.']))
        && (has_upper(word) || !word.contains('-'))
        && !is_technical(word)
        && !is_harmless_id(word)
        && is_secret(word, Holds::Password, Setting::Loose)
}

pub fn names_hash(text: &str) -> bool {
    HASHES.is_in(text)
}

pub fn names_other(word: &str) -> bool {
    OTHERS.has(shape::last_word(word))
}

/// Tells whether a word is likelier to continue a sentence than to be a name or a password.
pub fn is_ordinary(word: &str) -> bool {
    static WORDS: List = List::new(
        "a an and are argument as at but by can flag for from if in instead is it of on \
        option options or parameter should that the to was when which will with",
    );
    WORDS.has(word)
}
