//! Which folders may hold a repo's contracts. Every repo can read and search all their Markdown.

use std::path::Path;

use super::Here;
use super::folder::{Folder, Name};
use super::registry::Registry;
use super::wsl::{self, Side};
use crate::error::{Error, Result};

/// Who is registering. An agent shares only what it could read through cb already.
#[derive(Clone, Copy)]
pub enum Registrar<'a> {
    User,
    /// With the test of whether its own rules let it read a path.
    Agent(&'a dyn Fn(&Path) -> Result<()>),
}

/// Checks `given`, which is absolute or relative to `root`, as the contracts folder of that repo.
pub(super) fn check(
    here: &Here,
    registry: &Registry,
    by: Registrar<'_>,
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
    let Registrar::Agent(may_read) = by else {
        return Ok(());
    };
    may_read(&path)?;
    if let Some(folder) = &folder
        && (is_shared(here, registry, root, folder.path()) || is_open(here, folder, may_read)?)
    {
        return Ok(());
    }
    Err(Error::new(
        format!(
            "{} lies outside this project or holds an excluded path, so only the user can share it",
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

/// Tells whether a folder lies in this project, and has no document that is kept from the agent.
fn is_open(here: &Here, folder: &Folder, may_read: impl Fn(&Path) -> Result<()>) -> Result<bool> {
    let (context, project, real) = (here.context, &here.context.project, folder.path());
    let mut checkouts = [&project.worktree, &project.root].into_iter();
    let Some(top) = checkouts.find(|top| real.starts_with(top) && !context.is_too_wide(top)) else {
        return Ok(false);
    };
    let exclusions = context.exclusions(top)?;
    for name in folder.documents(context, &Name::default())? {
        let file = folder.file(&name)?;
        may_read(&file)?;
        if exclusions.covers(&file) {
            return Ok(false);
        }
    }
    Ok(!exclusions.covers(real))
}
