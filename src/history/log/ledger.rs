//! Which records a session's log holds already, so that reading one again adds nothing.

use std::collections::{HashMap, HashSet};

use foldhash::fast::RandomState;
use xxhash_rust::xxh3::xxh3_64;

/// What is remembered of one event.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Entry {
    pub key: u64,
    /// The hash of its content. A retraction has none, since nothing replaces or retracts it.
    pub digest: u64,
    pub time: i64,
}

impl Entry {
    pub const NO_DIGEST: u64 = 0;

    pub fn key_of(id: &str) -> u64 {
        xxh3_64(id.as_bytes())
    }

    pub fn write(self, bytes: &mut Vec<u8>) {
        bytes.extend(
            [self.key, self.digest, self.time.cast_unsigned()]
                .map(u64::to_le_bytes)
                .as_flattened(),
        );
    }

    pub fn read_all(bytes: &[u8]) -> impl Iterator<Item = Self> {
        bytes
            .as_chunks::<8>()
            .0
            .as_chunks::<3>()
            .0
            .iter()
            .map(|fields| {
                let [key, digest, time] = fields.map(u64::from_le_bytes);
                Self {
                    key,
                    digest,
                    time: time.cast_signed(),
                }
            })
    }

    fn identity(self) -> u64 {
        self.key ^ self.digest
    }
}

/// One record of a thread, and the event that stands for it now.
#[derive(Debug)]
struct Slot {
    number: u64,
    digest: u64,
    time: i64,
    is_live: bool,
    /// Whether the current reading has met it.
    is_present: bool,
}

/// One thread's records, in the order in which they first appeared.
#[derive(Debug, Default)]
struct Records {
    slots: Vec<Slot>,
    by_key: HashMap<u64, usize, RandomState>,
}

#[derive(Debug, Default)]
pub struct Ledger {
    /// Every version of every record, in any thread: a fork or a subagent may repeat its parent.
    seen: HashSet<u64, RandomState>,
    threads: HashMap<(String, String), usize>,
    records: Vec<Records>,
}

/// A thread's place in the ledger.
#[derive(Debug, Clone, Copy)]
pub struct ThreadIndex(usize);

impl Ledger {
    pub fn thread(&mut self, agent: &str, id: &str) -> ThreadIndex {
        ThreadIndex(
            *self
                .threads
                .entry((agent.into(), id.into()))
                .or_insert_with(|| {
                    self.records.push(Records::default());
                    self.records.len() - 1
                }),
        )
    }

    pub fn has_seen(&self, entry: Entry) -> bool {
        self.seen.contains(&entry.identity())
    }

    /// Tells whether this version of a record is the one in force, and notes that it was met.
    pub fn confirm(&mut self, thread: ThreadIndex, entry: Entry) -> bool {
        let Records { slots, by_key } = &mut self.records[thread.0];
        let slot = by_key.get(&entry.key).map(|index| &mut slots[*index]);
        match slot {
            Some(slot) => {
                slot.is_present = slot.is_live && slot.digest == entry.digest;
                slot.is_present
            }
            None => self.seen.contains(&entry.identity()),
        }
    }

    /// Enters an event, and returns the number of the live one that it replaces.
    pub fn enter(
        &mut self,
        thread: ThreadIndex,
        entry: Entry,
        number: u64,
        is_live: bool,
        is_present: bool,
    ) -> Option<u64> {
        self.seen.insert(entry.identity());
        if entry.digest == Entry::NO_DIGEST {
            return None;
        }
        let Records { slots, by_key } = &mut self.records[thread.0];
        let slot = Slot {
            number,
            digest: entry.digest,
            time: entry.time,
            is_live,
            is_present,
        };
        let index = *by_key.entry(entry.key).or_insert(slots.len());
        match slots.get_mut(index) {
            Some(earlier) => Some(std::mem::replace(earlier, slot))
                .filter(|old| old.is_live)
                .map(|old| old.number),
            None => {
                slots.push(slot);
                None
            }
        }
    }

    /// Retracts the records that `choice` names. Returns their numbers and the earliest time.
    pub fn retract(&mut self, thread: ThreadIndex, choice: Choice<'_>) -> Option<(Vec<u64>, i64)> {
        let Records { slots, by_key } = &mut self.records[thread.0];
        let index_of = |id: &str| by_key.get(&Entry::key_of(id)).copied();
        let indexes: Vec<usize> = match choice {
            Choice::These(ids) => ids.iter().filter_map(|id| index_of(id)).collect(),
            Choice::From(id) => (index_of(id)?..slots.len()).collect(),
            Choice::Absent => (0..slots.len())
                .filter(|index| !slots[*index].is_present)
                .collect(),
            Choice::All => (0..slots.len()).collect(),
        };
        let (numbers, times): (Vec<u64>, Vec<i64>) = (indexes.into_iter())
            .filter_map(|index| {
                let slot = &mut slots[index];
                std::mem::take(&mut slot.is_live).then_some((slot.number, slot.time))
            })
            .unzip();
        Some((numbers, times.into_iter().min()?))
    }
}

/// Which of a thread's records are retracted.
#[derive(Debug, Clone, Copy)]
pub enum Choice<'a> {
    These(&'a [&'a str]),
    /// This one and all that came after it.
    From(&'a str),
    /// Those that the current reading did not meet.
    Absent,
    All,
}
