//! Notes and written handoffs that assistants leave for each other.
//!
//! The session files are the truth, and other programs write to them too. The `catalog` digests
//! them, so that no read or write has to go through them all, and the `index` shows that digest to
//! the other programs.

mod active;
mod catalog;
mod digest;
mod entry;
mod filter;
mod history;
mod index;
mod legacy;
mod limits;
mod location;
mod pick;
mod query;
pub mod render;
mod self_test;
mod session_file;
mod slots;
mod write;

pub use self::digest::Summary;
pub use self::entry::{Body, Draft, Entry, Kind, given};
pub use self::filter::{Filter, parse_since};
pub use self::history::{History, Written, secrets, written_beside, written_on};
pub use self::limits::Limits;
pub use self::location::Location;
pub use self::pick::{Choices, Picked, Select};
pub use self::query::{Skipped, Snapshot};
pub use self::self_test::self_test;
pub use self::session_file::{UNSESSIONED, check_id};
use crate::context::Context;
use crate::project::git;

/// The project key of entries that are given none.
const SHARED: &str = "shared";

/// The store, as seen from one repository.
pub struct Notebook<'a> {
    context: &'a Context,
    pub location: Location,
    limits: Limits,
    /// The repository, or plain folder, that new entries name.
    repo: Option<String>,
    sees_every_repo: bool,
}

impl<'a> Notebook<'a> {
    /// Touches no file.
    pub fn new(context: &'a Context, location: Location) -> Self {
        let project = &context.project;
        // A desktop client starts its servers in the home folder or the root, which are no project.
        let is_nowhere = !project.is_git() && context.is_too_wide(&project.root);
        Self {
            context,
            location,
            limits: Limits::of(&context.env),
            repo: (!is_nowhere).then(|| project.key()),
            sees_every_repo: is_nowhere && context.config().mcp.all_projects,
        }
    }

    /// Also shows the entries of other repositories.
    #[must_use]
    pub fn across_repos(mut self) -> Self {
        self.sees_every_repo = true;
        self
    }

    /// Returns the project key that was asked for, or the default one.
    pub fn project_key(&self, asked: Option<String>) -> String {
        let key = given(asked).or_else(|| self.setting("PROJECT"));
        key.unwrap_or_else(|| SHARED.to_owned())
    }

    /// Returns a filter for the project key that was asked for, or the default one.
    pub fn in_project(&self, asked: Option<String>) -> Filter {
        Filter {
            project: Some(self.project_key(asked)),
            ..Filter::default()
        }
    }

    fn setting(&self, suffix: &str) -> Option<String> {
        let name = format!("MCP_SHARED_CONTEXT_{suffix}");
        given(self.context.env.var(&name).map(str::to_owned))
    }

    fn branch(&self) -> Option<String> {
        git::current_branch(&self.context.env, &self.context.project)
    }

    fn sees(&self, repo: Option<&str>) -> bool {
        self.sees_every_repo || repo.is_none() || repo == self.repo.as_deref()
    }
}
