//! Reads what is new in a session's threads into its log.

mod actions;
mod place;
mod recorder;

use std::collections::BTreeMap;

use jiff::Timestamp;
use rusqlite::{OptionalExtension, params};
use serde::{Deserialize, Serialize};

use self::recorder::Recorder;
use super::log::Choice;
use super::{History, Session, Thread};
use crate::agents::{Action, Extent};
use crate::error::Result;
use crate::event::Origin;
use crate::outcome::Logged;
use crate::store::damaged;

/// Where the reading of one thread stands.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Bookmark {
    /// The reader's own cursor.
    pub(super) cursor: String,
    pub first_cwd: Option<String>,
    cwd: Option<String>,
    time: Timestamp,
    /// The end of the reply that the user has yet to answer.
    reply_end: String,
    /// The times at which each rewound stretch began and ended.
    rewinds: Vec<(Timestamp, Timestamp)>,
    pub path: Option<String>,
    /// The calls of the last turn that have no result, with their ids.
    pub pending: Vec<(String, Action)>,
    pub gaps: Gaps,
    /// The last check, while its log can still speak for the files.
    #[serde(skip_serializing_if = "Option::is_none")]
    logged: Option<Logged>,
}

impl Bookmark {
    /// Keeps what a handoff needs, and drops what holds only for this machine's files.
    pub(super) fn portable(self) -> Self {
        let pending = self.pending.into_iter().map(|(id, action)| {
            (
                id,
                Action::Other {
                    name: action.describe(),
                    input: String::new(),
                },
            )
        });
        Self {
            pending: pending.collect(),
            gaps: self.gaps,
            ..Self::default()
        }
    }
}

/// The records that could not be understood.
#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Gaps {
    pub damaged: u64,
    /// The number of records of each unknown type.
    pub unknown: BTreeMap<String, u64>,
}

impl Gaps {
    pub fn total(&self) -> u64 {
        self.damaged + self.unknown.values().sum::<u64>()
    }
}

impl History<'_> {
    /// Reports the records of a session that could not be understood, and returns their number.
    pub fn warn_of_gaps(&self, session: &Session) -> Result<u64> {
        let mut total = 0;
        for thread in self.threads(session)? {
            let Bookmark { path, gaps, .. } = self.bookmark(session, &thread)?;
            total += gaps.total();
            if let Some(problem) = thread.problem {
                self.context.warn(problem);
            } else if gaps.total() > 0 {
                let damaged = (gaps.damaged > 0).then(|| format!("{} damaged", gaps.damaged));
                let unknown = gaps
                    .unknown
                    .iter()
                    .map(|(kind, count)| format!("{count} of unknown type `{kind}`"));
                let counts: Vec<String> = damaged.into_iter().chain(unknown).collect();
                let place = path.unwrap_or(thread.native_id);
                self.context
                    .warn(format!("skipped records in {place}: {}", counts.join(", ")));
            }
        }
        Ok(total)
    }

    pub fn bookmark(&self, session: &Session, thread: &Thread) -> Result<Bookmark> {
        let mut select = self.store.prepare_cached(
            "SELECT bookmark FROM bookmarks WHERE session = ? AND agent = ? AND source_id = ?",
        )?;
        let json: Option<String> = select
            .query_row(
                params![session.key, thread.agent, thread.source_id],
                |row| row.get(0),
            )
            .optional()?;
        json.map_or(Ok(Bookmark::default()), |json| {
            serde_json::from_str(&json).map_err(damaged)
        })
    }
}

pub(super) fn catch_up(history: &History<'_>, session: &Session) -> Result<()> {
    let is_stale = |thread: &Thread| {
        history
            .source_of(thread)
            .is_some_and(|(_, source)| thread.read_stamp != Some(source.stamp))
    };
    if !history.reload(session)?.is_behind && !history.threads(session)?.iter().any(is_stale) {
        return Ok(());
    }
    let mut appender = history.appender(session)?;
    // Another process may have read them while this one waited for the lock.
    let threads = history.threads(session)?;
    let mut rewinds = Vec::new();
    let mut read = Vec::new();
    for thread in &threads {
        let was_rewound = thread.is_subagent
            && rewinds
                .iter()
                .any(|(from, to)| (*from..*to).contains(&thread.started_at));
        let source = history.source_of(thread).filter(|_| is_stale(thread));
        if thread.is_subagent && source.is_none() && !was_rewound {
            continue;
        }
        let mut bookmark = history.bookmark(session, thread)?;
        if let Some(path) = source.and_then(|(_, source)| source.paths.last()) {
            bookmark.path = Some(path.to_string_lossy().into_owned());
        }
        appender.switch_to(Origin {
            agent: thread.agent.clone(),
            thread: thread.native_id.clone(),
            is_subagent: thread.is_subagent,
            path: bookmark.path.clone(),
            imported_at: history.context.env.now(),
        })?;
        if let Some((reader, source)) = source {
            let cursor = std::mem::take(&mut bookmark.cursor);
            let mut recorder =
                Recorder::new(history.context, session, &mut appender, &mut bookmark)?;
            let outcome = reader.read(source, Extent::After(&cursor), &mut recorder);
            recorder.finish(outcome.is_ok())?;
            // One unreadable thread must not keep the others out. It stays behind, and is tried again.
            let stamp = outcome.is_ok().then_some(source.stamp.cast_signed());
            bookmark.cursor = outcome
                .inspect_err(|error| history.context.warn(&error.message))
                .unwrap_or(cursor);
            read.push((
                thread,
                stamp,
                serde_json::to_string(&bookmark).map_err(damaged)?,
            ));
        }
        if was_rewound {
            let id = format!("{}:rewound:{}", thread.native_id, appender.count());
            appender.retract(&id, bookmark.time, Choice::All)?;
        } else if !thread.is_subagent {
            rewinds.extend(bookmark.rewinds);
        }
    }
    appender.finish_with(|database| {
        let mut save = database.prepare_cached("INSERT OR REPLACE INTO bookmarks VALUES (?, ?, ?, ?)")?;
        let mut mark = database.prepare_cached("UPDATE threads SET read_stamp = coalesce(?, read_stamp) WHERE agent = ? AND source_id = ?")?;
        for (thread, stamp, bookmark) in read {
            save.execute(params![session.key, thread.agent, thread.source_id, bookmark])?;
            mark.execute(params![stamp, thread.agent, thread.source_id])?;
        }
        // Nothing more can be read of a thread that is not found. If it comes back, it counts as changed.
        let is_gone = |thread: &&Thread| !history.found.is_empty() && history.source_of(thread).is_none();
        for thread in threads.iter().filter(is_gone) {
            database.execute("UPDATE threads SET listed_stamp = 0, read_stamp = 0 WHERE agent = ? AND source_id = ?", [&thread.agent, &thread.source_id])?;
        }
        let behind = "UPDATE sessions SET is_behind = EXISTS \
            (SELECT 1 FROM threads WHERE session = ?1 AND read_stamp IS NOT listed_stamp) WHERE key = ?1";
        Ok(database.prepare_cached(behind)?.execute([session.key]).map(drop)?)
    })
}
