//! "The repository now": where it stands, and how that compares with what the session did.

use std::collections::BTreeMap;
use std::path::Path;

use jiff::Timestamp;
use serde_json::json;

use super::evidence::CLOCK_SLACK;
use super::{Material, from_both_ends};
use crate::event::FileChange;
use crate::handoff::digest::{At, Edited};
use crate::handoff::item::{Item, Priority, Section, cited, code};
use crate::handoff::repository::COMMITS_LIMIT;
use crate::history::view;
use crate::project::state::Change;
use crate::redact::Redacted;
use crate::safe;

const NAMED_READS: usize = 15;

pub(super) fn items(material: &Material<'_>) -> Vec<Item> {
    let item = |priority, line| Item::new(Section::Repository, priority, None, line);
    let state = state(material);
    let mut items = vec![
        item(Priority::Essential, state.clone())
            .recording("current_state", json!({ "summary": state })),
    ];
    if let Some(missing) = &material.place.missing {
        let line = safe!(
            "The session ran in {}, which is gone. Its uncommitted edits may be gone with it.",
            code(&material.redactor.path(missing))
        );
        items.push(item(Priority::Essential, line));
    }
    if let Some(operation) = material.repository.operation {
        let line = safe!(
            "A `git {}` is in progress. See `git status` before any commit or checkout.",
            operation
        );
        items.push(item(Priority::Essential, line));
    }
    if let Some(at) = material.open_stash().filter(|at| at.is_new) {
        let line = safe!(
            "#{} ran `git stash`, and no later command brought that work back: see `git stash list`.",
            at.number
        );
        items.push(item(Priority::Essential, line));
    }
    for (index, drift) in material.drift.iter().enumerate() {
        items.push(item(
            Priority::by_position(index, 1, 5),
            safe!("Contract drift: {}", drift.one_line(300)),
        ));
    }
    items.extend(files(material));

    let began = material.log.session().created_at;
    for (index, commit) in material
        .repository
        .commits
        .iter()
        .take_while(|commit| commit.time >= began)
        .enumerate()
    {
        let when = if is_after_session(material, commit.time) {
            "after the session ended"
        } else {
            "during the session"
        };
        let line = safe!(
            "Commit {}, {}: {}",
            material.mask(&commit.short_hash),
            when,
            cited(&material.mask(&commit.subject))
        );
        items.push(item(Priority::by_position(index, 0, 3), line));
    }
    let oldest_asked_for = material.repository.commits.get(COMMITS_LIMIT - 1);
    if oldest_asked_for.is_some_and(|commit| commit.time >= began) {
        let line = "There may be more commits since the session began: see `git log`.";
        items.push(item(Priority::Core, line.into()));
    }
    let reads = material
        .digest
        .files
        .recent_reads()
        .into_iter()
        .filter(|(_, at)| at.is_new)
        .take(NAMED_READS);
    let reads: Vec<Redacted> = reads.map(|(path, _)| material.mask(path)).collect();
    if !reads.is_empty() {
        let mut read = item(
            Priority::Extra,
            safe!(
                "Read last: {}",
                Redacted::join(reads.iter().map(code), ", ")
            ),
        );
        read.records = reads
            .iter()
            .map(|path| ("relevant_files", json!({"path": path, "reason": "read"})))
            .collect();
        items.push(read);
    }
    items
}

fn is_after_session(material: &Material<'_>, time: Timestamp) -> bool {
    time.duration_since(material.digest.last_activity) > CLOCK_SLACK
}

fn state(material: &Material<'_>) -> Redacted {
    let folder = code(&material.redactor.path(&material.place.project.worktree));
    let Some(status) = &material.repository.status else {
        let why = if material.place.project.is_git() {
            "git could not be asked about it"
        } else {
            "it is not a git repository"
        };
        return safe!("The folder is {}; {}.", folder, why);
    };
    let branch = status
        .branch
        .as_ref()
        .map_or("on no branch".into(), |branch| {
            safe!("on branch {}", code(&material.mask(branch)))
        });
    let head = material
        .repository
        .commits
        .first()
        .map_or("with no commit yet".into(), |head| {
            safe!(
                "at {} {}",
                material.mask(&head.short_hash),
                cited(&material.mask(&head.subject).one_line(80))
            )
        });
    let changes = match status.changes.len() {
        0 => "Nothing is uncommitted.".into(),
        count => safe!(
            "{} uncommitted.",
            view::counted(count, "file is", "files are")
        ),
    };
    let moved = material.left_branch().map(|branch| {
        safe!(
            " The session was on branch {}.",
            code(&material.mask(branch))
        )
    });
    safe!(
        "{} is {} {}. {}{}",
        folder,
        branch,
        head,
        changes,
        moved.unwrap_or_default()
    )
}

