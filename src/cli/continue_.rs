//! `cb continue`.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::process::ExitCode;

use serde_json::{Value, json};

use super::Invocation;
use super::console::{BOLD, DIM, styled, verdict};
use crate::agents::{self, Agent};
use crate::error::{Error, Result};
use crate::handoff::launch::{self, Outcome, Route, Target};
use crate::handoff::{self, Handoff, Request};
use crate::history::{self, History, Scope, Session, view};
use crate::redact::Redacted;
use crate::safe;

#[derive(Debug, Default, clap::Args)]
pub struct Args {
    /// The session to continue: its id, a unique start of it, or the branch of a notes session
    #[arg(long, value_name = "ID", conflicts_with = "last")]
    session: Option<String>,
    /// Continue the latest session, which is the default
    #[arg(long)]
    last: bool,
    /// Take the latest session in which this agent worked
    #[arg(long, value_name = "AGENT")]
    from: Option<String>,
    /// The agent to continue in [default: general.default_target]
    #[arg(long, value_name = "AGENT")]
    to: Option<String>,
    /// The most tokens that the handoff may take [default: general.context_budget]
    #[arg(long, value_name = "N")]
    budget: Option<NonZeroUsize>,
    /// Print the handoff, and launch nothing
    #[arg(long)]
    preview: bool,
    #[command(flatten)]
    launch: LaunchArgs,
}

#[derive(Debug, Default, clap::Args)]
pub struct LaunchArgs {
    /// Use the agent's unattended mode, for scripts
    #[arg(long)]
    headless: bool,
    /// Arguments for the agent
    #[arg(last = true, value_name = "AGENT ARGUMENTS")]
    arguments: Vec<OsString>,
}

impl LaunchArgs {
    /// Refuses if the agent would open its terminal UI with no terminal to open it in.
    pub fn target(&self, invocation: &Invocation, agent: &'static Agent) -> Result<Target<'_>> {
        if !self.headless
            && !invocation.console.is_interactive()
            && agents::launch::executable(&invocation.context, agent).is_some()
        {
            return Err(Error::new(
                format!(
                    "there is no terminal to open {} in, so nothing was launched",
                    agent.title
                ),
                "pass --headless to run it unattended; `cb continue --preview` prints the handoff",
            ));
        }
        Ok(Target {
            agent,
            headless: self.headless,
            arguments: &self.arguments,
        })
    }
}

impl Args {
    /// Continues a session, or else the latest, in an agent.
    pub(super) fn of(session: Option<String>, agent: &Agent) -> Self {
        Self {
            session,
            to: Some(agent.name.into()),
            ..Self::default()
        }
    }

    pub(super) fn previewed(self) -> Self {
        Self {
            preview: true,
            ..self
        }
    }

