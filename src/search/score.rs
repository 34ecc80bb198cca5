//! The scoring formula: BM25 of a chunk and its word pairs, blended with BM25 of its whole file.
//!
//! Counts are integers, sums run in the order of the query, and logarithms come from `libm`, so
//! the same collection gives the same bits on every platform, however it is stored.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use super::analyse::Role;
use super::pairs::Pair;

const K1: f32 = 1.2;
const B: f32 = 0.75;
const ADJACENT_WEIGHT: f32 = 0.25;
const NEAR_WEIGHT: f32 = ADJACENT_WEIGHT / 2.0;
const CHUNK_SHARE: f32 = 0.6;
const FILE_SHARE: f32 = 0.4;
/// What each further chunk of one file counts, against the one before.
pub const REPEAT_WEIGHT: f32 = 0.9;
/// What tool output counts, against conversation and documents.
const BULK_WEIGHT: f32 = 0.6;

/// The size of one file. Chunks are numbered through all files, in order, from 0.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct FileSize {
    pub chunks: u32,
    /// The sum of its chunks' lengths.
    pub length: u64,
}

/// A term or pair in one chunk.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Occurrence {
    pub file: u32,
    pub chunk: u32,
    pub count: u32,
    /// The number of terms in the chunk.
    pub length: u16,
    pub is_bulk: bool,
}

/// Gathers one query's scores. Add its terms in order, then its pairs, then rank.
#[derive(Debug)]
pub struct Scores {
    files: Vec<File>,
    /// The number of files that have chunks.
    file_count: usize,
    chunk_count: usize,
    total_length: u64,
    /// Only the files that matched have a place here, because fresh memory is slow to touch.
    of_chunks: Vec<f32>,
    /// Beside each score: 0 for prose, and for bulk 1 more than the query's words that it has.
    bulk_marks: Vec<u8>,
}

#[derive(Debug)]
struct File {
    size: FileSize,
    /// The number of its first chunk.
    first: u32,
    /// Where its chunks' scores start.
    start: Option<u32>,
    score: f32,
    /// One term's count. Zero between terms.
    count: u32,
}

impl Scores {
    pub fn new(sizes: &[FileSize]) -> Self {
        let mut end = 0;
        let files = sizes.iter().map(|&size| {
            end += size.chunks;
            File {
                size,
                first: end - size.chunks,
                start: None,
                score: 0.0,
                count: 0,
            }
        });
        Self {
            files: files.collect(),
            file_count: sizes.iter().filter(|file| file.chunks > 0).count(),
            chunk_count: end as usize,
            total_length: sizes.iter().map(|file| file.length).sum(),
            of_chunks: Vec::with_capacity(end as usize),
            bulk_marks: Vec::with_capacity(end as usize),
        }
    }

    /// Adds a term, given the number of chunks that hold it, and each of those in any order.
    #[inline]
    pub fn add_term(
        &mut self,
        weight: f32,
        role: Role,
        chunks: usize,
        occurrences: impl Iterator<Item = Occurrence>,
    ) {
        let bm25 = Bm25::new(weight, chunks, self.chunk_count, self.total_length);
        let mut files = Vec::new();
        occurrences.for_each(|found| {
            let place = self.add_to_chunk(&bm25, found);
            if found.is_bulk {
                let mark = &mut self.bulk_marks[place];
                *mark = (*mark).max(1).saturating_add((role == Role::Word).into());
            }
            let count = &mut self.files[found.file as usize].count;
            if *count == 0 {
                files.push(found.file as usize);
            }
            *count += found.count;
        });
        let bm25 = Bm25::new(weight, files.len(), self.file_count, self.total_length);
        for file in files {
            let file = &mut self.files[file];
            file.score += bm25.of(std::mem::take(&mut file.count), file.size.length as f32);
        }
    }

    pub fn add_pair(&mut self, pair: &Pair) {
        for (weight, occurrences) in [(ADJACENT_WEIGHT, &pair.adjacent), (NEAR_WEIGHT, &pair.near)]
        {
            let bm25 = Bm25::new(
                weight,
                occurrences.len(),
                self.chunk_count,
                self.total_length,
            );
            for &found in occurrences {
                self.add_to_chunk(&bm25, found);
            }
        }
    }

