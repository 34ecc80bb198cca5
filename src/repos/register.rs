//! Joining the ecosystem: registering a repo, scaffolding a new one, and describing an entry.

use serde::Serialize;
use serde_json::Value;

use super::folder::{CONTRACTS, Folder, Name, domain_and_component};
use super::here::{in_main_checkout, place_of};
use super::json::{self, Object};
use super::registry::{Ecosystem, Registry, Repo};
use super::sharing::{self, Registrar};
use super::wsl::{self, Side};
use super::{Here, manifest};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::fs::{self, Audience};

const NAME_LIMIT: usize = 200;
const TEMPLATE: &str = include_str!("templates/CONTEXT.md");

/// What to record. Whatever is left out keeps its earlier value.
#[derive(Debug, Clone, Default)]
pub struct Registration {
    pub name: String,
    pub path: String,
    pub exposes: Vec<String>,
    pub stack: Option<String>,
    /// Absolute, or relative to `path`.
    pub contracts_path: Option<String>,
}

impl Registration {
    /// Describes this repo for its user, as it is registered already, or else as a newcomer.
    pub fn of(here: &Here, name: Option<String>) -> Result<Self> {
        let registry = Registry::read(&here.context.env)?;
        let identity = here.identify(&registry);
        let is_named = name.is_some();
        let name = (name.or_else(|| identity.entry.map(|repo| repo.name.clone())))
            .or_else(|| here.declared_name())
            .unwrap_or_else(|| here.folder_name());
        let known = registry.get(&name);
        let is_elsewhere = |repo: &&Repo| {
            repo.unreachable().is_none() && place_of(&repo.root) != place_of(&here.root)
        };
        if let Some(other) = known.filter(|_| !is_named).filter(is_elsewhere) {
            return Err(Error::new(
                format!("\"{name}\" is already registered at {}", other.path),
                "choose another name with --name, or repeat this one there to move the entry",
            ));
        }
        Ok(Self {
            path: here.root.to_string_lossy().into_owned(),
            exposes: known.map_or_else(|| vec![CONTRACTS.to_owned()], |repo| repo.exposes.clone()),
            name,
            ..Self::default()
        })
    }

    fn validate(&self) -> Result<()> {
        let name = &self.name;
        let (fault, hint) = if name.trim().is_empty()
            || name.len() > NAME_LIMIT
            || name.contains(char::is_control)
        {
            (
                format!("a repo's name must be one line of 1 to {NAME_LIMIT} bytes"),
                "use the project's name",
            )
        } else if !wsl::is_absolute(&self.path) {
            (
                format!("`path` must be absolute, but is \"{}\"", self.path),
                "give the full path of the repo's root",
            )
        } else if self.exposes.is_empty() || self.exposes.iter().any(|part| part.trim().is_empty())
        {
            (
                "`exposes` needs at least one name, and no empty one".to_owned(),
                "list `contracts`, or domains of this repo",
            )
        } else {
            return Ok(());
        };
        Err(Error::new(fault, hint))
    }
}

/// Adds or updates an entry. Its pins, its cursor and unknown fields stay.
pub fn register(here: &Here, registration: &Registration, by: Registrar<'_>) -> Result<Repo> {
    registration.validate()?;
    let (context, name) = (here.context, &registration.name);
    let side = Side::of(&context.env);
    let given = side.local(&registration.path);
    let root = if given.is_absolute() {
        in_main_checkout(&given)
    } else {
        given.clone()
    };
    let path = if root == given {
        registration.path.clone()
    } else {
        root.to_string_lossy().into_owned()
    };
    let contracts_path = match &registration.contracts_path {
        Some(path) => Some(path.clone()),
        None => (here.unusual_contracts())
            .filter(|_| place_of(&root) == place_of(&here.root))
            .map(|folder| in_main_checkout(&folder).to_string_lossy().into_owned()),
    };

    let ecosystem = Ecosystem::locate(&context.env)?;
    ecosystem.update(name, |registry, entry| {
        let earlier = registry.get(name);
        // A relative path that is kept names another folder once the repo's path changes.
        let kept = earlier.filter(|earlier| contracts_path.is_none() && earlier.root != root);
        let kept = kept.and_then(|earlier| earlier.contracts_path.as_ref());
        if let Some(folder) = registration.contracts_path.as_ref().or(kept) {
            sharing::check(here, registry, by, &root, folder)?;
        }
        // The stored spelling may be the one that both sides of WSL can read.
        let is_respelt =
            earlier.is_some_and(|earlier| earlier.root == root) && root.as_os_str() == &*path;
        if let Some(earlier) = earlier.filter(|earlier| earlier.root != root) {
            context.warn(format!(
                "\"{name}\" was registered at {} before",
                earlier.path
            ));
        }
        if let Some(twin) = (registry.repos.iter()).find(|repo| repo.root == root && repo.name != *name) {
            let twin = &twin.name;
            context.warn(format!("this path is also registered as \"{twin}\"; after a rename, delete that entry from ecosystem.json"));
        }
        if !is_respelt {
            entry.insert("path".into(), path.into());
        }
        entry.insert("exposes".into(), registration.exposes.clone().into());
        for (key, value) in [
            ("stack", registration.stack.clone()),
            ("contractsPath", contracts_path),
        ] {
            entry.extend(value.map(|value| (key.to_owned(), value.into())));
        }
        let today = json::date(context.env.now()).to_string();
        entry.entry("registeredAt").or_insert(today.into());
        Ok(())
    })?;
    let repo = ecosystem
        .registry()?
        .repos
        .iter()
        .find(|repo| repo.name == *name)
        .cloned();
    let repo = repo.ok_or_else(|| {
        Error::new(
            format!("another program removed \"{name}\""),
            "register it again",
        )
    })?;
    match repo.contracts_folder() {
        Err(error) => context.warn(error.message),
        Ok(folder) if repo.contracts_path.is_some() && !folder.path().is_dir() => {
            context.warn(format!(
                "{} is not a folder, so others find no contracts of \"{name}\"",
                folder.path().display()
            ))
        }
        Ok(_) => {}
    }
    Ok(repo)
}

