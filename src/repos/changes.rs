//! What happened in the other repos since this one last checked.

use std::path::PathBuf;

use foldhash::{HashMap, HashSet};
use jiff::civil::Date;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::drift::{self, Drift};
use super::log::{self, Change, Position};
use super::registry::{Ecosystem, Registry, Repo};
use super::snapshot::{Area, Snapshot, Watched};
use super::watches::Watches;
use super::{Here, json, manifest};
use crate::context::Context;
use crate::error::{IoContext, Result};
use crate::fs;
use crate::notes::parse_since;

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub drift: Vec<Drift>,
    /// The log's entries in its order, then the edits that were not logged.
    pub changes: Vec<Change>,
    /// The day on which the window opens. Without one it holds the whole log.
    pub since: Option<Date>,
    /// Says so if this repo is not registered.
    pub notice: Option<String>,
}

/// The start of a window that the caller chose.
#[derive(Debug, Clone, Copy)]
pub struct Since {
    after: Timestamp,
    day: Date,
}

impl Since {
    /// Reads an ISO date or time. Without an offset it is UTC, like the log.
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        let time = parse_since(text)?;
        // A day includes its first instant.
        let slack = SignedDuration::from_nanos((!text.contains(':')).into());
        Ok(Self {
            after: time.checked_sub(slack).unwrap_or(time),
            day: json::date(time),
        })
    }
}

/// Returns this repo's drift and the watched changes that it has not seen. Writes nothing.
///
/// An unregistered repo has neither. Damage becomes a warning.
pub fn pending(context: &Context) -> Report {
    let Some(ecosystem) = Ecosystem::existing(&context.env) else {
        return Report::default();
    };
    let report = ecosystem.registry().and_then(|registry| {
        let here = Here::locate(context);
        let identity = here.identify(&registry);
        if identity.entry.is_none() {
            return Ok(Report::default());
        }
        // A broken manifest must not hide drift.
        let watches = watches(&here).unwrap_or_else(|error| {
            context.warn(error.message);
            Watches::default()
        });
        let (name, entry) = (&*identity.name, identity.entry);
        Check {
            context,
            ecosystem: &ecosystem,
            registry: &registry,
            watches,
            name,
            entry,
        }
        .run(None, false)
    });
    report.unwrap_or_else(|error| {
        context.warn(error.message);
        Report::default()
    })
}

/// Reports drift and changes, and leaves the cursor alone.
pub fn look(here: &Here, since: Option<Since>) -> Result<Report> {
    check(here, since, false)
}

/// Reports drift and the changes after the cursor, and moves the cursor past them.
pub fn consume(here: &Here) -> Result<Report> {
    check(here, None, true)
}

fn check(here: &Here, since: Option<Since>, advances: bool) -> Result<Report> {
    let ecosystem = Ecosystem::locate(&here.context.env)?;
    let registry = ecosystem.registry()?;
    let identity = here.identify(&registry);
    let check = Check {
        context: here.context,
        ecosystem: &ecosystem,
        registry: &registry,
        watches: watches(here)?,
        name: &identity.name,
        entry: identity.entry,
    };
    Ok(Report {
        notice: identity.notice(),
        ..check.run(since, advances)?
    })
}

fn watches(here: &Here) -> Result<Watches> {
    Watches::of(&manifest::read(here)?)
}

/// How far a repo has read. If this file is lost, `lastCheckedAt` in the registry stands in.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Cursor {
    position: Option<Position>,
    snapshots: Vec<Snapshot>,
}

/// The watched files as they are now.
#[derive(Debug, Default)]
struct Scan {
    snapshots: Vec<Snapshot>,
    /// The last snapshots of repos that cannot be read now.
    unreachable: Vec<Snapshot>,
    edits: Vec<Change>,
    differs: bool,
}

struct Check<'a> {
    context: &'a Context,
    ecosystem: &'a Ecosystem<'a>,
    registry: &'a Registry,
    watches: Watches,
    name: &'a str,
    entry: Option<&'a Repo>,
}

