//! Keeps sessions indexed. A log only grows, so each goes on from its last indexed event.

use std::sync::Mutex;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::events::EventText;
use super::{Request, Source, Status};
use crate::context::Context;
use crate::error::Result;
use crate::history::{History, NOTES, Progress, Scope};
use crate::parallel::{self, locked};
use crate::search::index::{Catalog, Coverage, Document, Index, Pace, Place, Writer};

const INDEX: &str = "history";
/// An old session counts this much less than the newest.
const RECENCY_SHARE: f32 = 0.2;
const HALF_LIFE_DAYS: f32 = 30.0;
/// More would only queue for the store.
const MOST_READERS: usize = 4;
/// Fewer are not worth a connection of their own.
const SESSIONS_PER_READER: usize = 4;

/// The sessions that a request covers, newest first, and the parts of the index that hold them.
pub struct Sessions {
    pub list: Vec<Progress>,
    pub coverage: Coverage,
    pending: usize,
}

impl Sessions {
    pub fn update(
        history: &mut History<'_>,
        index: &mut Option<Index>,
        settings: u64,
        request: &Request<'_>,
    ) -> Result<Option<Self>> {
        let index = match index {
            Some(index) => index,
            None => index.insert(Index::new(history.context().data_dir()?, INDEX)),
        };
        let survey = history.survey(request.scope)?;
        let (opened, listed) = parallel::join(
            || index.open(),
            || {
                history.take_in(survey)?;
                history.warn_of_problems(request.scope)?;
                history.progress(request.scope)
            },
        );
        opened?;
        let Request {
            kinds,
            source,
            scope,
            pace,
            ..
        } = *request;
        let mut list = listed?;
        list.retain(|session| {
            let is_wanted = if session.agent == NOTES {
                kinds.notes
            } else {
                kinds.history
            };
            is_wanted && source.admits(|| label(session))
        });
        if list.is_empty() {
            return Ok(None);
        }
        if list.iter().any(|session| session.is_behind) {
            catch_up(history, &mut list, pace)?;
            // Another process may have indexed them meanwhile.
            index.refresh()?;
        }
        list.sort_unstable_by(|a, b| (b.updated_at, &a.id).cmp(&(a.updated_at, &b.id)));

        let documents: Vec<Document> = list.iter().map(|s| document(s, settings)).collect();
        let catalog = Catalog {
            documents: &documents,
            is_whole: scope == Scope::Everywhere
                && kinds.history
                && kinds.notes
                && matches!(source, Source::Any),
            erases_old_versions: true,
        };
        let coverage = index.update(catalog, "Indexing sessions", pace, |number, writer| {
            feed(history, &list[number], writer, pace)
        })?;
        let unindexed = coverage
            .missing(&documents)
            .filter(|&number| !list[number].is_behind);
        let pending = unindexed.count() + list.iter().filter(|session| session.is_behind).count();
        Ok(Some(Self {
            pending: if pace.should_stop() { pending } else { 0 },
            list,
            coverage,
        }))
    }

    pub fn report(&self, status: &mut Status) {
        status.sessions = self.list.len();
        status.events = self.list.iter().map(|session| session.event_count).sum();
        status.pending_sessions = self.pending;
    }

    /// Weighs a session by its age beside the newest one, so that the clock plays no part.
    pub fn recency(&self, number: usize) -> f32 {
        let age = self.list[0]
            .updated_at
            .duration_since(self.list[number].updated_at);
        let days = age.as_secs_f32() / 86_400.0;
        1.0 - RECENCY_SHARE * (1.0 - libm::exp2f(-days / HALF_LIFE_DAYS))
    }
}

pub fn label(session: &Progress) -> String {
    format!("{} session {}", session.agent, session.id)
}

/// Erases a session's terms from the disk.
pub fn purge(context: &Context, session_id: &str) -> Result<()> {
    Index::new(context.data_dir()?, INDEX).purge(xxh3_64(session_id.as_bytes()))
}

fn document(session: &Progress, settings: u64) -> Document {
    // A secret that is learnt later may also stand in the events that are indexed already.
    let state = [session.key, session.secret_count.into()].map(i64::to_le_bytes);
    Document {
        key: xxh3_64(session.id.as_bytes()),
        version: xxh3_64_with_seed(state.as_flattened(), settings),
        items: session.event_count.try_into().unwrap_or(u32::MAX),
    }
}

/// Reads what the agents have added into the log.
fn catch_up(history: &History<'_>, list: &mut [Progress], pace: &dyn Pace) -> Result<()> {
    let behind: Vec<&mut Progress> = list.iter_mut().filter(|s| s.is_behind).collect();
    let total = behind.len();
    let behind = Mutex::new((0..).zip(behind).take_while(|_| !pace.should_stop()));
    let read_on = |history: &History<'_>| {
        for (done, session) in std::iter::from_fn(|| locked(&behind).next()) {
            pace.advance("Reading sessions", done, total as u64);
            if let Err(error) = read(history, session) {
                history
                    .context()
                    .warn(format!("skipped session {}: {error}", session.id));
            }
        }
    };
    match parallel::threads()
        .min(MOST_READERS)
        .min(total / SESSIONS_PER_READER)
    {
        0 | 1 => read_on(history),
        readers => {
            let forks = (0..readers).map(|_| Ok(Mutex::new(history.fork()?.patient())));
            let forks: Vec<_> = forks.collect::<Result<_>>()?;
            parallel::map(&forks, |fork| read_on(&locked(fork)));
        }
    }

    Ok(())
}

fn read(history: &History<'_>, progress: &mut Progress) -> Result<()> {
    if let Some(session) = history.by_key(progress.key)? {
        let log = history.read(&session)?;
        let now = log.session();
        (progress.event_count, progress.secret_count) = (now.event_count, now.secret_count);
        progress.is_behind = now.is_behind;
    }
    Ok(())
}

/// Indexes a session's new events, and returns how many are then done.
///
/// Retracted events go in too, and are left out of the hits, so a rewind changes no old part.
fn feed(
    history: &History<'_>,
    session: &Progress,
    writer: &mut Writer<'_>,
    pace: &dyn Pace,
) -> Result<u32> {
    let mut item = writer.first_item();
    let Some(session) = history.by_key(session.key)? else {
        return Ok(item);
    };
    let log = history.log(&session)?;
    for event in log.events(u64::from(item) + 1) {
        match event.and_then(|event| EventText::of(history.context(), &log, &event)) {
            Ok(text) => {
                for (chunk, piece) in (0..).zip(text.pieces()) {
                    writer.add(
                        Place { item, chunk },
                        piece.heading,
                        piece.text,
                        piece.style,
                    )?;
                }
            }
            Err(error) => {
                history.context().warn(format!(
                    "skipped the rest of session {}: {error}",
                    session.id
                ));
                break;
            }
        }
        item += 1;
        if pace.should_stop() {
            break;
        }
    }
    Ok(item)
}
