//! `manifest.json`: a cache's documents and ranking, and the hash that stands for them all.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::failure::{Code, damaged, unreadable};
use crate::error::Result;
use crate::{fs, search};

pub(super) const MANIFEST_FILE: &str = "manifest.json";
const LARGEST_MANIFEST: u64 = 512 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ranking {
    /// Whole documents, by their share of matching words.
    Classic,
    /// Sections, by the formula of `search`.
    Ranked,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Manifest<'a> {
    pub cache_version: String,
    pub(super) build_config: BuildConfig,
    created_at: String,
    pub document_count: usize,
    #[serde(borrow)]
    pub(super) documents: Vec<Entry<'a>>,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct BuildConfig {
    version: String,
    hash_algorithm: String,
    /// The version of the analyser and the scoring formula.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    ranking: Option<u32>,
    /// The hash that vouches for the index of sections.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sections: Option<String>,
}

impl BuildConfig {
    /// Describes a ranked cache if there is an index of sections, else a classic one.
    pub fn new(sections: Option<String>) -> Self {
        Self {
            version: if sections.is_some() { "2" } else { "1" }.into(),
            hash_algorithm: "sha256".into(),
            ranking: sections.as_ref().map(|_| search::RANKING_VERSION),
            sections,
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Entry<'a> {
    #[serde(borrow)]
    pub id: Cow<'a, str>,
    #[serde(borrow)]
    pub version: Cow<'a, str>,
    #[serde(borrow)]
    pub file: Cow<'a, str>,
}

/// A manifest's bytes. What is parsed borrows from them, since every request reads it afresh.
pub(super) struct ManifestFile {
    path: PathBuf,
    bytes: Vec<u8>,
}

impl ManifestFile {
    pub fn read(folder: &Path) -> Result<Self> {
        let path = super::stored::inside(&super::stored::confine(folder)?, MANIFEST_FILE)?;
        let bytes = fs::read_bytes(&path, LARGEST_MANIFEST).map_err(unreadable(&path))?;
        Ok(Self { path, bytes })
    }

    pub fn parse(&self) -> Result<Manifest<'_>> {
        let mut manifest: Manifest<'_> = super::stored::parse(&self.path, &self.bytes)?;
        manifest.documents.sort_by(|a, b| a.id.cmp(&b.id));
        Ok(manifest)
    }
}

impl<'a> Manifest<'a> {
    /// Describes documents that are in the order of their ids.
    pub(super) fn new(
        build_config: BuildConfig,
        documents: Vec<Entry<'a>>,
        now: Timestamp,
    ) -> Self {
        Self {
            cache_version: cache_version(&build_config, &documents),
            build_config,
            created_at: format!("{now:.6}"),
            document_count: documents.len(),
            documents,
        }
    }

    /// Tells whether a folder has a manifest, without reading it.
    pub fn is_in(folder: &Path) -> Result<bool> {
        let path = folder.join(MANIFEST_FILE);
        match path.symlink_metadata().map_err(unreadable(&path)) {
            Err(error) if Code::of(&error) == Code::CacheInvalid => Ok(false),
            found => Ok(found?.is_file()),
        }
    }

    /// Checks that the manifest is whole and of a known kind, and returns that kind.
    pub(super) fn validate(&self) -> Result<Ranking> {
        let config = &self.build_config;
        if *config != BuildConfig::new(config.sections.clone()) {
            return Err(Code::CacheInvalid.because(
                format_args!("this cb does not know the format {}", compact(config)),
                "upgrade cb, or build the cache again with `cb cache build --force`",
            ));
        }
        let is_distinct = self.documents.is_sorted_by(|a, b| a.id < b.id);
        if self.document_count != self.documents.len() || !is_distinct {
            return Err(damaged("the manifest miscounts its documents"));
        }
        if self.cache_version != cache_version(config, &self.documents) {
            return Err(damaged("the manifest does not match its cache_version"));
        }
        Ok(match config.sections {
            Some(_) => Ranking::Ranked,
            None => Ranking::Classic,
        })
    }
}

fn cache_version(config: &BuildConfig, documents: &[Entry<'_>]) -> String {
    let mut hasher = Sha256::new_with_prefix(compact(config));
    for entry in documents {
        for part in [&*entry.id, ":", &*entry.version] {
            hasher.update(part);
        }
    }
    written(hasher)
}

/// Returns `sha256:` and the hash in hexadecimal.
pub(super) fn version_of(bytes: &[u8]) -> String {
    written(Sha256::new_with_prefix(bytes))
}

fn written(hasher: Sha256) -> String {
    let hash: [u8; 32] = hasher.finalize().into();
    let halves = hash.as_chunks().0;
    let [high, low] = [halves[0], halves[1]].map(u128::from_be_bytes);
    format!("sha256:{high:032x}{low:032x}")
}

pub(super) fn compact(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("a cache's records have only string keys")
}

pub(super) fn pretty(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("a cache's records have only string keys")
}
