//! The `notes` toolset: progress notes and written handoffs, with their prompts and resources.

mod arguments;
mod menu;
mod prompts;

use std::sync::{Mutex, OnceLock};

use serde_json::{Value, json};

use self::arguments::{
    AppendNote, ChooseSession, Format, LatestHandoff, ListSessions, Read, Resume, WriteHandoff,
};
use super::menu::Menu;
use super::{Call, Effect, Reply, Tool, Toolset};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::notes::{Draft, Filter, Location, Notebook, Skipped, UNSESSIONED, given, render};
use crate::parallel::locked;
use crate::redact::{Redacted, Redactor};
use crate::safe;

#[derive(Default)]
pub struct Notes {
    location: OnceLock<Location>,
    /// Settled by the first call, so that a later choice in another window does not redirect this one.
    active: Mutex<Option<Option<String>>>,
    listing: Mutex<Option<prompts::Listing>>,
}

impl Toolset for Notes {
    const INSTRUCTIONS: &str = "Assistants leave each other notes. To pick up work, call \
        list_sessions, choose_session and resume_session, or just get_latest_handoff. Record progress \
        and decisions with append_shared_note, and finish with write_shared_handoff.";

    fn tools() -> Vec<Tool<Self>> {
        use Effect::{Adds, Reads};
        vec![
            Tool::new(
                "append_shared_note",
                Adds,
                "Leave a progress note for other assistants.",
                Self::append,
            ),
            Tool::new(
                "write_shared_handoff",
                Adds,
                "Tell the next assistant where work stands.",
                Self::hand_off,
            ),
            Tool::new(
                "read_shared_context",
                Reads,
                "Read the latest notes and handoffs.",
                Self::read,
            ),
            Tool::new(
                "get_latest_handoff",
                Reads,
                "Get the newest written handoff.",
                Self::latest_handoff,
            ),
            Tool::new(
                "list_sessions",
                Reads,
                "List note sessions, newest first.",
                Self::list,
            ),
            Tool::new(
                "choose_session",
                Adds,
                "Make a note session the active one, by index or session_id.",
                Self::choose,
            ),
            Tool::new(
                "resume_session",
                Reads,
                "Get a note session's latest handoff and entries.",
                Self::resume,
            ),
        ]
    }

    fn menu(&self) -> Option<&dyn Menu> {
        Some(self)
    }
}

impl Notes {
    fn append(&self, call: &Call, arguments: AppendNote) -> Result<Reply> {
        self.write(call, arguments.into())
    }

    fn hand_off(&self, call: &Call, arguments: WriteHandoff) -> Result<Reply> {
        self.write(call, arguments.into())
    }

    fn write(&self, call: &Call, mut draft: Draft) -> Result<Reply> {
        let notebook = self.notebook(&call.context)?;
        draft.session_id = self.session(&notebook, draft.session_id)?;
        let entry = notebook.append(draft)?;
        let file = notebook.location.session_file(entry.session());
        Ok(Reply::text(render::receipt(
            &call.context.redactor(),
            &entry,
            &file,
        )))
    }

    fn read(&self, call: &Call, arguments: Read) -> Result<Reply> {
        let notebook = self.notebook(&call.context)?;
        let filter = Filter {
            kind: arguments.kind,
            since: arguments::since(arguments.since)?,
            agent: given(arguments.agent),
            ..self.filter(&notebook, arguments.project, arguments.session_id)?
        };
        let store = notebook.snapshot()?;
        let entries = store.entries(&filter, arguments.limit.0)?;
        let json = || {
            let mut json = paths(&notebook, &filter);
            json["filters"] = json!(filter);
            json["filters"]["limit"] = arguments.limit.0.into();
            with(json, json!({"count": entries.len(), "entries": entries}))
        };
        let text =
            |redactor: &Redactor| or(render::entries(redactor, &entries), "No entries match.");
        Ok(reply(
            call,
            arguments.format,
            &store.skipped(&filter),
            json,
            text,
        ))
    }

