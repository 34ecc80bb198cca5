//! Which folders may hold a repo's contracts. Every repo can read and search all their Markdown.

use std::path::Path;

use super::Here;
use super::folder::Folder;
use super::registry::Registry;
use super::wsl::{self, Side};
use crate::error::{Error, Result};

/// Who is registering. An agent shares only what it could read through cb already.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Registrar {
    User,
    #[default]
    Agent,
}

/// Checks `given`, which is absolute or relative to `root`, as the contracts folder of that repo.
pub(super) fn check(
    here: &Here,
    registry: &Registry,
    by: Registrar,
    root: &Path,
    given: &str,
) -> Result<()> {
    let context = here.context;
    let local = Side::of(&context.env).local(given);
    let path = root.join(&local);
    // Nothing can be known of a path that only the other side of WSL can open.
    let is_foreign = !path.is_absolute() || wsl::is_absolute(given) && !local.is_absolute();
    let folder = (!is_foreign).then(|| Folder::chosen(&path)).transpose()?;
    let real = folder.as_ref().map(Folder::path);
    if real.is_some_and(|real| context.is_too_wide(real)) {
        return Err(Error::new(
            format!("{} holds the whole home folder", path.display()),
            "name the folder that holds only the contracts",
        ));
    }
    if by == Registrar::User {
        return Ok(());
    }
    if let Some(real) = real
        && (is_shared(here, registry, root, real) || is_in_project(here, real)?)
    {
        return Ok(());
    }
    Err(Error::new(
        format!(
            "{} lies outside this project or is excluded, so only the user can share it",
            path.display()
        ),
        "ask the user to run `cb repo register --contracts-path PATH` in that repo",
    ))
}

/// Tells whether the `bridge_*` tools can read a folder as things are.
fn is_shared(here: &Here, registry: &Registry, root: &Path, real: &Path) -> bool {
    let registered = registry.repos.iter().map(|repo| repo.contracts_folder());
    [here.contracts_folder(), Folder::context_of(root)]
        .into_iter()
        .chain(registered)
        .any(|folder| folder.is_ok_and(|folder| real.starts_with(folder.path())))
}

fn is_in_project(here: &Here, real: &Path) -> Result<bool> {
    let (context, project) = (here.context, &here.context.project);
    let mut checkouts = [&project.worktree, &project.root].into_iter();
    match checkouts.find(|top| real.starts_with(top) && !context.is_too_wide(top)) {
        Some(top) => Ok(!context.exclusions(top)?.covers(real)),
        None => Ok(false),
    }
}
