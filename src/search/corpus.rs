//! Runs a query over some documents of some indexes, as one collection.
//!
//! Every statistic is counted from those documents alone. So the answer does not depend on how the
//! indexes came about, nor on what else they hold.

use std::io;
use std::ops::Range;

use tantivy::postings::{Postings, SegmentPostings, TermInfo};
use tantivy::schema::IndexRecordOption;
use tantivy::{DocSet, TERMINATED};

use super::analyse::Role;
use super::index::{Coverage, Field, Place, Reader, failed};
use super::pairs::Pair;
use super::query::Query;
use super::score::{FileSize, Occurrence, Ranked, Ranking, Scores};
use crate::error::Result;
use crate::parallel;

/// Fewer lookups of a term in a segment are done sooner than a thread starts.
const WORTH_THREADS: usize = 16;
const SCORED: [Field; 2] = [Field::Prose, Field::Bulk];

/// Where one term's postings are: for each view, in each of the scored fields.
type Located = Vec<[Option<TermInfo>; 2]>;

/// A run of a segment's chunks that belongs to the collection.
#[derive(Debug, Clone)]
pub(super) struct Span {
    chunks: Range<u32>,
    file: u32,
    /// The number that its first chunk has in the collection.
    first: u32,
}

/// A segment, with its spans in order.
pub(super) struct View<'a> {
    pub segment: &'a Reader,
    spans: Vec<Span>,
    /// How many of its chunks lie in no span.
    left_out: usize,
}

/// Documents to search. They are numbered in the order in which they are added, and ties in rank
/// go to the earlier.
#[derive(Default)]
pub struct Corpus<'a> {
    pub(super) views: Vec<View<'a>>,
    sizes: Vec<FileSize>,
    /// Every span, in the order of the collection, with its view.
    spans: Vec<(usize, Span)>,
    chunk_count: u32,
}

/// The answer to a query.
pub struct Matches {
    pub ranking: Ranking,
    /// The query's terms, and those that stood in for misspelt or partial words.
    pub terms: Vec<String>,
}

impl<'a> Corpus<'a> {
    /// Adds a catalog's documents. Those that are not `wanted` only take up their numbers.
    pub fn add(&mut self, coverage: &'a Coverage, wanted: impl Fn(usize) -> bool) -> Result<()> {
        let (first_view, first_file) = (self.views.len(), self.sizes.len());
        let mut views = vec![None; coverage.segments.len()];
        (self.sizes).resize(first_file + coverage.document_count(), FileSize::default());
        for &piece in &coverage.pieces {
            let part = coverage.part(piece);
            if part.chunks.is_empty() || !wanted(piece.document as usize) {
                continue;
            }
            let file = first_file + piece.document as usize;
            let span = Span {
                chunks: part.chunks.clone(),
                file: file as u32,
                first: self.chunk_count,
            };
            self.chunk_count += part.chunks.len() as u32;
            self.sizes[file].chunks += part.chunks.len() as u32;
            self.sizes[file].length += part.length;
            let view = match &mut views[piece.segment as usize] {
                Some(view) => *view,
                unopened => {
                    let segment = &coverage.segments[piece.segment as usize];
                    self.views.push(View {
                        segment: segment.reader().map_err(failed)?,
                        spans: Vec::new(),
                        left_out: segment.chunk_count(),
                    });
                    *unopened.insert(self.views.len() - 1)
                }
            };
            self.views[view].left_out -= span.chunks.len();
            self.views[view].spans.push(span.clone());
            self.spans.push((view, span));
        }
        for view in &mut self.views[first_view..] {
            view.spans.sort_by_key(|span| span.chunks.start);
        }
        Ok(())
    }

    /// Ranks the chunks that match, with each document's scores multiplied by its `boost`.
    pub fn search(&self, query: &Query, boost: impl Fn(usize) -> f32) -> Result<Matches> {
        let mut terms: Vec<_> = query.terms.iter().map(|term| term.text.clone()).collect();
        let scores = self.score(query, &mut terms).map_err(failed)?;
        let ranking = scores.rank(boost);
        Ok(Matches { ranking, terms })
    }

    /// Returns where a ranked chunk lies in its document.
    pub fn place(&self, ranked: Ranked) -> Place {
        let file = ranked.file as u32;
        let start = self.spans.partition_point(|(_, span)| span.file < file);
        let chunk = self.spans[start].1.first + ranked.chunk as u32;
        let (view, span) = &self.spans[self.spans.partition_point(|(_, s)| s.first <= chunk) - 1];
        (self.views[*view].segment).place(span.chunks.start + (chunk - span.first))
    }

    fn score(&self, query: &Query, terms: &mut Vec<String>) -> io::Result<Scores> {
        let mut scores = Scores::new(&self.sizes);
        let located = self.locate(terms)?;
        for (term, located) in query.terms.iter().zip(&located) {
            let chunks = self.count(located)?;
            scores.add_term(term.weight, term.role, chunks, self.occurrences(located)?);
            if term.role == Role::Word
                && let Some(mut similar) = self.similar(term, chunks)?
            {
                similar.terms.retain(|term| query.place_of(term).is_none());
                let found = self.find_any(&similar.terms)?;
                scores.add_term(similar.weight, Role::Part, found.len(), found.into_iter());
                terms.extend(similar.terms);
            }
        }
        for pair in &query.pairs {
            let mut found = Pair::default();
            for (number, view) in self.views.iter().enumerate() {
                if let [[Some(first), _], [Some(second), _]] = pair.map(|at| &located[at][number]) {
                    view.find_pair([first, second], &mut found)?;
                }
            }
            scores.add_pair(&found);
        }
        Ok(scores)
    }

