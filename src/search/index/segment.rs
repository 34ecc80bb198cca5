//! An immutable segment: the postings of some chunks, and which documents those belong to.

use std::io;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use tantivy::directory::{FileSlice, OwnedBytes};
use tantivy::index::SegmentId;
use tantivy::postings::{SegmentPostings, TermInfo};
use tantivy::schema::{self, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::{HasLen, InvertedIndexReader, SegmentReader};

use super::Place;
use super::bundle::Bundle;

/// tantivy's documents are cb's chunks, and these are their fields.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Field {
    /// Terms with their positions.
    Prose,
    /// Terms with their counts. Positions would double the size of a history's index.
    Bulk,
    /// The unstemmed words of prose, once in each part, for completing and correcting a query.
    Spelling,
}

impl Field {
    pub const ALL: [Self; 3] = [Self::Prose, Self::Bulk, Self::Spelling];

    pub fn id(self) -> schema::Field {
        schema::Field::from_field_id(self as u32)
    }

    pub fn record(self) -> IndexRecordOption {
        match self {
            Self::Prose => IndexRecordOption::WithFreqsAndPositions,
            Self::Bulk => IndexRecordOption::WithFreqs,
            Self::Spelling => IndexRecordOption::Basic,
        }
    }

    pub fn schema() -> Schema {
        let mut schema = Schema::builder();
        for field in Self::ALL {
            let indexing = TextFieldIndexing::default()
                .set_fieldnorms(false)
                .set_index_option(field.record());
            let options = TextOptions::default().set_indexing_options(indexing);
            schema.add_text_field(&format!("{field:?}"), options);
        }
        schema.build()
    }
}

/// A stretch of one version of one document.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Part {
    pub key: u64,
    pub version: u64,
    pub places: Range<Place>,
    /// Its chunks' numbers in the segment.
    pub chunks: Range<u32>,
    /// The sum of its chunks' lengths.
    pub length: u64,
    /// A number that the document's feeder wanted kept.
    pub mark: u64,
}

impl Part {
    pub fn encode(&self) -> impl Iterator<Item = u8> {
        let (start, end) = (self.places.start.encode(), self.places.end.encode());
        let chunks = u64::from(self.chunks.start) << 32 | u64::from(self.chunks.end);
        let numbers = [
            self.key,
            self.version,
            start,
            end,
            chunks,
            self.length,
            self.mark,
        ];
        numbers.into_iter().flat_map(u64::to_le_bytes)
    }

    fn decode(record: &[[u8; 8]; 7]) -> Self {
        let [key, version, start, end, chunks, length, mark] = record.map(u64::from_le_bytes);
        Self {
            key,
            version,
            places: Place::decode(start)..Place::decode(end),
            chunks: (chunks >> 32) as u32..chunks as u32,
            length,
            mark,
        }
    }
}

pub struct Segment {
    pub path: PathBuf,
    pub size: usize,
    pub parts: Vec<Part>,
    /// Mapped, so that it outlives its name, but not touched until it is searched.
    file: FileSlice,
    reader: OnceLock<Reader>,
}

impl Segment {
    pub fn open(path: PathBuf, file: FileSlice) -> io::Result<Self> {
        // Touching one mapped byte can make megabytes resident, and a first index opens many files.
        let unmapped = FileSlice::open(&path).unwrap_or_else(|_| file.clone());
        let parts = Bundle::of(&unmapped)?.table("parts")?;
        let (records, _) = parts.as_chunks().0.as_chunks();
        Ok(Self {
            size: file.len(),
            parts: records.iter().map(Part::decode).collect(),
            file,
            reader: OnceLock::new(),
            path,
        })
    }

    pub fn chunk_count(&self) -> usize {
        self.parts.last().map_or(0, |part| part.chunks.end as usize)
    }

    pub fn reader(&self) -> io::Result<&Reader> {
        if let Some(reader) = self.reader.get() {
            return Ok(reader);
        }
        let reader = Reader::open(Bundle::of(&self.file)?).map_err(io::Error::other)?;
        Ok(self.reader.get_or_init(|| reader))
    }
}

/// A segment's postings, and the tables about its chunks.
pub struct Reader {
    lengths: OwnedBytes,
    places: OwnedBytes,
    words: OwnedBytes,
    fields: Vec<Arc<InvertedIndexReader>>,
}

impl Reader {
    fn open(bundle: Bundle) -> tantivy::Result<Self> {
        let lengths = bundle.table("lengths")?;
        let index = tantivy::Index::open(bundle.clone())?;
        let meta = index.new_segment_meta(SegmentId::generate_random(), lengths.len() as u32 / 2);
        let reader = SegmentReader::open(&index.segment(meta))?;
        let fields = Field::ALL.iter().map(|f| reader.inverted_index(f.id()));
        Ok(Self {
            lengths,
            places: bundle.table("places")?,
            words: bundle.table("words")?,
            fields: fields.collect::<Result<_, _>>()?,
        })
    }

    #[inline]
    pub fn length(&self, chunk: u32) -> u16 {
        u16::from_le_bytes(self.lengths.as_chunks().0[chunk as usize])
    }

    pub fn place(&self, chunk: u32) -> Place {
        Place::decode(u64::from_le_bytes(
            self.places.as_chunks().0[chunk as usize],
        ))
    }

    /// Returns the terms of [`Field::Spelling`], each ended by a newline, for quick scanning.
    pub fn words(&self) -> &str {
        simdutf8::basic::from_utf8(&self.words).unwrap_or_default()
    }

    pub fn field(&self, field: Field) -> &InvertedIndexReader {
        &self.fields[field as usize]
    }

    /// Looks a term up, which unpacks a block of the field's terms.
    pub fn find(&self, field: Field, term: &str) -> io::Result<Option<TermInfo>> {
        self.field(field).terms().get(term)
    }

    pub fn postings(
        &self,
        field: Field,
        term: &TermInfo,
        record: IndexRecordOption,
    ) -> io::Result<SegmentPostings> {
        self.field(field).read_postings_from_terminfo(term, record)
    }
}
