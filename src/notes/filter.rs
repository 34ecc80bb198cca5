//! Which entries a read is about.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde::Serialize;

use super::active::id_of_branch;
use super::digest::Part;
use super::{Entry, Kind, UNSESSIONED};
use crate::error::{Error, Result};

/// Which entries are wanted. Those of other repositories never are.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Filter {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// A branch's session also takes in what was written on that branch without a session.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<Kind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<Timestamp>,
    /// Takes what was written on this branch, or to its session.
    #[serde(skip)]
    pub branch: Option<String>,
    /// Takes only what names this repository.
    #[serde(skip)]
    pub repo: Option<String>,
}

/// Reads an ISO 8601 time. One without an offset, and a bare date, are in UTC like the entries.
pub fn parse_since(text: &str) -> Result<Timestamp> {
    let in_utc = || TimeZone::UTC.to_timestamp(text.parse::<DateTime>()?);
    text.parse()
        .or_else(|_| in_utc())
        .map_err(|_: jiff::Error| {
            let hint = "write it like 2026-05-04 or 2026-05-04T09:12:00Z";
            Error::new("`since` is not an ISO 8601 date or time", hint)
        })
}

/// Returns the session that an entry of file `id` counts towards when sessions are read.
pub(super) fn session_of(id: &str, branch: Option<&str>) -> String {
    let of_branch = branch.filter(|_| id == UNSESSIONED).and_then(id_of_branch);
    of_branch.unwrap_or_else(|| id.to_owned())
}

fn admits<T: PartialEq + ?Sized>(wanted: Option<&T>, value: &T) -> bool {
    wanted.is_none_or(|wanted| wanted == value)
}

impl Filter {
    pub(super) fn covers_file(&self, id: &str) -> bool {
        id == UNSESSIONED || admits(self.session_id.as_deref(), id)
    }

    fn covers_origin(&self, id: &str, project: &str, branch: Option<&str>) -> bool {
        let in_session = |wanted: &str| wanted == id || wanted == session_of(id, branch);
        let on_branch = |wanted: &str| {
            branch == Some(wanted) || id_of_branch(wanted).is_some_and(|own| own == id)
        };
        admits(self.project.as_deref(), project)
            && self.session_id.as_deref().is_none_or(in_session)
            && self.branch.as_deref().is_none_or(on_branch)
    }

    /// Tells whether a part may hold a wanted entry.
    pub(super) fn covers_part(&self, id: &str, part: &Part) -> bool {
        let count = |kind| {
            if kind == Kind::Note {
                part.notes
            } else {
                part.handoffs
            }
        };
        self.covers_origin(id, &part.project, part.branch.as_deref())
            && (self.repo.is_none() || self.repo == part.repo)
            && self
                .agent
                .as_ref()
                .is_none_or(|agent| part.agents.contains(agent))
            && self.kind.is_none_or(|kind| count(kind) > 0)
            && self
                .since
                .is_none_or(|since| part.latest.0 >= since.as_millisecond())
    }

    pub(super) fn covers(&self, id: &str, entry: &Entry) -> bool {
        self.covers_origin(id, &entry.project, entry.branch.as_deref())
            && (self.repo.is_none() || self.repo == entry.repo)
            && admits(self.agent.as_ref(), &entry.agent)
            && admits(self.kind.as_ref(), &entry.kind)
            && self.since.is_none_or(|since| entry.ts >= since)
    }
}
