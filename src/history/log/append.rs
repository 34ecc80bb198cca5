//! The only writer of the log. It numbers events, drops repeats, and commits as it goes.
//!
//! A kill loses nothing: what was committed is recognised when it is read again.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::Connection;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::Voided;
use super::batch::{Open, Stored};
use super::commit::{Commit, Committer};
use super::ledger::{Choice, Entry, Ledger, ThreadIndex};
use super::sealer::Sealer;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::event::{Origin, Payload, Sensitivity};
use crate::fs::Lock;
use crate::history::session::from_millis;
use crate::history::{CB, History, Session};
use crate::redact::{self, Fingerprint};
use crate::store::{Store, damaged};

/// Long enough for another process to read the largest session.
const PATIENCE: Duration = Duration::from_secs(300);
/// Keeps each transaction to a few milliseconds, so that other writers get their turn.
const BATCHES_PER_COMMIT: usize = 24;

/// An event before it has a number.
#[derive(Debug, Clone)]
pub struct Draft<'a> {
    pub id: &'a str,
    pub time: Timestamp,
    pub payload: Payload,
    pub body: &'a str,
    /// Whether an excluded path's contents were taken out of it.
    pub is_excluded: bool,
}

pub struct Appender<'a> {
    context: &'a Context,
    store: &'a Store,
    session: i64,
    /// It is dropped before the lock.
    committer: Committer,
    _lock: Lock,
    ledger: Ledger,
    origin: Arc<Origin>,
    thread: ThreadIndex,
    open: Option<Open>,
    sealer: Sealer,
    /// Secrets that were in no stored text.
    withheld_secrets: Vec<Fingerprint>,
    /// The numbers of the last event that was added, and of the last that was committed.
    added: u64,
    committed: u64,
    json: Vec<u8>,
}

impl<'a> Appender<'a> {
    pub(in crate::history) fn open(history: &'a History<'_>, session: &Session) -> Result<Self> {
        let lock = Self::lock(history, session)?;
        let count = history.reload(session)?.event_count;
        let mut ledger = load_ledger(&history.store, session.key)?;
        let imported_at = history.context.env.now();
        let origin = Origin {
            agent: CB.into(),
            thread: String::new(),
            is_subagent: false,
            path: None,
            imported_at,
        };
        Ok(Self {
            context: history.context,
            store: &history.store,
            session: session.key,
            committer: Committer::default(),
            _lock: lock,
            thread: ledger.thread(&origin.agent, &origin.thread),
            ledger,
            origin: origin.into(),
            open: None,
            sealer: Sealer::new(history.is_patient),
            withheld_secrets: Vec::new(),
            added: count,
            committed: count,
            json: Vec::new(),
        })
    }

    pub(in crate::history) fn lock(history: &History<'_>, session: &Session) -> Result<Lock> {
        let name = format!("locks/session-{}", session.key);
        Lock::acquire(&history.context.data_dir()?.join(name), PATIENCE)
    }

    /// Makes what follows come from another thread. At first, events are cb's own.
    pub fn switch_to(&mut self, origin: Origin) -> Result<()> {
        self.close_batch()?;
        self.thread = self.ledger.thread(&origin.agent, &origin.thread);
        self.origin = origin.into();
        Ok(())
    }

    /// Returns the number of the last event.
    pub fn count(&self) -> u64 {
        self.added
    }

    /// Adds an event of cb's own, and returns its number.
    pub fn add(&mut self, payload: Payload, body: &str) -> Result<u64> {
        // With the time in it, the id stays unique when logs from two machines are merged.
        let id = format!(
            "{CB}:{}:{}",
            self.added + 1,
            self.origin.imported_at.as_millisecond()
        );
        self.push(Draft {
            id: &id,
            time: self.origin.imported_at,
            payload,
            body,
            is_excluded: false,
        })?;
        Ok(self.added)
    }

    /// Adds an event, unless the log has ever held this version of it.
    pub fn push(&mut self, draft: Draft<'_>) -> Result<()> {
        let entry = self.entry_for(&draft)?;
        if self.ledger.has_seen(entry) {
            Ok(())
        } else {
            self.append(draft, entry)
        }
    }

    /// Adds an event, unless this version of it is in force. One that was undone comes back.
    pub(in crate::history) fn restate(&mut self, draft: Draft<'_>) -> Result<()> {
        let entry = self.entry_for(&draft)?;
        if self.ledger.confirm(self.thread, entry) {
            Ok(())
        } else {
            self.append(draft, entry)
        }
    }

    /// Retracts records of the current thread, and returns when the first of them happened.
    pub(in crate::history) fn retract(
        &mut self,
        id: &str,
        time: Timestamp,
        choice: Choice<'_>,
    ) -> Result<Option<Timestamp>> {
        let entry = Entry {
            key: Entry::key_of(id),
            digest: Entry::NO_DIGEST,
            time: time.as_millisecond(),
        };
        // Read again, a rewind would also take the turns that followed it.
        if self.ledger.has_seen(entry) {
            return Ok(None);
        }
        let Some((numbers, earliest)) = self.ledger.retract(self.thread, choice) else {
            return Ok(None);
        };
        self.append(
            Draft {
                id,
                time,
                payload: Payload::retraction(numbers),
                body: "",
                is_excluded: false,
            },
            entry,
        )?;
        Ok(Some(from_millis(earliest)))
    }

    /// Adds an event exactly as another log has it, and returns its number.
    pub(super) fn copy(&mut self, draft: Draft<'_>, supersedes: Option<u64>) -> Result<u64> {
        let entry = self.entry_for(&draft)?;
        self.added += 1;
        self.store_draft(draft, entry, supersedes)?;
        Ok(self.added)
    }

