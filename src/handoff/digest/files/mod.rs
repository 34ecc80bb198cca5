//! The files that the session changed and read, and the changes that it took back.

mod commands;
mod effects;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use self::commands::Pending;
use super::{At, LIST_LIMIT, Latest};
use crate::event::{Event, FileChange, Payload};
use crate::history::CB;

const EDITS_LIMIT: usize = 12;
const READS_LIMIT: usize = 200;
/// How many edits back a file may return to an earlier state and still be noticed.
const STATES_LIMIT: usize = 64;

#[derive(Debug)]
pub struct Edited {
    pub first: At,
    pub last: At,
    /// What the edits come to: a file that was created and then modified was created.
    pub change: FileChange,
    /// The sum of the edits' effects before each of the latest edits, with that edit's number.
    states: Vec<(u32, u64)>,
    sum: u32,
    /// The first edits that git has not been given, and that it has not committed.
    unstaged: Option<At>,
    uncommitted: Option<At>,
    is_tracked: bool,
}

impl Edited {
    /// Notes that the edits from an event on were taken back.
    fn forget_from(&mut self, number: u64) {
        for first in [&mut self.unstaged, &mut self.uncommitted] {
            first.take_if(|first| first.number >= number);
        }
    }
}

/// Edits that were taken back.
#[derive(Debug)]
pub struct Undone {
    pub paths: Vec<String>,
    /// The first of the edits.
    pub since: u64,
    /// Whether the files were put back or deleted whole, so that git should show no change in them.
    pub is_whole: bool,
}

#[derive(Debug, Default)]
pub struct Files {
    pub edited: BTreeMap<String, Edited>,
    pub undone: Latest<Undone>,
    /// The latest edits that have a text.
    pub edits: Latest<Event>,
    /// The files and folders that commands deleted or moved away.
    removed: Latest<Vec<PathBuf>>,
    read: BTreeMap<String, At>,
    /// When git last changed files in the worktree.
    pub reworked: Option<At>,
    pending: Option<Pending>,
}

impl Files {
    pub(super) fn take(&mut self, at: At, event: &Event, worktree: &Path) {
        match &event.payload {
            Payload::File {
                change: FileChange::Read,
                path,
                ..
            } => {
                self.read.insert(path.clone(), at);
                if self.read.len() > 2 * READS_LIMIT {
                    let oldest_kept = self.recent_reads().get(READS_LIMIT).map(|(_, at)| *at);
                    self.read.retain(|_, at| Some(*at) > oldest_kept);
                }
            }
            // A snapshot finds again what the agent's own history has told better.
            Payload::File { path, .. }
                if event.origin.agent == CB && self.edited.contains_key(path) => {}
            Payload::File {
                change,
                path,
                effect,
                ..
            } => {
                self.change(at, path, *change, *effect);
                if !event.body.is_empty() {
                    self.edits.offer(at, event.clone(), EDITS_LIMIT);
                }
            }
            payload => self.take_command(at, payload, worktree),
        }
    }

    fn change(&mut self, at: At, path: &str, change: FileChange, effect: u32) {
        let fresh = || Edited {
            first: at,
            last: at,
            change,
            states: Vec::new(),
            sum: 0,
            unstaged: None,
            uncommitted: None,
            is_tracked: change != FileChange::Created,
        };
        let file = self.edited.entry(path.to_owned()).or_insert_with(fresh);
        let mut undone_since = (change == FileChange::Deleted
            && file.change == FileChange::Created)
            .then_some(file.first.number);
        if effect != 0 {
            file.states.push((file.sum, at.number));
            file.sum = file.sum.wrapping_add(effect);
            if let Some(index) = file.states.iter().rposition(|(sum, _)| *sum == file.sum) {
                undone_since = file.states.drain(index..).next().map(|(_, number)| number);
            } else if file.states.len() > STATES_LIMIT {
                file.states.remove(0);
            }
        }
        file.unstaged.get_or_insert(at);
        file.uncommitted.get_or_insert(at);
        file.first = file.first.min(at);
        if at > file.last && (change != FileChange::Modified || file.change == FileChange::Deleted)
        {
            file.change = change;
        }
        file.last = file.last.max(at);
        if let Some(since) = undone_since {
            file.forget_from(since);
            self.undo(at, path, since, change == FileChange::Deleted);
        }
    }

    fn undo(&mut self, at: At, path: &str, since: u64, is_whole: bool) {
        let path = path.to_owned();
        match self.undone.values.get_mut(&at) {
            Some(undone) => {
                undone.paths.push(path);
                undone.since = undone.since.min(since);
            }
            None => {
                let paths = vec![path];
                self.undone.offer(
                    at,
                    Undone {
                        paths,
                        since,
                        is_whole,
                    },
                    LIST_LIMIT,
                )
            }
        }
    }

    /// Returns the files that were only read, newest first.
    pub fn recent_reads(&self) -> Vec<(&str, At)> {
        let reads = self
            .read
            .iter()
            .filter(|(path, _)| !self.edited.contains_key(*path));
        let mut reads: Vec<(&str, At)> = reads.map(|(path, at)| (path.as_str(), *at)).collect();
        reads.sort_by_key(|(_, at)| std::cmp::Reverse(*at));
        reads
    }
}
