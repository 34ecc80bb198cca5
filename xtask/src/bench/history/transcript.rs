//! What the writers of each agent's format share.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::text::Text;

/// One thing that happens in a session.
pub enum Step<'a> {
    Ask(&'a str),
    /// The user types while the agent works.
    Interject(&'a str),
    Think(&'a str),
    Say(&'a str),
    Shell {
        command: &'a str,
        exit_code: i32,
        output: &'a str,
    },
    Read {
        path: &'a str,
        content: &'a str,
    },
    Edit {
        path: &'a str,
        old: &'a str,
        new: &'a str,
    },
    Task(&'a str),
    Delegate {
        task: &'a str,
        finding: &'a str,
    },
    /// The agent's last words in a turn.
    Finish(&'a str),
    /// Takes back the last turn.
    Rewind,
    Compact(&'a str),
    RateLimit,
}

impl Step<'_> {
    /// Returns the bytes of text that a complete history has to keep.
    pub fn text_bytes(&self) -> u64 {
        let bytes = match *self {
            Self::Ask(text)
            | Self::Interject(text)
            | Self::Say(text)
            | Self::Task(text)
            | Self::Finish(text)
            | Self::Compact(text) => text.len(),
            Self::Shell {
                command: one,
                output: other,
                ..
            }
            | Self::Read {
                path: one,
                content: other,
            }
            | Self::Edit {
                old: one,
                new: other,
                ..
            }
            | Self::Delegate {
                task: one,
                finding: other,
            } => one.len() + other.len(),
            Self::Think(_) | Self::Rewind | Self::RateLimit => 0,
        };
        bytes as u64
    }
}

pub trait Transcript {
    fn write(&mut self, step: Step) -> Result<()>;
    fn file(&mut self) -> &mut Jsonl;
}

/// A file of records, with its own clock and source of ids.
pub struct Jsonl {
    out: BufWriter<File>,
    pub bytes: u64,
    pub time: Timestamp,
    pub ids: Text,
}

impl Jsonl {
    pub fn append_to(path: &Path, time: Timestamp) -> Result<Self> {
        std::fs::create_dir_all(path.parent().context("no folder")?)?;
        let file = File::options().create(true).append(true).open(path)?;
        let bytes = file.metadata()?.len();
        Ok(Self {
            out: BufWriter::with_capacity(1 << 16, file),
            bytes,
            time,
            ids: Text::new(time.as_second() as u64),
        })
    }

    /// Advances the clock, and writes it as the agents do.
    pub fn tick(&mut self) -> String {
        self.time += SignedDuration::from_millis(700);
        format!("{:.3}", self.time)
    }

    pub fn write(&mut self, record: &Value) -> Result<()> {
        let mut line = serde_json::to_vec(record)?;
        line.push(b'\n');
        self.bytes += line.len() as u64;
        Ok(self.out.write_all(&line)?)
    }

    /// Dates the file by its last record.
    pub fn close(&mut self) -> Result<()> {
        self.out.flush()?;
        let since_epoch = std::time::Duration::from_millis(self.time.as_millisecond().try_into()?);
        Ok(self
            .out
            .get_ref()
            .set_modified(std::time::UNIX_EPOCH + since_epoch)?)
    }
}

pub fn merged(mut object: Value, more: Value) -> Value {
    if let (Some(object), Value::Object(more)) = (object.as_object_mut(), more) {
        object.extend(more);
    }
    object
}
