//! Choosing a session. Whoever asks the user shows [`Choices`] and comes back with a [`Select`].

use std::num::NonZeroUsize;
use std::str::FromStr;

use super::{Notebook, Summary, session_file};
use crate::error::{Error, Result};

/// A new session, then the existing ones, newest first.
#[derive(Debug, Clone)]
pub struct Choices {
    pub new_id: String,
    /// All of them, of which the first `shown` are on offer by position.
    sessions: Vec<Summary>,
    shown: usize,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Select {
    New,
    /// The newest session, or else a new one.
    First,
    /// A position in the choices, where 1 is the new session.
    Index(NonZeroUsize),
    Id(String),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Picked {
    pub id: String,
    pub is_new: bool,
}

impl Notebook<'_> {
    pub fn choices(&self, project: &str, prefix: Option<String>, shown: usize) -> Result<Choices> {
        let filter = self.in_project(Some(project.to_owned()));
        Ok(Choices {
            new_id: self.new_id(prefix),
            sessions: self.snapshot()?.sessions(&filter, false)?,
            shown,
        })
    }
}

impl Choices {
    pub fn existing(&self) -> &[Summary] {
        &self.sessions[..self.shown.min(self.sessions.len())]
    }

    pub fn pick(&self, select: &Select) -> Result<Picked> {
        let existing = match select {
            Select::New => None,
            Select::First => self.sessions.first(),
            Select::Index(NonZeroUsize::MIN) => None,
            Select::Index(position) => {
                Some(self.existing().get(position.get() - 2).ok_or_else(|| {
                    let last = self.existing().len() + 1;
                    let hint = format!("choose from 1, a new session, to {last}");
                    Error::new(format!("there is no choice {position}"), hint)
                })?)
            }
            Select::Id(id) => {
                session_file::check_id(id)?;
                let is_new = !self
                    .sessions
                    .iter()
                    .any(|session| session.session_id == *id);
                return Ok(Picked {
                    id: id.clone(),
                    is_new,
                });
            }
        };
        Ok(Picked {
            id: existing
                .map_or(&self.new_id, |session| &session.session_id)
                .clone(),
            is_new: existing.is_none(),
        })
    }
}

impl FromStr for Select {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (how, value) = text.split_once(':').unwrap_or((text, ""));
        let select = match (how.trim().to_lowercase().as_str(), value.trim()) {
            ("new", "") => Some(Self::New),
            ("first", "") => Some(Self::First),
            ("index", position) => position.parse().ok().map(Self::Index),
            ("id", id) if !id.is_empty() => Some(Self::Id(id.to_owned())),
            _ => None,
        };
        select.ok_or_else(|| {
            let hint = "use new, first, index:N (from 1) or id:ID";
            Error::new(format!("`{text}` is not a selection"), hint)
        })
    }
}
