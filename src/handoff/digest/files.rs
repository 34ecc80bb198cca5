//! The files that the session changed and read, and the changes that it took back.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::effects::{self, Effect};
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
    /// The first edit that git had not been given when it was made, unless it was taken back.
    unsaved: Option<At>,
}

/// Edits that were taken back.
#[derive(Debug)]
pub struct Undone {
    pub paths: Vec<String>,
    /// The first of the edits.
    pub since: u64,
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
    /// When git was last given edits.
    saved: At,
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
            Payload::Command {
                command,
                cwd,
                exit_code: Some(0) | None,
                ..
            } => {
                // An earlier agent may have worked in another worktree, most likely at its top.
                let cwd = cwd.as_deref().map(Path::new);
                let top = cwd.filter(|cwd| !cwd.starts_with(worktree));
                let top = top.unwrap_or(worktree);
                let is_edited = |path: &Path| self.edited.contains_key(&*path.to_string_lossy());
                for effect in effects::of(command, cwd.unwrap_or(top), top, is_edited) {
                    self.take_effect(at, effect);
                }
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
            unsaved: None,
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
        file.unsaved = (file.unsaved.filter(|unsaved| *unsaved > self.saved)).or(Some(at));
        file.first = file.first.min(at);
        if at > file.last && (change != FileChange::Modified || file.change == FileChange::Deleted)
        {
            file.change = change;
        }
        file.last = file.last.max(at);
        if let Some(since) = undone_since {
            file.unsaved.take_if(|unsaved| unsaved.number >= since);
            self.undo(at, path, since);
        }
    }

    fn undo(&mut self, at: At, path: &str, since: u64) {
        let path = path.to_owned();
        match self.undone.values.get_mut(&at) {
            Some(undone) => {
                undone.paths.push(path);
                undone.since = undone.since.min(since);
            }
            None => {
                let paths = vec![path];
                self.undone.offer(at, Undone { paths, since }, LIST_LIMIT)
            }
        }
    }

    fn take_effect(&mut self, at: At, effect: Effect) {
        match effect {
            Effect::Save => self.saved = at,
            Effect::Remove(paths) => {
                for path in self.edited_among(&paths) {
                    if self.edited[&path].change != FileChange::Deleted {
                        self.change(at, &path, FileChange::Deleted, 0);
                    }
                }
                self.note_removal(at, paths);
            }
            Effect::Move { from, to } => {
                if let Some(mut file) = self.edited.remove(&*from.to_string_lossy()) {
                    file.last = file.last.max(at);
                    self.edited.insert(to.to_string_lossy().into_owned(), file);
                }
                self.note_removal(at, vec![from]);
            }
            Effect::Restore {
                paths,
                is_from_afar,
            } => {
                for path in self.edited_among(&paths) {
                    self.restore(at, &path, is_from_afar);
                }
            }
        }
    }

    fn note_removal(&mut self, at: At, mut paths: Vec<PathBuf>) {
        paths.extend(self.removed.values.remove(&at).into_iter().flatten());
        self.removed.offer(at, paths, LIST_LIMIT);
    }

    pub fn was_removed_after(&self, path: &str, at: At) -> bool {
        let mut removed = self.removed.values.range(at..).flat_map(|(_, paths)| paths);
        removed.any(|removed| Path::new(path).starts_with(removed))
    }

    /// Returns the edited files that are one of `paths`, or lie in one.
    fn edited_among(&self, paths: &[PathBuf]) -> Vec<String> {
        let edited_in = |path: &PathBuf| {
            let start = path.to_string_lossy().into_owned();
            let later = self.edited.range(start.clone()..).map(|(name, _)| name);
            later
                .take_while(|name| name.starts_with(&start))
                .map(Path::new)
                .filter(|name| name.starts_with(path) && name.is_absolute() == path.is_absolute())
                .map(|name| name.to_string_lossy().into_owned())
                .collect::<Vec<_>>()
        };
        paths.iter().flat_map(edited_in).collect()
    }

    fn restore(&mut self, at: At, path: &str, is_from_afar: bool) {
        let Some(file) = self.edited.get_mut(path) else {
            return;
        };
        let since = match file.unsaved.take() {
            _ if is_from_afar => file.first,
            // git leaves alone a file that it has never been given.
            _ if file.change == FileChange::Created && file.first > self.saved => return,
            Some(unsaved) if unsaved > self.saved => unsaved,
            _ => return,
        };
        file.states.clear();
        file.last = file.last.max(at);
        if file.change == FileChange::Deleted {
            file.change = FileChange::Modified;
        }
        self.undo(at, path, since.number);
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
