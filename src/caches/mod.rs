//! Immutable caches of Markdown: the same cache, query and budget give the same bytes, for ever.
//!
//! Nothing is kept between requests, and whatever an answer relies on is checked against the
//! manifest as it is read. Answers are raw by design: masking would change their bytes.

mod answer;
mod build;
mod classic;
mod failure;
mod manifest;
mod ranked;
mod root;
mod sources;
mod stored;
mod tally;

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

pub use self::answer::Answer;
pub use self::build::build;
pub use self::failure::Code;
use self::manifest::ManifestFile;
pub use self::manifest::{Manifest, Ranking};
pub use self::root::{Listing, ROOT_VARIABLE, Root};
use self::stored::Cache;
use crate::context::Context;
use crate::error::Result;
use crate::parallel;

/// Tells long work that nobody waits for it any more.
pub type Stop<'a> = &'a (dyn Fn() -> bool + Sync);

pub fn parse_budget(text: &str) -> Result<u64> {
    text.parse()
        .map_err(|_| Code::InvalidBudget.because(text, "give a whole number of tokens, 0 or more"))
}

/// Selects what best answers `query` within `budget` tokens, by the cache's own ranking.
pub fn resolve(folder: &Path, query: &str, budget: u64, stop: Stop<'_>) -> Result<Answer> {
    let file = ManifestFile::read(folder)?;
    let cache = Cache::open(folder, file.parse()?, stop)?;
    match cache.ranking {
        Ranking::Classic => classic::resolve(&cache, query, budget),
        Ranking::Ranked => ranked::resolve(&cache, query, budget),
    }
}

/// A cache's vital signs, without its content. The default describes a folder with no manifest.
#[derive(Debug, Default, Serialize)]
pub struct Inspection {
    pub cache_version: String,
    pub document_count: usize,
    pub total_bytes: u64,
    pub valid: bool,
}

/// The two meanings of `total_bytes`. Consumers rely on both.
#[derive(Debug, Clone, Copy)]
pub enum Size {
    /// The document files that the manifest lists.
    OfDocuments,
    /// The files directly in the cache's folder, or 0 if the cache is invalid.
    OfTopFiles,
}

/// Verifies a whole cache. Damage is a finding and a warning, not an error.
pub fn inspect(context: &Context, folder: &Path, size: Size, stop: Stop<'_>) -> Result<Inspection> {
    let file = ManifestFile::read(folder)?;
    let manifest = file.parse()?;
    let mut inspection = Inspection {
        cache_version: manifest.cache_version.clone(),
        document_count: manifest.document_count,
        total_bytes: match size {
            Size::OfDocuments => stored::size_of_documents(folder, &manifest)?,
            Size::OfTopFiles => 0,
        },
        valid: false,
    };
    match verified(folder, manifest, stop) {
        Ok(_) => inspection.valid = true,
        Err(error) if Code::of(&error) == Code::CacheInvalid => context.warn(error.message),
        Err(error) => return Err(error),
    }
    if inspection.valid && matches!(size, Size::OfTopFiles) {
        inspection.total_bytes = stored::size_of_top_files(folder)?;
    }
    Ok(inspection)
}

fn verified<'a>(folder: &Path, manifest: Manifest<'a>, stop: Stop<'a>) -> Result<Cache<'a>> {
    let cache = Cache::open(folder, manifest, stop)?;
    cache.map_documents(|_| ())?;
    if cache.ranking == Ranking::Ranked {
        ranked::verify(&cache)?;
    }
    Ok(cache)
}

/// How a cache's sources have changed since it was built, by document id.
#[derive(Debug, Serialize)]
pub struct Drift {
    pub current: bool,
    pub cache_version: String,
    pub added: Vec<String>,
    pub changed: Vec<String>,
    pub removed: Vec<String>,
}

/// Verifies a cache, and compares it with the sources as they are now.
pub fn check(context: &Context, sources: &Path, folder: &Path) -> Result<Drift> {
    let file = ManifestFile::read(folder)?;
    let Cache {
        manifest, ranking, ..
    } = verified(folder, file.parse()?, &|| false)?;
    let mut cached: BTreeMap<_, _> = (manifest.documents.into_iter())
        .map(|entry| (entry.id.into_owned(), entry.version.into_owned()))
        .collect();
    let sources = sources::find(context, sources, ranking)?;
    let versions = parallel::map(&sources, |file| file.read().map(|read| read.version));
    let (mut added, mut changed) = (Vec::new(), Vec::new());
    for (file, version) in sources.into_iter().zip(versions) {
        match (cached.remove(&file.id), version?) {
            (None, _) => added.push(file.id),
            (Some(old), new) if old != new => changed.push(file.id),
            _ => {}
        }
    }
    Ok(Drift {
        current: added.is_empty() && changed.is_empty() && cached.is_empty(),
        cache_version: manifest.cache_version,
        added,
        changed,
        removed: cached.into_keys().collect(),
    })
}