impl Check<'_> {
    fn run(&self, since: Option<Since>, advances: bool) -> Result<Report> {
        let now = self.context.env.now();
        let advances = advances && self.entry.is_some();
        let last_checked =
            (self.entry).and_then(|own| own.last_checked_at.as_ref()?.parse::<Timestamp>().ok());
        let cursor = last_checked
            .and_then(|_| self.load_cursor())
            .unwrap_or_default();
        let mut scan = self.scan(cursor.snapshots, advances);

        let (position, after) = match since {
            Some(since) => (None, Some(since.after)),
            None => (cursor.position, last_checked),
        };
        scan.edits
            .retain(|edit| since.is_none_or(|since| edit.timestamp > since.after));
        let (changes, end) = self.with_log(std::mem::take(&mut scan.edits), position, after)?;
        let report = Report {
            drift: self.drift(&scan.snapshots),
            changes,
            since: since
                .map(|since| since.day)
                .or(last_checked.map(json::date)),
            notice: None,
        };
        if advances {
            let mut saved = Ok(());
            // The registry is large and every repo contends for it, so it learns only the day of a check.
            if report.since != Some(json::date(now)) {
                saved = self.ecosystem.update_existing(self.name, |_, entry| {
                    entry.insert("lastCheckedAt".into(), json::time(now).into());
                    Ok(())
                });
            }
            if scan.differs || cursor.position != Some(end) {
                scan.snapshots.append(&mut scan.unreachable);
                saved = saved.and_then(|()| {
                    self.save_cursor(&Cursor {
                        position: Some(end),
                        snapshots: scan.snapshots,
                    })
                });
            }
            if let Err(error) = saved {
                self.context
                    .warn(format!("these changes will be reported again: {error}"));
            }
        }
        Ok(report)
    }

    fn cursor_file(&self) -> PathBuf {
        self.ecosystem.private_file("cursors", &[self.name])
    }

    fn load_cursor(&self) -> Option<Cursor> {
        let file = self.cursor_file();
        let loaded = json::read(&file)
            .and_then(|text| text.map(|text| json::parse(&file, &text)).transpose());
        let lost = |error| {
            self.context.warn(format!(
                "unlogged edits since the last check are unknown: {error}"
            ))
        };
        loaded.map_err(lost).ok()?
    }

    fn save_cursor(&self, cursor: &Cursor) -> Result<()> {
        let bytes = serde_json::to_vec(cursor).expect("a cursor can be serialised");
        fs::write_disposable(&self.cursor_file(), &bytes)
    }

    /// Compares the watched files with their snapshots. A first snapshot is worth taking only to save it.
    fn scan(&self, earlier: Vec<Snapshot>, takes_first: bool) -> Scan {
        let mut earlier: HashMap<_, _> = (earlier.into_iter())
            .map(|snapshot| ((snapshot.repo.clone(), snapshot.area), snapshot))
            .collect();
        let mut scan = Scan::default();
        let others = self
            .registry
            .repos
            .iter()
            .filter(|repo| repo.name != self.name);
        for (repo, watch) in others.filter_map(|repo| Some((repo, self.watches.on(&repo.name)?))) {
            let areas = [
                Some(Area::Contracts),
                watch.reaches_context().then_some(Area::Context),
            ];
            for area in areas.into_iter().flatten() {
                let watched = Watched { repo, area, watch };
                match earlier.remove(&(repo.name.clone(), area)) {
                    Some(snapshot) if watched.is_as(&snapshot) => scan.snapshots.push(snapshot),
                    None if !takes_first => {}
                    before => match watched.compare(self.context, before.as_ref(), &mut scan.edits)
                    {
                        Ok(snapshot) => {
                            scan.differs |= before.as_ref() != Some(&snapshot);
                            scan.snapshots.push(snapshot);
                        }
                        Err(error) => {
                            self.context.warn(error.message);
                            scan.unreachable.extend(before);
                        }
                    },
                }
            }
        }
        scan.differs |= !earlier.is_empty();
        scan
    }

    /// Returns the log's watched entries, then those of `edits` that it does not account for.
    fn with_log(
        &self,
        edits: Vec<Change>,
        position: Option<Position>,
        after: Option<Timestamp>,
    ) -> Result<(Vec<Change>, Position)> {
        // Repos may share a contracts folder, so a write is known by its file, not by its repo.
        let repos = std::cell::LazyCell::new(|| self.registry.by_name());
        let file_of = |change: &Change| {
            let repo = repos.get(&*change.repo)?;
            let is_contract = change.kind == log::CONTRACT;
            let folder = if is_contract {
                repo.contracts_location()
            } else {
                repo.root.clone()
            };
            Some((folder, change.name()))
        };
        let (mut changes, mut logged) = (Vec::new(), HashSet::default());
        let path = self.ecosystem.log_file();
        let reading = log::read(&path, position, after, |line| {
            let is_own = line.repo.0 == self.name;
            let watch = self.watches.on(&line.repo.0).filter(|_| !is_own);
            if watch.is_some_and(|watch| watch.matches(&line.kind.0, &line.domain.0)) {
                changes.push(line.into());
            } else if is_own && !edits.is_empty() {
                logged.extend(file_of(&line.into()));
            }
        });
        let reading = reading.or_cannot("read", &path)?;
        if reading.malformed > 0 {
            let (count, path) = (reading.malformed, path.display());
            self.context
                .warn(format!("skipped {count} malformed line(s) in {path}"));
        }
        if !edits.is_empty() {
            logged.extend(changes.iter().filter_map(file_of));
            changes.extend(
                edits
                    .into_iter()
                    .filter(|edit| file_of(edit).is_none_or(|file| logged.insert(file))),
            );
        }
        Ok((changes, reading.end))
    }

    fn drift(&self, snapshots: &[Snapshot]) -> Vec<Drift> {
        let Some(own) = self.entry.filter(|own| !own.pins.is_empty()) else {
            return Vec::new();
        };
        let contracts: HashMap<&str, &Snapshot> = (snapshots.iter())
            .filter(|snapshot| snapshot.area == Area::Contracts)
            .map(|snapshot| (&*snapshot.repo, snapshot))
            .collect();
        drift::find(
            self.context,
            self.ecosystem,
            self.registry,
            own,
            |source, domain| contracts.get(source)?.hash_of(domain),
        )
    }
}
