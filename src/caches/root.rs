//! The folder whose subfolders are the caches that an agent may ask.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::build::STAGING_PREFIX;
use super::failure::{Code, cannot};
use super::manifest::Manifest;
use super::stored::confine;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::fs::Confined;

pub const ROOT_VARIABLE: &str = "CONTEXT_CACHE_ROOT";

#[derive(Debug)]
pub struct Root(Confined);

#[derive(Debug, Serialize)]
pub struct Listing {
    pub caches: Vec<Listed>,
}

#[derive(Debug, Serialize)]
pub struct Listed {
    pub path: String,
    pub has_manifest: bool,
}

impl Root {
    pub fn of(env: &Env) -> Result<Self> {
        let unset = || missing(format!("{ROOT_VARIABLE} is not set"));
        Self::at(&env.path_var(ROOT_VARIABLE).ok_or_else(unset)?)
    }

    pub fn at(folder: &Path) -> Result<Self> {
        if !folder.is_dir() {
            return Err(missing(format!("{} is not a folder", folder.display())));
        }
        confine(folder).map(Self)
    }

    /// Finds the folder of the cache called `name`, which may be nested.
    pub fn cache(&self, name: &str) -> Result<PathBuf> {
        let is_relative = !name.contains("..") && !name.starts_with(['/', '\\']);
        let folder = self.0.resolve(name).ok().filter(|folder| folder.is_dir());
        folder.filter(|_| is_relative).ok_or_else(|| {
            let detail = format!("no folder `{name}` in {}", self.0.root().display());
            Code::CacheMissing.because(detail, "run `cb cache list` to see the caches")
        })
    }

    /// Lists the real subfolders, in the order of their bytes.
    pub fn list(&self) -> Result<Listing> {
        let failed = cannot("read", self.0.root());
        let mut caches = Vec::new();
        for entry in self.0.root().read_dir().map_err(&failed)? {
            let entry = entry.map_err(&failed)?;
            let path = entry.file_name().to_string_lossy().into_owned();
            if entry.file_type().map_err(&failed)?.is_dir() && !path.starts_with(STAGING_PREFIX) {
                caches.push(Listed {
                    path,
                    // One closed folder, such as `lost+found`, must not hide the others.
                    has_manifest: Manifest::is_in(&entry.path()).unwrap_or(false),
                });
            }
        }
        caches.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(Listing { caches })
    }
}

fn missing(detail: String) -> Error {
    let hint = format!("set {ROOT_VARIABLE} to the folder that holds the caches");
    Code::CacheMissing.because(detail, &hint)
}
