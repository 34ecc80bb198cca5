//! git's ignore rules, for a walk that does not ask git.
//!
//! The library's own reading of them follows symlinks and has no limit, so a checkout whose
//! `.gitignore` leads to `/dev/zero` or `/dev/stdin` would hang it.

use std::path::Path;
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::Project;
use crate::fs;

const SIZE_LIMIT: u64 = 8 << 20;

/// The rules that hold in one folder.
#[derive(Clone, Default)]
pub struct Ignores {
    /// The user's own rules and the repository's, which any `.gitignore` outranks.
    general: Arc<[Gitignore]>,
    /// The rules of the folder and those around it, outermost first.
    nested: Vec<Arc<Gitignore>>,
}

impl Ignores {
    /// Returns the rules that reach into `base` from above. Only the project's checkout has any.
    pub fn around(project: &Project, base: &Path) -> Self {
        let top = &project.worktree;
        if !(project.is_git() && base.starts_with(top)) {
            return Self::default();
        }
        let general = Self {
            general: Arc::new([
                GitignoreBuilder::new(top).build_global().0,
                read(top, &project.root.join(".git/info/exclude")),
            ]),
            nested: Vec::new(),
        };
        let above = base.ancestors().skip(1);
        let above: Vec<_> = above.take_while(|up| up.starts_with(top)).collect();
        above.into_iter().rfold(general, |ignores, folder| {
            ignores.inside(folder, |name| folder.join(name).exists())
        })
    }

    /// Steps into a folder that `has` some files.
    pub(super) fn inside(mut self, folder: &Path, has: impl Fn(&str) -> bool) -> Self {
        // The rules of the folders around a checkout do not reach into it.
        if has(".git") {
            self.nested.clear();
        }
        if has(".gitignore") {
            let rules = read(folder, &folder.join(".gitignore"));
            self.nested.push(Arc::new(rules));
        }
        self
    }

    /// Tells whether a rule such as `gen/*` covers whatever the folder that these reach may hold.
    pub fn cover_all_in(&self, base: &Path) -> bool {
        let inside = self.clone().inside(base, |name| base.join(name).exists());
        inside.cover(&base.join("any name.md"), false)
    }

    pub(super) fn cover(&self, path: &Path, is_folder: bool) -> bool {
        let nested = self.nested.iter().map(Arc::as_ref);
        (self.general.iter().chain(nested).rev())
            .map(|rules| rules.matched(path, is_folder))
            .find(|verdict| !verdict.is_none())
            .is_some_and(|verdict| verdict.is_ignore())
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
