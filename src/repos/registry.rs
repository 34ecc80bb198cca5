//! The ecosystem folder, and its registry of repos.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use xxhash_rust::xxh3::xxh3_128;

use super::folder::{CONTEXT, CONTRACTS, Folder, lies_in};
use super::json::{self, Object};
use super::wsl::Side;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::fs::Lock;
use crate::parallel::locked;

/// How long a writer waits for another.
pub(super) const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Debug)]
pub(super) struct Ecosystem<'a> {
    root: PathBuf,
    side: Side<'a>,
}

impl<'a> Ecosystem<'a> {
    pub fn locate(env: &'a Env) -> Result<Self> {
        let root = match path_variable(env, "ECOSYSTEM_ROOT") {
            Some(root) => root,
            None => env.require_home("ECOSYSTEM_ROOT")?.join(".context-bridge"),
        };
        Ok(Self {
            root,
            side: Side::of(env),
        })
    }

    /// Returns the ecosystem only if it has a registry.
    pub fn existing(env: &'a Env) -> Option<Self> {
        Self::locate(env)
            .ok()
            .filter(|found| found.registry_file().exists())
    }

    fn registry_file(&self) -> PathBuf {
        self.root.join("ecosystem.json")
    }

    pub fn log_file(&self) -> PathBuf {
        self.root.join("changelog.jsonl")
    }

    /// Names a file that only cb uses. The key may hold any characters.
    pub fn private_file(&self, kind: &str, key: &[&str]) -> PathBuf {
        let name = format!("{:032x}", xxh3_128(key.join("\0").as_bytes()));
        self.root.join("cb").join(kind).join(name)
    }

    pub fn registry(&self) -> Result<Arc<Registry>> {
        // A server reads the file on every call, and parses it only when its text has changed.
        static LAST: Mutex<Option<(String, Arc<Registry>)>> = Mutex::new(None);
        let Some(text) = json::read(&self.registry_file())? else {
            return Ok(Arc::default());
        };
        let mut last = locked(&LAST);
        if let Some((_, registry)) = last.as_ref().filter(|(known, _)| *known == text) {
            return Ok(Arc::clone(registry));
        }
        let registry = Arc::new(self.parse(&text)?);
        *last = Some((text, Arc::clone(&registry)));
        Ok(registry)
    }

    fn parse(&self, text: &str) -> Result<Registry> {
        // A struct could also be read from an array, which is no registry.
        if !text.trim_start().starts_with('{') {
            json::parse::<Object>(&self.registry_file(), text)?;
        }
        let mut registry: Registry = json::parse(&self.registry_file(), text)?;
        for repo in &mut registry.repos {
            repo.root = self.side.local(&repo.path);
            repo.custom_contracts =
                (repo.contracts_path.as_deref()).map(|path| repo.root.join(self.side.local(path)));
        }
        Ok(registry)
    }

    /// Edits one repo's entry under the lock. `edit` also sees the registry as it is by then.
    pub fn update<T>(
        &self,
        name: &str,
        edit: impl FnOnce(&Registry, &mut Object) -> Result<T>,
    ) -> Result<T> {
        let _lock = Lock::acquire(&self.root.join("ecosystem.lock"), PATIENCE)?;
        let file = self.registry_file();
        let text = json::read(&file)?.unwrap_or_else(|| r#"{"version":"1.0"}"#.to_owned());
        let registry = self.parse(&text)?;
        let mut document: Object = json::parse(&file, &text)?;
        let entry = json::child(json::child(&mut document, "repos"), name);
        let before = entry.clone();
        let result = edit(&registry, entry)?;
        if *entry != before {
            json::write(&file, &document)?;
        }
        Ok(result)
    }

    /// Like [`Ecosystem::update`], but does nothing if the repo was unregistered meanwhile.
    pub fn update_existing(
        &self,
        name: &str,
        edit: impl FnOnce(&Repo, &mut Object) -> Result<()>,
    ) -> Result<()> {
        self.update(name, |registry, entry| {
            registry.get(name).map_or(Ok(()), |repo| edit(repo, entry))
        })
    }
}

/// Fails if there is a registry that cannot be read.
pub fn check(env: &Env) -> Result<()> {
    Ecosystem::existing(env).map_or(Ok(()), |ecosystem| ecosystem.registry().map(drop))
}

/// Reads a variable that may hold a path from the other side of WSL.
pub(super) fn path_variable(env: &Env, name: &str) -> Option<PathBuf> {
    let translated = env.var(name).map(|path| typed_path(env, path));
    translated.or_else(|| env.path_var(name))
}

/// Makes a path absolute, as typed on either side of WSL.
pub(super) fn typed_path(env: &Env, path: &str) -> PathBuf {
    env.resolve(Side::of(env).local(path), env.cwd())
}

#[derive(Debug, Default, Deserialize)]
pub struct Registry {
    /// In the order of registration.
    #[serde(default, deserialize_with = "in_order")]
    pub repos: Vec<Repo>,
}

impl Registry {
    pub fn read(env: &Env) -> Result<Arc<Self>> {
        Ecosystem::locate(env)?.registry()
    }