/// Creates what is missing of this repo's context folder, and registers the repo.
pub fn init(here: &Here, registration: &Registration) -> Result<Initialized> {
    registration.validate()?;
    let folder = here.context_folder()?;
    let existing = manifest::read_in(&folder)?;
    let mut created = Vec::new();
    let mut patch = Object::new();
    patch.insert("project".into(), registration.name.as_str().into());
    patch.extend(
        registration
            .stack
            .as_deref()
            .map(|stack| ("stack".to_owned(), stack.into())),
    );
    match &existing {
        Some(manifest) => patch.retain(|key, _| !manifest.contains_key(key)),
        None => {
            patch.insert("domains".into(), domains_in(here.context, &folder)?.into());
            created.push(manifest::FILE);
        }
    }
    if !folder.file("CONTEXT")?.exists() {
        let stack = registration
            .stack
            .as_deref()
            .unwrap_or("Languages, frameworks and data stores.");
        let parts: Vec<String> = TEMPLATE
            .split("{project}")
            .map(|part| part.replace("{stack}", stack))
            .collect();
        folder.write("CONTEXT", &parts.join(&registration.name))?;
        created.push("CONTEXT.md");
    }
    fs::create_folder(here.contracts_folder()?.path(), Audience::Ordinary)?;
    let repo = register(here, registration, Registrar::User)?;
    if !patch.is_empty() {
        manifest::update(here, patch)?;
    }
    let created = created
        .iter()
        .map(|file| folder.path().join(file))
        .collect();
    Ok(Initialized { created, repo })
}

#[derive(Debug)]
pub struct Initialized {
    pub created: Vec<std::path::PathBuf>,
    pub repo: Repo,
}

fn domains_in(context: &Context, folder: &Folder) -> Result<Object> {
    let mut domains = Object::new();
    for name in folder
        .walk(context, &Name::default(), |subfolder| {
            subfolder != CONTRACTS
        })?
        .documents
    {
        if let (domain, Some(component)) = domain_and_component(&name)
            && let Value::Array(components) =
                domains.entry(domain).or_insert(Value::Array(Vec::new()))
        {
            components.push(component.into());
        }
    }
    Ok(domains)
}

/// A registry entry as others see it.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Description<'a> {
    name: &'a str,
    path: &'a str,
    exposes: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    stack: Option<&'a str>,
    registered_at: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    contracts_path: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    manifest: Option<Object>,
    reachable: bool,
    /// Why the repo or its manifest cannot be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    problem: Option<String>,
}

impl Repo {
    pub fn describe(&self) -> Description<'_> {
        let manifest = self
            .context_folder()
            .and_then(|folder| manifest::read_in(&folder));
        Description {
            name: &self.name,
            path: &self.path,
            exposes: &self.exposes,
            stack: self.stack.as_deref(),
            registered_at: self.registered_at.as_deref(),
            contracts_path: self.contracts_path.as_deref(),
            reachable: self.unreachable().is_none(),
            problem: manifest.as_ref().err().map(Error::to_string),
            manifest: manifest.unwrap_or_default(),
        }
    }
}
