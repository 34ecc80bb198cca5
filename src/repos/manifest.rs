//! `manifest.json`: a repo's free-form description of itself.

use std::path::Path;

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;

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

/// Like [`read`], for showing it.
pub fn as_written(here: &Here) -> Result<impl Serialize + use<>> {
    written_in(&here.context_folder()?.resolve(FILE)?)
}

fn written_in(file: &Path) -> Result<Written> {
    let text = json::read(file)?.unwrap_or_else(|| Value::from(initial()).to_string());
    // This names the line of a fault, and refuses what is nested too deep.
    json::parse::<Object>(file, &text)?;
    Ok(Written::of(json::parse(file, &text)?))
}

pub(super) fn read_in(folder: &Folder) -> Result<Option<Object>> {
    let file = folder.resolve(FILE)?;
    json::read(&file)?
        .map(|text| json::parse(&file, &text))
        .transpose()
}

/// Merges a patch into the manifest, logs that, and returns the result.
pub fn update(here: &Here, patch: Object) -> Result<impl Serialize + use<>> {
    if redact::has_mask(&Value::from(patch.clone()).to_string()) {
        return Err(Error::new(
            "the patch holds a REDACTED mask, which would replace the real value",
            "leave that key out of the patch, and edit manifest.json itself to change it",
        ));
    }
    let folder = here.context_folder()?;
    fs::create_folder(folder.path(), Audience::Ordinary)?;
    let lock = Lock::acquire(&folder.resolve(".manifest.lock")?, PATIENCE)?;
    let file = folder.resolve(FILE)?;
    let mut manifest = written_in(&file)?;
    manifest.merge(patch.into());
    json::write(&file, &manifest)?;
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

/// JSON whose numbers keep their spelling, so that the version `1.10` does not become `1.1`.
#[derive(Serialize)]
#[serde(untagged)]
enum Written {
    Object(IndexMap<String, Self>),
    Array(Vec<Self>),
    Kept(Box<RawValue>),
    New(Value),
}

impl Written {
    fn of(raw: &RawValue) -> Self {
        if let Ok(members) = serde_json::from_str::<IndexMap<String, _>>(raw.get()) {
            Self::Object(
                members
                    .into_iter()
                    .map(|(key, raw)| (key, Self::of(raw)))
                    .collect(),
            )
        } else if let Ok(items) = serde_json::from_str::<Vec<_>>(raw.get()) {
            Self::Array(items.into_iter().map(Self::of).collect())
        } else {
            Self::Kept(raw.to_owned())
        }
    }

    /// Objects merge recursively. Everything else replaces, `null` too.
    fn merge(&mut self, patch: Value) {
        match (self, patch) {
            (Self::Object(members), Value::Object(patch)) => {
                for (key, value) in patch {
                    members
                        .entry(key)
                        .or_insert(Self::New(Value::Null))
                        .merge(value);
                }
            }
            (other, patch) => *other = Self::New(patch),
        }
    }
}
