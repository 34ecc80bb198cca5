//! The repo that cb runs in: where its context is, and what the registry calls it.

use std::path::{Path, PathBuf};

use same_file::Handle;

use super::folder::{CONTEXT, CONTRACTS, Folder, lies_in};
use super::manifest;
use super::registry::{self, Registry, Repo, path_variable, typed_path};
use crate::context::Context;
use crate::error::{Error, IoContext, Result};
use crate::project::Project;

#[derive(Debug)]
pub struct Here<'a> {
    pub context: &'a Context,
    /// The folder that holds `.context`: the top of the checkout, or a package in it.
    pub(super) root: PathBuf,
    custom_context: Option<PathBuf>,
    custom_contracts: Option<PathBuf>,
}

/// Who this repo is to the others.
#[derive(Debug)]
pub(super) struct Identity<'a> {
    pub name: String,
    pub entry: Option<&'a Repo>,
}

impl<'a> Here<'a> {
    /// Finds the repo around the working directory. Creates nothing.
    pub fn locate(context: &'a Context) -> Self {
        let custom_context = path_variable(&context.env, "CONTEXT_ROOT");
        let named = custom_context
            .as_deref()
            .filter(|folder| folder.ends_with(CONTEXT));
        Self {
            context,
            root: named
                .and_then(Path::parent)
                .map_or_else(|| nearest_root(context), Path::to_owned),
            custom_context,
            custom_contracts: path_variable(&context.env, "CONTRACTS_ROOT"),
        }
    }

    /// Takes the folder that a person named as the repo's root.
    pub fn at(context: &'a Context, path: &str) -> Result<Self> {
        let typed = typed_path(&context.env, path);
        let root = dunce::canonicalize(&typed).or_cannot("open", &typed)?;
        if let Some(reason) = registry::unreachable(&root) {
            return Err(Error::new(reason, "name the repo's root folder"));
        }
        let around = Self::locate(context);
        // The variables describe the repo that cb runs in, and no other.
        if around.root == root {
            return Ok(around);
        }
        Ok(Self {
            context,
            root,
            custom_context: None,
            custom_contracts: None,
        })
    }

    pub(super) fn context_folder(&self) -> Result<Folder> {
        match &self.custom_context {
            Some(folder) => Folder::configured(&self.context.project.worktree, folder),
            None => Folder::context_of(&self.root),
        }
    }

    pub(super) fn contracts_folder(&self) -> Result<Folder> {
        match &self.custom_contracts {
            Some(folder) => Folder::configured(&self.context.project.worktree, folder),
            None => self.context_folder()?.subfolder(CONTRACTS),
        }
    }

    /// Returns the contracts folder, if others would not find it unless told.
    pub(super) fn unusual_contracts(&self) -> Option<PathBuf> {
        let in_context = || Some(self.custom_context.as_ref()?.join(CONTRACTS));
        let usual = self.root.join(CONTEXT).join(CONTRACTS);
        let folder = self.custom_contracts.clone().or_else(in_context)?;
        let real = Folder::chosen(&folder).map(|real| real.path().to_owned());
        (folder != usual).then(|| {
            real.ok()
                .filter(|_| !lies_in(&self.root, &folder))
                .unwrap_or(folder)
        })
    }

    pub(super) fn declared_name(&self) -> Option<String> {
        let manifest = manifest::read(self).ok()?;
        let name = manifest.get("project")?.as_str()?.trim();
        (!name.is_empty()).then(|| name.to_owned())
    }

    pub(super) fn folder_name(&self) -> String {
        let root = in_main_checkout(&self.root);
        let name = root.file_name().unwrap_or(root.as_os_str());
        name.to_string_lossy().into_owned()
    }

