//! Keeps the folder small: merges small segments, and drops the parts that nobody wants.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use foldhash::HashMap;

use super::builder::{Builder, MOST_CHUNKS};
use super::bundle::DRAFT_PREFIX;
use super::{Catalog, Coverage, Index, Pace, Segment, failed};
use crate::error::{IoContext, Result};
use crate::fs::{self, Lock};

/// This many segments of about one size are merged.
const FAN_IN: usize = 6;
/// Segments below the first size are one class, and so on. Larger ones are never merged.
const CLASSES: [usize; 3] = [48 << 10, 288 << 10, 1728 << 10];
/// A draft of this age was left by a process that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(600);

/// The file that names the folder whose documents an index holds.
const SUBJECT: &str = "subject";

/// A segment, and which of its parts are still wanted.
struct Survey<'a> {
    segment: &'a Segment,
    keep: Vec<bool>,
}

impl Survey<'_> {
    fn is_mostly_waste(&self) -> bool {
        let (mut kept, mut all) = (0, 0);
        for (part, &keep) in self.segment.parts.iter().zip(&self.keep) {
            all += part.length + 1;
            kept += u64::from(keep) * (part.length + 1);
        }
        2 * kept < all
    }
}

impl Index {
    pub(super) fn tidy(
        &self,
        catalog: Catalog<'_>,
        coverage: &Coverage,
        pace: &dyn Pace,
    ) -> Result<()> {
        let jobs = plan(catalog, coverage);
        if jobs.is_empty() || pace.should_stop() {
            return Ok(());
        }
        // Whoever holds the lock is tidying already.
        if let Some(_lock) = Lock::try_acquire(&self.folder.join("tidy.lock"), Duration::ZERO)? {
            for job in jobs.into_iter().take_while(|_| !pace.should_stop()) {
                // Where a mapped file cannot be removed, as on Windows, it stays as a duplicate.
                for segment in self.rewrite(job)? {
                    let _ = std::fs::remove_file(&segment.path);
                }
            }
            self.remove_drafts(ABANDONED_AFTER)?;
        }
        Ok(())
    }

    /// Ties the index to a folder. A new tie is the time to remove the indexes of deleted folders.
    pub fn tie_to(&self, subject: &Path) -> Result<()> {
        let tie = self.folder.join(SUBJECT);
        if tie.exists() {
            return Ok(());
        }
        fs::write_disposable(&tie, subject.as_os_str().as_encoded_bytes())?;
        let indexes = self.folder.parent().and_then(|all| all.read_dir().ok());
        for index in indexes.into_iter().flatten().flatten() {
            let subject = fs::read_text(&index.path().join(SUBJECT), 1 << 16);
            if let Ok(Ok(false)) = subject.map(|subject| Path::new(&subject).try_exists()) {
                // What stays is tried again next time.
                let _ = std::fs::remove_dir_all(index.path());
            }
        }
        Ok(())
    }

    /// Erases every version of a document from the disk.
    pub fn purge(&mut self, key: u64) -> Result<()> {
        let _lock = Lock::acquire(&self.folder.join("tidy.lock"), Duration::from_secs(30))?;
        self.remove_drafts(Duration::ZERO)?;
        self.refresh()?;
        while let Some((segment, _)) = self.segments.pop() {
            let keep: Vec<bool> = segment.parts.iter().map(|part| part.key != key).collect();
            if keep.contains(&false) {
                let (segment, path) = (segment.as_ref(), &segment.path);
                self.rewrite(vec![Survey { segment, keep }])?;
                fs::if_exists(std::fs::remove_file(path)).or_cannot("remove", path)?;
            }
        }
        Ok(())
    }

    /// Saves the wanted parts of some segments as one, and returns those that it replaces.
    fn rewrite<'a>(&self, mut job: Vec<Survey<'a>>) -> Result<Vec<&'a Segment>> {
        // One that is gone was merged or purged by another process, and must not come back.
        job.retain(|survey| survey.segment.path.exists());
        let mut builder = Builder::default();
        for survey in job.iter().filter(|survey| survey.keep.contains(&true)) {
            (builder.absorb(survey.segment, &survey.keep)).map_err(failed)?;
        }
        if !builder.is_empty() {
            let saved = builder.save(&self.folder).map_err(failed)?;
            job.retain(|survey| survey.segment.path != saved.path);
        }
        Ok(job.into_iter().map(|survey| survey.segment).collect())
    }

    fn remove_drafts(&self, age: Duration) -> Result<()> {
        for entry in self.entries()? {
            let modified = || entry.metadata().and_then(|file| file.modified()).ok();
            if entry
                .file_name()
                .to_string_lossy()
                .starts_with(DRAFT_PREFIX)
                && modified().is_some_and(|time| time.elapsed().unwrap_or_default() >= age)
            {
                let _ = std::fs::remove_file(entry.path());
            }
        }
        Ok(())
    }
}

/// Lists the groups of segments that should each be rewritten as one.
fn plan<'a>(catalog: Catalog<'_>, coverage: &'a Coverage) -> Vec<Vec<Survey<'a>>> {
    let versions: LazyCell<HashMap<u64, u64>, _> = LazyCell::new(|| {
        let documents = catalog.documents.iter();
        documents.map(|it| (it.key, it.version)).collect()
    });
    let is_for_others = |key| !catalog.is_whole && !versions.contains_key(&key);
    let mut surveys: Vec<Survey<'_>> = (coverage.segments.iter())
        .map(|segment| Survey {
            segment,
            keep: segment.parts.iter().map(|p| is_for_others(p.key)).collect(),
        })
        .collect();
    for piece in &coverage.pieces {
        surveys[piece.segment as usize].keep[piece.part as usize] = true;
    }

    let mut jobs = Vec::new();
    let mut classes: BTreeMap<usize, Vec<Survey<'_>>> = BTreeMap::new();
    for survey in surveys {
        let segment = survey.segment;
        let holds_old_version = || {
            let mut parts = segment.parts.iter();
            parts.any(|part| {
                versions
                    .get(&part.key)
                    .is_some_and(|now| *now != part.version)
            })
        };
        if survey.is_mostly_waste() || catalog.erases_old_versions && holds_old_version() {
            jobs.push(vec![survey]);
        } else if let Some(class) = CLASSES.iter().position(|&most| segment.size < most)
            && segment.chunk_count() <= MOST_CHUNKS / FAN_IN
        {
            let peers = classes.entry(class).or_default();
            peers.push(survey);
            if peers.len() == FAN_IN {
                jobs.push(std::mem::take(peers));
            }
        }
    }
    jobs
}
