//! Indexes what a catalog has and the index lacks.

use std::sync::Arc;
use std::time::Duration;

use super::saver::Saver;
use super::{Catalog, Coverage, Document, Index, Place, Segment};
use crate::error::Result;
use crate::fs::Lock;
use crate::search::analyse::Style;

/// How long to leave work to a process that began the very same, before joining in.
const PATIENCE: Duration = Duration::from_secs(2);

/// Lets a caller follow long work, and end it. What was done is kept, and goes on next time.
pub trait Pace: Sync {
    fn should_stop(&self) -> bool {
        false
    }

    /// Says that `done` of `total` steps of some work are done.
    fn advance(&self, _work: &'static str, _done: u64, _total: u64) {}
}

/// Runs to the end, in silence.
impl Pace for () {}

/// Stops when the function says so.
impl<F: Fn() -> bool + Sync> Pace for F {
    fn should_stop(&self) -> bool {
        self()
    }
}

/// Takes one document's chunks, in order.
pub struct Writer<'a> {
    saver: &'a mut Saver,
    document: Document,
    /// Where the open part starts, and the first place after its chunks.
    start: Place,
    next: Place,
    /// Kept with the document. [`Coverage::mark`] gives it back.
    pub mark: u64,
}

impl Writer<'_> {
    /// Returns the first item that is not wholly indexed.
    pub fn first_item(&self) -> u32 {
        self.start.item
    }

    pub fn add(&mut self, place: Place, heading: &str, body: &str, style: Style) -> Result<()> {
        if place < self.next {
            return Ok(());
        }
        if self.saver.builder.is_full() {
            self.end_part(place);
            self.saver.start_anew()?;
        }
        self.saver.builder.add(place, heading, body, style);
        self.next = Place {
            chunk: place.chunk + 1,
            ..place
        };
        Ok(())
    }

    fn end_part(&mut self, end: Place) {
        if end > self.start {
            let Document { key, version, .. } = self.document;
            self.saver
                .builder
                .end_part(key, version, self.start..end, self.mark);
            self.start = end;
        }
    }
}

impl Index {
    /// Brings the index up to a catalog. Call [`Index::refresh`] first.
    ///
    /// `feed` gives the writer a document's chunks from [`Writer::first_item`] on, and returns the
    /// number of its items that are then done.
    pub fn update(
        &mut self,
        catalog: Catalog<'_>,
        work: &'static str,
        pace: &dyn Pace,
        mut feed: impl FnMut(usize, &mut Writer<'_>) -> Result<u32>,
    ) -> Result<Coverage> {
        let documents = catalog.documents;
        let mut coverage = self.cover(documents);
        let mut missing: Vec<usize> = coverage.missing(documents).collect();
        if let Some(&first) = missing.first() {
            let (turn, has_waited) = self.wait_for_turn(documents[first], pace)?;
            if has_waited {
                coverage = self.cover_again(Vec::new(), documents)?;
            }
            if turn.is_none() {
                // Meet the other process in the middle.
                missing.reverse();
            }
            let left = |number: usize, coverage: &Coverage| {
                u64::from((documents[number].items).saturating_sub(coverage.reached[number].item))
            };
            let steps: Vec<u64> = missing.iter().map(|&n| left(n, &coverage)).collect();
            let (mut done, total) = (0, steps.iter().sum());
            let mut saver = Saver::new(self.folder.clone());
            for (number, step) in missing.into_iter().zip(steps) {
                if pace.should_stop() {
                    break;
                }
                if left(number, &coverage) > 0 {
                    pace.advance(work, done, total);
                    let start = coverage.reached[number];
                    let mut writer = Writer {
                        saver: &mut saver,
                        document: documents[number],
                        start,
                        next: start,
                        mark: 0,
                    };
                    let items = feed(number, &mut writer)?;
                    writer.end_part(Place::start_of(items).max(writer.next));
                }
                done += step;
                if !saver.saved.is_empty() {
                    coverage = self.cover_again(std::mem::take(&mut saver.saved), documents)?;
                }
            }
            let saved = saver.finish()?.into_iter();
            (self.segments).extend(saved.map(|segment| (Arc::new(segment), None)));
            coverage = self.cover(documents);
        }
        self.tidy(catalog, &coverage, pace)?;
        Ok(coverage)
    }

    /// Keeps processes that start together from all doing the same work. The lock is named after
    /// the work, so nobody waits for anything that they do not need.
    fn wait_for_turn(&self, first: Document, pace: &dyn Pace) -> Result<(Option<Lock>, bool)> {
        const STEPS: u32 = 100;
        let path = self.folder.join(format!("{:016x}.lock", first.key));
        let mut turn = Lock::try_acquire(&path, Duration::ZERO)?;
        let must_wait = turn.is_none();
        for _ in 0..STEPS {
            if turn.is_none() && !pace.should_stop() {
                turn = Lock::try_acquire(&path, PATIENCE / STEPS)?;
            }
        }
        Ok((turn, must_wait))
    }

    /// Takes in new segments, also other processes', and lets go of none.
    fn cover_again(&mut self, saved: Vec<Segment>, documents: &[Document]) -> Result<Coverage> {
        let mut held = self.segments.clone();
        held.extend(saved.into_iter().map(|segment| (Arc::new(segment), None)));
        self.refresh()?;
        held.retain(|(old, _)| self.segments.iter().all(|(new, _)| new.path != old.path));
        self.segments.extend(held);
        Ok(self.cover(documents))
    }
}
