//! Passwords in sentences that their looks or an English name do not give away.

use std::ops::Range;

use super::prose::{self, bare};
use crate::redact::scan::{Scan, finder};
use crate::redact::shape::{is_placeholder, listed};

/// What is said of a password, where the word's ending does not show it.
const PREDICATES: &str = "absent again alone already always anyway before below above blank broken check \
    chosen clear cleartext correct default elsewhere empty enough entry error exactly expiry field first forgotten \
    form further given hidden incorrect inline input insecure instead intact known later lowercase match never \
    other overwritten plain plaintext present private prompt proof random ready reset right secure shown \
    short simple something stale stdin still stolen strong support taken there though twice undone unique \
    unknown unsafe unset uppercase valid invalid whatever where which written wrong anything nothing \
    bcrypt scrypt ascii unicode buffer cache change config cookie header length manager method number object \
    parameter policy public server storage strength toggle update value verify compare confirm match";
const ENDINGS: [&str; 22] = [
    "ed", "ing", "ly", "ble", "ive", "al", "ent", "ant", "ous", "ory", "ary", "less", "ful", "ic",
    "ion", "ity", "ate", "ize", "ise", "est", "nce", "ts",
];

/// Tells whether a word of small letters says nothing about a password, and so may be one.
fn is_plain_password(word: &str) -> bool {
    let is_predicate = |word: &str| {
        listed(PREDICATES, word) || word.len() < 15 && ENDINGS.iter().any(|end| word.ends_with(end))
    };
    let parts = word.split('-').count();
    word.len() >= 6
        && word.bytes().all(|b| b.is_ascii_lowercase() || b == b'-')
        && !is_placeholder(word)
        && (parts == 1 && !is_predicate(word)
            || parts >= 3 && word.split('-').all(|part| part.len() > 3))
}

/// Finds the end of "the password is bluebird" or "as root, password bluebird".
pub fn plain_word(scan: &mut Scan, name: &Range<usize>) -> Option<usize> {
    let mut words = scan.text[name.end..scan.line_end(name.end)].split(' ');
    words.next().filter(|rest| rest.is_empty())?;
    let first = words.next()?;
    let lead = &scan.lower[scan.line_start(name.start)..name.start];
    let is_set = || {
        lead.split(' ')
            .rev()
            .take(5)
            .any(|word| listed("set changed", word))
    };
    let is_linked = listed("is was", first) || first == "to" && is_set();
    let word = if is_linked { words.next()? } else { first };
    let value = bare(word);
    let ends_clause = word.len() > value.len() && !word.ends_with([':', '?', ')'])
        || words.next().is_none_or(|next| listed("but and for", next));
    if !ends_clause || !is_plain_password(value) {
        return None;
    }
    let mut before = lead.split_whitespace().rev();
    let is_told = if is_linked {
        !before
            .take(5)
            .any(|word| listed("if when whether unless until that a no", word))
    } else if word.starts_with(['`', '"']) {
        before.take(2).any(|word| word == "with")
    } else {
        before
            .next()
            .is_some_and(|word| word.ends_with(',') || listed("with and", word))
            && before.take(4).any(|word| listed("as user username", word))
            && value.len() >= 8
    };
    is_told.then(|| scan.report_strict(scan.range_of(value), "password"))
}

/// Finds what follows the account in "log in with admin / X" or "authenticate with X".
pub fn sign_in(scan: &mut Scan, verb_end: usize) -> Option<usize> {
    let rest = scan.text[verb_end..scan.line_end(verb_end)].strip_prefix(' ')?;
    let mut words = rest.split(' ');
    words
        .next()
        .filter(|word| scan.strict && listed("with using as", word))?;
    let first = bare(words.next()?);
    let (value, kind) = match (words.next(), words.next()) {
        (Some("/" | "and" | "with"), Some(second)) => (bare(second), "password"),
        _ => first
            .split_once([':', '/'])
            .map_or((first, "token"), |(_, second)| (second, "password")),
    };
    prose::is_value(value, kind == "password", true)
        .then(|| scan.report_strict(scan.range_of(value), kind))
}

/// Reads on from the word for a password in languages that are not written in ASCII.
pub fn foreign(scan: &mut Scan, original: &[u8]) {
    const NAMES: &str = "пароль Пароль 密码 密碼 パスワード 비밀번호 contraseña Contraseña";
    static FINDER: std::sync::LazyLock<aho_corasick::AhoCorasick> =
        std::sync::LazyLock::new(|| finder(NAMES.split(' ')));
    for name in FINDER.find_iter(original) {
        let words = scan.text[name.end()..scan.line_end(name.end())].split([' ', '\x7f']);
        let mut words = words.map(bare).filter(|word| !word.is_empty()).take(2);
        if let Some(value) = words.find(|word| prose::is_value(word, true, true)) {
            scan.report_strict(scan.range_of(value), "password");
        }
    }
}
