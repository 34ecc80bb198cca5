//! `timeline` and `export`.

use serde_json::{Value, json};

use super::{password, varied_session};
use crate::support::claude::Claude;
use crate::support::{Sandbox, assert_has, assert_lacks};

#[test]
fn the_timeline_has_every_event_in_the_documented_shape() {
    let sandbox = Sandbox::new();
    varied_session(&sandbox);
    let timeline = sandbox.json(&["timeline", "s1"]);
    let events = timeline.as_array().unwrap();
    let kinds: Vec<&str> = events
        .iter()
        .map(|event| event["kind"].as_str().unwrap())
        .collect();
    let expected = "user_message command_executed assistant_message user_message retraction user_message file_modified file_modified \
        tasks tool_call tool_result command_executed test_run user_message assistant_message";
    assert_eq!(kinds.join(" "), expected);
    for (event, sequence) in events.iter().zip(1..) {
        assert_eq!(event["sequence"], sequence);
        assert_eq!(
            event["content_hash"],
            blake3::hash(event["payload"].to_string().as_bytes()).to_string()
        );
        assert_eq!(event["import_metadata"]["parser_name"], "claude");
    }
    assert_eq!(
        events[5]["payload"],
        json!({"type": "message", "data": {"content": "Keep the order"}})
    );
    assert_eq!(
        events[9]["payload"]["data"],
        json!({"name": "mcp__db__query", "input": {"sql": "select 1"}})
    );
    assert_eq!(
        (
            &events[1]["sensitivity"],
            &events[12]["payload"]["data"]["outcome"]
        ),
        (&json!("excluded"), &json!("failed"))
    );
}

#[test]
fn only_output_that_is_raw_by_design_shows_a_secret_and_none_shows_an_excluded_file() {
    let sandbox = Sandbox::new();
    varied_session(&sandbox);
    let is_raw = |line: &str| {
        let output = sandbox.ok(&line.split(' ').collect::<Vec<_>>());
        assert_lacks(&output, &["quartzland"]);
        output.contains(&password())
    };
    for line in [
        "export s1",
        "export s1 --format json",
        "timeline s1 --include-sensitive",
        "timeline s1 --include-sensitive --json",
    ] {
        assert!(is_raw(line), "{line}");
    }
    assert!(!is_raw("timeline s1") && !is_raw("timeline s1 --json"));
    sandbox.configure("[security]\nredaction = \"off\"");
    for line in [
        "export s1 --redacted",
        "export s1 --format json --redacted",
        "export s1 --format html",
    ] {
        assert!(!is_raw(line), "{line}");
    }
}

#[test]
fn a_redacted_json_export_has_payloads_as_strings_and_no_excluded_event() {
    let sandbox = Sandbox::new();
    varied_session(&sandbox);
    let export = sandbox.json(&["export", "s1", "--redacted"]);
    assert_eq!(
        (
            &export["schema_version"],
            &export["redacted"],
            &export["latest_handoff"]
        ),
        (&json!(1), &json!(true), &Value::Null)
    );
    assert_eq!(export["events"][1]["sequence"], 3);
    let first = export["events"][0]["payload"].as_str().unwrap();
    assert_eq!(
        export["events"][0]["content_hash"],
        blake3::hash(first.as_bytes()).to_string()
    );
    assert_has(
        serde_json::from_str::<Value>(first).unwrap()["data"]["content"]
            .as_str()
            .unwrap(),
        &["Log in with [REDACTED:"],
    );
}

#[test]
fn the_page_keeps_markup_as_text_and_folds_output() {
    let sandbox = Sandbox::new();
    varied_session(&sandbox).shell("echo '</code><img src=x>'", 0, "</pre><img src=y>");
    let page = sandbox.ok(&["export", "s1", "--format", "html"]);
    assert_has(
        &page,
        &[
            "&#60;script&#62;alert(1)",
            "<span class=\"added\">+new line",
            "<summary><b>command</b> <code>$ pytest",
        ],
    );
    assert_lacks(
        &page,
        &[
            "<script",
            "<img",
            "a rewound request",
            "http://",
            "https://",
        ],
    );
}

#[test]
fn each_subagents_work_stands_whole_where_it_began() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(&sandbox, "s1");
    claude.user("step-1");
    let (mut one, mut other) = (
        claude.subagent(&sandbox, "a"),
        claude.subagent(&sandbox, "b"),
    );
    one.user("step-2").at("2026-03-01T09:05:00Z").say("step-3");
    other
        .at("2026-03-01T09:01:00Z")
        .user("step-4")
        .say("step-5");
    claude.at("2026-03-01T09:10:00Z").say("step-6");
    one.at("2026-03-01T09:15:00Z").user("step-7");
    // The clock was set back.
    claude
        .at("2026-03-01T09:20:00Z")
        .say("step-8")
        .at("2026-03-01T08:00:00Z")
        .say("step-9");
    for line in ["timeline s1", "export s1", "export s1 --format html"] {
        let output = sandbox.ok(&line.split(' ').collect::<Vec<_>>());
        let places = (1..=9).map(|step| output.rfind(&format!("step-{step}")).unwrap());
        assert!(places.is_sorted(), "{output}");
    }
    let export = sandbox.json(&["export", "s1", "--format", "json"]);
    let events = export["events"].as_array().unwrap();
    assert!(events.is_sorted_by_key(|event| event["sequence"].as_u64()));
}
