//! What git says about a worktree now.

use jiff::Timestamp;

use super::git::{Git, Printed};
use crate::error::Result;

/// The most of any one diff that is read.
pub const DIFF_LIMIT: usize = 2 << 20;
const LIST_LIMIT: usize = 8 << 20;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Status {
    pub branch: Option<String>,
    /// `None` before the first commit.
    pub head: Option<String>,
    pub changes: Vec<Change>,
    pub has_stash: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    /// The two letters of `git status --short`.
    pub code: String,
    pub path: String,
}

impl Change {
    pub fn is_untracked(&self) -> bool {
        self.code == "??"
    }

    pub fn describe(&self) -> &'static str {
        match self.code.as_str() {
            "??" => "untracked",
            "AA" | "DD" => "in conflict",
            code if code.contains('U') => "in conflict",
            code if code.contains('D') => "deleted",
            code if code.starts_with('A') => "added",
            code if code.starts_with('R') => "renamed",
            _ => "modified",
        }
    }
}

impl Status {
    /// Writes the changes as `git status --short` does.
    pub fn short(&self) -> String {
        self.changes
            .iter()
            .map(|change| format!("{} {}\n", change.code, change.path))
            .collect()
    }

    pub fn untracked(&self) -> Vec<String> {
        self.changes
            .iter()
            .filter(|change| change.is_untracked())
            .map(|change| change.path.clone())
            .collect()
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Commit {
    pub short_hash: String,
    pub time: Timestamp,
    pub subject: String,
}

impl Git<'_> {
    pub fn status(&self) -> Result<Status> {
        let printed = self.run(
            &[
                "status",
                "--porcelain=v2",
                "--branch",
                "--show-stash",
                "--no-ahead-behind",
                "--untracked-files=all",
                "-z",
            ],
            LIST_LIMIT,
        )?;
        let mut status = Status::default();
        let mut records = printed.text.split('\0');
        while let Some((kind, rest)) = records.next().and_then(|record| record.split_once(' ')) {
            let fields_before_path = match (kind, rest.split_once(' ')) {
                ("#", Some(("branch.oid", head))) if head != "(initial)" => {
                    status.head = Some(head.into());
                    continue;
                }
                ("#", Some(("branch.head", branch))) if branch != "(detached)" => {
                    status.branch = Some(branch.into());
                    continue;
                }
                ("#", Some(("stash", _))) => {
                    status.has_stash = true;
                    continue;
                }
                ("?", _) => 0,
                ("1", _) => 7,
                // The path that it had before follows as a record of its own.
                ("2", _) => {
                    records.next();
                    8
                }
                ("u", _) => 9,
                _ => continue,
            };
            let code = if kind == "?" {
                "??".into()
            } else {
                rest.chars().take(2).collect::<String>().replace('.', " ")
            };
            let path = rest
                .splitn(fields_before_path + 1, ' ')
                .last()
                .unwrap_or_default()
                .into();
            status.changes.push(Change { code, path });
        }
        Ok(status)
    }

    /// Lists the newest commits, newest first. There must be at least one.
    pub fn commits(&self, limit: usize) -> Result<Vec<Commit>> {
        let printed = self.run(
            &[
                "log",
                "--format=%H %ct %s",
                &format!("--max-count={limit}"),
                "HEAD",
                "--",
            ],
            LIST_LIMIT,
        )?;
        let commits = printed.text.lines().filter_map(|line| {
            let mut fields = line.splitn(3, ' ');
            Some(Commit {
                short_hash: fields.next()?.get(..10)?.into(),
                time: Timestamp::from_second(fields.next()?.parse().ok()?).ok()?,
                subject: fields.next().unwrap_or_default().into(),
            })
        });
        Ok(commits.collect())
    }

    /// Compares the worktree with `base`: a commit, `--cached` for what is staged, or none for what is not.
    pub fn diff(&self, base: Option<&str>) -> Result<Printed> {
        let arguments: Vec<&str> = ["diff", "--find-renames"]
            .into_iter()
            .chain(base)
            .chain(["--"])
            .collect();
        self.run(&arguments, DIFF_LIMIT)
    }

    /// Lists the tracked files, and the untracked ones that are not ignored.
    pub fn files(&self) -> Result<Printed> {
        self.run(
            &[
                "ls-files",
                "--cached",
                "--others",
                "--exclude-standard",
                "--deduplicate",
                "-z",
            ],
            8 * LIST_LIMIT,
        )
    }
}
