//! Inverts chunks in memory, and writes them through tantivy's serialiser.
//!
//! tantivy's own writer hashes every token and starts threads and syncs for every commit. Here a
//! word costs one lookup, and a small segment well under a millisecond.

use std::io;
use std::ops::Range;
use std::path::Path;

use foldhash::HashSet;
use tantivy::columnar::ColumnarWriter;
use tantivy::directory::{RamDirectory, TerminatingWrite};
use tantivy::fieldnorm::FieldNormsSerializer;
use tantivy::index::SegmentComponent;
use tantivy::postings::{FieldSerializer, InvertedIndexSerializer, Postings};
use tantivy::{Directory, DocSet, IndexSettings, TERMINATED};

use super::Place;
use super::bundle::Bundle;
use super::segment::{Field, Part, Segment};
use super::terms::TermId;
use super::vocabulary::Vocabulary;
use crate::search::analyse::{self, Style};

/// An entry packs a chunk's number above a count or a position of this many bits.
const VALUE_BITS: u32 = 14;
const VALUE_MASK: u32 = (1 << VALUE_BITS) - 1;
pub const MOST_CHUNKS: usize = 1 << (32 - VALUE_BITS);
/// Roughly the memory that a builder fills before it is written out.
const MEMORY: usize = 72 << 20;
/// A few times the distinct terms in a chunk of bulk.
const RECENT: usize = 2_048;

#[derive(Default)]
pub struct Builder {
    vocabulary: Vocabulary,
    /// For each field, in the order of the chunks: a position in prose, a count in bulk.
    entries: [Vec<(TermId, u32)>; 3],
    /// The spellings that the open part has.
    spelt: HashSet<TermId>,
    parts: Vec<Part>,
    lengths: Vec<u16>,
    places: Vec<Place>,
}

impl Builder {
    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    pub fn is_full(&self) -> bool {
        let entries: usize = self.entries.iter().map(Vec::len).sum();
        12 * entries + 96 * self.vocabulary.terms.len() >= MEMORY
            || self.lengths.len() >= MOST_CHUNKS
    }

    pub fn add(&mut self, place: Place, heading: &str, body: &str, style: Style) {
        let chunk = (self.lengths.len() as u32) << VALUE_BITS;
        let [prose, bulk, spellings] = &mut self.entries;
        // Where a term's entry may be among this chunk's. One that is missed gets a second entry.
        let (earlier, mut recent) = (bulk.len(), [0_u16; RECENT]);
        let (mut length, mut position) = (0_usize, 0);
        for text in analyse::fields(heading, body) {
            for word in &self.vocabulary.words(text, style) {
                let expansion = self.vocabulary.expand(word, style);
                let terms = self.vocabulary.terms_of(&expansion);
                length += terms.len() * usize::from(word.role.adds_length());
                position += u32::from(expansion.is_word);
                for &term in terms {
                    if style == Style::Prose {
                        prose.push((term, chunk | position.min(VALUE_MASK)));
                        continue;
                    }
                    let place = &mut recent[term as usize % RECENT];
                    match bulk.get_mut(earlier + usize::from(*place)) {
                        Some((known, entry)) if *known == term => *entry += 1,
                        _ => {
                            *place = (bulk.len() - earlier) as u16;
                            bulk.push((term, chunk | 1));
                        }
                    }
                }
                if let Some(word) = self.vocabulary.spelling(expansion)
                    && self.spelt.insert(word)
                {
                    spellings.push((word, chunk));
                }
            }
            position += analyse::FIELD_GAP;
        }
        self.lengths.push(length.try_into().unwrap_or(u16::MAX));
        self.places.push(place);
    }

    /// Makes a part of the chunks that were added since the last one.
    pub fn end_part(&mut self, key: u64, version: u64, places: Range<Place>, mark: u64) {
        let start = self.parts.last().map_or(0, |part| part.chunks.end);
        let lengths = &self.lengths[start as usize..];
        self.spelt.clear();
        self.parts.push(Part {
            key,
            version,
            places,
            mark,
            chunks: start..self.lengths.len() as u32,
            length: lengths.iter().copied().map(u64::from).sum(),
        });
    }

    /// Copies the parts of a segment that `keep` marks.
    pub fn absorb(&mut self, segment: &Segment, keep: &[bool]) -> io::Result<()> {
        let source = segment.reader()?;
        let mut renumbered = vec![None; segment.chunk_count()];
        for (part, _) in segment.parts.iter().zip(keep).filter(|(_, keep)| **keep) {
            for chunk in part.chunks.clone() {
                renumbered[chunk as usize] = Some((self.lengths.len() as u32) << VALUE_BITS);
                self.lengths.push(source.length(chunk));
                self.places.push(source.place(chunk));
            }
            self.end_part(part.key, part.version, part.places.clone(), part.mark);
        }
        let mut values = Vec::new();
        for (field, entries) in Field::ALL.into_iter().zip(&mut self.entries) {
            let reader = source.field(field);
            let mut terms = reader.terms().stream()?;
            while let Some((term, info)) = terms.next() {
                let term = self.vocabulary.terms.add(term);
                let mut postings = reader.read_postings_from_terminfo(info, field.record())?;
                while postings.doc() != TERMINATED {
                    if let Some(chunk) = renumbered[postings.doc() as usize] {
                        if field == Field::Prose {
                            postings.positions(&mut values);
                            entries.extend(values.iter().map(|value| (term, chunk | value)));
                        } else {
                            entries.push((term, chunk | postings.term_freq()));
                        }
                    }
                    postings.advance();
                }
            }
        }
        Ok(())
    }

