//! `changelog.jsonl`: one line for each write, by any repo.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize, Serializer};
use xxhash_rust::xxh3::xxh3_64;

use super::folder::domain_and_component;
use super::registry::Ecosystem;
use super::{Here, json};
use crate::error::{IoContext, Result};
use crate::fs::{self, Audience};
use crate::platform;

pub const CONTEXT: &str = "context";
pub const CONTRACT: &str = "contract";
pub const MANIFEST: &str = "manifest";

const LINE_LIMIT: u64 = 1 << 20;

/// One write: a line of the log, or an edit that was found by comparing files.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change<Text = String> {
    #[serde(serialize_with = "with_milliseconds")]
    pub timestamp: Timestamp,
    pub repo: Text,
    /// `context`, `contract`, `manifest`, or a type that another program logs.
    #[serde(rename = "type")]
    pub kind: Text,
    pub domain: Text,
    pub component: Option<Text>,
    #[serde(default)]
    pub summary: Text,
}

/// Text that is copied out of a line only if it holds escapes.
#[derive(Debug, Default, Deserialize)]
pub struct Borrowed<'a>(#[serde(borrow)] pub Cow<'a, str>);

impl Change {
    pub(super) fn new(timestamp: Timestamp, repo: &str, subject: Subject, summary: String) -> Self {
        let (kind, domain, component) = subject.parts();
        Self {
            timestamp,
            repo: repo.to_owned(),
            kind: kind.to_owned(),
            domain: domain.to_owned(),
            component: component.map(str::to_owned),
            summary,
        }
    }

    /// Returns `domain` or `domain/component`.
    pub fn name(&self) -> String {
        match &self.component {
            Some(component) => format!("{}/{component}", self.domain),
            None => self.domain.clone(),
        }
    }
}

impl From<Change<Borrowed<'_>>> for Change {
    fn from(line: Change<Borrowed>) -> Self {
        Self {
            timestamp: line.timestamp,
            repo: line.repo.0.into(),
            kind: line.kind.0.into(),
            domain: line.domain.0.into(),
            component: line.component.map(|component| component.0.into()),
            summary: line.summary.0.into(),
        }
    }
}

fn with_milliseconds<S: Serializer>(time: &Timestamp, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&json::time(*time))
}

/// The file that a change is about.
#[derive(Debug, Clone, Copy)]
pub enum Subject<'a> {
    Context(&'a str),
    Contract(&'a str),
    Manifest,
}

impl<'a> Subject<'a> {
    /// Returns the type, domain and component.
    pub fn parts(self) -> (&'static str, &'a str, Option<&'a str>) {
        match self {
            Self::Context(name) => {
                let (domain, component) = domain_and_component(name);
                (CONTEXT, domain, component)
            }
            Self::Contract(name) => (CONTRACT, name, None),
            Self::Manifest => (MANIFEST, MANIFEST, None),
        }
    }
}

/// Logs a write by this repo. The file is written by now, so a failure is only a warning.
pub fn record(here: &Here, subject: Subject, summary: String) {
    let context = here.context;
    let logged = Ecosystem::locate(&context.env).and_then(|ecosystem| {
        let registry = ecosystem.registry().unwrap_or_else(|error| {
            context.warn(error.message);
            Default::default()
        });
        let name = here.identify(&registry).name;
        let change = Change::new(context.env.now(), &name, subject, summary);
        let path = ecosystem.log_file();
        fs::create_folder(path.parent().unwrap_or(&path), Audience::Owner)?;
        append(&path, &change).or_cannot("write", &path)
    });
    if let Err(error) = logged {
        context.warn(format!("the change was not logged: {error}"));
    }
}

fn append(path: &Path, change: &Change) -> io::Result<()> {
    let mut file = platform::private_files()
        .read(true)
        .append(true)
        .open(path)?;
    // A line that a crash left unfinished must not swallow this one.
    let mut last = *b"\n";
    if file.metadata()?.len() > 0 {
        file.seek(SeekFrom::End(-1))?;
        file.read_exact(&mut last)?;
    }
    let mut line = if last == *b"\n" {
        Vec::new()
    } else {
        vec![b'\n']
    };
    serde_json::to_writer(&mut line, change)?;
    line.push(b'\n');
    file.write_all(&line)
}

/// A place in the log, which notices when the log before it was cut or replaced.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    offset: u64,
    preceding: u64,
}

