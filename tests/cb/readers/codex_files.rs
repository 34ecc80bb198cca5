//! Codex's threads across files: rewinds, forks, archives, imports and damage.

use std::fs;

use serde_json::{Value, json};

use super::codex::{ID, LATER_ID, agent, event, old_user, path, rollout, started, user};
use super::{assert_moved_by, events, jsonl, titles};
use crate::support::{Sandbox, assert_has};

const TWO_TURNS: [&str; 4] = [
    "user: first",
    "assistant: one",
    "user: second",
    "assistant: two",
];

fn two_turns(sandbox: &Sandbox) -> String {
    let records = [user("first"), agent("one"), user("second"), agent("two")];
    let text = jsonl(&rollout(sandbox, json!({"id": ID}), &records));
    sandbox.write(path(sandbox, ID), &text);
    text
}

fn going_on_from(sandbox: &Sandbox, base: &str, end: u64, text: &str) -> String {
    let header = json!({"history_base": {"thread_id": base, "end_ordinal_exclusive": end}});
    jsonl(&rollout(sandbox, header, &[user(text)]))
}

#[test]
fn rewinds_retract_turns_that_were_already_read() {
    let sandbox = Sandbox::new();
    two_turns(&sandbox);
    assert_eq!(events(&sandbox, ID), TWO_TURNS);
    sandbox.write(
        path(&sandbox, &format!("{ID}_{LATER_ID}")),
        going_on_from(&sandbox, ID, 3, "third"),
    );
    assert_eq!(
        events(&sandbox, ID),
        ["user: first", "assistant: one", "user: third"]
    );
    sandbox.write(
        path(&sandbox, &format!("{ID}_01c")),
        going_on_from(&sandbox, LATER_ID, 4, "fourth"),
    );
    assert_eq!(
        events(&sandbox, ID),
        ["user: first", "assistant: one", "user: fourth"]
    );
    assert_eq!(titles(&sandbox), ["first"]);
}

#[test]
fn a_fork_has_what_it_inherited_even_from_an_archived_parent() {
    let sandbox = Sandbox::new();
    let packed = zstd::encode_all(two_turns(&sandbox).as_bytes(), 1).unwrap();
    let name = format!(".codex/archived_sessions/rollout-2026-05-28T20-26-40-{ID}.jsonl.zst");
    sandbox.write(sandbox.home.join(name), packed);
    sandbox.write(
        path(&sandbox, LATER_ID),
        going_on_from(&sandbox, ID, 3, "other way"),
    );
    assert_eq!(titles(&sandbox), ["other way", "first"]);
    assert_eq!(events(&sandbox, ID), TWO_TURNS);

    fs::remove_file(path(&sandbox, ID)).unwrap();
    assert_eq!(titles(&sandbox), ["other way", "first"]);
    assert_eq!(events(&sandbox, ID), TWO_TURNS);
    assert_eq!(
        events(&sandbox, LATER_ID),
        ["user: first", "assistant: one", "user: other way"]
    );
}

#[test]
fn a_fork_that_copied_its_parent_in_one_instant_keeps_repeated_words() {
    let sandbox = Sandbox::new();
    let mut records = rollout(&sandbox, json!({}), &[old_user("yes"), old_user("yes")]);
    records[2]["timestamp"] = records[1]["timestamp"].clone();
    sandbox.write(path(&sandbox, ID), jsonl(&records));
    assert_eq!(events(&sandbox, ID), ["user: yes", "user: yes"]);
}

#[test]
fn what_was_read_stays_when_the_file_shrinks_or_goes() {
    let sandbox = Sandbox::new();
    let text = two_turns(&sandbox);
    assert_eq!(events(&sandbox, ID), TWO_TURNS);
    sandbox.write(
        path(&sandbox, ID),
        text.split_inclusive('\n').take(2).collect::<String>(),
    );
    assert_eq!(events(&sandbox, ID), TWO_TURNS);
    fs::remove_file(path(&sandbox, ID)).unwrap();
    assert_eq!(events(&sandbox, ID), TWO_TURNS);
}

