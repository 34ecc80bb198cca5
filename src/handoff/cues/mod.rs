//! Finds decisions, assumptions and abandoned approaches in an agent's words, and rules and
//! corrections in the user's.

mod lexicon;
mod table;

use std::sync::LazyLock;

use self::lexicon::Lexicon;
use self::table::*;

/// A sentence that is shorter leans on its neighbours, as in "That didn't work."
const SELF_CONTAINED: usize = 60;
const LONGEST_SENTENCE: usize = 600;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Abandoned,
    Decision,
    Assumption,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Statement<'a> {
    pub kind: Kind,
    /// From 1, for weak signals in a pair, to 3.
    pub strength: u8,
    pub text: &'a str,
}

/// Returns the statements in an agent's message, each a slice of it.
pub fn statements(message: &str) -> Vec<Statement<'_>> {
    static LEXICON: LazyLock<Lexicon> = LazyLock::new(|| Lexicon::new(AGENT));
    let mut found = Vec::new();
    for line in prose_lines(message) {
        let sentences: Vec<_> = sentences(line)
            .map(|range| {
                let sentence = &line[range.clone()];
                (LEXICON.signals(sentence) | opening(sentence), range)
            })
            .collect();
        let mut taken_to = 0;
        for (index, (signals, range)) in sentences.iter().enumerate() {
            if range.start < taken_to
                || line[range.clone()].ends_with('?')
                || range.len() > LONGEST_SENTENCE
            {
                continue;
            }
            let next = sentences.get(index + 1);
            let ends_badly = next.is_some_and(|(next, _)| {
                signals & ATTEMPT != 0 && signals & SELF != 0 && next & (GIVING_UP | SETBACK) != 0
            });
            let Some((kind, strength)) =
                classify(*signals).or(ends_badly.then_some((Kind::Abandoned, 2)))
            else {
                continue;
            };
            let leans = kind == Kind::Abandoned && range.len() < SELF_CONTAINED;
            let previous = index
                .checked_sub(1)
                .map(|index| &sentences[index].1)
                .filter(|previous| previous.start >= taken_to);
            let needs_previous =
                kind == Kind::Abandoned && (leans || signals & ATTEMPT == 0) && !ends_badly;
            let start = previous
                .filter(|_| needs_previous)
                .map_or(range.start, |previous| previous.start);
            taken_to = next
                .filter(|_| leans || ends_badly)
                .map_or(range.end, |(_, next)| next.end);
            found.push(Statement {
                kind,
                strength,
                text: &line[start..taken_to],
            });
        }
    }
    found
}

/// Returns what the first words say, in a sentence that leaves out its "I".
fn opening(sentence: &str) -> Signals {
    match sentence.split_once(' ') {
        Some(("Going", rest)) if rest.starts_with("with ") => DECIDING,
        Some((word, _)) if word.ends_with("ing") && !word.ends_with("thing") => ACTION,
        _ => 0,
    }
}

fn classify(signals: Signals) -> Option<(Kind, u8)> {
    let all = |wanted: Signals| signals & wanted == wanted;
    let any = |wanted: Signals| signals & wanted != 0;
    Some(match () {
        () if all(GIVING_UP) => (
            Kind::Abandoned,
            2 + u8::from(any(ATTEMPT | REASON | SETBACK)),
        ),
        () if all(ATTEMPT | SETBACK) && any(CONTRAST | ALTERNATIVE | SELF) => (Kind::Abandoned, 2),
        () if all(ATTEMPT | CONTRAST | SELF | DECIDING) => (Kind::Abandoned, 1),
        () if all(ASSUMING) => (Kind::Assumption, 2 + u8::from(any(SELF))),
        () if all(DECIDING) => (Kind::Decision, 2 + u8::from(any(REASON | ALTERNATIVE))),
        () if all(ATTEMPT | CONTRAST | SELF) || all(SETBACK | ALTERNATIVE) => (Kind::Abandoned, 1),
        () if all(CHOICE | ALTERNATIVE) => (Kind::Decision, 1 + u8::from(any(REASON | SELF))),
        () if all(UNCONFIRMED) && any(SELF | HEDGE) => {
            (Kind::Assumption, 1 + u8::from(all(SELF | HEDGE)))
        }
        () if all(CHOICE | REASON | SELF) && !any(SETBACK) => (Kind::Decision, 1),
        () if any(ROUTINE) => return None,
        () if all(PRAISE | MEANS) => (Kind::Decision, 1),
        () if any(ATTEMPT | ACTION) && any(SETBACK) || any(PERSISTING) => (Kind::Abandoned, 1),
        () if any(BELIEF) || all(HEDGE | SELF | CHOICE) => (Kind::Assumption, 1),
        () if all(SELF | DESIGN) || all(INTENT | REASON) || all(ACTION | CHOICE | REASON) => {
            (Kind::Decision, 1)
        }
        () => return None,
    })
}

