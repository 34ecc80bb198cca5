//! `cb import`.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;

use super::Invocation;
use super::table::table;
use crate::agents::{self, Agent, opencode};
use crate::error::{IoContext, Result};
use crate::event::Payload;
use crate::history::exchange::Imported;
use crate::history::{History, Scope, view};
use crate::safe;
use crate::tui::menu::Menu;

#[derive(Debug, Default, clap::Args)]
#[command(group = clap::ArgGroup::new("source").required(true).args(["agent", "file"]))]
pub struct Args {
    /// The agent whose session to import
    agent: Option<String>,
    /// The agent's id of the session. Without it, the sessions are listed
    #[arg(long, value_name = "ID", conflicts_with = "file")]
    session: Option<String>,
    /// Take OpenCode's export whole, instead of sanitized
    #[arg(long, conflicts_with = "file")]
    full: bool,
    /// Import a JSON export; `-` reads standard input
    #[arg(long, value_name = "PATH")]
    file: Option<PathBuf>,
}

/// A session that can be imported.
#[derive(Serialize)]
struct Choice {
    id: String,
    title: String,
    directory: Option<PathBuf>,
    updated_at: Option<Timestamp>,
}

impl Args {
    pub(super) fn from_agent(agent: &Agent) -> Self {
        Self {
            agent: Some(agent.name.into()),
            ..Self::default()
        }
    }

    pub fn run(self, invocation: &Invocation) -> Result<ExitCode> {
        let Invocation { context, console } = invocation;
        let agent = self.agent.as_deref().map(agents::named).transpose()?;
        let mut history = History::open(context)?;
        let (imported, native_id) = match (agent, &self.file) {
            (Some(agent), _) => {
                let Some(id) = self
                    .session
                    .map_or_else(|| ask(invocation, &history, agent), |id| Ok(Some(id)))?
                else {
                    return Ok(ExitCode::SUCCESS);
                };
                let imported = if is_opencode(agent) {
                    history.import_opencode(&id, self.full)
                } else {
                    history.import_native(agent.name, &id)
                }?;
                let links = history.links(&imported.session)?;
                let whole_id = links
                    .into_iter()
                    .find(|(owner, native)| owner == agent.name && native.starts_with(&id));
                (imported, whole_id.map(|(_, native)| native))
            }
            (None, file) => (
                import_file(&history, file.as_deref().unwrap_or("-".as_ref()))?,
                None,
            ),
        };
        let Imported {
            session,
            new_events,
            was_known,
            is_full,
        } = imported;
        let log = history.log(&session)?;
        history.warn_of_gaps(&session)?;
        if !is_full && agent.is_some() {
            let has_words = log.live_events(1).flatten().any(|event| {
                matches!(
                    event.payload,
                    Payload::User { .. } | Payload::Assistant { .. }
                )
            });
            let loss = if has_words {
                "some of its text"
            } else {
                "all of its text, so there is nothing to hand off"
            };
            context.warn(format!("sanitizing removed {loss}; import it again with --full, and cb masks the secrets itself"));
        }
        let report = json!({
            "bridge_session_id": session.id,
            "agent": agent.map_or(&*session.agent, |agent| agent.name),
            "external_session_id": native_id,
            "new_events": new_events,
            "already_imported": was_known,
            "full_context": is_full,
        });
        let redactor = log.redactor();
        console.report(redactor, &report, || {
            let folder = session
                .cwd
                .as_deref()
                .map(|cwd| safe!("\nFolder: {}", redactor.path(cwd)));
            safe!(
                "Bridge session: {}\nNew events: {}{}",
                redactor.text(&session.id),
                new_events,
                folder.unwrap_or_default()
            )
        })?;
        Ok(ExitCode::SUCCESS)
    }
}

fn is_opencode(agent: &Agent) -> bool {
    agent.name == opencode::AGENT.name
}

fn import_file(history: &History<'_>, path: &Path) -> Result<Imported> {
    if path == "-" {
        return history.import_stream(io::stdin());
    }
    let file = File::open(path).or_cannot("read", path)?;
    if path.is_file() {
        history.import_file(&file)
    } else {
        history.import_stream(file)
    }
}

/// Lists an agent's sessions and, on a terminal, asks for one.
fn ask(invocation: &Invocation, history: &History<'_>, agent: &Agent) -> Result<Option<String>> {
    let Invocation { context, console } = invocation;
    let choices: Vec<Choice> = if is_opencode(agent) {
        let listed = opencode::export::list(context)?.into_iter();
        listed
            .map(|listed| Choice {
                updated_at: listed.updated_at(),
                id: listed.id,
                title: listed.title,
                directory: listed.directory,
            })
            .collect()
    } else {
        let sessions = history
            .sessions(Scope::Project, Some(agent.name))?
            .into_iter();
        sessions
            .map(|session| Choice {
                id: session.id,
                title: session.title,
                directory: session.cwd,
                updated_at: Some(session.updated_at),
            })
            .collect()
    };
    if choices.is_empty() && !console.json {
        return Err(history.no_session_here(Some(agent.name)));
    }
    let (redactor, now) = (context.redactor(), context.env.now());
    let age = |choice: &Choice| {
        choice
            .updated_at
            .map(|time| view::age(time, now))
            .unwrap_or_default()
    };
    let title = |choice: &Choice| redactor.text(&choice.title).one_line(100);
    if console.is_interactive() && !console.json {
        let entries = choices
            .iter()
            .map(|choice| {
                (
                    title(choice),
                    safe!("{}  {}", age(choice), redactor.text(&choice.id)),
                )
            })
            .collect();
        let menu = Menu {
            title: safe!("Import from {}", agent.title),
            entries,
            takes_names: false,
        };
        return Ok(menu
            .choose(&context.env)?
            .map(|index| choices[index].id.clone()));
    }
    console.report(&redactor, &choices, || {
        let row = |choice: &Choice| vec![redactor.text(&choice.id), age(choice), title(choice)];
        table(
            &["ID", "AGE", "TITLE"],
            &choices.iter().map(row).collect::<Vec<_>>(),
        )
    })?;
    console.say(&safe!(
        "Import one with `cb import {} --session ID`.",
        agent.name
    ));
    Ok(None)
}
