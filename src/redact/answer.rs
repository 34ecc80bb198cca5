//! Finds a secret in a message that says nothing of one, because the text before asked for it.

use super::follow::Fingerprint;
use super::rules::cue::{Cue, Tie, bare, is_value, names_other};
use super::rules::looks::may_be_value;
use super::shape::listed;

const LONGEST_ANSWER: usize = 1024;
/// These ask to be given something: the first in a question, the others also in an order.
const QUESTIONS: &str = "have what what's what’s which";
const REQUESTS: &str = "enter give need paste provide send share tell";
/// What stands before one of those when it is said to the user, and not about the code.
const ADDRESSES: &str = "i i'll i’ll please you";

pub fn learn_answer(question: &str, answer: &str, found: &mut Vec<Fingerprint>) {
    if answer.len() > LONGEST_ANSWER {
        return;
    }
    let sentences = question.lines().flat_map(|line| line.split(". "));
    let sentences = sentences.flat_map(|text| text.split_inclusive(['?', '!']));
    let Some(cue) = sentences.filter_map(secret_asked_for).min() else {
        return;
    };
    let words: Vec<&str> = answer.split_whitespace().map(bare).collect();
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
    let words: Vec<&str> = sentence.split_whitespace().map(bare).collect();
    let asks = |&at: &usize| {
        let is_order = at == 0
            || words[at.saturating_sub(2)..at]
                .iter()
                .any(|it| listed(ADDRESSES, it));
        listed(REQUESTS, words[at]) && is_order
            || listed(QUESTIONS, words[at]) && sentence.ends_with('?')
    };
    let wanted = &words[(0..words.len()).find(asks)? + 1..];
    let is_cue = |word: &&str| Cue::strongest_in(word).is_some();
    let is_other = names_other(wanted.first()?) && !wanted.get(1).is_some_and(is_cue);
    Cue::strongest_in(&wanted.join(" ")).filter(|_| !is_other)
}
