//! The handoff: what the next agent must know, within a budget, the same bytes for the same input.
//!
//! `digest` reduces the log, `sections` words it as items, `said` and `pack` choose what fits, and
//! `frame` opens and closes it. `launch` takes it to an agent.

pub mod cues;
pub mod digest;
mod frame;
mod item;
pub mod launch;
mod pack;
mod package;
mod repository;
pub mod said;
mod sections;

use std::collections::BTreeMap;

use serde_json::Value;

use self::digest::{Digest, Known};
use self::item::Item;
pub use self::item::bullet;
use self::pack::Packed;
pub use self::repository::Place;
use self::repository::Repository;
use self::said::Words;
use self::sections::{Material, SharedNote};
use crate::budget;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::history::{History, NOTES, Session, Thread};
use crate::redact::{self, Redacted, Redactor};
use crate::{notes, parallel, repos, safe};

const NOTES_LIMIT: usize = 30;

#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    pub budget: usize,
    /// The name of the agent that gets it.
    pub target: &'a str,
    /// The thread that is resumed, which gets only what is new to it.
    pub resumed: Option<&'a Thread>,
}

#[derive(Debug)]
pub struct Handoff {
    pub id: String,
    /// The session as it was when the handoff was made.
    pub session: Session,
    pub place: Place,
    pub text: Redacted,
    pub tokens: usize,
    /// How many secrets of each kind are masked in the text.
    pub masks: BTreeMap<Redacted, usize>,
    pub omissions: Vec<Redacted>,
    package: Value,
    redactor: Redactor,
}

impl Handoff {
    /// Reads what is new in a session, and builds its handoff. Nothing is recorded.
    pub fn build(history: &History<'_>, session: &Session, request: Request<'_>) -> Result<Self> {
        let context = history.context();
        let place = Place::of(context, session);
        let (repository, read) = parallel::join(
            || Repository::read(context, &place.project),
            || {
                history.read(session).and_then(|log| {
                    let known = request
                        .resumed
                        .map(|thread| Known::by(&log, &thread.agent, &thread.native_id))
                        .transpose()?;
                    let digest = Digest::of(&log, known.as_ref())?;
                    Ok((digest.with_unanswered_calls(history, log.session())?, log))
                })
            },
        );
        let ((digest, log), repository) = (read?, repository?);
        let session = log.session();
        let unreadable = history.warn_of_gaps(session)?;
        if digest.is_empty() {
            explain_emptiness(history, session)?;
        }

        let notes = shared_notes(context, session, &digest, &place, request.resumed);
        let mut secrets = [log.secrets(), &repository.secrets].concat();
        if notes.iter().any(|shared| shared.number.is_none()) {
            secrets.extend(notes::secrets(context)?);
        }

        let redactor = Redactor::new(context.config().security.redaction, secrets);
        let material = Material {
            log: &log,
            digest: &digest,
            place: &place,
            repository: &repository,
            notes,
            drift: repos::pending(&context.in_folder(&place.cwd))
                .drift
                .iter()
                .map(|drift| drift.headline(&redactor))
                .collect(),
            redactor: &redactor,
        };
        let draft = Draft {
            id: redactor.text(&session.id),
            words: Words::new(&digest.said, &redactor),
            items: material.items()?,
            material: &material,
            is_resumed: request.resumed.is_some(),
            unreadable,
        };
        let Composed {
            text,
            tokens,
            packed,
            omissions,
        } = draft
            .compose(request.budget)
            .ok_or_else(|| draft.too_small(request.budget))?;
        let hash = blake3::Hasher::new()
            .update(request.target.as_bytes())
            .update(text.as_bytes())
            .finalize();
        let id = uuid::Builder::from_custom_bytes(hash.as_bytes().as_chunks().0[0])
            .into_uuid()
            .to_string();
        let package = package::build(&material, &packed, &id, request.target);
        Ok(Self {
            id,
            session: session.clone(),
            tokens,
            masks: redact::masks_in(&text),
            text,
            omissions,
            package,
            place,
            redactor,
        })
    }

    /// Returns the package as JSON, with the text under `prompt`.
    pub fn to_json(&self) -> Redacted {
        let mut package = self.package.clone();
        package["prompt"] = (*self.text).into();
        package["tokens"] = self.tokens.into();
        package["masked"] = self
            .masks
            .iter()
            .map(|(kind, count)| serde_json::json!({"kind": kind, "count": count}))
            .collect();
        package["left_out"] = self.omissions.iter().map(|phrase| &**phrase).collect();
        self.redactor.json(&package)
    }

