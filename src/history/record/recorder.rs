//! The sink that turns what a reader finds into the log's events.

use std::path::Path;

use jiff::Timestamp;

use super::Bookmark;
use super::place::Place;
use crate::agents::{Action, Fact, Output, Record, Sink, Skipped, envelope};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::event::{Channel, Payload};
use crate::history::log::Choice;
use crate::history::{Appender, Draft, Session};
use crate::redact::{self, Redactor};

/// More calls than this are never open at once; the oldest have lost their results.
const PENDING_LIMIT: usize = 256;
const UNKNOWN_TYPES_LIMIT: usize = 32;
/// What a reply asks of the user is within this many bytes of its end.
const QUESTION_LENGTH: usize = 400;

pub struct Recorder<'a, 'store> {
    context: &'a Context,
    session: &'a Session,
    appender: &'a mut Appender<'store>,
    pub(super) bookmark: &'a mut Bookmark,
    pub(super) place: Place,
    pub(super) redactor: Redactor,
    is_whole_thread: bool,
    failure: Option<Error>,
}

impl<'a, 'store> Recorder<'a, 'store> {
    pub fn new(
        context: &'a Context,
        session: &'a Session,
        appender: &'a mut Appender<'store>,
        bookmark: &'a mut Bookmark,
    ) -> Result<Self> {
        let cwd = bookmark
            .first_cwd
            .as_deref()
            .map(Path::new)
            .or(session.cwd.as_deref());
        Ok(Self {
            place: Place::of(context, cwd.unwrap_or(&context.project.worktree))?,
            redactor: context.redactor(),
            context,
            session,
            appender,
            bookmark,
            is_whole_thread: false,
            failure: None,
        })
    }

    /// Ends a reading. Only one that reached the end can show that something was undone.
    pub fn finish(mut self, is_complete: bool) -> Result<()> {
        if self.is_whole_thread && is_complete {
            let id = format!("undone:{}", self.appender.count());
            self.take_back(
                Record {
                    id: &id,
                    time: None,
                },
                Choice::Absent,
            );
        }
        // A call that is waiting for its result must not carry an excluded file into the store.
        for (id, action) in std::mem::take(&mut self.bookmark.pending) {
            let action = self.without_excluded_input(action);
            self.bookmark.pending.push((id, action));
        }
        self.failure.map_or(Ok(()), Err)
    }

    pub(super) fn cwd(&self) -> &Path {
        let cwd = self
            .bookmark
            .cwd
            .as_deref()
            .map(Path::new)
            .or(self.session.cwd.as_deref());
        cwd.unwrap_or(&self.context.project.worktree)
    }

    pub(super) fn emit(
        &mut self,
        record: Record<'_>,
        payload: Payload,
        body: &str,
        is_excluded: bool,
    ) {
        let draft = Draft {
            id: record.id,
            time: self.time_of(record),
            payload,
            body,
            is_excluded,
        };
        self.attempt(|this| {
            if this.is_whole_thread {
                this.appender.restate(draft)
            } else {
                this.appender.push(draft)
            }
        });
    }

    /// Emits the second event of a record.
    pub(super) fn emit_after(
        &mut self,
        record: Record<'_>,
        payload: Payload,
        body: &str,
        is_excluded: bool,
    ) {
        self.emit(
            Record {
                id: &second_id(record.id),
                ..record
            },
            payload,
            body,
            is_excluded,
        );
    }

    /// Learns the secrets in text that is not stored.
    pub(super) fn withhold(&mut self, text: &str) {
        self.appender.withhold(text);
    }

    fn time_of(&mut self, record: Record<'_>) -> Timestamp {
        self.bookmark.time = record.time.unwrap_or(self.bookmark.time);
        self.bookmark.time
    }

    fn attempt(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) {
        if self.failure.is_none() {
            self.failure = work(self).err();
        }
    }

    fn take_back(&mut self, record: Record<'_>, choice: Choice<'_>) {
        let time = self.time_of(record);
        self.attempt(|this| {
            let earliest =
                this.appender
                    .retract(&format!("{}#retracts", record.id), time, choice)?;
            if let (Some(earliest), Choice::From(_)) = (earliest, choice) {
                this.bookmark.rewinds.push((earliest, time));
                this.bookmark.pending.clear();
            }
            Ok(())
        });
    }

