//! Cuts a text into chunks: the passages that are ranked and shown.

mod json;
mod markdown;

use std::ops::Range;
use std::rc::Rc;

pub use self::json::with_plain_letters;
pub use self::markdown::{Fences, front_matter_length, front_matter_title};

/// A chunk ends at the last good place before this many bytes.
const TARGET: usize = 1_200;
/// A paragraph or a line stays whole up to this many bytes.
const LONGEST_PARAGRAPH: usize = 4_096;
/// The most bytes of one heading or key that a title repeats.
const LONGEST_HEADING: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Markdown,
    Plain,
    /// Text that is not valid JSON is cut as plain text.
    Json,
    /// Tool output in a history: plain text, in larger chunks.
    Bulk,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Chunk {
    /// The headings or keys above it, joined by ` > `. Empty if there are none.
    pub heading: Rc<str>,
    /// Its place, from 1, in a section that needed several chunks.
    pub part: Option<usize>,
    /// Its bytes in the text, without the heading line and blank lines around it.
    pub range: Range<usize>,
    pub has_code: bool,
}

impl Chunk {
    pub fn title(&self) -> String {
        let heading = match &*self.heading {
            "" => "Untitled",
            heading => heading,
        };
        match self.part {
            Some(part) => format!("{heading} ({part})"),
            None => heading.to_owned(),
        }
    }
}

pub fn split(text: &str, format: Format) -> Vec<Chunk> {
    let mut cutter = Cutter {
        text,
        target: TARGET,
        chunks: Vec::new(),
    };
    let whole = 0..text.len();
    match format {
        Format::Markdown => markdown::split(&mut cutter),
        Format::Json if json::split(&mut cutter) => {}
        Format::Json | Format::Plain => cutter.section("", paragraphs(text)),
        Format::Bulk => {
            cutter.target = LONGEST_PARAGRAPH;
            cutter.section("", [Block::text(whole)]);
        }
    }
    cutter.chunks
}

/// Returns the number, from 1, of the line that holds a byte.
pub fn line_at(text: &str, offset: usize) -> usize {
    1 + memchr::memchr_iter(b'\n', &text.as_bytes()[..offset]).count()
}

/// A stretch that is best kept whole.
struct Block {
    range: Range<usize>,
    is_code: bool,
}

impl Block {
    /// Code stays whole up to this many bytes.
    const LONGEST_CODE: usize = 16_384;

    fn text(range: Range<usize>) -> Self {
        Self {
            range,
            is_code: false,
        }
    }

    fn is_too_long(&self) -> bool {
        let longest = match self.is_code {
            true => Self::LONGEST_CODE,
            false => LONGEST_PARAGRAPH,
        };
        self.range.len() > longest
    }
}

struct Cutter<'a> {
    text: &'a str,
    target: usize,
    chunks: Vec<Chunk>,
}

impl Cutter<'_> {
    /// Packs the consecutive blocks under one heading into chunks.
    fn section(&mut self, heading: &str, blocks: impl IntoIterator<Item = Block>) {
        let mut packed: Vec<Block> = Vec::new();
        let mut pack = |block: Block| match packed.last_mut() {
            Some(open) if block.range.end - open.range.start <= self.target => {
                open.range.end = block.range.end;
                open.is_code |= block.is_code;
            }
            _ => packed.push(block),
        };
        for mut block in blocks {
            let must_cut = block.is_too_long();
            while must_cut && block.range.len() > self.target {
                let start = block.range.start;
                block.range.start += piece_length(&self.text[block.range.clone()], self.target);
                pack(Block {
                    range: start..block.range.start,
                    ..block
                });
            }
            pack(block);
        }
        packed.retain_mut(|block| {
            block.range = trimmed(self.text, block.range.clone());
            !block.range.is_empty()
        });
        let (heading, is_split) = (Rc::<str>::from(heading), packed.len() > 1);
        let chunks = packed.into_iter().zip(1..).map(|(block, part)| Chunk {
            heading: heading.clone(),
            part: is_split.then_some(part),
            range: block.range,
            has_code: block.is_code,
        });
        self.chunks.extend(chunks);
    }
}

/// Finds where to cut a long block: after a line, else after a word, else between characters.
fn piece_length(text: &str, target: usize) -> usize {
    let near = &text[..text.floor_char_boundary(target)];
    let far = &text[..text.floor_char_boundary(LONGEST_PARAGRAPH)];
    (near.rfind('\n').or_else(|| far.find('\n')))
        .or_else(|| near.rfind(' '))
        .or_else(|| near.rfind(|c: char| c.is_ascii_punctuation() && c != '_'))
        .map_or(near.len(), |at| at + 1)
}

/// Drops the blank lines around a range, and keeps its first line's indentation.
fn trimmed(text: &str, range: Range<usize>) -> Range<usize> {
    let kept = text[range.clone()].trim_end();
    let blank = &kept[..kept.len() - kept.trim_start().len()];
    range.start + blank.rfind('\n').map_or(0, |at| at + 1)..range.start + kept.len()
}

/// Lists the lines of a text, each with its line end and its range.
fn lines(text: &str) -> impl Iterator<Item = (&str, Range<usize>)> {
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
    let mut start = 0;
    ends.chain([text.len()]).filter_map(move |end| {
        let range = std::mem::replace(&mut start, end)..end;
        (!range.is_empty()).then(|| (&text[range.clone()], range))
    })
}

fn paragraphs(text: &str) -> impl Iterator<Item = Block> {
    let mut start = 0;
    lines(text)
        .filter(|(line, range)| line.trim_ascii().is_empty() || range.end == text.len())
        .map(move |(_, range)| Block::text(std::mem::replace(&mut start, range.end)..range.end))
}

fn shortened(heading: &str) -> &str {
    &heading[..heading.floor_char_boundary(LONGEST_HEADING)]
}

#[cfg(test)]
mod tests;
