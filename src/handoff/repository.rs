//! The folder in which the work goes on, as it is now.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::context::Context;
use crate::error::{Error, Result};
use crate::history::Session;
use crate::project::state::{Commit, Status};
use crate::project::{Git, Project};
use crate::redact::{self, Exclusions, Fingerprint};

pub const COMMITS_LIMIT: usize = 40;

/// Where a session goes on.
#[derive(Debug, Clone)]
pub struct Place {
    pub cwd: PathBuf,
    pub project: Project,
    /// The session's own folder, if that is gone.
    pub missing: Option<PathBuf>,
}

impl Place {
    /// Chooses the session's own folder, else the nearest that exists: its worktree, this worktree
    /// of its project, its repository, or the current folder.
    pub fn of(context: &Context, session: &Session) -> Self {
        let here = context.env.cwd();

        let candidates = [
            session.cwd.as_deref(),
            session.worktree.as_deref(),
            session.is_in(&context.project).then_some(here),
            session.project.as_deref().map(Path::new),
        ];
        let cwd = candidates
            .into_iter()
            .flatten()
            .find(|folder| folder.is_dir())
            .unwrap_or(here)
            .to_owned();
        Self {
            project: Project::containing(&cwd),
            missing: session.cwd.clone().filter(|own| *own != cwd),
            cwd,
        }
    }
}

#[derive(Debug, Default)]
pub struct Repository {
    /// `None` for a plain folder. Excluded paths are not in it.
    pub status: Option<Status>,
    /// A git command that is in progress, such as `rebase`.
    pub operation: Option<&'static str>,
    /// When each changed file was last written.
    pub modified: BTreeMap<String, Timestamp>,
    /// Newest first.
    pub commits: Vec<Commit>,
    pub staged_diff: String,
    pub unstaged_diff: String,
    pub is_diff_cut: bool,
    pub excluded: usize,
    /// The secrets in the diff, and in the parts of it that were excluded.
    pub secrets: Vec<Fingerprint>,
}

impl Repository {
    /// Asks git. If it cannot answer, that is reported, and the handoff does without.
    pub fn read(context: &Context, project: &Project) -> Result<Self> {
        let exclusions = context.exclusions(&project.worktree)?;
        Ok(
            Self::ask_git(context, project, &exclusions).unwrap_or_else(|error| {
                context.warn(format!("the handoff lacks the repository's state: {error}"));
                Self::default()
            }),
        )
    }

    fn ask_git(context: &Context, project: &Project, exclusions: &Exclusions) -> Result<Self> {
        let Some(git) = Git::open(&context.env, project)? else {
            return Ok(Self::default());
        };
        let mut status = git.status()?;
        let mut repository = Self::default();
        let mut diff = |column: usize, base: Option<&str>| {
            if status
                .changes
                .iter()
                .all(|change| change.is_untracked() || change.code.as_bytes()[column] == b' ')
            {
                return Ok(String::new());
            }
            let diff = git.diff(base)?;
            repository.is_diff_cut |= diff.truncated;
            let kept = exclusions
                .screen_diff(&diff.text)
                .map_or(diff.text, |screened| {
                    redact::learn_confidential(&screened.withheld, &mut repository.secrets);
                    screened.kept
                });
            redact::learn(&kept, &mut repository.secrets);
            Ok::<_, Error>(kept)
        };
        (repository.staged_diff, repository.unstaged_diff) =
            (diff(0, Some("--cached"))?, diff(1, None)?);
        if status.head.is_some() {
            repository.commits = git.commits(COMMITS_LIMIT)?;
        }
        repository.excluded = status
            .changes
            .extract_if(.., |change| exclusions.covers(change.path.as_ref()))
            .count();
        for change in &status.changes {
            let written = project
                .worktree
                .join(&change.path)
                .symlink_metadata()
                .and_then(|metadata| metadata.modified());
            repository.modified.extend(
                written
                    .ok()
                    .and_then(|time| Some((change.path.clone(), time.try_into().ok()?))),
            );
        }
        repository.status = Some(status);
        repository.operation = project.unfinished_operation();
        Ok(repository)
    }
}