    fn latest_handoff(&self, call: &Call, arguments: LatestHandoff) -> Result<Reply> {
        let notebook = self.notebook(&call.context)?;
        let filter = Filter {
            agent: given(arguments.agent),
            ..self.filter(&notebook, arguments.project, arguments.session_id)?
        };
        let store = notebook.snapshot()?;
        let handoff = store.latest_handoff(&filter)?;
        let json = || with(paths(&notebook, &filter), json!({"handoff": handoff}));
        let text = |redactor: &Redactor| {
            or(
                render::entries(redactor, handoff.as_slice()),
                "No handoff matches.",
            )
        };
        Ok(reply(
            call,
            arguments.format,
            &store.skipped(&filter),
            json,
            text,
        ))
    }

    fn list(&self, call: &Call, arguments: ListSessions) -> Result<Reply> {
        let notebook = self.notebook(&call.context)?;
        let (filter, store) = (arguments.filter(&notebook)?, notebook.snapshot()?);
        let mut sessions = store.sessions(&filter, true)?;
        let is_hidden = |id: &str| id == UNSESSIONED && !arguments.include_unsessioned;
        let hidden = sessions
            .extract_if(.., |session| is_hidden(&session.session_id))
            .last();
        sessions.truncate(arguments.limit.0);
        let json = || {
            let rest = json!({"limit": arguments.limit.0, "include_unsessioned": arguments.include_unsessioned});
            json!({
                "file": notebook.location.root.display().to_string(),
                "project": filter.project,
                "filters": with(json!(filter), rest),
                "count": sessions.len(),
                "sessions": sessions,
            })
        };
        let text = |redactor: &Redactor| {
            let mut text = or(render::sessions(redactor, &sessions), "No sessions match.");
            if let Some(hidden) = &hidden {
                text.push(safe!(
                    "\n\nEntries in no session: {}. Call read_shared_context with session_id \"{}\" for them.",
                    hidden.entry_count,
                    UNSESSIONED
                ));
            }
            text
        };
        Ok(reply(
            call,
            arguments.format,
            &store.skipped(&filter),
            json,
            text,
        ))
    }

    fn choose(&self, call: &Call, arguments: ChooseSession) -> Result<Reply> {
        let (index, id, listing) = arguments.split();
        let notebook = self.notebook(&call.context)?;
        let (mut filter, store) = (listing.filter(&notebook)?, notebook.snapshot()?);
        let (choice, found) = match (index, id) {
            (Some(index), None) => {
                let sessions = store.sessions(&filter, listing.include_unsessioned)?;
                let found = sessions.into_iter().take(listing.limit.0).nth(index - 1);
                (json!({"index": index}), found)
            }
            (None, Some(id)) => {
                filter.session_id = Some(id);
                (
                    json!({"session_id": filter.session_id}),
                    store.session(&filter)?,
                )
            }
            _ => {
                let message = "give exactly one of `index` and `session_id`";
                return Err(Error::new(message, "call list_sessions to see both"));
            }
        };
        let session = found.ok_or_else(|| {
            let hint = "call list_sessions; to start a session, write a note with its session_id";
            Error::new(format!("no session matches {choice}"), hint)
        })?;
        self.activate(&call.context, &notebook, &session.session_id)?;
        let json = || {
            json!({
                "file": notebook.location.root.display().to_string(),
                "project": filter.project,
                "selected_session": session,
                "choice": choice,
                "resume_tool": "resume_session",
                "resume_args": {
                    "session_id": session.session_id,
                    "project": filter.project,
                    "limit": arguments::Count::default().0,
                    "format": listing.format,
                },
            })
        };
        let text = |redactor: &Redactor| {
            safe!(
                "Active: {}\n\nCall resume_session to load it.",
                render::session(redactor, &session)
            )
        };
        Ok(reply(
            call,
            listing.format,
            &store.skipped(&filter),
            json,
            text,
        ))
    }

