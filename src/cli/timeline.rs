//! `cb timeline`.

use std::process::ExitCode;

use super::Invocation;
use crate::error::Result;
use crate::event::Event;
use crate::export;
use crate::history::exchange::wire::{self, Form};
use crate::history::view::{self, Entry};
use crate::history::{History, Scope};
use crate::redact::{Level, Redactor};
use crate::safe;

const LINE_LENGTH: usize = 300;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The session's id, or a unique start of it
    id: String,
    /// Show secrets instead of masking them
    #[arg(long)]
    include_sensitive: bool,
}

impl Args {
    pub fn run(self, Invocation { context, console }: &Invocation) -> Result<ExitCode> {
        let history = History::open(context)?;
        let log = history.read(&history.find(&self.id, Scope::Everywhere)?)?;
        history.warn_of_gaps(log.session())?;
        let unmasked = Redactor::new(Level::Off, Vec::new());
        let redactor = if self.include_sensitive {
            &unmasked
        } else {
            log.redactor()
        };
        if console.json {
            let json = |event: Event| match self.include_sensitive {
                true => wire::raw(&log, &event),
                false => wire::masked(&log, &event, Form::Masked(redactor))
                    .map(|json| json.into_string()),
            };
            console.print_raw_array(log.events(1).map(|event| json(event?)))?;
            return Ok(ExitCode::SUCCESS);
        }
        console.stream(|output| {
            export::in_time(&log)?.try_for_each(|event| {
                let entry = Entry::without_body(&event?, redactor);
                let whose = if entry.is_subagent { " subagent" } else { "" };
                let void = if log.is_live(entry.number) {
                    ""
                } else {
                    " (rewound or replaced)"
                };
                let text = entry.text.one_line(LINE_LENGTH);
                output(&safe!(
                    "#{}  {}  {}{}  {}{}: {}\n",
                    entry.number,
                    view::minute(entry.time),
                    entry.agent,
                    whose,
                    entry.label,
                    void,
                    text
                ))
            })
        })?;
        Ok(ExitCode::SUCCESS)
    }
}
