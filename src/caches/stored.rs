//! A cache on disk. A document comes out of it only once it matches the manifest.

use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Stop;
use super::failure::{Code, cannot, damaged, unreadable};
use super::manifest::{Entry, Manifest, Ranking, version_of};
use super::sources::LARGEST_DOCUMENT;
use crate::error::Result;
use crate::fs::{self, Confined};
use crate::parallel;
use crate::platform::OpenFolder;

pub(super) const DOCUMENTS: &str = "documents";
/// JSON spends up to six bytes on one of the content's.
const LARGEST_FILE: u64 = 7 * LARGEST_DOCUMENT;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Document {
    pub id: String,
    pub version: String,
    pub source: String,
    pub content: String,
    pub metadata: serde_json::Map<String, serde_json::Value>,
}

pub(super) struct Cache<'a> {
    pub manifest: Manifest<'a>,
    pub ranking: Ranking,
    pub folder: Confined,
    documents: Option<OpenFolder>,
    stop: Stop<'a>,
}

impl<'a> Cache<'a> {
    pub fn open(folder: &Path, manifest: Manifest<'a>, stop: Stop<'a>) -> Result<Self> {
        let (ranking, folder) = (manifest.validate()?, confine(folder)?);
        Ok(Self {
            ranking,
            manifest,
            documents: OpenFolder::at(&folder.root().join(DOCUMENTS)),
            folder,
            stop,
        })
    }

    /// Fails once nobody waits for the answer.
    pub fn carry_on(&self) -> Result<()> {
        match (self.stop)() {
            true => Err(Code::Internal.because("the call was stopped", "call it again")),
            false => Ok(()),
        }
    }

    pub fn document(&self, entry: &Entry<'_>) -> Result<Document> {
        self.carry_on()?;
        let name = (entry.file.strip_prefix(DOCUMENTS)).and_then(|rest| rest.strip_prefix('/'));
        let plain = self.documents.as_ref().zip(name);
        let bytes = match plain.and_then(|(folder, name)| folder.read(name, LARGEST_FILE)) {
            Some(bytes) => bytes,
            // It lies elsewhere or behind a symlink, or this finds what is wrong with it.
            None => {
                let path = inside(&self.folder, &entry.file)?;
                fs::read_bytes(&path, LARGEST_FILE).map_err(unreadable(&path))?
            }
        };
        let document: Document = parse(Path::new(&*entry.file), &bytes)?;
        let is_listed = document.id == entry.id && document.version == entry.version;
        if !is_listed || version_of(document.content.as_bytes()) != entry.version {
            let (file, id) = (&entry.file, &entry.id);
            return Err(damaged(format_args!(
                "{file} is not the `{id}` that was built"
            )));
        }
        Ok(document)
    }

    /// Reads every document, holding one at a time on each thread.
    pub fn map_documents<T: Send>(&self, work: impl Fn(Document) -> T + Sync) -> Result<Vec<T>> {
        let read = |entry: &Entry<'_>| self.document(entry).map(&work);
        (parallel::map(&self.manifest.documents, read).into_iter()).collect()
    }
}

pub(super) fn confine(folder: &Path) -> Result<Confined> {
    let folder = std::path::absolute(folder).map_err(cannot("open", folder))?;
    Confined::new(&folder).map_err(|error| Code::Io.marks(error))
}

/// Returns the real path of a file that a manifest names.
pub(super) fn inside(folder: &Confined, file: &str) -> Result<PathBuf> {
    let is_plain = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    if !Path::new(file).components().all(is_plain) || file.contains('\0') {
        return Err(damaged(format_args!("{file} lies outside the cache")));
    }
    folder.resolve(file).map_err(|error| {
        let path = folder.root().join(file);
        match path.symlink_metadata() {
            Ok(_) => damaged(error),
            Err(cause) => unreadable(&path)(cause),
        }
    })
}

pub(super) fn parse<'a, T: Deserialize<'a>>(path: &Path, bytes: &'a [u8]) -> Result<T> {
    let fault = |why: &dyn std::fmt::Display| damaged(format_args!("{}: {why}", path.display()));
    let text = simdutf8::basic::from_utf8(bytes).map_err(|error| fault(&error))?;
    // serde's own message can quote content, which inspecting must not reveal.
    serde_json::from_str(text).map_err(|error| {
        let (line, column) = (error.line(), error.column());
        fault(&format_args!("malformed at line {line}, column {column}"))
    })
}

/// Sums the document files that are there.
pub(super) fn size_of_documents(folder: &Path, manifest: &Manifest<'_>) -> Result<u64> {
    let folder = confine(folder)?;
    let size = |entry: &Entry<'_>| Some(inside(&folder, &entry.file).ok()?.metadata().ok()?.len());
    Ok(manifest.documents.iter().filter_map(size).sum())
}

pub(super) fn size_of_top_files(folder: &Path) -> Result<u64> {
    let size = |entry: std::io::Result<std::fs::DirEntry>| {
        let metadata = entry?.metadata()?;
        Ok(if metadata.is_file() {
            metadata.len()
        } else {
            0
        })
    };
    (folder.read_dir())
        .and_then(|entries| entries.map(size).sum())
        .map_err(cannot("read", folder))
}
