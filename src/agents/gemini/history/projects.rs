//! Which project each of Gemini CLI's folders belongs to.
//!
//! A newer folder says so in `.project_root`. An older one is named by the SHA-256 of the
//! project's path, so only a path that is known from elsewhere can be matched to it.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{PoisonError, RwLock};

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::agents::Source;
use crate::context::Context;
use crate::fs;

const FILE_LIMIT: u64 = 16 << 20;

/// What discovery found out, for the reading that follows it.
static ROOTS: RwLock<BTreeMap<PathBuf, String>> = RwLock::new(BTreeMap::new());

pub fn locate(context: &Context, home: &Path, folders: &[PathBuf]) {
    let (mut found, mut unmarked) = (Vec::new(), Vec::new());
    for folder in folders {
        match fs::read_text(&folder.join(".project_root"), FILE_LIMIT) {
            Ok(root) => found.push((folder.clone(), root.trim().to_owned())),
            Err(_) if folder.join("chats").is_dir() => unmarked.push(folder),
            Err(_) => {}
        }
    }
    if !unmarked.is_empty() {
        let by_name = by_folder_name(context, home, found.iter().map(|(_, root)| root.clone()));
        found.extend(unmarked.into_iter().filter_map(|folder| {
            let root = by_name.get(folder.file_name()?.to_str()?)?;
            Some((folder.clone(), root.clone()))
        }));
    }
    let mut roots = ROOTS.write().unwrap_or_else(PoisonError::into_inner);
    roots.extend(found);
}

pub fn root_of(source: &Source) -> Option<String> {
    let roots = ROOTS.read().unwrap_or_else(PoisonError::into_inner);
    let mut folders = (source.paths.iter()).flat_map(|path| path.ancestors().skip(2).take(2));
    folders.find_map(|folder| roots.get(folder).cloned())
}

/// Returns every path that may be a project, by the names that its folder could have.
fn by_folder_name(
    context: &Context,
    home: &Path,
    marked: impl Iterator<Item = String>,
) -> HashMap<String, String> {
    let json = |name: &str| -> Value {
        let text = fs::read_text(&home.join(name), FILE_LIMIT).unwrap_or_default();
        serde_json::from_str(&text).unwrap_or_default()
    };
    let (registry, trusted) = (json("projects.json"), json("trustedFolders.json"));
    let registered = || registry["projects"].as_object().into_iter().flatten();
    let listed = registered().chain(trusted.as_object().into_iter().flatten());
    let here = (context.env.cwd().ancestors())
        .chain([&*context.project.worktree, &context.project.root])
        .map(|folder| folder.to_string_lossy().into_owned());
    let paths = listed
        .map(|(path, _)| path.clone())
        .chain(marked)
        .chain(here);
    let hash = |path: &str| {
        Sha256::digest(path)
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect()
    };
    let slugs = registered().filter_map(|(path, slug)| Some((slug.as_str()?.into(), path.clone())));
    paths.map(|path| (hash(&path), path)).chain(slugs).collect()
}
