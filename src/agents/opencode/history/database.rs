//! OpenCode's SQLite database. It also holds tokens, so only `session`, `message`, `part` and
//! `project` are ever read, and no file of it is created or changed.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, Result as Sql};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::conversation::{Conversation, Role, Row, Session, read_ends};
use crate::agents::{Extent, Fact, Sink, Source, jsonl};
use crate::error::{Error, Result};
use crate::{fs, platform};

const PATIENCE: Duration = Duration::from_secs(2);

/// Only a session's last messages are still being written. All else comes from indexes.
const STAMPS: &str = "SELECT id, format('%d %s %s %s %d %s', time_updated, title, directory, revert, \
        (SELECT count(*) FROM message WHERE session_id = s.id), \
        (SELECT group_concat(format('%s %d %s', id, time_updated, \
                (SELECT count(*) || ' ' || total(time_updated) FROM part WHERE message_id = m.id))) \
            FROM (SELECT id, time_updated FROM message WHERE session_id = s.id \
                ORDER BY time_created DESC, id DESC LIMIT 2) m)) \
    FROM session s";

#[derive(Default, Serialize, Deserialize)]
struct Cursor {
    /// The number of messages that were there, and a hash of their ids.
    count: usize,
    check: u64,
    /// How many of them will not change any more.
    settled: usize,
}

pub fn discover(path: &Path) -> Result<Vec<Source>> {
    let list = || -> Sql<_> {
        let database = open(path)?;
        let mut select = database.prepare(STAMPS)?;
        let sources = select.query_map([], |row| {
            Ok(Source {
                id: row.get(0)?,
                paths: vec![path.to_owned()],
                stamp: xxh3_64(row.get_ref(1)?.as_bytes()?),
            })
        })?;
        sources.collect()
    };
    list().map_err(|error| unreadable(path, &error))
}

pub fn read(path: &Path, id: &str, extent: Extent<'_>, sink: &mut dyn Sink) -> Result<String> {
    thread_local! {
        /// Opening costs more than a look at a session's ends, so a listing shares one connection.
        static OPEN: RefCell<Option<(Version, Connection)>> = const { RefCell::new(None) };
    }
    let mut read = || {
        let version = version_of(path);
        let database = match OPEN.take() {
            Some((known, database)) if known == version => database,
            _ => open(path)?,
        };
        let snapshot = database.unchecked_transaction()?;
        let cursor = read_session(&snapshot, id, extent, sink)?;
        drop(snapshot);
        if matches!(extent, Extent::Ends) {
            OPEN.set(Some((version, database)));
        }
        Ok(serde_json::to_string(&cursor).unwrap_or_default())
    };
    read().map_err(|error| unreadable(path, &error))
}

fn read_session(
    database: &Connection,
    id: &str,
    extent: Extent<'_>,
    sink: &mut dyn Sink,
) -> Sql<Cursor> {
    let mut conversation = Conversation::of(session(database, id, sink)?, sink);
    let mut select = database
        .prepare_cached("SELECT id FROM message WHERE session_id = ? ORDER BY time_created, id")?;
    let mut ids: Vec<String> = select
        .query_map([id], |row| row.get(0))?
        .collect::<Sql<_>>()?;
    conversation.drop_undone(&mut ids, |id| id);

    let mut messages = database.prepare_cached("SELECT id, data FROM message WHERE id = ?")?;
    let mut parts =
        database.prepare_cached("SELECT id, data FROM part WHERE message_id = ? ORDER BY id")?;
    let mut read = |index: usize, sink: &mut dyn Sink| -> Sql<Role> {
        let message = messages.query_row([&ids[index]], row_of)?;
        let parts: Vec<Row> = parts
            .query_map([&ids[index]], row_of)?
            .collect::<Sql<_>>()?;
        Ok(conversation.message(&message, &parts, sink))
    };
    let Extent::After(cursor) = extent else {
        read_ends(ids.len(), sink, |index, sink| read(index, sink).map(drop))?;
        return Ok(Cursor::default());
    };
    let check = |ids: &[String]| xxh3_64(ids.concat().as_bytes());
    let known: Cursor = serde_json::from_str(cursor).unwrap_or_default();
    let is_intact = ids
        .get(..known.count)
        .is_some_and(|ids| check(ids) == known.check);
    // Messages that `/redo` brings back, and parts that `/undo` took, need a whole reading too.
    let has_undone: bool = database.query_row(
        "SELECT revert IS NOT NULL FROM session WHERE id = ?",
        [id],
        |row| row.get(0),
    )?;
    let start = if is_intact && !has_undone {
        known.settled
    } else {
        0
    };
    if start == 0 {
        sink.expect_whole_thread();
    }
    let (mut settled, mut last_prompt) = (start, start);
    for index in start..ids.len() {
        match read(index, sink)? {
            Role::Prompt => last_prompt = index,
            Role::Reply => settled = last_prompt,
            Role::Other => {}
        }
    }
    Ok(Cursor {
        count: ids.len(),
        check: check(&ids),
        settled: if has_undone { 0 } else { settled },
    })
}