    pub fn save(self, folder: &Path) -> tantivy::Result<Segment> {
        let (path, file) = Bundle::save(folder, self.into_members()?)?;
        Ok(Segment::open(path, file)?)
    }

    fn into_members(self) -> tantivy::Result<Vec<(&'static str, Vec<u8>)>> {
        let files = RamDirectory::create();
        let index =
            tantivy::Index::create(files.clone(), Field::schema(), IndexSettings::default())?;
        let segment = index.new_segment();
        let (terms, renumbered) = self.vocabulary.into_terms().into_sorted();
        let mut words = Vec::new();
        let mut serializer = InvertedIndexSerializer::open(&segment)?;
        for (field, entries) in Field::ALL.into_iter().zip(self.entries) {
            let mut out = serializer.new_field(field.id(), entries.len() as u64, None)?;
            let by_term = ByTerm::new(entries, &renumbered, terms.len());
            for (term, entries) in (0..).zip(by_term.lists()) {
                if !entries.is_empty() {
                    let text = terms.text(term);
                    write_term(&mut out, field, text, entries)?;
                    if field == Field::Spelling {
                        words.extend(text.iter().chain(b"\n"));
                    }
                }
            }
            out.close()?;
        }
        serializer.close()?;

        // A segment must have these, though cb keeps nothing in them.
        let mut columns = segment.open_write(SegmentComponent::FastFields)?;
        ColumnarWriter::default().serialize(self.lengths.len() as u32, None, &mut columns)?;
        columns.terminate()?;
        FieldNormsSerializer::from_write(segment.open_write(SegmentComponent::FieldNorms)?)?
            .close()?;
        segment.open_write(SegmentComponent::Store)?.terminate()?;

        let places = self.places.iter().map(|place| place.encode());
        let lengths = self.lengths.into_iter().flat_map(u16::to_le_bytes);
        let mut members = vec![
            ("json", files.atomic_read(Path::new("meta.json"))?),
            ("parts", self.parts.iter().flat_map(Part::encode).collect()),
            ("lengths", lengths.collect()),
            ("places", places.flat_map(u64::to_le_bytes).collect()),
            ("words", words),
        ];
        for extension in ["term", "idx", "pos", "fast", "fieldnorm", "store"] {
            let path = Path::new(&segment.id().uuid_string()).with_extension(extension);
            members.push((extension, files.atomic_read(&path)?));
        }
        Ok(members)
    }
}

/// A field's entries after a counting sort, which keeps each term's in the order of the chunks.
struct ByTerm {
    entries: Vec<u32>,
    /// Where each term's entries end, in the order of the terms' bytes.
    ends: Vec<u32>,
}

impl ByTerm {
    fn new(mut unsorted: Vec<(TermId, u32)>, renumbered: &[TermId], terms: usize) -> Self {
        let mut cursors = vec![0_u32; terms];
        for (term, _) in &mut unsorted {
            *term = renumbered[*term as usize];
        }
        for (term, _) in &unsorted {
            cursors[*term as usize] += 1;
        }
        let mut end = 0;
        for cursor in &mut cursors {
            end += std::mem::replace(cursor, end);
        }
        let mut entries = vec![0; unsorted.len()];
        for (term, entry) in unsorted {
            entries[cursors[term as usize] as usize] = entry;
            cursors[term as usize] += 1;
        }
        Self {
            entries,
            ends: cursors,
        }
    }

    fn lists(&self) -> impl Iterator<Item = &[u32]> {
        let mut start = 0;
        let list =
            move |&end| &self.entries[std::mem::replace(&mut start, end) as usize..end as usize];
        self.ends.iter().map(list)
    }
}

fn write_term(
    out: &mut FieldSerializer<'_>,
    field: Field,
    term: &[u8],
    entries: &[u32],
) -> io::Result<()> {
    let chunks = entries.chunk_by(|a, b| a >> VALUE_BITS == b >> VALUE_BITS);
    let count = |chunk: &[u32]| chunk.iter().map(|entry| entry & VALUE_MASK).sum::<u32>();
    let has_counts = match field {
        Field::Prose => true,
        // Without any, each reads as 1. That holds for most terms, which are rare.
        Field::Bulk => chunks.clone().any(|chunk| count(chunk) > 1),
        Field::Spelling => false,
    };
    // The number of chunks only feeds tantivy's own scoring, which cb does not use.
    out.new_term(term, 0, has_counts)?;
    let mut gaps = Vec::new();
    for chunk in chunks {
        if field == Field::Prose {
            gaps.clear();
            gaps.push(chunk[0] & VALUE_MASK);
            gaps.extend(chunk.array_windows().map(|[a, b]| b - a));
            out.write_doc(chunk[0] >> VALUE_BITS, gaps.len() as u32, &gaps);
        } else {
            out.write_doc(chunk[0] >> VALUE_BITS, count(chunk), &[]);
        }
    }
    out.close_term()
}
