//! The prompts, which clients show as a picker of sessions.

use serde::Deserialize;

use super::{Notes, locked};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::fs;
use crate::mcp::menu::Prompt;
use crate::notes::{Filter, Notebook, Summary, given, render};
use crate::redact::{Redacted, Redactor};
use crate::safe;

const MOST_SESSIONS: usize = 50;

/// What the user was last shown, and so what `resume_N` means.
pub struct Listing {
    new_id: String,
    ids: Vec<String>,
    /// The index when it was last compared with `ids`.
    index_stamp: Option<u64>,
    is_outdated: bool,
}

#[derive(Deserialize)]
pub struct Arguments {
    project: Option<String>,
    session_id: Option<String>,
}

fn newest(notebook: &Notebook, filter: &Filter) -> Result<Vec<Summary>> {
    let mut sessions = notebook.snapshot()?.sessions(filter, false)?;
    sessions.truncate(MOST_SESSIONS);
    Ok(sessions)
}

fn ids(sessions: &[Summary]) -> Vec<String> {
    sessions
        .iter()
        .map(|session| session.session_id.clone())
        .collect()
}

fn index_stamp(notebook: &Notebook) -> Option<u64> {
    notebook
        .location
        .index()
        .metadata()
        .ok()
        .as_ref()
        .map(fs::stamp)
}

impl Notes {
    pub(super) fn list_prompts(&self, context: &Context) -> Result<Vec<Prompt>> {
        let (notebook, redactor) = (self.notebook(context)?, context.redactor());
        let index_stamp = index_stamp(&notebook);
        let sessions = newest(&notebook, &notebook.in_project(None))?;
        let new_id = notebook.new_id(None);
        let prompt = |name: &str, description, required_argument| Prompt {
            name: name.to_owned(),
            description,
            required_argument,
        };
        let start = safe!("Start a new session: {}", render::field(&redactor, &new_id));
        let mut prompts = vec![prompt("new_session", start, None)];
        prompts.extend((1..).zip(&sessions).map(|(number, session)| {
            prompt(
                &format!("resume_{number}"),
                describe(&redactor, session),
                None,
            )
        }));
        prompts.push(prompt(
            "resume_by_id",
            "Resume a session by its id".into(),
            Some("session_id"),
        ));
        *locked(&self.listing) = Some(Listing {
            new_id,
            ids: ids(&sessions),
            index_stamp,
            is_outdated: false,
        });
        Ok(prompts)
    }

    pub(super) fn get_prompt(
        &self,
        context: &Context,
        name: &str,
        arguments: Arguments,
    ) -> Result<Redacted> {
        let (notebook, redactor) = (self.notebook(context)?, context.redactor());
        let mut filter = notebook.in_project(arguments.project);
        let id = match (name, given(arguments.session_id)) {
            ("new_session" | "resume_by_id", Some(id)) => id,
            ("new_session", None) => self.new_id(&notebook),
            ("resume_by_id", None) => {
                return Err(Error::new(
                    "`session_id` is missing",
                    "give the session's id",
                ));
            }
            _ => self.numbered(&notebook, &filter, name)?,
        };
        self.activate(context, &notebook, &id)?;
        let mut message = safe!(
            "The active notes session is now {}. Call resume_session with {} to load it. Record your \
             progress with append_shared_note, and finish with write_shared_handoff.",
            render::field(&redactor, &id),
            redactor
                .compact_json(&serde_json::json!({"session_id": id, "project": filter.project})),
        );
        filter.session_id = Some(id);
        let store = notebook.snapshot()?;
        if name != "new_session"
            && let Some(summary) = store.session(&filter)?
        {
            let handoff = render::entries(&redactor, store.latest_handoff(&filter)?.as_slice());
            let record = safe!("{}\n\n{}", render::session(&redactor, &summary), handoff);
            // This message is the user's, and the quoted words are not.
            message.push("\n\nWhat assistants wrote in it, for your information:\n");
            for line in record.parts(|text| text.trim_end().lines()) {
                message.push(safe!("\n> {}", line));
            }
        }
        Ok(message)
    }

    pub(super) fn is_listing_newly_outdated(&self, context: &Context) -> Option<bool> {
        let notebook = self.notebook(context).ok()?;
        let mut listing = locked(&self.listing);
        let listing = listing.as_mut().filter(|listing| !listing.is_outdated)?;
        let stamp = index_stamp(&notebook);
        if std::mem::replace(&mut listing.index_stamp, stamp) != stamp {
            let sessions = newest(&notebook, &notebook.in_project(None)).ok()?;
            listing.is_outdated = ids(&sessions) != listing.ids;
        }
        Some(listing.is_outdated)
    }

    /// Returns the branch's id, or else the one that was shown, which serves once.
    fn new_id(&self, notebook: &Notebook) -> String {
        let (mut listing, fresh) = (locked(&self.listing), notebook.new_id(None));
        match (notebook.branch_session(), listing.as_mut()) {
            (None, Some(listing)) => std::mem::replace(&mut listing.new_id, fresh),
            _ => fresh,
        }
    }

    fn numbered(&self, notebook: &Notebook, filter: &Filter, name: &str) -> Result<String> {
        let is_listed_project = filter.project == notebook.in_project(None).project;
        let ids = match locked(&self.listing).as_ref() {
            Some(listing) if is_listed_project => listing.ids.clone(),
            _ => ids(&newest(notebook, filter)?),
        };
        let mut numbered = (1..).zip(ids);
        let found = numbered.find(|(number, _)| format!("resume_{number}") == name);
        let unknown = || {
            Error::new(
                format!("there is no prompt `{name}`"),
                "list the prompts again",
            )
        };
        Ok(found.ok_or_else(unknown)?.1)
    }
}

fn describe(redactor: &Redactor, session: &Summary) -> Redacted {
    let id = render::field(redactor, &session.session_id);
    safe!("{} | {}", id, render::glance(redactor, session))
}