    /// Finds this repo by its path, and failing that by its name.
    pub(super) fn identify<'r>(&self, registry: &'r Registry) -> Identity<'r> {
        let declared = self.declared_name();
        let named = declared.as_deref().and_then(|name| registry.get(name));
        // A path may be registered under several names; the manifest's comes first.
        let candidates = || named.into_iter().chain(&registry.repos);
        let place = place_of(&self.root);
        let entry = candidates()
            .find(|repo| repo.root == place || repo.root == self.root)
            .or_else(|| self.find_alias(&place, candidates()))
            // While the registered checkout is there, a copy of it does not speak for it.
            .or(named.filter(|repo| repo.unreachable().is_some()));
        if let Some(repo) = entry {
            return Identity {
                name: repo.name.clone(),
                entry,
            };
        }
        let name = declared.unwrap_or_else(|| self.folder_name());
        match registry.get(&name) {
            // Two folders called `api` are two repos, and neither may speak for the other.
            Some(namesake) if namesake.unreachable().is_none() => Identity {
                name: format!("{name} ({})", place.display()),
                entry: None,
            },
            entry => Identity { name, entry },
        }
    }

    /// Finds an entry whose path leads here through a symlink, or names another worktree.
    fn find_alias<'r>(
        &self,
        place: &Path,
        repos: impl Iterator<Item = &'r Repo>,
    ) -> Option<&'r Repo> {
        let project = Project::containing(&self.root);
        let has_worktrees =
            project.root != project.worktree || project.root.join(".git/worktrees").exists();
        // Every search in an unregistered repo gets here, and resolving each path is the slow way.
        let own = Handle::from_path(&self.root)
            .ok()
            .filter(|_| !has_worktrees);
        repos
            .filter(|repo| repo.root.is_absolute())
            .find(|repo| match &own {
                Some(own) => {
                    Handle::from_path(repo.root.join(".")).is_ok_and(|other| other == *own)
                }
                None => place_of(&repo.root) == place,
            })
    }
}

impl Identity<'_> {
    /// Says what an unregistered repo goes without.
    pub fn notice(&self) -> Option<String> {
        self.entry.is_none().then(|| {
            format!(
                "This repo (\"{}\") is not registered, so cb keeps no pins and no change cursor for it. \
                 Register it with bridge_register or `cb repo init`.",
                self.name
            )
        })
    }
}

/// Looks upward for a folder that has context or is registered, and stops at the checkout's top.
fn nearest_root(context: &Context) -> PathBuf {
    let top = &context.project.worktree;
    let cwd = dunce::canonicalize(context.env.cwd()).unwrap_or_else(|_| top.clone());
    let mut below_top = cwd
        .ancestors()
        .take_while(|folder| folder != top && folder.starts_with(top));
    let registry = std::cell::LazyCell::new(|| Registry::read(&context.env).unwrap_or_default());
    let is_root = |folder: &&Path| {
        folder.join(CONTEXT).is_dir() || {
            let place = place_of(folder);
            registry.repos.iter().any(|repo| repo.root == place)
        }
    };
    below_top.find(is_root).unwrap_or(top).to_owned()
}

/// Returns a path that is the same for a folder in every worktree and through every symlink.
pub(super) fn place_of(folder: &Path) -> PathBuf {
    let folder = dunce::canonicalize(folder).unwrap_or_else(|_| folder.to_owned());
    in_main_worktree(&Project::containing(&folder), &folder)
}

/// Maps a folder of a linked worktree to the main checkout, which outlives it.
pub(super) fn in_main_checkout(folder: &Path) -> PathBuf {
    let project = Project::containing(folder);
    // A bare repository has no checkout of its own.
    if project.root != project.worktree && project.root.join(".git").exists() {
        place_of(folder)
    } else {
        folder.to_owned()
    }
}

fn in_main_worktree(project: &Project, folder: &Path) -> PathBuf {
    match folder.strip_prefix(&project.worktree) {
        Ok(rest) => project.root.components().chain(rest.components()).collect(),
        Err(_) => folder.to_owned(),
    }
}
