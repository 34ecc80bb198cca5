//! Output that was put in the index, and the questions that can be asked of it.

use crate::context::Context;
use crate::docs::texts::{self, Kept, Lifetime, Text};
use crate::error::Result;
use crate::find::{Finder, Hit, Kinds, Request, Source};
use crate::redact::Redacted;
use crate::safe;
use crate::search::chunk::Format;

const MOST_TERMS: usize = 40;

pub struct Indexed {
    pub label: Redacted,
    kept: Kept,
}

impl Indexed {
    /// Keeps output for a day. Its label ends with a hash, so that no other output replaces it.
    pub fn keep(context: &Context, name: &str, text: &Redacted, format: Format) -> Result<Self> {
        let hash = xxhash_rust::xxh3::xxh3_64(text.as_bytes()) as u32;
        let label = context.redactor().text(&format!("{name} #{hash:08x}"));
        let text = Text {
            label: &label,
            content: text,
            format,
            lifetime: Lifetime::Day,
        };
        let kept = texts::keep(context, text)?;
        Ok(Self { label, kept })
    }

    pub fn sections(&self) -> usize {
        self.kept.sections.len()
    }

    /// Returns the best passages of this output for each query.
    pub fn search(
        &self,
        context: &Context,
        finder: &Finder,
        request: Request<'_>,
    ) -> Result<Vec<Vec<Hit>>> {
        let request = Request {
            kinds: Kinds::DOCS,
            source: Source::Exactly(&self.kept.label),
            ..request
        };
        Ok(finder.search(context, &request)?.hits)
    }

    /// Says how to get more, and suggests words to look for.
    pub fn advice(&self) -> Redacted {
        let terms = Redacted::join(texts::suggested_terms(&self.kept.text, MOST_TERMS), ", ");
        safe!(
            "Searchable terms: {}\nFor more, call `search` with queries and source \"{}\".",
            terms.one_line(700),
            self.label
        )
    }
}

pub fn kilobytes(bytes: usize) -> Redacted {
    let tenths = (bytes * 10 + 512) / 1024;
    safe!("{}.{}KB", tenths / 10, tenths % 10)
}

/// Cuts a text to about `bytes`, three fifths from its start and two from its end, at line ends
/// where there are any.
pub fn ends_of(text: &Redacted, bytes: usize) -> Redacted {
    if text.len() <= bytes {
        return text.clone();
    }
    let head = &text[..text.floor_char_boundary(bytes * 3 / 5)];
    let tail = &text[text.ceil_char_boundary(text.len() - bytes * 2 / 5)..];
    let head = head.rsplit_once('\n').map_or(head, |(lines, _)| lines);
    let tail = (tail.trim_end().split_once('\n')).map_or(tail, |(_, lines)| lines);
    let left_out = kilobytes(text.len() - head.len() - tail.len());
    safe!(
        "{}\n[… {} truncated …]\n{}",
        text.part(head),
        left_out,
        text.part(tail)
    )
}
