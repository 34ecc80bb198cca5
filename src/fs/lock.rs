//! The lock between processes.
//!
//! It is a file that exists while the lock is held, because other programs that share the notes
//! and the registry work that way. cb also holds the system's lock on that file, so a waiter
//! knows at once when the owner has died.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use same_file::Handle;
use serde::{Deserialize, Serialize};

use super::{Audience, create_folder, if_exists};
use crate::error::{Error, IoContext, Result};
use crate::platform;

/// Another program's lock counts as abandoned after this long.
const STALE_AFTER: Duration = Duration::from_secs(30);

#[derive(Serialize, Deserialize)]
struct Owner {
    pid: u32,
    host: String,
    #[serde(skip_deserializing)]
    created_at: Timestamp,
    /// Whether the owner holds the system's lock on this file for as long as it lives.
    #[serde(default)]
    system_lock: bool,
}

/// A held lock. Dropping it releases it.
#[derive(Debug)]
pub struct Lock {
    path: PathBuf,
    _file: File,
}

impl Lock {
    /// Takes the lock, waiting up to `patience` for a living owner.
    pub fn acquire(path: &Path, patience: Duration) -> Result<Self> {
        Self::try_acquire(path, patience)?.ok_or_else(|| {
            Error::new(
                format!("another process still holds {}", path.display()),
                "try again in a moment",
            )
        })
    }

    /// Like [`Lock::acquire`], but gives `None` when patience runs out.
    pub fn try_acquire(path: &Path, patience: Duration) -> Result<Option<Self>> {
        let folder = path.parent().unwrap_or(Path::new("."));
        if !folder.is_dir() {
            create_folder(folder, Audience::Owner)?;
        }
        let started = Instant::now();
        loop {
            let is_free = remove_if_abandoned(path).or_cannot("lock", path)?;
            if is_free && let Some(lock) = Self::claim(path, folder).or_cannot("lock", path)? {
                return Ok(Some(lock));
            }
            let waited = started.elapsed();
            if waited >= patience {
                return Ok(None);
            }
            // The pause stays short, or newcomers would always beat those who have waited.
            let longest = if waited < Duration::from_secs(5) {
                2_000
            } else {
                20_000
            };
            std::thread::sleep(Duration::from_micros(fastrand::u64(100..longest)));
        }
    }

    /// Moves a finished lock file into place, so that a crash never leaves one without an owner.
    fn claim(path: &Path, folder: &Path) -> io::Result<Option<Self>> {
        let owner = Owner {
            pid: std::process::id(),
            host: this_host(),
            created_at: Timestamp::now(),
            system_lock: true,
        };
        let mut file = tempfile::Builder::new()
            .prefix(".cb-")
            .tempfile_in(folder)?;
        file.as_file_mut().write_all(&serde_json::to_vec(&owner)?)?;
        file.as_file().lock()?;
        match file.persist_noclobber(path) {
            Ok(file) => Ok(Some(Self {
                path: path.to_owned(),
                _file: file,
            })),
            Err(lost) if lost.error.kind() == io::ErrorKind::AlreadyExists => Ok(None),
            Err(failed) => Err(failed.error),
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // If this fails, the next waiter finds the file unlocked and removes it.
        let _ = fs::remove_file(&self.path);
    }
}

/// Clears a lock whose owner is gone, and tells whether the lock may now be free.
fn remove_if_abandoned(path: &Path) -> io::Result<bool> {
    let Some(file) = if_exists(File::open(path))? else {
        return Ok(true);
    };
    // Holding the system's lock also keeps two waiters from both removing the file.
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => return Ok(false),
        other => other?,
    }
    let age = file.metadata()?.modified()?.elapsed().unwrap_or_default();
    let owner_died =
        serde_json::from_reader(io::BufReader::new(&file)).is_ok_and(|owner: Owner| {
            owner.host == this_host() && (owner.system_lock || platform::has_ended(owner.pid))
        });
    if !owner_died && age < STALE_AFTER {
        return Ok(false);
    }
    let inspected = Handle::from_file(file)?;
    if if_exists(Handle::from_path(path))?.is_some_and(|current| current == inspected) {
        if_exists(fs::remove_file(path))?;
    }
    Ok(true)
}

fn this_host() -> String {
    gethostname::gethostname().to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_free(path: &Path) -> bool {
        Lock::try_acquire(path, Duration::ZERO).unwrap().is_some()
    }

    #[test]
    fn a_held_lock_excludes_others_until_dropped() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("lock");
        let held = Lock::acquire(&path, Duration::ZERO).unwrap();
        assert!(!is_free(&path));
        drop(held);
        assert!(!path.exists());
        assert!(is_free(&path));
    }

    #[cfg(unix)]
    #[test]
    fn another_programs_lock_is_taken_only_when_its_owner_died_or_it_is_stale() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("lock");
        let write = |pid: u32, host: &str| {
            let owner = serde_json::json!({"pid": pid, "host": host, "created_at": 0});
            fs::write(&path, owner.to_string()).unwrap();
        };
        let dead = i32::MAX.cast_unsigned();

        write(std::process::id(), &this_host());
        assert!(!is_free(&path));
        write(dead, &this_host());
        assert!(is_free(&path));
        write(dead, "another-host");
        assert!(!is_free(&path));
        let file = File::options().write(true).open(&path).unwrap();
        file.set_modified(std::time::SystemTime::now() - STALE_AFTER)
            .unwrap();
        assert!(is_free(&path));
    }
}
