//! Reduces a session's log to what the next agent needs, in one pass and in bounded memory.
//!
//! Everything here is still raw. The sections redact it as they word it.

mod evidence;
mod files;
mod run;
mod statements;
mod troubles;
mod work;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use jiff::Timestamp;

pub use self::evidence::Evidence;
pub use self::files::{Edited, Files, Undone};
pub use self::run::Run;
pub use self::statements::Statements;
pub use self::troubles::Trouble;
pub use self::work::Work;
use super::cues;
use crate::agents::REFUSED;
use crate::error::Result;
use crate::event::{Channel, Event, FileChange, Note, Payload, Sensitivity};
use crate::history::{CB, Ending, History, Log, NOTES, Session};

const RECENT_LIMIT: usize = 60;
const LIST_LIMIT: usize = 200;
/// A message of more bytes than this makes sense without the question before it.
const SHORT_ANSWER: usize = 80;

/// An event's place in the session. Threads are logged one after another, so time orders them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct At {
    pub time: Timestamp,
    pub number: u64,
    /// Whether the agent that gets the handoff has yet to learn of it.
    pub is_new: bool,
}

/// The latest values, oldest first.
#[derive(Debug)]
pub struct Latest<T> {
    values: BTreeMap<At, T>,
    /// How many were offered.
    pub total: usize,
}

impl<T> Default for Latest<T> {
    fn default() -> Self {
        Self {
            values: BTreeMap::new(),
            total: 0,
        }
    }
}

impl<T> Latest<T> {
    fn offer(&mut self, at: At, value: T, limit: usize) {
        self.total += usize::from(at.is_new);
        self.values.insert(at, value);
        if self.values.len() > limit {
            self.values.pop_first();
        }
    }

    pub fn last(&self) -> Option<(At, &T)> {
        self.values.last_key_value().map(|(at, value)| (*at, value))
    }

    /// Returns those that are new to the next agent, newest first.
    pub fn news(&self) -> impl Iterator<Item = (At, &T)> {
        self.values
            .iter()
            .rev()
            .filter(|(at, _)| at.is_new)
            .map(|(at, value)| (*at, value))
    }
}

/// One message of the user's.
#[derive(Debug)]
pub struct Said {
    pub at: At,
    pub content: String,
    pub channel: Channel,
    pub occasion: Option<Occasion>,
}

/// What came just before a message that may make no sense alone.
#[derive(Debug)]
pub enum Occasion {
    /// A reply that closed with a question.
    Question(String),
    /// A call that the user refused.
    Refusal(String),
    /// The turn was cut off.
    Stop,
}

/// The thread that is resumed, and how much of the other threads it has been told.
#[derive(Debug, Clone)]
pub struct Known {
    pub agent: String,
    pub thread: String,
    pub through: u64,
}

impl Known {
    pub fn by(log: &Log<'_>, agent: &str, thread: &str) -> Result<Self> {
        let mut known = Self {
            agent: agent.into(),
            thread: thread.into(),
            through: 0,
        };
        for event in log.live_events(1) {
            if let Event {
                payload: Payload::Briefed { through },
                origin,
                ..
            } = event?
                && (origin.agent == agent && origin.thread == thread)
            {
                known.through = known.through.max(through);
            }
        }
        Ok(known)
    }

    fn covers(&self, event: &Event) -> bool {
        let origin = &event.origin;
        event.number <= self.through
            || (origin.agent == self.agent && (origin.thread == self.thread || origin.is_subagent))
    }
}

/// How the last turn ended.
#[derive(Debug)]
pub struct End {
    pub at: At,
    pub agent: String,
    pub thread: String,
    pub ending: Ending,
    pub message: String,
}

#[derive(Debug, Default)]
pub struct Digest {
    pub said: Vec<Said>,
    pub work: Work,
    pub evidence: Evidence,
    pub files: Files,
    pub statements: Statements,
    /// Subagents' answers, each with its task.
    pub findings: Latest<(String, String)>,
    pub summary: Latest<String>,
    pub notes: Latest<Note>,
    pub replies: Latest<String>,
    pub commands: Latest<(String, Option<i32>)>,
    /// The calls that the user refused.
    pub refused: Latest<String>,
    pub end: Option<End>,
    /// The calls of the last turn that have no result. See [`Digest::with_unanswered_calls`].
    pub unanswered: Vec<String>,
    /// The time of the last thing that an agent or the user did.
    pub last_activity: Timestamp,
    /// The number of events that touched an excluded path, or printed a stored secret.
    pub excluded: usize,
}