impl Position {
    fn start() -> Self {
        Self {
            offset: 0,
            preceding: xxh3_64(&[]),
        }
    }

    fn at(file: &mut File, offset: u64) -> io::Result<Self> {
        let length = offset.min(256);
        file.seek(SeekFrom::Start(offset - length))?;
        let mut bytes = Vec::with_capacity(length as usize);
        file.take(length).read_to_end(&mut bytes)?;
        Ok(Self {
            offset,
            preceding: xxh3_64(&bytes),
        })
    }
}

/// How a reading of the log ended.
#[derive(Debug)]
pub struct Reading {
    pub end: Position,
    pub malformed: usize,
}

/// Visits the entries after `position`. If that is not in this log, visits those later than `time`.
pub fn read(
    path: &Path,
    position: Option<Position>,
    time: Option<Timestamp>,
    mut visit: impl FnMut(Change<Borrowed>),
) -> io::Result<Reading> {
    let Some(mut file) = fs::if_exists(File::open(path))? else {
        return Ok(Reading {
            end: Position::start(),
            malformed: 0,
        });
    };
    let (mut offset, time) = match position {
        Some(position) if Position::at(&mut file, position.offset)? == position => {
            (position.offset, None)
        }
        _ => (0, time),
    };
    file.seek(SeekFrom::Start(offset))?;
    let mut lines = BufReader::with_capacity(1 << 16, &file);
    let (mut line, mut malformed) = (Vec::new(), 0);
    while (&mut lines).take(LINE_LIMIT).read_until(b'\n', &mut line)? > 0 {
        let text = simdutf8::basic::from_utf8(&line).unwrap_or("?");
        let text = text.trim_start_matches('\u{feff}').trim();
        match serde_json::from_str::<Change<Borrowed>>(text) {
            Ok(change) if time.is_none_or(|time| change.timestamp > time) => visit(change),
            Ok(_) => {}
            // Its writer may not have finished; the next reading starts with it.
            Err(_) if !line.ends_with(b"\n") && (line.len() as u64) < LINE_LIMIT => break,
            Err(_) => malformed += usize::from(!text.is_empty()),
        }
        offset += line.len() as u64;
        line.clear();
    }
    Ok(Reading {
        end: Position::at(&mut file, offset)?,
        malformed,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn change(second: i64, domain: &str) -> Change {
        let time = Timestamp::from_second(second).unwrap();
        Change::new(
            time,
            "api",
            Subject::Contract(domain),
            "a \"quoted\" line".into(),
        )
    }

    fn domains(path: &Path, from: Option<Position>, second: i64) -> (Vec<String>, Reading) {
        let mut domains = Vec::new();
        let time = Timestamp::from_second(second).ok();
        let reading = read(path, from, time, |line| domains.push(line.domain.0.into())).unwrap();
        (domains, reading)
    }

    #[test]
    fn a_position_outlasts_clock_skew_and_torn_lines_but_not_a_new_log() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log");
        append(&path, &change(50, "first")).unwrap();
        let mut file = File::options().append(true).open(&path).unwrap();
        file.write_all(br#"{"timestamp":"#).unwrap();
        let (seen, first) = domains(&path, None, 0);
        assert_eq!((seen, first.malformed), (vec!["first".to_owned()], 0));

        append(&path, &change(10, "skewed")).unwrap();
        let (seen, second) = domains(&path, Some(first.end), 60);
        assert_eq!((seen, second.malformed), (vec!["skewed".to_owned()], 1));

        std::fs::write(&path, "").unwrap();
        for (second, domain) in [(20, "old"), (70, "a"), (80, "b")] {
            append(&path, &change(second, domain)).unwrap();
        }
        assert_eq!(domains(&path, Some(second.end), 60).0, ["a", "b"]);
    }
}
