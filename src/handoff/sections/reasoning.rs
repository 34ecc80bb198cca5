//! What was learnt on the way: abandoned approaches, decisions, assumptions, findings and notes.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::{Material, SharedNote};
use crate::event::Payload;
use crate::handoff::cues::{self, Kind, Weight};
use crate::handoff::digest::{At, Undone};
use crate::handoff::item::{Item, Priority, Section, cited, code};
use crate::history::view;
use crate::redact::Redacted;
use crate::safe;

const UNDONE_LIMIT: usize = 10;
const UNDONE_FILES_LIMIT: usize = 5;

pub(super) fn items(material: &Material<'_>) -> Vec<Item> {
    let digest = material.digest;
    let mut items = recorded(material);
    for kind in [Kind::Abandoned, Kind::Decision, Kind::Assumption] {
        items.extend(quoted(material, kind));
    }
    let undone = digest.files.undone.news();
    let undone = undone.map(|(at, undone)| (at, undone.since, still_undone(material, at, undone)));
    let undone = undone.filter(|(.., paths)| !paths.is_empty());
    for (index, (at, since, paths)) in undone.take(UNDONE_LIMIT).enumerate() {
        let named = paths.iter().take(UNDONE_FILES_LIMIT);
        let mut files = Redacted::join(named.map(|path| code(&material.mask(path))), ", ");
        if let more @ 1.. = paths.len().saturating_sub(UNDONE_FILES_LIMIT) {
            files.push(safe!(" and {} more", more));
        }
        let line = safe!(
            "#{} took back what was done to {} from #{} on.",
            at.number,
            files,
            since
        );
        items.push(statement(
            Kind::Abandoned,
            Priority::by_position(index, 0, 2),
            at.number,
            line.clone(),
            &line,
        ));
    }
    for (index, (at, call)) in digest.refused.news().take(UNDONE_LIMIT).enumerate() {
        let line = safe!(
            "#{}: the user refused {}.",
            at.number,
            code(&material.mask(call))
        );
        let priority = Priority::by_position(index, 0, 2);
        items.push(statement(
            Kind::Abandoned,
            priority,
            at.number,
            line.clone(),
            &line,
        ));
    }
    for (at, plan) in digest.work.plans.news().skip(1) {
        let plan = material.mask(plan);
        let heading = plan.part(
            plan.trim_start_matches(['#', ' ', '\n'])
                .lines()
                .next()
                .unwrap_or_default(),
        );
        let line = safe!(
            "#{}, an earlier approved plan: {}",
            at.number,
            cited(&heading)
        );
        items.push(statement(
            Kind::Decision,
            Priority::Extra,
            at.number,
            line,
            &heading,
        ));
    }
    for (index, (at, (task, answer))) in digest.findings.news().enumerate() {
        let line = safe!(
            "#{}, asked {}:",
            at.number,
            cited(&material.mask(task).one_line(120))
        );
        items.push(
            Item::new(
                Section::Findings,
                Priority::by_position(index, 0, 4),
                Some(at.number),
                line,
            )
            .quoting(material.mask(answer), 30),
        );
    }
    items.extend(notes(material));
    if let Some((at, summary)) = digest.summary.news().next() {
        // Without the user's words, it is all that is known of the work.
        let priority = if digest.said.is_empty() {
            Priority::Essential
        } else {
            Priority::Extra
        };
        let line = safe!(
            "#{}; where it differs from the user's words, they hold:",
            at.number
        );
        items.push(
            Item::new(Section::Summary, priority, Some(at.number), line).quoting(
                material.mask(
                    summary
                        .trim()
                        .trim_start_matches("<summary>")
                        .trim_end_matches("</summary>")
                        .trim(),
                ),
                6,
            ),
        );
    }
    items
}

/// Leaves out the files whose changes git still shows, such as one that was copied back.
fn still_undone<'a>(material: &Material<'_>, at: At, undone: &'a Undone) -> Vec<&'a String> {
    let is_back = |path: &String| {
        let edited = material.digest.files.edited.get(path);
        undone.is_whole
            && edited.is_some_and(|file| file.last == at)
            && material.repository.modified.contains_key(path)
    };
    undone.paths.iter().filter(|path| !is_back(path)).collect()
}

