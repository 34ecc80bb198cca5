//! `cb diff`.

use std::process::ExitCode;

use serde_json::json;

use super::Invocation;
use crate::error::{Error, Result};
use crate::event::Payload;
use crate::history::{History, Scope};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The session's id, or a unique start of it
    id: String,
}

impl Args {
    pub fn run(self, Invocation { context, console }: &Invocation) -> Result<ExitCode> {
        let history = History::open(context)?;
        let log = history.read(&history.find(&self.id, Scope::Everywhere)?)?;
        let id = &log.session().id;
        let mut latest = None;
        for event in log.live_events(1) {
            let event = event?;
            if let Payload::GitDiff { truncated } = event.payload {
                latest = Some((event, truncated));
            }
        }
        let (event, truncated) = latest.ok_or_else(|| {
            Error::new(
                format!("no diff was captured in session {id}"),
                "`cb checkpoint` captures one, as does every launch, if tracked files have changed",
            )
        })?;
        if truncated {
            context.warn("the diff was cut at 2 MiB");
        }
        let diff = log.body(&event)?;
        let report = json!({"session_id": id, "diff": diff, "truncated": truncated});
        console.report(log.redactor(), &report, || log.redactor().text(&diff))?;
        Ok(ExitCode::SUCCESS)
    }
}
