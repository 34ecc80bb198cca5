//! Notes as one more source of history.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::active::id_of_branch;
use super::catalog::Catalog;
use super::filter::session_of;
use super::session_file::{self, UNSESSIONED, UNSESSIONED_KEY};
use super::{Entry, Filter, Location, Notebook};
use crate::agents::jsonl::{self, Format, Position};
use crate::agents::{Enters, Extent, Fact, Reader, Record, Sink, Source};
use crate::context::Context;
use crate::error::{IoContext, Result};
use crate::event::{Note, Payload};
use crate::fs;
use crate::project::Project;
use crate::redact::Fingerprint;

/// Reads each notes session as a thread, one for each repository that wrote to it.
pub struct History;

impl History {
    /// Lists the ids that a session's or a branch's name may stand for in a project, best first.
    pub fn ids_for(project: &Project, name: &str) -> Vec<String> {
        let sessions = [
            Some(name.to_owned()),
            id_of_branch(name).filter(|id| id != name),
        ];
        let sessions = sessions.iter().flatten();
        let own = sessions
            .clone()
            .map(|id| thread_id(id, Some(&project.key())));
        own.chain(sessions.cloned()).collect()
    }
}

/// Every repository has a `main`, and an id must not change when a second one starts to use it. So
/// whenever entries name a repository, the id does too.
fn thread_id(session: &str, repo: Option<&str>) -> String {
    let session = if session == UNSESSIONED {
        UNSESSIONED_KEY
    } else {
        session
    };
    match repo {
        Some(repo) => format!("{session}@{:08x}", xxh3_64(repo.as_bytes()) >> 32),
        None => session.to_owned(),
    }
}

impl Reader for History {
    fn discover(&self, context: &Context, _enters: Enters<'_>) -> Vec<Source> {
        // Without a home folder there are no notes.
        let Ok(location) = Location::find(context) else {
            return Vec::new();
        };
        let folder = location.sessions();
        let catalog = Catalog::current(&Notebook::new(context, location))
            .inspect_err(|error| context.warn(&error.message))
            .unwrap_or_default();
        let mut sources = BTreeMap::<String, Source>::new();
        let readable = catalog
            .files
            .iter()
            .filter(|(id, _)| !catalog.unreadable.contains_key(*id));
        for (session, digest) in readable {
            let path = folder.join(session_file::name(session));
            for part in &digest.parts {
                let id = thread_id(
                    &session_of(session, part.branch.as_deref()),
                    part.repo.as_deref(),
                );
                let source = sources.entry(id.clone()).or_insert(Source {
                    id,
                    paths: Vec::new(),
                    stamp: 0,
                });
                if source.paths.last() != Some(&path) {
                    source.paths.push(path.clone());
                    source.stamp = source.stamp.rotate_left(1) ^ digest.stamp;
                }
            }
        }
        for error in catalog.unreadable.values() {
            context.warn(&error.message);
        }
        sources.into_values().collect()
    }

    fn read(&self, source: &Source, extent: Extent<'_>, sink: &mut dyn Sink) -> Result<String> {
        let mut cursor: BTreeMap<PathBuf, Read> = match extent {
            Extent::After(cursor) => serde_json::from_str(cursor).unwrap_or_default(),
            Extent::Ends => BTreeMap::new(),
        };
        // Notes that were changed or deleted by hand are taken back.
        if !cursor
            .iter()
            .all(|(path, at)| source.paths.contains(path) && at.holds_in(path))
        {
            cursor.clear();
            sink.expect_whole_thread();
        }
        let mut thread = Thread {
            id: source.id.clone(),
            ..Thread::default()
        };
        for path in &source.paths {
            thread.file = path
                .file_name()
                .and_then(session_file::id_of)
                .unwrap_or_default();
            if matches!(extent, Extent::Ends) {
                jsonl::read_ends(path, &mut thread, sink)?;
                continue;
            }
            let from = cursor
                .remove(path)
                .map(|read| read.reached)
                .unwrap_or_default();
            let bytes = fs::read_bytes(path, u64::MAX).or_cannot("read", path)?;
            let reached = jsonl::read_after(path, from, &mut thread, sink)?;
            cursor.insert(
                path.clone(),
                Read {
                    reached,
                    length: bytes.len(),
                    hash: xxh3_64(&bytes),
                },
            );
        }
        Ok(serde_json::to_string(&cursor).unwrap_or_default())
    }
}

