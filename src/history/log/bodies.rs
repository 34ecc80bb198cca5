//! The files that hold the packed bodies of long readings, one for each such session.
//!
//! SQLite writes each byte twice, and rewrites them all to erase a session. A file only grows, and
//! is on the disk before the store refers to it, so a crash leaves at most some unused bytes.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};

use rusqlite::Connection;

use crate::error::{IoContext, Result};
use crate::fs::{self, Audience};
use crate::platform;
use crate::store::{self, damaged};

pub struct BodyFiles {
    folder: PathBuf,
}

impl BodyFiles {
    /// A store that was moved away keeps its files, which the next one never touches.
    pub fn of(data_dir: &Path, database: &Connection) -> Result<Self> {
        let name = format!("bodies/{:016x}", store::identity(database)?);
        let folder = data_dir.join(name);
        Ok(Self { folder })
    }

    fn path(&self, session: i64) -> PathBuf {
        self.folder.join(session.to_string())
    }

    /// Returns where the first of the parts starts. The caller holds the session's lock.
    pub(super) fn append<'a>(
        &self,
        session: i64,
        mut parts: impl Iterator<Item = &'a [u8]>,
    ) -> Result<u64> {
        fs::create_folder(&self.folder, Audience::Owner)?;
        let path = self.path(session);
        let mut append = || {
            let mut file = platform::private_files().open(&path)?;
            let start = file.seek(SeekFrom::End(0))?;
            parts.try_for_each(|part| file.write_all(part))?;
            file.sync_data()?;
            if start == 0 {
                (self.folder.ancestors().take(3)).try_for_each(platform::sync_folder)?;
            }
            io::Result::Ok(start)
        };
        append().or_cannot("write", &path)
    }

    pub(super) fn read(&self, session: i64, place: Range<u64>) -> Result<Vec<u8>> {
        let path = self.path(session);
        let read = || {
            let mut file = File::open(&path)?;
            file.seek(SeekFrom::Start(place.start))?;
            let length = place.end.saturating_sub(place.start);
            let mut packed = Vec::with_capacity(length.min(1 << 20) as usize);
            file.take(length).read_to_end(&mut packed)?;
            io::Result::Ok(packed)
        };
        read().map_err(|error| damaged(format!("{}: {error}", path.display())))
    }

    /// Fails if a file is missing, or shorter than the store says.
    pub fn check(&self, database: &Connection, sessions: RangeInclusive<i64>) -> Result<()> {
        let ends = "SELECT session, max(file_end) FROM batches \
            WHERE session BETWEEN ? AND ? AND file_end > 0 GROUP BY session";
        let mut select = database.prepare(ends)?;
        for row in select.query_map(sessions.into_inner(), |row| <(i64, i64)>::try_from(row))? {
            let (session, end) = row?;
            let path = self.path(session);
            if !path
                .metadata()
                .is_ok_and(|it| it.len() >= end.cast_unsigned())
            {
                return Err(damaged(format!(
                    "{} is missing or cut short",
                    path.display()
                )));
            }
        }
        Ok(())
    }

    /// Lists the folders of stores that were moved away or deleted.
    pub fn of_other_stores(&self) -> impl Iterator<Item = PathBuf> {
        let entries = self.folder.parent().and_then(|all| all.read_dir().ok());
        let folders = entries
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        folders.filter(|folder| *folder != self.folder && folder.is_dir())
    }

    /// Deletes the files of the sessions that are gone.
    pub(in crate::history) fn sweep(&self, database: &Connection) -> Result<()> {
        let entries = fs::if_exists(self.folder.read_dir()).or_cannot("read", &self.folder)?;
        let mut session = database.prepare("SELECT 1 FROM sessions WHERE key = ?")?;
        for entry in entries.into_iter().flatten().flatten() {
            if !session.exists([entry.file_name().to_string_lossy()])? {
                let path = entry.path();
                fs::if_exists(std::fs::remove_file(&path)).or_cannot("delete", &path)?;
            }
        }
        Ok(())
    }
}
