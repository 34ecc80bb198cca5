//! Writes sealed batches to the store. In a long reading another thread does, while the reader parses on.

use std::collections::BTreeSet;
use std::mem::replace;
use std::sync::mpsc::{self, SyncSender};
use std::thread::JoinHandle;

use rusqlite::{Connection, params};

use super::batch::Sealed;
use super::{BodyFiles, secrets};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::parallel;
use crate::redact::Fingerprint;
use crate::store::damaged;

/// What one transaction adds to a session's log.
pub struct Commit {
    pub session: i64,
    pub batches: Vec<Sealed>,
    /// Secrets that were in no stored text.
    pub withheld_secrets: Vec<Fingerprint>,
    /// The number of the session's last event.
    pub count: u64,
}

impl Commit {
    /// Stores the bodies too, unless they lie in the session's file from a place on.
    pub fn write(&self, database: &Connection, mut in_file: Option<u64>) -> Result<()> {
        let mut insert =
            database.prepare_cached("INSERT INTO batches VALUES (?, ?, ?, ?, ?, ?, ?, ?)")?;
        let mut void = database.prepare_cached(
            "INSERT INTO voided VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET last = max(last, ?3)",
        )?;
        for batch in &self.batches {
            let origin = serde_json::to_string(&*batch.origin).map_err(damaged)?;
            let first = batch.first.cast_signed();
            let (start, end, bodies) = match &mut in_file {
                Some(at) => (replace(at, *at + batch.bodies.len() as u64), *at, &[][..]),
                None => (0, 0, &*batch.bodies),
            };
            let [start, end] = [start, end].map(u64::cast_signed);
            insert.execute(params![
                self.session,
                first,
                origin,
                start,
                end,
                batch.ledger,
                batch.events,
                bodies
            ])?;
            for range in &batch.voided {
                void.execute([
                    self.session,
                    range.start().cast_signed(),
                    range.end().cast_signed(),
                ])?;
            }
        }
        let stored = self.batches.iter().flat_map(|batch| &batch.secrets);
        let found: BTreeSet<_> = stored.chain(&self.withheld_secrets).collect();
        secrets::add(database, self.session, found)?;
        if let Some(batch) = self.batches.first() {
            let grow = "UPDATE sessions SET event_count = ? WHERE key = ? AND event_count + 1 = ?";
            let values = [
                self.count.cast_signed(),
                self.session,
                batch.first.cast_signed(),
            ];
            if database.prepare_cached(grow)?.execute(values)? == 0 {
                let message = "an earlier part of the session could not be stored";
                return Err(Error::new(message, "try again"));
            }
        }
        Ok(())
    }
}

/// Writes commits in their order, with their bodies in the session's file. It stops at a failure.
#[derive(Default)]
pub struct Committer(Option<(SyncSender<Commit>, JoinHandle<Result<()>>)>);

impl Committer {
    pub fn submit(&mut self, context: &Context, commit: Commit) -> Result<()> {
        let (queue, _) = match &self.0 {
            Some(running) => running,
            None => {
                let own = context.open_store()?;
                let files = BodyFiles::of(context.data_dir()?, &own)?;
                // New bytes would take the place of lost ones.
                files.check(&own, commit.session..=commit.session)?;
                let (queue, commits) = mpsc::sync_channel::<Commit>(1);
                let write = move |commit: Commit| {
                    let bodies = commit.batches.iter().map(|batch| &*batch.bodies);
                    let start = files.append(commit.session, bodies)?;
                    own.write(|database| commit.write(database, Some(start)))
                };
                let thread = std::thread::spawn(move || commits.into_iter().try_for_each(write));
                self.0.insert((queue, thread))
            }
        };
        queue.send(commit).or_else(|_| self.finish())
    }

    pub fn is_running(&self) -> bool {
        self.0.is_some()
    }

    /// Waits until all is written.
    pub fn finish(&mut self) -> Result<()> {
        self.0.take().map_or(Ok(()), |(queue, thread)| {
            drop(queue);
            parallel::or_resume_panic(thread.join())
        })
    }
}

impl Drop for Committer {
    /// Nothing may be written once the session's lock is free.
    fn drop(&mut self) {
        // What is not written is read again.
        let _ = self.finish();
    }
}
