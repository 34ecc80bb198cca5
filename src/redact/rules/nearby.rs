//! A word that looks like a secret, near one that speaks of secrets: in a sentence, on a command
//! line, or alone on the next line. The less its looks tell, the closer the tie must be.

use std::ops::Range;

use super::cue::{Cue, Tie, bare, is_ordinary, is_value, names_hash, names_other};
use super::looks::{Looks, SHORTEST, after_user, looks, may_be_value};
use crate::redact::MASK_OPEN;
use crate::redact::scan::Scan;
use crate::redact::shape::{self, List, listed};

/// Words that lead from a name to its value.
static LINKS: List = List::new(
    "is ist lautet est es are was to be now as use using try type enter with its it's \
    remains still currently just = - -- -> => | : / <<<",
);
const PREPOSITIONS: &str = "at by for from in into of on since";
const PRONOUNS: &str = "he here i provided she they value we you";
const WORDS_AHEAD: usize = 12;
const WORDS_BEHIND: usize = 10;

/// Masks the values around a cue, and returns the end of the last one that follows it.
pub fn find(scan: &mut Scan, name: Range<usize>, cue: Cue) -> Option<usize> {
    let mut around = Around { scan, name, cue };
    around.behind();
    around.ahead().or_else(|| around.below())
}

struct Around<'s, 't, 'a> {
    scan: &'s mut Scan<'t, 'a>,
    name: Range<usize>,
    cue: Cue,
}

