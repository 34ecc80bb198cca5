//! Finds a secret in a message that says nothing of one, because the text before asked for it.

use super::follow::Fingerprint;
use super::rules::cue::{Cue, Tie, bare, is_value, names_other};
use super::rules::looks::may_be_value;
use super::shape::listed;

const LONGEST_ANSWER: usize = 1024;
/// The words by which a sentence asks to be given something.
const REQUESTS: &str = "enter give need paste provide send share tell what what's which";

pub fn learn_answer(question: &str, answer: &str, found: &mut Vec<Fingerprint>) {
    let sentences = question.split(['.', '?', '!', '\n']);
    let asked = sentences.filter(|_| answer.len() <= LONGEST_ANSWER);
    let Some(cue) = asked.filter_map(secret_asked_for).min() else {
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
    let words = sentence.split_whitespace().map(bare);
    let wanted: Vec<&str> = words
        .skip_while(|word| !listed(REQUESTS, word))
        .skip(1)
        .collect();
    let is_cue = |word: &&str| Cue::strongest_in(word).is_some();
    let is_other = names_other(wanted.first()?) && !wanted.get(1).is_some_and(is_cue);
    Cue::strongest_in(&wanted.join(" ")).filter(|_| !is_other)
}
