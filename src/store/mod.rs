//! The SQLite store, `cb.db`: opening it safely beside other processes, and its migrations.

use std::ops::Deref;
use std::path::Path;
use std::time::{Duration, Instant};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, Transaction, TransactionBehavior};

use crate::error::{Error, IoContext, Result};
use crate::platform;

pub const FILE_NAME: &str = "cb.db";

/// Applied in order. A released one never changes.
const MIGRATIONS: &[&str] = &[
    include_str!("migrations/001_initial.sql"),
    include_str!("migrations/002_folders.sql"),
];
pub const SCHEMA_VERSION: u32 = MIGRATIONS.len() as u32;

/// Writers hold the database for milliseconds, so this is reached only if one is suspended.
const PATIENCE: Duration = Duration::from_secs(30);

/// One connection. Read through it directly, and change it with [`Store::write`].
#[derive(Debug)]
pub struct Store(Connection);

impl Store {
    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE_NAME);
        // Closing a second handle would drop SQLite's locks, so an existing file is never opened here.
        if let Err(error) = platform::private_files().create_new(true).open(&path)
            && !path.exists()
        {
            return Err(error).or_cannot("create", &path);
        }
        let open = || {
            let store = Self(Connection::open(&path)?);
            store.busy_timeout(PATIENCE)?;
            // Otherwise a statement with a range is planned anew for each value that is bound.
            store.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
            store.execute_batch("PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL")?;
            if supported_version(&store)? < SCHEMA_VERSION {
                store.migrate()?;
            }
            Ok(store)
        };
        open().map_err(|error: Error| Error {
            message: format!("{}: {error}", path.display()),
            ..error
        })
    }

    /// Runs `change` in one transaction that holds the write lock from its start.
    pub fn write<T>(&self, change: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let transaction = Transaction::new_unchecked(self, TransactionBehavior::Immediate)?;
        let result = change(&transaction)?;
        transaction.commit()?;
        Ok(result)
    }

    fn migrate(&self) -> Result<()> {
        // Switching to WAL ignores the busy timeout when many processes meet a new file.
        let started = Instant::now();
        while let Err(error) =
            self.execute_batch("PRAGMA page_size = 8192; PRAGMA journal_mode = WAL")
        {
            if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy)
                || started.elapsed() > PATIENCE
            {
                return Err(error.into());
            }
            std::thread::sleep(Duration::from_millis(fastrand::u64(1..10)));
        }
        self.write(|database| {
            for migration in &MIGRATIONS[supported_version(database)? as usize..] {
                database.execute_batch(migration)?;
            }
            Ok(database.pragma_update(None, "user_version", SCHEMA_VERSION)?)
        })
    }
}

impl Deref for Store {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.0
    }
}

pub fn supported_version(database: &Connection) -> Result<u32> {
    match database.pragma_query_value(None, "user_version", |row| row.get(0))? {
        version @ ..=SCHEMA_VERSION => Ok(version),
        version => Err(Error::new(
            format!(
                "a newer cb wrote this store (format {version}; this cb reads up to {SCHEMA_VERSION})"
            ),
            "upgrade cb, or pass another folder with --data-dir",
        )),
    }
}

/// Returns the number that tells this store from any that replaces it.
pub fn identity(database: &Connection) -> Result<u64> {
    let mut select = database.prepare_cached("SELECT number FROM identity")?;
    Ok(select.query_row([], |row| row.get(0).map(i64::cast_unsigned))?)
}

/// Describes stored data that cannot be decoded.
pub fn damaged(reason: impl std::fmt::Display) -> Error {
    Error::new(
        format!("cb's store is damaged: {reason}"),
        "move cb.db and any `bodies` out of the data folder (`cb doctor` shows where it is); \
         cb then reads the agents' histories again",
    )
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        let hint = match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => return damaged(error),
            Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => {
                "free some disk space, then try again"
            }
            Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => {
                "make the data folder writable, or pass another with --data-dir"
            }
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
                "resume or end the other cb process, then try again"
            }
            _ => "run `cb doctor`",
        };
        Self::new(format!("cannot use cb's store: {error}"), hint)
    }
}
