//! The files that the session changed and read, and the changes that it took back.

use std::collections::BTreeMap;

use super::{At, LIST_LIMIT, Latest};
use crate::event::{Event, FileChange, Payload};
use crate::history::CB;
use crate::shell;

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
}

/// Edits that were taken back.
#[derive(Debug)]
pub struct Undone {
    pub path: String,
    /// The first of the edits.
    pub since: u64,
}

#[derive(Debug, Default)]
pub struct Files {
    pub edited: BTreeMap<String, Edited>,
    pub undone: Latest<Undone>,
    /// The latest edits that have a text.
    pub edits: Latest<Event>,
    read: BTreeMap<String, At>,
}

impl Files {
    pub(super) fn take(&mut self, at: At, event: &Event) {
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
            Payload::Command {
                command,
                exit_code: Some(0) | None,
                ..
            } if ["rm ", "checkout ", "restore "]
                .iter()
                .any(|verb| command.contains(verb)) =>
            {
                self.take_command(at, command)
            }
            _ => {}
        }
    }

    fn change(&mut self, at: At, path: &str, change: FileChange, effect: u32) {
        let fresh = || Edited {
            first: at,
            last: at,
            change,
            states: Vec::new(),
            sum: 0,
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
        file.first = file.first.min(at);
        if at > file.last && (change != FileChange::Modified || file.change == FileChange::Deleted)
        {
            file.change = change;
        }
        file.last = file.last.max(at);
        if let Some(since) = undone_since {
            self.undo(at, path, since);
        }
    }

    fn undo(&mut self, at: At, path: &str, since: u64) {
        let path = path.into();
        self.undone.offer(at, Undone { path, since }, LIST_LIMIT);
    }

    /// Notices `rm`, `git checkout` and `git restore` of a file that the session edited.
    fn take_command(&mut self, at: At, line: &str) {
        for command in shell::split(line) {
            let words: Vec<&str> = command
                .arguments()
                .iter()
                .map(|word| word.trim_start_matches("./"))
                .collect();
            match (command.program(), &words[..]) {
                (_, words) if words.contains(&"--staged") || words.contains(&"--cached") => {}
                ("rm", paths) | ("git", ["rm", paths @ ..]) => {
                    paths.iter().for_each(|path| self.remove(at, path))
                }
                ("git", ["checkout" | "restore", paths @ ..]) => {
                    paths.iter().for_each(|path| self.restore(at, path))
                }
                _ => {}
            }
        }
    }

    fn remove(&mut self, at: At, path: &str) {
        if self.edited.contains_key(path) {
            self.change(at, path, FileChange::Deleted, 0);
        }
    }

    fn restore(&mut self, at: At, path: &str) {
        if let Some(file) = self.edited.get_mut(path) {
            let first = file.states.drain(..).next();
            let since = first.map_or(file.first.number, |(_, number)| number);
            file.last = file.last.max(at);
            if file.change == FileChange::Deleted {
                file.change = FileChange::Modified;
            }
            self.undo(at, path, since);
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
