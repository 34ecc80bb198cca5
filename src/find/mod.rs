//! One ranked search over docs, history, notes and repos' context.
//!
//! Each search first brings what it covers up to date, so an answer is never stale.

mod docs;
mod events;
mod hit;
mod ranker;
mod sessions;
mod wording;

use std::path::Path;
use std::sync::{Arc, Mutex};

use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use self::docs::{DocsShelf, Shelved};
pub use self::hit::{Citation, Hit, Kind, Kinds};
use self::ranker::Ranker;
use self::sessions::Sessions;
pub use self::sessions::purge;
use crate::context::Context;
use crate::docs::Plan;
use crate::error::{Error, Result};
use crate::history::{History, Scope};
use crate::parallel::locked;
use crate::repos;
use crate::search::index::Index;
pub use crate::search::index::Pace;
use crate::store::{self, Store};

/// The most bytes in a query.
const LONGEST_QUERY: usize = 100_000;
const MOST_QUERIES: usize = 100;
/// Freeing the listing of this many docs would delay the answer by a millisecond.
const SLOW_TO_FREE: usize = 5_000;
pub const MOST_HITS: usize = 1_000;

#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// With none, the index is only brought up to date.
    pub queries: &'a [String],
    pub kinds: Kinds,
    /// Whose sessions are searched.
    pub scope: Scope,
    pub source: Source<'a>,
    /// The most hits for each query.
    pub limit: usize,
    /// The most characters in a hit's text.
    pub excerpt: usize,
    /// Docs are indexed first. If this stops the update, what is indexed by then is searched.
    pub pace: &'a dyn Pace,
    /// Tells whether a file may give hits.
    pub may_show: &'a dyn Fn(&Path) -> bool,
}

impl Default for Request<'_> {
    fn default() -> Self {
        Self {
            queries: &[],
            kinds: Kinds::PROJECT,
            scope: Scope::Project,
            source: Source::Any,
            limit: 10,
            excerpt: 1_500,
            pace: &(),
            may_show: &|_| true,
        }
    }
}

/// Which labels are searched.
#[derive(Debug, Clone, Copy)]
pub enum Source<'a> {
    Any,
    /// Those that contain this text, in any letter case.
    Containing(&'a str),
    Exactly(&'a str),
}

impl Source<'_> {
    fn admits<L: AsRef<str>>(self, label: impl FnOnce() -> L) -> bool {
        match self {
            Self::Any => true,
            Self::Containing(part) => label()
                .as_ref()
                .to_lowercase()
                .contains(&part.to_lowercase()),
            Self::Exactly(whole) => label().as_ref() == whole,
        }
    }
}

#[derive(Debug, Default)]
pub struct Answer {
    /// For each query, best first.
    pub hits: Vec<Vec<Hit>>,
    /// For each query, the terms that it was matched by.
    pub terms: Vec<Vec<String>>,
    pub status: Status,
    /// Why some docs could not be searched. They were also given as warnings.
    pub problems: Vec<String>,
    has_skipped_docs: bool,
}

impl Answer {
    /// Words why a query has no hit.
    pub fn why_empty(&self, query: usize) -> &'static str {
        match (self.terms[query].is_empty(), self.has_skipped_docs) {
            (true, _) => {
                "No results found: words as common as `the` or `where` are not indexed. Add a rarer one."
            }
            (_, true) => {
                "No results found. Some files are left out of the docs, and `cb index` names them."
            }
            _ => "No results found.",
        }
    }
}

/// What the index holds of all that a request covers.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Status {
    pub docs: usize,
    pub doc_chunks: usize,
    pub sessions: usize,
    pub events: u64,
    /// How many of the docs this request indexed.
    pub updated_docs: usize,
    /// What is not wholly indexed, because the pace stopped the update.
    pub pending_docs: usize,
    pub pending_sessions: usize,
}

