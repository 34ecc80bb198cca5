//! Sessions on their way out of the store and into it: the JSON export, and its import.

mod document;
mod import;
mod native;
mod origin;
pub mod wire;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use self::import::Imported;
use self::origin::Repository;
use super::{Bookmark, Ending, History, Log, Status};
use crate::error::Result;
use crate::redact::Fingerprint;

pub const SCHEMA_VERSION: u32 = 1;

/// An export without its events and its latest handoff. The other `cb` program writes only
/// `schema_version`, `redacted`, and the session's keys up to `active_agent`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Header {
    pub schema_version: u32,
    #[serde(default)]
    pub redacted: bool,
    pub session: Described,
    #[serde(default)]
    repository: Repository,
    #[serde(default)]
    threads: Vec<DescribedThread>,
    /// They let the importing side mask values that it cannot see to be secret.
    #[serde(default)]
    followed_secrets: Vec<Fingerprint>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Described {
    pub id: String,
    pub project_id: Option<String>,
    pub title: Option<String>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub status: Status,
    pub active_agent: Option<String>,
    pub branch: Option<String>,
    pub ending: Option<Ending>,
    /// The working directory, relative to the top of the worktree.
    pub folder: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
struct DescribedThread {
    agent: String,
    external_session_id: String,
    source_id: String,
    is_subagent: bool,
    started_at: Timestamp,
    updated_at: Timestamp,
    bookmark: Bookmark,
}

impl History<'_> {
    pub fn export_header(&self, log: &Log<'_>, redacted: bool) -> Result<Header> {
        let session = log.session().clone();
        let threads = self.threads(&session)?.into_iter().map(|thread| {
            Ok(DescribedThread {
                bookmark: self.bookmark(&session, &thread)?.portable(),
                agent: thread.agent,
                external_session_id: thread.native_id,
                source_id: thread.source_id,
                is_subagent: thread.is_subagent,
                started_at: thread.started_at,
                updated_at: thread.updated_at,
            })
        });
        let threads = threads.collect::<Result<_>>()?;
        let folder = session
            .cwd
            .as_ref()
            .zip(session.worktree.as_ref())
            .and_then(|(cwd, top)| cwd.strip_prefix(top).ok());
        Ok(Header {
            schema_version: SCHEMA_VERSION,
            redacted,
            repository: session
                .project
                .as_ref()
                .map(|root| Repository::at(self.context, root.as_ref()))
                .unwrap_or_default(),
            threads,
            // A fingerprint would let anyone check a guess at a weak password.
            followed_secrets: if redacted {
                Vec::new()
            } else {
                log.secrets().to_vec()
            },
            session: Described {
                folder: folder.map(|folder| folder.to_string_lossy().into_owned()),
                id: session.id,
                project_id: session.project,
                title: Some(session.title),
                created_at: session.created_at,
                updated_at: session.updated_at,
                status: session.status,
                active_agent: Some(session.agent),
                branch: session.branch,
                ending: session.ending,
            },
        })
    }
}
