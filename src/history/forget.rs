//! Erases sessions from the store, and from the disk under it.

use super::{Appender, BodyFiles, History, NOTES, Session};
use crate::error::{Error, IoContext, Result};
use crate::fs;

impl History<'_> {
    /// Refuses notes that are still on file. Their tools would go on showing them.
    pub fn check_forgettable(&self, session: &Session) -> Result<()> {
        if session.agent != NOTES {
            return Ok(());
        }
        let threads = self.threads(session)?;
        let notes = threads.iter().filter(|thread| thread.agent == NOTES);
        let sources = notes.filter_map(|thread| self.source_of(thread));
        let mut files = sources.flat_map(|(_, source)| &source.paths);
        match files.next() {
            None => Ok(()),
            Some(file) => Err(Error::new(
                format!("the notes of {} are kept in {}", session.id, file.display()),
                "delete them there first; `cb forget` then erases cb's own copy",
            )),
        }
    }

    pub(super) fn sweep_bodies(&self) -> Result<()> {
        BodyFiles::of(self.context.data_dir()?, &self.store)?.sweep(&self.store)
    }

    /// Deletes sessions. Their ids stay behind, so that the agents' files are not read back in.
    pub fn forget(&self, sessions: &[Session]) -> Result<()> {
        self.store.pragma_update(None, "secure_delete", true)?;
        for session in sessions {
            let _lock = Appender::lock(self, session)?;
            let saved = self.saved_handoffs(session)?;
            fs::if_exists(std::fs::remove_dir_all(&saved)).or_cannot("delete", &saved)?;
            self.store.write(|database| {
                database.execute(
                    "UPDATE threads SET problem = NULL WHERE session = ?",
                    [session.key],
                )?;
                // A branch's name is used again, so later notes under it must be read.
                for table in ["threads", "links"] {
                    let unlink = format!("DELETE FROM {table} WHERE session = ? AND agent = ?");
                    database.execute(&unlink, (session.key, NOTES))?;
                }
                let unused = "DELETE FROM note_secrets WHERE NOT EXISTS (SELECT 1 FROM threads WHERE agent = ?)";
                database.execute(unused, [NOTES])?;
                Ok(database.execute("DELETE FROM sessions WHERE key = ?", [session.key])?)
            })?;
        }
        self.sweep_bodies()?;
        // Earlier versions of a row linger in free pages and in the write-ahead log.
        self.store.execute_batch("VACUUM")?;
        let is_blocked: bool =
            self.store
                .query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
        if is_blocked {
            return Err(Error::new(
                "the sessions are deleted, but another process keeps their text in the store's write-ahead log",
                "end the other cb processes; the log is erased when the last one closes",
            ));
        }
        Ok(())
    }
}
