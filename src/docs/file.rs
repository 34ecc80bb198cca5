//! Reads a document's file: decoded, masked and cut, with its line numbers kept.

use std::borrow::Cow;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use jiff::civil::Date;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::Passage;
use crate::error::{IoContext, Result};
use crate::fs;
use crate::redact::{Redacted, Redactor};
use crate::search::chunk::{self, Chunk, Fences, Format};

const SIZE_LIMIT: u64 = 64 << 20;
/// File times advance in steps of up to this long, so two saves within one look alike.
const CLOCK_STEP: Duration = Duration::from_millis(10);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Treatment {
    pub strips_front_matter: bool,
    pub prefixes_dates: bool,
}

#[derive(Debug)]
pub struct File {
    pub path: PathBuf,
    /// Differs whenever the file's chunks or terms would.
    pub version: u64,
    /// Its path inside its source.
    pub(super) name: String,
    modified: Option<SystemTime>,
    treatment: Treatment,
}

/// A file's masked text and its chunks.
pub struct Prepared {
    name: Redacted,
    text: Redacted,
    pub(super) chunks: Vec<Chunk>,
}

impl Prepared {
    pub fn digest(&self) -> u64 {
        xxh3_64(self.text.as_bytes())
    }

    /// Lists each chunk's heading, which starts with the file's name, and its text.
    pub fn chunks(&self) -> impl Iterator<Item = (String, &str)> {
        (self.chunks.iter()).map(|chunk| {
            (
                format!("{} {}", self.name, chunk.heading),
                &self.text[chunk.range.clone()],
            )
        })
    }
}

impl File {
    pub(super) fn new(
        path: PathBuf,
        name: String,
        metadata: &Metadata,
        treatment: Treatment,
    ) -> Self {
        let options =
            2 * u64::from(treatment.strips_front_matter) + u64::from(treatment.prefixes_dates);
        Self {
            version: xxh3_64_with_seed(name.as_bytes(), fs::stamp(metadata) ^ options),
            modified: metadata.modified().ok(),
            path,
            name,
            treatment,
        }
    }

    /// Reads the file for indexing.
    pub fn prepare(&self, redactor: &Redactor) -> Result<Prepared> {
        // Once the step has passed, any later save changes the file's stamp.
        if let Some(age) = self.modified.and_then(|time| time.elapsed().ok()) {
            std::thread::sleep(CLOCK_STEP.saturating_sub(age));
        }
        let text = redactor.text(&self.read()?);
        let chunks = self.cut(&text);
        let name = redactor.text(
            self.name
                .rsplit_once('.')
                .map_or(&self.name, |(stem, _)| stem),
        );
        Ok(Prepared { name, text, chunks })
    }

    /// Returns one chunk, unless the file has just changed so that it has none by that number.
    ///
    /// A file that still has the [`Prepared::digest`] of its masked text holds no secret, so it
    /// need not be masked whole again.
    pub fn passage(
        &self,
        number: usize,
        digest: Option<u64>,
        redactor: &Redactor,
    ) -> Option<Passage> {
        let raw = self.read().ok()?;
        let masked = (digest != Some(xxh3_64(raw.as_bytes()))).then(|| redactor.text(&raw));
        let whole = masked.as_deref().unwrap_or(&raw);
        let chunk = self.cut(whole).into_iter().nth(number)?;
        let text = redactor.text(&whole[chunk.range.clone()]);
        let mut line = chunk::line_at(whole, chunk.range.start);
        // A mask may stand for several lines.
        let lost =
            chunk::line_at(&raw, raw.len()).saturating_sub(chunk::line_at(whole, whole.len()));
        if lost > 0 {
            let start = text.split(['[', '\n']).next().unwrap_or_default();
            let mut later = raw.lines().skip(line - 1).take(lost + 1);
            line += later
                .position(|raw| raw.starts_with(start) && !raw.is_empty())
                .unwrap_or(0);
        }
        Some(Passage {
            title: redactor.text(&chunk.title()),
            text,
            line,
        })
    }

    fn cut(&self, text: &str) -> Vec<Chunk> {
        let extension = self.path.extension().unwrap_or_default();
        let format = match extension.to_ascii_lowercase().to_str() {
            Some("json") => Format::Json,
            Some("log") => Format::Plain,
            _ => Format::Markdown,
        };
        let mut chunks = chunk::split(text, format);
        // Site generators show this title in place of a first heading.
        if let Some(title) = chunk::front_matter_title(text) {
            for chunk in chunks
                .iter_mut()
                .filter(|it| !it.heading.starts_with(title))
            {
                chunk.heading = format!("{title} > {}", chunk.heading)
                    .trim_suffix(" > ")
                    .into();
            }
        }
        chunks
    }

    /// Reads the text. What a treatment removes leaves blank lines, so that citations stay right.
    fn read(&self) -> Result<String> {
        let mut text = fs::read_text(&self.path, SIZE_LIMIT).or_cannot("read", &self.path)?;
        if text.contains('\r') {
            text = text.replace("\r\n", "\n").replace('\r', "\n");
        }
        if let Cow::Owned(plain) = chunk::with_plain_letters(&text) {
            text = plain;
        }
        if self.treatment.strips_front_matter {
            let end = chunk::front_matter_length(&text);
            text.replace_range(..end, &"\n".repeat(chunk::line_at(&text, end) - 1));
        }
        let stem = self.path.file_stem().and_then(|stem| stem.to_str());
        match stem.filter(|stem| self.treatment.prefixes_dates && is_date(stem)) {
            Some(date) => Ok(with_dates(&text, date)),
            None => Ok(text),
        }
    }
}

pub(super) fn is_markdown(path: &Path) -> bool {
    let is = |extension| {
        path.extension()
            .is_some_and(|own| own.eq_ignore_ascii_case(extension))
    };
    ["md", "markdown", "mdx"].into_iter().any(is)
}

fn is_date(text: &str) -> bool {
    text.len() == "YYYY-MM-DD".len() && text.parse::<Date>().is_ok()
}

fn with_dates(text: &str, date: &str) -> String {
    let mut fences = Fences::default();
    let mut dated = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let is_code = fences.is_code(line);
        match line.strip_prefix("## ").filter(|_| !is_code) {
            Some(topic) if is_date(topic.trim()) => dated.push('\n'),
            Some(topic) => dated.extend(["## [", date, "] ", topic.trim_start_matches(' ')]),
            None => dated.push_str(line),
        }
    }
    dated
}
