//! A session's event log. It only grows: a rewind adds an event that retracts earlier ones.

mod append;
mod batch;
mod bodies;
mod commit;
mod ledger;
mod replay;
mod sealer;
pub(super) mod secrets;

use std::cell::{OnceCell, RefCell};
use std::ops::{Range, RangeInclusive};
use std::path::Path;
use std::sync::Arc;

use rusqlite::{Connection, OptionalExtension};
use uuid::Uuid;

pub use self::append::{Appender, Draft};
pub(super) use self::batch::{pack, unpack_json};
pub use self::bodies::BodyFiles;
pub(super) use self::ledger::Choice;
pub(super) use self::replay::Replay;
use super::{History, Session};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::event::{Event, Origin, Payload};
use crate::redact::{Exclusions, Fingerprint, Redactor, Screened};
use crate::store::{Store, damaged};

/// The events that later ones retracted or replaced.
#[derive(Debug, Default)]
struct Voided(Vec<RangeInclusive<u64>>);

impl Voided {
    fn load(database: &Connection, session: i64) -> Result<Self> {
        let mut select = database
            .prepare_cached("SELECT first, last FROM voided WHERE session = ? ORDER BY first")?;
        let number = |row: &rusqlite::Row<'_>, index| row.get(index).map(i64::cast_unsigned);
        let ranges = select.query_map([session], |row| Ok(number(row, 0)?..=number(row, 1)?))?;
        let mut apart: Vec<RangeInclusive<u64>> = Vec::new();
        for range in ranges {
            let range = range?;
            match apart.last_mut().filter(|last| last.contains(range.start())) {
                Some(last) => *last = *last.start()..=*last.end().max(range.end()),
                None => apart.push(range),
            }
        }
        Ok(Self(apart))
    }

    fn contains(&self, number: u64) -> bool {
        let next = self.0.partition_point(|range| *range.start() <= number);
        next > 0 && self.0[next - 1].contains(&number)
    }
}

/// A session's events, up to the moment when it was opened.
pub struct Log<'a> {
    store: &'a Store,
    context: &'a Context,
    session: Session,
    voided: Voided,
    secrets: Vec<Fingerprint>,
    redactor: Redactor,
    exclusions: OnceCell<Exclusions>,
    body_files: OnceCell<BodyFiles>,
    /// The bodies of the batch that was unpacked last, with the numbers of its events.
    bodies: RefCell<Option<(RangeInclusive<u64>, Vec<u8>)>>,
}

impl<'a> Log<'a> {
    pub(super) fn open(history: &'a History<'_>, session: &Session) -> Result<Self> {
        // The count comes first, so that the secrets of every counted event are known.
        let session = history.reload(session)?;
        let secrets = secrets::load(&history.store, session.key)?;
        Ok(Self {
            store: &history.store,
            context: history.context,
            voided: Voided::load(&history.store, session.key)?,
            redactor: Redactor::new(history.context.config().security.redaction, secrets.clone()),
            secrets,
            session,
            exclusions: OnceCell::new(),
            body_files: OnceCell::new(),
            bodies: RefCell::default(),
        })
    }

    pub fn session(&self) -> &Session {
        &self.session
    }

    /// Returns the session's worktree or, if it has none, the current one.
    pub fn worktree(&self) -> &Path {
        (self.session.worktree.as_deref()).unwrap_or(&self.context.project.worktree)
    }

    /// Returns the redactor that follows this session's secrets.
    pub fn redactor(&self) -> &Redactor {
        &self.redactor
    }

    pub fn secrets(&self) -> &[Fingerprint] {
        &self.secrets
    }

    /// Returns an id for an event that is unique among all sessions, and never changes.
    pub fn event_id(&self, number: u64) -> Uuid {
        let hash = xxhash_rust::xxh3::xxh3_128_with_seed(self.session.id.as_bytes(), number);
        uuid::Builder::from_custom_bytes(hash.to_le_bytes()).into_uuid()
    }

    /// Tells whether an event still stands: it was neither rewound nor replaced.
    pub fn is_live(&self, number: u64) -> bool {
        !self.voided.contains(number)
    }

    /// Returns the numbers of the events that no longer stand.
    pub fn voided(&self) -> &[RangeInclusive<u64>] {
        &self.voided.0
    }

    /// Streams the events from number `from` on, also those that no longer stand.
    pub fn events(&self, from: u64) -> impl Iterator<Item = Result<Event>> {
        let mut next = from.max(1);
        let mut origin = None;
        let mut batch = Vec::new().into_iter();
        std::iter::from_fn(move || {
            if next > self.session.event_count {
                return None;
            }
            let number = next;
            next += 1;
            let event = batch.next().map_or_else(
                || {
                    batch = self.batch_with(number, &mut origin)?.into_iter();
                    batch
                        .find(|event| event.number == number)
                        .ok_or_else(|| damaged(format!("event {number} is missing")))
                },
                Ok,
            );
            Some(event.inspect_err(|_| next = u64::MAX))
        })
    }

    /// Streams the events that still stand.
    pub fn live_events(&self, from: u64) -> impl Iterator<Item = Result<Event>> {
        self.events(from).filter(|event| {
            event
                .as_ref()
                .map_or(true, |event| self.is_live(event.number))
        })
    }

