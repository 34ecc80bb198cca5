//! Which project a folder belongs to.
//!
//! Listing resolves thousands of folders, so this reads git's own pointer files and starts no process.

mod borrowed;
pub mod git;
mod ignores;
pub mod state;
mod walk;

use std::path::{Path, PathBuf};

pub use self::git::Git;
pub use self::ignores::Ignores;
pub use self::walk::{Entry, walk};
use crate::fs::read_text;

/// A git repository with its worktrees and subfolders, else a plain folder.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Project {
    /// The main worktree, or the plain folder. This is the project's identity.
    pub root: PathBuf,
    /// The top of the checkout that the folder lies in.
    pub worktree: PathBuf,
    git_dir: Option<PathBuf>,
}

impl Project {
    /// Finds the project of a folder. A folder that is gone belongs to the repository around it.
    pub fn containing(folder: &Path) -> Self {
        let folder = folder
            .ancestors()
            .find_map(|base| {
                let rest = folder.strip_prefix(base).ok()?;
                Some(
                    dunce::canonicalize(base)
                        .ok()?
                        .join(rest)
                        .components()
                        .collect(),
                )
            })
            .unwrap_or_else(|| folder.to_owned());
        folder
            .ancestors()
            .find_map(Self::checked_out_at)
            .unwrap_or_else(|| Self {
                root: folder.clone(),
                worktree: folder.clone(),
                git_dir: None,
            })
    }

    fn checked_out_at(top: &Path) -> Option<Self> {
        let marker = top.join(".git");
        let (git_dir, root) = if marker.metadata().ok()?.is_dir() {
            marker.join("HEAD").exists().then_some((marker, None))?
        } else {
            let git_dir = follow(&marker, "gitdir:")?;
            let root = main_worktree(&git_dir, &marker);
            (git_dir, root)
        };
        Some(Self {
            root: root.unwrap_or_else(|| top.to_owned()),
            worktree: top.to_owned(),
            git_dir: Some(git_dir),
        })
    }

    pub fn is_git(&self) -> bool {
        self.git_dir.is_some()
    }

    /// Returns the identity as it is stored and compared.
    pub fn key(&self) -> String {
        self.root.to_string_lossy().into_owned()
    }

    /// Returns the git command that was begun in this checkout and not finished.
    pub fn unfinished_operation(&self) -> Option<&'static str> {
        const MARKS: [(&str, &str); 7] = [
            ("rebase-merge", "rebase"),
            ("rebase-apply/applying", "am"),
            ("rebase-apply", "rebase"),
            ("MERGE_HEAD", "merge"),
            ("CHERRY_PICK_HEAD", "cherry-pick"),
            ("REVERT_HEAD", "revert"),
            ("BISECT_LOG", "bisect"),
        ];
        let git_dir = self.git_dir.as_ref()?;
        let found = MARKS.iter().find(|(mark, _)| git_dir.join(mark).exists());
        found.map(|(_, operation)| *operation)
    }

    /// Returns the checked-out branch, if there is one.
    fn branch(&self) -> Option<String> {
        let head = pointer(&self.git_dir.as_ref()?.join("HEAD"))?;
        // With git's reftable format this file holds only a placeholder; see `git::current_branch`.
        let branch = head
            .strip_prefix("ref: refs/heads/")
            .filter(|name| *name != ".invalid")?;
        Some(branch.to_owned())
    }

    /// Tells whether a folder that is gone was one of this repository's worktrees.
    ///
    /// git remembers a deleted worktree until it is pruned. After that, the evidence is a folder
    /// named after the repository, that was on one of its side branches.
    pub fn had_worktree(&self, folder: &Path, branch: Option<&str>) -> bool {
        let git_dir = self.root.join(".git");
        let known = std::fs::read_dir(git_dir.join("worktrees"))
            .into_iter()
            .flatten()
            .flatten();
        let mut markers = known
            .filter_map(|entry| Some(entry.path().join(pointer(&entry.path().join("gitdir"))?)));
        if markers.any(|marker| marker.parent().is_some_and(|top| folder.starts_with(top))) {
            return true;
        }
        let Some(name) = self.root.file_name().map(|name| name.to_string_lossy()) else {
            return false;
        };
        let beside = self
            .root
            .parent()
            .and_then(|parent| folder.strip_prefix(parent).ok());
        let is_named_after = beside
            .unwrap_or(folder)
            .iter()
            .any(|part| part.to_string_lossy().starts_with(&*name));
        let Some(branch) = branch.filter(|branch| is_named_after && !TRUNKS.contains(branch))
        else {
            return false;
        };
        let reference = format!("refs/heads/{branch}");
        git_dir.join(&reference).is_file()
            || read_text(&git_dir.join("packed-refs"), 64 << 20)
                .is_ok_and(|packed| packed.lines().any(|line| line.ends_with(&reference)))
    }
}

/// Branch names that say nothing about which repository they are in.
const TRUNKS: [&str; 5] = ["main", "master", "develop", "dev", "trunk"];

/// Returns the repository that a linked worktree belongs to.
fn main_worktree(git_dir: &Path, marker: &Path) -> Option<PathBuf> {
    // Any folder can claim to be a worktree, so the repository must point back at it.
    if follow(&git_dir.join("gitdir"), "")? != marker {
        return None;
    }
    let common = follow(&git_dir.join("commondir"), "")?;
    if !git_dir.starts_with(&common) {
        return None;
    }
    let is_bare = !common.ends_with(".git");
    if is_bare {
        Some(common)
    } else {
        common.parent().map(Path::to_owned)
    }
}

fn pointer(file: &Path) -> Option<String> {
    Some(read_text(file, 8192).ok()?.trim().to_owned())
}

fn follow(file: &Path, prefix: &str) -> Option<PathBuf> {
    let target = file
        .parent()?
        .join(pointer(file)?.strip_prefix(prefix)?.trim());
    dunce::canonicalize(target).ok()
}
