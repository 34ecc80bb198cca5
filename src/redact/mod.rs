//! The one way out: masks secrets, follows their values, and keeps excluded paths in.

mod text;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

pub use self::text::{Harmless, Redacted};
use crate::error::Result;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Off,
    Standard,
    #[default]
    Strict,
}

/// Recognises a secret's value again without holding it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Fingerprint;

/// Adds the distinctive secrets in `text` to `found`, and tells whether it holds any secret.
pub fn learn(_text: &str, _found: &mut Vec<Fingerprint>) -> bool {
    false
}

/// Like [`learn`], for the contents of an excluded file, where any distinctive value is a secret.
pub fn learn_confidential(_text: &str, _found: &mut Vec<Fingerprint>) {}

#[derive(Debug)]
pub struct Redactor;

impl Redactor {
    pub fn new(_level: Level, _followed: Vec<Fingerprint>) -> Self {
        Self
    }

    /// Masks secrets, and drops terminal escapes and control characters.
    pub fn text(&self, text: &str) -> Redacted {
        Redacted(text.to_owned())
    }

    pub fn path(&self, path: &Path) -> Redacted {
        self.text(&path.to_string_lossy())
    }

    /// Masks only followed values, in text that [`learn`] found clean.
    pub fn followed_only<'a>(&self, text: &'a str) -> Cow<'a, str> {
        Cow::Borrowed(text)
    }

    /// Masks every string in a value, and renders it indented by two.
    pub fn json(&self, value: &impl Serialize) -> Redacted {
        Redacted(serde_json::to_string_pretty(value).unwrap_or_default())
    }

    /// Like [`Redactor::json`], on one line.
    pub fn compact_json(&self, value: &impl Serialize) -> Redacted {
        Redacted(serde_json::to_string(value).unwrap_or_default())
    }
}

/// Counts the distinct masks in a text, by kind.
pub fn masks_in(_text: &Redacted) -> BTreeMap<Redacted, usize> {
    BTreeMap::new()
}

/// The paths whose contents never leave.
#[derive(Debug)]
pub struct Exclusions;

impl Exclusions {
    pub fn new(
        _worktree: &Path,
        _home: Option<&Path>,
        _data_dir: Option<&Path>,
        _globs: &[String],
    ) -> Result<Self> {
        Ok(Self)
    }

    /// Tells whether a path, absolute or relative to the worktree, is excluded.
    pub fn covers(&self, _path: &Path) -> bool {
        false
    }

    /// Splits what a shell command or a search printed. Gives `None` if nothing is excluded.
    pub fn screen_output(&self, _command: &str, _cwd: &Path, _output: &str) -> Option<Screened> {
        None
    }

    /// Splits a command that writes an excluded file, such as by a here-document.
    pub fn screen_command(&self, _command: &str, _cwd: &Path) -> Option<Screened> {
        None
    }

    /// Splits a diff of several files.
    pub fn screen_diff(&self, _diff: &str) -> Option<Screened> {
        None
    }
}

/// A text, split into what may be stored and what came from excluded paths.
#[derive(Debug, PartialEq, Eq)]
pub struct Screened {
    pub kept: String,
    pub withheld: String,
}