    fn resume(&self, call: &Call, arguments: Resume) -> Result<Reply> {
        let notebook = self.notebook(&call.context)?;
        let mut filter = self.filter(&notebook, arguments.project, arguments.session_id)?;
        let store = notebook.snapshot()?;
        let is_named = filter.session_id.is_some();
        // With no session chosen, the next agent still finds what was written on its branch.
        let id = filter.session_id.or_else(|| notebook.branch_session());
        filter.session_id = id.clone();
        let summary = store.session(&filter)?;
        let Some(id) = id.filter(|_| is_named || summary.is_some()) else {
            let hint = "pass `session_id`, or call list_sessions and choose_session";
            return Err(Error::new(
                "no `session_id` was given, and no session is active",
                hint,
            ));
        };
        let entries = store.entries(&filter, arguments.limit.0)?;
        let handoff = store.latest_handoff(&filter)?;
        let json = || {
            let found = json!({
                "project": filter.project,
                "session_id": id,
                "summary": summary,
                "latest_handoff": handoff,
                "entries": entries,
            });
            with(paths(&notebook, &filter), found)
        };
        let text = |redactor: &Redactor| match &summary {
            None => safe!(
                "Session {} has no entries yet.",
                render::field(redactor, &id)
            ),
            Some(summary) => safe!(
                "{}\n\n{}",
                render::session(redactor, summary),
                render::handoff_and_recent(redactor, handoff.as_ref(), &entries)
            ),
        };
        Ok(reply(
            call,
            arguments.format,
            &store.skipped(&filter),
            json,
            text,
        ))
    }

    fn notebook<'a>(&self, context: &'a Context) -> Result<Notebook<'a>> {
        let location = match self.location.get() {
            Some(location) => location,
            None => {
                let found = Location::find(context)?;
                self.location.get_or_init(|| found)
            }
        };
        Ok(Notebook::new(context, location.clone()))
    }

    /// Returns the session that was asked for, or else the active one.
    fn session(&self, notebook: &Notebook, asked: Option<String>) -> Result<Option<String>> {
        let mut active = locked(&self.active);
        if active.is_none() {
            *active = Some(notebook.default_session()?);
        }
        Ok(given(asked).or_else(|| active.clone().flatten()))
    }

    fn activate(&self, context: &Context, notebook: &Notebook, id: &str) -> Result<()> {
        crate::notes::check_id(id)?;
        *locked(&self.active) = Some(Some(id.to_owned()));
        // The choice holds for this process even if it cannot become the default of later ones.
        if let Err(error) = notebook.save_default_session(id) {
            context.warn(error.message);
        }
        Ok(())
    }

    fn filter(
        &self,
        notebook: &Notebook,
        project: Option<String>,
        session: Option<String>,
    ) -> Result<Filter> {
        Ok(Filter {
            session_id: self.session(notebook, session)?,
            ..notebook.in_project(project)
        })
    }
}

/// Names the file that is read, which is the root when that is all of them, and the index.
fn paths(notebook: &Notebook, filter: &Filter) -> Value {
    let location = &notebook.location;
    let file = filter
        .session_id
        .as_ref()
        .map(|id| location.session_file(id));
    json!({
        "file": file.as_ref().unwrap_or(&location.root).display().to_string(),
        "indexFile": location.index().display().to_string(),
    })
}

fn with(mut object: Value, more: Value) -> Value {
    if let (Some(object), Value::Object(more)) = (object.as_object_mut(), more) {
        object.extend(more);
    }
    object
}

fn or(text: Redacted, if_empty: &'static str) -> Redacted {
    if text.is_empty() {
        if_empty.into()
    } else {
        text
    }
}

/// Answers in the format that was asked for, and says in either what was skipped.
fn reply(
    call: &Call,
    format: Format,
    skipped: &[Skipped],
    json: impl FnOnce() -> Value,
    text: impl FnOnce(&Redactor) -> Redacted,
) -> Reply {
    let redactor = call.context.redactor();
    Reply::text(match format {
        Format::Json => redactor.json(&with(json(), json!({"parseErrors": skipped}))),
        Format::Text => {
            let parts = [Some(text(&redactor)), render::skipped(&redactor, skipped)];
            Redacted::join(parts.into_iter().flatten(), "\n\n")
        }
    })
}
