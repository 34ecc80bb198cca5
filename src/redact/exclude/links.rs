//! Sees through symbolic links to excluded files.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use super::Exclusions;
use crate::redact::shape::listed;

/// The programs whose operands are looked up on disk.
const READERS: &str =
    "cat tac nl head tail less more bat sed awk grep jq sort cut strings base64 xxd";
const WORDS_PER_COMMAND: usize = 64;

impl Exclusions {
    /// Like [`Exclusions::covers`], for a file that was read: a link to an excluded one counts.
    pub fn covers_file(&self, path: &Path) -> bool {
        self.covers(path) || self.target(path).is_some()
    }

    /// Returns the excluded file that a path leads to.
    fn target(&self, path: &Path) -> Option<PathBuf> {
        let path = self.root.join(path);
        let mut targets = self.targets.lock().ok()?;
        let target = targets.entry(path).or_insert_with_key(|path| {
            let real = path.canonicalize().ok()?;
            // The worktree may itself lie behind a link.
            let root = self.real_root.get_or_init(|| self.root.canonicalize().ok());
            let real = real
                .strip_prefix(root.as_ref()?)
                .map_or(real.clone(), |inside| self.root.join(inside));
            (self.covers(&real) && !self.covers(path)).then_some(real)
        });
        target.clone()
    }

    /// Returns a command with each link to an excluded file replaced by that file.
    pub(super) fn through_links<'a>(&self, command: &'a str, cwd: &Path) -> Cow<'a, str> {
        let words = command.split([' ', '\n', ';', '"', '\'', '<', '(', ')']);
        let operands = words
            .take(WORDS_PER_COMMAND)
            .skip_while(|word| !listed(READERS, word));
        let mut paths = operands
            .skip(1)
            .filter(|word| word.starts_with(|c: char| c.is_alphanumeric() || "./_".contains(c)));
        paths
            .find_map(|word| {
                let target = self.target(&cwd.join(word))?;
                let target = target
                    .strip_prefix(cwd)
                    .unwrap_or(&target)
                    .to_string_lossy();
                let start = command.substr_range(word)?.start;
                Some(
                    [
                        &command[..start],
                        &target.replace(' ', "\\ "),
                        &command[start + word.len()..],
                    ]
                    .concat(),
                )
            })
            .map_or(Cow::Borrowed(command), Cow::Owned)
    }
}