fn session(database: &Connection, id: &str, sink: &mut dyn Sink) -> Sql<Session> {
    let mut select = database.prepare_cached(
        "SELECT parent_id, directory, title, revert, \
            (SELECT worktree FROM project WHERE id = project_id AND id != 'global') \
        FROM session WHERE id = ?",
    )?;
    select.query_row([id], |row| {
        let (parent, directory, title, revert, worktree): (
            _,
            String,
            _,
            Option<String>,
            Option<String>,
        ) = row.try_into()?;
        // Clones share a project, so it places only a session whose own folder is gone.
        if let Some(worktree) = worktree.filter(|_| !Path::new(&directory).exists()) {
            sink.fact(Fact::Repository(&worktree));
        }
        Ok(Session {
            id: None,
            parent,
            directory: Some(directory),
            title,
            revert: revert.and_then(|json| serde_json::from_str(&json).ok()),
        })
    })
}

fn row_of(row: &rusqlite::Row<'_>) -> Sql<Row> {
    let json = row.get_ref(1)?.as_bytes().unwrap_or_default();
    Ok((row.get(0)?, jsonl::repair(json).into_owned()))
}

type Version = (PathBuf, [Option<u64>; 2]);

fn version_of(path: &Path) -> Version {
    let stamp = |suffix| {
        beside(path, suffix)
            .metadata()
            .ok()
            .map(|file| fs::stamp(&file))
    };
    (path.to_owned(), ["", "-wal"].map(stamp))
}

fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Even a read-only connection would create the `-wal` and `-shm` files, and write to the second.
fn open(path: &Path) -> Sql<Connection> {
    let path = &dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let [has_log, has_index] = ["-wal", "-shm"].map(|suffix| beside(path, suffix).exists());
    let options = match (has_log, has_index) {
        (false, _) => "immutable=1",
        (true, true) => "readonly_shm=1",
        // Nobody has it open, so the log's index can be built in memory, without locks.
        (true, false) if platform::IS_WINDOWS => "vfs=win32-none",
        (true, false) => "vfs=unix-none",
    };
    let url =
        url::Url::from_file_path(path).map_err(|()| rusqlite::Error::InvalidPath(path.clone()))?;
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
        | OpenFlags::SQLITE_OPEN_URI
        | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let database = Connection::open_with_flags(format!("{url}?{options}"), flags)?;
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    database.busy_timeout(PATIENCE)?;
    if has_log && !has_index {
        database.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?;
    }
    Ok(database)
}

fn unreadable(path: &Path, error: &rusqlite::Error) -> Error {
    let reason = match error {
        rusqlite::Error::SqlInputError { msg, .. } => {
            format!("{msg}; its format may be newer than this cb")
        }
        _ => error.to_string(),
    };
    Error::new(
        format!("cannot read {}: {reason}", path.display()),
        "bring the session over with `cb import opencode --full`",
    )
}
