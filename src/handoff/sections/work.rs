//! "Open work": the next action, the tasks, the plan and the agent's last word on them.

use serde_json::json;

use super::evidence::changed_since;
use super::{Material, SharedNote};
use crate::event::TaskStatus;
use crate::handoff::digest::Run;
use crate::handoff::item::{Item, Priority, Section, cited, code};
use crate::handoff::said::latest_request;
use crate::history::{Ending, view};
use crate::outcome::Outcome;
use crate::redact::Redacted;
use crate::safe;

pub(super) fn items(material: &Material<'_>) -> Vec<Item> {
    let digest = material.digest;
    let item = |priority, number, line| Item::new(Section::OpenWork, priority, number, line);
    let next = next_action(material);
    let mut items = vec![
        item(Priority::Essential, None, safe!("Next: {}", next))
            .recording("recommended_next_action", json!(next)),
    ];

    for call in digest.unanswered.iter().rev().take(3) {
        items.push(item(
            Priority::Core,
            None,
            safe!(
                "Started, with no result recorded: {}",
                code(&material.mask(call))
            ),
        ));
    }
    for (index, (number, label, text)) in open_points(material).into_iter().enumerate() {
        let text = material.mask(text);
        let place = number
            .map(|number| safe!(" (#{})", number))
            .unwrap_or_default();
        let line = safe!("{}{}: {}", label, place, cited(&text));
        items.push(
            item(Priority::by_position(index, 5, 15), number, line)
                .recording("pending_tasks", json!({ "task": text })),
        );
    }
    let done = digest
        .work
        .tasks()
        .into_iter()
        .filter(|(at, task)| at.is_new && task.status == TaskStatus::Completed);
    let done = done.map(|(at, task)| (at, &task.text));
    let checked_off =
        digest.work.checkpoints.news().flat_map(|(at, checkpoint)| {
            checkpoint.completed_work.iter().map(move |text| (at, text))
        });
    let done: Vec<_> = done.chain(checked_off).collect();
    for (at, text) in &done[done.len().saturating_sub(20)..] {
        let text = material.mask(text);
        let line = safe!("Done (#{}): {}", at.number, cited(&text));
        items.push(
            item(Priority::Extra, Some(at.number), line)
                .recording("completed_work", json!({ "summary": text })),
        );
    }
    if let Some((at, plan)) = digest.work.plans.last().filter(|(at, _)| at.is_new) {
        let line = safe!("The plan that the user approved (#{}):", at.number);
        items.push(item(Priority::Core, Some(at.number), line).quoting(material.mask(plan), 6));
    }
    if let Some((at, reply)) = digest.replies.last().filter(|(at, _)| at.is_new) {
        let reply = material.mask(reply);
        let record = json!({"role": "assistant", "content": reply, "timestamp": at.time});
        let line = safe!("The agent's last reply (#{}):", at.number);
        items.push(
            item(Priority::Core, Some(at.number), line)
                .quoting(reply, 10)
                .recording("recent_conversation", record),
        );
    }
    items
}

/// Lists the open tasks, steps and questions, each with its event and its label.
fn open_points<'a>(material: &'a Material<'_>) -> Vec<(Option<u64>, &'static str, &'a str)> {
    let work = &material.digest.work;
    let tasks = work.tasks();
    let mut points = Vec::new();
    for (status, label) in [
        (TaskStatus::InProgress, "In progress"),
        (TaskStatus::Pending, "To do"),
    ] {
        let open = tasks
            .iter()
            .filter(|(at, task)| at.is_new && task.status == status);
        points.extend(open.map(|(at, task)| (Some(at.number), label, task.text.as_str())));
    }
    if let Some((at, checkpoint)) = work
        .checkpoints
        .news()
        .find(|(_, checkpoint)| !checkpoint.pending_tasks.is_empty())
    {
        points.extend(
            checkpoint
                .pending_tasks
                .iter()
                .map(|task| (Some(at.number), "To do", task.as_str())),
        );
    }
    if let Some(SharedNote { number, note, .. }) = written_handoff(material) {
        points.extend(
            note.next_steps
                .iter()
                .map(|step| (*number, "Step from the written handoff", step.as_str())),
        );
        points.extend(
            note.open_questions
                .iter()
                .map(|question| (*number, "Open question", question.as_str())),
        );
    }
    points
}

