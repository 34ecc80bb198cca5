//! What a search finds, and where it may look.

use std::str::FromStr;

use jiff::Timestamp;
use serde::Serialize;

use crate::redact::Redacted;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Hit {
    pub kind: Kind,
    /// The label of the document or session.
    pub source: Redacted,
    pub title: Redacted,
    pub text: Redacted,
    /// Above 0. It compares only the hits of one query.
    pub score: f32,
    #[serde(flatten)]
    pub citation: Citation,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Doc,
    History,
    Note,
    Context,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Citation {
    Line {
        /// Relative to the worktree if it lies inside. For a text with no file, its label.
        path: Redacted,
        line: usize,
        #[serde(skip)]
        is_file: bool,
    },
    Event {
        session: Redacted,
        event: u64,
        session_title: Redacted,
        agent: Redacted,
        time: Timestamp,
    },
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Kinds {
    pub docs: bool,
    pub history: bool,
    pub notes: bool,
    /// This repo's shared context.
    pub context: bool,
    /// The shared context of the other registered repos.
    pub other_repos: bool,
}

impl Kinds {
    pub const DOCS: Self = Self {
        docs: true,
        history: false,
        notes: false,
        context: false,
        other_repos: false,
    };
    /// Everything in this project.
    pub const PROJECT: Self = Self {
        history: true,
        notes: true,
        context: true,
        ..Self::DOCS
    };
    pub const ALL: Self = Self {
        other_repos: true,
        ..Self::PROJECT
    };
}

/// Reads names with commas between them.
impl FromStr for Kinds {
    type Err = String;

    fn from_str(names: &str) -> Result<Self, String> {
        let mut kinds = Self::default();
        for name in names.split(',') {
            match &*name.trim().to_ascii_lowercase() {
                "docs" => kinds.docs = true,
                "history" => kinds.history = true,
                "notes" => kinds.notes = true,
                "repos" => (kinds.context, kinds.other_repos) = (true, true),
                _ => return Err("expected docs, history, notes or repos".to_owned()),
            }
        }
        Ok(kinds)
    }
}
