//! The active session, which is the default of a process that has chosen none, and new ids.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::catalog::PATIENCE;
use super::{Notebook, given, session_file};
use crate::error::{IoContext, Result};
use crate::fs::{self, Audience, Lock};

const LARGEST_FILE: u64 = 4 << 20;

/// The active file holds one id for the whole machine. This says whose choice that was, so that it
/// does not become another repository's default.
#[derive(Default, Serialize, Deserialize)]
struct Choosers {
    last: Option<String>,
    by_repo: BTreeMap<String, String>,
    /// The repositories whose choice was their branch's session, and so moves on with the branch.
    #[serde(default)]
    by_branch: BTreeSet<String>,
}

impl Notebook<'_> {
    pub fn default_session(&self) -> Result<Option<String>> {
        if let Some(id) = self.setting("ACTIVE_SESSION") {
            return Ok(Some(id));
        }
        let path = &self.location.active_file;
        let text = fs::if_exists(fs::read_text(path, LARGEST_FILE)).or_cannot("read", path)?;
        let Some(id) = given(text) else {
            return Ok(None);
        };
        let Choosers {
            last,
            mut by_repo,
            by_branch,
        } = self.choosers();
        let was_chosen_in_a_repo = last.is_some_and(|repo| by_repo.get(&repo) == Some(&id));
        Ok(match &self.repo {
            Some(repo) if was_chosen_in_a_repo => {
                let current = by_branch.contains(repo).then(|| self.branch_session());
                current.flatten().or_else(|| by_repo.remove(repo))
            }
            _ => Some(id),
        })
    }

    pub fn save_default_session(&self, id: &str) -> Result<()> {
        session_file::check_id(id)?;
        let _lock = Lock::acquire(&self.location.lock(), PATIENCE)?;
        let mut choosers = self.choosers();
        choosers.last = self.repo.clone();
        if let Some(repo) = &self.repo {
            choosers.by_repo.insert(repo.clone(), id.to_owned());
            match self.branch_session().is_some_and(|session| session == id) {
                true => choosers.by_branch.insert(repo.clone()),
                false => choosers.by_branch.remove(repo),
            };
        }
        let json = serde_json::to_vec(&choosers).expect("its keys are strings");
        fs::write_atomic(&self.choosers_file(), &json, Audience::Owner)?;
        let line = format!("{id}\n");
        fs::write_atomic(&self.location.active_file, line.as_bytes(), Audience::Owner)
    }

    /// Returns the id of the checked-out branch's session.
    pub fn branch_session(&self) -> Option<String> {
        id_of_branch(&self.branch()?)
    }

    /// Returns the id for a new session: the branch's, or else a made-up one.
    pub fn new_id(&self, prefix: Option<String>) -> String {
        if let Some(id) = self.branch_session() {
            return id;
        }
        let prefix = given(prefix).or_else(|| self.setting("NEW_SESSION_PREFIX"));
        let prefix = prefix.as_deref().unwrap_or("session");
        let now = self.context.env.now().to_zoned_datetime(TimeZone::system());
        let (time, random) = (now.strftime("%Y%m%d-%H%M%S"), fastrand::u32(..1 << 24));
        format!("{prefix}-{time}-{random:06x}")
    }

    fn choosers_file(&self) -> PathBuf {
        self.location
            .active_file
            .with_added_extension("cb-repos.json")
    }

    fn choosers(&self) -> Choosers {
        let bytes = fs::read_bytes(&self.choosers_file(), LARGEST_FILE).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }
}

pub fn id_of_branch(branch: &str) -> Option<String> {
    let is_kept = |c: char| c.is_ascii_alphanumeric() || "_./".contains(c);
    let words: Vec<_> = branch
        .split(|c| !is_kept(c))
        .filter(|word| !word.is_empty())
        .collect();
    let mut id = words.join("-");
    id.truncate(session_file::LONGEST_ID);
    (!id.is_empty()).then_some(id)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_branch_becomes_a_plain_id() {
        assert_eq!(id_of_branch("fix/csv_2.x").unwrap(), "fix/csv_2.x");
        assert_eq!(id_of_branch("#12--café+menu!").unwrap(), "12-caf-menu");
        assert_eq!(id_of_branch("修正"), None);
    }
}