/// How much it costs to lose a user's message, from least to most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    Chatter,
    Request,
    Rule,
    Correction,
}

pub fn weigh(typed: &str) -> Weight {
    static LEXICON: LazyLock<Lexicon> = LazyLock::new(|| Lexicon::new(USER));
    let signals = prose_lines(typed).fold(0, |signals, line| {
        sentences(line).fold(signals, |signals, range| {
            // "Why does it always fail?" lays down no rule.
            let asks = line[range.clone()].ends_with('?') && !line[range.clone()].contains(" you ");
            signals | LEXICON.signals(&line[range]) & if asks { !RULE } else { Signals::MAX }
        })
    });
    let mut words = typed.split_whitespace();
    let opens_with_no = words
        .next()
        .is_some_and(|word| word.eq_ignore_ascii_case("no"))
        && !words
            .next()
            .is_some_and(|word| word.starts_with("worr") || word.starts_with("prob"));
    match () {
        () if signals & CORRECTION != 0 || opens_with_no => Weight::Correction,
        // "Keep going" is no rule.
        () if typed.split_whitespace().all(is_filler) => Weight::Chatter,
        () if signals & RULE != 0 => Weight::Rule,
        () => Weight::Request,
    }
}

/// Tells a message that thanks or praises, and asks for nothing.
pub fn is_thanks(typed: &str) -> bool {
    const THANKS: &str = "awesome cheers cool excellent great nice perfect thank thanks thx ty you";
    let mut words = typed
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty());
    let is_listed = |word: &str| THANKS.split(' ').any(|it| it.eq_ignore_ascii_case(word));
    words.next().is_some_and(is_listed) && words.all(is_listed)
}

fn is_filler(word: &str) -> bool {
    const FILLERS: &str = "ok okay k yes yeah yep sure go going ahead on continue proceed next keep carry please thanks \
        thank you great good nice cool fine perfect looks sounds lgtm do it that and with the work \
        to me makes sense exactly works haha morning no worries problem i'm back got hi hello hey awesome \
        excellent alright right agreed cheers brb by was quick thx ty job well done very much so \
        try again retry resume from where left off \
        继续 请继续 繼續 続けて 続けてください 계속 계속해 weiter weitermachen mach bitte continúa continua continuar \
        sigue continuez prosegui продолжай продолжи";
    let word = word.trim_matches(|c: char| !c.is_alphanumeric());
    let word = word.to_lowercase();
    word.is_empty() || FILLERS.split(' ').any(|filler| filler == word)
}

/// Finds the start of the line on which a reply asks its last question, if only a list of choices follows.
pub fn closing_question(reply: &str) -> Option<usize> {
    let mut start = reply.len();
    for line in reply.split_inclusive('\n').rev() {
        start -= line.len();
        let ends_question = |word: &str| {
            let word = word.trim_end_matches(['*', '_', ')', '"']);
            word.len() > 1 && word.ends_with('?')
        };
        if line.contains('？') || line.contains('?') && line.split_whitespace().any(ends_question)
        {
            return Some(start);
        }
        let marker = line
            .split([' ', '\n'])
            .next()
            .unwrap_or_default()
            .trim_matches('*');
        if !(matches!(marker, "" | "-") || marker.len() <= 3 && marker.ends_with(['.', ')'])) {
            return None;
        }
    }
    None
}

/// Returns the lines that read as sentences: not code, logs or tables.
pub fn prose_lines(text: &str) -> impl Iterator<Item = &str> {
    let mut is_fenced = false;
    text.lines().filter_map(move |line| {
        let trimmed = line.trim();
        if trimmed.starts_with("```") || trimmed.starts_with("~~~") {
            is_fenced = !is_fenced;
        }
        let is_marked_up = trimmed.starts_with(['|', '>', '`', '~', '{', '[', '<', '+'])
            && !trimmed.ends_with('.');
        let is_code = trimmed.starts_with("//") || trimmed.ends_with([';', '{', '}', '(', '\\']);
        let symbols = trimmed
            .bytes()
            .filter(|byte| !byte.is_ascii_alphabetic() && byte.is_ascii_graphic())
            .count();
        let is_prose = !is_fenced && !is_marked_up && !is_code && symbols * 3 <= trimmed.len() + 12;
        Some(trimmed.trim_start_matches(['-', '*', ' ']))
            .filter(|line| is_prose && !line.is_empty())
    })
}

