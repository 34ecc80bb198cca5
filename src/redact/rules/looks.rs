//! Tells how much a word looks like a secret by itself, for the rules that have only a hint to go on.

use super::vendor::is_harmless_id;
use crate::redact::shape::{
    self, List, has_digit, has_lower, has_upper, is_hex, is_mixed_case, is_token_byte, listed,
    roughness, words,
};

pub const SHORTEST: usize = 8;
const SYMBOLS: [char; 10] = ['!', '@', '#', '$', '%', '^', '&', '*', '+', '?'];
const SEPARATORS: [char; 7] = ['-', '_', '.', '/', '+', '=', '~'];

/// Words that come with numbers in the names of algorithms, types, platforms and keystrokes.
static TERMS: List = List::new(
    "aes alt amd argon arm ascii base bcrypt bit bits blake byte bytes chacha char chars \
    character characters cmd crc ctrl curve cve day days des digit digits ecdsa float hkdf hmac http ieee int \
    ipv iso jdk krb linux nistp oauth pbkdf pkcs poly python rfc rsa scrypt secp sha shift ssl tls ubuntu \
    uint utf win windows",
);
/// Words that come with numbers in the names of variables and of things that are counted.
static COUNTED: List = List::new(
    "arg backup branch buf build case config data env error example field file form hash \
    host input issue item job key line new node old page param port release server step str system string task \
    text token user value var version worker",
);

const DIGIT: u8 = 1;
const SMALL: u8 = 2;
const CAPITAL: u8 = 4;
const SYMBOL: u8 = 8;
const SLASH: u8 = 16;
const NOT_HEX: u8 = 32;
const OTHER: u8 = 64;
/// Ends a word.
const BREAK: u8 = 128;

/// Lets one pass over a word tell what it is made of.
static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut b = 0;
    while b < 256 {
        classes[b] = match b as u8 {
            b'0'..=b'9' => DIGIT,
            b'a'..=b'f' => SMALL,
            b'A'..=b'F' => CAPITAL,
            b'-' => 0,
            b'g'..=b'z' => SMALL | NOT_HEX,
            b'G'..=b'Z' => CAPITAL | NOT_HEX,
            b'!' | b'@' | b'#'..=b'&' | b'^' | b'*' | b'+' | b'?' => SYMBOL | NOT_HEX,
            b'/' => SLASH | NOT_HEX,
            b'_' | b'.' | b'=' | b'~' => NOT_HEX,
            0..=b' ' | b'"' | b'\'' | b'`' | b'\\' | 0x7f.. => BREAK,
            _ => OTHER,
        };
        b += 1;
    }
    classes
};

/// From the commonest in harmless text to the rarest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Looks {
    /// Hexadecimal or a UUID: a key, but more often a digest or an id.
    Hash,
    /// Words and a number, such as `maple-river-77`.
    Worded,
    Random,
    /// Letters with symbols and digits, placed as no language or address would: `Maple#77`.
    Decorated,
}

pub fn looks(word: &str) -> Option<Looks> {
    let classes = word.bytes().fold(0, |all, b| all | CLASSES[usize::from(b)]);
    let has = |class: u8| classes & class != 0;
    if word.len() < SHORTEST || has(BREAK) || !has(SMALL | CAPITAL) {
        return None;
    }
    if has(SYMBOL) && has(SMALL) && has(CAPITAL) && is_generated(word) {
        return Some(if has(OTHER | SLASH) || !is_decorated(word) {
            Looks::Random
        } else {
            Looks::Decorated
        });
    }
    if has(OTHER) {
        return None;
    }
    if !has(NOT_HEX) {
        return (word.len() >= 16 && has(DIGIT)).then_some(Looks::Hash);
    }
    let count = |belongs: fn(&u8) -> bool| word.bytes().filter(belongs).count();
    let is_path = has(SLASH) && !(has(SMALL) && has(CAPITAL) && word.len() >= 20);
    if is_path
        || !has(DIGIT) && count(u8::is_ascii_uppercase) < 2
        || count(u8::is_ascii_alphabetic) < 3
    {
        return None;
    }
    let is_base64 = || word.len() >= 20 && !word.contains(|c| c != '+' && SYMBOLS.contains(&c));
    let looks = if has(SYMBOL) && !is_base64() {
        is_decorated(word).then_some(Looks::Decorated)
    } else if is_worded(word) || is_number_between_words(word) {
        Some(Looks::Worded)
    } else {
        is_random(word).then_some(Looks::Random)
    }?;
    let is_long_noise = || word.len() >= 24 && roughness(word) >= 58;
    let is_harmless = !is_long_noise() && is_technical(word)
        || is_harmless_id(word) && looks == Looks::Random
        || shape::is_placeholder(word)
        || shape::is_location(word);
    (!is_harmless).then_some(looks)
}

