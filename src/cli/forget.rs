//! `cb forget`.

use std::process::ExitCode;

use jiff::Span;
use jiff::tz::TimeZone;
use serde_json::json;

use super::Invocation;
use crate::error::{Error, Result};
use crate::find;
use crate::history::{History, NOTES, Scope, Session, Status, view};
use crate::safe;

const NAMED: usize = 10;

#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("which").required(true).args(["id", "older_than"]))]
pub struct Args {
    /// The session's id, or a unique start of it
    id: Option<String>,
    /// Forget this project's sessions that were last active longer ago than this, such as `30d`
    #[arg(long, value_name = "AGE", value_parser = parse_age)]
    older_than: Option<Span>,
    /// With --older-than, every project's
    #[arg(long, requires = "older_than")]
    all: bool,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

fn parse_age(text: &str) -> Result<Span, &'static str> {
    let span = text.parse::<Span>().ok().filter(|span| !span.is_negative());
    span.ok_or("write a number with a unit, such as 12h, 30d, 6w or 3mo")
}

impl Args {
    pub fn run(self, invocation: &Invocation) -> Result<ExitCode> {
        let Invocation { context, console } = invocation;
        let history = History::open(context)?;
        let sessions = self.choose(&history)?;
        let redactor = context.redactor();
        if !sessions.is_empty() {
            if !self.yes {
                for session in sessions.iter().take(NAMED) {
                    console.say(&safe!(
                        "  {}  {}",
                        redactor.text(&session.id),
                        redactor.text(&session.title)
                    ));
                }
                console.confirm(&safe!(
                    "Erase {} from cb for good?",
                    view::counted(sessions.len(), "session", "sessions")
                ))?;
            }
            let purge =
                || (sessions.iter()).try_for_each(|session| find::purge(context, &session.id));
            // First, because a session that has left the store cannot be named again after a kill.
            purge()?;
            let erased = history.forget(&sessions);
            // And again, in case a search indexed it meanwhile.
            purge().and(erased)?;
        }
        let ids: Vec<&str> = sessions.iter().map(|session| &*session.id).collect();
        console.report(&redactor, &json!({ "forgotten": ids }), || {
            match ids.len() {
                0 => "No session is that old.".into(),
                count => safe!(
                    "Forgot {}. The agents' own files are unchanged, and will not be read again.",
                    view::counted(count, "session", "sessions")
                ),
            }
        })?;
        Ok(ExitCode::SUCCESS)
    }

    fn choose(&self, history: &History<'_>) -> Result<Vec<Session>> {
        let Some(age) = self.older_than else {
            let session =
                history.find(self.id.as_deref().unwrap_or_default(), Scope::Everywhere)?;
            history.check_forgettable(&session)?;
            return Ok(vec![session]);
        };
        let now = history.context().env.now().to_zoned_datetime(TimeZone::UTC);
        let cutoff = now
            .checked_sub(age)
            .map_err(|_| Error::new("that age is too great", "give a smaller one"))?
            .timestamp();
        let mut sessions = history.sessions(
            if self.all {
                Scope::Everywhere
            } else {
                Scope::Project
            },
            None,
        )?;
        // Notes live in their own files, from which they would be read again.
        sessions.retain(|session| {
            session.updated_at < cutoff
                && session.agent != NOTES
                && session.status != Status::Active
        });
        Ok(sessions)
    }
}
