//! Context files: this repo's to read and write, other repos' only to read.

use std::path::PathBuf;

use super::contracts::{self, Written};
use super::folder::{CONTEXT, CONTRACTS, Folder, Name};
use super::log::{self, Subject};
use super::registry::{self, Ecosystem, Registry, typed_path};
use super::{Here, markdown};
use crate::context::Context;
use crate::error::{Error, Result};

/// A context folder that is open for reading.
#[derive(Debug)]
pub struct Documents<'a> {
    context: &'a Context,
    folder: Folder,
    /// Another repo's contracts, if it keeps them outside its context folder.
    contracts: Option<Folder>,
    hint: &'static str,
}

impl<'a> Documents<'a> {
    pub fn own(here: &Here<'a>) -> Result<Self> {
        Ok(Self {
            context: here.context,
            folder: here.context_folder()?,
            contracts: None,
            hint: "call bridge_list to see the files",
        })
    }

    /// Opens the context of a repo, given its registered name or else its path.
    pub fn of(context: &'a Context, repo: &str) -> Result<Self> {
        let registry = Registry::read(&context.env)?;
        let (folder, contracts) = if let Some(repo) = registry.get(repo) {
            let custom = repo
                .custom_contracts
                .as_ref()
                .and_then(|_| repo.contracts_folder().ok());
            (repo.context_folder()?, custom)
        } else {
            let root = typed_path(&context.env, repo);
            if let Some(reason) = registry::unreachable(&root) {
                return Err(Error::new(
                    format!(
                        "repo \"{repo}\" is not registered, and unreachable as a path: {reason}"
                    ),
                    format!(
                        "name a registered repo: {}",
                        registry::names(&registry.repos)
                    ),
                ));
            }
            (Folder::context_of(&root)?, None)
        };
        let hint =
            "leave out `component` to list the domain, like bridge_list; the domain `.` lists all";
        Ok(Self {
            context,
            folder,
            contracts,
            hint,
        })
    }

    pub fn read(&self, domain: &str, component: &str) -> Result<String> {
        let name = Name::domain(domain)?.document(component)?;
        let mut text = self.folder.read(name.as_str())?;
        if let (None, Some(contracts), CONTRACTS) = (&text, &self.contracts, domain) {
            text = contracts.read(Name::default().document(component)?.as_str())?;
        }
        text.ok_or_else(|| Error::new(format!("{CONTEXT}/{name}.md not found"), self.hint))
    }

    /// Lists the documents in a domain, by their names in the context folder. `.` lists all.
    pub fn list(&self, domain: &str) -> Result<Vec<String>> {
        let mut names = self
            .folder
            .documents(self.context, &Name::domain(domain)?)?;
        if let (Some(contracts), CONTRACTS | ".") = (&self.contracts, domain) {
            let outside = contracts.documents(self.context, &Name::default())?;
            names.extend(outside.iter().map(|name| format!("{CONTRACTS}/{name}")));
            names.sort();
            names.dedup();
        }
        Ok(names)
    }

    /// Like [`Documents::list`], by their names in the domain.
    pub fn components(&self, domain: &str) -> Result<Vec<String>> {
        let prefix = format!("{}/", Name::domain(domain)?);
        let names = self.list(domain)?.into_iter();
        Ok(names
            .map(|name| name.strip_prefix(&prefix).unwrap_or(&name).to_owned())
            .collect())
    }
}

/// Creates or replaces a context file, and logs that.
pub fn update(here: &Here, domain: &str, component: &str, content: &str) -> Result<Written> {
    let name = Name::domain(domain)?.document(component)?.to_string();
    let folder = here.context_folder()?;
    // A contract is a contract to those who watch it, whichever tool wrote it.
    if let Some(contract) = name.strip_prefix("contracts/")
        && here.contracts_folder()?.file(contract)? == folder.file(&name)?
    {
        let cautions = contracts::update(here, contract, content)?.cautions;
        return Ok(Written { name, cautions });
    }
    folder.write(&name, content)?;
    log::record(
        here,
        Subject::Context(&name),
        markdown::summary(&here.context.redactor(), content),
    );
    Ok(Written {
        name,
        cautions: Vec::new(),
    })
}

/// A folder of context files or contracts. Symlinks inside it have not been checked.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ContextFolder {
    /// The repo's name.
    pub label: String,
    pub path: PathBuf,
}

/// Lists the context of this repo, then of every other reachable one. No folder lies in an earlier one.
pub fn context_folders(context: &Context) -> Vec<ContextFolder> {
    let here = Here::locate(context);
    let registry = Ecosystem::existing(&context.env).map(|ecosystem| ecosystem.registry());
    let registry = registry.and_then(|read| read.map_err(|error| context.warn(error.message)).ok());
    let registry = registry.unwrap_or_default();
    let own = here.identify(&registry).name;

    let mut folders: Vec<ContextFolder> = Vec::new();
    let add = |folders: &mut Vec<ContextFolder>, label: &str, folder: Result<Folder>| match folder {
        Ok(folder) if !folder.path().is_dir() => {}
        Ok(folder)
            if folders
                .iter()
                .any(|known| folder.path().starts_with(&known.path)) => {}
        Ok(folder) => folders.push(ContextFolder {
            label: label.to_owned(),
            path: folder.path().to_owned(),
        }),
        Err(error) => context.warn(error.message),
    };
    add(&mut folders, &own, here.context_folder());
    add(&mut folders, &own, here.contracts_folder());
    for repo in registry
        .repos
        .iter()
        .filter(|repo| repo.name != own && repo.root.is_absolute())
    {
        let path = repo.root.join(CONTEXT);
        match path.symlink_metadata() {
            Ok(found) if found.is_dir() => folders.push(ContextFolder {
                label: repo.name.clone(),
                path,
            }),
            Ok(_) => add(&mut folders, &repo.name, repo.context_folder()),
            Err(_) => {}
        }
        if repo
            .custom_contracts
            .as_ref()
            .is_some_and(|folder| folder.is_dir())
        {
            add(&mut folders, &repo.name, repo.contracts_folder());
        }
    }
    folders
}
