//! Takes sessions through OpenCode's documented commands, for when its database is not read.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use tempfile::NamedTempFile;

use super::{AGENT, history};
use crate::agents::{Enters, Extent, Reader, Sink, Source, launch};
use crate::context::Context;
use crate::error::{Error, IoContext, Result};
use crate::process::{self, Ending, Limits};

const LIMITS: Limits = Limits {
    time: Duration::from_secs(120),
    bytes: 1 << 20,
};

/// Reads the file of an export. Its cursor says which kind was read last.
pub struct Export {
    pub cursor: &'static str,
}

pub static FULL: Export = Export {
    cursor: "full export",
};
pub static SANITIZED: Export = Export {
    cursor: "sanitized export",
};

impl Export {
    /// Runs `opencode export`. The source is valid while the file lives.
    pub fn run(&self, context: &Context, id: &str) -> Result<(Source, NamedTempFile)> {
        if id.starts_with('-') {
            return Err(Error::new(
                format!("`{id}` is no session id"),
                "run `cb import opencode` to list them",
            ));
        }
        let arguments: Vec<&str> = ["export", id]
            .into_iter()
            .chain((self.cursor == SANITIZED.cursor).then_some("--sanitize"))
            .collect();
        let file = output_of(context, &arguments)?;
        let stamp = crate::fs::stamp(&file.as_file().metadata().or_cannot("read", file.path())?);
        Ok((
            Source {
                id: id.into(),
                paths: vec![file.path().into()],
                stamp,
            },
            file,
        ))
    }
}

impl Reader for Export {
    fn discover(&self, _context: &Context, _enters: Enters<'_>) -> Vec<Source> {
        Vec::new()
    }

    fn read(&self, source: &Source, _extent: Extent<'_>, sink: &mut dyn Sink) -> Result<String> {
        for path in &source.paths {
            history::read_export(File::open(path).or_cannot("read", path)?, sink)?;
        }
        Ok(self.cursor.into())
    }
}

#[derive(Debug, Deserialize)]
pub struct Listed {
    pub id: String,
    #[serde(default)]
    pub title: String,
    pub directory: Option<PathBuf>,
    #[serde(default, alias = "updatedAt")]
    updated: Value,
}

impl Listed {
    pub fn updated_at(&self) -> Option<Timestamp> {
        history::time_in(&self.updated)
    }
}

/// Runs `opencode session list`.
pub fn list(context: &Context) -> Result<Vec<Listed>> {
    let file = output_of(context, &["session", "list", "--format", "json"])?;
    let json = crate::fs::read_text(file.path(), 64 << 20).or_cannot("read", file.path())?;
    // With no session, it prints nothing.
    serde_json::from_str(if json.trim().is_empty() { "[]" } else { &json }).map_err(|error| {
        Error::new(
            format!("cannot read OpenCode's list of sessions: {error}"),
            "name the session with --session",
        )
    })
}

/// OpenCode cuts its output short when it writes to a pipe, so it gets a private file.
fn output_of(context: &Context, arguments: &[&str]) -> Result<NamedTempFile> {
    let program = launch::executable(context, &AGENT).ok_or_else(|| {
        Error::new(
            "OpenCode is not installed",
            "install it, or set agents.opencode.executable",
        )
    })?;
    let folder: &Path = context.data_dir()?;
    let file = tempfile::Builder::new()
        .prefix(".cb-")
        .tempfile_in(folder)
        .or_cannot("write to", folder)?;
    let mut command = process::command(&context.env, &program);
    command.args(arguments);
    let captured = file
        .reopen()
        .and_then(|output| process::capture_to(command, output, LIMITS))
        .or_cannot("run", &program)?;
    let reason = match captured.ending {
        Ending::Exited(0) => return Ok(file),
        Ending::TimedOut => format!("no answer in {} s", LIMITS.time.as_secs()),
        _ => String::from_utf8_lossy(&captured.stderr).trim().to_owned(),
    };
    let line = format!("opencode {}", arguments.join(" "));
    Err(Error::new(
        format!("`{line}` failed: {reason}"),
        format!("run `{line}` yourself to see why"),
    ))
}