pub fn is_technical(word: &str) -> bool {
    TERMS.is_in(word)
}

/// Tells whether a word is a password generator's, with any signs in any place.
fn is_generated(word: &str) -> bool {
    let is_name = |part: &str| part.len() >= 4 && roughness(part) < 30;
    (10..=40).contains(&word.len())
        && roughness(word) >= 55
        && word.bytes().filter(u8::is_ascii_alphanumeric).count() * 2 > word.len()
        && word.contains(|c| !"+%".contains(c) && SYMBOLS.contains(&c))
        && !words(word).any(is_name)
        && !["${", "$(", "://"]
            .iter()
            .any(|syntax| word.contains(syntax))
}

fn is_decorated(word: &str) -> bool {
    let Some((head, tail)) = word.trim_start_matches('#').split_once(SYMBOLS) else {
        return is_mixed_case(word) && word.ends_with(|c: char| c.is_ascii_digit());
    };
    let digits = tail.trim_end_matches('!');
    let is_number = digits.bytes().all(|b| b.is_ascii_digit());
    let is_noise = roughness(word) >= 58;
    let has_only = |symbol| !word.contains(|c| c != symbol && SYMBOLS.contains(&c));
    let is_escape = |rest: &str| {
        rest.get(..2)
            .is_some_and(|code| is_hex(code) && !has_lower(code))
    };
    // A variable, a query, a path, a package's version, a sum, a pointer, a glob or an address.
    let is_syntax = head.is_empty()
        || word.contains(['=', '/', '~'])
        || word.matches('-').count() > 1
        || has_only('@') && (1..if is_number { 3 } else { 4 }).contains(&digits.len())
        || has_only('*')
            && (word.ends_with('*') && !has_lower(word)
                || tail.is_empty() && !is_worded(head)
                || tail.matches('*').count() > 1)
        || tail.is_empty() && head.contains('.') && head.ends_with(char::is_alphabetic)
        || !is_noise && !is_number && (tail.contains('.') || head.contains(['_', '.']))
        || !is_number
            && (roughness(word) < 45 || head.contains('-'))
            && has_only('+')
            && !word.ends_with('+')
        || !is_noise && !is_number && has_only('%') && word.split('%').skip(1).all(is_escape)
        || !has_upper(head) && tail.len() > 3 && tail.bytes().all(|b| b.is_ascii_uppercase());
    if is_syntax {
        false
    } else if has_upper(word) {
        has_digit(word) && (has_lower(word) || is_noise && !has_only('+'))
            || has_lower(word) && roughness(word) >= 50 && !has_only('+')
    } else {
        let is_numbered = digits.len() >= 2 || head.ends_with(|c: char| c.is_ascii_digit());
        let is_worded = || !word.contains('@') && head.len() >= 4 && is_worded(tail);
        is_number && is_numbered && !word.contains(['#', '+', '%', '*', '?', '&', '_'])
            || is_worded()
    }
}

fn is_worded(word: &str) -> bool {
    const SIZES: &str = "128 192 224 256 384 509 512 1024 2048 4096 25519";
    let stem = word.trim_end_matches(|c: char| c.is_ascii_digit());
    let number = &word[stem.len()..];
    let stem = stem.strip_suffix(['-', '_', '.']).unwrap_or(stem);
    let is_word = |part: &str| part.len() >= 3 && part.bytes().all(|b| b.is_ascii_alphabetic());
    // Things are counted from one: `salt2`, `subnet-2`, `Gateway01`.
    let is_counted = match number.len() {
        1 => {
            words(stem).count() == 1 && (!has_upper(stem) || word.len() > stem.len() + 1)
                || stem.contains('_') && !has_upper(stem)
        }
        2 => number.starts_with('0'),
        _ => false,
    };
    let is_member = word.contains('.')
        && (word.contains('-')
            || words(stem).count() > 2
            || stem.contains('.') && !word.starts_with(char::is_uppercase));
    (1..=6).contains(&number.len())
        && !is_counted
        && !is_member
        && !listed(SIZES, number)
        && has_lower(stem)
        && stem.split(['-', '_', '.']).all(is_word)
        && roughness(stem) < 36
        && words(stem).count() <= 4
        && words(stem).all(|word| word.len() >= 3 && !COUNTED.has(word))
}

