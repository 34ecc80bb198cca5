//! Reading entries and listing sessions. The catalog says which files are worth opening.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use super::catalog::Catalog;
use super::digest::{Digest, Moment, Part};
use super::{Entry, Filter, Kind, Notebook, Summary, UNSESSIONED, session_file};
use crate::error::{Error, IoContext, Result};
use crate::redact::Redactor;

/// A line that could not be read. Line 0 stands for a whole file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Skipped {
    pub file: String,
    pub line: u64,
    pub error: String,
}

/// The store at one moment.
pub struct Snapshot<'a> {
    notebook: &'a Notebook<'a>,
    catalog: Arc<Catalog>,
    /// Follows the secrets of all notes. Whoever shows an entry could not know of those in others.
    redactor: Redactor,
}

impl Notebook<'_> {
    pub fn snapshot(&self) -> Result<Snapshot<'_>> {
        let catalog = Catalog::current(self)?;
        let level = self.context.config().security.redaction;
        Ok(Snapshot {
            notebook: self,
            redactor: Redactor::new(level, catalog.secrets()),
            catalog,
        })
    }
}

impl Snapshot<'_> {
    /// Returns the last `limit` wanted entries, oldest first.
    pub fn entries(&self, filter: &Filter, limit: usize) -> Result<Vec<Entry>> {
        if let Some(error) = filter
            .session_id
            .as_ref()
            .and_then(|id| self.catalog.unreadable.get(id))
        {
            return Err(error.clone());
        }
        let mut files: Vec<_> = self
            .files(filter)
            .filter_map(|(id, digest)| {
                let bounds = self
                    .parts(filter, id, digest)
                    .map(|part| match &part.handoff {
                        Some((moment, _)) if filter.kind == Some(Kind::Handoff) => *moment,
                        _ => part.latest,
                    });
                Some((bounds.max()?, id, digest))
            })
            .collect();
        files.sort_unstable_by_key(|&(latest, id, _)| (Reverse(latest), id));

        // Of two entries from the same moment, the one that is met first is the newer.
        let mut newest = BTreeMap::<(Moment, Reverse<usize>), Entry>::new();
        let mut met = 0;
        let is_too_old = |newest: &BTreeMap<(Moment, _), _>, moment: Moment| {
            newest.len() >= limit && newest.keys().next().is_none_or(|oldest| moment <= oldest.0)
        };
        for (latest, id, digest) in files {
            if is_too_old(&newest, latest) {
                break;
            }
            self.walk(filter, id, digest, |entry, moment, is_wanted| {
                if is_wanted {
                    met += 1;
                    newest.insert((moment, Reverse(met)), entry);
                    if newest.len() > limit {
                        newest.pop_first();
                    }
                }
                is_too_old(&newest, (moment.0 + digest.disorder, moment.1))
            })?;
        }
        let mut entries: Vec<Entry> = newest.into_values().collect();
        self.follow(entries.iter_mut().flat_map(Entry::texts));
        Ok(entries)
    }

    fn follow<'t>(&self, texts: impl Iterator<Item = &'t mut String>) {
        for text in texts {
            if let Cow::Owned(masked) = self.redactor.followed_only(text) {
                *text = masked;
            }
        }
    }

    fn summary<'p>(
        &self,
        name: &str,
        parts: impl Iterator<Item = &'p Part> + Clone,
    ) -> Option<Summary> {
        let mut summary = Summary::of(name, parts)?;
        self.follow(
            summary
                .task
                .iter_mut()
                .chain(&mut summary.latest_handoff_summary),
        );
        Some(summary)
    }

    /// Returns the newest wanted handoff. With no session named, this branch's comes before others'.
    pub fn latest_handoff(&self, filter: &Filter) -> Result<Option<Entry>> {
        let mut filter = Filter {
            kind: Some(Kind::Handoff),
            ..filter.clone()
        };
        let newest = self.entries(&filter, 1)?.pop();
        let written_on = newest.as_ref().and_then(|entry| entry.branch.as_ref());
        filter.branch = self.notebook.branch();
        if filter.session_id.is_some()
            || written_on.is_none()
            || written_on == filter.branch.as_ref()
        {
            return Ok(newest);
        }
        Ok(self.entries(&filter, 1)?.pop().or(newest))
    }

    /// Lists sessions, newest first. Their counts cover only the wanted entries.
    pub fn sessions(&self, filter: &Filter, with_unsessioned: bool) -> Result<Vec<Summary>> {
        let mut sessions = Vec::new();
        for (id, digest) in self.files(filter) {
            if with_unsessioned || id != UNSESSIONED {
                sessions.extend(self.summarise(filter, id, &[(id, digest)])?);
            }
        }
        // The sort is stable, and the files come in the order of their ids.
        sessions.sort_by_key(|session| Reverse((session.latest_ts_ms, session.latest_file_index)));
        Ok(sessions)
    }

    /// Sums up the session that `filter` names, if it has any wanted entry.
    pub fn session(&self, filter: &Filter) -> Result<Option<Summary>> {
        let id = filter.session_id.as_deref().unwrap_or(UNSESSIONED);
        self.summarise(filter, id, &self.files(filter).collect::<Vec<_>>())
    }

    /// Lists what could not be read of the files that `filter` reaches.
    pub fn skipped(&self, filter: &Filter) -> Vec<Skipped> {
        let skipped = |id: &str, line, error: &String| Skipped {
            file: self
                .notebook
                .location
                .session_file(id)
                .display()
                .to_string(),
            line,
            error: error.clone(),
        };
        let is_reached = |id: &str, digest: &Digest| {
            filter.session_id.as_ref().is_none_or(|wanted| wanted == id)
                || self.parts(filter, id, digest).next().is_some()
        };
        let lines = self
            .files(filter)
            .filter(|(id, digest)| !digest.damage.is_empty() && is_reached(id, digest))
            .flat_map(|(id, digest)| {
                digest
                    .damage
                    .iter()
                    .map(move |(line, error)| skipped(id, *line, error))
            });
        let files = self
            .catalog
            .unreadable
            .iter()
            .filter(|(id, _)| filter.covers_file(id));
        lines
            .chain(files.map(|(id, error)| skipped(id, 0, &error.message)))
            .collect()
    }

    pub fn redactor(&self) -> &Redactor {
        &self.redactor
    }

    /// Returns every entry with all its keys, file by file, least recently written first.
    pub fn raw(&self) -> Result<Vec<Value>> {
        let (everything, limit) = (Filter::default(), self.notebook.limits.file_bytes);
        let is_seen = |&(id, digest): &_| self.parts(&everything, id, digest).next().is_some();
        let mut files: Vec<_> = self.files(&everything).filter(is_seen).collect();
        if files.iter().map(|(_, digest)| digest.length).sum::<u64>() > limit {
            let message = format!("the notes add up to more than the limit of {limit} bytes");
            return Err(Error::new(
                message,
                "read them by session, with `read_shared_context`",
            ));
        }
        files.sort_by_key(|(_, digest)| digest.parts.iter().map(|part| part.latest.1).max());
        let mut entries = Vec::new();
        for (id, _) in files {
            let path = self.notebook.location.session_file(id);
            let bytes = crate::fs::read_bytes(&path, limit).or_cannot("read", &path)?;
            let lines = bytes.split(|&byte| byte == b'\n');
            let values = lines.filter_map(|line| session_file::parse::<Value>(line)?.ok());
            entries.extend(values.filter(|entry| self.notebook.sees(entry["repo"].as_str())));
        }
        Ok(entries)
    }

    fn files<'a>(&'a self, filter: &'a Filter) -> impl Iterator<Item = (&'a str, &'a Digest)> {
        let files = self
            .catalog
            .files
            .iter()
            .map(|(id, digest)| (id.as_str(), digest));
        files.filter(|(id, _)| filter.covers_file(id) && !self.catalog.unreadable.contains_key(*id))
    }

    fn parts<'a>(
        &'a self,
        filter: &'a Filter,
        id: &'a str,
        digest: &'a Digest,
    ) -> impl Iterator<Item = &'a Part> + Clone {
        let parts = digest.parts.iter();
        parts.filter(move |part| {
            self.notebook.sees(part.repo.as_deref()) && filter.covers_part(id, part)
        })
    }

    fn summarise(
        &self,
        filter: &Filter,
        name: &str,
        files: &[(&str, &Digest)],
    ) -> Result<Option<Summary>> {
        if filter.agent.is_none() && filter.since.is_none() {
            let parts = files
                .iter()
                .flat_map(|(id, digest)| self.parts(filter, id, digest));
            return Ok(self.summary(name, parts));
        }
        let mut recount = Digest::default();
        for (id, digest) in files {
            let Some(number) = self
                .parts(filter, id, digest)
                .map(|part| part.latest.1)
                .max()
            else {
                continue;
            };
            let mut wanted = Vec::new();
            self.walk(filter, id, digest, |entry, _, is_wanted| {
                wanted.extend(is_wanted.then_some(entry));
                false
            })?;
            wanted
                .iter()
                .rev()
                .for_each(|entry| recount.add(entry, number));
        }
        Ok(self.summary(name, recount.parts.iter()))
    }

    /// Shows `visit` a file's entries from the last, each with whether it is wanted, until it says
    /// that it has enough.
    fn walk(
        &self,
        filter: &Filter,
        id: &str,
        digest: &Digest,
        mut visit: impl FnMut(Entry, Moment, bool) -> bool,
    ) -> Result<()> {
        let path = self.notebook.location.session_file(id);
        let handoff = memchr::memmem::Finder::new("\"handoff\"");
        let since = filter.since.map_or(i64::MIN, Timestamp::as_millisecond);
        let each = |line: &[u8]| {
            // Handoffs are few, and looking for the word is far quicker than parsing.
            if (filter.kind != Some(Kind::Handoff) || handoff.find(line).is_some())
                && let Some(Ok(mut entry)) = session_file::parse::<Entry>(line)
            {
                let moment = (
                    entry.ts.as_millisecond(),
                    entry.file_index.take().unwrap_or(0),
                );
                let is_wanted =
                    self.notebook.sees(entry.repo.as_deref()) && filter.covers(id, &entry);
                if moment.0 + digest.disorder < since || visit(entry, moment, is_wanted) {
                    return ControlFlow::Break(());
                }
            }
            ControlFlow::Continue(())
        };
        session_file::backwards(&path, digest.length, each).or_cannot("read", &path)
    }
}
