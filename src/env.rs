//! The process's surroundings, captured once, so that no feature reads them behind its caller's back.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;

use crate::error::{Error, IoContext, Result};
use crate::platform;

/// Environment variables, working directory and clock.
#[derive(Debug, Clone)]
pub struct Env {
    vars: Arc<BTreeMap<OsString, OsString>>,
    cwd: PathBuf,
    frozen_at: Option<Timestamp>,
}

impl Env {
    pub fn of_this_process() -> Result<Self> {
        let cwd = std::env::current_dir().or_cannot("open", Path::new("the current folder"))?;
        Ok(Self::new(std::env::vars_os(), cwd))
    }

    pub fn new<K: AsRef<OsStr>, V: Into<OsString>>(
        vars: impl IntoIterator<Item = (K, V)>,
        cwd: PathBuf,
    ) -> Self {
        let vars = vars
            .into_iter()
            .map(|(name, value)| (platform::variable_name(name.as_ref()), value.into()))
            .collect();
        Self {
            vars: Arc::new(vars),
            cwd,
            frozen_at: None,
        }
    }

    #[must_use]
    pub fn with_cwd(mut self, cwd: PathBuf) -> Self {
        self.cwd = cwd;
        self
    }

    #[must_use]
    pub fn with_frozen_clock(mut self, now: Timestamp) -> Self {
        self.frozen_at = Some(now);
        self
    }

    pub fn now(&self) -> Timestamp {
        self.frozen_at.unwrap_or_else(Timestamp::now)
    }

    pub fn cwd(&self) -> &Path {
        &self.cwd
    }

    pub fn vars(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.vars.iter().map(|(name, value)| (&**name, &**value))
    }

    /// Returns a variable's value. An empty one counts as unset.
    pub fn var_os(&self, name: &str) -> Option<&OsStr> {
        let value = self.vars.get(&platform::variable_name(name.as_ref()))?;
        (!value.is_empty()).then_some(value)
    }

    pub fn var(&self, name: &str) -> Option<&str> {
        self.var_os(name)?.to_str()
    }

    /// Returns a variable as an absolute path.
    pub fn path_var(&self, name: &str) -> Option<PathBuf> {
        Some(self.resolve(self.var_os(name)?, &self.cwd))
    }

    pub fn home(&self) -> Option<&Path> {
        self.var_os(platform::HOME_VARIABLE).map(Path::new)
    }

    /// Returns the home folder, or an error that says which variable to set instead.
    pub fn require_home(&self, alternative: &str) -> Result<&Path> {
        self.home().ok_or_else(|| {
            Error::new(
                format!("{} is not set", platform::HOME_VARIABLE),
                format!("set it, or set {alternative}"),
            )
        })
    }

    /// Makes a path as a user typed it absolute: `~` is the home folder, and the rest lies in `base`.
    pub fn resolve(&self, path: impl AsRef<Path>, base: &Path) -> PathBuf {
        let path = path.as_ref();
        // MCPB clients pass a setting's default on without expanding it.
        let below_home = path
            .strip_prefix("~")
            .or_else(|_| path.strip_prefix("${HOME}"));
        let absolute = match (below_home, self.home()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => base.join(path),
        };
        absolute.components().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_typed_path_is_resolved_against_the_home_folder_or_the_base() {
        let env = Env::new([(platform::HOME_VARIABLE, "/home/dev")], "/work".into());
        let resolved = ["~/notes", "${HOME}/notes", "./notes", "~other"]
            .map(|path| env.resolve(path, Path::new("/base")));
        assert_eq!(
            resolved,
            [
                "/home/dev/notes",
                "/home/dev/notes",
                "/base/notes",
                "/base/~other"
            ]
            .map(PathBuf::from)
        );
    }
}
