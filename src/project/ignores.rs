//! git's ignore rules, for a walk that does not ask git.
//!
//! The walker's own reading of them follows symlinks and has no limit, so a checkout whose
//! `.gitignore` leads to `/dev/zero` or `/dev/stdin` would hang it.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use ignore::DirEntry;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::Project;
use crate::fs;

const SIZE_LIMIT: u64 = 8 << 20;

/// Follows one depth-first walk.
pub struct Ignores {
    /// The user's own rules and the repository's, which any `.gitignore` outranks.
    general: Vec<Gitignore>,
    /// The rules of the folders that the walk is in, outermost first.
    levels: Mutex<Vec<Level>>,
}

struct Level {
    rules: Gitignore,
    /// The rules of the folders around a checkout do not reach into it.
    is_checkout: bool,
}

impl Level {
    fn of(folder: &Path) -> Self {
        Self {
            rules: read(folder, &folder.join(".gitignore")),
            is_checkout: folder.join(".git").exists(),
        }
    }
}

impl Ignores {
    /// Prepares a walk from `base`. Inside the project's checkout, the rules above it count too.
    pub fn new(project: &Project, base: &Path) -> Self {
        let (mut general, mut levels) = (Vec::new(), vec![Level::of(base)]);
        let top = &project.worktree;
        if project.is_git() && base.starts_with(top) {
            general.push(GitignoreBuilder::new(top).build_global().0);
            general.push(read(top, &project.root.join(".git/info/exclude")));
            let above = base.ancestors().skip(1);
            levels.extend(above.take_while(|up| up.starts_with(top)).map(Level::of));
            levels.reverse();
        }
        Self {
            general,
            levels: levels.into(),
        }
    }

    /// Tells whether the walk's next entry is kept.
    pub fn keeps(&self, entry: &DirEntry) -> bool {
        let path = entry.path();
        let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
        let mut levels = self.levels.lock().unwrap_or_else(PoisonError::into_inner);
        while (levels.pop_if(|level| !path.starts_with(level.rules.path()))).is_some() {}
        let first = levels.iter().rposition(|level| level.is_checkout);
        let nested = levels[first.unwrap_or(0)..]
            .iter()
            .map(|level| &level.rules);
        let is_ignored = (self.general.iter().chain(nested).rev())
            .map(|rules| rules.matched(path, is_folder))
            .find(|verdict| !verdict.is_none())
            .is_some_and(|verdict| verdict.is_ignore());
        if is_folder && !is_ignored {
            levels.push(Level::of(path));
        }
        !is_ignored
    }
}

/// Reads the rules that hold in a folder. Like git, it passes over a symlink and a bad pattern.
fn read(folder: &Path, file: &Path) -> Gitignore {
    let mut rules = GitignoreBuilder::new(folder);
    if file.symlink_metadata().is_ok_and(|found| found.is_file()) {
        let bytes = fs::read_bytes(file, SIZE_LIMIT).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        for line in text.trim_start_matches('\u{feff}').lines() {
            let _ = rules.add_line(None, line);
        }
    }
    rules.build().unwrap_or_else(|_| Gitignore::empty())
}
