//! The paths whose contents never leave, whichever tool read them.

mod commands;
mod lines;
mod links;
mod mixed;
mod printed;
mod programs;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use globset::{Glob, GlobBuilder, GlobSet};
use memchr::memmem::Finder;

pub use self::programs::{hides_file_names, printed_file};
use crate::error::{Error, Result};

/// Folders and files that are excluded with all below them, at any depth.
const EXCLUDED: &[&str] = &[
    "secrets",
    ".ssh",
    ".aws/credentials",
    ".config/gcloud",
    "keychain",
    "browser-data",
    "node_modules",
    ".claude",
    ".codex",
    ".opencode",
    ".gemini",
    ".copilot",
    ".pi",
    ".local/share/opencode",
    ".commandcode",
    ".context-bridge",
    ".context-bridge-data",
];
/// Claude Code keeps whole checkouts here.
const NESTED_WORKTREES: &str = "/.claude/worktrees/";

/// Paths here are normal: absolute, in lower case, with `/` and without `..` or a last slash.
#[derive(Debug)]
pub struct Exclusions {
    worktree: String,
    home: Option<String>,
    data_dir: Option<String>,
    /// Finds the data folder's last name.
    data_name: Option<Finder<'static>>,
    /// The user's patterns, for the part of a path below the worktree and for the whole.
    relative: GlobSet,
    absolute: GlobSet,
    denied: GlobSet,
    /// The worktree as it is spelt on disk, and where the paths that were looked up there lead.
    root: PathBuf,
    real_root: OnceLock<Option<PathBuf>>,
    targets: Mutex<HashMap<PathBuf, Option<PathBuf>>>,
}

/// A text, split into what may be stored and what came from excluded paths.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Screened {
    pub kept: String,
    pub withheld: String,
}

impl Exclusions {
    pub fn new(
        worktree: &Path,
        home: Option<&Path>,
        data_dir: Option<&Path>,
        globs: &[String],
    ) -> Result<Self> {
        let normal = |path: &Path| join("", &path.to_string_lossy());
        let (home, data_dir) = (home.map(normal), data_dir.map(normal));
        let data_name = data_dir.as_ref().and_then(|data| data.rsplit('/').next());
        let (mut relative, mut absolute) = (Vec::new(), Vec::new());
        for glob in globs {
            let glob = glob.trim().replace('\\', "/").to_lowercase();
            let glob = glob.trim_start_matches("./").trim_end_matches('/');
            if let Some(rest) = below_home(glob) {
                absolute.push(globset::escape(home.as_deref().unwrap_or("/~")) + rest);
            } else if is_absolute(glob) {
                absolute.push(join("", glob));
                // As in `.gitignore`, a first slash may mean the worktree's root.
                relative.push(glob.to_owned());
            } else if !glob.is_empty() {
                relative.push(format!("**/{glob}"));
            }
        }
        Ok(Self {
            worktree: normal(worktree),
            home,
            data_name: data_name.map(|name| Finder::new(name).into_owned()),
            data_dir,
            relative: compile(&relative, false)?,
            absolute: compile(&absolute, false)?,
            denied: GlobSet::empty(),
            root: worktree.to_owned(),
            real_root: OnceLock::new(),
            targets: Mutex::default(),
        })
    }

    /// Also excludes what matches a pattern below a folder. A `*` in these stays within one name.
    pub fn deny(&mut self, patterns: &[(PathBuf, String)]) -> Result<()> {
        let whole = |(folder, glob): &(PathBuf, String)| {
            let folder = globset::escape(&join("", &folder.to_string_lossy()));
            let glob = glob.to_lowercase();
            let is_sound = Glob::new(&glob).is_ok();
            format!(
                "{folder}/{}",
                if is_sound {
                    glob
                } else {
                    globset::escape(&glob.replace('\\', ""))
                }
            )
        };
        self.denied = compile(&patterns.iter().map(whole).collect::<Vec<_>>(), true)?;
        Ok(())
    }