/// What is remembered of a thread while its events pass.
#[derive(Default)]
struct Thread {
    clock: Timestamp,
    /// What the user's next message would follow.
    occasion: Option<Occasion>,
    task: String,
    last_words: Option<(At, String)>,
}

impl Digest {
    pub fn of(log: &Log<'_>, known: Option<&Known>) -> Result<Self> {
        let mut digest = Self::default();
        let mut threads: HashMap<String, Thread> = HashMap::new();
        for event in log.live_events(1) {
            let event = event?;
            if !threads.contains_key(&event.origin.thread) {
                threads.insert(event.origin.thread.clone(), Thread::default());
            }
            let Some(thread) = threads.get_mut(&event.origin.thread) else {
                continue;
            };
            // Within a thread, and across a handoff, the log's order outranks a clock that jumped.
            if let Payload::Briefed { through } = event.payload {
                thread.clock = thread
                    .clock
                    .max(log.event(through).map_or(thread.clock, |last| last.time));
            }
            thread.clock = thread.clock.max(event.time);
            let time = if event.supersedes.is_some() {
                event.time
            } else {
                thread.clock
            };
            let at = At {
                time,
                number: event.number,
                is_new: !known.is_some_and(|known| known.covers(&event)),
            };
            digest.take(at, event, thread, log.worktree());
        }
        digest.conclude(log.worktree());
        digest.statements.read_replies();
        digest.said.sort_by_key(|said| said.at);
        digest.add_unreported_findings(threads.into_values());
        Ok(digest)
    }

    /// Settles what only the end of the session shows.
    fn conclude(&mut self, worktree: &Path) {
        const CODE: [&str; 10] = [
            "py", "js", "mjs", "cjs", "ts", "tsx", "go", "rs", "rb", "sh",
        ];
        self.files.settle(None);
        // A turn that was cut off would have brought its stash back.
        if self
            .end
            .as_ref()
            .is_some_and(|end| end.ending == Ending::Done)
        {
            self.evidence.leave_stash();
        }
        for (path, file) in &self.files.edited {
            if file.change == FileChange::Deleted {
                self.evidence.forget_runs_of(path, file.last);
            }
        }
        for (at, path) in self.files.removed_from(At::default()) {
            let is_code = path
                .extension()
                .is_some_and(|own| CODE.iter().any(|it| own == *it));
            if is_code && !worktree.join(path).exists() {
                self.evidence.forget_runs_of(&path.to_string_lossy(), at);
            }
        }
    }

    /// Adds the calls that still wait for a result, which are in no event. They show that a turn
    /// was cut off, though its last event is a reply.
    pub fn with_unanswered_calls(
        mut self,
        history: &History<'_>,
        session: &Session,
    ) -> Result<Self> {
        let Some(end) = self.end.as_mut().filter(|end| end.at.is_new) else {
            return Ok(self);
        };
        let mut threads = history.threads(session)?.into_iter();
        if let Some(last) = threads.find(|it| it.agent == end.agent && it.native_id == end.thread) {
            let pending = history.bookmark(session, &last)?.pending;
            self.unanswered = pending.iter().map(|(_, call)| call.describe()).collect();
        }
        if !self.unanswered.is_empty() {
            end.ending = Ending::after_tool(Some(end.ending));
        }
        Ok(self)
    }

    /// Tells whether there is nothing to hand off.
    pub fn is_empty(&self) -> bool {
        self.end.is_none()
            && self.notes.last().is_none()
            && self.summary.last().is_none()
            && self.work.is_empty()
            && self.files.edited.is_empty()
            && self.statements.recorded.last().is_none()
    }

