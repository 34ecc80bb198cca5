//! Appending an entry, at a cost that does not depend on how many there are.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use jiff::Timestamp;

use super::catalog::{self, Catalog, PATIENCE};
use super::digest::Digest;
use super::slots::Slots;
use super::{Draft, Entry, Location, Notebook, index};
use crate::error::{IoContext, Result};
use crate::fs::{self, Audience, Lock};
use crate::platform;

impl Notebook<'_> {
    /// Checks and stores an entry. Once this returns it, it survives the death of any process.
    pub fn append(&self, draft: Draft) -> Result<Entry> {
        let mut entry = draft.checked(self)?;
        let id = entry.session().to_owned();
        let path = self.location.session_file(&id);

        let _lock = Lock::acquire(&self.location.lock(), PATIENCE)?;
        let mut update = Update::begin(&self.location, &id);
        let number = match &update {
            Some(update) => update.entries,
            None => {
                let entries = Catalog::repaired(self)?.entries();
                fs::create_folder(&self.location.sessions(), Audience::Owner)?;
                update = Update::begin(&self.location, &id);
                entries
            }
        };
        let now = self.context.env.now();
        entry.ts = Timestamp::from_millisecond(now.as_millisecond()).unwrap_or(now);
        entry.file_index = Some(number);
        let mut line = serde_json::to_vec(&entry).expect("an entry has only strings for keys");
        line.push(b'\n');
        entry.file_index = None;

        let length = path.metadata().map_or(0, |file| file.len());
        // After a torn line, the new one must start on a line of its own.
        let is_torn = length > 0 && !ends_a_line(&path).or_cannot("read", &path)?;
        if is_torn {
            line.insert(0, b'\n');
        }
        if length + line.len() as u64 > self.limits.file_bytes {
            return Err(self.oversized(&id, "would be"));
        }
        let update = update.filter(|_| !is_torn).and_then(Update::announce);
        let stamp = add_to(&path, length, &line).or_cannot("write", &path)?;

        // The entry is stored, so nothing that fails from here on may say otherwise.
        let updated = update.and_then(|update| update.finish(&self.location, &entry, &line, stamp));
        if updated.is_none()
            && let Err(error) = Catalog::repaired(self)
        {
            self.context.warn(error.message);
        }
        Ok(entry)
    }
}

/// A change to one session's lines in the catalog and the index.
///
/// Any step gives `None` if those are not as cb left them, and a repair then does the work.
struct Update {
    catalog: Slots,
    kept_index: Option<Slots>,
    digest: Digest,
    entries: u64,
}

impl Update {
    fn begin(location: &Location, id: &str) -> Option<Self> {
        let (kept_catalog, kept_index) = location.kept().written.take().unzip();
        let mut catalog = Slots::open(location.catalog(), kept_catalog)?;
        let digest: Option<Digest> = catalog.get(&["files"], id);
        let file = location.session_file(id).metadata().ok();
        let is_current = catalog.get(&[], "version") == Some(catalog::VERSION)
            && catalog::is_as_left(location, catalog.get(&[], "index_stamp"))
            && digest.as_ref().map(|digest| digest.stamp) == file.as_ref().map(fs::stamp)
            && (file.is_some() || location.sessions().is_dir());
        is_current.then_some(Self {
            entries: catalog.get(&[], "entries")?,
            digest: digest.unwrap_or_default(),
            catalog,
            kept_index,
        })
    }

    /// Leaves word that a write is under way, for the next process to find if this one dies.
    fn announce(mut self) -> Option<Self> {
        self.catalog.put(&[], "index_stamp", &None::<u64>)?;
        self.catalog.patch().ok()?;
        Some(self)
    }

    fn finish(mut self, location: &Location, entry: &Entry, line: &[u8], stamp: u64) -> Option<()> {
        self.digest.add_line(line, &mut self.entries);
        self.digest.stamp = stamp;
        let id = entry.session();
        let mut index = index::update(
            self.kept_index,
            location,
            &entry.project,
            id,
            &self.digest,
            self.entries,
        )?;
        let index_stamp = index.save().ok()?;
        self.catalog.put(&["files"], id, &self.digest)?;
        self.catalog.put(&[], "entries", &self.entries)?;
        self.catalog.put(&[], "index_stamp", &index_stamp)?;
        self.catalog.patch().ok()?;
        location.kept().written = Some((self.catalog, index));
        Some(())
    }
}

fn ends_a_line(path: &Path) -> io::Result<bool> {
    let (mut file, mut last) = (File::open(path)?, [0]);
    file.seek(SeekFrom::End(-1))?;
    file.read_exact(&mut last)?;
    Ok(last == *b"\n")
}

/// Appends to a file of `length` bytes, and returns its new stamp.
fn add_to(path: &Path, length: u64, line: &[u8]) -> io::Result<u64> {
    let mut file = platform::private_files().append(true).open(path)?;
    // A full disk takes part of a line. If that cannot be undone, readers report the part.
    file.write_all(line)
        .inspect_err(|_| drop(file.set_len(length)))?;
    Ok(fs::stamp(&file.metadata()?))
}