    /// Tells whether a path, absolute or relative to the worktree, is excluded.
    pub fn covers(&self, path: &Path) -> bool {
        // A walk asks of every file, and one look rules out nearly all.
        let is_plain = |text: &str| path.is_absolute() && text.is_ascii() && !self.may_name(text);
        !path.to_str().is_some_and(is_plain)
            && self.covers_in(&self.worktree, &path.to_string_lossy())
    }

    fn resolve(&self, folder: &str, path: &str) -> String {
        match below_home(path) {
            Some(rest) => join(self.home.as_deref().unwrap_or("/~"), &format!(".{rest}")),
            None => join(folder, path),
        }
    }

    fn covers_in(&self, folder: &str, path: &str) -> bool {
        let path = self.resolve(folder, path);
        let inside = below(&path, &self.worktree);
        // A worktree may lie in the data folder, as a cached checkout does.
        let data_dir = self
            .data_dir
            .as_ref()
            .filter(|data| inside.is_none() || below(&self.worktree, data).is_none());
        is_built_in(self.judged(&path))
            || data_dir.is_some_and(|data| below(&path, data).is_some())
            || self.is_chosen(&path)
    }

    /// Returns the part of a normal path that lies below its checkout, or else all of it.
    fn judged<'a>(&self, path: &'a str) -> &'a str {
        let judged = below(path, &self.worktree).unwrap_or(path);
        match judged.rsplit_once(NESTED_WORKTREES) {
            Some((_, checkout)) => checkout.find('/').map_or("", |slash| &checkout[slash..]),
            None => judged,
        }
    }

    fn has_patterns(&self) -> bool {
        [&self.relative, &self.absolute, &self.denied]
            .iter()
            .any(|set| !set.is_empty())
    }

    /// Tells whether one of the user's own patterns covers a normal path.
    fn is_chosen(&self, path: &str) -> bool {
        self.relative.is_match(self.judged(path))
            || self.absolute.is_match(path)
            || self.denied.is_match(path)
    }
}

/// Each pattern covers what it matches, and all below that.
fn compile(patterns: &[String], stars_stop_at_slash: bool) -> Result<GlobSet> {
    let with_contents = patterns
        .iter()
        .flat_map(|glob| [glob.clone(), format!("{glob}/**")]);
    let globs: Result<Vec<_>, _> = with_contents
        .map(|glob| {
            GlobBuilder::new(&glob)
                .literal_separator(stars_stop_at_slash)
                .build()
        })
        .collect();
    globs.and_then(GlobSet::new).map_err(|error| {
        Error::new(
            format!("cannot use `security.excluded_paths`: {error}"),
            "correct the pattern; `cb config path` shows the file",
        )
    })
}

fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\']) || matches!(path.get(1..3), Some(":/" | ":\\"))
}

fn is_built_in(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    name == ".env"
        || name.starts_with(".env.")
        || name.ends_with(".pem")
        || name.ends_with(".key")
        || name.contains("id_rsa")
        || name.contains("id_ed25519")
        || path.match_indices('/').any(|(slash, _)| {
            EXCLUDED
                .iter()
                .any(|excluded| below(&path[slash + 1..], excluded).is_some())
        })
}

/// Returns the rest of a path that is `folder` or lies in it.
fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    path.strip_prefix(folder)
        .filter(|rest| rest.is_empty() || rest.starts_with('/'))
}

fn below_home(path: &str) -> Option<&str> {
    ["~", "$home", "${home}", "%userprofile%", "$env:userprofile"]
        .into_iter()
        .find_map(|home| {
            let (start, rest) = path.split_at_checked(home.len())?;
            (start.eq_ignore_ascii_case(home) && (rest.is_empty() || rest.starts_with(['/', '\\'])))
                .then_some(rest)
        })
}

fn join(folder: &str, path: &str) -> String {
    let mut joined = if is_absolute(path) { "" } else { folder }.to_owned();
    for part in path.to_lowercase().split(['/', '\\']) {
        match part {
            "" | "." | "?" => {}
            ".." => joined.truncate(joined.rfind('/').unwrap_or(0)),
            _ => joined.extend(["/", part]),
        }
    }
    joined
}