    fn locate(&self, terms: &[String]) -> io::Result<Vec<Located>> {
        let in_views = |term| self.views.iter().map(move |view| (term, view.segment));
        let lookups: Vec<_> = terms.iter().flat_map(in_views).collect();
        let found = parallel::map_if_many(WORTH_THREADS, &lookups, |(term, segment)| {
            let [prose, bulk] = SCORED.map(|field| segment.find(field, term));
            Ok([prose?, bulk?])
        });
        let mut found = found.into_iter();
        let of_term = |_| found.by_ref().take(self.views.len()).collect();
        terms.iter().map(of_term).collect()
    }

    /// Lists a term's postings, each with its view and field.
    fn lists<'s>(
        &'s self,
        located: &'s Located,
    ) -> impl Iterator<Item = (&'s View<'a>, Field, &'s TermInfo)> {
        self.views
            .iter()
            .zip(located)
            .flat_map(|(view, in_fields)| {
                let lists = SCORED.into_iter().zip(in_fields);
                lists.filter_map(move |(field, term)| Some((view, field, term.as_ref()?)))
            })
    }

    /// Counts the chunks that hold a term.
    fn count(&self, located: &Located) -> io::Result<usize> {
        let count = |(view, field, term): (&View<'_>, Field, &TermInfo)| match view.left_out {
            0 => Ok(term.doc_freq as usize),
            _ => Ok(view.occurrences(field, term)?.count()),
        };
        self.lists(located).map(count).sum()
    }

    fn occurrences<'s>(
        &'s self,
        located: &'s Located,
    ) -> io::Result<impl Iterator<Item = Occurrence> + use<'a, 's>> {
        let lists = self
            .lists(located)
            .map(|(view, field, term)| view.occurrences(field, term));
        Ok(lists.collect::<io::Result<Vec<_>>>()?.into_iter().flatten())
    }

    /// Finds several terms as if they were one.
    fn find_any(&self, terms: &[String]) -> io::Result<Vec<Occurrence>> {
        let mut found = Vec::new();
        for located in self.locate(terms)? {
            found.extend(self.occurrences(&located)?);
        }
        found.sort_by_key(|occurrence| occurrence.chunk);
        found.dedup_by(|later, kept| {
            let is_same = later.chunk == kept.chunk;
            kept.count += u32::from(is_same) * later.count;
            is_same
        });
        Ok(found)
    }
}

impl<'a> View<'a> {
    fn occurrences<'s>(
        &'s self,
        field: Field,
        term: &TermInfo,
    ) -> io::Result<impl Iterator<Item = Occurrence> + use<'a, 's>> {
        // Boxed, because it holds two decoded blocks, and an iterator is moved about.
        let mut postings =
            Box::new((self.segment).postings(field, term, IndexRecordOption::WithFreqs)?);
        let mut spans = self.spans.as_slice();
        Ok(std::iter::from_fn(move || {
            let span = seek_wanted(&mut postings, &mut spans)?;
            let found = self.occurrence(span, postings.doc(), postings.term_freq(), field);
            postings.advance();
            Some(found)
        }))
    }

    /// Tells whether any chunk of the collection in this segment has a term.
    pub fn has(&self, field: Field, term: &str) -> io::Result<bool> {
        let Some(term) = self.segment.find(field, term)? else {
            return Ok(false);
        };
        let mut postings = (self.segment).postings(field, &term, IndexRecordOption::Basic)?;
        Ok(seek_wanted(&mut postings, &mut self.spans.as_slice()).is_some())
    }

    fn find_pair(&self, pair: [&TermInfo; 2], found: &mut Pair) -> io::Result<()> {
        let postings = |term| (self.segment).postings(Field::Prose, term, Field::Prose.record());
        let (mut first, mut second) = (postings(pair[0])?, postings(pair[1])?);
        let mut spans = self.spans.as_slice();
        let (mut first_positions, mut second_positions) = (Vec::new(), Vec::new());
        while let Some(span) = seek_wanted(&mut first, &mut spans) {
            let chunk = first.doc();
            if second.doc() > chunk || second.seek(chunk) > chunk {
                first.seek(second.doc());
                continue;
            }
            first.positions(&mut first_positions);
            second.positions(&mut second_positions);
            let chunk = self.occurrence(span, chunk, 0, Field::Prose);
            found.add(chunk, first_positions.drain(..), second_positions.drain(..));
            first.advance();
        }
        Ok(())
    }

    #[inline]
    fn occurrence(&self, span: &Span, chunk: u32, count: u32, field: Field) -> Occurrence {
        Occurrence {
            file: span.file,
            chunk: span.first + (chunk - span.chunks.start),
            count,
            length: self.segment.length(chunk),
            is_bulk: field == Field::Bulk,
        }
    }
}

/// Moves postings on until they stand in one of the spans, and returns that span.
#[inline]
fn seek_wanted<'a>(postings: &mut SegmentPostings, spans: &mut &'a [Span]) -> Option<&'a Span> {
    let mut chunk = postings.doc();
    while chunk != TERMINATED {
        let (span, later) = spans.split_first()?;
        if chunk >= span.chunks.end {
            *spans = later;
        } else if chunk >= span.chunks.start {
            return Some(span);
        } else {
            chunk = postings.seek(span.chunks.start);
        }
    }
    None
}
