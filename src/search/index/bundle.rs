//! A segment's file: one tantivy segment and cb's tables about it, bundled, and named by its hash.
//!
//! One file appears and disappears atomically, so the folder needs no manifest and no write lock.

use std::fs::Metadata;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tantivy::Directory;
use tantivy::directory::error::{DeleteError, OpenReadError, OpenWriteError};
use tantivy::directory::{
    CompositeFile, CompositeWrite, FileHandle, FileSlice, MmapDirectory, OwnedBytes, WatchCallback,
    WatchHandle, WritePtr,
};
use tantivy::schema::Field;
use xxhash_rust::xxh3::xxh3_64;

/// Ends the name of every file that this build can use. A release may mask or cut differently.
pub const SUFFIX: &str = concat!(".", env!("CARGO_PKG_VERSION"), "-4.segment");
pub const DRAFT_PREFIX: &str = ".draft-";

/// Files from this size on are synced. Smaller ones are quicker to verify on every opening.
const SYNCED_FROM: usize = 512 * 1024;

/// The members, by their extension: tantivy's, then cb's.
const MEMBERS: [&str; 11] = [
    "json",
    "term",
    "idx",
    "pos",
    "fast",
    "fieldnorm",
    "store",
    "parts",
    "lengths",
    "places",
    "words",
];

fn slot(extension: &str) -> Option<Field> {
    let place = MEMBERS.iter().position(|member| *member == extension)?;
    Some(Field::from_field_id(place as u32))
}

/// The modification time of a file that was synced and not touched since, and so needs no check.
fn seal() -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000)
}

fn name_of(bytes: &[u8]) -> String {
    format!("{:016x}{SUFFIX}", xxh3_64(bytes))
}

#[derive(Debug, Clone)]
pub struct Bundle {
    members: CompositeFile,
}

impl Bundle {
    /// Writes members, each under its extension, and returns the new file's path and contents.
    pub fn save(folder: &Path, members: Vec<(&str, Vec<u8>)>) -> io::Result<(PathBuf, FileSlice)> {
        let size: usize = members.iter().map(|(_, bytes)| bytes.len()).sum();
        let mut bytes = Vec::with_capacity(size + 1024);
        let mut composite = CompositeWrite::wrap(&mut bytes);
        for (extension, member) in members {
            let slot = slot(extension).ok_or(io::ErrorKind::InvalidInput)?;
            composite.for_field(slot).write_all(&member)?;
        }
        composite.close()?;

        let mut draft = (tempfile::Builder::new().prefix(DRAFT_PREFIX)).tempfile_in(folder)?;
        draft.write_all(&bytes)?;
        if bytes.len() >= SYNCED_FROM {
            draft.as_file().sync_data()?;
            draft.as_file().set_modified(seal())?;
        }
        let path = folder.join(name_of(&bytes));
        let saved = draft.persist(&path).map_err(io::Error::from);
        // Another process may have tidied the file away already.
        let file = crate::fs::if_exists(saved.and_then(|_| map(&path)))?;
        Ok((path, file.unwrap_or_else(|| bytes.into())))
    }

    /// Maps a file, after checking it against its name unless it is sealed.
    pub fn verified(path: &Path, metadata: &Metadata) -> io::Result<FileSlice> {
        let file = map(path)?;
        if metadata.modified()? != seal() && !path.ends_with(name_of(&file.read_bytes()?)) {
            return Err(io::ErrorKind::InvalidData.into());
        }
        Ok(file)
    }

    pub fn of(file: &FileSlice) -> io::Result<Self> {
        Ok(Self {
            members: CompositeFile::open(file)?,
        })
    }

    pub fn table(&self, extension: &str) -> io::Result<OwnedBytes> {
        let member = slot(extension).and_then(|slot| self.members.open_read(slot));
        member.ok_or(io::ErrorKind::InvalidData)?.read_bytes()
    }

    fn member(&self, path: &Path) -> Result<OwnedBytes, OpenReadError> {
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        let is_listing = path == Path::new(".managed.json");
        (self.table(&extension).ok().filter(|_| !is_listing))
            .ok_or_else(|| OpenReadError::FileDoesNotExist(path.to_owned()))
    }
}

fn map(path: &Path) -> io::Result<FileSlice> {
    let folder = MmapDirectory::open(path.parent().unwrap_or(path)).map_err(io::Error::other)?;
    folder.open_read(path).map_err(|error| match error {
        OpenReadError::FileDoesNotExist(_) => io::ErrorKind::NotFound.into(),
        error => io::Error::other(error),
    })
}

fn read_only() -> io::Error {
    io::ErrorKind::ReadOnlyFilesystem.into()
}

impl Directory for Bundle {
    fn get_file_handle(&self, path: &Path) -> Result<Arc<dyn FileHandle>, OpenReadError> {
        Ok(Arc::new(self.member(path)?))
    }

    fn exists(&self, path: &Path) -> Result<bool, OpenReadError> {
        Ok(self.member(path).is_ok())
    }

    fn atomic_read(&self, path: &Path) -> Result<Vec<u8>, OpenReadError> {
        Ok(self.member(path)?.to_vec())
    }

    fn open_write(&self, path: &Path) -> Result<WritePtr, OpenWriteError> {
        Err(OpenWriteError::wrap_io_error(read_only(), path.to_owned()))
    }

    fn atomic_write(&self, _: &Path, _: &[u8]) -> io::Result<()> {
        Err(read_only())
    }

    fn delete(&self, path: &Path) -> Result<(), DeleteError> {
        Err(DeleteError::IoError {
            io_error: Arc::new(read_only()),
            filepath: path.to_owned(),
        })
    }

    fn sync_directory(&self) -> io::Result<()> {
        Ok(())
    }

    fn watch(&self, _: WatchCallback) -> tantivy::Result<WatchHandle> {
        Ok(WatchHandle::empty())
    }
}
