//! The `history` toolset: earlier sessions, for an agent that is asked to carry one on.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::Deserialize;

use super::toolset::{Call, Effect, Reply, Tool, Toolset};
use crate::budget::RESULT_BYTES;
use crate::error::{Error, Result};
use crate::handoff::{self, Handoff, Request};
use crate::history::view::{self, Entry};
use crate::history::{self, Scope, Session};
use crate::notes::given;
use crate::redact::Redacted;
use crate::safe;

const DEFAULT_LISTED: usize = 10;

#[derive(Default)]
pub struct History;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct List {
    limit: Option<NonZeroUsize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct HandOff {
    /// Default: the latest other session
    session: Option<String>,
    /// claude, codex, opencode, gemini or notes
    from: Option<String>,
    /// Tokens
    budget: Option<NonZeroUsize>,
    page: Option<NonZeroUsize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Read {
    session: String,
    /// Event number
    from: u64,
    to: Option<u64>,
    page: Option<NonZeroUsize>,
}

impl Toolset for History {
    const INSTRUCTIONS: &str = "When asked to continue what another agent or an earlier session was doing, call \
        `history_handoff` first. `history_read` fetches the events, written #N, that a handoff or a search hit names.";

    fn tools() -> Vec<Tool<Self>> {
        vec![
            Tool::new(
                "history_list",
                Effect::Reads,
                "List this project's sessions of all coding agents, newest first.",
                Self::list,
            ),
            Tool::new(
                "history_handoff",
                Effect::Reads,
                "Take over another session: all the user said, open work, failing tests, repo state.",
                Self::hand_off,
            ),
            Tool::new(
                "history_read",
                Effect::Reads,
                "Read a session's events in full, with their output.",
                Self::read,
            ),
        ]
    }
}

impl History {
    fn list(&self, call: &Call, List { limit }: List) -> Result<Reply> {
        let history = history::History::open_for(&call.context, scope(call))?;
        let sessions = history.sessions(scope(call), None)?;
        let own = call.own_session(&history)?;
        let redactor = call.context.redactor();
        let mut text = Redacted::default();
        let mut listed = 0;
        for session in sessions
            .iter()
            .take(limit.map_or(DEFAULT_LISTED, NonZeroUsize::get))
        {
            let facts = [
                redactor.text(&session.id),
                history::title_of(&session.agent).into(),
                view::minute(session.updated_at),
                if own == Some(session.key) {
                    "this session"
                } else {
                    view::state(session)
                }
                .into(),
                redactor
                    .text(session.branch.as_deref().unwrap_or_default())
                    .one_line(80),
                redactor.text(&session.title),
            ];
            let line = Redacted::join(facts.iter().filter(|fact| !fact.is_empty()), " | ");
            if text.len() + line.len() > RESULT_BYTES {
                break;
            }
            text.push_line(line);
            listed += 1;
        }
        match sessions.len() - listed {
            0 if listed == 0 => text.push("This project has no sessions."),
            0 => {}
            more => text.push(safe!(
                "{} more: raise `limit`, or find one with `search`.",
                more
            )),
        }
        Ok(Reply::text(text))
    }

    fn hand_off(&self, call: &Call, arguments: HandOff) -> Result<Reply> {
        let history = history::History::open_for(&call.context, scope(call))?;
        let session = match &given(arguments.session) {
            Some(name) => find(call, &history, name)?,
            None => {
                let from = given(arguments.from)
                    .as_deref()
                    .map(history::source_named)
                    .transpose()?;
                let own = call.own_session(&history)?;
                let mut others = history.candidates(from)?;
                others.retain(|session| own != Some(session.key));
                handoff::first_with_work(&history, others)?.ok_or_else(|| {
                    Error::new(
                        "this project has no such session other than your own",
                        "call `history_list` to see them",
                    )
                })?
            }
        };
        let budget = arguments
            .budget
            .unwrap_or(call.context.config().general.context_budget)
            .get();
        let request = Request {
            budget,
            target: call.caller.agent().unwrap_or_default(),
            resumed: None,
        };
        page(
            &Handoff::build(&history, &session, request)?.text,
            arguments.page,
        )
        .map(Reply::text)
    }

    fn read(
        &self,
        call: &Call,
        Read {
            session,
            from,
            to,
            page: number,
        }: Read,
    ) -> Result<Reply> {
        let history = history::History::open_for(&call.context, scope(call))?;
        let log = history.read(&find(call, &history, &session)?)?;
        let last = to.unwrap_or(from);
        if last < from {
            return Err(Error::new(
                "`to` is before `from`",
                "give the first event as `from`, and the last as `to`",
            ));
        }
        let mut text = page(&Entry::if_live(&log, &log.event(from)?)?.render(), number)?;
        for (event, _) in log.events(from + 1).zip(from..last) {
            let entry = Entry::if_live(&log, &event?)?;
            let rendered = entry.render();
            if text.len() + rendered.len() > RESULT_BYTES {
                text.push(safe!(
                    "\n[For the rest, call again with from={}.]",
                    entry.number
                ));
                break;
            }
            text.push(safe!("\n{}", rendered));
        }
        Ok(Reply::text(text))
    }
}

impl Call {
    /// Returns the key of the caller's own session. Without an id, that is its agent's newest here.
    pub(super) fn own_session(&self, history: &history::History<'_>) -> Result<Option<i64>> {
        Ok(match (&self.caller.session_id, self.caller.agent()) {
            (Some(id), _) => history.linked_to(id)?,
            (None, Some(agent)) => history
                .candidates(Some(agent))?
                .iter()
                .find(|session| session.agent == agent)
                .map(|session| session.key),
            (None, None) => None,
        })
    }
}

fn scope(call: &Call) -> Scope {
    if call.context.config().mcp.all_projects {
        Scope::Everywhere
    } else {
        Scope::Project
    }
}

fn find(call: &Call, history: &history::History<'_>, name: &str) -> Result<Session> {
    history.find(name, scope(call)).map_err(|error| Error {
        hint: "call `history_list` for this project's sessions and their ids".into(),
        ..error
    })
}

/// Cuts a text into pages at line ends, and returns one with the way to the next.
fn page(text: &Redacted, number: Option<NonZeroUsize>) -> Result<Redacted> {
    let mut pages = Vec::new();
    let mut rest: &str = text;
    while rest.len() > RESULT_BYTES {
        let longest = rest.floor_char_boundary(RESULT_BYTES);
        let (full, later) = rest.split_at(
            rest[..longest]
                .rfind('\n')
                .filter(|end| *end > longest / 2)
                .map_or(longest, |end| end + 1),
        );
        pages.push(full);
        rest = later;
    }
    pages.push(rest);
    let number = number.map_or(1, NonZeroUsize::get);
    let missing = || {
        Error::new(
            format!("there is no page {number}"),
            format!("the last page is {}", pages.len()),
        )
    };
    let mut page = text.part(pages.get(number - 1).ok_or_else(missing)?);
    if number < pages.len() {
        page.push(safe!(
            "\n[Page {} of {}. For the next, call again with page={}.]",
            number,
            pages.len(),
            number + 1
        ));
    }
    Ok(page)
}
