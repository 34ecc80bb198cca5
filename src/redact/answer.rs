//! Finds a secret in a message that says nothing of one, because the text before asked for it.

use super::follow::Fingerprint;
use super::rules::cue::{Cue, Tie, bare, is_value, names_other};
use super::rules::looks::{Looks, looks, may_be_value};
use super::shape::{listed, mentions};

const LONGEST_ANSWER: usize = 1024;
/// These ask to be given something: the first in a question, the others also in an order.
const QUESTIONS: &str = "have what what's what’s which";
const REQUESTS: &str = "enter give need paste provide send share supply tell";
/// What stands before one of those when it is said to the user, and not about the code.
const ADDRESSES: &str = "i i'll i’ll i'm i’m i'd i’d please you you'll you’ll";
/// What may stand just before an order.
const OPENERS: &str = "also and first just next now or so then";

pub fn learn_answer(question: &str, answer: &str, found: &mut Vec<Fingerprint>) {
    if answer.len() > LONGEST_ANSWER {
        return;
    }
    let sentences = question.lines().flat_map(|line| line.split(". "));
    let sentences = sentences.flat_map(|text| text.split_inclusive(['?', '!']));
    let words: Vec<&str> = answer.split_whitespace().map(bare).collect();
    // However the last sentence speaks of a secret, an answer of mere noise gives it.
    let spoken_of = || {
        if !matches!(words[..], [word] if looks(word) >= Some(Looks::Random)) {
            return None;
        }
        let last = sentences
            .clone()
            .filter(|it| !it.trim().is_empty())
            .last()?;
        Cue::strongest_in(if mentions(last, "it") { question } else { last })
    };
    let asked_for = sentences.clone().filter_map(secret_asked_for).min();
    let Some(cue) = asked_for.or_else(spoken_of) else {
        return;
    };
    let tie = if words.len() <= 4 {
        Tie::Link
    } else {
        Tie::Sentence
    };
    let name = if cue == Cue::Password {
        "PASSWORD"
    } else {
        "TOKEN"
    };
    for (before, word) in [""].iter().chain(&words).zip(&words) {
        if word.is_ascii() && may_be_value(word) && !names_other(before) && is_value(word, cue, tie)
        {
            super::learn(&format!("{name}={word}"), found);
        }
    }
}

/// In "Which user has the password?", it is the user that is asked for.
fn secret_asked_for(sentence: &str) -> Option<Cue> {
    let typed: Vec<&str> = sentence.split_whitespace().collect();
    let words: Vec<&str> = typed.iter().copied().map(bare).collect();
    let asks = |&at: &usize| {
        listed(REQUESTS, words[at]) && is_order(&typed, &words, at)
            || listed(QUESTIONS, words[at]) && sentence.ends_with('?')
    };
    let wanted = &words[(0..words.len()).find(asks)? + 1..];
    let is_cue = |word: &&str| Cue::strongest_in(word).is_some();
    let is_other = names_other(wanted.first()?) && !wanted.get(1).is_some_and(is_cue);
    Cue::strongest_in(&wanted.join(" ")).filter(|_| !is_other)
}

/// Tells whether a verb is said to the user. `words` are the `typed` ones without their signs.
fn is_order(typed: &[&str], words: &[&str], at: usize) -> bool {
    // A bullet, a number or a comma ends what came before.
    let opens = |before: &str| !before.ends_with(char::is_alphabetic) || listed(OPENERS, before);
    let next = words.get(at + 1).copied().unwrap_or("");
    let is_led_by = |list| {
        words[at.saturating_sub(4)..at]
            .iter()
            .any(|it| listed(list, it))
    };
    // "Then send the token with each request" and "we need to hash it" are plans.
    let is_addressed = at == 0
        || opens(typed[at - 1]) && (!listed("need send", words[at]) || listed("me your", next))
        || is_led_by(ADDRESSES)
        || is_led_by("we we'll we’ll") && listed("the your", next);
    is_addressed
        && (next != "to"
            || words
                .get(at + 2)
                .is_some_and(|verb| listed("get have know see", verb)))
}
