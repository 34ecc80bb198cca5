//! The digests of all session files. It is disposable: what is stale is read again.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;

use super::digest::Digest;
use super::slots::{LARGEST_FILE, Node, Slots};
use super::{Location, Notebook, index, legacy, session_file};
use crate::error::{Error, IoContext, Result};
use crate::fs::{self, Lock};
use crate::redact::Fingerprint;

pub const VERSION: u8 = 2;

/// How long a writer waits for the lock.
pub const PATIENCE: Duration = Duration::from_secs(5);
/// How long a reader waits for it to make a repair last, before it makes do with one in memory.
const READERS_PATIENCE: Duration = Duration::from_millis(20);

#[derive(Debug, Default, Deserialize)]
pub struct Catalog {
    version: u8,
    /// The index as cb last left it. `None` while a write is under way, and so after a crash.
    index_stamp: Option<u64>,
    entries: u64,
    /// By session id.
    pub files: BTreeMap<String, Digest>,
    /// The sessions whose files are past the size limit or cannot be read, each with the reason.
    #[serde(skip)]
    pub unreadable: BTreeMap<String, Error>,
}

type Files = Vec<(String, Metadata)>;

impl Catalog {
    pub fn secrets(&self) -> Vec<Fingerprint> {
        let secrets = self.files.values().flat_map(|digest| &digest.secrets);
        secrets.cloned().collect()
    }

    /// Returns the store as it is now, and repairs the index if it is behind.
    pub fn current(notebook: &Notebook) -> Result<Arc<Self>> {
        let location = &notebook.location;
        let files = session_files(location)?;
        let last = location.kept().read.take();
        let still_true =
            last.filter(|last| last.unreadable.is_empty() && last.is_whole(notebook, &files));
        let catalog = match still_true {
            Some(catalog) => catalog,
            None => Arc::new(Self::load(notebook, files)?),
        };
        location.kept().read = Some(catalog.clone());
        Ok(catalog)
    }

    fn load(notebook: &Notebook, files: Files) -> Result<Self> {
        let location = &notebook.location;
        if files.is_empty() && legacy::is_present(location) {
            let _lock = Lock::acquire(&location.lock(), PATIENCE)?;
            return Self::repaired(notebook);
        }
        let mut catalog = Self::saved(location);
        if catalog.is_whole(notebook, &files) {
            return Ok(catalog);
        }
        let is_unused = files.is_empty() && catalog.files.is_empty();
        // A store that cannot be written to can still be read.
        if !is_unused
            && !catalog.describes(notebook, &files)
            && let Ok(Some(_lock)) = Lock::try_acquire(&location.lock(), READERS_PATIENCE)
        {
            return Self::repaired(notebook);
        }
        catalog.refresh(notebook, files);
        Ok(catalog)
    }

    /// Brings the catalog and the index up to date. The caller holds the lock.
    pub fn repaired(notebook: &Notebook) -> Result<Self> {
        let location = &notebook.location;
        let mut files = session_files(location)?;
        if files.is_empty() && legacy::is_present(location) {
            legacy::split(notebook)?;
            files = session_files(location)?;
        }
        let mut catalog = Self::saved(location);
        let is_current = catalog.describes(notebook, &files);
        catalog.refresh(notebook, files);
        if !is_current && let Err(error) = catalog.save(location) {
            notebook.context.warn(error.message);
        }
        Ok(catalog)
    }

    fn saved(location: &Location) -> Self {
        let read = || {
            let bytes = fs::read_bytes(&location.catalog(), LARGEST_FILE).ok()?;
            serde_json::from_str::<Self>(simdutf8::basic::from_utf8(&bytes).ok()?).ok()
        };
        read()
            .filter(|saved| saved.version == VERSION)
            .unwrap_or_default()
    }

    /// Tells whether there is nothing to repair, and no file to leave out.
    fn is_whole(&self, notebook: &Notebook, files: &Files) -> bool {
        let fits =
            |(_, metadata): &(String, Metadata)| metadata.len() <= notebook.limits.file_bytes;
        !files.is_empty() && files.iter().all(fits) && self.describes(notebook, files)
    }

