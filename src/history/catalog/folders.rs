//! Spares a command about one project the history folders that hold only other projects' threads.
//!
//! A folder's own stamp changes when it gains a file. So while the stamp holds, all that can have
//! changed there is what other projects' threads say.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use rusqlite::Connection;
use xxhash_rust::xxh3::xxh3_64;

use crate::agents::Source;
use crate::error::Result;
use crate::fs;

/// The hash of a folder's path.
pub type Folder = i64;
/// Stands for the folder of a thread that lies in several, or in one that is never passed over.
pub const ELSEWHERE: Folder = 0;

fn hash(path: &Path) -> Folder {
    xxh3_64(path.as_os_str().as_encoded_bytes()).cast_signed()
}

/// The folders that listed threads lie in.
pub struct Known {
    /// Each with its stamp, if it holds only other projects' threads.
    stamps: HashMap<Folder, Option<i64>>,
    /// How many threads lie in the rest.
    pub nearby_threads: usize,
}

impl Known {
    pub fn beside(database: &Connection, project: &str) -> Result<Self> {
        // The counts differ also if a thread is missing from the list, or names no project.
        // A project above or below this one is not another: `git init` joins and parts them.
        let mut select = database.prepare_cached(
            "SELECT folder, listed, iif(thread_count = others AND folder NOT IN ( \
                 SELECT folder FROM sessions JOIN threads ON session = key \
                 WHERE sessions.project = ?1 AND folder IS NOT NULL), stamp, NULL) \
             FROM (SELECT folder, sum(count) AS listed, \
                     sum(count * (instr(own_project, ?1) != 1 AND instr(?1, own_project) != 1)) AS others \
                 FROM (SELECT folder, own_project, count(*) AS count FROM threads \
                     WHERE folder IS NOT NULL GROUP BY folder, own_project) \
                 GROUP BY folder) \
             LEFT JOIN folders USING (folder)",
        )?;
        let (mut stamps, mut nearby_threads) = (HashMap::default(), 0);
        for row in select.query_map([project], |row| row.try_into())? {
            let (folder, listed, stamp): (Folder, u32, Option<i64>) = row?;
            nearby_threads += stamp.map_or(listed as usize, |_| 0);
            stamps.insert(folder, stamp);
        }
        Ok(Self {
            stamps,
            nearby_threads,
        })
    }

    /// Returns the stamp under which a folder holds only other projects' threads.
    pub fn foreign_stamp(&self, folder: Folder) -> Option<i64> {
        self.stamps.get(&folder).copied().flatten()
    }

    pub fn except(&self, passed: &HashSet<Folder>) -> Vec<Folder> {
        let folders = self.stamps.keys().copied();
        folders.filter(|folder| !passed.contains(folder)).collect()
    }
}

/// One reader's way through its folders.
pub struct Visit<'a> {
    /// Without it, every folder is entered.
    known: Option<&'a Known>,
    /// Each with its stamp, if that is worth keeping.
    entered: HashMap<Folder, Option<i64>>,
    pub passed: Vec<Folder>,
}

impl<'a> Visit<'a> {
    pub fn new(known: Option<&'a Known>) -> Self {
        Self {
            known,
            entered: HashMap::default(),
            passed: Vec::new(),
        }
    }

    pub fn enters(&mut self, path: &Path) -> bool {
        let folder = hash(path);
        let metadata = self.known.and_then(|_| path.metadata().ok());
        let stamp = (metadata.filter(is_settled)).map(|it| fs::stamp(&it).cast_signed());
        if stamp.is_some() && stamp == self.known.and_then(|known| known.foreign_stamp(folder)) {
            self.passed.push(folder);
            return false;
        }
        self.entered.insert(folder, stamp);
        true
    }

    /// Notes a thread that was found, and returns its folder.
    pub fn take(&mut self, source: &Source) -> Folder {
        let folder_of = |path: &PathBuf| {
            let mut above = path.ancestors().skip(1).map(hash);
            above
                .find(|folder| self.entered.contains_key(folder))
                .unwrap_or(ELSEWHERE)
        };
        let mut folders: Vec<_> = source.paths.iter().map(folder_of).collect();
        folders.dedup();
        if let [only] = folders[..] {
            return only;
        }
        // Passing over any of these would show only a part of the thread.
        self.entered.extend(
            folders
                .into_iter()
                .filter(|&it| it != ELSEWHERE)
                .map(|it| (it, None)),
        );
        ELSEWHERE
    }

    /// Describes the entered folders, given that of each thread that was found.
    pub fn listings(&self, of_threads: &[Folder]) -> Vec<Listing> {
        let mut stamped: Vec<_> = (of_threads.iter())
            .filter_map(|folder| Some((*folder, self.entered.get(folder).copied()??)))
            .collect();
        stamped.sort_unstable();
        let listing = |same: &[(Folder, i64)]| Listing([same[0].0, same[0].1, same.len() as i64]);
        stamped.chunk_by(PartialEq::eq).map(listing).collect()
    }
}

/// Tells whether any further change to a folder would give it another time.
fn is_settled(folder: &Metadata) -> bool {
    folder.modified().is_ok_and(|time| {
        let since_1970 = time.duration_since(std::time::UNIX_EPOCH);
        let step = match since_1970.unwrap_or_default().subsec_nanos() {
            // FAT counts in steps of two seconds.
            0 => Duration::from_secs(2),
            _ => Duration::from_millis(50),
        };
        time.elapsed().is_ok_and(|age| age > step)
    })
}

/// A row of `folders`.
pub struct Listing([i64; 3]);

impl Listing {
    pub fn is_kept(&self, database: &Connection) -> Result<bool> {
        let select = "SELECT 1 FROM folders WHERE (folder, stamp, thread_count) = (?, ?, ?)";
        Ok(database.prepare_cached(select)?.exists(self.0)?)
    }

    pub fn keep(&self, database: &Connection) -> Result<()> {
        let insert = "INSERT OR REPLACE INTO folders VALUES (?, ?, ?)";
        Ok(database.prepare_cached(insert)?.execute(self.0).map(drop)?)
    }
}
