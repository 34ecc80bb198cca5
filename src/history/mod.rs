//! Sessions, and the log of what happened in each.
//!
//! `catalog` lists the agents' threads cheaply and groups them into sessions. `record` reads a
//! session's threads into the `log`, from where it last stopped.

mod catalog;
pub mod exchange;
mod forget;
mod log;
mod record;
mod session;
mod snapshot;
pub mod view;

use std::path::PathBuf;
use std::sync::Arc;

use self::catalog::Found;
pub use self::catalog::Scope;
pub use self::log::{Appender, BodyFiles, Draft, Log};
pub use self::record::{Bookmark, Gaps};
pub use self::session::{Ending, Progress, Session, Status, Thread};
use crate::agents::{self, Reader, Source};
use crate::context::Context;
use crate::error::Result;
use crate::notes;
use crate::store::Store;

/// The agent name of notes sessions.
pub const NOTES: &str = "notes";
/// The agent name of cb's own events.
pub const CB: &str = "cb";

/// Every source of history that the settings allow, by name.
fn readers(context: &Context) -> Vec<(&'static str, &'static dyn Reader)> {
    let agents = agents::ALL
        .iter()
        .filter(|agent| context.config().agent(agent.name).history);
    agents
        .map(|agent| (agent.name, agent.reader))
        .chain([(NOTES, &notes::History as &dyn Reader)])
        .collect()
}

/// Returns the name of an agent, or of another source, as people write it.
pub fn title_of(agent: &str) -> &'static str {
    match agent {
        NOTES => "Notes",
        CB => "cb",
        agent => agents::named(agent).map_or("Another agent", |agent| agent.title),
    }
}

/// Returns the stored name of an agent that a user typed, or of the notes.
pub fn source_named(name: &str) -> Result<&'static str> {
    if name.eq_ignore_ascii_case(NOTES) {
        Ok(NOTES)
    } else {
        agents::named(name).map(|agent| agent.name)
    }
}

/// The way to sessions. It holds one connection to the store.
pub struct History<'a> {
    context: &'a Context,
    store: Store,
    found: Arc<Vec<Found>>,
    /// Threads that were handed in, and are not found by looking.
    offered: Vec<Found>,
    is_patient: bool,
}

impl<'a> History<'a> {
    /// Opens the store, and brings the list of sessions up to date with the agents' histories.
    pub fn open(context: &'a Context) -> Result<Self> {
        Self::open_for(context, Scope::Everywhere)
    }

    /// Like [`History::open`], for a caller that touches no session out of `scope`.
    pub fn open_for(context: &'a Context, scope: Scope) -> Result<Self> {
        let mut history = Self::as_stored(context)?;
        history.refresh(scope)?;
        Ok(history)
    }

    /// Opens the store without looking at the agents' histories.
    pub fn as_stored(context: &'a Context) -> Result<Self> {
        Ok(Self::with_store(context, context.open_store()?))
    }

    /// Like [`History::as_stored`], on a connection that a server keeps between calls.
    pub fn with_store(context: &'a Context, store: Store) -> Self {
        Self {
            context,
            store,
            found: Arc::default(),
            offered: Vec::new(),
            is_patient: false,
        }
    }

    pub fn into_store(self) -> Store {
        self.store
    }

    /// Opens another connection that knows the same threads, to be moved to another thread.
    pub fn fork(&self) -> Result<Self> {
        Ok(Self {
            found: Arc::clone(&self.found),
            ..Self::as_stored(self.context)?
        })
    }

    /// Has long sessions stored as tightly as short ones. For work in which no one session is awaited.
    #[must_use]
    pub fn patient(self) -> Self {
        Self {
            is_patient: true,
            ..self
        }
    }

    pub fn context(&self) -> &'a Context {
        self.context
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// Reads what is new in a session's threads, and returns its log.
    pub fn read(&self, session: &Session) -> Result<Log<'_>> {
        record::catch_up(self, session)?;
        self.log(session)
    }

    /// Returns a session's log as it is stored.
    pub fn log(&self, session: &Session) -> Result<Log<'_>> {
        Log::open(self, session)
    }

    /// Locks a session for adding events.
    pub fn appender(&self, session: &Session) -> Result<Appender<'_>> {
        Appender::open(self, session)
    }

    /// Returns the folder of a session's handoffs that were saved as files.
    pub fn saved_handoffs(&self, session: &Session) -> Result<PathBuf> {
        // The id of a notes session is a branch's name, which can hold anything.
        let name = session
            .id
            .replace(|c: char| !c.is_alphanumeric() && c != '-' && c != '_', "_");
        Ok(self.context.data_dir()?.join("handoffs").join(name))
    }

    /// Tells whether the agent still has a thread.
    pub fn has_source(&self, thread: &Thread) -> bool {
        self.source_of(thread).is_some()
    }

    fn source_of(&self, thread: &Thread) -> Option<(&'static dyn Reader, &Source)> {
        let mut own = self
            .offered
            .iter()
            .chain(&*self.found)
            .filter(|found| found.agent == thread.agent);
        own.find_map(|found| {
            Some((
                found.reader,
                &found.sources[found.place_of(&thread.source_id)?],
            ))
        })
    }
}