    /// Visits what is remembered of each committed event.
    pub(super) fn scan_ledger(&self, visit: impl FnMut(&Origin, u64, Entry)) -> Result<()> {
        scan_ledger(self.store, self.session, visit)
    }

    /// Has secrets followed through the session, though the text that held them is not stored.
    pub fn follow(&mut self, found: Vec<Fingerprint>) {
        self.withheld_secrets.extend(found);
    }

    /// Follows every distinctive value in an excluded text, which is not stored.
    pub fn withhold(&mut self, text: &str) {
        redact::learn_confidential(text, &mut self.withheld_secrets);
    }

    /// Commits everything.
    pub fn finish(self) -> Result<()> {
        self.finish_with(|_| Ok(()))
    }

    /// Commits everything, together with `more`.
    pub(in crate::history) fn finish_with(
        mut self,
        more: impl FnOnce(&Connection) -> Result<()>,
    ) -> Result<()> {
        self.close_batch()?;
        self.sealer.finish().map_err(cannot_pack)?;
        if self.committer.is_running() || self.sealer.waiting() >= BATCHES_PER_COMMIT {
            self.commit_aside()?;
            self.committer.finish()?;
        }
        let commit = self.next_commit();
        (self.store).write(|database| commit.write(database, None).and_then(|()| more(database)))
    }

    fn entry_for(&mut self, draft: &Draft<'_>) -> Result<Entry> {
        let time = draft.time.as_millisecond();
        self.json.clear();
        serde_json::to_writer(&mut self.json, &draft.payload).map_err(cannot_pack)?;
        let digest = match draft.payload {
            Payload::Retraction(_) => Entry::NO_DIGEST,
            _ => {
                xxh3_64_with_seed(
                    &self.json,
                    xxh3_64(draft.body.as_bytes()) ^ time.cast_unsigned(),
                ) | 1
            }
        };
        Ok(Entry {
            key: Entry::key_of(draft.id),
            digest,
            time,
        })
    }

    fn append(&mut self, draft: Draft<'_>, entry: Entry) -> Result<()> {
        self.added += 1;
        let supersedes = self
            .ledger
            .enter(self.thread, entry, self.added, true, true);
        self.store_draft(draft, entry, supersedes)
    }

    fn store_draft(
        &mut self,
        draft: Draft<'_>,
        entry: Entry,
        supersedes: Option<u64>,
    ) -> Result<()> {
        let batch = self
            .open
            .get_or_insert_with(|| Open::new(self.added, Arc::clone(&self.origin)));
        batch
            .voided
            .extend(supersedes.map(|number| number..=number));
        if let Payload::Retraction(numbers) = &draft.payload {
            batch.voided.extend(numbers.iter().cloned());
        }
        entry.write(&mut batch.ledger);
        batch.bodies.push_str(draft.body);
        batch.events_size += self.json.len() + draft.id.len();
        batch.events.push(Stored {
            id: draft.id.to_owned(),
            time: entry.time,
            supersedes,
            sensitivity: if draft.is_excluded {
                Sensitivity::Excluded
            } else {
                Sensitivity::Normal
            },
            body: draft.body.len(),
            payload: draft.payload,
        });
        if batch.is_full() {
            self.close_batch()
        } else {
            Ok(())
        }
    }

    fn close_batch(&mut self) -> Result<()> {
        if let Some(batch) = self.open.take() {
            self.sealer.submit(batch).map_err(cannot_pack)?;
        }
        if self.sealer.waiting() >= BATCHES_PER_COMMIT {
            self.commit_aside()?;
        }
        Ok(())
    }

    fn commit_aside(&mut self) -> Result<()> {
        let commit = self.next_commit();
        self.committer.submit(self.context, commit)
    }

    fn next_commit(&mut self) -> Commit {
        let batches = self.sealer.take_after(self.committed);
        self.committed += batches.iter().map(|batch| batch.count).sum::<u64>();
        Commit {
            session: self.session,
            batches,
            withheld_secrets: std::mem::take(&mut self.withheld_secrets),
            count: self.committed,
        }
    }
}

fn load_ledger(database: &Connection, session: i64) -> Result<Ledger> {
    let voided = Voided::load(database, session)?;
    let mut ledger = Ledger::default();
    let mut current: Option<(Origin, ThreadIndex)> = None;
    scan_ledger(database, session, |origin, number, entry| {
        let thread = match &current {
            Some((known, thread))
                if known.thread == origin.thread && known.agent == origin.agent =>
            {
                *thread
            }
            _ => {
                current
                    .insert((origin.clone(), ledger.thread(&origin.agent, &origin.thread)))
                    .1
            }
        };
        ledger.enter(thread, entry, number, !voided.contains(number), false);
    })?;
    Ok(ledger)
}

fn scan_ledger(
    database: &Connection,
    session: i64,
    mut visit: impl FnMut(&Origin, u64, Entry),
) -> Result<()> {
    let mut select = database.prepare_cached(
        "SELECT first, origin, ledger FROM batches WHERE session = ? ORDER BY first",
    )?;
    let mut rows = select.query([session])?;
    while let Some(row) = rows.next()? {
        let origin: Origin = serde_json::from_str(&row.get::<_, String>(1)?).map_err(damaged)?;
        let numbers = row.get::<_, i64>(0)?.cast_unsigned()..;
        for (entry, number) in Entry::read_all(&row.get::<_, Vec<u8>>(2)?).zip(numbers) {
            visit(&origin, number, entry);
        }
    }
    Ok(())
}

fn cannot_pack(error: impl std::fmt::Display) -> Error {
    Error::new(
        format!("cannot store an event: {error}"),
        "try again; if it fails again, report it as a bug",
    )
}
