//! The handoff as JSON, for programs. It has the items that the text has, some of them less shortened.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::pack::Packed;
use super::said::{latest_request, objective};
use super::sections::Material;

const LISTS: [&str; 12] = [
    "completed_work",
    "current_state",
    "decisions",
    "assumptions",
    "failed_approaches",
    "modified_files",
    "relevant_files",
    "commands",
    "tests",
    "errors",
    "pending_tasks",
    "recent_conversation",
];

pub fn build(material: &Material<'_>, packed: &Packed<'_>, id: &str, target: &str) -> Value {
    let (session, digest) = (material.log.session(), material.digest);
    let records = |key: &str| {
        let all = packed.kept.values().flat_map(|(item, _)| &item.records);
        all.filter(|(name, _)| *name == key)
            .map(|(_, record)| record.clone())
            .collect::<Vec<_>>()
    };
    let kept: HashMap<u64, _> = packed
        .words
        .kept
        .iter()
        .map(|(number, text)| (*number, text))
        .collect();
    let words_of = |number: u64| kept.get(&number);
    let mut package = json!({
        "id": id,
        "schema_version": 1,
        "session_id": session.id,
        "source_agent": session.agent,
        "target_agent": target,
        "project": {"id": session.project, "root": material.place.project.worktree},
        "original_objective": objective(&digest.said).and_then(|said| words_of(said.at.number)),
        "current_objective": latest_request(&digest.said).and_then(|said| words_of(said.at.number)),
    });
    for key in LISTS {
        package[key] = records(key).into();
    }
    let said = digest.said.iter().filter_map(|said| Some(json!({"role": "user", "content": words_of(said.at.number)?, "timestamp": said.at.time})));
    let mut conversation: Vec<Value> = said
        .chain(records("recent_conversation").into_iter().rev())
        .collect();
    conversation.sort_by_cached_key(|message| {
        message["timestamp"]
            .as_str()
            .and_then(crate::agents::parse_time)
    });
    package["recent_conversation"] = conversation.into();
    package["recommended_next_action"] = records("recommended_next_action").pop().into();
    let diff = |key| {
        records(key)
            .iter()
            .filter_map(Value::as_str)
            .collect::<String>()
    };
    package["git"] = material
        .repository
        .status
        .as_ref()
        .map_or(Value::Null, |status| {
            json!({
                "branch": status.branch,
                "head": status.head,
                "status": status.short(),
                "staged_diff": diff("staged_diff"),
                "unstaged_diff": diff("unstaged_diff"),
                "untracked_files": status.untracked(),
            })
        });
    package["generated_at"] = json!(digest.last_activity);
    package
}
