//! Moves the write-ahead log into the database on another thread, so that a long write does not
//! stop to wait for the disk.

use std::path::PathBuf;
use std::thread::JoinHandle;

use rusqlite::Connection;

use super::Store;
use crate::error::Result;

/// The sizes of the log, in pages, at which SQLite checkpoints in the writer's own time.
const USUAL_PAGES: u32 = 1_000;
const PAGES_IF_BEHIND: u32 = 4_000;

pub struct Checkpointer<'a> {
    store: &'a Store,
    running: Option<JoinHandle<()>>,
}

impl<'a> Checkpointer<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self {
            store,
            running: None,
        }
    }

    /// Starts a checkpoint, unless one is running.
    pub fn nudge(&mut self) -> Result<()> {
        match &self.running {
            Some(running) if !running.is_finished() => return Ok(()),
            Some(_) => {}
            None => self
                .store
                .pragma_update(None, "wal_autocheckpoint", PAGES_IF_BEHIND)?,
        }
        self.start();
        Ok(())
    }

    /// Has the end of a long write moved too, beside the caller's next work.
    pub fn finish(&mut self) {
        if self.running.is_some() {
            self.start();
        }
    }

    fn start(&mut self) {
        let (earlier, path) = (self.running.take(), self.store.path().map(PathBuf::from));
        self.running = path.map(|path| {
            // If this fails, the writer's own checkpoint does the work and reports the cause.
            std::thread::spawn(move || {
                drop(earlier.map(JoinHandle::join));
                drop(Connection::open(path).and_then(|own| {
                    own.execute_batch(
                        "SELECT count(*) FROM sqlite_schema; PRAGMA wal_checkpoint(PASSIVE)",
                    )
                }))
            })
        });
    }
}

impl Drop for Checkpointer<'_> {
    /// A checkpoint that is still running is left to finish beside the caller's next work.
    fn drop(&mut self) {
        if self.running.is_some() {
            // Failing here only leaves the log free to grow larger.
            let _ = self
                .store
                .pragma_update(None, "wal_autocheckpoint", USUAL_PAGES);
        }
    }
}