    /// Records the user's words, less any that are cb's own.
    fn user_message(&mut self, record: Record<'_>, content: String, channel: Channel) {
        if channel == Channel::Prompt {
            self.bookmark.pending.clear();
        }
        let reply_end = std::mem::take(&mut self.bookmark.reply_end);
        let question = match &channel {
            Channel::Answer { question } => question,
            _ => &reply_end,
        };
        let mut secrets = Vec::new();
        redact::learn_answer(question, &content, &mut secrets);
        self.appender.follow(secrets);
        let Some(opened) = envelope::open(&content) else {
            return self.emit(record, Payload::User { content, channel }, "", false);
        };
        let is_this_session = opened.session == self.session.id;
        let received = match opened.handoff {
            _ if is_this_session => Payload::Briefed {
                through: opened.through,
            },
            // That session is not in this store, so the handoff is all that is known of it.
            "" => Payload::System {
                content: format!("Continues session {}.", opened.session),
            },
            handoff => Payload::Summary {
                content: envelope::contents(handoff).to_owned(),
            },
        };
        self.emit(record, received, "", false);
        if !opened.typed.is_empty() {
            self.emit_after(
                record,
                Payload::User {
                    content: opened.typed,
                    channel,
                },
                "",
                false,
            );
        }
    }
}

fn second_id(id: &str) -> String {
    format!("{id}#2")
}

impl Sink for Recorder<'_, '_> {
    fn fact(&mut self, fact: Fact<'_>) {
        let Fact::Cwd(cwd) = fact else { return };
        if self.bookmark.cwd.as_deref() != Some(cwd) {
            self.bookmark.cwd = Some(cwd.into());
        }
        if self.bookmark.first_cwd.is_none() {
            self.bookmark.first_cwd = Some(cwd.into());
            if self.session.cwd.as_deref() != Some(Path::new(cwd)) {
                self.attempt(|this| {
                    Place::of(this.context, Path::new(cwd)).map(|place| this.place = place)
                });
            }
        }
    }

    fn event(&mut self, record: Record<'_>, payload: Payload) {
        if let Payload::Assistant { content } = &payload {
            let start = content.ceil_char_boundary(content.len().saturating_sub(QUESTION_LENGTH));
            content[start..].clone_into(&mut self.bookmark.reply_end);
        }
        match payload {
            Payload::User { content, channel } => self.user_message(record, content, channel),
            payload => self.emit(record, payload, "", false),
        }
    }

    fn call(&mut self, call_id: &str, action: Action) {
        self.take_call(call_id);
        if self.bookmark.pending.len() == PENDING_LIMIT {
            self.bookmark.pending.remove(0);
        }
        self.bookmark.pending.push((call_id.into(), action));
    }

    fn take_call(&mut self, call_id: &str) -> Option<Action> {
        let index = self
            .bookmark
            .pending
            .iter()
            .rposition(|(id, _)| id == call_id)?;
        Some(self.bookmark.pending.remove(index).1)
    }

    fn action(&mut self, record: Record<'_>, action: Action, output: Output<'_>) {
        self.record_action(record, action, output);
    }

    fn retract(&mut self, record: Record<'_>, id: &str) {
        let cause = format!("{}:{id}", record.id);
        self.take_back(
            Record {
                id: &cause,
                ..record
            },
            Choice::These(&[id, &second_id(id)]),
        );
    }

    fn rewind_to(&mut self, record: Record<'_>, id: &str) {
        self.take_back(record, Choice::From(id));
    }

    fn expect_whole_thread(&mut self) {
        self.is_whole_thread = true;
        self.bookmark.pending.clear();
        self.bookmark.gaps = Default::default();
        self.bookmark.logged = None;
        self.bookmark.time = Timestamp::default();
    }

    fn skipped(&mut self, why: Skipped<'_>) {
        let gaps = &mut self.bookmark.gaps;
        match why {
            Skipped::Damaged => gaps.damaged += 1,
            Skipped::Unknown(kind) => {
                let is_named = kind.len() <= 64
                    && (gaps.unknown.len() < UNKNOWN_TYPES_LIMIT
                        || gaps.unknown.contains_key(kind));
                *gaps
                    .unknown
                    .entry(if is_named { kind } else { "other" }.into())
                    .or_default() += 1;
            }
        }
    }

    fn wants_more(&self) -> bool {
        self.failure.is_none()
    }
}
