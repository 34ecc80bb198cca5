//! `cb run`.

use std::process::ExitCode;

use serde_json::json;

use super::Invocation;
use super::continue_::{LaunchArgs, report};
use crate::agents;
use crate::agents::launch::Prepared;
use crate::error::{Error, Result};
use crate::handoff::{Place, launch};
use crate::history::History;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The agent to start
    pub(super) agent: String,
    #[command(flatten)]
    pub(super) launch: LaunchArgs,
}

impl Args {
    pub fn run(self, invocation: &Invocation) -> Result<ExitCode> {
        let Invocation { context, console } = invocation;
        let agent = agents::named(&self.agent)?;
        let target = self.launch.target(invocation, agent)?;
        let mut history = History::open(context)?;
        let place = Place {
            cwd: context.env.cwd().to_owned(),
            project: context.project.clone(),
            missing: None,
        };
        let mut start = match agents::launch::prepare(&launch::plain_request(
            &history, &place, target,
        ))? {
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
        report(
            invocation,
            &outcome,
            agent,
            json!({"bridge_session_id": session.id, "agent": agent.name}),
        )
    }
}
