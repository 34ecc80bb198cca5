//! The worktree that a thread worked in: how its paths are written, and which are excluded.

use std::path::{Path, PathBuf};

use crate::context::Context;
use crate::error::Result;
use crate::project::Project;
use crate::redact::Exclusions;

pub struct Place {
    /// The top of the worktree, spelt as the agent spells it.
    top: PathBuf,
    pub exclusions: Exclusions,
}

impl Place {
    pub fn of(context: &Context, cwd: &Path) -> Result<Self> {
        let worktree = Project::containing(cwd).worktree;
        let is_top = |folder: &&Path| match dunce::canonicalize(folder) {
            Ok(real) => real == worktree,
            // Agents keep their worktrees inside the repository, and delete them when done.
            Err(_) => folder.parent().is_some_and(|parent| {
                parent.ends_with("worktrees") || parent.ends_with(".worktrees")
            }),
        };
        let top = cwd.ancestors().find(is_top).unwrap_or(cwd).to_owned();
        Ok(Self {
            exclusions: context.exclusions(&top)?,
            top,
        })
    }

    /// Writes a path relative to the worktree if it lies inside, since the next agent may work in another.
    pub fn spell(&self, cwd: &Path, path: &str) -> String {
        let absolute: PathBuf = cwd.join(path).components().collect();
        absolute
            .strip_prefix(&self.top)
            .unwrap_or(&absolute)
            .to_string_lossy()
            .into_owned()
    }
}
