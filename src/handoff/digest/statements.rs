//! The replies that state a decision, an assumption or an abandoned approach.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use super::{At, Latest};
use crate::event::Payload;
use crate::handoff::cues::{self, Kind};

const LIMIT_PER_KIND: usize = 60;

#[derive(Debug, Default)]
pub struct Statements {
    /// Those given to `cb checkpoint`.
    pub recorded: Latest<Payload>,
    /// Whole replies, since a sentence is cut out only after redaction. The strongest and newest stay.
    replies: BTreeMap<Kind, BTreeMap<(u8, At), Rc<str>>>,
    /// The hashes of the sentences so far. An agent repeats itself, and the first time counts.
    seen: HashSet<u64>,
}

impl Statements {
    pub(super) fn take_reply(&mut self, at: At, reply: &str) {
        let mut shared = None;
        let mut strongest: BTreeMap<Kind, u8> = BTreeMap::new();
        for statement in cues::statements(reply) {
            if self
                .seen
                .insert(xxhash_rust::xxh3::xxh3_64(statement.text.as_bytes()))
                && at.is_new
            {
                let strength = strongest.entry(statement.kind).or_default();
                *strength = statement.strength.max(*strength);
            }
        }
        for (kind, strength) in strongest {
            let kept = self.replies.entry(kind).or_default();
            kept.insert(
                (strength, at),
                Rc::clone(shared.get_or_insert_with(|| reply.into())),
            );
            if kept.len() > LIMIT_PER_KIND {
                kept.pop_first();
            }
        }
    }

    /// Returns the replies that hold a statement of one kind, the strongest and newest first.
    pub fn replies(&self, kind: Kind) -> impl Iterator<Item = (At, &str)> {
        self.replies
            .get(&kind)
            .into_iter()
            .flatten()
            .rev()
            .map(|((_, at), reply)| (*at, &**reply))
    }
}