    /// Returns the place of the chunk's score.
    #[inline]
    fn add_to_chunk(&mut self, bm25: &Bm25, found: Occurrence) -> usize {
        let file = &mut self.files[found.file as usize];
        let start = *file.start.get_or_insert_with(|| {
            let start = self.of_chunks.len();
            self.of_chunks
                .resize(start + file.size.chunks as usize, 0.0);
            self.bulk_marks.resize(self.of_chunks.len(), 0);
            start as u32
        });
        let place = (start + (found.chunk - file.first)) as usize;
        self.of_chunks[place] += bm25.of(found.count, found.length.into());
        place
    }

    /// Orders the chunks that matched, after multiplying each file's scores by its `boost`.
    pub fn rank(self, boost: impl Fn(usize) -> f32) -> Ranking {
        let mut ranking = Ranking {
            best_chunk: maximum(self.of_chunks.iter().copied()),
            best_file: maximum(self.files.iter().map(|file| file.score)),
            scores: self,
            files: BinaryHeap::new(),
            opened: HashMap::new(),
        };
        let files = (0..ranking.scores.files.len()).filter_map(|file| {
            let (best, weight) = (ranking.best_of(file)?, boost(file));
            let score = f32::from_bits(best) * weight;
            Some((score.to_bits(), Reverse(file), weight.to_bits()))
        });
        ranking.files = files.collect();
        ranking
    }

    /// Returns the scores of a file's chunks and their marks, or nothing if it did not match.
    fn of_file(&self, file: usize) -> (&[f32], &[u8]) {
        let File { start, size, .. } = self.files[file];
        let range = start.map_or(0..0, |start| start as usize..(start + size.chunks) as usize);
        (&self.of_chunks[range.clone()], &self.bulk_marks[range])
    }
}

/// Scores are never negative, so their bits sort as they do.
fn maximum(scores: impl Iterator<Item = f32>) -> f32 {
    f32::from_bits(scores.map(f32::to_bits).max().unwrap_or(0))
}

struct Bm25 {
    scale: f32,
    per_length: f32,
}

impl Bm25 {
    fn new(weight: f32, matching: usize, all: usize, total_length: u64) -> Self {
        let odds = (all.saturating_sub(matching) as f32 + 0.5) / (matching as f32 + 0.5);
        Self {
            scale: weight * libm::logf(1.0 + odds) * (K1 + 1.0),
            per_length: K1 * B * all as f32 / total_length.max(1) as f32,
        }
    }