    pub fn get(&self, name: &str) -> Option<&Repo> {
        self.repos.iter().find(|repo| repo.name == name)
    }

    /// Returns a repo, or an error that lists the known ones.
    pub fn require(&self, name: &str) -> Result<&Repo> {
        self.get(name).ok_or_else(|| {
            Error::new(
                format!(
                    "no repo is registered as \"{name}\". Known repos: {}",
                    names(&self.repos)
                ),
                "use one of those, or register it with bridge_register",
            )
        })
    }

    /// Indexes the repos by name.
    pub(super) fn by_name(&self) -> foldhash::HashMap<&str, &Repo> {
        self.repos.iter().map(|repo| (&*repo.name, repo)).collect()
    }
}

pub(super) fn names<'a>(repos: impl IntoIterator<Item = &'a Repo>) -> String {
    let names: Vec<&str> = repos.into_iter().map(|repo| &*repo.name).collect();
    if names.is_empty() {
        "none".to_owned()
    } else {
        names.join(", ")
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Repo {
    #[serde(skip)]
    pub name: String,
    /// As it was registered, which may have been on the other side of WSL.
    pub path: String,
    #[serde(default)]
    pub exposes: Vec<String>,
    pub stack: Option<String>,
    pub(super) contracts_path: Option<String>,
    pub(super) registered_at: Option<String>,
    pub(super) last_checked_at: Option<String>,
    #[serde(default, rename = "consumedVersions")]
    pub(super) pins: BTreeMap<String, Pin>,
    /// The path as this system spells it.
    #[serde(skip)]
    pub(super) root: PathBuf,
    #[serde(skip)]
    pub(super) custom_contracts: Option<PathBuf>,
}

/// The version of another repo's contract that a repo last read.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Pin {
    pub version: String,
    pub source: String,
    pub consumed_at: Option<String>,
    /// Other programs' pins have none.
    pub content_hash: Option<String>,
}

impl Repo {
    /// Says why the repo cannot be read from here, if it cannot.
    pub fn unreachable(&self) -> Option<String> {
        unreachable(&self.root)
    }

    pub(super) fn exposes_contracts(&self) -> bool {
        self.exposes.iter().any(|part| {
            [CONTRACTS, "contract"]
                .iter()
                .any(|it| part.eq_ignore_ascii_case(it))
        })
    }

    pub(super) fn context_folder(&self) -> Result<Folder> {
        self.reach(&self.root)?;
        Folder::context_of(&self.root)
    }

    /// Returns where the contracts are, without touching the disk.
    pub(super) fn contracts_location(&self) -> PathBuf {
        (self.custom_contracts.clone()).unwrap_or_else(|| self.root.join(CONTEXT).join(CONTRACTS))
    }

    pub(super) fn contracts_folder(&self) -> Result<Folder> {
        match &self.custom_contracts {
            None => self.context_folder()?.subfolder(CONTRACTS),
            Some(path) => {
                self.reach(if lies_in(&self.root, path) {
                    &self.root
                } else {
                    path
                })?;
                Folder::configured(&self.root, path)
            }
        }
    }

    fn reach(&self, folder: &Path) -> Result<()> {
        unreachable(folder).map_or(Ok(()), |reason| {
            Err(Error::new(
                format!("repo \"{}\" is unreachable: {reason}", self.name),
                "mount it, or register it again where it now is",
            ))
        })
    }
}

pub(super) fn unreachable(folder: &Path) -> Option<String> {
    let reason = match folder.is_absolute().then(|| folder.metadata()) {
        None => "is not an absolute path on this system".to_owned(),
        Some(Ok(metadata)) if metadata.is_dir() => return None,
        Some(Ok(_)) => "is not a folder".to_owned(),
        Some(Err(error)) if error.kind() == std::io::ErrorKind::NotFound => {
            "does not exist".to_owned()
        }
        Some(Err(error)) => format!("cannot be opened: {error}"),
    };
    Some(format!("{} {reason}", folder.display()))
}

fn in_order<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Repo>, D::Error> {
    struct Repos;

    impl<'de> Visitor<'de> for Repos {
        type Value = Vec<Repo>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object of repos by name")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Vec<Repo>, A::Error> {
            let mut repos = Vec::new();
            while let Some((name, repo)) = entries.next_entry()? {
                repos.push(Repo { name, ..repo });
            }
            Ok(repos)
        }
    }

    deserializer.deserialize_map(Repos)
}
