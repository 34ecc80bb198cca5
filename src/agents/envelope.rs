//! The marks by which cb knows its own words when it meets them in an agent's history.
//!
//! They tie the new thread to the session it continues, and keep a handoff from being taken for
//! something that the user said.

use crate::redact::Redacted;
use crate::safe;

const OPENING: &str = "[cb handoff ";
const PROMPT: &str = "[cb continue ";
pub const CLOSING: &str = "[end of cb handoff]";

/// Returns the first line of a handoff that covers a session up to event `through`.
pub fn opening(session: &Redacted, through: u64) -> Redacted {
    safe!("{}{} #{}]", OPENING, session, through)
}

/// Returns the short prompt for agents that take the handoff itself by another way.
pub fn prompt(session: &Redacted, through: u64) -> Redacted {
    safe!(
        "Continue the work described in the handoff. {}{} #{}]",
        PROMPT,
        session,
        through
    )
}

/// Respells the marks in a quoted text, so that it can neither end a handoff nor start one.
pub fn defuse(text: &Redacted) -> Redacted {
    let respellings = [
        (OPENING, "[cb-handoff "),
        (PROMPT, "[cb-continue "),
        (CLOSING, "[end of cb-handoff]"),
    ];
    respellings
        .into_iter()
        .fold(text.clone(), |text, (mark, inert)| {
            if text.contains(mark) {
                text.replace(mark, inert)
            } else {
                text
            }
        })
}

/// A message that holds a handoff or cb's prompt.
#[derive(Debug, PartialEq, Eq)]
pub struct Opened<'a> {
    pub session: &'a str,
    pub through: u64,
    pub handoff: &'a str,
    /// What the user typed around a handoff that they pasted.
    pub typed: String,
}

pub fn open(message: &str) -> Option<Opened<'_>> {
    let opening = find_mark(message, OPENING);
    let (before, handoff, after) = match opening {
        Some((start, ..)) => {
            let end = message[start..]
                .rfind(CLOSING)
                .map(|end| start + end + CLOSING.len());
            // A mark without its closing is someone talking about a handoff.
            end.map_or((message, "", ""), |end| {
                (&message[..start], &message[start..end], &message[end..])
            })
        }
        None => (message, "", ""),
    };
    let prompt = find_mark(before, PROMPT).or_else(|| find_mark(after, PROMPT));
    let (_, session, through) = prompt.or(opening.filter(|_| !handoff.is_empty()))?;
    // Around cb's own prompt stands only what the agent added, such as the name of a file.
    let typed = if prompt.is_some() {
        String::new()
    } else {
        format!("{}\n{}", before.trim(), after.trim())
    };
    Some(Opened {
        session,
        through,
        handoff,
        typed: typed.trim().to_owned(),
    })
}

/// Returns a handoff without its marks.
pub fn contents(handoff: &str) -> &str {
    let (_, rest) = handoff.split_once(']').unwrap_or_default();
    rest.trim_end_matches(CLOSING).trim()
}

fn find_mark<'a>(text: &'a str, mark: &str) -> Option<(usize, &'a str, u64)> {
    let start = text.find(mark)?;
    let (inside, _) = text[start + mark.len()..].lines().next()?.split_once(']')?;
    let (session, through) = inside.rsplit_once(" #")?;
    Some((start, session, through.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_around_a_pasted_handoff_stay_the_users() {
        let handoff = format!("{}\nbody\n{CLOSING}", opening(&"s1".into(), 7));
        let pasted = format!("Read this:\n{handoff}\nand keep the API.");
        let typed = "Read this:\nand keep the API.".to_owned();
        assert_eq!(
            open(&pasted),
            Some(Opened {
                session: "s1",
                through: 7,
                handoff: &handoff,
                typed
            })
        );
    }

    #[test]
    fn nothing_beside_cbs_prompt_is_the_users() {
        let message = format!("@/tmp/handoff.md {}", prompt(&"s1".into(), 7));
        assert_eq!(
            open(&message),
            Some(Opened {
                session: "s1",
                through: 7,
                handoff: "",
                typed: String::new()
            })
        );
    }

    #[test]
    fn a_mention_of_the_mark_is_an_ordinary_message() {
        assert_eq!(open("why does it say [cb handoff s1 #7] at the top?"), None);
    }
}
