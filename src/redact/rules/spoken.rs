//! Passwords in sentences that their looks or an English name do not give away.

use std::ops::Range;

use super::cue::{Cue, Tie, bare, is_value};
use super::names::Holds;
use super::value::{Setting, Value, is_secret};
use crate::redact::scan::{Scan, finder};
use crate::redact::shape::{self, is_placeholder, listed};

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

/// Finds a password that only the sentence gives away.
pub fn find(scan: &mut Scan, name: &Range<usize>, holds: Holds) -> Option<usize> {
    match holds {
        Holds::Password => quoted_phrase(scan, name.end)
            .or_else(|| in_groups(scan, name))
            .or_else(|| plain_word(scan, name))
            .or_else(|| number(scan, name.end, 6)),
        Holds::Pin => number(scan, name.end, 4),
        _ => None,
    }
}

/// Finds an app password as Google shows it: four groups of four small letters.
fn in_groups(scan: &mut Scan, name: &Range<usize>) -> Option<usize> {
    let is_app = scan.lower[..name.start].ends_with("app ");
    let line = is_app.then(|| &scan.text[name.end..scan.line_end(name.end)])?;
    let words: Vec<&str> = line.split(' ').map(bare).collect();
    let is_group = |word: &&str| word.len() == 4 && word.bytes().all(|b| b.is_ascii_lowercase());
    let is_password = |groups: &&[&str; 4]| {
        groups.iter().all(is_group) && shape::roughness(&groups.join(" ")) >= 30
    };
    let [first, .., last] = words.array_windows().rfind(is_password)?;
    Some(scan.report_strict(
        scan.range_of(first).start..scan.range_of(last).end,
        "password",
    ))
}

/// Finds the digits of "my PIN 4071" or "the PIN for the card is 4071".
fn number(scan: &mut Scan, name_end: usize, shortest: usize) -> Option<usize> {
    let mut words = scan.text[name_end..scan.line_end(name_end)].split(' ');
    let mut previous = words.next()?;
    for (index, word) in words.take(8).enumerate() {
        let value = bare(word);
        if (shortest..=12).contains(&value.len()) && value.bytes().all(|b| b.is_ascii_digit()) {
            let is_told = index == 0 || previous.ends_with(':') || listed("is was =", previous);
            return is_told.then(|| scan.report_strict(scan.range_of(value), "password"));
        }
        previous = word;
    }
    None
}

/// Finds a password that only its quotes give away: `the password is "open sesame"`.
fn quoted_phrase(scan: &mut Scan, name_end: usize) -> Option<usize> {
    scan.ahead(name_end, 5).strip_prefix(" is ")?;
    let value = Value::at(scan, name_end + 4);
    let text = &scan.text[value.range.clone()];
    let is_symbol = scan.before(value.range.start) == b'`' && shape::is_code(text);
    (value.is_quoted && !is_symbol && is_secret(text, Holds::Password, Setting::Quoted))
        .then(|| scan.report_strict(value.range, "password"))
}

/// Finds the end of "the password is bluebird" or "as root, password bluebird".
fn plain_word(scan: &mut Scan, name: &Range<usize>) -> Option<usize> {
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

/// Reads on from the word for a password in languages that are not written in ASCII.
pub fn foreign(scan: &mut Scan, original: &[u8]) {
    const NAMES: &str = "пароль Пароль 密码 密碼 パスワード 비밀번호 contraseña Contraseña hasło Hasło lösenord Lösenord şifre Şifre";
    static FINDER: std::sync::LazyLock<aho_corasick::AhoCorasick> =
        std::sync::LazyLock::new(|| finder(NAMES.split(' ')));
    for name in FINDER.find_iter(original) {
        let words = scan.text[name.end()..scan.line_end(name.end())].split([' ', '\x7f']);
        let mut words = words.map(bare).filter(|word| !word.is_empty()).take(5);
        if let Some(value) = words.find(|word| is_value(word, Cue::Password, Tie::Link)) {
            scan.report_strict(scan.range_of(value), "password");
        }
    }
}