    fn take(&mut self, at: At, event: Event, thread: &mut Thread, worktree: &Path) {
        self.files.settle(Some(&event.payload));
        let is_main = !event.origin.is_subagent;
        if event.origin.agent != CB {
            self.last_activity = self.last_activity.max(event.time);
        }
        if is_main && event.origin.agent != NOTES {
            self.note_end(at, &event);
        }
        if event.sensitivity == Sensitivity::Excluded
            && !matches!(
                event.payload,
                Payload::GitState(_) | Payload::GitDiff { .. }
            )
        {
            self.excluded += 1;
            // That it changed is no secret, and bears on the test runs before.
            if matches!(event.payload, Payload::File { change, .. } if change != FileChange::Read) {
                self.files.take(at, &event, worktree);
            }
            return self.evidence.take_place(&event);
        }
        self.evidence.take(at, &event);
        self.files.take(at, &event, worktree);
        match event.payload {
            // A subagent's prompts are its parent's words, but a refusal or an answer is the user's.
            Payload::User {
                content,
                channel: Channel::Prompt | Channel::MidTurn,
            } if !is_main => thread.task = content,
            Payload::Assistant { content } if !is_main => thread.last_words = Some((at, content)),
            Payload::Tasks(_) | Payload::Summary { .. } | Payload::Plan { .. } if !is_main => {}
            Payload::User { content, channel } => {
                let occasion = thread.occasion.take().filter(|occasion| {
                    content.len() < SHORT_ANSWER || !matches!(occasion, Occasion::Question(_))
                });
                self.said.push(Said {
                    at,
                    content,
                    channel,
                    occasion,
                });
            }
            Payload::Assistant { content } => {
                thread.occasion =
                    cues::closing_question(&content).map(|_| Occasion::Question(content.clone()));
                self.statements.take_reply(at, &content);
                self.replies.offer(at, content, RECENT_LIMIT);
            }
            Payload::Error {
                message, context, ..
            } if message == REFUSED => {
                thread.occasion = Some(Occasion::Refusal(context.clone()));
                self.refused.offer(at, context, LIST_LIMIT);
            }
            // A refusal ends the turn too, and says more.
            Payload::Stop { .. } if !matches!(thread.occasion, Some(Occasion::Refusal(_))) => {
                thread.occasion = Some(Occasion::Stop)
            }
            Payload::Command {
                command, exit_code, ..
            } if is_main => self
                .commands
                .offer(at, (command, exit_code), RECENT_LIMIT / 2),
            Payload::Finding { task, content } => {
                self.findings.offer(at, (task, content), LIST_LIMIT)
            }
            Payload::Summary { content } => self.summary.offer(at, content, 1),
            Payload::Note(note) => self.notes.offer(at, note, LIST_LIMIT),
            payload @ (Payload::Decision { .. } | Payload::Assumption { .. }) => {
                self.statements.recorded.offer(at, payload, LIST_LIMIT)
            }
            payload => self.work.take(at, payload),
        }
    }

    fn note_end(&mut self, at: At, event: &Event) {
        let previous = self.end.as_ref().map(|end| end.ending);
        let Some(ending) = Ending::after(previous, &event.payload) else {
            return;
        };
        let is_same_stop = previous == Some(ending)
            && !matches!(ending, Ending::Done | Ending::Unfinished)
            && !matches!(event.payload, Payload::Stop { .. });
        if is_same_stop || self.end.as_ref().is_some_and(|end| end.at > at) {
            return;
        }
        let message = match &event.payload {
            Payload::Stop { message, .. } => message.clone(),
            _ => String::new(),
        };
        let (agent, thread) = match self
            .end
            .take()
            .filter(|end| end.thread == event.origin.thread)
        {
            Some(End { agent, thread, .. }) => (agent, thread),
            None => (event.origin.agent.clone(), event.origin.thread.clone()),
        };
        self.end = Some(End {
            at,
            agent,
            thread,
            ending,
            message,
        });
    }

    /// Adds the last words of subagents whose answer never reached their parent.
    fn add_unreported_findings(&mut self, threads: impl Iterator<Item = Thread>) {
        let mut unreported: Vec<_> = threads
            .filter_map(|thread| Some((thread.last_words?, thread.task)))
            .filter(|((_, words), task)| {
                task != "Warmup"
                    && !self
                        .findings
                        .values
                        .values()
                        .any(|(_, answer)| answer.contains(words.trim()))
            })
            .collect();
        unreported.sort();
        for ((at, words), task) in unreported {
            self.findings.offer(at, (task, words), LIST_LIMIT);
        }
    }
}