/// Splits a line after each `.`, `!` or `?` that a space and no small letter follow.
pub fn sentences(line: &str) -> impl Iterator<Item = std::ops::Range<usize>> {
    let bytes = line.as_bytes();
    let ends = memchr::memchr3_iter(b'.', b'!', b'?', bytes)
        .filter(move |at| {
            bytes.get(at + 1) == Some(&b' ')
                && !bytes.get(at + 2).is_some_and(u8::is_ascii_lowercase)
        })
        .map(|at| at + 1);
    let mut next = 0;
    ends.chain([line.len()])
        .map(move |end| std::mem::replace(&mut next, end + 1).min(end)..end)
        .filter(|range| !range.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(message: &str) -> Vec<(Kind, &str)> {
        statements(message)
            .into_iter()
            .map(|statement| (statement.kind, statement.text))
            .collect()
    }

    #[test]
    fn a_short_verdict_brings_what_it_is_about() {
        let message = "Done. I added a mutex around the pool. That didn’t work. Looking at the logs now. More.";
        let quoted = "I added a mutex around the pool. That didn’t work. Looking at the logs now.";
        assert_eq!(found(message), [(Kind::Abandoned, quoted)]);
    }

    #[test]
    fn an_attempt_and_its_setback_may_stand_in_two_sentences() {
        let message = "I experimented with memory-mapping the file. On NFS it crashes with SIGBUS.";
        assert_eq!(found(message), [(Kind::Abandoned, message)]);
    }

    #[test]
    fn narration_questions_and_code_state_nothing() {
        let message = "I'll look at the cart first. Running the tests now.\nShould I assume UTC?\n```\n// we decided on tabs\nrevert()\n```";
        assert_eq!(found(message), []);
    }

    /// The sentences are model-written and model-labelled.
    #[test]
    fn statements_are_found_in_varied_wording() {
        use Kind::{Abandoned, Assumption, Decision};
        let cases = [
            (Some(Decision), "A feature flag is the safer route."),
            (Some(Decision), "We'll store timestamps as UTC."),
            (Some(Decision), "Using UUIDv7, because they sort by time."),
            (Some(Decision), "Going with a ring buffer."),
            (Some(Decision), "I'm not going to refactor the scheduler."),
            (
                Some(Assumption),
                "I take \"users\" to mean active accounts.",
            ),
            (Some(Assumption), "The service probably returns ISO dates."),
            (Some(Assumption), "That is safe as long as one worker runs."),
            (Some(Abandoned), "Pinning numpy had no effect."),
            (Some(Abandoned), "Clearing the cache did not fix it either."),
            (
                Some(Abandoned),
                "The CSS-only solution falls apart in Safari.",
            ),
            (Some(Abandoned), "Same error after reinstalling."),
            (None, "The decision tree is built in train.py."),
            (None, "I'll keep going with the remaining files."),
            (None, "I'm reading through the handlers."),
            (None, "Let me check the docs, since I forget the signature."),
            (None, "The test failed with a KeyError."),
        ];
        for (kind, sentence) in cases {
            assert_eq!(
                found(sentence).first().map(|found| found.0),
                kind,
                "{sentence}"
            );
        }
    }

    #[test]
    fn a_question_closes_a_reply_also_before_its_choices() {
        let cases = [
            ("Done.\n**Shall I drop it?**", Some(6)),
            ("Drop it? Otherwise it stays.", Some(0)),
            (
                "Done.\nWhich?\n\n1. Redis\n   needs a server\n- SQLite\n",
                Some(6),
            ),
            ("どちらにしますか？", Some(0)),
            ("Why did it fail?\nThe port was taken.", None),
            ("It is now `a ? b : c`, at /items?page=2.", None),
            ("```\nopen()?\n```", None),
        ];
        for (reply, start) in cases {
            assert_eq!(closing_question(reply), start, "{reply}");
        }
    }

    #[test]
    fn the_users_messages_are_weighed() {
        assert_eq!(weigh("no worries"), Weight::Chatter);
        assert_eq!(weigh("Why does it always return null?"), Weight::Request);
        assert_eq!(weigh("Ask me before deleting anything."), Weight::Rule);
        assert_eq!(weigh("You forgot the error case."), Weight::Correction);
        let weights = [
            "ok, keep going",
            "Add a CSV export",
            "Never touch the vendor folder",
            "no 96",
        ]
        .map(weigh);
        assert_eq!(
            weights,
            [
                Weight::Chatter,
                Weight::Request,
                Weight::Rule,
                Weight::Correction
            ]
        );
    }
}
