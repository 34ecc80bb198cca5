//! `cb` alone: the picker, and what follows from the choice made in it.

use std::process::ExitCode;

use serde_json::json;

use super::{Invocation, continue_, run, sessions};
use crate::agents::launch::Prepared;
use crate::agents::{self, Agent};
use crate::error::{Error, Result};
use crate::handoff::Place;
use crate::handoff::launch::{self, Target};
use crate::history::{History, Session};
use crate::tui::menu::CANCELLED;
use crate::tui::picker::{self, Choice};

pub fn run(invocation: &Invocation) -> Result<ExitCode> {
    let Invocation { context, console } = invocation;
    if console.json || !console.is_interactive() {
        return sessions::Args::default().run(invocation);
    }
    pick_for(
        invocation,
        agents::named(&context.config().general.default_target)?,
    )
}

pub fn pick_for(invocation: &Invocation, target: &'static Agent) -> Result<ExitCode> {
    invocation.show_warnings();
    let choice = picker::pick(&invocation.context, target)?;
    // These are about sessions that were only looked at.
    invocation.context.take_warnings();
    match choice {
        Choice::Continue(session, agent) => {
            continue_::Args::of(Some(session.id), agent).run(invocation)
        }
        Choice::Resume(session) => resume(invocation, &session),
        Choice::Fresh(agent) => run::start(
            invocation,
            Target {
                agent,
                headless: false,
                arguments: &[],
            },
        ),
        Choice::Quit => Ok(ExitCode::SUCCESS),
        Choice::Interrupted => Ok(CANCELLED.into()),
    }
}

/// Reopens a session's last thread in its own agent.
fn resume(invocation: &Invocation, session: &Session) -> Result<ExitCode> {
    let agent = agents::named(&session.agent)?;
    let mut history = History::open(&invocation.context)?;
    let cannot = |reason: String| {
        Error::new(
            reason,
            format!(
                "`cb continue --session {}` carries it on with a handoff",
                session.id
            ),
        )
    };
    let thread = launch::last_thread(&history, session, agent)?
        .ok_or_else(|| cannot(format!("{} no longer has this session", agent.title)))?;
    let place = Place::of(&invocation.context, session);
    let request = launch::plain_request(
        &history,
        &place,
        Target {
            agent,
            headless: false,
            arguments: &[],
        },
    );
    match agents::launch::prepare(&agents::launch::Request {
        resume: Some(&thread.native_id),
        ..request
    })? {
        Prepared::Ready(start) => {
            let outcome = launch::run(&mut history, session, &place, agent, *start, None)?;
            continue_::report(
                invocation,
                &outcome,
                agent,
                json!({"bridge_session_id": session.id, "agent": agent.name}),
            )
        }
        Prepared::Unconfirmed(reason) => Err(cannot(reason)),
    }
}
