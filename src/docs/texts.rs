//! Text with no file behind it, such as a fetched page or a command's output. It is kept in the
//! store, masked, for one project.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use rusqlite::{OptionalExtension, params};

use super::{Passage, added};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::redact::{Redacted, Redactor};
use crate::search::analyse::{self, Role, Style};
use crate::search::chunk::{self, Format};
use crate::store::Store;

const SIZE_LIMIT: usize = 128 << 20;

#[derive(Debug, Clone, Copy)]
pub struct Text<'a> {
    pub label: &'a str,
    pub content: &'a str,
    pub format: Format,
    pub lifetime: Lifetime,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lifetime {
    Day,
    UntilReplaced,
}

#[derive(Debug)]
pub struct Kept {
    /// The label as it is stored, which is masked too.
    pub label: String,
    pub text: Redacted,
    pub sections: Vec<Section>,
}

#[derive(Debug)]
pub struct Section {
    pub title: Redacted,
    pub bytes: usize,
    pub has_code: bool,
}

/// Masks a text and stores it, in place of whatever had its label. The next search indexes it.
pub fn keep(context: &Context, text: Text<'_>) -> Result<Kept> {
    if text.content.len() > SIZE_LIMIT {
        let message = format!("the text is larger than the limit of {SIZE_LIMIT} bytes");
        return Err(Error::new(message, "index a part of it"));
    }
    let (label, redactor) = (
        added::checked_label(context, text.label)?,
        context.redactor(),
    );
    let masked = redactor.text(&chunk::with_plain_letters(text.content));
    let chunks = chunk::split(&masked, text.format);
    let titled = |chunk: &chunk::Chunk| Section {
        title: redactor.text(&chunk.title()),
        bytes: chunk.range.len(),
        has_code: chunk.has_code,
    };
    let sections: Vec<Section> = chunks.iter().map(titled).collect();
    let expires_at = (text.lifetime == Lifetime::Day)
        .then(|| context.env.now() + SignedDuration::from_hours(24));
    context.open_store()?.write(|database| {
        let key = added::replace(
            context,
            database,
            &label,
            None,
            chunks.len() as u32,
            expires_at,
        )?;
        let mut insert = database.prepare("INSERT INTO text_chunks VALUES (?, ?, ?, ?, ?, ?)")?;
        let (mut line, mut counted) = (1, 0);
        for (number, (chunk, section)) in (0_u32..).zip(chunks.iter().zip(&sections)) {
            line += chunk::line_at(&masked[counted..], chunk.range.start - counted) as u32 - 1;
            counted = chunk.range.start;
            let text = &masked[chunk.range.clone()];
            insert.execute(params![
                key,
                number,
                &*chunk.heading,
                &*section.title,
                line,
                text
            ])?;
        }
        Ok(())
    })?;
    Ok(Kept {
        label,
        text: masked,
        sections,
    })
}

/// Gives each chunk of a text from number `first` on, with its number and heading.
pub fn chunks(
    store: &Store,
    key: i64,
    first: u32,
    mut each: impl FnMut(u32, &str, &str) -> Result<()>,
) -> Result<()> {
    let mut select = store.prepare_cached(
        "SELECT number, heading, text FROM text_chunks WHERE addition = ? AND number >= ? ORDER BY number",
    )?;
    let mut rows = select.query(params![key, first])?;
    while let Some(row) = rows.next()? {
        each(
            row.get(0)?,
            &row.get::<_, String>(1)?,
            &row.get::<_, String>(2)?,
        )?;
    }
    Ok(())
}

/// Returns one chunk, unless the text has just been replaced.
pub fn passage(
    store: &Store,
    key: i64,
    number: u32,
    redactor: &Redactor,
) -> Result<Option<Passage>> {
    let mut select = store.prepare_cached(
        "SELECT title, text, line FROM text_chunks WHERE addition = ? AND number = ?",
    )?;
    let passage = select.query_row(params![key, number], |row| {
        Ok(Passage {
            title: redactor.text(&row.get::<_, String>(0)?),
            text: redactor.text(&row.get::<_, String>(1)?),
            line: row.get::<_, u32>(2)? as usize,
        })
    });
    Ok(passage.optional()?)
}

/// Suggests words to search a text for: those that mark some of its stretches, but not most.
pub fn suggested_terms(text: &Redacted, most: usize) -> Vec<Redacted> {
    /// Of a long text, this many stretches are read, evenly spread.
    const SAMPLE: usize = 400;
    let chunks = chunk::split(text, Format::Plain);
    let sample: Vec<_> = chunks
        .iter()
        .step_by(chunks.len().div_ceil(SAMPLE).max(1))
        .collect();
    // For each word: the stretches that have it, and the last of them.
    let mut words: BTreeMap<&str, (usize, Option<usize>)> = BTreeMap::new();
    for (number, chunk) in sample.iter().enumerate() {
        let stretch = &text[chunk.range.clone()];
        analyse::terms(stretch, Style::Bulk, |term| {
            let word = &stretch[term.span];
            let is_wordy = (4..=40).contains(&word.len())
                && word.bytes().filter(u8::is_ascii_digit).count() <= 2;
            if term.role == Role::Word && is_wordy && word != "REDACTED" {
                let (count, last) = words.entry(word).or_default();
                *count += usize::from(last.replace(number) != Some(number));
            }
        });
    }
    let mut words: Vec<_> = words.into_iter().collect();
    words.sort_by_key(|&(word, (count, _))| {
        let is_everywhere = 2 * count > sample.len();
        (is_everywhere, std::cmp::Reverse((count.min(3), word.len())))
    });
    words
        .into_iter()
        .take(most)
        .map(|(word, _)| text.part(word))
        .collect()
}
