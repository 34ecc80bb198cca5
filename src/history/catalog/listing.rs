//! Writes what a look at a thread showed into the list of threads and sessions.

use std::collections::HashMap;
use std::path::PathBuf;

use rusqlite::{Connection, OptionalExtension, named_params, params};

use super::folders::Folder;
use super::glance::Glance;
use super::{link, new_session};
use crate::agents::Source;
use crate::error::Result;
use crate::history::log::secrets;
use crate::project::Project;

pub struct Change<'a> {
    pub agent: &'static str,
    pub source: &'a Source,
    pub folder: Folder,
    pub glance: Glance,
}

impl Change<'_> {
    fn native_id(&self) -> &str {
        self.glance.native_id.as_deref().unwrap_or(&self.source.id)
    }
}

pub fn apply(
    database: &Connection,
    change: &Change<'_>,
    places: &mut HashMap<PathBuf, Project>,
) -> Result<()> {
    let Change {
        agent,
        source,
        folder,
        glance,
    } = change;
    let session = session_of(database, change)?;
    let is_subagent = glance.parent.is_some();
    let started_at = glance.started_at.unwrap_or_default().as_millisecond();
    let updated_at = glance.updated_at.unwrap_or_default().as_millisecond();
    let stamp = source.stamp.cast_signed();
    let mut place = |folder: &String| {
        places
            .entry(folder.into())
            .or_insert_with_key(|folder| Project::containing(folder))
            .clone()
    };
    let checkout = glance
        .cwd
        .as_ref()
        .or(glance.repository.as_ref())
        .map(&mut place);
    let project = glance
        .repository
        .as_ref()
        .map(place)
        .or_else(|| checkout.clone());
    let is_lost = glance.repository.is_none()
        && project
            .as_ref()
            .is_some_and(|project| !project.is_git() && !project.root.exists());
    let list = "INSERT INTO threads VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, NULL, ?9, ?10, ?11) ON CONFLICT DO UPDATE SET \
        native_id = ?3, session = ?4, is_subagent = ?5, started_at = ?6, updated_at = ?7, listed_stamp = ?8, problem = ?9, \
        folder = ?10, own_project = ?11";
    let values = params![
        agent,
        source.id,
        change.native_id(),
        session,
        is_subagent,
        started_at,
        updated_at,
        stamp,
        glance.problem,
        folder,
        project.as_ref().filter(|_| !is_lost).map(Project::key)
    ];
    database.prepare_cached(list)?.execute(values)?;
    let Some(session) = session else {
        return Ok(());
    };

    let mut mark = database.prepare_cached(
        "UPDATE sessions SET is_behind = 1 WHERE key = ? RETURNING id, title = ''",
    )?;
    let (id, is_untitled): (String, bool) = mark.query_row([session], |row| row.try_into())?;
    let is_origin = id == change.native_id();
    if is_subagent && !is_origin {
        return Ok(());
    }
    if let Some(title) = glance
        .own_title
        .as_ref()
        .or(glance.first_words.as_ref())
        .filter(|_| is_origin || is_untitled)
    {
        secrets::set_title(database, session, title)?;
    }
    // Once a worktree is gone, what was learnt while it existed is the better knowledge.
    let describe = "UPDATE sessions SET agent = :agent, updated_at = max(updated_at, :updated_at), ending = :ending, \
        branch = coalesce(:branch, branch), \
        project = iif(:is_lost OR :project IS NULL, coalesce(project, :project), :project), \
        is_lost = :is_lost AND (project IS NULL OR is_lost), \
        worktree = coalesce(:worktree, worktree), cwd = coalesce(:cwd, cwd) \
        WHERE key = :session AND NOT EXISTS \
        (SELECT 1 FROM threads WHERE session = :session AND NOT is_subagent AND updated_at > :updated_at)";
    database.prepare_cached(describe)?.execute(named_params! {
        ":session": session,
        ":agent": agent,
        ":updated_at": updated_at,
        ":ending": glance.ending.map(|ending| ending.label()),
        ":branch": glance.branch,
        ":is_lost": is_lost,
        ":project": project.map(|project| project.key()),
        ":worktree": checkout.as_ref().map(|checkout| checkout.worktree.to_string_lossy()),
        ":cwd": glance.cwd,
    })?;
    Ok(())
}

/// Finds or creates a thread's session. It has none while it is empty, or once it is forgotten.
fn session_of(database: &Connection, change: &Change<'_>) -> Result<Option<i64>> {
    let Change { agent, glance, .. } = change;
    let linked = |agent: &str, id: &str| -> Result<Option<Option<i64>>> {
        let mut find = database
            .prepare_cached("SELECT session FROM links WHERE agent = ? AND native_id = ?")?;
        Ok(find.query_row([agent, id], |row| row.get(0)).optional()?)
    };
    if let Some(session) = linked(agent, change.native_id())? {
        return Ok(session);
    }
    if glance.is_empty() {
        return Ok(None);
    }
    let inherited = match (&glance.parent, &glance.import_of, &glance.continues) {
        (Some(parent), ..) => linked(agent, parent)?,
        (_, Some((agent, id)), _) => linked(agent, id)?,
        (.., Some(id)) => {
            let mut find = database.prepare_cached("SELECT key FROM sessions WHERE id = ?")?;
            find.query_row([id], |row| row.get(0)).optional()?
        }
        _ => None,
    };
    let session = match inherited {
        Some(session) => session,
        None => Some(new_session(
            database,
            change.native_id(),
            agent,
            glance.started_at.unwrap_or_default(),
        )?),
    };
    link(database, agent, change.native_id(), session)?;
    Ok(session)
}

/// Notes that a thread's files are gone. If cb never read it, it is unlisted, and so is its session
/// if nothing else is in that.
pub fn mark_gone(database: &Connection, agent: &str, source_id: &str) -> Result<()> {
    let mark = "UPDATE threads SET folder = NULL WHERE agent = ? AND source_id = ?";
    database.prepare_cached(mark)?.execute([agent, source_id])?;
    let unlist = "DELETE FROM threads WHERE agent = ? AND source_id = ? AND read_stamp IS NULL RETURNING session";
    let session: Option<Option<i64>> = database
        .query_row(unlist, [agent, source_id], |row| row.get(0))
        .optional()?;
    let empty = "SELECT key FROM sessions WHERE key = ?1 AND event_count = 0 \
        AND NOT EXISTS (SELECT 1 FROM threads WHERE session = ?1)";
    // The links go first, or the session would count as forgotten if its file came back.
    database.execute(
        &format!("DELETE FROM links WHERE session IN ({empty})"),
        [session.flatten()],
    )?;
    database.execute(
        &format!("DELETE FROM sessions WHERE key IN ({empty})"),
        [session.flatten()],
    )?;
    Ok(())
}
