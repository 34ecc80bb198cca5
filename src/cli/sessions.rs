//! `cb sessions`.

use std::num::NonZeroUsize;
use std::process::ExitCode;

use jiff::Timestamp;
use serde::Serialize;

use super::Invocation;
use super::table::table;
use crate::error::Result;
use crate::history::{self, Ending, History, Scope, Session, Status, view};
use crate::redact::{Redacted, Redactor};
use crate::safe;

#[derive(Debug, Default, clap::Args)]
pub struct Args {
    /// List every project's sessions
    #[arg(long)]
    all: bool,
    /// Only sessions in which this agent took part, or `notes`
    #[arg(long)]
    agent: Option<String>,
    /// List at most this many
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
}

/// A session in `--json` output.
#[derive(Serialize)]
pub(super) struct Listed<'a> {
    id: &'a str,
    title: &'a str,
    status: Status,
    active_agent: &'a str,
    updated_at: Timestamp,
    event_count: Option<u64>,
    project_id: Option<&'a str>,
    created_at: Timestamp,
    branch: Option<&'a str>,
    ending: Option<Ending>,
}

impl<'a> From<&'a Session> for Listed<'a> {
    fn from(session: &'a Session) -> Self {
        Self {
            id: &session.id,
            title: &session.title,
            status: session.status,
            active_agent: &session.agent,
            updated_at: session.updated_at,
            event_count: session.known_event_count(),
            project_id: session.project.as_deref(),
            created_at: session.created_at,
            branch: session.branch.as_deref(),
            ending: session.ending,
        }
    }
}

impl Args {
    pub fn run(self, invocation: &Invocation) -> Result<ExitCode> {
        let Invocation { context, console } = invocation;
        let agent = self
            .agent
            .as_deref()
            .map(history::source_named)
            .transpose()?;
        let scope = if self.all {
            Scope::Everywhere
        } else {
            Scope::Project
        };
        let history = History::open_for(context, scope)?;
        history.warn_of_problems(scope)?;
        let sessions = history.newest(scope, agent, self.limit.map(NonZeroUsize::get))?;
        let redactor = context.redactor();
        if console.json {
            console
                .print(&redactor.json(&sessions.iter().map(Listed::from).collect::<Vec<_>>()))?;
        } else if sessions.is_empty() {
            let elsewhere = if self.all {
                ""
            } else {
                " in this project. `cb sessions --all` lists every project's"
            };
            console.say(&safe!("No sessions{}.", elsewhere));
        } else {
            console.print(&self.render(&history, &sessions, &redactor)?)?;
        }
        Ok(ExitCode::SUCCESS)
    }

    fn render(
        &self,
        history: &History<'_>,
        sessions: &[Session],
        redactor: &Redactor,
    ) -> Result<Redacted> {
        let now = history.context().env.now();
        let row = |(session, short_id): (&Session, &str)| {
            let id = redactor.text(&session.id);
            let place = redactor.text(if self.all {
                session.project_name()
            } else {
                session.branch.as_deref().unwrap_or_default()
            });
            vec![
                id.slice(
                    0..if *id == *session.id {
                        short_id.len()
                    } else {
                        id.len()
                    },
                ),
                redactor.text(&session.agent),
                view::age(session.updated_at, now),
                view::state(session).into(),
                place.one_line(28),
                redactor.text(&session.title),
            ]
        };
        let rows: Vec<_> = sessions
            .iter()
            .zip(view::short_ids(sessions, history.ids()?))
            .map(row)
            .collect();
        Ok(table(
            &[
                "ID",
                "AGENT",
                "AGE",
                "ENDED",
                if self.all { "PROJECT" } else { "BRANCH" },
                "TITLE",
            ],
            &rows,
        ))
    }
}
