//! The few lines at an agent's start. They say that there is something to fetch, and quote no conversation.

use jiff::SignedDuration;

use crate::agents::integration::Client;
use crate::context::Context;
use crate::error::Result;
use crate::event::Payload;
use crate::handoff::digest::Digest;
use crate::history::{Ending, History, NOTES, Session, Status, title_of, view};
use crate::project::git;
use crate::redact::Redacted;
use crate::{repos, safe};

/// How long the last thing that happened in a project stays worth a mention.
const RECENT: SignedDuration = SignedDuration::from_hours(7 * 24);
/// How long a session that was cut off stays so, once others have followed it.
const FRESH: SignedDuration = SignedDuration::from_hours(24);
/// How long an agent takes to start, or to end after its last note.
const MOMENT: SignedDuration = SignedDuration::from_mins(5);
const LIST_LIMIT: usize = 3;

/// Tells whether `cb continue` has just started this agent, which then has the whole handoff.
pub fn was_handed_off(
    history: &History<'_>,
    client: &Client,
    own: Option<&Session>,
) -> Result<bool> {
    let now = history.context().env.now();
    // Some agents' threads are tied to their session only once they hold a message.
    let is_starting = |session: &Session| match own {
        Some(own) if own.key == session.key => true,
        _ => {
            session.agent == client.name
                && now.duration_since(session.updated_at) < MOMENT
                && own.is_none()
        }
    };
    for session in history.candidates(None)? {
        if session.status == Status::Active && is_starting(&session) {
            for event in history
                .log(&session)?
                .live_events(session.event_count.saturating_sub(20).max(1))
            {
                if matches!(event?.payload, Payload::Handoff { .. }) {
                    return Ok(true);
                }
            }
        }
    }
    Ok(false)
}

/// Words the other sessions in this project that left something undone.
pub fn unfinished_work(history: &History<'_>, own: Option<&Session>) -> Result<Vec<Redacted>> {
    let context = history.context();
    let now = context.env.now();
    let mut others = history.candidates(None)?;
    others.retain(|session| {
        own.is_none_or(|own| own.key != session.key)
            && session.project.is_some()
            && now.duration_since(session.updated_at) < RECENT
    });
    let (notes, worked): (Vec<_>, Vec<_>) =
        others.iter().partition(|session| session.agent == NOTES);
    let line = |session: &Session, state: &'static str| {
        let when = match view::age(session.updated_at, now) {
            age if *age == *"now" => "just now".into(),
            age => safe!("{} ago", age),
        };
        let id = context.redactor().text(&session.id).one_line(200);
        safe!(
            "{} session `{}` {} ({}).",
            title_of(&session.agent),
            id,
            state,
            when
        )
    };

    let unfinished = worked.iter().enumerate().filter_map(|(index, session)| {
        let is_fresh = now.duration_since(session.updated_at) < FRESH;
        let state = match session.ending? {
            Ending::RateLimit if index == 0 || is_fresh => "stopped at a rate limit",
            Ending::Error if index == 0 || is_fresh => "stopped with an error",
            Ending::Interrupted if index == 0 => "was interrupted",
            Ending::Unfinished if index == 0 && session.status != Status::Active => {
                "stopped mid-turn, or is still working"
            }
            _ => return None,
        };
        Some(line(session, state))
    });
    let mut lines: Vec<_> = unfinished.take(LIST_LIMIT).collect();
    let branch = (notes.len() > 1).then(|| git::current_branch(&context.env, &context.project));
    let on_branch = notes
        .iter()
        .find(|it| it.branch.is_some() && Some(&it.branch) == branch.as_ref());
    if let Some(notes) = on_branch.or(notes.first())
        && worked
            .iter()
            .all(|session| session.updated_at.duration_since(notes.updated_at) < MOMENT)
    {
        let digest = Digest::of(&history.read(notes)?, None)?;
        if digest
            .notes
            .news()
            .find(|(_, note)| note.is_handoff)
            .is_some_and(|(_, note)| !note.next_steps.is_empty())
        {
            lines.push(line(notes, "has a written handoff with next steps"));
        }
    }
    Ok(lines)
}

/// Adds contract drift and the ways to fetch more. Gives `None` if there is nothing to say.
pub fn compose(context: &Context, client: &Client, work: Vec<Redacted>) -> Option<Redacted> {
    let mut parts = Vec::new();
    if !work.is_empty() {
        parts.push(safe!(
            "Context Bridge: this project has unfinished work.\n- {}\nIf the user's request bears on it, call the tool `brief`, \
             or `history_handoff` with that session (in a shell: `cb continue --preview --session ID`).",
            Redacted::join(work, "\n- ")
        ));
    }
    let drift = repos::pending(context).drift;
    if !drift.is_empty() {
        let redactor = context.redactor();
        let headlines = drift
            .iter()
            .take(LIST_LIMIT)
            .map(|drift| drift.headline(&redactor));
        parts.push(safe!(
            "Context Bridge: {} changed since this repo read {}.\n- {}\nThe tool `bridge_changes` shows how (in a shell: `cb repo changes`).",
            view::counted(drift.len(), "contract has", "contracts have"),
            if drift.len() == 1 { "it" } else { "them" },
            Redacted::join(headlines, "\n- ")
        ));
    }
    let text = Some(Redacted::join(parts, "\n")).filter(|text| !text.is_empty())?;
    let expands_mentions = client
        .commands()
        .is_some_and(|commands| commands.expands_mentions);
    Some(if expands_mentions {
        text.replace("@", "\\@")
    } else {
        text
    })
}