    fn of(&self, count: u32, length: f32) -> f32 {
        let count = count as f32;
        self.scale * count / (count + K1 * (1.0 - B) + self.per_length * length)
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Ranked {
    pub file: usize,
    /// The chunk's place in its file, from 0.
    pub chunk: usize,
    /// Above 0, and at most 1.
    pub score: f32,
    pub is_bulk: bool,
}

/// The chunks that matched, best first. Ties go to the earlier file, then the earlier chunk.
#[derive(Debug)]
pub struct Ranking {
    scores: Scores,
    best_chunk: f32,
    best_file: f32,
    /// The bits of each file's next score, and of the weight that is in it.
    files: BinaryHeap<(u32, Reverse<usize>, u32)>,
    /// The chunks that are left, of the files that have given one.
    opened: HashMap<usize, BinaryHeap<(u32, Reverse<usize>)>>,
}

impl Ranking {
    /// Returns the next chunk that `accept` takes. One that it refuses costs its file nothing.
    pub fn next_accepted<T>(&mut self, mut accept: impl FnMut(Ranked) -> Verdict<T>) -> Option<T> {
        loop {
            let (score, Reverse(file), weight) = self.files.pop()?;
            let mut chunks =
                (self.opened.remove(&file)).unwrap_or_else(|| self.chunks_of(file).collect());
            let (_, Reverse(chunk)) = chunks.pop()?;
            let verdict = accept(Ranked {
                file,
                chunk,
                score: f32::from_bits(score),
                is_bulk: self.scores.of_file(file).1[chunk] > 0,
            });
            let (taken, weight) = match verdict {
                Verdict::Take(value) => (Some(value), f32::from_bits(weight) * REPEAT_WEIGHT),
                Verdict::Skip => (None, f32::from_bits(weight)),
                Verdict::SkipFile => continue,
            };
            if let Some(&(next, _)) = chunks.peek() {
                let score = f32::from_bits(next) * weight;
                (self.files).push((score.to_bits(), Reverse(file), weight.to_bits()));
                self.opened.insert(file, chunks);
            }
            if taken.is_some() {
                return taken;
            }
        }
    }

    /// Lists the chunks of bulk that have all of a query's `words`, best first. Call it before
    /// taking any chunk.
    pub fn bulk_with_all(&self, words: usize) -> impl Iterator<Item = Ranked> + use<> {
        let wanted = u8::try_from(words + 1).unwrap_or(u8::MAX);
        let of_file = |&(_, Reverse(file), weight): &(u32, Reverse<usize>, u32)| {
            let (own, marks) = self.scores.of_file(file);
            memchr::memchr_iter(wanted, marks).filter_map(move |chunk| {
                let score = f32::from_bits(self.blended(file, own[chunk], true)?);
                Some((
                    (score * f32::from_bits(weight)).to_bits(),
                    Reverse((file, chunk)),
                ))
            })
        };
        let mut all: BinaryHeap<_> = self.files.iter().flat_map(of_file).collect();
        std::iter::from_fn(move || {
            let (score, Reverse((file, chunk))) = all.pop()?;
            Some(Ranked {
                file,
                chunk,
                score: f32::from_bits(score),
                is_bulk: true,
            })
        })
    }

    /// Lists a file's chunks, each as its own score and whether it is bulk.
    fn own_scores(&self, file: usize) -> impl Iterator<Item = (f32, bool)> {
        let (own, marks) = self.scores.of_file(file);
        own.iter().copied().zip(marks.iter().map(|&mark| mark > 0))
    }

    /// Returns the bits of a chunk's final score, if it matched.
    fn blended(&self, file: usize, own: f32, is_bulk: bool) -> Option<u32> {
        (own > 0.0).then(|| {
            let of_file = FILE_SHARE * (self.scores.files[file].score / self.best_file);
            let weight = if is_bulk { BULK_WEIGHT } else { 1.0 };
            ((CHUNK_SHARE * (own / self.best_chunk) + of_file) * weight).to_bits()
        })
    }

    /// Returns the highest of [`Ranking::chunks_of`], in a loop without branches or divisions.
    fn best_of(&self, file: usize) -> Option<u32> {
        let (prose, bulk) = self
            .own_scores(file)
            .fold((0, 0), |(prose, bulk), (own, is_bulk)| {
                let own_bulk = own.to_bits() * u32::from(is_bulk);
                (
                    u32::max(prose, own.to_bits() - own_bulk),
                    u32::max(bulk, own_bulk),
                )
            });
        let prose = self.blended(file, f32::from_bits(prose), false);
        prose.max(self.blended(file, f32::from_bits(bulk), true))
    }

    fn chunks_of(&self, file: usize) -> impl Iterator<Item = (u32, Reverse<usize>)> {
        (self.own_scores(file).enumerate()).filter_map(move |(chunk, (own, is_bulk))| {
            Some((self.blended(file, own, is_bulk)?, Reverse(chunk)))
        })
    }
}

/// What a caller makes of a ranked chunk.
pub enum Verdict<T> {
    Take(T),
    Skip,
    /// Skip it, and the rest of its file.
    SkipFile,
}

impl Iterator for Ranking {
    type Item = Ranked;

    fn next(&mut self) -> Option<Ranked> {
        self.next_accepted(Verdict::Take)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_files_second_chunk_yields_to_an_equal_one_elsewhere() {
        let file = FileSize {
            chunks: 2,
            length: 20,
        };
        let mut scores = Scores::new(&[file; 3]);
        let found = [3, 2, 1, 0].map(|chunk| Occurrence {
            file: chunk / 2,
            chunk,
            count: 1,
            length: 10,
            is_bulk: chunk == 3,
        });
        scores.add_term(1.0, Role::Word, 4, found.into_iter());

        let ranked: Vec<_> = (scores.rank(|_| 1.0))
            .map(|ranked| (ranked.file, ranked.chunk, ranked.score))
            .collect();

        assert_eq!(
            ranked,
            [(0, 0, 1.0), (1, 0, 1.0), (0, 1, 0.9), (1, 1, 0.6 * 0.9)]
        );
    }
}
