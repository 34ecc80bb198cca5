//! The index: a folder of immutable segments, which hold terms and no text.
//!
//! The index never says what exists. The caller lists its documents, each with a version, and the
//! index finds the parts that cover them. Everything else in the folder is ignored, so nothing
//! needs deleting for an answer to be right, and any process may add a segment at any time.

mod builder;
mod bundle;
mod memo;
mod saver;
mod segment;
mod terms;
mod tidy;
mod update;
mod vocabulary;

use std::fs::DirEntry;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};

use self::bundle::Bundle;
pub(super) use self::segment::{Field, Part, Reader, Segment};
pub use self::update::{Pace, Writer};
use crate::error::{Error, IoContext, Result};
use crate::fs::{self, Audience};

/// Something to index: a file, a stored text or a session. It is a list of *items* that may grow.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Document {
    pub key: u64,
    /// Differs whenever an item that was there has changed.
    pub version: u64,
    pub items: u32,
}

/// The documents that a caller wants to search.
#[derive(Debug, Clone, Copy)]
pub struct Catalog<'a> {
    pub documents: &'a [Document],
    /// Whether no other caller wants other documents from this index.
    pub is_whole: bool,
    /// Whether old versions must leave the disk at once, because they may hold a secret's terms.
    pub erases_old_versions: bool,
}

/// Where a chunk lies in its document.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub item: u32,
    pub chunk: u32,
}

impl Place {
    fn start_of(item: u32) -> Self {
        Self { item, chunk: 0 }
    }

    fn encode(self) -> u64 {
        u64::from(self.item) << 32 | u64::from(self.chunk)
    }

    fn decode(number: u64) -> Self {
        Self {
            item: (number >> 32) as u32,
            chunk: number as u32,
        }
    }
}

/// The parts that hold a catalog's documents. It stays usable whatever happens to the folder.
pub struct Coverage {
    pub(super) segments: Vec<Arc<Segment>>,
    /// In the order of the documents, then of their places.
    pub(super) pieces: Vec<Piece>,
    /// For each document, the first place that is not indexed.
    reached: Vec<Place>,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Piece {
    pub document: u32,
    pub segment: u32,
    pub part: u32,
}

impl Coverage {
    fn new(segments: Vec<Arc<Segment>>, documents: &[Document]) -> Self {
        let mut starting = HashMap::with_capacity(documents.len());
        for (segment, held) in (0..).zip(&segments) {
            for (number, part) in (0..).zip(&held.parts) {
                let found = (part.places.end, segment, number);
                let key = (part.key, part.version, part.places.start);
                let best = starting.entry(key).or_insert(found);
                *best = found.max(*best);
            }
        }
        let mut pieces = Vec::with_capacity(documents.len());
        let chain = |(document, wanted): (u32, &Document)| {
            let mut reached = Place::default();
            while let Some(&(end, segment, part)) =
                starting.get(&(wanted.key, wanted.version, reached))
            {
                pieces.push(Piece {
                    document,
                    segment,
                    part,
                });
                reached = end;
            }
            reached
        };
        let reached = (0..).zip(documents).map(chain).collect();
        Self {
            segments,
            pieces,
            reached,
        }
    }

    pub(super) fn document_count(&self) -> usize {
        self.reached.len()
    }

    pub(super) fn part(&self, piece: Piece) -> &Part {
        &self.segments[piece.segment as usize].parts[piece.part as usize]
    }

    /// Lists the documents that are not wholly indexed, by their place in the catalog.
    pub fn missing<'a>(&'a self, documents: &'a [Document]) -> impl Iterator<Item = usize> + 'a {
        (0..documents.len()).filter(|&number| self.reached[number].item < documents[number].items)
    }

    /// Returns the number that was kept with a document when it was indexed.
    pub fn mark(&self, document: usize) -> Option<u64> {
        let first = (self.pieces).partition_point(|piece| (piece.document as usize) < document);
        let piece = self.pieces.get(first)?;
        (piece.document as usize == document).then(|| self.part(*piece).mark)
    }

