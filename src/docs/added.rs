//! What users and agents add to a project's docs under a label. Files and folders are only
//! remembered here, so later edits to them are seen.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};

use super::file::Treatment;
use super::listing::{Content, Listing};
use super::plan::{Plan, Selection, Source, SourceKind};
use crate::context::Context;
use crate::error::{Error, IoContext, Result};
use crate::platform::watch::Watch;
use crate::store::{Store, damaged};

const LONGEST_LABEL: usize = 1_000;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Addition {
    pub key: i64,
    pub label: String,
    pub chunk_count: u32,
    /// `None` for a text.
    location: Option<Location>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Location {
    /// Relative to the worktree if it lies inside, so that every worktree has its own.
    path: PathBuf,
    /// `None` for a file.
    folder: Option<FolderOptions>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FolderOptions {
    /// Without one, Markdown files.
    pub glob: Option<String>,
    pub recursive: bool,
    pub strips_front_matter: bool,
}

/// Who is adding. An agent reads only inside the project, and in what the user has added.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Adder {
    User,
    Agent,
}

/// What a file or folder held when it was added.
#[derive(Debug, Default, Serialize)]
pub struct Added {
    pub label: String,
    pub files: usize,
    pub chunks: usize,
    pub chunks_with_code: usize,
    pub errors: Vec<String>,
}

impl Addition {
    pub fn source(&self, context: &Context) -> Option<Source> {
        Some(self.location.as_ref()?.source(context, &self.label))
    }
}

impl Location {
    fn source(&self, context: &Context, label: &str) -> Source {
        let path = context.project.worktree.join(&self.path);
        let (kind, base, selection) = match self.folder.clone() {
            Some(FolderOptions {
                glob, recursive, ..
            }) => (SourceKind::Named, path, Selection::Walk { glob, recursive }),
            None => {
                let base = path.parent().unwrap_or(&path).to_owned();
                (SourceKind::Single, base, Selection::Paths(vec![path]))
            }
        };
        Source {
            label: label.to_owned(),
            kind,
            base,
            selection,
            treatment: Treatment {
                strips_front_matter: self.folder.as_ref().is_some_and(|f| f.strips_front_matter),
                prefixes_dates: false,
            },
            // A path inside the project must stay inside, whatever a later checkout makes of it.
            is_trusted: self.path.is_absolute(),
        }
    }
}

pub(super) fn list(context: &Context, store: &Store) -> Result<Vec<Addition>> {
    let mut select = store.prepare_cached(
        "SELECT key, label, chunk_count, location FROM additions \
         WHERE project = ? AND (expires_at IS NULL OR expires_at > ?) ORDER BY label",
    )?;
    let now = context.env.now().as_millisecond();
    let additions = select.query_and_then(params![context.project.key(), now], |row| {
        let location: Option<String> = row.get(3)?;
        let location = location.as_deref().map(serde_json::from_str);
        Ok(Addition {
            key: row.get(0)?,
            label: row.get(1)?,
            chunk_count: row.get(2)?,
            location: location.transpose().map_err(damaged)?,
        })
    })?;
    additions.collect()
}

/// Adds a file, or with `folder` a folder. Without a label, a folder gets its name and a file its path.
pub fn add(
    context: &Context,
    adder: Adder,
    path: &Path,
    label: Option<&str>,
    folder: Option<FolderOptions>,
) -> Result<Added> {
    let store = context.open_store()?;
    let others = list(context, &store)?;
    let real = dunce::canonicalize(path).or_cannot("open", path)?;
    let inside = real.strip_prefix(&context.project.worktree).ok();
    let is_within = |other: &Addition| {
        (other.location.as_ref()).is_some_and(|l| real.starts_with(&l.path) && l.path.is_absolute())
    };
    let is_own = inside.is_some() && !context.is_too_wide(&context.project.worktree);
    let refuse =
        |fault: &str, hint: &str| Err(Error::new(format!("{} {fault}", path.display()), hint));
    if adder == Adder::Agent && !is_own && !others.iter().any(is_within) {
        return refuse(
            "lies outside the project",
            "ask the user to run `cb index PATH` on its folder",
        );
    } else if real.is_dir() != folder.is_some() {
        let fault = if real.is_dir() {
            "is a folder"
        } else {
            "is not a folder"
        };
        return refuse(
            fault,
            "use `index` for a file, and `index_folder` for a folder",
        );
    } else if context.is_too_wide(&real) {
        return refuse("is too much to index whole", "name a folder inside it");
    } else if context.exclusions(&context.project.worktree)?.covers(&real) {
        return refuse(
            "is an excluded path",
            "its contents never leave, so index something else",
        );
    }
    let location = Location {
        path: inside.filter(|_| is_own).unwrap_or(&real).to_owned(),
        folder,
    };
    let name = real.file_name().unwrap_or_default().to_string_lossy();
    let is_taken = |other: &Addition| {
        other.label == name
            && other
                .location
                .as_ref()
                .is_none_or(|l| l.path != location.path)
    };
    let label = match label {
        Some(label) => label.into(),
        None if location.folder.is_some() && !others.iter().any(is_taken) => name,
        None => location.path.to_string_lossy(),
    };
    let added = survey(
        context,
        location.source(context, &checked_label(context, &label)?),
    )?;
    match added.errors.first() {
        Some(error) if location.folder.is_none() => {
            return Err(Error::new(error, "index another file"));
        }
        // A mistaken glob must not replace what the label held.
        _ if added.files == 0 && adder == Adder::Agent => return Ok(added),
        _ => {}
    }
    let location = serde_json::to_string(&location)
        .map_err(|error| Error::new(error.to_string(), "rename it"))?;
    store.write(|database| replace(context, database, &added.label, Some(&location), 0, None))?;
    Ok(added)
}

/// Returns `name`, with a number after it if it is taken, so that a default label replaces nothing.
pub fn unused_label(context: &Context, name: &str) -> Result<String> {
    let taken = list(context, &context.open_store()?)?;
    let mut labels = [name.to_owned()]
        .into_iter()
        .chain((2..).map(|n| format!("{name} {n}")));
    Ok(labels
        .find(|label| taken.iter().all(|other| other.label != *label))
        .unwrap_or_default())
}

/// Takes a label out of the project's docs, and erases its text.
pub fn remove(context: &Context, label: &str) -> Result<()> {
    let store = context.open_store()?;
    let labels: Vec<String> = list(context, &store)?
        .into_iter()
        .map(|a| a.label)
        .collect();
    if !labels.iter().any(|known| known == label) {
        let hint = match labels.is_empty() {
            true => "nothing has been added to this project's docs".to_owned(),
            false => format!("name one of: {}", labels.join(", ")),
        };
        return Err(Error::new(format!("nothing was added as `{label}`"), hint));
    }
    store.execute_batch("PRAGMA secure_delete = ON")?;
    let delete = "DELETE FROM additions WHERE project = ? AND label = ?";
    store.execute(delete, [&context.project.key(), label])?;
    Ok(store.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?)
}

fn survey(context: &Context, source: Source) -> Result<Added> {
    let label = source.label.clone();
    let mut plan = Plan::default();
    plan.sources.push(source);
    let listing = Listing::of(context, &plan, &mut Watch::default())?;
    let mut added = Added {
        label,
        errors: [listing.problems, listing.passed_over].concat(),
        ..Added::default()
    };
    let redactor = context.redactor();
    for doc in &listing.docs {
        let Content::File(file) = &doc.content else {
            continue;
        };
        match file.prepare(&redactor).map(|prepared| prepared.chunks) {
            Ok(chunks) => {
                added.files += usize::from(!chunks.is_empty());
                added.chunks += chunks.len();
                added.chunks_with_code += chunks.iter().filter(|chunk| chunk.has_code).count();
            }
            Err(error) => added.errors.push(error.message),
        }
    }
    Ok(added)
}

/// Returns a label as it is stored: masked, and on one line.
pub(super) fn checked_label(context: &Context, label: &str) -> Result<String> {
    if label.trim().is_empty() || label.len() > LONGEST_LABEL {
        let message = format!("a label must have 1 to {LONGEST_LABEL} bytes");
        return Err(Error::new(message, "give a short name as the source"));
    }
    Ok(context
        .redactor()
        .text(label)
        .replace("\n", " ")
        .into_string())
}

/// Puts a new addition in place of any with its label, drops expired ones, and returns its key.
pub(super) fn replace(
    context: &Context,
    database: &Connection,
    label: &str,
    location: Option<&str>,
    chunk_count: u32,
    expires_at: Option<Timestamp>,
) -> Result<i64> {
    let project = context.project.key();
    database.execute(
        "DELETE FROM additions WHERE (project = ? AND label = ?) OR expires_at <= ?",
        params![project, label, context.env.now().as_millisecond()],
    )?;
    database.execute(
        "INSERT INTO additions (project, label, location, chunk_count, expires_at) VALUES (?, ?, ?, ?, ?)",
        params![project, label, location, chunk_count, expires_at.map(|time| time.as_millisecond())],
    )?;
    Ok(database.last_insert_rowid())
}