    /// Tells whether there is nothing to repair.
    fn describes(&self, notebook: &Notebook, files: &Files) -> bool {
        if !is_as_left(&notebook.location, self.index_stamp) {
            return false;
        }
        let mut known = 0;
        for (id, metadata) in files {
            if self
                .files
                .get(id)
                .is_some_and(|digest| digest.stamp == fs::stamp(metadata))
            {
                known += 1;
            } else if metadata.len() <= notebook.limits.file_bytes {
                return false;
            }
        }
        known == self.files.len()
    }

    /// Reads what is new. Entries are numbered in the order in which their files were written.
    fn refresh(&mut self, notebook: &Notebook, files: Files) {
        let mut known = std::mem::take(&mut self.files);
        let (mut kept, mut changed) = (Vec::with_capacity(files.len()), Vec::new());
        for (id, metadata) in files {
            let digest = known.remove(&id).unwrap_or_default();
            let is_oversized = metadata.len() > notebook.limits.file_bytes;
            if is_oversized {
                self.unreadable
                    .insert(id.clone(), notebook.oversized(&id, "is"));
            }
            if digest.stamp == fs::stamp(&metadata) {
                kept.push((id, digest));
            } else if !is_oversized {
                let has_grown =
                    digest.has_grown_to(&notebook.location.session_file(&id), metadata.len());
                changed.push((
                    id,
                    metadata,
                    if has_grown { digest } else { Digest::default() },
                ));
            }
        }
        let digests = kept
            .iter()
            .map(|file| &file.1)
            .chain(changed.iter().map(|file| &file.2));
        self.entries = digests.map(Digest::entries).sum();
        changed.sort_by_cached_key(|(id, metadata, _)| (metadata.modified().ok(), id.clone()));
        for (id, metadata, mut digest) in changed {
            let path = notebook.location.session_file(&id);
            digest.stamp = fs::stamp(&metadata);
            match digest.read_on(&path, metadata.len(), &mut self.entries) {
                Ok(()) => kept.push((id, digest)),
                Err(error) => drop(self.unreadable.insert(id, Error::io("read", &path, &error))),
            }
        }
        self.files = kept.into_iter().collect();
    }

    fn save(&mut self, location: &Location) -> Result<()> {
        let index_stamp = index::build(location, &self.files, self.entries).save()?;
        self.index_stamp = Some(index_stamp);
        let files = self
            .files
            .iter()
            .map(|(id, digest)| (id.as_str(), Node::slot(digest)));
        let members = vec![
            ("version", Node::slot(&VERSION)),
            ("index_stamp", Node::slot(&index_stamp)),
            ("entries", Node::slot(&self.entries)),
            ("files", Node::Section(files.collect())),
        ];
        Slots::create(location.catalog(), members).save().map(drop)
    }

    pub fn entries(&self) -> u64 {
        self.entries
    }
}

/// Tells whether the index is still the file that cb last wrote.
pub fn is_as_left(location: &Location, index_stamp: Option<u64>) -> bool {
    let index = location.index().metadata();
    index.is_ok_and(|index| Some(fs::stamp(&index)) == index_stamp)
}

fn session_files(location: &Location) -> Result<Files> {
    let folder = location.sessions();
    let listing = fs::if_exists(folder.read_dir()).or_cannot("read", &folder)?;
    let files = listing.into_iter().flatten().flatten().filter_map(|file| {
        let id = session_file::id_of(&file.file_name())?;
        let metadata = match file.metadata().ok()? {
            link if link.is_symlink() => file.path().metadata().ok()?,
            metadata => metadata,
        };
        metadata.is_file().then_some((id, metadata))
    });
    Ok(files.collect())
}

impl Notebook<'_> {
    /// Says that a session's file "is" or "would be" too large.
    pub(super) fn oversized(&self, id: &str, verb: &str) -> Error {
        let (path, limit) = (self.location.session_file(id), self.limits.file_bytes);
        Error::new(
            format!(
                "{} {verb} larger than the limit of {limit} bytes",
                path.display()
            ),
            "use another session, or raise MCP_SHARED_CONTEXT_MAX_CONTEXT_FILE_BYTES",
        )
    }
}