    pub fn chunk_count(&self) -> usize {
        self.pieces
            .iter()
            .map(|&piece| self.part(piece).chunks.len())
            .sum()
    }
}

pub struct Index {
    folder: PathBuf,
    /// Each with its file's stamp, unless this process wrote it and has not listed it yet.
    segments: Vec<(Arc<Segment>, Option<u64>)>,
}

impl Index {
    /// Names an index in the data folder. Nothing is read yet.
    pub fn new(data_dir: &Path, name: &str) -> Self {
        Self {
            folder: data_dir.join("index").join(name),
            segments: Vec::new(),
        }
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.folder.ends_with(name)
    }

    /// Catches up with the folder, and tells whether its segments have changed.
    pub fn refresh(&mut self) -> Result<bool> {
        let before = std::mem::take(&mut self.segments);
        // A file that vanishes while the folder is listed was merged into one that may be missed.
        for _ in 0..5 {
            self.segments.clear();
            let mut is_settled = true;
            for entry in self.entries()? {
                let is_ours = entry
                    .file_name()
                    .to_string_lossy()
                    .ends_with(bundle::SUFFIX);
                match is_ours.then(|| open(&entry, &before)) {
                    Some(Ok(segment)) => self.segments.push(segment),
                    Some(Err(error)) if error.kind() == io::ErrorKind::NotFound => {
                        is_settled = false
                    }
                    None if entry.path().extension().is_none_or(|end| end != "segment") => {}
                    // It is damaged, or of another version. What it held will be indexed again.
                    _ => drop(std::fs::remove_file(entry.path())),
                }
            }
            if is_settled {
                break;
            }
        }
        let is_known =
            |(now, _): &(Arc<Segment>, _)| before.iter().any(|(old, _)| Arc::ptr_eq(old, now));
        Ok(before.len() != self.segments.len() || !self.segments.iter().all(is_known))
    }

    /// Like [`Index::refresh`], and also does what the first query would have to.
    pub fn open(&mut self) -> Result<()> {
        self.refresh()?;
        for (segment, _) in &self.segments {
            // The query that needs it reports what is wrong with it.
            let _ = segment.reader();
        }
        Ok(())
    }

    fn entries(&self) -> Result<Vec<DirEntry>> {
        match fs::if_exists(std::fs::read_dir(&self.folder)).or_cannot("read", &self.folder)? {
            Some(entries) => Ok(entries.flatten().collect()),
            None => fs::create_folder(&self.folder, Audience::Owner).map(|()| Vec::new()),
        }
    }

    fn cover(&self, documents: &[Document]) -> Coverage {
        let mut segments: Vec<_> = self.segments.iter().map(|(s, _)| Arc::clone(s)).collect();
        // Of two equal parts, the later segment's is used, so that the small duplicate can go.
        segments.sort_by(|a, b| (a.size, &a.path).cmp(&(b.size, &b.path)));
        // A file may be listed while it is being saved. Its unused twin would have it tidied away.
        segments.dedup_by(|a, b| a.path == b.path);
        Coverage::new(segments, documents)
    }
}

fn open(
    entry: &DirEntry,
    known: &[(Arc<Segment>, Option<u64>)],
) -> io::Result<(Arc<Segment>, Option<u64>)> {
    let (path, metadata) = (entry.path(), entry.metadata()?);
    let stamp = Some(fs::stamp(&metadata));
    let segment = match known
        .iter()
        .find(|(s, was)| *was == stamp && s.path == path)
    {
        Some((segment, _)) => Arc::clone(segment),
        None => {
            let file = Bundle::verified(&path, &metadata)?;
            Arc::new(Segment::open(path, file)?)
        }
    };
    Ok((segment, stamp))
}

/// Describes a failure inside the index.
pub(super) fn failed(error: impl std::fmt::Display) -> Error {
    Error::new(
        format!("cannot use the search index: {error}"),
        "free some disk space, or delete `index` in cb's data folder: it is rebuilt as needed",
    )
}

#[cfg(test)]
mod tests;