    pub fn event(&self, number: u64) -> Result<Event> {
        self.events(number)
            .next()
            .filter(|_| number > 0)
            .unwrap_or_else(|| {
                Err(Error::new(
                    format!("session {} has no event {number}", self.session.id),
                    format!("its events are numbered 1 to {}", self.session.event_count),
                ))
            })
    }

    /// Returns an event's bulk text, unmasked, less what the settings exclude by now.
    pub fn body(&self, event: &Event) -> Result<String> {
        let body = self.stored_body(event)?;
        if body.is_empty() || self.context.config().security.excluded_paths.is_empty() {
            return Ok(body);
        }
        let worktree = self.worktree();
        let exclusions = match self.exclusions.get() {
            Some(exclusions) => exclusions,
            None => {
                let exclusions = self.context.exclusions(worktree)?;
                self.exclusions.get_or_init(|| exclusions)
            }
        };
        Ok(screen_body(exclusions, worktree, &event.payload, &body)
            .map_or(body, |screened| screened.kept))
    }

    fn stored_body(&self, event: &Event) -> Result<String> {
        if event.body.is_empty() {
            return Ok(String::new());
        }
        let mut cached = self.bodies.borrow_mut();
        if !cached
            .as_ref()
            .is_some_and(|(numbers, _)| numbers.contains(&event.number))
        {
            let columns = "length(ledger) / 24, file_start, file_end, bodies";
            *cached = self.select(columns, event.number, |first, row| {
                let number = |index| row.get(index).map(i64::cast_unsigned);
                let bodies = match number(2)?..number(3)? {
                    Range { end: 0, .. } => {
                        batch::unpack(row.get_ref(4)?.as_blob().map_err(damaged)?)
                    }
                    place => batch::unpack(&self.body_files()?.read(self.session.key, place)?),
                };
                Ok((first..=first + number(1)? - 1, bodies?))
            })?;
        }
        let body = cached
            .as_ref()
            .and_then(|(_, bodies)| bodies.get(event.body.clone()));
        let missing = || damaged(format!("the text of event {} is missing", event.number));
        batch::as_text(body.ok_or_else(missing)?).map(str::to_owned)
    }

    fn body_files(&self) -> Result<&BodyFiles> {
        if let Some(files) = self.body_files.get() {
            return Ok(files);
        }
        let files = BodyFiles::of(self.context.data_dir()?, self.store)?;
        Ok(self.body_files.get_or_init(|| files))
    }

    /// Decodes the batch that holds an event. Neighbouring batches mostly share their `origin`.
    fn batch_with(
        &self,
        number: u64,
        origin: &mut Option<(String, Arc<Origin>)>,
    ) -> Result<Vec<Event>> {
        let events = self.select("origin, events", number, |first, row| {
            let json = row.get_ref(1)?.as_str().map_err(damaged)?;
            let (_, origin) = match origin.take().filter(|(known, _)| known == json) {
                Some(same) => origin.insert(same),
                None => origin.insert((
                    json.to_owned(),
                    Arc::new(serde_json::from_str(json).map_err(damaged)?),
                )),
            };
            batch::decode(first, origin, row.get_ref(2)?.as_blob().map_err(damaged)?)
        })?;
        Ok(events.unwrap_or_default())
    }

    fn select<T>(
        &self,
        columns: &str,
        number: u64,
        read: impl FnOnce(u64, &rusqlite::Row<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        let query = format!(
            "SELECT first, {columns} FROM batches WHERE session = ? AND first <= ? ORDER BY first DESC LIMIT 1"
        );
        let mut select = self.store.prepare_cached(&query)?;
        let found = select.query_row([self.session.key, number.cast_signed()], |row| {
            Ok(read(row.get::<_, i64>(0)?.cast_unsigned(), row))
        });
        found.optional()?.transpose()
    }
}

/// Takes excluded paths' contents out of a body. Gives `None` if it has none.
pub(super) fn screen_body(
    exclusions: &Exclusions,
    worktree: &Path,
    payload: &Payload,
    body: &str,
) -> Option<Screened> {
    match payload {
        Payload::File { path, .. } if exclusions.covers(Path::new(path)) => Some(Screened {
            kept: String::new(),
            withheld: body.into(),
        }),
        Payload::Command { command, cwd, .. } => {
            exclusions.screen_output(command, cwd.as_deref().map_or(worktree, Path::new), body)
        }
        Payload::ToolResult { .. } => exclusions.screen_output("", worktree, body),
        Payload::GitDiff { .. } | Payload::GitState(_) => {
            let whole = |diff: &str| Screened {
                kept: diff.into(),
                withheld: String::new(),
            };
            let parts = body
                .split('\0')
                .map(|diff| exclusions.screen_diff(diff).unwrap_or_else(|| whole(diff)));
            let (kept, withheld): (Vec<String>, String) =
                parts.map(|part| (part.kept, part.withheld)).unzip();
            (!withheld.is_empty()).then(|| Screened {
                kept: kept.join("\0"),
                withheld,
            })
        }
        _ => None,
    }
}
