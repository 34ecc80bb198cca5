//! Reads pi's history: one file a session, whose entries form a tree.
//!
//! The conversation is the path from the root to the last entry. `/tree` moves to another branch,
//! and can come back to one that was left.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::records::Records;
use crate::agents::jsonl::{self, Format, Position};
use crate::agents::{Enters, Extent, Reader, Sink, Source, entries};
use crate::context::Context;
use crate::error::Result;

pub struct History;

impl Reader for History {
    fn discover(&self, context: &Context, enters: Enters<'_>) -> Vec<Source> {
        let env = &context.env;
        let default = || Some(env.home()?.join(".pi/agent"));
        let home = env.path_var("PI_CODING_AGENT_DIR").or_else(default);
        let projects = home
            .iter()
            .flat_map(|home| entries(context, &home.join("sessions")));
        let folders = projects
            .map(|entry| entry.path())
            .chain(env.path_var("PI_CODING_AGENT_SESSION_DIR"));
        Source::group(
            folders
                .filter(|folder| enters(folder))
                .flat_map(|folder| entries(context, &folder))
                .filter_map(|entry| {
                    let name = entry.file_name().into_string().ok()?;
                    let (_time, id) = name.strip_suffix(".jsonl")?.split_once('_')?;
                    Source::of_file(id, entry)
                }),
        )
    }

    fn read(&self, source: &Source, extent: Extent<'_>, sink: &mut dyn Sink) -> Result<String> {
        let Extent::After(cursor) = extent else {
            return jsonl::read::<Records>(source, extent, sink);
        };
        let length = |path: &&std::path::PathBuf| path.metadata().map_or(0, |file| file.len());
        let Some(path) = source.paths.iter().max_by_key(length) else {
            return Ok(String::new());
        };
        let cursor = read_after(path, serde_json::from_str(cursor).unwrap_or_default(), sink)?;
        Ok(serde_json::to_string(&cursor).unwrap_or_default())
    }
}

fn read_after(
    path: &Path,
    (position, mut branch): (Position, Branch),
    sink: &mut dyn Sink,
) -> Result<(Position, Branch)> {
    let has_grown = position != Position::default() && position.holds_in(path);
    if has_grown {
        let position = jsonl::read_after(path, position, &mut branch, sink)?;
        if !branch.has_moved {
            return Ok((position, branch));
        }
    }
    let mut tree = Tree::default();
    jsonl::read_after(path, Position::default(), &mut tree, sink)?;
    // A file that was rewritten shorter takes nothing back.
    if has_grown {
        sink.expect_whole_thread();
    }
    let mut branch = Branch {
        abandoned: Some(tree.abandoned()),
        ..Branch::default()
    };
    let position = jsonl::read_after(path, Position::default(), &mut branch, sink)?;
    Ok((position, branch))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Node<'a> {
    r#type: &'a str,
    id: Option<&'a str>,
    parent_id: Option<&'a str>,
}

impl<'a> Node<'a> {
    /// Returns an entry's id and its parent's. The header has no place in the tree.
    fn of(line: &'a str) -> Option<(&'a str, Option<&'a str>)> {
        let node: Node = serde_json::from_str(line).ok()?;
        Some((
            node.id.filter(|_| node.r#type != "session")?,
            node.parent_id,
        ))
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Tree {
    places: HashMap<String, usize>,
    parents: Vec<Option<usize>>,
}

impl Format for Tree {
    fn record(&mut self, line: &str, _: &mut dyn Sink) -> serde_json::Result<()> {
        if let Some((id, parent)) = Node::of(line) {
            // A parent whose line is damaged came right after the entry before it.
            let before = self.parents.len().checked_sub(1);
            let parent = parent.and_then(|id| self.places.get(id).copied().or(before));
            self.places.insert(id.to_owned(), self.parents.len());
            self.parents.push(parent);
        }
        Ok(())
    }
}

impl Tree {
    fn abandoned(mut self) -> HashSet<String> {
        let last = self.parents.len().checked_sub(1);
        let path: HashSet<_> = std::iter::successors(last, |place| self.parents[*place]).collect();
        self.places.retain(|_, place| !path.contains(place));
        self.places.into_keys().collect()
    }
}

/// Passes on the entries of one branch.
#[derive(Default, Serialize, Deserialize)]
struct Branch {
    records: Records,
    leaf: Option<String>,
    /// Known in a whole reading. Any other ends at the first entry that leaves the branch.
    #[serde(skip)]
    abandoned: Option<HashSet<String>>,
    #[serde(skip)]
    has_moved: bool,
}

impl Format for Branch {
    fn record(&mut self, line: &str, sink: &mut dyn Sink) -> serde_json::Result<()> {
        if let Some((id, parent)) = Node::of(line) {
            match &self.abandoned {
                Some(abandoned) if abandoned.contains(id) => return Ok(()),
                Some(_) => {}
                None => self.has_moved |= parent != self.leaf.as_deref(),
            }
            self.leaf = Some(id.to_owned());
        }
        if self.has_moved {
            return Ok(());
        }
        self.records.record(line, sink)
    }
}
