//! Adds an exported session to the store.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use rusqlite::params;

use super::document::{self, Entry};
use super::{DescribedThread, Header};
use crate::agents;
use crate::error::{IoContext, Result};
use crate::event::{Origin, Payload, Sensitivity};
use crate::fs::Confined;
use crate::history::log::{Replay, screen_body, secrets};
use crate::history::{CB, Draft, History, Scope, Session, Status};
use crate::project::Project;
use crate::store::damaged;

#[derive(Debug)]
pub struct Imported {
    pub session: Session,
    pub new_events: u64,
    pub was_known: bool,
    /// Whether it is whole, and not sanitized or redacted.
    pub is_full: bool,
}

/// Keeps a copy of what is read.
struct Copied<'a, R>(R, &'a File);

impl<R: Read> Read for Copied<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1.write_all(&buffer[..count])?;
        Ok(count)
    }
}

impl History<'_> {
    /// Imports a JSON export. The file is read twice, so that a fault in it changes nothing.
    pub fn import_file(&self, file: &File) -> Result<Imported> {
        self.import(file, file)
    }

    /// Imports from a pipe. It is copied as it is checked, so what is no export never fills the disk.
    pub fn import_stream(&self, stream: impl Read) -> Result<Imported> {
        let folder = self.context.data_dir()?;
        let copy = tempfile::tempfile_in(folder).or_cannot("write to", folder)?;
        self.import(Copied(stream, &copy), &copy)
    }

    fn import(&self, first_reading: impl Read, mut file: &File) -> Result<Imported> {
        let mut heads = Vec::new();
        let mut header = document::read(first_reading, |entry| {
            if let Payload::GitState(state) = entry.payload {
                heads.extend(state.head);
            }
            Ok(())
        })?;
        header.repository.commits.extend(heads);
        let (session, was_known) = self.admit(&header)?;

        let worktree = session
            .worktree
            .as_deref()
            .unwrap_or(&self.context.project.worktree);
        let exclusions = self.context.exclusions(worktree)?;
        let mut replay = Replay::onto(self.appender(&session)?)?;
        replay
            .appender()
            .follow(std::mem::take(&mut header.followed_secrets));
        let mut numbers = BTreeMap::new();
        file.rewind().or_cannot("read", "the export".as_ref())?;
        document::read(
            file,
            |Entry {
                 head,
                 payload,
                 mut body,
             }| {
                let metadata = head.metadata.unwrap_or_default();
                let mut is_excluded = head.sensitivity == Sensitivity::Excluded;
                if let Some(screened) = screen_body(&exclusions, worktree, &payload, &body) {
                    replay.appender().withhold(&screened.withheld);
                    (body, is_excluded) = (screened.kept, true);
                }
                let origin = Origin {
                    agent: agent_name(head.source_agent.as_deref()),
                    thread: metadata.thread,
                    is_subagent: metadata.subagent,
                    path: head
                        .import_metadata
                        .and_then(|metadata| metadata.source_path),
                    imported_at: self.context.env.now(),
                };
                let id = head.external_event_id.unwrap_or(head.id);
                let draft = Draft {
                    id: &id,
                    time: head.timestamp,
                    payload: renumbered(payload, &numbers),
                    body: &body,
                    is_excluded,
                };
                let supersedes = metadata
                    .supersedes
                    .and_then(|sequence| numbers.get(&sequence).copied());
                numbers.insert(head.sequence, replay.add(origin, draft, supersedes)?);
                Ok(())
            },
        )?;
        let new_events = replay.finish()?;
        Ok(Imported {
            session: self.reload(&session)?,
            new_events,
            was_known,
            is_full: !header.redacted,
        })
    }

    /// Finds or creates the session, and attaches it to the local clone of its repository.
    fn admit(&self, header: &Header) -> Result<(Session, bool)> {
        let described = &header.session;
        let agent = agent_name(described.active_agent.as_deref());
        let known = self.with_id(&described.id)?;
        let was_known = known.is_some();
        let session = known.map_or_else(
            || self.create(&described.id, &agent, described.created_at),
            Ok,
        )?;
        let threads = self.threads(&session)?;
        // A session that an agent on this machine worked in is where it belongs already.
        let is_local = threads.iter().any(|thread| self.has_source(thread));
        let clone = if is_local {
            None
        } else {
            self.find_clone(header)?
        };
        if clone.is_none()
            && !was_known
            && self.context.project.key() != described.project_id.clone().unwrap_or_default()
        {
            self.context.warn(format!(
                "no clone of the session's repository was found, so it is attached to {}; import it again from within the clone to move it",
                self.context.project.worktree.display()
            ));
        }
        self.store.write(|database| {
            if let Some(project) = &clone {
                let folder = Confined::new(&project.worktree)?.resolve(described.folder.as_deref().unwrap_or_default());
                let cwd = folder.ok().filter(|folder| folder.is_dir()).unwrap_or_else(|| project.worktree.clone());
                let attach = "UPDATE sessions SET project = ?, worktree = ?, cwd = ? WHERE key = ?";
                database.execute(attach, params![project.key(), project.worktree.to_string_lossy(), cwd.to_string_lossy(), session.key])?;
            }
            let describe = "UPDATE sessions SET agent = ?2, updated_at = ?3, status = ?4, branch = ?5, ending = ?6 WHERE key = ?1 AND (updated_at < ?3 OR ?7)";
            let status = if described.status == Status::Active { Status::Paused } else { described.status };
            let (updated_at, ending) = (described.updated_at.as_millisecond(), described.ending.map(|ending| ending.label()));
            if database.execute(describe, params![session.key, agent, updated_at, status.name(), described.branch, ending, !was_known])? > 0 {
                secrets::set_title(database, session.key, described.title.as_deref().unwrap_or_default())?;
            }
            for thread in header.threads.iter().filter(|_| !is_local) {
                let DescribedThread { agent, external_session_id: id, source_id, is_subagent, started_at, updated_at, bookmark } = thread;
                // Importing on purpose brings back a session that was forgotten.
                database.execute("INSERT INTO links VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET session = coalesce(session, ?3)", params![agent, id, session.key])?;
                let list = "INSERT INTO threads VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, 0, 0, NULL, NULL, NULL) ON CONFLICT DO UPDATE SET session = coalesce(session, ?4), updated_at = ?7";
                database.execute(list, params![agent, source_id, id, session.key, is_subagent, started_at.as_millisecond(), updated_at.as_millisecond()])?;
                let bookmark = serde_json::to_string(bookmark).map_err(damaged)?;
                database.execute("INSERT OR REPLACE INTO bookmarks VALUES (?, ?, ?, ?)", params![session.key, agent, source_id, bookmark])?;
            }
            Ok(())
        })?;
        Ok((self.reload(&session)?, was_known))
    }

    /// Looks here first, then at the path that it had, then at every project that has a session.
    fn find_clone(&self, header: &Header) -> Result<Option<Project>> {
        let mut candidates = vec![self.context.project.clone()];
        let known = self
            .sessions(Scope::Everywhere, None)?
            .into_iter()
            .filter_map(|session| session.project);
        for root in header.session.project_id.iter().cloned().chain(known) {
            let root = Path::new(&root);
            if root.is_absolute()
                && !candidates.iter().any(|project| project.root == root)
                && root.is_dir()
            {
                candidates.push(Project::containing(root));
            }
        }
        Ok(header
            .repository
            .clone_among(self.context, &candidates)
            .cloned())
    }
}

fn agent_name(given: Option<&str>) -> String {
    let given = given.unwrap_or(CB);
    agents::named(&given.replace('_', "-"))
        .map_or(given, |agent| agent.name)
        .to_owned()
}

/// Turns the export's event numbers into the log's. They differ once either side has events of its own.
fn renumbered(payload: Payload, numbers: &BTreeMap<u64, u64>) -> Payload {
    match payload {
        Payload::Briefed { through } => Payload::Briefed {
            through: numbers
                .range(..=through)
                .next_back()
                .map_or(0, |(_, number)| *number),
        },
        Payload::Retraction(ranges) => {
            let retracted = ranges
                .into_iter()
                .filter(|range| !range.is_empty())
                .flat_map(|range| numbers.range(range));
            Payload::retraction(retracted.map(|(_, number)| *number).collect())
        }
        payload => payload,
    }
}