#[test]
fn an_imported_claude_session_is_not_doubled_and_is_kept_if_its_original_is_gone() {
    for has_original in [true, false] {
        let sandbox = Sandbox::new();
        let original = sandbox.home.join(".claude/projects/shop/c1a0de.jsonl");
        if has_original {
            let prompt = json!({"type": "user", "uuid": "u1", "cwd": sandbox.repo, "timestamp": "2026-01-01T00:00:00Z", "message": {"role": "user", "content": "begun in Claude"}});
            sandbox.write(&original, jsonl(&[prompt]));
        }
        let ledger = json!({"records": [{"source_path": original, "imported_thread_id": ID}]});
        sandbox.write(
            sandbox
                .home
                .join(".codex/external_agent_session_imports.json"),
            ledger.to_string(),
        );
        let records = [
            started("external-import-turn-1"),
            old_user("begun in Claude"),
            event(json!({"type": "agent_message", "message": "<EXTERNAL SESSION IMPORTED>"})),
            started("own"),
            old_user("gone on in Codex"),
        ];
        sandbox.write(
            path(&sandbox, ID),
            jsonl(&rollout(&sandbox, json!({}), &records)),
        );
        assert_eq!(titles(&sandbox), ["begun in Claude"]);
        assert_eq!(
            events(&sandbox, ID),
            ["user: begun in Claude", "user: gone on in Codex"]
        );
    }
}

#[test]
fn a_thread_takes_its_latest_name_and_moves_with_codex_home() {
    let sandbox = Sandbox::new();
    two_turns(&sandbox);
    assert_eq!(titles(&sandbox), ["first"]);
    let names = ["Draft", "Renamed"].map(|name| json!({"id": ID, "thread_name": name}));
    sandbox.write(
        sandbox.home.join(".codex/session_index.jsonl"),
        jsonl(&names),
    );
    assert_eq!(titles(&sandbox), ["Renamed"]);
    assert_moved_by(
        &sandbox,
        "CODEX_HOME",
        ".codex",
        "other place",
        "other place",
    );
}

#[test]
fn broken_text_images_and_any_json_layout_leave_the_message() {
    let sandbox = Sandbox::new();
    let image = format!("data:image/png;base64,{}", "A".repeat(5 << 20));
    let content =
        json!([{"type": "text", "text": "see HALF BAD"}, {"type": "image", "image_url": image}]);
    let message = event(
        json!({"type": "item_completed", "item": {"type": "UserMessage", "content": content}}),
    );
    let text = jsonl(&rollout(&sandbox, json!({}), &[message])).replace("HALF", r"\ud83d");
    let (before, after) = text.split_once("BAD").unwrap();
    let spaced = b"{\"payload\": {\"item\": {\"content\": \"ok\", \"type\": \"AgentMessage\"}, \"type\": \"item_completed\"}, \"type\": \"event_msg\"}\r\n";
    let bytes = [
        b"\xef\xbb\xbf",
        before.as_bytes(),
        b"\xff",
        after.as_bytes(),
        spaced,
    ]
    .concat();
    sandbox.write(path(&sandbox, ID), bytes);
    assert_eq!(
        events(&sandbox, ID),
        ["user: see \u{fffd} \u{fffd} [image]", "assistant: ok"]
    );
}

#[test]
fn a_changed_format_or_a_damaged_file_is_named_and_stops_nothing_else() {
    let sandbox = Sandbox::new();
    two_turns(&sandbox);
    let future: [Value; 1] = [json!({"type": "utterance", "payload": {"text": "hi"}})];
    sandbox.write(
        path(&sandbox, "future"),
        jsonl(&rollout(&sandbox, json!({}), &future)),
    );
    sandbox.write(
        path(&sandbox, "broken").with_extension("jsonl.zst"),
        "not compressed",
    );
    let listed = sandbox.run(&["sessions"]);
    assert_has(&listed.stderr, &["future.jsonl", "broken.jsonl.zst"]);
    assert_has(&listed.ok(), &["first"]);

    sandbox.append(path(&sandbox, ID), format!("{{\"cut\n{}", jsonl(&future)));
    assert_has(
        &sandbox.run(&["show", ID]).stderr,
        &["damaged", "utterance"],
    );
}
