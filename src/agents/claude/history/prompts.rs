//! Follows the user's messages through Claude Code's queue and through rewinds, so that each counts once.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::agents::{Record, Sink};
use crate::event::{Channel, Payload};

/// A prompt's parent is among the last few records, unless the chain has a gap.
const RECENT_RECORDS: usize = 32;
const QUEUE_LIMIT: usize = 64;
/// Stands for the parent of a session's first prompt.
pub const START: &str = "start";

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Prompts {
    recent: VecDeque<u64>,
    typed: Vec<Typed>,
    queue: Vec<Queued>,
    /// Whether the agent has said or done anything since a message was last queued.
    pub worked_since_queueing: bool,
}

#[derive(Debug, Serialize, Deserialize)]
struct Typed {
    /// The hash of the parent's uuid. It has none in a gap of the chain, or once it is abandoned.
    parent: Option<u64>,
    uuid: u64,
    event: String,
}

#[derive(Debug, Serialize, Deserialize)]
struct Queued {
    /// `None` for an entry that is not the user's, which still takes its turn in the queue.
    event: Option<String>,
    text: String,
    is_waiting: bool,
}

fn hash(uuid: &str) -> u64 {
    xxh3_64(uuid.as_bytes())
}

impl Prompts {
    pub fn saw_record(&mut self, uuid: &str) {
        if self.recent.len() == RECENT_RECORDS {
            self.recent.pop_front();
        }
        self.recent.push_back(hash(uuid));
    }

    /// Records a message at once, because the session may end while it waits.
    pub fn enqueue(&mut self, record: Record<'_>, typed: Option<String>, sink: &mut dyn Sink) {
        if let Some(text) = &typed {
            sink.event(
                record,
                Payload::User {
                    content: text.clone(),
                    channel: Channel::MidTurn,
                },
            );
            self.worked_since_queueing = false;
        }
        if self.queue.len() == QUEUE_LIMIT {
            self.queue.remove(0);
        }
        let event = typed.is_some().then(|| record.id.to_owned());
        self.queue.push(Queued {
            event,
            text: typed.unwrap_or_default(),
            is_waiting: true,
        });
    }

    /// Notes that a message left the queue for the model: the one with this text, else the oldest.
    pub fn deliver(&mut self, text: &str) {
        let waiting = |matches: &dyn Fn(&Queued) -> bool| {
            self.queue
                .iter()
                .position(|queued| queued.is_waiting && matches(queued))
        };
        if let Some(index) = waiting(&|queued| !text.is_empty() && queued.text == text)
            .or_else(|| waiting(&|_| true))
        {
            self.queue[index].is_waiting = false;
        }
    }

    /// Retracts the waiting messages, which the user has taken back into the editor.
    pub fn take_back(&mut self, record: Record<'_>, sink: &mut dyn Sink) {
        for event in self
            .queue
            .extract_if(.., |queued| queued.is_waiting)
            .filter_map(|queued| queued.event)
        {
            sink.retract(record, &event);
        }
    }

    /// Records a message that reached the model in the middle of a turn, unless the queue had it.
    pub fn mid_turn(&mut self, record: Record<'_>, text: String, sink: &mut dyn Sink) {
        match self.queue.iter_mut().find(|queued| queued.text == text) {
            Some(queued) => queued.is_waiting = false,
            None => {
                self.enqueue(record, Some(text.clone()), sink);
                self.deliver(&text);
            }
        }
    }

    /// Records a prompt. One that shares its parent with an earlier prompt rewinds to before that one.
    pub fn prompt(
        &mut self,
        record: Record<'_>,
        parent: Option<&str>,
        text: String,
        sink: &mut dyn Sink,
    ) {
        let uuid = hash(record.id);
        if self.typed.iter().any(|typed| typed.uuid == uuid) {
            return;
        }
        let mut parent = parent.map(hash);
        match self
            .typed
            .iter()
            .position(|typed| parent.is_some() && typed.parent == parent)
        {
            Some(sibling) => {
                sink.rewind_to(record, &self.typed[sibling].event);
                self.typed[sibling..]
                    .iter_mut()
                    .for_each(|typed| typed.parent = None);
                // The rewind took any queued copy of this prompt with it.
                self.queue.clear();
            }
            None => {
                parent =
                    parent.filter(|parent| *parent == hash(START) || self.recent.contains(parent))
            }
        }
        // Messages that waited together arrive joined by newlines.
        let padded = format!("\n{text}\n");
        let is_repeated = |queued: &mut Queued| {
            queued.event.is_some() && padded.contains(&format!("\n{}\n", queued.text))
        };
        let mut repeated: Vec<Queued> = self.queue.extract_if(.., is_repeated).collect();
        self.queue.retain(|queued| queued.is_waiting);
        let stands_already =
            matches!(&repeated[..], [only] if only.text == text) && !self.worked_since_queueing;
        let event = match repeated
            .pop_if(|_| stands_already)
            .and_then(|queued| queued.event)
        {
            Some(event) => event,
            None => {
                repeated
                    .iter()
                    .filter_map(|queued| queued.event.as_ref())
                    .for_each(|event| sink.retract(record, event));
                sink.event(record, Payload::prompt(text));
                record.id.to_owned()
            }
        };
        self.typed.push(Typed {
            parent,
            uuid,
            event,
        });
    }
}
