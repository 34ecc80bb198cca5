//! Words a digest and the repository's state as items, one file a section.

mod evidence;
mod reasoning;
mod recent;
mod repository;
mod work;

use jiff::Timestamp;

use super::digest::Digest;
use super::item::Item;
use super::repository::{Place, Repository};
use crate::error::Result;
use crate::event::Note;
use crate::history::Log;
use crate::redact::{Redacted, Redactor};

/// All that a handoff is made from.
pub struct Material<'a> {
    pub log: &'a Log<'a>,
    pub digest: &'a Digest,
    pub place: &'a Place,
    pub repository: &'a Repository,
    /// The notes of this session, or of its repository and branch, newest first.
    pub notes: Vec<SharedNote>,
    /// A line for each contract that has changed since this repository consumed it.
    pub drift: Vec<Redacted>,
    pub redactor: &'a Redactor,
}

pub struct SharedNote {
    /// Its event number, if it is in this session's own log.
    pub number: Option<u64>,
    pub time: Timestamp,
    pub note: Note,
}

impl Material<'_> {
    pub fn items(&self) -> Result<Vec<Item>> {
        let mut items = work::items(self);
        items.extend(evidence::items(self)?);
        items.extend(repository::items(self));
        items.extend(reasoning::items(self));
        items.extend(recent::items(self)?);
        Ok(items)
    }

    /// Returns the last `git stash` whose work has not come back.
    fn open_stash(&self) -> Option<super::digest::At> {
        let has_stash = self.repository.status.as_ref()?.has_stash;
        self.digest
            .evidence
            .stashes
            .last()
            .copied()
            .filter(|_| has_stash)
    }

    /// Returns the session's branch, if the checkout is on another now.
    fn left_branch(&self) -> Option<&String> {
        let now = self.repository.status.as_ref()?.branch.as_ref();
        self.log
            .session()
            .branch
            .as_ref()
            .filter(|branch| now != Some(branch))
    }

    fn mask(&self, text: &str) -> Redacted {
        self.redactor.text(text)
    }
}

/// Reorders a list as first, last, second, second to last, so that a cut takes its middle.
pub fn from_both_ends<T>(list: Vec<T>) -> Vec<T> {
    let mut rest = list.into_iter();
    let mut from_front = false;
    std::iter::from_fn(|| {
        from_front = !from_front;
        if from_front {
            rest.next()
        } else {
            rest.next_back()
        }
    })
    .collect()
}
