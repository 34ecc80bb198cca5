//! Applies what commands did to the files that the session edited.

use std::path::{Path, PathBuf};

use super::effects::{self, Effect, Version};
use super::{At, Files, LIST_LIMIT};
use crate::event::{FileChange, Payload};

/// What the last command would have done. The next event tells whether it ran.
#[derive(Debug)]
pub(super) struct Pending {
    at: At,
    command: String,
    has_failed: bool,
    effects: Vec<Effect>,
}

impl Files {
    pub(super) fn take_command(&mut self, at: At, payload: &Payload, worktree: &Path) {
        let Payload::Command {
            command,
            cwd,
            exit_code,
            ..
        } = payload
        else {
            return;
        };
        // An earlier agent may have worked in another worktree, most likely at its top.
        let cwd = cwd.as_deref().map(Path::new);
        let top = cwd.filter(|cwd| !cwd.starts_with(worktree));
        let top = top.unwrap_or(worktree);
        let is_edited = |path: &Path| self.edited.contains_key(&*path.to_string_lossy());
        let effects = effects::of(command, cwd.unwrap_or(top), top, is_edited);
        self.pending = (!effects.is_empty()).then(|| Pending {
            at,
            command: command.clone(),
            has_failed: exit_code.is_some_and(|code| code != 0),
            effects,
        });
    }

    /// Applies the last command, unless it was denied, or failed for another reason than its tests.
    pub(in crate::handoff::digest) fn settle(&mut self, next: Option<&Payload>) {
        let Some(pending) = self.pending.take() else {
            return;
        };
        let has_run = match next {
            Some(Payload::Error { context, .. }) if *context == pending.command => false,
            Some(Payload::TestRun { .. }) => true,
            _ => !pending.has_failed,
        };
        for effect in pending.effects {
            // A commit may have been made before the failure, and assuming so claims nothing.
            if has_run || matches!(effect, Effect::Stage(_) | Effect::Commit { .. }) {
                self.apply(pending.at, effect);
            }
        }
    }

    fn apply(&mut self, at: At, effect: Effect) {
        match effect {
            Effect::Stage(paths) => {
                for path in self.edited_among(&paths) {
                    (self.edited.entry(path)).and_modify(|file| {
                        (file.unstaged, file.is_tracked) = (None, true);
                    });
                }
            }
            Effect::Commit { takes_all } => {
                let is_taken = |file: &&mut super::Edited| {
                    file.is_tracked && (takes_all || file.unstaged.is_none())
                };
                for file in self.edited.values_mut().filter(is_taken) {
                    (file.unstaged, file.uncommitted) = (None, None);
                }
            }
            Effect::Remove(paths) => {
                for path in self.edited_among(&paths) {
                    let is_named = paths.iter().any(|named| *named == Path::new(&path));
                    match self.edited.get_mut(&path) {
                        Some(file) if file.change == FileChange::Deleted => {}
                        // What a folder held may have been moved out by a pattern before.
                        Some(file) if !is_named => {
                            (file.change, file.last) = (FileChange::Deleted, file.last.max(at))
                        }
                        _ => self.change(at, &path, FileChange::Deleted, 0),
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
            Effect::Restore(paths, version) => {
                for path in self.edited_among(&paths) {
                    self.restore(at, &path, version);
                }
                self.reworked = self.reworked.max(Some(at));
            }
            Effect::Rework => self.reworked = self.reworked.max(Some(at)),
        }
    }

    fn restore(&mut self, at: At, path: &str, version: Version) {
        // git leaves alone a file that it has never been given.
        let Some(file) = self.edited.get_mut(path).filter(|file| file.is_tracked) else {
            return;
        };
        let since = match version {
            Version::Staged => file.unstaged,
            Version::Committed => file.uncommitted,
            Version::Other => Some(file.first),
        };
        let Some(since) = since else { return };
        file.forget_from(since.number);
        file.states.clear();
        file.last = file.last.max(at);
        if file.change == FileChange::Deleted {
            file.change = FileChange::Modified;
        }
        self.undo(at, path, since.number, true);
    }

    fn note_removal(&mut self, at: At, mut paths: Vec<PathBuf>) {
        paths.extend(self.removed.values.remove(&at).into_iter().flatten());
        self.removed.offer(at, paths, LIST_LIMIT);
    }

    /// Lists the latest files and folders that commands deleted or moved away, from some time on.
    pub fn removed_from(&self, at: At) -> impl Iterator<Item = (At, &PathBuf)> {
        let removals = self.removed.values.range(at..);
        removals.flat_map(|(at, paths)| paths.iter().map(|path| (*at, path)))
    }

    pub fn was_removed_after(&self, path: &str, at: At) -> bool {
        (self.removed_from(at)).any(|(_, removed)| Path::new(path).starts_with(removed))
    }

    /// Returns the edited files that are one of `paths`, or lie in one.
    fn edited_among(&self, paths: &[PathBuf]) -> Vec<String> {
        let edited_in = |path: &PathBuf| {
            let start = path.to_string_lossy().into_owned();
            let later = self.edited.range(start.clone()..).map(|(name, _)| name);
            let is_inside = |name: &&String| {
                let name = Path::new(name);
                name.starts_with(path) && name.is_absolute() == path.is_absolute()
            };
            let later = later.take_while(|name| name.starts_with(&start));
            later.filter(is_inside).cloned().collect::<Vec<_>>()
        };
        paths.iter().flat_map(edited_in).collect()
    }
}
