//! Codex's files: rollouts and what they inherit, titles, and the list of imported sessions.

use std::collections::HashMap;
use std::fs::{DirEntry, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde::Deserialize;
use serde_json::Value;

use super::line::{Line, parse};
use super::thread::Meta;
use crate::agents::shapes::list;
use crate::agents::{Enters, Source, entries, jsonl};
use crate::context::Context;
use crate::fs;
use crate::parallel::locked;

const FOLDERS: [&str; 2] = ["sessions", "archived_sessions"];
/// Rollouts lie under year, month and day.
const DEPTH: usize = 3;
const SIDE_FILE_LIMIT: u64 = 256 << 20;
const HEADER_LIMIT: u64 = 16 << 20;

/// Lists every rollout with the id of its thread.
pub fn all(context: &Context, home: &Path, enters: Enters<'_>) -> Vec<Source> {
    walk(home, enters, |folder| entries(context, folder))
}

fn walk<I: Iterator<Item = DirEntry>>(
    home: &Path,
    enters: Enters<'_>,
    entries: impl Fn(&Path) -> I,
) -> Vec<Source> {
    let mut folders = Vec::from(FOLDERS.map(|name| (home.join(name), 0)));
    let mut found = Vec::new();
    while let Some((folder, depth)) = folders.pop() {
        if depth == DEPTH && !enters(&folder) {
            continue;
        }
        for entry in entries(&folder) {
            match entry.file_name().to_str().and_then(ids_in) {
                Some((thread, _)) => found.extend(Source::of_file(thread, entry)),
                None if depth < DEPTH => folders.push((entry.path(), depth + 1)),
                None => {}
            }
        }
    }
    found
}

/// Reads the thread's and the rollout's id in `rollout-<time>-<thread>[_<rollout>].jsonl[.zst]`.
fn ids_in(name: &str) -> Option<(&str, &str)> {
    let name = name.trim_suffix(".zst");
    let stem = name.strip_circumfix("rollout-", ".jsonl")?;
    let ids = match stem.split_at_checked("2027-01-02T13-00-00-".len()) {
        Some((time, ids)) if time.as_bytes()[10] == b'T' => ids,
        _ => stem,
    };
    Some(ids.split_once('_').unwrap_or((ids, ids)))
}

#[derive(Debug, Clone)]
pub struct Rollout {
    pub thread: String,
    pub id: String,
    pub path: PathBuf,
}

/// A rollout of which the records before ordinal `end` are inherited.
pub struct Link {
    pub rollout: Rollout,
    pub end: u64,
}

impl Rollout {
    fn at(path: PathBuf) -> Option<Self> {
        let (thread, id) = ids_in(path.file_name()?.to_str()?)?;
        let (thread, id) = (thread.to_owned(), id.to_owned());
        Some(Self { thread, id, path })
    }

    /// Returns the fullest copy of each of a thread's rollouts, oldest first.
    pub fn distinct(paths: &[PathBuf]) -> Vec<Self> {
        let mut rollouts: Vec<_> = paths.iter().cloned().filter_map(Self::at).collect();
        // Codex unpacks a file before it adds to it, so a plain copy is never behind.
        rollouts.sort_by_cached_key(|rollout| {
            let length = rollout.path.metadata().map_or(0, |file| file.len());
            let copy = (rollout.is_compressed(), std::cmp::Reverse(length));
            (rollout.id != rollout.thread, rollout.id.clone(), copy)
        });
        rollouts.dedup_by(|a, b| a.id == b.id);
        rollouts
    }

    /// A thread's first rollout has the thread's id, and later ones have ids that sort by time.
    pub fn is_later_than(&self, id: &str) -> bool {
        self.id != self.thread && (id == self.thread || id < self.id.as_str())
    }

    pub fn is_compressed(&self) -> bool {
        self.path.extension().is_some_and(|ending| ending == "zst")
    }

    pub fn home(&self) -> &Path {
        let is_top = |folder: &&Path| FOLDERS.iter().any(|name| folder.ends_with(name));
        let top = self.path.ancestors().find(is_top);
        top.and_then(Path::parent).unwrap_or(&self.path)
    }

    pub fn open(&self) -> io::Result<Box<dyn Read>> {
        let file = File::open(&self.path)?;
        Ok(if self.is_compressed() {
            Box::new(zstd::Decoder::new(file)?)
        } else {
            Box::new(file)
        })
    }

    /// Returns what this rollout inherits, oldest first, and whether all of that was found.
    ///
    /// A fork inherits from another thread, for which `may_search` looks beyond `known`.
    pub fn ancestry(&self, known: &[Self], may_search: bool) -> (Vec<Link>, bool) {
        let mut links: Vec<Link> = Vec::new();
        let mut next = self.base();
        while let Some((id, end)) = next.take() {
            let is_cycle = id == self.id || links.iter().any(|link| link.rollout.id == id);
            let found = known.iter().find(|rollout| rollout.id == id).cloned();
            let found = found.or_else(|| may_search.then(|| self.search(&id))?);
            let Some(rollout) = found.filter(|_| !is_cycle) else {
                links.reverse();
                return (links, false);
            };
            next = rollout.base();
            let end = links.last().map_or(end, |later| end.min(later.end));
            links.push(Link { rollout, end });
        }
        links.reverse();
        (links, true)
    }

    fn base(&self) -> Option<(String, u64)> {
        let mut header = Vec::new();
        let mut stream = BufReader::new(self.open().ok()?.take(HEADER_LIMIT));
        stream.read_until(b'\n', &mut header).ok()?;
        let header = jsonl::repair(&header);
        let line = Line::of(header.trim_start_matches('\u{feff}').trim()).ok()?;
        parse::<Meta>(line.payload).ok()?.base()
    }

    fn search(&self, id: &str) -> Option<Self> {
        let listing = |folder: &Path| std::fs::read_dir(folder).into_iter().flatten().flatten();
        let files = walk(self.home(), &mut |_| true, listing).into_iter();
        let rollouts = files.flat_map(|file| file.paths).filter_map(Self::at);
        let copies: Vec<_> = rollouts.filter(|r| r.id == id).map(|r| r.path).collect();
        Self::distinct(&copies).pop()
    }
}

type Titles = Arc<HashMap<String, String>>;

/// Returns the title of each thread that has one. All lie in one file, which is parsed once for
/// as long as it stays the same.
pub fn titles(home: &Path) -> Titles {
    #[derive(Deserialize)]
    struct Entry {
        id: String,
        thread_name: String,
    }
    static LAST: Mutex<Option<(PathBuf, u64, Titles)>> = Mutex::new(None);

    let path = home.join("session_index.jsonl");
    let Ok(stamp) = path.metadata().map(|metadata| fs::stamp(&metadata)) else {
        return Titles::default();
    };
    let mut last = locked(&LAST);
    last.take_if(|known| known.0 != path || known.1 != stamp);
    let (.., titles) = last.get_or_insert_with(|| {
        let bytes = fs::read_bytes(&path, SIDE_FILE_LIMIT).unwrap_or_default();
        let titles = (jsonl::repair(&bytes).lines())
            .filter_map(|line| serde_json::from_str::<Entry>(line).ok())
            .map(|entry| (entry.id, entry.thread_name))
            .collect();
        (path, stamp, Arc::new(titles))
    });
    titles.clone()
}

/// Returns the id of the Claude Code session that a thread was imported from, if its file is
/// still there. Otherwise Codex's copy is the only one.
pub fn imported_from(home: &Path, thread: &str) -> Option<String> {
    let path = home.join("external_agent_session_imports.json");
    let ledger: Value =
        serde_json::from_slice(&fs::read_bytes(&path, SIDE_FILE_LIMIT).ok()?).ok()?;
    let mut records = list(&ledger["records"]).iter();
    let record = records.find(|record| record["imported_thread_id"] == thread)?;
    let original = Path::new(record["source_path"].as_str()?);
    let is_claudes = original.parent()?.parent()?.ends_with("projects");
    let id = original.file_stem()?.to_str()?;
    (is_claudes && original.is_file()).then(|| id.to_owned())
}
