//! `manifest.json`: a repo's free-form description of itself.

use serde_json::Value;

use super::Here;
use super::folder::Folder;
use super::json::{self, Object};
use super::log::{self, Subject};
use super::registry::PATIENCE;
use crate::error::{Error, Result};
use crate::fs::{self, Audience, Lock};
use crate::redact;

pub(super) const FILE: &str = "manifest.json";
pub(super) const SUMMARY: &str = "manifest updated";

/// Returns this repo's manifest, or the one that a new repo starts with.
pub fn read(here: &Here) -> Result<Object> {
    Ok(read_in(&here.context_folder()?)?.unwrap_or_else(initial))
}

pub(super) fn read_in(folder: &Folder) -> Result<Option<Object>> {
    let file = folder.resolve(FILE)?;
    json::read(&file)?
        .map(|text| json::parse(&file, &text))
        .transpose()
}

/// Merges a patch into the manifest, logs that, and returns the result.
pub fn update(here: &Here, patch: Object) -> Result<Object> {
    if redact::has_mask(&Value::from(patch.clone()).to_string()) {
        return Err(Error::new(
            "the patch holds a REDACTED mask, which would replace the real value",
            "leave that key out of the patch, and edit manifest.json itself to change it",
        ));
    }
    let folder = here.context_folder()?;
    fs::create_folder(folder.path(), Audience::Ordinary)?;
    let lock = Lock::acquire(&folder.resolve(".manifest.lock")?, PATIENCE)?;
    let mut manifest = read_in(&folder)?.unwrap_or_else(initial);
    merge(&mut manifest, patch);
    json::write(&folder.resolve(FILE)?, &manifest)?;
    drop(lock);
    log::record(here, Subject::Manifest, SUMMARY.to_owned());
    Ok(manifest)
}

fn initial() -> Object {
    Object::from_iter([
        ("version".to_owned(), "1.0".into()),
        ("domains".to_owned(), Object::new().into()),
    ])
}

/// Objects merge recursively. Everything else replaces, `null` too.
fn merge(target: &mut Object, patch: Object) {
    for (key, value) in patch {
        match value {
            Value::Object(patch) => merge(json::child(target, &key), patch),
            value => drop(target.insert(key, value)),
        }
    }
}
