//! "Tests, builds and errors".

use std::collections::BTreeSet;
use std::path::Path;

use jiff::SignedDuration;
use serde_json::json;

use super::Material;
use crate::budget;
use crate::error::Result;
use crate::event::Payload;
use crate::handoff::digest::{At, Run, Trouble};
use crate::handoff::item::{Item, Priority, Section, code};
use crate::history::view;
use crate::outcome::{Check, Outcome};
use crate::redact::Redacted;
use crate::safe;

/// Later failures of a run are only named.
const EXPLAINED_FAILURES: usize = 8;
const NAMED_FILES: usize = 3;
/// A file's time and the history's come from different clocks, with different precision.
pub(super) const CLOCK_SLACK: SignedDuration = SignedDuration::from_secs(2);

pub(super) fn items(material: &Material<'_>) -> Result<Vec<Item>> {
    let evidence = &material.digest.evidence;
    let all = evidence.runs();
    let runs = all.iter().filter(|run| run.at.is_new);
    let mut items: Vec<Item> = runs
        .enumerate()
        .map(|(index, run)| run_item(material, run, &all, index))
        .collect();
    for (index, trouble) in evidence
        .troubles()
        .iter()
        .filter(|trouble| trouble.at.is_new)
        .enumerate()
    {
        items.extend(trouble_item(material, trouble, index)?);
    }
    Ok(items)
}

fn run_item(material: &Material<'_>, run: &Run, all: &[&Run], index: usize) -> Item {
    let Run {
        at,
        command,
        report,
        ..
    } = run;
    let (command, summary) = (material.mask(command), material.mask(&report.summary));
    let subject = if report.check == Check::Tests {
        "Tests"
    } else {
        "Build"
    };
    let verdict = match report.outcome {
        Outcome::Failed if run.is_mended(all) => "failed earlier",
        Outcome::Failed => "FAILED",
        _ if report.is_unknown() => "ran",
        outcome => view::outcome_name(outcome),
    };
    let counts = if summary.is_empty() {
        Redacted::default()
    } else {
        safe!(": {}", summary.one_line(200))
    };
    let mut open: Vec<_> = run.open_failures(all).collect();
    let mended = match report.failures.len() - open.len() {
        0 => Redacted::default(),
        _ if open.is_empty() => {
            " Each failure that it names has passed in another run since.".into()
        }
        count => safe!(" Of the failures, {} passed in a later run.", count),
    };
    let later = all.iter().find(|later| later.glimpses(run));
    if let Some(untold) = later.map(|later| later.leaves_untold(run)) {
        open.retain(|failure| untold.contains(failure));
    }
    let glimpse = later.filter(|_| !open.is_empty()).map(|later| {
        safe!(
            " The later #{} showed less, and did not tell of these.",
            later.at.number
        )
    });
    let line = safe!(
        "{} {} (#{}), {}{}{}.{}{} {}",
        subject,
        verdict,
        at.number,
        code(&command),
        folder_of(material, run).unwrap_or_default(),
        counts,
        mended,
        glimpse.unwrap_or_default(),
        changes_since(material, *at)
    );
    let failures = open.iter().enumerate().map(|(index, failure)| {
        let (name, message) = (
            material.mask(&failure.name),
            material.mask(&failure.message),
        );
        let is_explained = index < EXPLAINED_FAILURES && !message.is_empty();
        if is_explained {
            safe!("{}\n    {}", name, message.replace("\n", "\n    "))
        } else {
            name
        }
    });
    let failures = Redacted::join(failures, "\n");
    let essential = if report.outcome == Outcome::Failed {
        3
    } else {
        1
    };
    let record = json!({"command": command, "outcome": report.outcome, "summary": safe!("{}\n{}", summary, failures).trim()});
    Item::new(
        Section::Evidence,
        Priority::by_position(index, essential, 6),
        Some(at.number),
        line,
    )
    .quoting(failures, 14)
    .recording("tests", record)
}

