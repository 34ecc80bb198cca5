//! Adds the events of another store's log, skipping those that this one holds.

use std::collections::{HashMap, VecDeque};

use super::ledger::Entry;
use super::{Appender, Draft};
use crate::error::Result;
use crate::event::Origin;

pub struct Replay<'a> {
    appender: Appender<'a>,
    /// The numbers of the events that are here, by the hash of their id and their time. Their content
    /// is not compared, so that a redacted copy never replaces the original.
    unmatched: HashMap<(u64, i64), VecDeque<u64>>,
    origin: Option<Origin>,
    added: u64,
}

impl<'a> Replay<'a> {
    pub fn onto(appender: Appender<'a>) -> Result<Self> {
        let mut unmatched: HashMap<_, VecDeque<u64>> = HashMap::new();
        appender.scan_ledger(|_, number, entry| {
            unmatched
                .entry((entry.key, entry.time))
                .or_default()
                .push_back(number)
        })?;
        Ok(Self {
            appender,
            unmatched,
            origin: None,
            added: 0,
        })
    }

    pub fn appender(&mut self) -> &mut Appender<'a> {
        &mut self.appender
    }

    /// Returns the number that the event has in this log.
    pub fn add(
        &mut self,
        origin: Origin,
        draft: Draft<'_>,
        supersedes: Option<u64>,
    ) -> Result<u64> {
        let identity = (Entry::key_of(draft.id), draft.time.as_millisecond());
        if let Some(number) = self
            .unmatched
            .get_mut(&identity)
            .and_then(VecDeque::pop_front)
        {
            return Ok(number);
        }
        if !self.origin.as_ref().is_some_and(|last| {
            Origin {
                imported_at: last.imported_at,
                ..origin.clone()
            } == *last
        }) {
            self.appender
                .switch_to(self.origin.insert(origin).clone())?;
        }
        self.added += 1;
        self.appender.copy(draft, supersedes)
    }

    /// Commits, and returns how many events were new.
    pub fn finish(self) -> Result<u64> {
        self.appender.finish().map(|()| self.added)
    }
}