fn is_number_between_words(word: &str) -> bool {
    let head = word.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let tail = &word[head.len()..];
    head.bytes().rev().take_while(u8::is_ascii_digit).count() >= 2
        && head.bytes().all(|b| b.is_ascii_alphanumeric())
        && is_worded(head)
        && tail.len() >= 4
        && has_lower(tail)
        && roughness(tail) < 36
        && words(tail).count() == 1
        && !COUNTED.has(tail)
}

fn is_random(word: &str) -> bool {
    let is_wordlike = |part: &&str| part.len() >= 4 && roughness(part) < 25 && !has_digit(part);
    let is_name = |part: &str| part.len() >= 6 && roughness(part) < 20;
    let parts = || word.split(SEPARATORS);
    let longest = parts().map(str::len).max().unwrap_or(0);
    let ends_in_hash = word
        .rsplit_once('-')
        .is_some_and(|(_, end)| end.len() >= 32 && is_hex(end));
    if ends_in_hash || word.trim_end_matches('=').contains('=') {
        return false;
    }
    if is_mixed_case(word) {
        let needed = match (word.len() >= 20, has_digit(word)) {
            (true, true) => 45,
            (false, true) | (true, false) => 52,
            (false, false) => 62,
        };
        let in_names = || {
            words(word)
                .filter(|word| is_name(word))
                .map(str::len)
                .sum::<usize>()
        };
        return roughness(word) >= needed
            && in_names() * 3 < word.len()
            && (longest >= 12 || !parts().any(|part| is_wordlike(&part)) && longest >= 4);
    }
    // In one letter case, only the turns between letters and digits tell it from an abbreviation.
    let is_turn = |pair: &[u8]| {
        pair[0].is_ascii_alphabetic() && pair[1].is_ascii_digit()
            || pair[0].is_ascii_digit() && pair[1].is_ascii_alphabetic()
    };
    word.as_bytes()
        .windows(2)
        .filter(|pair| is_turn(pair))
        .count()
        >= 3
        && roughness(word) >= 45
        && word.matches('.').count() < 2
        && !word.starts_with("0x")
        && parts().all(|part| !is_wordlike(&part) && part.len() >= 4)
}

/// Rules out most words in a few steps.
pub fn may_be_value(word: &str) -> bool {
    let count = |b: u8| {
        2 * usize::from(b.is_ascii_digit() || b == b'@') + usize::from(b.is_ascii_uppercase())
    };
    word.len() == 16 || word.bytes().map(count).sum::<usize>() >= 2
}

/// Returns the password of `user:X` or `user/X`.
pub fn after_user(word: &str) -> Option<&str> {
    let (user, password) = word.split_once([':', '/'])?;
    let is_user = user.len() >= 2
        && user.starts_with(char::is_alphabetic)
        && !has_upper(&user[1..])
        && user.bytes().all(|b| is_token_byte(b) || b"@.".contains(&b));
    let is_branch = listed("feature feat fix bugfix hotfix origin release secret", user);
    let is_id = match looks(password)? {
        Looks::Hash => true,
        Looks::Random => is_harmless_id(word),
        _ => false,
    };
    (is_user && !is_branch && !is_id && (password.len() < 24 || looks(word).is_none()))
        .then_some(password)
}

/// Tells whether a string has the mix of a password, though in no form that [`looks`] knows.
pub fn is_jumbled(text: &str) -> bool {
    let is_mixed = is_mixed_case(text) && roughness(text) >= 45
        || text.contains(['!', '@', '#', '$'])
            && !text.contains(['.', '/', ':', '{'])
            && has_digit(text)
            && has_lower(text)
        || text
            .split_once('.')
            .is_some_and(|(head, tail)| head.len() >= 4 && is_worded(tail));
    text.len() >= SHORTEST
        && is_mixed
        && !is_technical(text)
        && !is_harmless_id(text)
        && !shape::is_placeholder(text)
        && !shape::is_location(text)
}
