//! Records the state of a worktree in a session's log, and what changed since the last record.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use rusqlite::{OptionalExtension, params};
use serde::{Deserialize, Serialize};

use super::log::{pack, unpack_json};
use super::{Appender, History, Session};
use crate::context::Context;
use crate::error::Result;
use crate::event::{Checkpoint, FileChange, GitState, Payload};
use crate::project::git::Printed;
use crate::project::{Git, Ignores, Project, walk};
use crate::redact::Exclusions;
use crate::store::damaged;
use crate::{fs, parallel};

/// A larger file is known by its size and time alone.
const HASHED_SIZE_LIMIT: u64 = 1 << 20;
const FILES_LIMIT: usize = 200_000;
/// A plain folder can be anything, even the home folder.
const PLAIN_FILES_LIMIT: usize = 20_000;
const FILE_EVENTS_LIMIT: usize = 1_000;

/// The last snapshot of a session.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Manifest {
    worktree: String,
    head: Option<String>,
    /// For each file, its stamp and the hash of its content.
    files: BTreeMap<String, (u64, u64)>,
}

impl History<'_> {
    /// Reads a session up to now, takes a snapshot, and adds `statements` and a checkpoint. Returns the checkpoint's number.
    pub fn checkpoint(
        &self,
        session: &Session,
        project: &Project,
        statements: Vec<Payload>,
        checkpoint: Checkpoint,
    ) -> Result<u64> {
        self.read(session)?;
        self.snapshot(session, project)?;
        let mut appender = self.appender(session)?;
        for statement in statements {
            appender.add(statement, "")?;
        }
        let number = appender.add(Payload::Checkpoint(checkpoint), "")?;
        appender.finish().map(|()| number)
    }

    /// Logs a worktree's state, the files that changed since the session's last snapshot, and their diff.
    pub fn snapshot(&self, session: &Session, project: &Project) -> Result<()> {
        let exclusions = self.context.exclusions(&project.worktree)?;
        let git = Git::open(&self.context.env, project)?;
        let worktree = project.worktree.to_string_lossy().into_owned();
        let previous = self
            .manifest(session)?
            .filter(|previous| previous.worktree == worktree);
        let mut paths = list_files(self.context, project, git.as_ref())?;
        paths.retain(|path| !exclusions.covers(path.as_ref()));
        let known = |path: &String| previous.as_ref()?.files.get(path).copied();
        let hashes = parallel::map(&paths, |path| {
            fingerprint(&project.worktree.join(path), known(path))
        });
        let files: BTreeMap<_, _> = paths
            .into_iter()
            .zip(hashes)
            .filter_map(|(path, hashes)| Some((path, hashes?)))
            .collect();

        let mut whole = blake3::Hasher::new();
        for (path, (_, hash)) in &files {
            whole.update(path.as_bytes()).update(&hash.to_le_bytes());
        }
        let mut state = GitState {
            filesystem_file_count: files.len() as u64,
            filesystem_fingerprint: whole.finalize().to_string(),
            ..GitState::default()
        };
        let mut diffs = [Printed::default(), Printed::default(), Printed::default()];
        if let Some(git) = &git {
            let mut status = git.status()?;
            status
                .changes
                .retain(|change| !exclusions.covers(change.path.as_ref()));
            // Work that was committed since the last snapshot belongs in the diff too.
            let earlier = previous
                .as_ref()
                .and_then(|previous| git.diff(Some(previous.head.as_deref()?)).ok());
            let since = earlier.map_or_else(
                || git.diff(Some(status.head.as_deref().unwrap_or("--cached"))),
                Ok,
            )?;
            diffs = [git.diff(Some("--cached"))?, git.diff(None)?, since];
            state = GitState {
                status: status.short(),
                untracked_files: status.untracked(),
                branch: status.branch,
                head: status.head,
                ..state
            };
        }

        let mut appender = self.appender(session)?;
        for (change, path, previous_path) in previous
            .iter()
            .flat_map(|previous| changes(&previous.files, &files))
            .take(FILE_EVENTS_LIMIT)
        {
            appender.add(
                Payload::File {
                    change,
                    path,
                    previous_path,
                    effect: 0,
                },
                "",
            )?;
        }
        let manifest = Manifest {
            worktree,
            head: state.head.clone(),
            files,
        };
        let truncated = diffs[2].truncated;
        let [staged, unstaged, since] =
            diffs.map(|diff| screen(diff.text, &exclusions, &mut appender));
        appender.add(
            Payload::GitState(state.into()),
            &if git.is_some() {
                format!("{staged}\0{unstaged}")
            } else {
                String::new()
            },
        )?;
        if !since.is_empty() {
            appender.add(Payload::GitDiff { truncated }, &since)?;
        }
        let manifest = serde_json::to_vec(&manifest)
            .map_err(Into::into)
            .and_then(|json| pack(&json))
            .map_err(damaged)?;
        appender.finish_with(|database| {
            Ok(database
                .execute(
                    "INSERT OR REPLACE INTO manifests VALUES (?, ?)",
                    params![session.key, manifest],
                )
                .map(drop)?)
        })
    }

    fn manifest(&self, session: &Session) -> Result<Option<Manifest>> {
        let select = "SELECT manifest FROM manifests WHERE session = ?";
        let packed: Option<Vec<u8>> = self
            .store
            .query_row(select, [session.key], |row| row.get(0))
            .optional()?;
        packed.map(|packed| unpack_json(&packed)).transpose()
    }
}