/// Names the folder of a run, unless that is the session's own or the command names it.
fn folder_of(material: &Material<'_>, run: &Run) -> Option<Redacted> {
    let (own, cwd) = (material.log.session().cwd.as_deref()?, Path::new(&run.cwd));
    let folder = cwd.strip_prefix(own).unwrap_or(cwd);
    let is_told = folder.is_empty() || run.command.starts_with("cd ");
    (!is_told).then(|| safe!(" in {}", code(&material.redactor.path(folder))))
}

/// Returns the files that changed after a run, by the session's edits or by their times.
pub(super) fn changed_since<'a>(material: &Material<'a>, run: At) -> BTreeSet<&'a String> {
    let edited = material.digest.files.edited.iter();
    let edited = edited.filter(|(_, file)| file.last > run);
    let written = material.repository.modified.iter();
    let written = written.filter(|(_, time)| time.duration_since(run.time) > CLOCK_SLACK);
    let edited = edited.map(|(path, _)| path);
    let changes = material
        .repository
        .status
        .iter()
        .flat_map(|status| &status.changes);
    let removed = changes.map(|change| &change.path);
    let removed = removed.filter(|path| material.digest.files.was_removed_after(path, run));
    edited
        .chain(written.map(|(path, _)| path))
        .chain(removed)
        .collect()
}

/// Says whether a run still speaks for the files as they are.
fn changes_since(material: &Material<'_>, run: At) -> Redacted {
    let changed = changed_since(material, run);
    let named = Redacted::join(
        changed
            .iter()
            .take(NAMED_FILES)
            .map(|path| code(&material.mask(path))),
        ", ",
    );
    let has_new_commits = material
        .repository
        .commits
        .first()
        .is_some_and(|commit| commit.time.duration_since(run.time) > CLOCK_SLACK);
    let reworked = material.digest.files.reworked.max(material.open_stash());
    match changed.len() {
        0 if let Some(at) = reworked.filter(|at| *at > run) => {
            safe!(
                "git may have changed files since (#{}), so run it again.",
                at.number
            )
        }
        0 if has_new_commits => "There have been commits since.".into(),
        0 if material.left_branch().is_some() => "It may have run on another branch.".into(),
        0 => "No file is known to have changed since.".into(),
        count @ 1..=NAMED_FILES => safe!(
            "{} changed since, so run it again: {}.",
            view::counted(count, "file", "files"),
            named
        ),
        count => safe!(
            "{} files changed since, so run it again: {} and more.",
            count,
            named
        ),
    }
}

fn trouble_item(material: &Material<'_>, trouble: &Trouble, index: usize) -> Result<Option<Item>> {
    let Trouble {
        at, what, event, ..
    } = trouble;
    let what = material.mask(what);
    let output = match &event.payload {
        Payload::Error { message, .. } => material.mask(message),
        _ => material.mask(&material.log.body(event)?),
    };
    let repository = material.repository;
    // A merge or rebase that stopped at a conflict is over once it has led to a commit.
    let is_merged = repository.operation.is_none()
        && (repository.commits.first())
            .is_some_and(|commit| at.time.duration_since(commit.time) < CLOCK_SLACK);
    let is_here = what.contains("git ") && !what.contains("git -C");
    if is_merged && is_here && output.contains("CONFLICT (") {
        return Ok(None);
    }
    let output = budget::shorten(&output, 250);
    let (how, key, record) = match event.payload {
        Payload::Command {
            exit_code: Some(exit_code),
            ..
        } => {
            let record = json!({"command": what, "exit_code": exit_code, "output_summary": output});
            // Unlike a check, any command may do harm, so nothing here says to run it again.
            (safe!("exited with {}.", exit_code), "commands", record)
        }
        _ => (
            "failed.".into(),
            "errors",
            json!({"message": safe!("{}: {}", what, output), "resolved": false}),
        ),
    };
    let bypass = if trouble.was_bypassed {
        " It was repeated with `--no-verify`."
    } else {
        ""
    };
    let line = safe!(
        "Unresolved (#{}): {} {}{}",
        at.number,
        code(&what),
        how,
        bypass
    );
    let item = Item::new(
        Section::Evidence,
        Priority::by_position(index, 0, 2),
        Some(at.number),
        line,
    );
    Ok(Some(item.quoting(output, 25).recording(key, record)))
}
