//! `cb run`.

use std::process::ExitCode;

use serde_json::json;

use super::continue_::{self, LaunchArgs};
use super::{Invocation, import, pick};
use crate::agents::launch::Prepared;
use crate::agents::{self, Agent, opencode};
use crate::error::{Error, Result};
use crate::handoff::Place;
use crate::handoff::launch::{self, Target};
use crate::history::History;
use crate::tui::menu::Menu;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The agent to start
    agent: String,
    #[command(flatten)]
    launch: LaunchArgs,
}

impl Args {
    pub fn run(self, invocation: &Invocation) -> Result<ExitCode> {
        let console = &invocation.console;
        let target = self
            .launch
            .target(invocation, agents::named(&self.agent)?)?;
        let is_asked = console.is_interactive()
            && !console.json
            && !console.quiet
            && !target.headless
            && target.arguments.is_empty();
        if is_asked && target.agent.name == opencode::AGENT.name {
            offer_menu(invocation, target)
        } else {
            start(invocation, target)
        }
    }
}

fn offer_menu(invocation: &Invocation, target: Target<'_>) -> Result<ExitCode> {
    let entries = [
        ("new", "Start a new session"),
        ("import", "Import one of OpenCode's sessions"),
        ("continue", "Continue the latest session in OpenCode"),
        ("sessions", "Choose a session to continue"),
    ];
    let entries = entries
        .map(|(name, description)| (name.into(), description.into()))
        .into();
    let agent: &'static Agent = target.agent;
    match (Menu {
        title: agent.title.into(),
        entries,
        takes_names: true,
    })
    .choose(&invocation.context.env)?
    {
        Some(0) => start(invocation, target),
        Some(1) => import::Args::from_agent(agent).run(invocation),
        Some(2) => continue_::Args::of(None, agent).run(invocation),
        Some(_) => pick::pick_for(invocation, agent),
        None => Ok(ExitCode::SUCCESS),
    }
}

/// Starts an agent in a new session.
pub fn start(invocation: &Invocation, target: Target<'_>) -> Result<ExitCode> {
    let Invocation { context, console } = invocation;
    let agent = target.agent;
    let mut history = History::open(context)?;
    let place = Place {
        cwd: context.env.cwd().to_owned(),
        project: context.project.clone(),
        missing: None,
    };
    let mut start = match agents::launch::prepare(&launch::plain_request(&history, &place, target))?
    {
        Prepared::Ready(start) => start,
        Prepared::Unconfirmed(reason) => {
            let hint = format!(
                "install it, or name its program with `cb config set agents.{}.executable PATH`",
                agent.name
            );
            return Err(Error::new(reason, hint));
        }
    };
    if console.json && target.headless {
        start.divert_output();
    }
    let id = start
        .native_id()
        .map_or_else(|| uuid::Uuid::new_v4().to_string(), str::to_owned);
    let session = history.create(&id, agent.name, context.env.now())?;
    invocation.show_warnings();
    let outcome = launch::run(&mut history, &session, &place, agent, *start, None)?;
    continue_::report(
        invocation,
        &outcome,
        agent,
        json!({"bridge_session_id": session.id, "agent": agent.name}),
    )
}
