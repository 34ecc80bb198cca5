//! A session's events in the order in which they happened. The log has one thread after another.

use std::collections::HashMap;

use crate::error::Result;
use crate::event::{Event, Payload};
use crate::history::Log;

/// Streams every event by time. What a subagent did for one task stays together, where it began,
/// so that subagents which ran side by side can each be read.
pub fn in_time<'a>(log: &'a Log<'_>) -> Result<impl Iterator<Item = Result<Event>> + 'a> {
    let mut clocks: HashMap<String, i64> = HashMap::new();
    let mut places = Vec::new();
    for event in log.events(1) {
        let event = event?;
        let (origin, time) = (&event.origin, event.time.as_millisecond());
        let clock = clocks.entry(origin.thread.clone()).or_insert(time);
        // Within a thread, the log's order outranks a clock that jumped back.
        if !origin.is_subagent || matches!(event.payload, Payload::User { .. }) {
            *clock = time.max(*clock);
        }
        places.push((*clock, event.number));
    }
    places.sort_unstable();
    let runs = places.chunk_by(|(_, a), (_, b)| a + 1 == *b);
    let runs: Vec<_> = runs.map(|run| (run[0].1, run.len())).collect();
    Ok(runs
        .into_iter()
        .flat_map(|(first, count)| log.events(first).take(count)))
}
