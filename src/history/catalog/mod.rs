//! The list of sessions: finding them, naming them, and tying agents' threads to them.

mod folders;
mod glance;
mod listing;
mod refresh;

use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, Params, params};

pub(super) use self::refresh::Found;
use super::session::from_millis;
use super::{History, NOTES, Progress, Session, Status, Thread, title_of};
use crate::error::{Error, Result};
use crate::notes;

/// Whose sessions are meant.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Project,
    Everywhere,
}

impl Scope {
    /// Returns what holds for a session in scope, given the project as `?1`, or NULL for every one.
    fn condition(self) -> &'static str {
        match self {
            Self::Project => "(project = ?1 OR (project IS NULL AND agent = 'notes'))",
            Self::Everywhere => "?1 IS NULL",
        }
    }
}

/// How many unreadable threads are named in one command.
const NAMED_PROBLEMS: usize = 3;

impl History<'_> {
    /// Lists sessions, newest first. With `agent`, only those in which it took part.
    pub fn sessions(&self, scope: Scope, agent: Option<&str>) -> Result<Vec<Session>> {
        self.newest(scope, agent, None)
    }

    /// Like [`History::sessions`], without loading those past `limit`.
    pub fn newest(
        &self,
        scope: Scope,
        agent: Option<&str>,
        limit: Option<usize>,
    ) -> Result<Vec<Session>> {
        let involved =
            "(?2 IS NULL OR agent = ?2 OR key IN (SELECT session FROM links WHERE agent = ?2))";
        let (wanted, project) = (
            format!("{} AND {involved}", scope.condition()),
            self.project_in(scope),
        );
        let Some(limit) = limit else {
            return self.select(&wanted, params![project, agent]);
        };
        let first = format!(
            "key IN (SELECT key FROM sessions WHERE {wanted} ORDER BY updated_at DESC, id LIMIT ?3)"
        );
        self.select(
            &first,
            params![project, agent, i64::try_from(limit).unwrap_or(i64::MAX)],
        )
    }

    /// Lists how far each session has come, in no order.
    pub fn progress(&self, scope: Scope) -> Result<Vec<Progress>> {
        let query = format!(
            "SELECT {} FROM sessions WHERE {}",
            Progress::COLUMNS,
            scope.condition()
        );
        let mut select = self.store.prepare_cached(&query)?;
        let rows = select.query_map([self.project_in(scope)], Progress::from_row)?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    /// Lists this project's sessions in the order in which one would be continued.
    pub fn candidates(&self, agent: Option<&str>) -> Result<Vec<Session>> {
        let mut sessions = self.sessions(Scope::Project, agent)?;
        let here = Some(&self.context.project.worktree);
        sessions.sort_by_key(|session| (session.agent == NOTES, session.worktree.as_ref() != here));
        Ok(sessions)
    }

    /// Returns the newest session in this worktree, else in the project, with notes last.
    pub fn latest(&self, agent: Option<&str>) -> Result<Session> {
        self.candidates(agent)?
            .into_iter()
            .next()
            .ok_or_else(|| self.no_session_here(agent))
    }

    pub fn no_session_here(&self, agent: Option<&str>) -> Error {
        let whose = agent.map_or(String::new(), |agent| format!(" of {}", title_of(agent)));
        Error::new(
            format!(
                "there is no session{whose} in {}",
                self.context.project.worktree.display()
            ),
            "run this in the folder where the agent worked; `cb sessions --all` lists every project's",
        )
    }

    /// Finds a session by its id, an agent's id for it, a notes branch, or a unique start of an id.
    pub fn find(&self, name: &str, scope: Scope) -> Result<Session> {
        let name = name.trim();
        for id in notes::History::ids_for(&self.context.project, name) {
            if let Some(session) = self.with_id(&id)?.filter(|session| {
                scope == Scope::Everywhere || session.is_in(&self.context.project)
            }) {
                return Ok(session);
            }
        }
        let linked = |test: &str| format!("key IN (SELECT session FROM links WHERE {test})");
        let starts = |column: &str| format!("lower(substr({column}, 1, length(?2))) = lower(?2)");
        let attempts = [
            (scope, format!("(id = ?2 OR {})", linked("native_id = ?2"))),
            (Scope::Project, "agent = 'notes' AND branch = ?2".to_owned()),
            (scope, format!("?2 != '' AND {}", starts("id"))),
            (
                scope,
                format!("?2 != '' AND {}", linked(&starts("native_id"))),
            ),
        ];
        for (scope, test) in attempts {
            let mut found = self.select(
                &format!("{} AND {test}", scope.condition()),
                params![self.project_in(scope), name],
            )?;
            if let Some(exact) = found.iter().position(|session| session.id == name) {
                return Ok(found.swap_remove(exact));
            }
            if found.len() > 1 {
                let ids: Vec<&str> = found.iter().take(5).map(|session| &*session.id).collect();
                let message = format!(
                    "`{name}` matches {} sessions: {}",
                    found.len(),
                    ids.join(", ")
                );
                return Err(Error::new(message, "type more of the id"));
            }
            if let Some(session) = found.pop() {
                return Ok(session);
            }
        }
        Err(Error::new(
            format!("no session matches `{name}`"),
            "run `cb sessions --all` to list them",
        ))
    }

    /// Returns the key of the session that an agent's own id belongs to.
    pub fn linked_to(&self, native_id: &str) -> Result<Option<i64>> {
        let select = "SELECT session FROM links WHERE native_id = ? AND session IS NOT NULL";
        Ok(self
            .store
            .query_row(select, [native_id], |row| row.get(0))
            .optional()?)
    }

    /// Returns every session's id, so that ids can be shortened without becoming ambiguous.
    pub fn ids(&self) -> Result<Vec<String>> {
        let mut select = self.store.prepare_cached("SELECT id FROM sessions")?;
        Ok(select
            .query_map([], |row| row.get(0))?
            .collect::<Result<_, _>>()?)
    }

    /// Returns a session as it is now, or `None` once it is forgotten.
    pub fn by_key(&self, key: i64) -> Result<Option<Session>> {
        Ok(self.select("key = ?", [key])?.pop())
    }

    pub(super) fn with_id(&self, id: &str) -> Result<Option<Session>> {
        Ok(self.select("id = ?", [id])?.pop())
    }

    pub fn reload(&self, session: &Session) -> Result<Session> {
        self.by_key(session.key)?.ok_or_else(|| {
            Error::new(
                format!("session {} was forgotten meanwhile", session.id),
                "run `cb sessions` to list the others",
            )
        })
    }

    /// Lists a session's threads: the main ones and then the subagents', each oldest first.
    pub fn threads(&self, session: &Session) -> Result<Vec<Thread>> {
        let mut select = self.store.prepare_cached(
            "SELECT agent, source_id, native_id, is_subagent, started_at, updated_at, read_stamp, problem \
             FROM threads WHERE session = ? ORDER BY is_subagent, started_at, agent, source_id",
        )?;
        let threads = select.query_map([session.key], |row| {
            Ok(Thread {
                agent: row.get(0)?,
                source_id: row.get(1)?,
                native_id: row.get(2)?,
                is_subagent: row.get(3)?,
                started_at: from_millis(row.get(4)?),
                updated_at: from_millis(row.get(5)?),
                read_stamp: row.get::<_, Option<i64>>(6)?.map(i64::cast_unsigned),
                problem: row.get(7)?,
            })
        })?;
        Ok(threads.collect::<Result<_, _>>()?)
    }

    /// Lists the agents' own ids for a session, as agent and id.
    pub fn links(&self, session: &Session) -> Result<Vec<(String, String)>> {
        let mut select = self
            .store
            .prepare_cached("SELECT agent, native_id FROM links WHERE session = ?")?;
        Ok(select
            .query_map([session.key], |row| row.try_into())?
            .collect::<Result<_, _>>()?)
    }

    /// Lists why threads that may be in scope could not be read.
    pub fn problems(&self, scope: Scope) -> Result<Vec<String>> {
        let mut select = self.store.prepare_cached(
            "SELECT problem FROM threads LEFT JOIN sessions ON session = key WHERE problem IS NOT NULL \
             AND (?1 IS NULL OR project IS NULL OR project = ?1) ORDER BY threads.updated_at DESC, problem",
        )?;
        Ok(select
            .query_map([self.project_in(scope)], |row| row.get(0))?
            .collect::<Result<_, _>>()?)
    }

    pub fn warn_of_problems(&self, scope: Scope) -> Result<()> {
        let problems = self.problems(scope)?;
        problems
            .iter()
            .take(NAMED_PROBLEMS)
            .for_each(|problem| self.context.warn(problem));
        if let Some(more @ 1..) = problems.len().checked_sub(NAMED_PROBLEMS) {
            self.context.warn(format!(
                "{more} more histories cannot be read; `cb doctor` lists them"
            ));
        }
        Ok(())
    }

    /// Starts an empty session in the current folder, unless another process has just made it.
    pub fn create(&self, id: &str, agent: &str, created_at: Timestamp) -> Result<Session> {
        let (project, cwd) = (&self.context.project, self.context.env.cwd());
        self.store.write(|database| {
            if let Some(session) = self.with_id(id)? {
                return Ok(session);
            }
            let key = new_session(database, id, agent, created_at)?;
            let place = format!(
                "UPDATE sessions SET project = ?, worktree = ?, cwd = ? WHERE key = ? RETURNING {}",
                Session::COLUMNS
            );
            let values = params![
                project.key(),
                project.worktree.to_string_lossy(),
                cwd.to_string_lossy(),
                key
            ];
            Ok(database.query_row(&place, values, Session::from_row)?)
        })
    }

    /// Says that an agent's thread belongs to a session, perhaps before the thread exists.
    pub fn link(&self, session: &Session, agent: &str, native_id: &str) -> Result<()> {
        self.store
            .write(|database| link(database, agent, native_id, Some(session.key)))
    }

    /// Moves the threads of `other` into `session`, from where they are read afresh.
    pub fn absorb(&self, session: &Session, other: &Session) -> Result<()> {
        self.store.write(|database| {
            let keys = [session.key, other.key];
            database.execute("UPDATE links SET session = ? WHERE session = ?", keys)?;
            database.execute("UPDATE threads SET session = ?, listed_stamp = 0, read_stamp = NULL, folder = 0 WHERE session = ?", keys)?;
            Ok(database.execute("DELETE FROM sessions WHERE key = ?", [other.key]).map(drop)?)
        })?;
        self.sweep_bodies()
    }

    pub fn set_status(&self, session: &Session, status: Status, agent: &str) -> Result<()> {
        let update = "UPDATE sessions SET status = ?, runner = ?, agent = ?, updated_at = max(updated_at, ?) WHERE key = ?";
        let runner = (status == Status::Active).then(std::process::id);
        let now = self.context.env.now().as_millisecond();
        Ok(self
            .store
            .execute(
                update,
                params![status.name(), runner, agent, now, session.key],
            )
            .map(drop)?)
    }

    fn project_in(&self, scope: Scope) -> Option<String> {
        (scope == Scope::Project).then(|| self.context.project.key())
    }

    fn select(&self, condition: &str, values: impl Params) -> Result<Vec<Session>> {
        let mut select = self.store.prepare_cached(&format!(
            "SELECT {} FROM sessions WHERE {condition}",
            Session::COLUMNS
        ))?;
        let mut sessions: Vec<Session> = select
            .query_map(values, Session::from_row)?
            .collect::<Result<_, _>>()?;
        sessions.sort_unstable_by(|a, b| (b.updated_at, &a.id).cmp(&(a.updated_at, &b.id)));
        Ok(sessions)
    }
}

/// Adds a session, and returns its key. If another agent's has that id, this one's gets a suffix.
fn new_session(database: &Connection, id: &str, agent: &str, created_at: Timestamp) -> Result<i64> {
    let mut insert = database.prepare_cached(
        "INSERT INTO sessions (id, agent, created_at, updated_at) VALUES (?1, ?2, ?3, ?3) ON CONFLICT DO NOTHING RETURNING key",
    )?;
    let mut add = |id: &str| {
        insert.query_row(params![id, agent, created_at.as_millisecond()], |row| {
            row.get(0)
        })
    };
    Ok(match add(id).optional()? {
        Some(key) => key,
        None => add(&format!("{id}@{agent}"))?,
    })
}

fn link(database: &Connection, agent: &str, native_id: &str, session: Option<i64>) -> Result<()> {
    let mut insert =
        database.prepare_cached("INSERT INTO links VALUES (?, ?, ?) ON CONFLICT DO NOTHING")?;
    Ok(insert
        .execute(params![agent, native_id, session])
        .map(drop)?)
}
