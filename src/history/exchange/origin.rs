//! Recognises a repository on another machine, where it has another path.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::project::{Git, Project};

/// Enough recent commits that a clone which lags a little has one, even if it is shallow.
const RECENT_COMMITS: &str = "--max-count=30";

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Repository {
    /// Each remote as host and path, without credentials.
    remotes: Vec<String>,
    pub commits: Vec<String>,
}

impl Repository {
    pub fn at(context: &Context, root: &Path) -> Self {
        let project = Project::containing(root);
        let Ok(Some(git)) = Git::open(&context.env, &project) else {
            return Self::default();
        };
        let commits = [RECENT_COMMITS, "--max-parents=0"]
            .map(|choice| lines(&git, &["rev-list", choice, "HEAD", "--"]));
        Self {
            remotes: remotes(&git),
            commits: commits.concat(),
        }
    }

    /// Returns the first of `candidates` that shares a remote with this repository, else a commit.
    pub fn clone_among<'a>(
        &self,
        context: &Context,
        candidates: &'a [Project],
    ) -> Option<&'a Project> {
        let hashes =
            self.commits.iter().map(String::as_str).filter(|hash| {
                hash.len() >= 40 && hash.bytes().all(|byte| byte.is_ascii_hexdigit())
            });
        let probe: Vec<&str> = ["rev-list", "--no-walk", "--ignore-missing"]
            .into_iter()
            .chain(hashes.take(100))
            .chain(["--"])
            .collect();
        let mut shares_a_commit = None;
        for (index, project) in candidates.iter().enumerate() {
            let Ok(Some(git)) = Git::open(&context.env, project) else {
                continue;
            };
            if remotes(&git)
                .iter()
                .any(|remote| self.remotes.contains(remote))
            {
                return Some(project);
            }
            if shares_a_commit.is_none() && !lines(&git, &probe).is_empty() {
                shares_a_commit = Some(project);
                // The first candidate is where the user stands, and needs no better reason.
                if index == 0 || self.remotes.is_empty() {
                    break;
                }
            }
        }
        shares_a_commit
    }
}

/// Returns nothing when git fails, as it does with no commit or no remote.
fn lines(git: &Git<'_>, arguments: &[&str]) -> Vec<String> {
    git.run(arguments, 1 << 16)
        .unwrap_or_default()
        .text
        .lines()
        .map(str::to_owned)
        .collect()
}

fn remotes(git: &Git<'_>) -> Vec<String> {
    let settings = lines(
        git,
        &["config", "--local", "--get-regexp", r"^remote\..*\.url$"],
    );
    settings
        .iter()
        .filter_map(|setting| Some(host_and_path(setting.split_once(' ')?.1)))
        .collect()
}

fn host_and_path(url: &str) -> String {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let rest = rest.rsplit_once('@').map_or(rest, |(_, rest)| rest);
    let rest = rest.split('?').next().unwrap_or(rest);
    rest.trim_end_matches('/')
        .trim_end_matches(".git")
        .replacen(':', "/", 1)
        .to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::host_and_path;

    #[test]
    fn every_spelling_of_a_remote_is_the_same() {
        for url in [
            "git@example.com:Team/shop.git",
            "https://me:pw@example.com/team/shop/",
            "ssh://git@example.com/team/shop",
        ] {
            assert_eq!(host_and_path(url), "example.com/team/shop");
        }
    }
}
