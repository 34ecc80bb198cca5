//! Erases sessions from the store, and from the disk under it.

use super::{Appender, History, Session};
use crate::error::{Error, IoContext, Result};
use crate::fs;

impl History<'_> {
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
                Ok(database.execute("DELETE FROM sessions WHERE key = ?", [session.key])?)
            })?;
        }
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