/// How far a file was read, and what it held then.
#[derive(Serialize, Deserialize)]
struct Read {
    reached: Position,
    length: usize,
    hash: u64,
}

impl Read {
    fn holds_in(&self, path: &Path) -> bool {
        let bytes = fs::read_bytes(path, u64::MAX).unwrap_or_default();
        bytes
            .get(..self.length)
            .is_some_and(|start| xxh3_64(start) == self.hash)
    }
}

/// Picks one thread's entries out of a file.
#[derive(Default, Serialize, Deserialize)]
struct Thread {
    id: String,
    /// The session whose file is being read.
    file: String,
}

impl Format for Thread {
    fn record(&mut self, line: &str, sink: &mut dyn Sink) -> serde_json::Result<()> {
        let mut entry: Entry = serde_json::from_str(line)?;
        let session = session_of(&self.file, entry.branch.as_deref());
        if thread_id(&session, entry.repo.as_deref()) != self.id {
            return Ok(());
        }
        let facts = [
            entry.repo.as_deref().map(Fact::Cwd),
            entry.branch.as_deref().map(Fact::Branch),
            entry.task.as_deref().map(Fact::Title),
        ];
        facts.into_iter().flatten().for_each(|fact| sink.fact(fact));
        let id = match std::mem::take(&mut entry.id) {
            id if id.is_empty() => format!("{:x}", xxh3_64(line.as_bytes())),
            id => id,
        };
        let record = Record {
            id: &id,
            time: Some(entry.ts),
        };
        sink.event(record, Payload::Note(entry.into()));
        Ok(())
    }
}

/// Returns the secrets in all notes. One session's may stand bare in another.
pub fn secrets(context: &Context) -> Result<Vec<Fingerprint>> {
    let Ok(location) = Location::find(context) else {
        return Ok(Vec::new());
    };
    Ok(Catalog::current(&Notebook::new(context, location))?.secrets())
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Written {
    pub time: Timestamp,
    pub note: Note,
}

/// Returns the last `limit` notes of a project's branch, newest last. With no branch, of all of it.
///
/// They were written on that branch, or to the session of its name. What cannot be read is warned of.
pub fn written_on(
    context: &Context,
    project: &Project,
    branch: Option<&str>,
    limit: usize,
) -> Vec<Written> {
    let filter = Filter {
        branch: branch.map(str::to_owned),
        // Without a branch, nothing ties another program's entries to this project.
        repo: branch.is_none().then(|| project.key()),
        ..Filter::default()
    };
    written(context, Some(project.key()), &filter, limit)
}

/// Returns the rest of a notes thread's session: the entries that name no repository, newest last.
pub fn written_beside(context: &Context, thread: &str, limit: usize) -> Vec<Written> {
    let Some((session, _repo)) = thread.rsplit_once('@') else {
        return Vec::new();
    };
    let filter = Filter {
        session_id: Some(session.to_owned()),
        ..Filter::default()
    };
    written(context, None, &filter, limit)
}

fn written(context: &Context, repo: Option<String>, filter: &Filter, limit: usize) -> Vec<Written> {
    let Ok(location) = Location::find(context) else {
        return Vec::new();
    };
    let notebook = Notebook {
        repo,
        sees_every_repo: false,
        ..Notebook::new(context, location)
    };
    let entries = notebook
        .snapshot()
        .and_then(|store| store.entries(filter, limit));
    let entries = entries.inspect_err(|error| context.warn(&error.message));
    let written = entries.into_iter().flatten().map(|entry| Written {
        time: entry.ts,
        note: entry.into(),
    });
    written.collect()
}
