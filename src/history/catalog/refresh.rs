//! Brings the list of sessions up to date. Only threads that changed are opened, at their two ends.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rusqlite::{Connection, OptionalExtension, named_params, params};

use super::glance::Glance;
use super::{link, new_session};
use crate::agents::{Reader, Source};
use crate::error::{Error, Result};
use crate::history::log::secrets;
use crate::history::{Found, History, NOTES, Session, readers};
use crate::project::Project;
use crate::{notes, parallel};

struct Change<'a> {
    agent: &'static str,
    source: &'a Source,
    glance: Glance,
}

impl Change<'_> {
    fn native_id(&self) -> &str {
        self.glance.native_id.as_deref().unwrap_or(&self.source.id)
    }
}

impl History<'_> {
    /// Looks at the agents' histories again.
    pub fn refresh(&mut self) -> Result<()> {
        let context = self.context;
        let discover = |&(agent, reader): &(&'static str, &'static dyn Reader)| {
            let sources = reader
                .discover(context)
                .into_iter()
                .map(|source| (source.id.clone(), source));
            Found {
                agent,
                reader,
                sources: sources.collect(),
            }
        };
        // With few files to look at, starting threads costs more than it saves.
        let is_large = self
            .store
            .prepare_cached("SELECT coalesce(max(key), 0) > 200 FROM sessions")?
            .query_row([], |row| row.get(0))?;
        let readers = readers(context);
        self.found = Arc::new(if is_large {
            parallel::map(&readers, discover)
        } else {
            readers.iter().map(discover).collect()
        });
        let Difference { changed, vanished } = self.difference()?;
        if !changed.is_empty() || !vanished.is_empty() {
            let mut changes = parallel::map(&changed, |&(found, source)| Change {
                agent: found.agent,
                source,
                glance: Glance::at(source, found.reader),
            });
            // A thread joins the session of the one that it came from, so that one goes first.
            changes.sort_by_key(|change| {
                (
                    change.glance.parent.is_some(),
                    change.glance.started_at,
                    change.source,
                )
            });
            changes.sort_by_key(|change| {
                let Glance {
                    parent,
                    continues,
                    import_of,
                    ..
                } = &change.glance;
                parent.is_some() || continues.is_some() || import_of.is_some()
            });
            let has_notes = changes.iter().any(|change| change.agent == NOTES);
            let shared = has_notes.then(|| notes::secrets(context)).transpose()?;
            self.store.write(|database| {
                let mut places = HashMap::new();
                changes
                    .iter()
                    .try_for_each(|change| apply(database, change, &mut places))?;
                secrets::add_to_notes(database, shared.unwrap_or_default())?;
                vanished
                    .iter()
                    .try_for_each(|(agent, id)| drop_unread(database, agent, id))
            })?;
        }
        self.claim_lost_sessions()
    }

    /// Lists a thread that discovery does not find, in the current folder unless it names one.
    pub(in crate::history) fn offer(
        &mut self,
        agent: &'static str,
        reader: &'static dyn Reader,
        source: Source,
    ) -> Result<Session> {
        let mut glance = Glance::at(&source, reader);
        if let Some(problem) = glance.problem {
            return Err(Error::new(
                problem,
                "check the agent's version, or upgrade cb",
            ));
        }
        glance.native_id = None;
        glance.cwd = glance
            .cwd
            .filter(|cwd| Path::new(cwd).is_absolute())
            .or_else(|| Some(self.context.env.cwd().to_string_lossy().into_owned()));
        let key = self.store.write(|database| {
            // Importing on purpose brings back a session that was forgotten.
            database.execute(
                "DELETE FROM links WHERE agent = ? AND native_id = ? AND session IS NULL",
                [agent, &source.id],
            )?;
            glance.is_wanted = true;
            apply(
                database,
                &Change {
                    agent,
                    source: &source,
                    glance,
                },
                &mut HashMap::new(),
            )?;
            Ok(database.query_row(
                "SELECT session FROM links WHERE agent = ? AND native_id = ?",
                [agent, &source.id],
                |row| row.get::<_, Option<i64>>(0),
            )?)
        })?;
        let missing = Error::new(
            format!("{} belongs to a session that was forgotten", source.id),
            "import that session first",
        );
        self.offered.insert(
            0,
            Found {
                agent,
                reader,
                sources: [(source.id.clone(), source)].into_iter().collect(),
            },
        );
        key.map(|key| self.by_key(key))
            .transpose()?
            .flatten()
            .ok_or(missing)
    }

    fn difference(&self) -> Result<Difference<'_>> {
        let mut unlisted: Vec<HashMap<&str, &Source, foldhash::fast::RandomState>> =
            (self.found.iter())
                .map(|found| {
                    found
                        .sources
                        .iter()
                        .map(|(id, source)| (id.as_str(), source))
                        .collect()
                })
                .collect();
        let (mut changed, mut vanished) = (Vec::new(), Vec::new());
        let mut listed = self.store.prepare_cached(
            "SELECT agent, source_id, listed_stamp, read_stamp IS NULL FROM threads",
        )?;
        let mut rows = listed.query([])?;
        while let Some(row) = rows.next()? {
            let text = |index| Ok::<_, rusqlite::Error>(row.get_ref(index)?.as_str()?);
            let (agent, id) = (text(0)?, text(1)?);
            let index = self.found.iter().position(|found| found.agent == agent);
            match index.and_then(|index| Some((&self.found[index], unlisted[index].remove(id)?))) {
                Some((found, source)) if source.stamp.cast_signed() != row.get::<_, i64>(2)? => {
                    changed.push((found, source))
                }
                None if row.get(3)? => vanished.push((agent.to_owned(), id.to_owned())),
                _ => {}
            }
        }
        for (found, sources) in self.found.iter().zip(unlisted) {
            changed.extend(sources.into_values().map(|source| (found, source)));
        }
        Ok(Difference { changed, vanished })
    }

    /// Files the sessions of this repository's deleted worktrees under it.
    fn claim_lost_sessions(&self) -> Result<()> {
        let project = &self.context.project;
        if !project.is_git() {
            return Ok(());
        }
        let mut lost = self
            .store
            .prepare_cached("SELECT DISTINCT cwd, branch FROM sessions WHERE is_lost")?;
        let places: Vec<(String, Option<String>)> = lost
            .query_map([], |row| row.try_into())?
            .collect::<Result<_, _>>()?;
        for (cwd, branch) in places {
            if project.had_worktree(Path::new(&cwd), branch.as_deref()) {
                let claim = "UPDATE sessions SET project = ?, is_lost = 0 WHERE is_lost AND cwd = ? AND branch IS ?";
                self.store
                    .execute(claim, params![project.key(), cwd, branch])?;
            }
        }
        Ok(())
    }
}