    /// Says in a line how large it is, what it masks and what it leaves out.
    pub fn summary(&self) -> Redacted {
        let masks = self.masks.iter().map(|(kind, count)| {
            if *count == 1 {
                kind.clone()
            } else {
                safe!("{} {}", count, kind)
            }
        });
        let or_nothing = |list: Redacted| {
            if list.is_empty() {
                "nothing".into()
            } else {
                list
            }
        };
        let omissions = ["tool output".into()]
            .into_iter()
            .chain(self.omissions.iter().cloned());
        safe!(
            "{} tokens. Masked: {}. Left out: {}.",
            self.tokens,
            or_nothing(Redacted::join(masks, ", ")),
            Redacted::join(omissions, "; ")
        )
    }
}

/// A handoff before anything is cut.
struct Draft<'a> {
    id: Redacted,
    material: &'a Material<'a>,
    words: Words,
    items: Vec<Item>,
    is_resumed: bool,
    unreadable: u64,
}

struct Composed<'a> {
    text: Redacted,
    tokens: usize,
    packed: Packed<'a>,
    omissions: Vec<Redacted>,
}

impl Draft<'_> {
    fn compose(&self, budget: usize) -> Option<Composed<'_>> {
        let mut opening = frame::opening(self.material, &self.id, self.is_resumed);
        opening.push(if self.words.is_empty() {
            ""
        } else {
            frame::WORDS_HEADING
        });
        let mut room = budget
            .checked_sub(budget::count(&opening) + budget::count(&frame::closing(&self.id, &[])))?;
        // The closing names what was left out, so its size is known only after packing. On a large
        // budget, a guess at that spares packing twice.
        room = room.saturating_sub(budget / 250);
        loop {
            let packed = pack::pack(&self.words, &self.items, budget, room)?;
            let omissions = frame::omissions(self.material, &packed, self.unreadable);
            let text = safe!(
                "{}{}{}{}",
                opening,
                packed.words.text,
                packed.render_items(),
                frame::closing(&self.id, &omissions)
            );
            let tokens = budget::count(&text);
            match tokens.saturating_sub(budget) {
                0 => {
                    return Some(Composed {
                        text,
                        tokens,
                        packed,
                        omissions,
                    });
                }
                excess => room = room.checked_sub(excess.max(room / 200))?,
            }
        }
    }

    fn too_small(&self, budget: usize) -> Error {
        const STEP: usize = 50;
        let needed = (budget / STEP + 1..)
            .map(|steps| steps * STEP)
            .find(|budget| self.compose(*budget).is_some());
        let needed = needed.unwrap_or_default();
        Error::new(
            format!(
                "a budget of {budget} tokens is too small: this session needs at least {needed}"
            ),
            format!(
                "give a budget of {needed} or more; from 2000 on there is room for the open work too"
            ),
        )
    }
}

/// Gathers the session's own notes and those written on its branch, newest first.
fn shared_notes(
    context: &Context,
    session: &Session,
    digest: &Digest,
    place: &Place,
    resumed: Option<&Thread>,
) -> Vec<SharedNote> {
    let own = digest.notes.news().map(|(at, note)| SharedNote {
        number: Some(at.number),
        time: at.time,
        note: note.clone(),
    });
    let mut all: Vec<SharedNote> = own.collect();
    let written = if session.agent == NOTES {
        notes::written_beside(context, &session.id, NOTES_LIMIT)
    } else {
        let branch = session.branch.as_deref();
        notes::written_on(context, &place.project, branch, NOTES_LIMIT)
    };
    for notes::Written { time, note } in written {
        let is_new = resumed.is_none_or(|thread| time > thread.updated_at);
        if is_new && !all.iter().any(|shared| shared.note == note) {
            all.push(SharedNote {
                number: None,
                time,
                note,
            });
        }
    }
    all.sort_by_key(|shared| std::cmp::Reverse(shared.time));
    all
}

/// Fails if a history was there and gave nothing. With no history at all, the repository's state is still of use.
fn explain_emptiness(history: &History<'_>, session: &Session) -> Result<()> {
    let threads = history.threads(session)?;
    if threads.is_empty() {
        history
            .context()
            .warn("no conversation was recorded in this session");
        return Ok(());
    }
    Err(
        match threads.into_iter().find_map(|thread| thread.problem) {
            Some(problem) => Error::new(
                problem,
                "check the file, or upgrade cb; `cb sessions` lists the other sessions",
            ),
            None => Error::new(
                format!("session {} has no message to hand off", session.id),
                "choose another with --session; `cb sessions` lists them",
            ),
        },
    )
}

/// Returns the first of these sessions that is more than an agent which was opened and closed.
pub fn first_with_work(history: &History<'_>, sessions: Vec<Session>) -> Result<Option<Session>> {
    for session in &sessions {
        if !history.threads(session)?.is_empty()
            || !Digest::of(&history.log(session)?, None)?.is_empty()
        {
            return Ok(Some(session.clone()));
        }
    }
    Ok(sessions.into_iter().next())
}
