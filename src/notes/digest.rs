//! What is known of a session file without reading it again.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::entry::in_milliseconds;
use super::{Entry, Kind, session_file};
use crate::redact::{self, Fingerprint, Level, Redacted, Redactor};

const EXCERPT_CHARACTERS: usize = 180;
/// How many of a file's damaged lines are reported one by one.
const LISTED_DAMAGE: usize = 100;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Digest {
    pub parts: Vec<Part>,
    /// Line numbers, each with its fault.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub damage: Vec<(u64, String)>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub secrets: BTreeSet<Fingerprint>,
    /// The most milliseconds by which an entry is older than one before it.
    pub disorder: i64,
    lines: u64,
    pub length: u64,
    /// The length and hash of the last line, which show whether the file has only grown.
    last_line: (u64, u64),
    /// It comes last, so that a digest which a crash left half written does not pass for current.
    pub stamp: u64,
}

/// A file's entries that share a project key, a repository and a branch.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Part {
    pub project: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repo: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    pub notes: u64,
    pub handoffs: u64,
    pub agents: Vec<String>,
    pub latest: Moment,
    last_kind: Kind,
    #[serde(skip_serializing_if = "Option::is_none")]
    task: Option<(Moment, String)>,
    /// The newest handoff, and the start of its summary.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub handoff: Option<(Moment, String)>,
}

/// An entry's time in milliseconds, then its number in the store.
pub type Moment = (i64, u64);

impl Digest {
    pub fn entries(&self) -> u64 {
        self.parts
            .iter()
            .map(|part| part.notes + part.handoffs)
            .sum()
    }

    /// Tells whether a file of `length` bytes is the digested one with more lines after it.
    pub fn has_grown_to(&self, path: &Path, length: u64) -> bool {
        let (size, hash) = self.last_line;
        let last_line = || {
            let mut file = File::open(path).ok()?;
            file.seek(SeekFrom::Start(self.length.checked_sub(size)?))
                .ok()?;
            let mut line = Vec::new();
            file.take(size).read_to_end(&mut line).ok()?;
            Some(line)
        };
        length > self.length
            && last_line().is_some_and(|line| line.ends_with(b"\n") && xxh3_64(&line) == hash)
    }

    /// Takes in the file's bytes up to `length`, numbering its entries on from `count`.
    pub fn read_on(&mut self, path: &Path, length: u64, count: &mut u64) -> io::Result<()> {
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(self.length))?;
        let mut rest = BufReader::with_capacity(64 * 1024, file.take(length - self.length));
        let mut line = Vec::new();
        while rest.read_until(b'\n', &mut line)? > 0 {
            self.add_line(&line, count);
            line.clear();
        }
        Ok(())
    }

    pub fn add_line(&mut self, line: &[u8], count: &mut u64) {
        self.lines += 1;
        self.length += line.len() as u64;
        self.last_line = (line.len() as u64, xxh3_64(line));
        match session_file::parse::<Entry>(line) {
            Some(Ok(mut entry)) => {
                let mut found = Vec::new();
                for text in entry.texts() {
                    redact::learn(text, &mut found);
                }
                self.secrets.extend(found);
                self.add(&entry, *count);
                *count += 1;
            }
            Some(Err(error)) if self.damage.len() < LISTED_DAMAGE => {
                self.damage
                    .push((self.lines, excerpt(&error.to_string(), &self.secrets)));
            }
            Some(Err(_)) if self.damage.len() == LISTED_DAMAGE => {
                let fault = "damaged too; later damaged lines are not listed";
                self.damage.push((self.lines, fault.to_owned()));
            }
            _ => {}
        }
    }

    pub fn add(&mut self, entry: &Entry, number: u64) {
        let moment = (entry.ts.as_millisecond(), number);
        let newest = self.parts.iter().map(|part| part.latest.0).max();
        self.disorder = self.disorder.max(newest.unwrap_or(moment.0) - moment.0);
        let position = self.parts.iter().rposition(|part| {
            (&part.project, &part.repo, &part.branch)
                == (&entry.project, &entry.repo, &entry.branch)
        });
        let part = match position {
            Some(position) => &mut self.parts[position],
            None => self.parts.push_mut(Part {
                project: entry.project.clone(),
                repo: entry.repo.clone(),
                branch: entry.branch.clone(),
                latest: moment,
                ..Part::default()
            }),
        };
        part.latest = (part.latest.0.max(moment.0), number);
        part.last_kind = entry.kind;
        if !entry.agent.is_empty() && !part.agents.contains(&entry.agent) {
            part.agents.push(entry.agent.clone());
        }
        if let Some(task) = &entry.task {
            part.task = Some((moment, masked(task, &self.secrets).into_string()));
        }
        match entry.kind {
            Kind::Note => part.notes += 1,
            Kind::Handoff => {
                part.handoffs += 1;
                if part
                    .handoff
                    .as_ref()
                    .is_none_or(|(newest, _)| newest.0 <= moment.0)
                {
                    part.handoff = Some((
                        moment,
                        excerpt(entry.summary.as_deref().unwrap_or_default(), &self.secrets),
                    ));
                }
            }
        }
    }
}

/// A secret that was cut in two could no longer be recognised, so it is masked here, before the cut.
fn excerpt(text: &str, secrets: &BTreeSet<Fingerprint>) -> String {
    masked(text, secrets)
        .one_line(EXCERPT_CHARACTERS)
        .into_string()
}

fn masked(text: &str, secrets: &BTreeSet<Fingerprint>) -> Redacted {
    Redactor::new(Level::Strict, secrets.iter().cloned().collect()).text(text)
}

/// A session at a glance, as the index and the tools show it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Summary {
    pub session_id: String,
    pub project: String,
    pub entry_count: u64,
    pub note_count: u64,
    pub handoff_count: u64,
    #[serde(serialize_with = "in_milliseconds")]
    pub latest_ts: Timestamp,
    pub latest_ts_ms: i64,
    pub latest_file_index: u64,
    pub last_entry_kind: Kind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
    pub agents: BTreeSet<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latest_handoff_summary: Option<String>,
}

impl Summary {
    /// Adds up some parts. A session exists only once it has an entry.
    pub(super) fn of<'a>(id: &str, parts: impl Iterator<Item = &'a Part> + Clone) -> Option<Self> {
        let last = parts.clone().max_by_key(|part| part.latest)?;
        let sum = |count: fn(&Part) -> u64| parts.clone().map(count).sum();
        let newest = |text: fn(&Part) -> Option<&(Moment, String)>| {
            Some(parts.clone().filter_map(text).max()?.1.clone())
        };
        Some(Self {
            session_id: id.to_owned(),
            project: last.project.clone(),
            entry_count: sum(|part| part.notes + part.handoffs),
            note_count: sum(|part| part.notes),
            handoff_count: sum(|part| part.handoffs),
            latest_ts: Timestamp::from_millisecond(last.latest.0).ok()?,
            latest_ts_ms: last.latest.0,
            latest_file_index: last.latest.1,
            last_entry_kind: last.last_kind,
            task: newest(|part| part.task.as_ref()),
            agents: parts.clone().flat_map(|part| part.agents.clone()).collect(),
            latest_handoff_summary: newest(|part| part.handoff.as_ref()),
        })
    }
}
