//! `cb hook subagent`.

use std::fs::File;
use std::process::Command;

use super::*;
use crate::support::Finished;

const PROMPT: &str = "Find the retry code.";

fn event(kind: &str) -> Value {
    let input =
        json!({"subagent_type": kind, "description": "Map", "prompt": PROMPT, "model": "x"});
    json!({"tool_name": "Agent", "tool_input": input})
}

/// Runs a hook, which must exit with 0, and returns its output.
fn feed(sandbox: &Sandbox, command: &mut Command, input: impl ToString) -> String {
    let input = sandbox.write(sandbox.root.join("input"), input.to_string());
    Finished::of(command.stdin(File::open(input).unwrap())).ok()
}

fn updated(sandbox: &Sandbox, event: Value) -> Option<Value> {
    let printed = feed(sandbox, &mut sandbox.cb(&["hook", "subagent"]), event);
    let mut answer: Value =
        serde_json::from_str(Some(&*printed).filter(|p| !p.is_empty())?).unwrap();
    let input = answer["hookSpecificOutput"]["updatedInput"].take();
    let rest = json!({"hookEventName": "PreToolUse", "updatedInput": null});
    assert_eq!(
        answer,
        json!({"hookSpecificOutput": rest}),
        "it grants nothing"
    );
    Some(input)
}

fn prompt(sandbox: &Sandbox, kind: &str) -> String {
    updated(sandbox, event(kind)).unwrap()["prompt"]
        .as_str()
        .unwrap()
        .into()
}

#[test]
fn the_built_in_profiles_append_to_the_prompt_and_keep_the_rest() {
    let sandbox = Sandbox::new();
    sandbox.configure("mcp.tools = ['default', 'exec']");

    let concise = prompt(&sandbox, "Explore");
    insta::assert_snapshot!(concise);
    let as_task = updated(&sandbox, with(event("Bash"), json!({"tool_name": "Task"}))).unwrap();
    let changed = json!({"prompt": concise, "subagent_type": "general-purpose"});
    assert_eq!(as_task, with(event("Bash")["tool_input"].take(), changed));
    assert_has(&prompt(&sandbox, "Plan"), &["complete answer"]);
    assert_lacks(&prompt(&sandbox, "Plan"), &["500 words"]);

    let again = with(event(""), json!({"tool_input": as_task}));
    let other_tool = with(event("Explore"), json!({"tool_name": "Read"}));
    for untouched in [
        event("claude-code-guide"),
        event("statusline-setup"),
        other_tool,
        again,
    ] {
        assert_eq!(updated(&sandbox, untouched), None);
    }
}

#[test]
fn a_custom_profile_replaces_the_built_in_one() {
    let sandbox = Sandbox::new();
    let profiles = json!({
        "Explore": {"skip": true, "block": "Never."},
        "auditor": {"block": "Cite files.", "ending": "plan"},
        "claude-code-guide": {"ending": "plan"},
        "Plan": {"ending": "other"},
        "Bash": {},
    });
    sandbox.write(
        ".claude/context-mode.json",
        json!({"subagentProfiles": profiles}).to_string(),
    );

    assert_eq!(updated(&sandbox, event("Explore")), None);
    assert_eq!(
        prompt(&sandbox, "auditor"),
        format!("{PROMPT}\n\nCite files.")
    );
    assert_has(&prompt(&sandbox, "claude-code-guide"), &["complete answer"]);
    assert_has(&prompt(&sandbox, "Plan"), &["500 words"]);
    assert_eq!(
        updated(&sandbox, event("Bash")).unwrap()["subagent_type"],
        "Bash"
    );
}

#[test]
fn only_tools_on_offer_are_named() {
    let sandbox = Sandbox::new();
    sandbox.configure("mcp.server_name = 'context-mode'");
    let by_default = prompt(&sandbox, "Explore");
    assert_has(
        &by_default,
        &["mcp__context-mode__search", "mcp__context-mode__index"],
    );
    assert_lacks(&by_default, &["execute", "fetch_and_index"]);

    sandbox.configure("mcp.tools = ['notes']");
    assert_eq!(updated(&sandbox, event("Bash")), None);
}

#[test]
fn nothing_makes_a_hook_fail() {
    let sandbox = Sandbox::new();
    let hook = || sandbox.cb(&["hook", "subagent"]);
    for input in [
        "",
        "{",
        "[]",
        r#"{"tool_name": "Agent", "tool_input": {"prompt": 7}}"#,
    ] {
        assert_eq!(feed(&sandbox, &mut hook(), input), "");
    }
    for arguments in [
        &["hook"][..],
        &["hook", "later"],
        &["hook", "subagent", "--new"],
    ] {
        assert_eq!(
            feed(&sandbox, &mut sandbox.cb(arguments), event("Plan")),
            ""
        );
    }
    assert_has(
        &feed(&sandbox, hook().env_clear(), event("Plan")),
        &["updatedInput"],
    );
    sandbox.write(".claude/context-mode.json", "{");
    assert_has(&prompt(&sandbox, "Plan"), &["complete answer"]);
    sandbox.configure("[broken");
    assert_eq!(feed(&sandbox, &mut hook(), event("Plan")), "");
}
