//! `cb show`.

use std::ops::RangeInclusive;
use std::process::ExitCode;

use serde_json::{Value, json};

use super::console::Console;
use super::sessions::Listed;
use super::{Invocation, checkpoint};
use crate::error::Result;
use crate::event::Payload;
use crate::history::view::{self, Entry};
use crate::history::{History, Log, Scope, title_of};
use crate::redact::Redacted;
use crate::safe;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The session's id, or a unique start of it
    id: String,
    /// Print these events in full: `12`, `12..20`, or `12..`
    #[arg(long, value_name = "N[..M]")]
    events: Option<String>,
}

impl Args {
    pub fn run(self, invocation: &Invocation) -> Result<ExitCode> {
        let range = self.events.as_deref().map(view::parse_range).transpose()?;
        let history = History::open(&invocation.context)?;
        let log = history.read(&history.find(&self.id, Scope::Everywhere)?)?;
        history.warn_of_gaps(log.session())?;
        match range {
            Some(range) => print_events(&log, range, &invocation.console)?,
            None => print_session(&history, &log, &invocation.console)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn print_events(log: &Log<'_>, range: RangeInclusive<u64>, console: &Console) -> Result<()> {
    log.event(*range.start())?;
    let entries = log
        .events(*range.start())
        .zip(range)
        .map(|(event, _)| Entry::if_live(log, &event?));
    if console.json {
        return console.print_array(entries.map(|entry| Ok(log.redactor().compact_json(&entry?))));
    }
    console.stream(|output| {
        entries.into_iter().try_for_each(|entry| {
            entry?.pieces().iter().try_for_each(|piece| output(piece))?;
            output("\n")
        })
    })
}

fn print_session(history: &History<'_>, log: &Log<'_>, console: &Console) -> Result<()> {
    let (session, redactor) = (log.session(), log.redactor());
    let links = history.links(session)?;
    let mut checkpoints = Vec::new();
    for event in log.live_events(1) {
        let event = event?;
        if matches!(event.payload, Payload::Checkpoint(_)) {
            checkpoints.push(event);
        }
    }
    let link = |(agent, id): &(String, String)| json!({"agent": agent, "external_session_id": id});
    let report = json!({
        "session": Listed::from(session),
        "project": {"id": session.project, "root": session.project, "worktree": session.worktree},
        "external_links": links.iter().map(link).collect::<Value>(),
        "checkpoints": checkpoints.iter().map(|event| checkpoint::describe(log, event)).collect::<Value>(),
        "event_count": session.event_count,
    });
    console.report(redactor, &report, || {
        let mut text = Redacted::default();
        let mut field = |name: &'static str, value: Redacted| {
            if !value.is_empty() {
                text.push_line(safe!("{}: {}", name, value));
            }
        };
        field("Bridge session", redactor.text(&session.id));
        field("Title", redactor.text(&session.title));
        field(
            "Folder",
            session
                .cwd
                .as_deref()
                .map(|cwd| redactor.path(cwd))
                .unwrap_or_default(),
        );
        field(
            "Branch",
            redactor.text(session.branch.as_deref().unwrap_or_default()),
        );
        field("Started", view::minute(session.created_at));
        field("Updated", view::minute(session.updated_at));
        field("Status", session.status.name().into());
        field(
            "Last turn",
            session.ending.map_or("", |ending| ending.label()).into(),
        );
        field("Events", safe!("{}", session.event_count));
        links
            .iter()
            .for_each(|(agent, id)| field(title_of(agent), redactor.text(id)));
        for event in &checkpoints {
            let note = view::text(&event.payload, redactor).one_line(100);
            field(
                "Checkpoint",
                safe!("#{} {} {}", event.number, view::minute(event.time), note),
            );
        }
        text
    })
}
