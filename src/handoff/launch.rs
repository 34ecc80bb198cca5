//! Starts an agent in a session, and records what came of it.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::PathBuf;

use super::{Handoff, Place, Request};
use crate::agents::launch::{self, Briefing, Launch, Prepared};
use crate::agents::{Agent, envelope};
use crate::error::{Error, Result};
use crate::event::{Checkpoint, Payload};
use crate::fs::{self, Audience};
use crate::history::{History, Scope, Session, Status, Thread};

/// The agent to start, and how.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub agent: &'static Agent,
    pub headless: bool,
    pub arguments: &'a [OsString],
}

/// A handoff and the way to deliver it.
pub enum Route {
    Ready {
        handoff: Handoff,
        launch: Box<Launch>,
        is_resumed: bool,
    },
    /// No route could be confirmed, so the handoff was saved for the user to deliver.
    Manual {
        handoff: Handoff,
        file: PathBuf,
        reason: String,
    },
}

/// What came of a launch.
#[derive(Debug)]
pub struct Outcome {
    pub session: Session,
    pub native_id: Option<String>,
    pub exit_code: i32,
    /// What could not be recorded afterwards.
    pub failures: Vec<String>,
}

/// Returns the thread that continuing in `agent` resumes. The agent that worked last starts fresh.
pub fn resumable(
    history: &History<'_>,
    session: &Session,
    agent: &Agent,
) -> Result<Option<Thread>> {
    if session.agent == agent.name {
        Ok(None)
    } else {
        last_thread(history, session, agent)
    }
}

/// Returns the newest of an agent's threads in a session that the agent still has.
pub fn last_thread(
    history: &History<'_>,
    session: &Session,
    agent: &Agent,
) -> Result<Option<Thread>> {
    let threads = history.threads(session)?.into_iter();
    let own = threads.filter(|thread| {
        !thread.is_subagent && thread.agent == agent.name && history.has_source(thread)
    });
    Ok(own.max_by_key(|thread| thread.updated_at))
}

/// Builds the handoff, and makes its target ready to start.
pub fn route(
    history: &History<'_>,
    session: &Session,
    target: Target<'_>,
    budget: usize,
) -> Result<Route> {
    let context = history.context();
    let attempt = |resumed: Option<&Thread>| {
        let handoff = Handoff::build(
            history,
            session,
            Request {
                budget,
                target: target.agent.name,
                resumed,
            },
        )?;
        let prompt = envelope::prompt(
            &handoff.redactor.text(&session.id),
            handoff.session.event_count,
        );
        let briefing = Some(Briefing {
            handoff: &handoff.text,
            prompt: &prompt,
        });
        let resume = resumed.map(|thread| thread.native_id.as_str());
        let prepared = launch::prepare(&launch::Request {
            resume,
            briefing,
            ..plain_request(history, &handoff.place, target)
        })?;
        Ok::<_, Error>((handoff, prepared))
    };
    if let Some(thread) = resumable(history, session, target.agent)? {
        // Agents find their sessions by folder, or go back to the folder in which they ran.
        history.read(session)?;
        let is_in_place = history
            .bookmark(session, &thread)?
            .first_cwd
            .is_none_or(|cwd| Place::of(context, session).cwd == cwd);
        let reason = match is_in_place.then(|| attempt(Some(&thread))).transpose()? {
            Some((handoff, Prepared::Ready(launch))) => {
                return Ok(Route::Ready {
                    handoff,
                    launch,
                    is_resumed: true,
                });
            }
            Some((_, Prepared::Unconfirmed(reason))) => reason,
            None => "its earlier session ran in another folder".into(),
        };
        context.warn(format!(
            "{} starts fresh with the whole handoff: {reason}",
            target.agent.title
        ));
    }
    match attempt(None)? {
        (handoff, Prepared::Ready(launch)) => Ok(Route::Ready {
            handoff,
            launch,
            is_resumed: false,
        }),
        (handoff, Prepared::Unconfirmed(reason)) => {
            let file = history
                .saved_handoffs(session)?
                .join(format!("{}.md", handoff.id));
            fs::write_atomic(&file, handoff.text.as_bytes(), Audience::Owner)?;
            Ok(Route::Manual {
                handoff,
                file,
                reason,
            })
        }
    }
}