impl Around<'_, '_, '_> {
    /// Reads on: "the password for staging is X", `change_password app X`.
    fn ahead(&mut self) -> Option<usize> {
        let end = self.scan.line_end(self.name.end);
        let end = self.scan.forward(end, 400, |b| b > b' ');
        let rest = &self.scan.text[self.name.end..end];
        let mut words = rest.split([' ', '\t']);
        let glued = words.next()?;
        let (mut previous, mut found) = (glued, None);
        let words = words.filter(|word| !word.is_empty());
        for (index, word) in words.take(WORDS_AHEAD).enumerate() {
            // A mask is the value, found earlier: redacting again must not take the next word.
            if previous.ends_with(';') || previous.contains(MASK_OPEN) {
                break;
            }
            if word.len() >= 7
                && may_be_value(word)
                && (self.cue == Cue::Password || looks(bare(word)).is_some())
            {
                let between = &rest[..self.scan.range_of(word).start - self.name.end];
                found = self.take_ahead(word, previous, index, between).or(found);
            }
            previous = word;
        }
        found
    }

    fn take_ahead(
        &mut self,
        word: &str,
        previous: &str,
        index: usize,
        between: &str,
    ) -> Option<usize> {
        if self.cue == Cue::Password
            && let Some(password) = after_user(bare(word))
        {
            return self.take(password, Tie::Link);
        }
        let is_labelled = previous.ends_with([':', '\x7f', '`']) && !previous.ends_with("\":");
        // "The key X is missing" is said of a map.
        let is_next = index == 0
            && (self.cue != Cue::Key
                || self.scan.byte(self.scan.range_of(word).end) != b' '
                || bare(word).len() != 36);
        let is_linked = is_next && (!previous.ends_with([',', '.']) || word.starts_with('`'))
            || is_labelled
            || previous.starts_with("...")
            || LINKS.has(previous);
        let is_other = index > 0
            && (names_other(previous) && !(is_labelled && between.contains(" for "))
                || previous.starts_with("--") && !listed("-- --value --body --data", previous)
                || previous.ends_with("\":")
                || previous.ends_with("\","));
        if is_other && !LINKS.has(previous) {
            return None;
        }
        // In "the token fix is X" the cue is no subject, and X a commit or an id.
        let first = between
            .split(' ')
            .nth(1)
            .filter(|_| index > 0 && between.starts_with(' '));
        let is_about_other = matches!(bare(word).len(), 36 | 40)
            && shape::is_hex(bare(word))
            && first.is_some_and(|first| {
                first.ends_with(|c: char| c.is_alphabetic() || c == ':')
                    && !is_ordinary(bare(first))
                    && !LINKS.has(first)
                    && !listed(PRONOUNS, bare(first))
            });
        let tie = if is_about_other || between.contains(". ") && !previous.starts_with("...") {
            Tie::Line
        } else if is_linked {
            Tie::Link
        } else if listed(PREPOSITIONS, previous) && previous != "from" {
            Tie::Line
        } else {
            Tie::Sentence
        };
        self.take(bare(word), tie)
    }

    /// Reads back: "use X as the password", `echo X | docker secret create`.
    fn behind(&mut self) -> Option<usize> {
        let start = self.scan.backward(self.name.start, 200, |b| b != b'\n');
        // `rsplit` with a character calls a search for each word, which costs more than it saves.
        let mut words = self.scan.text[start..self.name.start].rsplit([' ']).skip(1);
        let mut next = "";
        for index in 0..WORDS_BEHIND {
            let word = words.next()?;
            if word.contains(MASK_OPEN) || word.ends_with(['.', ';']) {
                break;
            }
            // What a sentence is about is often a name, so it needs looks of its own.
            if word.len() >= SHORTEST && looks(bare(word)).is_some() {
                let verb = words.clone().next().unwrap_or("");
                let is_aside = next.is_empty() && self.scan.before(self.name.start) == b'(';
                let tie = tie_behind(verb, if is_aside { "(" } else { next }, index);
                if let Some(tie) = tie {
                    self.take(bare(word), tie);
                }
            }
            next = word;
        }
        None
    }

    /// Reads the next line, where it holds only an answer or a command's output.
    fn below(&mut self) -> Option<usize> {
        let scan = &*self.scan;
        let end = scan.line_end(self.name.end);
        if scan.byte(end) != b'\n' || end - self.name.end > 100 {
            return None;
        }
        let start = scan.forward(end, 24, |b| b" \t\n`=>-".contains(&b));
        let label = scan.forward(start, 12, |b| b > b' ' && b != b'>');
        let is_neutral = |word| listed("out send string value", word);
        let has_label = b" >".contains(&scan.byte(label))
            && shape::words(&scan.text[start..label]).any(is_neutral);
        let start = if has_label { label + 1 } else { start };
        let word = &scan.text[start..scan.forward(start, 400, |b| b > b' ' && b != b'<')];
        let is_alone = scan.byte(start + word.len()) != b' ' && !word.ends_with([':', ',', ';']);
        let rest = &scan.text[self.name.end..end];
        if !is_alone || !may_be_value(word) || rest.contains(MASK_OPEN) || is_setting(rest) {
            return None;
        }
        looks(bare(word))?;
        let tie = if self.cue == Cue::Key
            && !rest.ends_with(':')
            && scan.ahead(self.name.end, 2) != "\n\n"
        {
            Tie::Line
        } else {
            Tie::Link
        };
        self.take(bare(word), tie)
    }

    fn take(&mut self, value: &str, tie: Tie) -> Option<usize> {
        let cue = self.cue;
        if !is_value(value, cue, tie) {
            return None;
        }
        let scan = &mut *self.scan;
        let (range, name) = (scan.range_of(value), &self.name);
        let looks = looks(value);
        if looks == Some(Looks::Hash) || looks == Some(Looks::Random) && cue != Cue::Password {
            // "Fixed the token check, so HEAD is …"
            let start = name.start.min(range.start);
            let is_stated =
                tie == Tie::Link && cue != Cue::Key && scan.before(range.start) != b'\n';
            let start = if is_stated {
                start
            } else {
                scan.line_start(start)
            };
            if names_hash(&scan.text[start..range.start]) {
                return None;
            }
        }
        let is_chosen = matches!(looks, Some(Looks::Worded | Looks::Decorated));
        let kind = match self.cue {
            Cue::Password => "password",
            _ if is_chosen || value.len() < 16 => "password",
            Cue::Key => "secret",
            Cue::Token => "token",
        };
        // Anything but a plain word in a sentence is syntax, which `standard` reads too.
        let line = &scan.text[scan.line_start(name.start)..name.end];
        let is_syntax = line.contains(['_', '$', '|', '-']) || scan.before(range.start) == b'\n';
        match (is_syntax, scan.strict) {
            (true, _) => Some(scan.report(range, kind)),
            (false, true) => Some(scan.report_strict(range, kind)),
            (false, false) => None,
        }
    }
}

/// Weighs a word by its neighbours, and by how many words lie between it and a later cue.
fn tie_behind(previous: &str, next: &str, distance: usize) -> Option<Tie> {
    let is_given = listed("use using try put paste pasted add rotate revoke", previous);
    let is_piped = next == "|" && listed("echo -n printf '%s' \"%s\"", previous);
    if names_other(previous) || listed(PREPOSITIONS, previous) {
        None
    } else if next.starts_with('(') && distance <= 1 {
        Some(Tie::Link)
    } else if previous.ends_with([':', '=']) {
        None
    } else if is_piped || listed("<- as is should that's", next) && distance <= 5 {
        Some(Tie::Link)
    } else if is_given || (next == "for" || next.starts_with('(')) && distance <= 3 {
        Some(Tie::Sentence)
    } else {
        previous.ends_with(char::is_alphabetic).then_some(Tie::Line)
    }
}

/// Tells whether the cue's own line gives it a value, or is code.
fn is_setting(rest: &str) -> bool {
    let value = rest.trim_start_matches(['"', '\'', ' ']);
    let value = value.strip_prefix([':', '=']);
    value.is_some_and(|value| value.contains(char::is_alphanumeric))
}
