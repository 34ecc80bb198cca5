//! The only place that runs git.
//!
//! A repository's own config can name programs that `status` and `diff` then run, and a checkout is
//! untrusted, so each of those settings is switched off here.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::Project;
use crate::env::Env;
use crate::error::{Error, IoContext, Result};
use crate::platform::NULL_DEVICE;
use crate::process::{self, Captured, Ending, Limits};

const TIME_LIMIT: Duration = Duration::from_secs(20);

/// Inherited variables that choose the user's own config or git's installation, not a repository.
const KEPT_VARIABLES: [&str; 4] = [
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_NOSYSTEM",
    "GIT_EXEC_PATH",
];

const SAFE_SETTINGS: [(&str, &str); 10] = [
    ("core.fsmonitor", "false"),
    ("core.hooksPath", NULL_DEVICE),
    ("core.quotePath", "false"),
    ("color.ui", "false"),
    ("diff.orderFile", NULL_DEVICE),
    // Looking into a submodule would run git there, under that submodule's config.
    ("diff.submodule", "short"),
    ("status.submoduleSummary", "false"),
    ("log.showSignature", "false"),
    ("protocol.allow", "never"),
    ("safe.bareRepository", "explicit"),
];

/// What a git command printed.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Printed {
    pub text: String,
    /// Whether the output passed its limit. The text then ends with the last whole line.
    pub truncated: bool,
}

/// Access to one worktree. Only the demo writes through it, in a repository of its own.
#[derive(Debug)]
pub struct Git<'a> {
    env: &'a Env,
    project: &'a Project,
    program: PathBuf,
    settings: Vec<(String, &'static str)>,
}

impl<'a> Git<'a> {
    /// Makes a folder a new repository, on the branch `main`.
    pub fn init(env: &Env, folder: &Path) -> Result<()> {
        let project = Project {
            root: folder.into(),
            worktree: folder.into(),
            git_dir: None,
        };
        Git::guarded(env, &project)?
            .run(&["init", "--quiet", "--initial-branch=main"], 4096)
            .map(drop)
    }

    fn guarded(env: &'a Env, project: &'a Project) -> Result<Self> {
        let program = process::find(env, "git")
            .ok_or_else(|| Error::new("git was not found", "install git, or add it to PATH"))?;
        let settings = SAFE_SETTINGS
            .map(|(key, value)| (key.to_owned(), value))
            .into();
        Ok(Self {
            env,
            project,
            program,
            settings,
        })
    }

    /// Returns `None` for a plain folder.
    pub fn open(env: &'a Env, project: &'a Project) -> Result<Option<Self>> {
        if !project.is_git() {
            return Ok(None);
        }
        if let Some(other) = project.borrowed_git_dir() {
            return Err(Error::new(
                format!(
                    "the .git of {} leads into another repository, {}",
                    project.worktree.display(),
                    other.display()
                ),
                "if this is a worktree that you moved, run `git worktree repair` in it",
            ));
        }
        let mut git = Self::guarded(env, project)?;
        let config = git.run(
            &["config", "--list", "--name-only", "--show-scope", "-z"],
            1 << 20,
        )?;
        if config.truncated {
            return Err(Error::new(
                "this repository's git config is too large",
                "shorten it",
            ));
        }
        let fields: Vec<&str> = config.text.split('\0').collect();
        for [scope, key] in fields.as_chunks().0 {
            if key.starts_with("filter.") && !matches!(*scope, "global" | "system") {
                let off = if key.ends_with(".required") {
                    "false"
                } else {
                    ""
                };
                git.settings.push(((*key).to_owned(), off));
            }
        }
        Ok(Some(git))
    }

    /// Runs a subcommand, and returns at most `limit` bytes of its output.
    pub fn run(&self, arguments: &[&str], limit: usize) -> Result<Printed> {
        let limits = Limits {
            time: TIME_LIMIT,
            bytes: limit,
        };
        let Captured {
            stdout,
            stderr,
            ending,
        } = process::capture(self.command(arguments), limits).or_cannot("run", &self.program)?;
        let mut text = String::from_utf8_lossy_owned(stdout);
        let reason = match ending {
            Ending::Exited(0) => {
                return Ok(Printed {
                    text,
                    truncated: false,
                });
            }
            Ending::TooMuchOutput => {
                text.truncate(text.rfind(['\n', '\0']).map_or(0, |end| end + 1));
                return Ok(Printed {
                    text,
                    truncated: true,
                });
            }
            Ending::TimedOut => format!("no answer in {} s", TIME_LIMIT.as_secs()),
            Ending::Exited(_) => String::from_utf8_lossy(&stderr).trim().to_owned(),
        };
        let folder = self.project.worktree.display();
        Err(Error::new(
            format!("git {} failed in {folder}: {reason}", arguments[0]),
            "run `git status` there to see what is wrong",
        ))
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = process::command(self.env, &self.program);
        for (name, _) in self.env.vars() {
            let text = name.to_string_lossy();
            if text.starts_with("GIT_") && !KEPT_VARIABLES.contains(&&*text) {
                command.env_remove(name);
            }
        }
        // Unlike `-c`, these variables can carry a key that holds `=`.
        command.env("GIT_CONFIG_COUNT", self.settings.len().to_string());
        for (index, (key, value)) in self.settings.iter().enumerate() {
            command.env(format!("GIT_CONFIG_KEY_{index}"), key);
            command.env(format!("GIT_CONFIG_VALUE_{index}"), value);
        }
        let worktree = &self.project.worktree;
        command.current_dir(worktree);
        if self.project.is_git() {
            // Outranks `core.worktree`, which could point anywhere.
            command.env("GIT_WORK_TREE", worktree);
            // Past a `.git` that is not valid, git would go on to a repository around this folder.
            command.envs(worktree.parent().map(|up| ("GIT_CEILING_DIRECTORIES", up)));
        }
        command.envs([
            ("GIT_NO_LAZY_FETCH", "1"),
            ("GIT_ALLOW_PROTOCOL", ""),
            ("LC_ALL", "C"),
        ]);
        command.args(["--no-pager", "--no-optional-locks", arguments[0]]);
        if matches!(arguments[0], "diff" | "log" | "show") {
            command.args(["--no-ext-diff", "--no-textconv", "--no-color"]);
            command.args(["--src-prefix=a/", "--dst-prefix=b/"]);
        }
        if matches!(arguments[0], "diff" | "status") {
            command.arg("--ignore-submodules=dirty");
        }
        command.args(&arguments[1..]);
        command
    }
}

/// Returns the checked-out branch. It starts git only for a repository in the reftable format.
pub fn current_branch(env: &Env, project: &Project) -> Option<String> {
    if project.borrowed_git_dir().is_some() {
        return None;
    }
    project.branch().or_else(|| {
        project
            .git_dir
            .as_ref()
            .filter(|folder| folder.join("reftable").is_dir())?;
        let printed = Git::open(env, project)
            .ok()??
            .run(&["branch", "--show-current"], 4096)
            .ok()?;
        Some(printed.text.trim().to_owned()).filter(|name| !name.is_empty())
    })
}