struct Difference<'a> {
    changed: Vec<(&'a Found, &'a Source)>,
    /// Threads that are gone and were never read, as agent and id.
    vanished: Vec<(String, String)>,
}

fn apply(
    database: &Connection,
    change: &Change<'_>,
    places: &mut HashMap<PathBuf, Project>,
) -> Result<()> {
    let Change {
        agent,
        source,
        glance,
    } = change;
    let session = session_of(database, change)?;
    let is_subagent = glance.parent.is_some();
    let started_at = glance.started_at.unwrap_or_default().as_millisecond();
    let updated_at = glance.updated_at.unwrap_or_default().as_millisecond();
    let stamp = source.stamp.cast_signed();
    let list = "INSERT INTO threads VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, NULL, ?9) ON CONFLICT DO UPDATE SET \
        native_id = ?3, session = ?4, is_subagent = ?5, started_at = ?6, updated_at = ?7, listed_stamp = ?8, problem = ?9";
    let values = params![
        agent,
        source.id,
        change.native_id(),
        session,
        is_subagent,
        started_at,
        updated_at,
        stamp,
        glance.problem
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

/// Unlists a thread whose file went before cb read it, and its session if nothing else is in it.
fn drop_unread(database: &Connection, agent: &str, source_id: &str) -> Result<()> {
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
