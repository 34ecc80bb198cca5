//! The folders in which OpenCode kept one JSON file for each session, message and part.
//!
//! | | Since 0.6 | Before, under `project/<name>/` |
//! |---|---|---|
//! | Session | `storage/session/<project>/<id>.json` | `storage/session/info/<id>.json` |
//! | Messages | `storage/message/<session>/` | `storage/session/message/<session>/` |
//! | Parts | `storage/part/<message>/` | `storage/session/part/<session>/<message>/` |

use std::io;
use std::path::{Path, PathBuf};

use super::conversation::{Conversation, Row, read_ends};
use crate::agents::{Extent, Sink, Source, entries, jsonl};
use crate::context::Context;
use crate::error::{IoContext, Result};
use crate::fs;

const FILE_LIMIT: u64 = 128 << 20;

pub fn discover(context: &Context, data: &Path) -> Vec<Source> {
    let projects = entries(context, &data.join("storage/session")).map(|entry| entry.path());
    let oldest = entries(context, &data.join("project"));
    let oldest = oldest.map(|entry| entry.path().join("storage/session/info"));
    let files = projects
        .chain(oldest)
        .flat_map(|folder| entries(context, &folder));
    let mut sources =
        Source::group(files.filter_map(|entry| Source::of_file(id_of(&entry.path())?, entry)));
    for source in &mut sources {
        // The newer layout is a copy of the older, and sorts after it.
        source.paths.reverse();
        let (messages, _) = folders(&source.paths[0], &source.id);
        source.stamp ^= messages.metadata().map_or(0, |folder| fs::stamp(&folder));
    }
    sources
}

pub fn read(path: &Path, id: &str, extent: Extent<'_>, sink: &mut dyn Sink) -> Result<()> {
    let mut read = || -> io::Result<()> {
        let mut conversation = Conversation::of(serde_json::from_str(&json_in(path)?)?, sink);
        let (messages, parts) = folders(path, id);
        let mut messages = files_in(&messages)?;
        conversation.drop_undone(&mut messages, |(id, _)| id);
        let mut read = |index: usize, sink: &mut dyn Sink| {
            let parts = files_in(&parts.join(&messages[index].0))?;
            let parts: Vec<_> = parts.iter().map(row_of).collect();
            conversation.message(&row_of(&messages[index]), &parts, sink);
            Ok(())
        };
        if matches!(extent, Extent::Ends) {
            return read_ends(messages.len(), sink, read);
        }
        // With no message left, the folder was cleaned up and nothing was undone.
        if !messages.is_empty() {
            sink.expect_whole_thread();
        }
        (0..messages.len()).try_for_each(|index| read(index, sink))
    };
    read().or_cannot("read", path)
}

/// Returns the folder of a session's messages, and the one that has a folder of parts for each.
fn folders(session_file: &Path, id: &str) -> (PathBuf, PathBuf) {
    let above = |levels| session_file.ancestors().nth(levels).unwrap_or(session_file);
    if above(1).ends_with("info") {
        (
            above(2).join("message").join(id),
            above(2).join("part").join(id),
        )
    } else {
        (above(3).join("message").join(id), above(3).join("part"))
    }
}

fn id_of(path: &Path) -> Option<String> {
    Some(
        path.file_name()?
            .to_str()?
            .strip_suffix(".json")?
            .to_owned(),
    )
}

/// Lists a folder's files by their ids, which sort by time.
fn files_in(folder: &Path) -> io::Result<Vec<(String, PathBuf)>> {
    let listing = fs::if_exists(std::fs::read_dir(folder))?
        .into_iter()
        .flatten()
        .flatten();
    let paths = listing.map(|entry| entry.path());
    let mut files: Vec<_> = paths
        .filter_map(|path| Some((id_of(&path)?, path)))
        .collect();
    files.sort_unstable();
    Ok(files)
}

fn json_in(path: &Path) -> io::Result<String> {
    let bytes = fs::read_bytes(path, FILE_LIMIT)?;
    Ok(jsonl::repair(&bytes)
        .trim_start_matches('\u{feff}')
        .to_owned())
}

/// A file that cannot be read is then counted as damaged.
fn row_of((id, path): &(String, PathBuf)) -> Row {
    (id.clone(), json_in(path).unwrap_or_default())
}
