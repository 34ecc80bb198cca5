//! Histories of one JSON record a line: reading on from a cursor, or only the two ends.

mod lines;

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

pub use self::lines::repair;
use self::lines::{Line, Lines};
use super::{Extent, Sink, Skipped, Source};
use crate::error::{IoContext, Result};

const READ_BUFFER: usize = 256 * 1024;
const GLANCE_BUFFER: usize = 8 * 1024;
/// How far a listing looks into either end of a file.
const GLANCE_LIMIT: u64 = 64 << 20;
/// How many bytes before a position must be unchanged for it to be trusted.
const CHECKED_BYTES: u64 = 256;

/// One agent's records. The value is what must be remembered between two readings.
pub trait Format: Default + Serialize + DeserializeOwned {
    /// Translates one line. An error counts the line as damaged, and reading goes on.
    fn record(&mut self, line: &str, sink: &mut dyn Sink) -> serde_json::Result<()>;
}

/// How far a file was read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    offset: u64,
    check: u64,
}

impl Position {
    /// Tells whether the file still reads as it did, up to here.
    pub fn holds_in(&self, path: &Path) -> bool {
        let check = File::open(path).and_then(|mut file| check_before(&mut file, self.offset));
        self.offset == 0 || check.is_ok_and(|check| check == self.check)
    }
}

fn check_before(file: &mut File, offset: u64) -> io::Result<u64> {
    let mut bytes = vec![0; offset.min(CHECKED_BYTES) as usize];
    file.seek(SeekFrom::Start(offset - bytes.len() as u64))?;
    file.read_exact(&mut bytes)?;
    Ok(xxh3_64(&bytes))
}

/// Reads a source whose files are each a whole copy of the thread.
pub fn read<F: Format>(source: &Source, extent: Extent<'_>, sink: &mut dyn Sink) -> Result<String> {
    let Extent::After(cursor) = extent else {
        for path in &source.paths {
            read_ends(path, &mut F::default(), sink)?;
        }
        return Ok(String::new());
    };
    let mut known: Vec<(Position, F)> = serde_json::from_str(cursor).unwrap_or_default();
    known.resize_with(source.paths.len(), Default::default);
    for (path, (position, format)) in source.paths.iter().zip(&mut known) {
        if !position.holds_in(path) {
            (*position, *format) = Default::default();
        }
        *position = read_after(path, *position, format, sink)?;
    }
    Ok(serde_json::to_string(&known).unwrap_or_default())
}

/// Reads every complete line after a position that [holds](Position::holds_in).
pub fn read_after(
    path: &Path,
    from: Position,
    format: &mut impl Format,
    sink: &mut dyn Sink,
) -> Result<Position> {
    let mut read = || {
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(from.offset))?;
        let offset = from.offset + feed(&file, READ_BUFFER, format, sink)?;
        Ok(Position {
            offset,
            check: check_before(&mut file, offset)?,
        })
    };
    read().or_cannot("read", path)
}

/// Reads a stream that cannot be resumed, such as a compressed file.
pub fn read_stream(
    stream: impl Read,
    format: &mut impl Format,
    sink: &mut dyn Sink,
) -> io::Result<()> {
    feed(stream, READ_BUFFER, format, sink).map(drop)
}

/// Reads a file's start until the sink has enough, then ever more of its end until it has enough.
pub fn read_ends(path: &Path, format: &mut impl Format, sink: &mut dyn Sink) -> Result<()> {
    let mut read = || {
        let mut file = File::open(path)?;
        let length = file.metadata()?.len();
        let head = feed((&file).take(GLANCE_LIMIT), GLANCE_BUFFER, format, sink)?;
        let mut window = GLANCE_BUFFER as u64;
        loop {
            let start = length.saturating_sub(window).max(head);
            sink.skip_to_end();
            file.seek(SeekFrom::Start(start))?;
            let mut lines = Lines::new(&file, GLANCE_BUFFER);
            if start > head {
                lines.next()?;
            }
            translate_all(lines, format, sink)?;
            if start == head || window >= GLANCE_LIMIT || !sink.wants_more() {
                return Ok(());
            }
            window *= 4;
        }
    };
    read().or_cannot("read", path)
}

/// Reads a stream to its end, whether or not the sink has enough.
pub fn read_rest(
    stream: impl Read,
    format: &mut impl Format,
    sink: &mut dyn Sink,
) -> io::Result<()> {
    translate_all(Lines::new(stream, READ_BUFFER), format, sink)
}

fn translate_all(
    mut lines: Lines<impl Read>,
    format: &mut impl Format,
    sink: &mut dyn Sink,
) -> io::Result<()> {
    while let Some(line) = lines.next()? {
        translate(line, format, sink);
    }
    Ok(())
}

/// Returns the number of bytes in the lines that were read.
fn feed(
    stream: impl Read,
    buffer: usize,
    format: &mut impl Format,
    sink: &mut dyn Sink,
) -> io::Result<u64> {
    let mut lines = Lines::new(stream, buffer);
    while sink.wants_more() {
        let Some(line) = lines.next()? else { break };
        translate(line, format, sink);
    }
    Ok(lines.consumed())
}

fn translate(line: Line<'_>, format: &mut impl Format, sink: &mut dyn Sink) {
    let is_sound = match line {
        Line::Text(bytes) => {
            let text = repair(bytes);
            // A crash can leave zeros where the next record then starts.
            let text = text.trim_matches(['\u{feff}', '\0', '\r', ' ', '\t']);
            text.is_empty() || format.record(text, sink).is_ok()
        }
        Line::TooLong => false,
    };
    if !is_sound {
        sink.skipped(Skipped::Damaged);
    }
}