fn written_handoff<'a>(material: &'a Material<'_>) -> Option<&'a SharedNote> {
    material.notes.iter().find(|shared| shared.note.is_handoff)
}

fn next_action(material: &Material<'_>) -> Redacted {
    let digest = material.digest;
    let request = latest_request(&digest.said);
    let is_current = |time| request.is_none_or(|request| time >= request.at.time);
    let mut checkpoints = digest.work.checkpoints.news();
    let stated = checkpoints
        .find_map(|(at, checkpoint)| Some((at, checkpoint.recommended_next_action.as_ref()?)));
    if let Some((at, action)) = stated.filter(|(at, _)| is_current(at.time)) {
        return safe!(
            "{} (from checkpoint #{})",
            material.mask(action).one_line(500),
            at.number
        );
    }

    let mut steps = Vec::new();
    let is_done = digest
        .end
        .as_ref()
        .is_none_or(|end| end.ending == Ending::Done);
    match request.filter(|_| !is_done) {
        Some(request) if request.at.is_new => {
            steps.push(safe!("finish the latest request (#{})", request.at.number))
        }
        Some(_) => steps.push("finish the user's latest request in this conversation".into()),
        None => {}
    }
    steps.extend(step_from_checks(material));
    if let Some(operation) = material.repository.operation {
        steps.push(safe!(
            "resolve any conflicts, and finish the `git {}`",
            operation
        ));
    }
    let points = open_points(material);
    let oldest = points.iter().filter_map(|(number, ..)| *number).min();
    let later = request.map(|request| request.at.number);
    match later.filter(|later| oldest.is_some_and(|oldest| oldest < *later)) {
        _ if points.is_empty() => {}
        Some(later) => steps.push(safe!(
            "work through the open points below, unless the user's later #{} overrules them",
            later
        )),
        None => steps.push("work through the open points below".into()),
    }
    if steps.is_empty() {
        return "no failing check or open task is on record. Say briefly where the work stands, with anything \
            that the last reply leaves undone, and ask the user how to go on.".into();
    }
    safe!("{}.", Redacted::join(steps, "; "))
}

/// Words what the newest failure calls for, or else a last run whose result nobody saw.
fn step_from_checks(material: &Material<'_>) -> Option<Redacted> {
    let runs = material.digest.evidence.runs();
    // A rerun that names no failure leaves the word to the run that did.
    let is_mute =
        |run: &Run| run.report.failures.is_empty() && runs.iter().any(|it| run.glimpses(it));
    let is_open = |run: &&&Run| {
        run.report.outcome == Outcome::Failed && !run.is_mended(&runs) && !is_mute(run)
    };
    let run = runs.iter().find(is_open).or(runs.first())?;
    let command = code(&material.mask(&run.command));
    if run.report.outcome != Outcome::Failed {
        let step = safe!("find out whether {} passes (#{})", command, run.at.number);
        return run.report.is_unknown().then_some(step);
    }
    if run.is_mended(&runs) {
        return Some(safe!(
            "run {} again, to see whether all of it passes now (#{})",
            command,
            run.at.number
        ));
    }
    let open: Vec<_> = run.open_failures(&runs).collect();
    let target = open
        .first()
        .map_or(command, |first| code(&material.mask(&first.name)));
    let target = match open.len() {
        0 | 1 => safe!("{} (#{})", target, run.at.number),
        count => {
            let others = view::counted(count - 1, "other failure", "other failures");
            safe!("{} and {} (#{})", target, others, run.at.number)
        }
    };
    Some(
        match runs.iter().find(|later| later.may_have_passed_for(run)) {
            Some(later) if open.len() == run.report.failures.len() => safe!(
                "check {}, which the passing run #{} may or may not have covered",
                target,
                later.at.number
            ),
            _ if changed_since(material, run.at).is_empty() => safe!("fix {}", target),
            _ => safe!("check whether the later edits fixed {}", target),
        },
    )
}
