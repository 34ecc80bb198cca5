//! Brings the list of sessions up to date. Only threads that changed are opened, at their two ends.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use foldhash::HashSet;
use rusqlite::{Rows, params};

use super::Scope;
use super::folders::{ELSEWHERE, Folder, Known, Listing, Visit};
use super::glance::Glance;
use super::listing::{Change, apply, mark_gone};
use crate::agents::{Reader, Source};
use crate::error::{Error, Result};
use crate::history::log::secrets;
use crate::history::{History, NOTES, Session, readers};
use crate::{notes, parallel};

/// With fewer threads to look at, starting a thread costs more than it saves.
const WORTH_THREADS: usize = 200;

/// One source of history, and the threads that it has now.
pub struct Found {
    pub agent: &'static str,
    pub reader: &'static dyn Reader,
    /// In the order of their ids.
    pub sources: Vec<Source>,
    /// For each of those.
    folders: Vec<Folder>,
}

impl Found {
    pub fn place_of(&self, id: &str) -> Option<usize> {
        (self
            .sources
            .binary_search_by(|source| source.id.as_str().cmp(id)))
        .ok()
    }
}

/// Which folders a look at the histories passed over, and which it listed.
#[must_use]
pub struct Survey {
    scope: Scope,
    known: Option<Known>,
    passed: HashSet<Folder>,
    listings: Vec<Listing>,
}

#[derive(Default)]
struct Difference<'a> {
    /// Each with its place among the sources.
    changed: Vec<(&'a Found, usize)>,
    /// As agent and id.
    vanished: Vec<(String, String)>,
}

impl History<'_> {
    /// Looks at the agents' histories again. Sessions out of `scope` may stay as they were.
    pub fn refresh(&mut self, scope: Scope) -> Result<()> {
        let survey = self.survey(scope)?;
        self.take_in(survey)
    }

    /// The second half of [`History::refresh`], which mostly needs one core.
    pub fn take_in(&mut self, survey: Survey) -> Result<()> {
        let Survey {
            scope,
            known,
            passed,
            mut listings,
        } = survey;
        let difference = self.difference(known.map(|known| known.except(&passed)))?;
        listings.retain(|listing| !listing.is_kept(&self.store).unwrap_or(true));
        if !(difference.changed.is_empty() && difference.vanished.is_empty() && listings.is_empty())
        {
            self.list(difference, &listings)?;
            // A new thread can carry another project's session on in this one.
            let is_ours = |now: Known| passed.iter().any(|&it| now.foreign_stamp(it).is_none());
            if !passed.is_empty() && self.known_folders(scope)?.is_some_and(is_ours) {
                return self.refresh(Scope::Everywhere);
            }
        }
        self.claim_lost_sessions()
    }

    fn known_folders(&self, scope: Scope) -> Result<Option<Known>> {
        let beside = |project: String| Known::beside(&self.store, &project);
        self.project_in(scope).map(beside).transpose()
    }

    /// The first half of [`History::refresh`], which finds the threads.
    pub fn survey(&mut self, scope: Scope) -> Result<Survey> {
        let known = self.known_folders(scope)?;
        let context = self.context;
        let discover = |&(agent, reader): &(&'static str, &'static dyn Reader)| {
            let mut visit = Visit::new(known.as_ref());
            let mut sources = reader.discover(context, &mut |folder| visit.enters(folder));
            sources.sort_by(|a, b| a.id.cmp(&b.id));
            let folders: Vec<_> = sources.iter().map(|it| visit.take(it)).collect();
            let listings = visit.listings(&folders);
            (
                Found {
                    agent,
                    reader,
                    sources,
                    folders,
                },
                visit.passed,
                listings,
            )
        };
        let expected = match &known {
            Some(known) => known.nearby_threads,
            None => (self
                .store
                .prepare_cached("SELECT coalesce(max(key), 0) FROM sessions")?)
            .query_row([], |row| row.get::<_, u32>(0))? as usize,
        };
        let readers = readers(context);
        let (found, passed, listings): (Vec<_>, Vec<_>, Vec<_>) = match expected > WORTH_THREADS {
            true => parallel::map(&readers, discover).into_iter().collect(),
            false => readers.iter().map(discover).collect(),
        };
        self.found = Arc::new(found);
        Ok(Survey {
            scope,
            known,
            passed: passed.into_iter().flatten().collect(),
            listings: listings.into_iter().flatten().collect(),
        })
    }

    /// Compares what was found with the threads that are listed in some folders, or in any.
    fn difference(&self, folders: Option<Vec<Folder>>) -> Result<Difference<'_>> {
        const SELECT: &str = "SELECT agent, source_id, listed_stamp, folder FROM threads";
        let unseen = |found: &Found| vec![false; found.sources.len()];
        let mut is_current: Vec<_> = self.found.iter().map(unseen).collect();
        let mut difference = Difference::default();
        let mut compare = |mut rows: Rows<'_>| -> rusqlite::Result<()> {
            while let Some(row) = rows.next()? {
                let (agent, id) = (row.get_ref(0)?.as_str()?, row.get_ref(1)?.as_str()?);
                let listed: (i64, Option<Folder>) = (row.get(2)?, row.get(3)?);
                let index = self.found.iter().position(|found| found.agent == agent);
                match index.and_then(|index| Some((index, self.found[index].place_of(id)?))) {
                    Some((index, place)) => {
                        let Found {
                            sources, folders, ..
                        } = &self.found[index];
                        is_current[index][place] =
                            listed == (sources[place].stamp.cast_signed(), Some(folders[place]));
                    }
                    None if listed.1.is_some() => {
                        difference.vanished.push((agent.into(), id.into()))
                    }
                    None => {}
                }
            }
            Ok(())
        };
        match folders {
            None => compare(self.store.prepare_cached(SELECT)?.query([])?)?,
            Some(folders) => {
                let mut select = self
                    .store
                    .prepare_cached(&format!("{SELECT} WHERE folder = ?"))?;
                (folders.into_iter()).try_for_each(|folder| compare(select.query([folder])?))?
            }
        }
        for (found, is_current) in self.found.iter().zip(is_current) {
            let places = (0..is_current.len()).filter(|&place| !is_current[place]);
            difference
                .changed
                .extend(places.map(|place| (found, place)));
        }
        Ok(difference)
    }

    fn list(&self, difference: Difference<'_>, listings: &[Listing]) -> Result<()> {
        let mut changes = parallel::map(&difference.changed, |&(found, place)| Change {
            agent: found.agent,
            source: &found.sources[place],
            folder: found.folders[place],
            glance: Glance::at(&found.sources[place], found.reader),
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
        let shared = has_notes
            .then(|| notes::secrets(self.context))
            .transpose()?;
        self.store.write(|database| {
            let mut places = HashMap::new();
            (changes.iter()).try_for_each(|change| apply(database, change, &mut places))?;
            secrets::add_to_notes(database, shared.unwrap_or_default())?;
            (difference.vanished.iter())
                .try_for_each(|(agent, id)| mark_gone(database, agent, id))?;
            listings
                .iter()
                .try_for_each(|listing| listing.keep(database))
        })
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
                    folder: ELSEWHERE,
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
                sources: vec![source],
                folders: vec![ELSEWHERE],
            },
        );
        key.map(|key| self.by_key(key))
            .transpose()?
            .flatten()
            .ok_or(missing)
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