    pub fn run(self, invocation: &Invocation) -> Result<ExitCode> {
        let Invocation { context, console } = invocation;
        let general = &context.config().general;
        let agent = agents::named(self.to.as_ref().unwrap_or(&general.default_target))?;
        let from = self
            .from
            .as_deref()
            .map(history::source_named)
            .transpose()?;
        let budget = self.budget.unwrap_or(general.context_budget).get();
        let mut history = History::open(context)?;
        let session = match &self.session {
            Some(name) => history.find(name, Scope::Everywhere)?,
            None => {
                history.warn_of_problems(Scope::Project)?;
                handoff::first_with_work(&history, history.candidates(from)?)?
                    .ok_or_else(|| history.no_session_here(from))?
            }
        };
        history.refresh_exports(&session)?;
        if self.preview {
            let resumed = launch::resumable(&history, &session, agent)?;
            let handoff = Handoff::build(
                &history,
                &session,
                Request {
                    budget,
                    target: agent.name,
                    resumed: resumed.as_ref(),
                },
            )?;
            announce(invocation, &handoff, agent, resumed.is_some());
            console.print(&if console.json {
                handoff.to_json()
            } else {
                handoff.text
            })?;
            return Ok(ExitCode::SUCCESS);
        }

        let route = launch::route(
            &history,
            &session,
            self.launch.target(invocation, agent)?,
            budget,
        )?;
        let agents =
            json!({"bridge_session_id": session.id, "from": session.agent, "to": agent.name});
        match route {
            Route::Ready {
                handoff,
                mut launch,
                is_resumed,
            } => {
                announce(invocation, &handoff, agent, is_resumed);
                if general.preview_before_handoff {
                    console.say(&handoff.text);
                }
                if console.json && self.launch.headless {
                    launch.divert_output();
                }
                let outcome = launch::run(
                    &mut history,
                    &session,
                    &handoff.place,
                    agent,
                    *launch,
                    Some(&handoff),
                )?;
                report(invocation, &outcome, agent, agents)
            }
            Route::Manual {
                handoff,
                file,
                reason,
            } => {
                announce(invocation, &handoff, agent, false);
                let redactor = context.redactor();
                let result = merged(
                    agents,
                    json!({"launched": false, "manual_handoff_path": file, "reason": reason}),
                );
                console.report(&redactor, &result, || {
                    let (reason, file) = (redactor.text(&reason), redactor.path(&file));
                    safe!("Nothing was launched: {}.\nThe handoff is in {}\nPaste it into the agent as your first message.", reason, file)
                })?;
                Ok(ExitCode::SUCCESS)
            }
        }
    }
}

/// Says which session goes where, what was masked and what was left out.
fn announce(invocation: &Invocation, handoff: &Handoff, agent: &Agent, is_resumed: bool) {
    let Invocation { context, console } = invocation;
    let redactor = context.redactor();
    let Session {
        id,
        title,
        agent: source,
        updated_at,
        ..
    } = &handoff.session;
    let age = view::age(*updated_at, context.env.now());
    let facts = [
        redactor.text(id),
        view::state(&handoff.session).into(),
        if &*age == "now" {
            age
        } else {
            safe!("{} ago", age)
        },
    ];
    let facts = Redacted::join(facts.iter().filter(|fact| !fact.is_empty()), ", ");
    let agents = safe!("{} → {}", history::title_of(source), agent.title);
    invocation.show_warnings();
    console.say(&safe!(
        "{}: {} {}",
        styled(BOLD, agents),
        redactor.text(title),
        styled(DIM, safe!("({})", facts))
    ));
    if let Some(missing) = &handoff.place.missing {
        console.say(&safe!(
            "{} is gone, so the work goes on in {}.",
            redactor.path(missing),
            redactor.path(&handoff.place.cwd)
        ));
    } else if handoff.place.project.worktree != context.project.worktree {
        console.say(&safe!(
            "The work goes on in {}.",
            redactor.path(&handoff.place.cwd)
        ));
    }
    if is_resumed {
        console.say(&safe!(
            "{} has worked in this session before, so it gets only what is new.",
            agent.title
        ));
    }
    console.say(&handoff.summary());
}

/// Prints what came of a launch, after the keys in `names`, and returns the agent's exit code.
pub fn report(
    invocation: &Invocation,
    outcome: &Outcome,
    agent: &Agent,
    names: Value,
) -> Result<ExitCode> {
    let Invocation { context, console } = invocation;
    let Outcome {
        session,
        native_id,
        exit_code,
        failures,
    } = outcome;
    let redactor = context.redactor();
    for failure in failures {
        context.warn(format!(
            "not recorded after {} ended: {failure}",
            agent.title
        ));
    }
    let printed = if console.json {
        let result = json!({"external_session_id": native_id, "exit_code": exit_code, "post_exit_capture_failures": failures});
        console.print(&redactor.json(&merged(names, result)))
    } else {
        // stdout belongs to the agent, whose answer a script may be reading.
        console.say(&safe!("Bridge session: {}", redactor.text(&session.id)));
        Ok(())
    };
    verdict(printed, u8::try_from(*exit_code).unwrap_or(1))
}

fn merged(mut first: Value, mut second: Value) -> Value {
    if let (Some(keys), Some(more)) = (first.as_object_mut(), second.as_object_mut()) {
        keys.append(more);
    }
    first
}
