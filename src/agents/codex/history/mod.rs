//! Reads Codex's history: one or more rollout files a thread.

mod aside;
mod calls;
mod files;
mod items;
mod line;
mod messages;
mod ran;
mod script;
mod subagents;
mod thread;

use std::io::{self, Read};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use self::files::{Link, Rollout};
use self::thread::Thread;
use crate::agents::jsonl::{self, Position};
use crate::agents::{Enters, Extent, Fact, Reader, Sink, Source};
use crate::context::Context;
use crate::error::{IoContext, Result};

/// How much of a compressed file's end a listing reads.
const COMPRESSED_END: usize = 256 * 1024;

pub struct History;

#[derive(Default, Serialize, Deserialize)]
struct Cursor {
    /// The rollout that was the thread's newest.
    rollout: String,
    position: Position,
    thread: Thread,
}

impl Reader for History {
    fn discover(&self, context: &Context, enters: Enters<'_>) -> Vec<Source> {
        let Some(home) = super::home(&context.env) else {
            return Vec::new();
        };
        let mut sources = Source::group(files::all(context, &home, enters));
        let titles = files::titles(&home);
        for source in &mut sources {
            if let Some(title) = titles.get(&source.id) {
                source.stamp = xxh3_64_with_seed(title.as_bytes(), source.stamp);
            }
        }
        sources
    }

    fn read(&self, source: &Source, extent: Extent<'_>, sink: &mut dyn Sink) -> Result<String> {
        let rollouts = Rollout::distinct(&source.paths);
        let Some(newest) = rollouts.last() else {
            return Ok(String::new());
        };
        let cursor = match extent {
            Extent::Ends => read_ends(&rollouts, sink).map(|()| String::new())?,
            Extent::After(cursor) => {
                let cursor = serde_json::from_str(cursor).unwrap_or_default();
                let cursor = read_after(newest, &rollouts, cursor, sink)?;
                serde_json::to_string(&cursor).unwrap_or_default()
            }
        };
        if let Some(title) = files::titles(newest.home()).get(&source.id) {
            sink.fact(Fact::Title(title));
        }
        Ok(cursor)
    }
}

fn read_after(
    newest: &Rollout,
    rollouts: &[Rollout],
    mut cursor: Cursor,
    sink: &mut dyn Sink,
) -> Result<Cursor> {
    let path = &newest.path;
    let can_go_on = cursor.rollout == newest.id
        && cursor.position != Position::default()
        && !newest.is_compressed()
        && cursor.position.holds_in(path);
    if can_go_on {
        cursor.thread.open(newest, None);
        cursor.position = jsonl::read_after(path, cursor.position, &mut cursor.thread, sink)?;
        if !cursor.thread.turns.has_lost_track() {
            cursor.thread.turns.forget_early();
            return Ok(cursor);
        }
    }
    let (inherited, is_complete) = newest.ancestry(rollouts, true);
    // A rewind starts a new rollout, which inherits only what was kept.
    let was_rewound = !cursor.rollout.is_empty() && newest.is_later_than(&cursor.rollout);
    if was_rewound && is_complete {
        sink.expect_whole_thread();
    }
    let mut thread = cursor.thread.started_again();
    for Link { rollout, end } in &inherited {
        thread.open(rollout, Some(*end));
        read_whole(rollout, &mut thread, sink)?;
    }
    thread.open(newest, None);
    let position = read_whole(newest, &mut thread, sink)?;
    thread.turns.forget_early();
    Ok(Cursor {
        rollout: newest.id.clone(),
        position,
        thread,
    })
}

fn read_whole(rollout: &Rollout, thread: &mut Thread, sink: &mut dyn Sink) -> Result<Position> {
    let start = Position::default();
    if !rollout.is_compressed() {
        return jsonl::read_after(&rollout.path, start, thread, sink);
    }
    (rollout.open())
        .and_then(|stream| jsonl::read_stream(stream, thread, sink))
        .or_cannot("read", &rollout.path)?;
    Ok(start)
}

fn read_ends(rollouts: &[Rollout], sink: &mut dyn Sink) -> Result<()> {
    let Some((newest, earlier)) = rollouts.split_last() else {
        return Ok(());
    };
    let mut thread = Thread::default();
    if !earlier.is_empty() {
        for Link { rollout, end } in newest.ancestry(earlier, false).0 {
            thread.open(&rollout, Some(end));
            read_whole(&rollout, &mut thread, sink)?;
        }
    }
    thread.open(newest, None);
    let path = &newest.path;
    if !newest.is_compressed() {
        return jsonl::read_ends(path, &mut thread, sink);
    }
    read_whole(newest, &mut thread, sink)?;
    if !sink.wants_more() {
        sink.skip_to_end();
        compressed_end(newest)
            .and_then(|end| jsonl::read_rest(&end[..], &mut thread, sink))
            .or_cannot("read", path)?;
    }
    Ok(())
}

fn compressed_end(rollout: &Rollout) -> io::Result<Vec<u8>> {
    let (mut stream, mut end) = (rollout.open()?, Vec::new());
    while ((&mut stream).take(4 * COMPRESSED_END as u64)).read_to_end(&mut end)? > 0 {
        let excess = end.len().saturating_sub(COMPRESSED_END);
        let last_line_end = memchr::memrchr(b'\n', &end[..excess]);
        end.drain(..last_line_end.map_or(0, |at| at + 1));
    }
    Ok(end)
}
