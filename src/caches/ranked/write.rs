//! Writes the index that [`super::index`] describes.

use foldhash::HashMap;

use super::index::bucket_of;
use super::records::{self, put, put_bytes};
use super::sections;
use crate::budget;
use crate::caches::stored::Document;
use crate::search::analyse;

/// One term's postings, as they are written.
#[derive(Default)]
struct Postings {
    first_section: usize,
    last_section: usize,
    /// All but the number of the first section, which depends on what comes before.
    rest: Vec<u8>,
}

impl Postings {
    /// Appends postings that lie in the sections `first..=last`.
    fn append(&mut self, first: usize, last: usize) -> &mut Vec<u8> {
        match self.rest.is_empty() {
            true => self.first_section = first,
            false => put(&mut self.rest, first - self.last_section),
        }
        self.last_section = last;
        &mut self.rest
    }
}

/// One document's part of the index, with its sections numbered from 0.
#[derive(Default)]
pub struct Analysed {
    sections: usize,
    sizes: Vec<u8>,
    outline: Vec<u8>,
    terms: HashMap<Box<str>, Postings>,
}

impl Analysed {
    pub fn of(document: &Document) -> Self {
        let mut analysed = Self::default();
        // For each term of one section: its last position, and the steps between its positions.
        let mut found: HashMap<Box<str>, (u32, Vec<u8>)> = HashMap::default();
        for (number, section) in sections::split(&document.content).into_iter().enumerate() {
            let heading = format!("{} {}", document.source, section.chunk.heading);
            let body = &document.content[section.chunk.range];
            let length = analyse::passage(&heading, body, |term, position| {
                let (last, steps) = match found.get_mut(term) {
                    Some(known) => known,
                    None => found.entry(term.into()).or_default(),
                };
                put(
                    steps,
                    (position - std::mem::replace(last, position)) as usize,
                );
            });
            for (term, (_, steps)) in found.drain() {
                let postings = analysed.terms.entry(term).or_default();
                put_bytes(postings.append(number, number), &steps);
            }
            analysed.sections += 1;
            let tokens = budget::count(&document.content[section.range.clone()]);
            put(&mut analysed.sizes, length.into());
            put(&mut analysed.sizes, tokens);
            put(&mut analysed.outline, section.range.start);
            put(&mut analysed.outline, section.range.end);
            put_bytes(&mut analysed.outline, section.anchor.as_bytes());
        }
        analysed
    }
}

/// Takes documents in the order of their ids. Nothing else decides the bytes.
#[derive(Default)]
pub struct Builder {
    sections: usize,
    sizes: Vec<u8>,
    outlines: Vec<Vec<u8>>,
    terms: HashMap<Box<str>, Postings>,
}

impl Builder {
    pub fn add(&mut self, document: Analysed) {
        put(&mut self.sizes, document.sections);
        self.sizes.extend(document.sizes);
        self.outlines.push(document.outline);
        for (term, own) in document.terms {
            let [first, last] = [own.first_section, own.last_section].map(|n| n + self.sections);
            let postings = self.terms.entry(term).or_default();
            postings.append(first, last).extend(own.rest);
        }
        self.sections += document.sections;
    }

    /// Returns the file's bytes, and the hash that vouches for them.
    pub fn finish(self) -> (Vec<u8>, String) {
        let mut terms: Vec<_> = self.terms.into_iter().collect();
        terms.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
        let count = terms.len() / 4 + 1;
        let mut buckets = vec![Vec::new(); count];
        for (term, postings) in terms {
            let mut whole = Vec::new();
            put(&mut whole, postings.first_section);
            whole.extend(postings.rest);
            let bucket = &mut buckets[bucket_of(&term, count)];
            put_bytes(bucket, term.as_bytes());
            put_bytes(bucket, &whole);
        }
        let records = [self.sizes].into_iter().chain(self.outlines).chain(buckets);
        records::write(records.collect())
    }
}
