//! `.claude/context-mode.json`: the sources of a project's docs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::env::Env;
use crate::error::{Error, IoContext, Result};
use crate::fs::{self, Confined};

const FILE: &str = ".claude/context-mode.json";
const SIZE_LIMIT: u64 = 1 << 20;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "an object")]
pub struct DocsConfig {
    #[serde(skip)]
    pub path: PathBuf,
    /// The file as it reads, which is what the user trusts.
    #[serde(skip)]
    pub text: String,
    /// Without any, the project's own Markdown is its docs.
    pub sources: Option<Vec<SourceConfig>>,
    pub search_reminder: Option<Reminder>,
    pub subagent_profiles: BTreeMap<String, Value>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object with a `label`")]
pub struct SourceConfig {
    pub label: String,
    pub path: Option<PathBuf>,
    pub paths: Option<Vec<PathBuf>>,
    pub exec: Option<String>,
    pub glob: Option<String>,
    #[serde(default)]
    pub recursive: bool,
    #[serde(default)]
    pub strip_frontmatter: bool,
    #[serde(default)]
    pub prefix_dates: bool,
}

/// The wording of the search throttle's messages.
#[derive(Debug, Clone, Deserialize)]
#[serde(untagged, expecting = "`searchReminder` must be false or a string")]
pub enum Reminder {
    Shown(bool),
    Worded(String),
}

impl DocsConfig {
    /// Reads the file in the working directory, or else in the nearest folder above it.
    pub fn nearest(env: &Env) -> Result<Option<Self>> {
        let Some(folder) = (env.cwd().ancestors()).find(|folder| folder.join(FILE).exists()) else {
            return Ok(None);
        };
        let path = folder.join(FILE);
        // The user's own may be a link into their dotfiles. A checkout's may not lead out of it.
        if Some(folder) != env.home() {
            Confined::new(folder)?.resolve(&path)?;
        }
        let text = fs::read_text(&path, SIZE_LIMIT).or_cannot("read", &path)?;
        let config: Self = serde_json::from_str(&text).map_err(|error| {
            let reason = error.to_string();
            let reason = reason.split(" at line ").next().unwrap_or_default();
            Error::new(
                format!("{}, line {}: {reason}", path.display(), error.line()),
                "correct the file, or delete it to search the project's own Markdown",
            )
        })?;
        Ok(Some(Self {
            path,
            text,
            ..config
        }))
    }

    /// Returns the folder that holds `.claude`.
    pub(super) fn root(&self) -> &Path {
        self.path.ancestors().nth(2).unwrap_or(&self.path)
    }
}
