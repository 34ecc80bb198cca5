//! What fills the room that is left: the agent's recent steps, then the uncommitted diffs.

use std::collections::HashSet;

use serde_json::json;

use super::Material;
use crate::handoff::item::{Item, Priority, Section, code};

use crate::error::Result;
use crate::event::Payload;
use crate::history::view;
use crate::safe;

const FILE_HEADER: &str = "diff --git ";

pub(super) fn items(material: &Material<'_>) -> Result<Vec<Item>> {
    let digest = material.digest;
    let step =
        |number, line| Item::new(Section::Conversation, Priority::Filler, Some(number), line);
    // The last reply stands under "Open work".
    let last_reply = digest.replies.last().map(|(at, _)| at);
    let replies = digest
        .replies
        .news()
        .filter(|(at, _)| Some(*at) != last_reply)
        .map(|(at, reply)| {
            let reply = material.mask(reply);
            let record = json!({"role": "assistant", "content": reply, "timestamp": at.time});
            (
                at,
                step(at.number, safe!("#{} said:", at.number))
                    .quoting(reply, 30)
                    .recording("recent_conversation", record),
            )
        });
    let commands = digest.commands.news().map(|(at, (command, exit_code))| {
        let command = material.mask(command);
        let failure = exit_code.filter(|code| *code != 0).map(|code| safe!(", which exited with {}", code));
        let record = json!({"command": command.one_line(200), "exit_code": exit_code, "output_summary": null});
        (at, step(at.number, safe!("#{} ran {}{}", at.number, code(&command), failure.unwrap_or_default())).recording("commands", record))
    });
    let mut steps: Vec<_> = replies.chain(commands).collect();
    let changes = material
        .repository
        .status
        .iter()
        .flat_map(|status| &status.changes);
    let in_diff: HashSet<&str> = changes
        .filter(|change| !change.is_untracked())
        .map(|change| &*change.path)
        .collect();
    for (at, event) in digest.files.edits.news() {
        // Where git has a diff, that is the better account.
        if let Payload::File { change, path, .. } = &event.payload
            && !in_diff.contains(path.as_str())
        {
            let line = safe!(
                "#{} {} {}:",
                at.number,
                view::change_name(*change),
                code(&material.mask(path))
            );
            steps.push((
                at,
                step(at.number, line).quoting(material.mask(&material.log.body(event)?), 80),
            ));
        }
    }
    steps.sort_by_key(|(at, _)| std::cmp::Reverse(*at));
    let mut items: Vec<Item> = steps.into_iter().map(|(_, item)| item).collect();
    items.extend(diffs(
        material,
        &material.repository.staged_diff,
        "staged_diff",
        ", staged",
    ));
    items.extend(diffs(
        material,
        &material.repository.unstaged_diff,
        "unstaged_diff",
        "",
    ));
    Ok(items)
}

/// Gives each file's diff an item, the smallest first, so that one generated file cannot crowd out the rest.
fn diffs(material: &Material<'_>, diff: &str, key: &'static str, label: &'static str) -> Vec<Item> {
    let diff = material.mask(diff);
    let mut starts: Vec<usize> = diff
        .match_indices(FILE_HEADER)
        .map(|(at, _)| at)
        .filter(|at| *at == 0 || diff[..*at].ends_with('\n'))
        .collect();
    starts.push(diff.len());
    let mut files: Vec<&str> = starts
        .windows(2)
        .map(|bounds| &diff[bounds[0]..bounds[1]])
        .collect();
    files.sort_by_key(|file| file.len());
    let item = |file: &str| {
        let (header, rest) = file.split_once('\n').unwrap_or((file, ""));
        let name = header.rsplit_once(" b/").map_or(header, |(_, name)| name);
        let hunks = rest.find("\n@@").map_or(rest, |start| &rest[start + 1..]);

        Item::new(
            Section::Diffs,
            Priority::Filler,
            None,
            safe!("{}{}:", code(&diff.part(name)), label),
        )
        .quoting(diff.part(hunks), 10)
        .recording(key, json!(diff.part(file)))
    };
    files.into_iter().map(item).collect()
}