fn statement(kind: Kind, priority: Priority, number: u64, line: Redacted, text: &Redacted) -> Item {
    let (section, key, record) = match kind {
        Kind::Abandoned => (
            Section::Abandoned,
            "failed_approaches",
            json!({ "summary": text }),
        ),
        Kind::Decision => (
            Section::Decisions,
            "decisions",
            json!({"decision": text, "rationale": Value::Null}),
        ),
        Kind::Assumption => (
            Section::Assumptions,
            "assumptions",
            json!({ "assumption": text }),
        ),
    };
    Item::new(section, priority, Some(number), line).recording(key, record)
}

/// Lists what was given to `cb checkpoint`.
fn recorded(material: &Material<'_>) -> Vec<Item> {
    let recorded =
        material
            .digest
            .statements
            .recorded
            .news()
            .enumerate()
            .map(|(index, (at, payload))| {
                let kind = if matches!(payload, Payload::Decision { .. }) {
                    Kind::Decision
                } else {
                    Kind::Assumption
                };
                let text = view::text(payload, material.redactor);
                let line = safe!("#{}, from a checkpoint: {}", at.number, text.one_line(2000));
                statement(
                    kind,
                    Priority::by_position(index, 0, 20),
                    at.number,
                    line,
                    &text,
                )
            });
    recorded.collect()
}

/// Lists the agent's own sentences of one kind.
fn quoted(material: &Material<'_>, kind: Kind) -> Vec<Item> {
    let mut seen = HashSet::new();
    let mut items = Vec::new();
    for (at, reply) in material.digest.statements.replies(kind) {
        let said = &material.digest.said;
        let response = said.get(said.partition_point(|said| said.at < at));
        let correction = response.filter(|said| cues::weigh(&said.content) == Weight::Correction);
        let caution = correction
            .map(|said| safe!(" (before the user's #{})", said.at.number))
            .unwrap_or_default();
        let reply = material.mask(reply);
        let mut found: Vec<_> = cues::statements(&reply)
            .into_iter()
            .filter(|statement| statement.kind == kind)
            .collect();
        found.sort_by_key(|statement| std::cmp::Reverse(statement.strength));
        for sentence in found
            .into_iter()
            .map(|statement| reply.part(statement.text))
            .filter(|sentence| seen.insert(sentence.clone()))
            .take(3)
        {
            let priority =
                Priority::by_position(items.len(), 0, if kind == Kind::Abandoned { 6 } else { 4 });
            items.push(statement(
                kind,
                priority,
                at.number,
                safe!("#{}{}: {}", at.number, caution, cited(&sentence)),
                &sentence,
            ));
        }
    }
    items
}

fn notes(material: &Material<'_>) -> Vec<Item> {
    let digest = material.digest;
    let mut items = Vec::new();
    let newest_handoff = material
        .notes
        .iter()
        .position(|shared| shared.note.is_handoff);
    for (index, SharedNote { number, time, note }) in material.notes.iter().enumerate() {
        let is_first = index == newest_handoff.unwrap_or(0);
        let priority = match () {
            () if is_first && digest.said.is_empty() => Priority::Essential,
            () if is_first => Priority::Core,
            () => Priority::by_position(index, 0, 5),
        };
        let kind = if note.is_handoff {
            "Written handoff"
        } else {
            "Note"
        };
        let place = number
            .map(|number| safe!(" #{}", number))
            .unwrap_or_default();
        let task = note
            .task
            .as_ref()
            .map(|task| safe!(", on {}", cited(&material.mask(task))))
            .unwrap_or_default();
        let line = safe!(
            "{}{} by {}, {}{}:",
            kind,
            place,
            material.mask(&note.author).one_line(40),
            view::minute(*time),
            task
        );
        let mut text = material.mask(&note.text);
        if !note.files.is_empty() {
            text.push(safe!(
                "\nFiles: {}",
                Redacted::join(note.files.iter().map(|file| material.mask(file)), ", ")
            ));
        }
        items.push(
            Item::new(Section::Notes, priority, *number, line)
                .quoting(text, if is_first { 6 } else { 20 }),
        );
    }
    let checkpoint_notes = digest
        .work
        .checkpoints
        .news()
        .filter_map(|(at, checkpoint)| Some((at, checkpoint.note.as_ref()?)));
    for (index, (at, note)) in checkpoint_notes.enumerate() {
        let line = safe!("Checkpoint #{}, {}:", at.number, view::minute(at.time));
        items.push(
            Item::new(
                Section::Notes,
                Priority::by_position(index, 0, 5),
                Some(at.number),
                line,
            )
            .quoting(material.mask(note), 20),
        );
    }
    items
}