/// Describes a launch with no handoff and no resume.
pub fn plain_request<'a>(
    history: &History<'a>,
    place: &'a Place,
    target: Target<'a>,
) -> launch::Request<'a> {
    let Target {
        agent,
        headless,
        arguments,
    } = target;
    launch::Request {
        context: history.context(),
        agent,
        cwd: &place.cwd,
        headless,
        arguments,
        resume: None,
        briefing: None,
    }
}

/// Runs an agent between two snapshots, and ties the thread that it starts to the session.
pub fn run(
    history: &mut History<'_>,
    session: &Session,
    place: &Place,
    agent: &Agent,
    launch: Launch,
    handoff: Option<&Handoff>,
) -> Result<Outcome> {
    let context = history.context();
    if let Err(error) = history.snapshot(session, &place.project) {
        context.warn(format!(
            "the state before the launch was not recorded: {error}"
        ));
    }
    if let Some(handoff) = handoff {
        let mut appender = history.appender(session)?;
        appender.add(
            Payload::Handoff {
                target_agent: agent.name.into(),
                handoff_id: handoff.id.clone(),
            },
            &handoff.to_json(),
        )?;
        appender.finish()?;
    }
    let mut native_id = launch.native_id().map(str::to_owned);
    native_id
        .iter()
        .try_for_each(|id| history.link(session, agent.name, id))?;
    let earlier = Earlier::note(history, session)?;
    history.set_status(session, Status::Active, agent.name)?;
    let exit_code = launch.run().or_else(|error| {
        history
            .set_status(session, Status::Failed, &session.agent)
            .and(Err(error))
    })?;

    // The agent's work is done, so one failure here must neither hide its exit code nor stop the other steps.
    let mut steps = vec![history.refresh(Scope::Everywhere)];
    if native_id.is_none() {
        steps.push(
            earlier
                .adopt_new_thread(history, session, place, agent)
                .map(|id| native_id = id),
        );
    }
    steps.push(
        history
            .checkpoint(session, &place.project, Vec::new(), Checkpoint::default())
            .map(drop),
    );
    // An agent that left no history did not take the session over.
    let has_thread = history
        .threads(session)
        .is_ok_and(|threads| threads.iter().any(|thread| thread.agent == agent.name));
    let last_agent = if has_thread {
        agent.name
    } else {
        &session.agent
    };
    steps.push(history.set_status(
        session,
        if exit_code == 0 {
            Status::Paused
        } else {
            Status::Failed
        },
        last_agent,
    ));
    let failures = steps
        .into_iter()
        .filter_map(|step| Some(step.err()?.message))
        .collect();
    Ok(Outcome {
        session: history.reload(session).unwrap_or_else(|_| session.clone()),
        native_id,
        exit_code,
        failures,
    })
}

/// What there was before a launch, so that the thread which it starts can be told.
struct Earlier {
    sessions: HashSet<i64>,
    links: Vec<(String, String)>,
}

impl Earlier {
    fn note(history: &History<'_>, session: &Session) -> Result<Self> {
        let sessions = history
            .sessions(Scope::Everywhere, None)?
            .iter()
            .map(|session| session.key)
            .collect();
        Ok(Self {
            sessions,
            links: history.links(session)?,
        })
    }

    /// Finds the thread that joined by a handoff's mark, or else the only one that is new in this folder.
    fn adopt_new_thread(
        &self,
        history: &mut History<'_>,
        session: &Session,
        place: &Place,
        agent: &Agent,
    ) -> Result<Option<String>> {
        let is_new = |thread: &Thread| {
            !thread.is_subagent
                && thread.agent == agent.name
                && !self
                    .links
                    .contains(&(thread.agent.clone(), thread.native_id.clone()))
        };
        if let Some(thread) = history.threads(session)?.into_iter().find(is_new) {
            return Ok(Some(thread.native_id));
        }
        let mut started = history.sessions(Scope::Everywhere, Some(agent.name))?;
        started.retain(|other| {
            !self.sessions.contains(&other.key)
                && other.worktree.as_ref() == Some(&place.project.worktree)
        });
        let [other] = &started[..] else {
            return Ok(None);
        };
        history.absorb(session, other)?;
        history.refresh(Scope::Everywhere)?;
        Ok(history
            .threads(session)?
            .into_iter()
            .find(is_new)
            .map(|thread| thread.native_id))
    }
}
