//! The replies that state a decision, an assumption or an abandoned approach.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::{At, Latest};
use crate::event::Payload;
use crate::handoff::cues::{self, Kind};
use crate::parallel;

const LIMIT_PER_KIND: usize = 60;
const UNREAD_LIMIT: usize = 2 << 20;
const REPLIES_PER_JOB: usize = 128;

#[derive(Debug, Default)]
pub struct Statements {
    /// Those given to `cb checkpoint`.
    pub recorded: Latest<Payload>,
    /// Whole replies, since a sentence is cut out only after redaction. The strongest and newest stay.
    replies: BTreeMap<Kind, BTreeMap<(u8, At), Arc<str>>>,
    unread: Vec<(At, Arc<str>)>,
    unread_bytes: usize,
    /// The hashes of the sentences so far. An agent repeats itself, and the first time counts.
    seen: HashSet<u64>,
}

impl Statements {
    pub(super) fn take_reply(&mut self, at: At, reply: &str) {
        self.unread_bytes += reply.len();
        self.unread.push((at, reply.into()));
        if self.unread_bytes > UNREAD_LIMIT {
            self.read_replies();
        }
    }

    /// Looks for statements in the replies that have gathered, on every core.
    pub(super) fn read_replies(&mut self) {
        let unread = std::mem::take(&mut self.unread);
        self.unread_bytes = 0;
        let groups: Vec<_> = unread.chunks(REPLIES_PER_JOB).collect();
        let found = parallel::map(&groups, |group| {
            group
                .iter()
                .map(|(_, reply)| cues::statements(reply))
                .collect::<Vec<_>>()
        });
        for ((at, reply), statements) in unread.iter().zip(found.into_iter().flatten()) {
            let mut strongest: BTreeMap<Kind, u8> = BTreeMap::new();
            for statement in statements {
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
                kept.insert((strength, *at), Arc::clone(reply));
                if kept.len() > LIMIT_PER_KIND {
                    kept.pop_first();
                }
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