/// Lists the files that git shows as changed or that the session edited, taking turns between both kinds.
fn files(material: &Material<'_>) -> Vec<Item> {
    let edited = &material.digest.files.edited;
    let changes = material
        .repository
        .status
        .iter()
        .flat_map(|status| &status.changes);
    let mut changes: BTreeMap<&str, &Change> = changes
        .map(|change| (change.path.as_str(), change))
        .collect();
    let mut by_session: Vec<_> = edited
        .iter()
        .map(|(path, file)| (path.as_str(), Some(file), changes.remove(path.as_str())))
        .collect();
    by_session
        .retain(|(_, file, change)| change.is_some() || file.is_some_and(|file| file.last.is_new));
    by_session.sort_by_key(|(_, file, _)| std::cmp::Reverse(file.map(|file| file.last)));
    // The earliest edit is as telling as the latest.
    let earliest =
        (0..by_session.len()).min_by_key(|index| by_session[*index].1.map(|file| file.first));
    earliest.inspect(|index| by_session[*index..].rotate_left(1));
    let mut by_others: Vec<_> = changes
        .into_iter()
        .map(|(path, change)| (path, None, Some(change)))
        .collect();
    by_others.sort_by_key(|(path, _, change)| {
        (
            change.is_some_and(Change::is_untracked),
            std::cmp::Reverse(material.repository.modified.get(*path)),
        )
    });

    let ranked = |list: Vec<_>, core| {
        list.into_iter()
            .enumerate()
            .map(move |(index, file)| (Priority::by_position(index, 0, core), index, file))
    };
    let mut all: Vec<_> = ranked(from_both_ends(by_session), 12)
        .chain(ranked(by_others, 6))
        .collect();
    all.sort_by_key(|(priority, index, _)| (*priority, *index));
    all.into_iter()
        .map(|(priority, _, (path, file, change))| {
            file_item(material, priority, path, file, change)
        })
        .collect()
}

fn file_item(
    material: &Material<'_>,
    priority: Priority,
    path: &str,
    file: Option<&Edited>,
    change: Option<&Change>,
) -> Item {
    let mut facts: Vec<Redacted> = Vec::new();
    match file {
        Some(file) if file.first == file.last => facts.push(safe!(
            "{} in #{}",
            view::change_name(file.change),
            file.last.number
        )),
        Some(file) => facts.push(safe!(
            "{}, from #{} to #{}",
            view::change_name(file.change),
            file.first.number,
            file.last.number
        )),
        None if change.is_some_and(|change| change.describe() == "deleted")
            && material.digest.files.was_removed_after(path, At::default()) =>
        {
            facts.push("a command in the session removed it".into())
        }
        None => facts.push("by a command or outside the session".into()),
    }
    match change {
        Some(change) if file.is_none() => facts.insert(0, change.describe().into()),
        Some(change) if matches!(change.describe(), "untracked" | "in conflict") => {
            facts.push(change.describe().into())
        }
        Some(_) => facts.push("uncommitted".into()),
        None if material.repository.status.is_some() && Path::new(path).is_relative() => {
            let is_gone = file.is_some_and(|file| file.change != FileChange::Deleted)
                && !material.place.project.worktree.join(path).exists();
            // It may be committed, or ignored.
            facts.push(
                if is_gone {
                    "gone now"
                } else {
                    "nothing uncommitted"
                }
                .into(),
            )
        }
        None => {}
    }
    if material
        .repository
        .modified
        .get(path)
        .is_some_and(|time| is_after_session(material, *time))
    {
        facts.push("changed after the session ended".into());
    }
    let path = material.mask(path);
    let kind = file
        .map(|file| view::change_name(file.change))
        .or(change.map(Change::describe));
    let line = safe!("{}: {}", code(&path), Redacted::join(facts, "; "));
    Item::new(
        Section::Repository,
        priority,
        file.map(|file| file.last.number),
        line,
    )
    .recording("modified_files", json!({"path": path, "change": kind}))
}