fn list_files(context: &Context, project: &Project, git: Option<&Git<'_>>) -> Result<Vec<String>> {
    let (mut paths, limit): (Vec<String>, _) = match git {
        Some(git) => (
            git.files()?
                .text
                .split_terminator('\0')
                .take(FILES_LIMIT + 1)
                .map(str::to_owned)
                .collect(),
            FILES_LIMIT,
        ),
        None => {
            let ignores = Ignores::around(project, &project.worktree);
            let exclusions = context.exclusions(&project.worktree)?;
            let is_open = |path: &Path| !exclusions.covers(path);
            let entries = walk(&project.worktree, Some(ignores), is_open, |entry| {
                (!entry.kind.is_dir() && is_open(&entry.path)).then_some(entry.name)
            });
            let files = entries.flatten().flatten().take(PLAIN_FILES_LIMIT + 1);
            (files.collect(), PLAIN_FILES_LIMIT)
        }
    };
    if paths.len() > limit {
        context.warn(format!(
            "the snapshot of {} covers only its first {limit} files",
            project.worktree.display()
        ));
        paths.truncate(limit);
    }
    Ok(paths)
}

/// Returns a file's stamp and hash. It is read only if its stamp is new, and never through a symlink.
fn fingerprint(path: &Path, known: Option<(u64, u64)>) -> Option<(u64, u64)> {
    let metadata = path.symlink_metadata().ok()?;
    let stamp = fs::stamp(&metadata);
    let hash = || {
        fs::read_bytes(path, HASHED_SIZE_LIMIT)
            .ok()
            .map(|bytes| xxhash_rust::xxh3::xxh3_64(&bytes))
    };
    known.filter(|(earlier, _)| *earlier == stamp).or_else(|| {
        Some((
            stamp,
            metadata.is_file().then(hash).flatten().unwrap_or(stamp),
        ))
    })
}

/// Compares two manifests. A file that appears with the content of one that went has moved.
fn changes(
    before: &BTreeMap<String, (u64, u64)>,
    after: &BTreeMap<String, (u64, u64)>,
) -> Vec<(FileChange, String, Option<String>)> {
    let mut gone: HashMap<u64, Vec<&String>> = HashMap::new();
    for (path, (_, hash)) in before.iter().filter(|(path, _)| !after.contains_key(*path)) {
        gone.entry(*hash).or_default().push(path);
    }
    let mut changes = Vec::new();
    for (path, (_, hash)) in after {
        match before.get(path) {
            Some((_, earlier)) if earlier == hash => {}
            Some(_) => changes.push((FileChange::Modified, path.clone(), None)),
            None => {
                let from = gone.get_mut(hash).and_then(Vec::pop).cloned();
                changes.push((
                    if from.is_some() {
                        FileChange::Moved
                    } else {
                        FileChange::Created
                    },
                    path.clone(),
                    from,
                ));
            }
        }
    }
    changes.extend(
        gone.into_values()
            .flatten()
            .map(|path| (FileChange::Deleted, path.clone(), None)),
    );
    changes.sort_by(|a, b| a.1.cmp(&b.1));
    changes
}

fn screen(diff: String, exclusions: &Exclusions, appender: &mut Appender<'_>) -> String {
    let Some(screened) = exclusions.screen_diff(&diff) else {
        return diff;
    };
    appender.withhold(&screened.withheld);
    screened.kept
}
