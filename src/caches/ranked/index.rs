//! Reads the index of sections, which are numbered through all documents. Its records are:
//!
//! 1. The sizes: for each document, its number of sections, and each one's terms and tokens.
//! 2. For each document, an outline: each section's start, end and anchor.
//! 3. Buckets of terms, each with its postings: the step to the next section that holds the term,
//!    and the steps between its positions there.

use std::ops::Range;

use super::records::{Fields, Records, changed};
use crate::caches::stored::{Cache, inside};
use crate::error::Result;
use crate::search::score::{FileSize, Occurrence};

pub const SECTIONS_FILE: &str = "sections.bin";

pub fn bucket_of(term: &str, buckets: usize) -> usize {
    (xxhash_rust::xxh3::xxh3_64(term.as_bytes()) % buckets as u64) as usize
}

pub struct Index {
    pub records: Records,
    pub documents: Vec<FileSize>,
    /// The number of each document's first section.
    pub firsts: Vec<usize>,
    pub sections: Vec<SectionSize>,
}

#[derive(Clone, Copy)]
pub struct SectionSize {
    document: u32,
    pub terms: u16,
    pub tokens: u32,
}

/// Where one term occurs.
#[derive(Default)]
pub struct Postings {
    /// In the order of the sections.
    pub occurrences: Vec<Occurrence>,
    /// Where each occurrence's positions are in `bucket`. Few of them are ever decoded.
    steps: Vec<Range<u32>>,
    bucket: Vec<u8>,
}

impl Postings {
    #[inline]
    pub fn positions(&self, occurrence: usize) -> impl Iterator<Item = u32> {
        let Range { start, end } = self.steps[occurrence];
        let mut steps = Fields(&self.bucket[start as usize..end as usize]);
        let mut position = 0_u32;
        std::iter::from_fn(move || {
            position = position.saturating_add(steps.number()?);
            Some(position)
        })
    }
}

impl Index {
    pub fn open(cache: &Cache<'_>) -> Result<Self> {
        let version = cache.manifest.build_config.sections.as_deref();
        let path = inside(&cache.folder, SECTIONS_FILE)?;
        let mut index = Self {
            records: Records::open(&path, version.unwrap_or_default())?,
            documents: Vec::new(),
            firsts: Vec::new(),
            sections: Vec::new(),
        };
        let sizes = index.records.get(0)?;
        let documents = cache.manifest.documents.len();
        let has_buckets = index.records.count > 1 + documents;
        match index.read_sizes(Fields(&sizes), documents) {
            Some(()) if has_buckets => Ok(index),
            _ => Err(changed()),
        }
    }

    fn read_sizes(&mut self, mut sizes: Fields<'_>, documents: usize) -> Option<()> {
        self.sections.reserve(sizes.0.len() / 2);
        for document in 0..documents as u32 {
            let (chunks, mut length) = (sizes.number()?, 0);
            self.firsts.push(self.sections.len());
            for _ in 0..chunks {
                let (terms, tokens) = (sizes.number()?.try_into().ok()?, sizes.number()?);
                length += u64::from(terms);
                self.sections.push(SectionSize {
                    document,
                    terms,
                    tokens,
                });
            }
            self.documents.push(FileSize { chunks, length });
        }
        Some(())
    }

    pub fn postings(&self, term: &str) -> Result<Postings> {
        let first = 1 + self.documents.len();
        let bucket = first + bucket_of(term, self.records.count - first);
        let bucket = self.records.get(bucket)?;
        self.read_postings(bucket, term).ok_or_else(changed)
    }

    fn read_postings(&self, bucket: Vec<u8>, term: &str) -> Option<Postings> {
        let mut terms = Fields(&bucket);
        let mut fields = loop {
            if terms.0.is_empty() {
                return Some(Postings::default());
            }
            let (name, postings) = (terms.bytes()?, terms.bytes()?);
            if name == term.as_bytes() {
                break Fields(postings);
            }
        };
        let most = self.sections.len().min(fields.0.len() / 3);
        let (mut occurrences, mut all_steps) = (Vec::with_capacity(most), Vec::with_capacity(most));
        let mut chunk = 0_u32;
        while !fields.0.is_empty() {
            chunk = chunk.checked_add(fields.number()?)?;
            let (section, steps) = (self.sections.get(chunk as usize)?, fields.bytes()?);
            let end = u32::try_from(bucket.len() - terms.0.len() - fields.0.len()).ok()?;
            let start = end - steps.len() as u32;
            all_steps.push(start..end);
            occurrences.push(Occurrence {
                file: section.document,
                chunk,
                count: Fields(&bucket[start as usize..]).count_numbers(steps.len()),
                length: section.terms,
                is_bulk: false,
            });
        }
        Some(Postings {
            occurrences,
            steps: all_steps,
            bucket,
        })
    }

    /// Returns the bytes and the anchor of each section of a document.
    pub fn outline(&self, document: usize) -> Result<Vec<(Range<usize>, String)>> {
        let record = self.records.get(1 + document)?;
        let mut fields = Fields(&record);
        let section = |_| {
            let range = fields.number()? as usize..fields.number()? as usize;
            Some((range, str::from_utf8(fields.bytes()?).ok()?.to_owned()))
        };
        let sections = (0..self.documents[document].chunks).map(section);
        sections.collect::<Option<_>>().ok_or_else(changed)
    }
}