/// Searches. One that is kept answers faster, because it keeps the index open and watches the docs.
#[derive(Default)]
pub struct Finder {
    idle_stores: Mutex<Vec<Store>>,
    project: Mutex<DocsShelf>,
    other_repos: Mutex<DocsShelf>,
    history: Mutex<Option<Index>>,
}

impl Finder {
    pub fn search(&self, context: &Context, request: &Request<'_>) -> Result<Answer> {
        check(request)?;
        let idle = locked(&self.idle_stores).pop();
        let store = idle.map_or_else(|| context.open_store(), Ok)?;
        let settings = settings_version(context, &store)?;
        let shelves = self.update_docs(context, &store, settings, request)?;
        let mut history = History::with_store(context, store);
        let sessions = match request.kinds.history || request.kinds.notes {
            true => Sessions::update(&mut history, &mut locked(&self.history), settings, request)?,
            false => None,
        };

        let mut answer = Answer::default();
        for (shelved, updated) in &shelves {
            answer.status.updated_docs += updated;
            shelved.report(&mut answer);
        }
        if let Some(sessions) = &sessions {
            sessions.report(&mut answer.status);
        }
        let shelved = shelves.iter().map(|(shelved, _)| &**shelved).collect();
        let ranker = Ranker::new(&history, shelved, sessions.as_ref(), request)?;
        for query in request.queries {
            let (hits, terms) = ranker.search(query)?;
            answer.hits.push(hits);
            answer.terms.push(terms);
        }
        drop(ranker);
        let is_last = |(shelved, _): &(Arc<Shelved>, _)| Arc::strong_count(shelved) == 1;
        if answer.status.docs >= SLOW_TO_FREE && shelves.iter().any(is_last) {
            std::thread::spawn(move || drop(shelves));
        }
        locked(&self.idle_stores).push(history.into_store());
        Ok(answer)
    }

    /// Closes the store, and leaves the indexes to the end of the process, which is quicker.
    pub fn close_before_exit(self) {
        std::mem::forget((self.project, self.other_repos, self.history));
    }

    /// Returns each shelf that a request covers, with the number of docs that it had to index.
    fn update_docs(
        &self,
        context: &Context,
        store: &Store,
        settings: u64,
        request: &Request<'_>,
    ) -> Result<Vec<(Arc<Shelved>, usize)>> {
        let Kinds {
            docs,
            context: own_context,
            other_repos,
            ..
        } = request.kinds;
        if !(docs || own_context || other_repos) {
            return Ok(Vec::new());
        }
        let worktree = &context.project.worktree;
        let (own, others): (Vec<_>, Vec<_>) = (repos::context_folders(context).into_iter())
            .map(|folder| (folder.label, folder.path))
            .partition(|(_, path)| path.starts_with(worktree));
        let mut plans = vec![(
            &self.project,
            "docs",
            Plan::of_project(context, store)?.with_context(own),
        )];
        if other_repos {
            plans.push((
                &self.other_repos,
                "repos",
                Plan::default().with_context(others),
            ));
        }
        (plans.into_iter())
            .map(|(shelf, name, plan)| {
                locked(shelf).update(context, store, name, plan, settings, request)
            })
            .collect()
    }
}

fn check(request: &Request<'_>) -> Result<()> {
    let (message, hint) = if request.queries.len() > MOST_QUERIES {
        (
            format!("there are more than {MOST_QUERIES} queries"),
            "ask for fewer at once",
        )
    } else if request
        .queries
        .iter()
        .any(|query| query.len() > LONGEST_QUERY)
    {
        (
            format!("a query is longer than {LONGEST_QUERY} bytes"),
            "search for its telling words",
        )
    } else {
        return Ok(());
    };
    Err(Error::new(message, hint))
}

/// Returns a number that is part of every document's version. It differs for another store, and
/// for settings that mask or leave out other text.
fn settings_version(context: &Context, store: &Store) -> Result<u64> {
    let config = context.config();
    let settings = format!("{:?} {}", config.security, config.mcp.server_name);
    Ok(xxh3_64_with_seed(
        settings.as_bytes(),
        store::identity(store)?,
    ))
}
