//! Whether a folder's `.git` leads into another repository.
//!
//! An unpacked archive can hold any `.git`. Were it followed, a diff would show every file of the
//! other repository as deleted, contents and all.

use std::path::{Path, PathBuf};

use super::{Project, follow};
use crate::fs::read_text;

/// What tells git which commits and files to compare the folder with.
const STATE: [&str; 6] = [".", "HEAD", "index", "refs", "packed-refs", "reftable"];

impl Project {
    /// Returns the git folder of another repository, if this folder's `.git` leads there.
    pub(super) fn borrowed_git_dir(&self) -> Option<PathBuf> {
        let git_dir = self.git_dir.as_ref()?;
        // The repository of a linked worktree has already vouched for it.
        if self.root != self.worktree {
            return None;
        }
        let common = follow(&git_dir.join("commondir"), "");
        [git_dir]
            .into_iter()
            .chain(&common)
            .flat_map(|folder| STATE.map(|name| folder.join(name)))
            .filter_map(|path| dunce::canonicalize(path).ok())
            .filter(|real| !real.starts_with(&self.worktree))
            .filter_map(|real| Some(real.ancestors().find(|dir| is_git_dir(dir))?.to_owned()))
            .find(|outside| !self.may_own(outside))
    }

    /// A submodule's git folder names its checkout. One made by `--separate-git-dir` names none.
    fn may_own(&self, git_dir: &Path) -> bool {
        let config = ["config.worktree", "config"]
            .map(|name| read_text(&git_dir.join(name), 1 << 20).unwrap_or_default())
            .join("\n");
        let value = |wanted: &str| {
            let mut settings = config.lines().filter_map(|line| line.split_once('='));
            let (_, value) = settings.find(|(key, _)| key.trim() == wanted)?;
            Some(value.trim().trim_matches('"'))
        };
        match value("worktree") {
            Some(checkout) => {
                same_file::is_same_file(git_dir.join(checkout), &self.worktree).unwrap_or(false)
            }
            None => !git_dir.ends_with(".git") && value("bare") == Some("false"),
        }
    }
}

fn is_git_dir(folder: &Path) -> bool {
    folder.join("HEAD").is_file()
}
