//! `cb checkpoint`.

use std::process::ExitCode;

use serde_json::{Value, json};

use super::Invocation;
use crate::error::Result;
use crate::event::{Checkpoint, Event, Payload};
use crate::history::{History, Log, Scope};
use crate::safe;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Where the work stands
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    note: Option<String>,
    /// Something that was decided; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    decision: Vec<String>,
    /// Something that is taken to be true; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    assumption: Vec<String>,
    /// What to do next; later ones become open tasks
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    next: Vec<String>,
    /// The session [default: the latest]
    #[arg(long, value_name = "ID")]
    session: Option<String>,
}

impl Args {
    pub fn run(self, Invocation { context, console }: &Invocation) -> Result<ExitCode> {
        let history = History::open(context)?;
        let session = self.session.as_ref().map_or_else(
            || history.latest(None),
            |name| history.find(name, Scope::Everywhere),
        )?;
        let decisions = self.decision.into_iter().map(|decision| Payload::Decision {
            decision,
            rationale: None,
        });
        let assumptions = self
            .assumption
            .into_iter()
            .map(|assumption| Payload::Assumption { assumption });
        let mut next = self.next.into_iter();
        let checkpoint = Checkpoint {
            note: self.note,
            recommended_next_action: next.next(),
            pending_tasks: next.collect(),
            ..Checkpoint::default()
        };
        let project = crate::handoff::Place::of(context, &session).project;
        let number = history.checkpoint(
            &session,
            &project,
            decisions.chain(assumptions).collect(),
            checkpoint,
        )?;
        let log = history.log(&session)?;
        console.report(log.redactor(), &describe(&log, &log.event(number)?), || {
            safe!(
                "Checkpoint: #{}\nBridge session: {}",
                number,
                log.redactor().text(&session.id)
            )
        })?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Describes a checkpoint's event in `--json` output.
pub fn describe(log: &Log<'_>, event: &Event) -> Value {
    let note = match &event.payload {
        Payload::Checkpoint(checkpoint) => checkpoint.note.as_deref(),
        _ => None,
    };
    json!({"id": log.event_id(event.number), "bridge_session_id": log.session().id, "note": note, "created_at": event.time, "event_sequence": event.number})
}
