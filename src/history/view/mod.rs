//! Events and sessions as people and agents read them.

mod events;
mod phrases;

use std::ops::RangeInclusive;

use jiff::Timestamp;
use serde::Serialize;

pub use self::events::{change_name, label, outcome_name, status_name, text};
pub use self::phrases::{age, counted, fenced, minute, numbers, quote, shell_word};
use super::{Log, Session, Status, title_of};
use crate::error::{Error, Result};
use crate::event::{Event, Payload};
use crate::redact::{Redacted, Redactor};
use crate::safe;

/// One event in full.
#[derive(Debug, Clone, Serialize)]
pub struct Entry {
    pub number: u64,
    pub time: Timestamp,
    pub agent: &'static str,
    pub is_subagent: bool,
    /// What kind of event it is, such as `user` or `command`.
    pub label: &'static str,
    pub text: Redacted,
    /// The output, the diff or the file's text.
    pub body: Redacted,
}

impl Entry {
    pub fn of(log: &Log<'_>, event: &Event, redactor: &Redactor) -> Result<Self> {
        let body = if matches!(event.payload, Payload::Handoff { .. }) {
            String::new()
        } else {
            log.body(event)?
        };
        Ok(Self {
            body: redactor.owned(body),
            ..Self::without_body(event, redactor)
        })
    }

    pub fn without_body(event: &Event, redactor: &Redactor) -> Self {
        Self {
            number: event.number,
            time: event.time,
            agent: title_of(&event.origin.agent),
            is_subagent: event.origin.is_subagent,
            label: label(event),
            text: text(&event.payload, redactor),
            body: Redacted::default(),
        }
    }

    /// Like [`Entry::of`], but an event that was rewound or replaced shows only that.
    pub fn if_live(log: &Log<'_>, event: &Event) -> Result<Self> {
        if log.is_live(event.number) {
            return Self::of(log, event, log.redactor());
        }
        Ok(Self {
            label: "rewound or replaced",
            text: Redacted::default(),
            ..Self::without_body(event, log.redactor())
        })
    }

    pub fn heading(&self) -> Redacted {
        let whose = if self.is_subagent { " subagent" } else { "" };
        safe!(
            "#{} {} ({}{}, {})",
            self.number,
            self.label,
            self.agent,
            whose,
            minute(self.time)
        )
    }

    /// Renders the entry with its text quoted, so that nothing in it can pose as another entry.
    pub fn render(&self) -> Redacted {
        Redacted::join(self.pieces(), "")
    }

    /// Returns what [`Entry::render`] joins, for a caller that streams it.
    pub fn pieces(&self) -> [Redacted; 3] {
        [
            safe!("{}\n", self.heading()),
            quote(&self.text),
            quote(&self.body),
        ]
    }
}

/// Says how a session stands: running, or how it ended.
pub fn state(session: &Session) -> &'static str {
    match session.status {
        Status::Active => "running",
        _ => session.ending.map_or("", |ending| ending.label()),
    }
}

/// Parses `N`, `N..M` or `N..`.
pub fn parse_range(text: &str) -> Result<RangeInclusive<u64>> {
    let number = |part: &str| {
        part.trim()
            .trim_start_matches(['#', '='])
            .parse::<u64>()
            .ok()
    };
    let (first, last) = match text.split_once("..").or_else(|| text.split_once('-')) {
        Some((first, "")) => (number(first), Some(u64::MAX)),
        Some((first, last)) => (number(first), number(last)),
        None => (number(text), number(text)),
    };
    first
        .zip(last)
        .map(|(first, last)| first..=last)
        .filter(|range| !range.is_empty())
        .ok_or_else(|| {
            Error::new(
                format!("`{text}` is no range of events"),
                "write one number, `12..20`, or `12..` for all from there",
            )
        })
}

/// Returns for each session the shortest start of its id that no other in `among` shares.
pub fn short_ids<'a>(sessions: &'a [Session], mut among: Vec<String>) -> Vec<&'a str> {
    const SHORTEST: usize = 8;
    among.sort_unstable();
    let shared = |a: &str, b: &str| {
        a.bytes()
            .zip(b.bytes())
            .take_while(|(a, b)| a.eq_ignore_ascii_case(b))
            .count()
    };
    let shorten = |session: &'a Session| {
        let index = among.partition_point(|other| *other < session.id);
        let neighbours = [index.checked_sub(1), Some(index + 1)]
            .into_iter()
            .flatten()
            .filter_map(|index| among.get(index));
        let length = neighbours
            .map(|other| shared(&session.id, other) + 1)
            .fold(SHORTEST, usize::max);
        // A notes session is named after its branch, and people read that.
        if session.agent == super::NOTES {
            &session.id
        } else {
            &session.id[..session.id.ceil_char_boundary(length)]
        }
    };
    sessions.iter().map(shorten).collect()
}
