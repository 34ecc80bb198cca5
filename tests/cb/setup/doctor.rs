//! What `cb doctor` finds.

use std::fs;

use serde_json::{Value, json};

use super::{put, tree};
use crate::support::claude::Claude;
use crate::support::{Sandbox, assert_has, assert_lacks};

/// Returns the exit code and the report, after checking that nothing changed and that each finding has a fix.
fn examine(sandbox: &Sandbox) -> (i32, Value) {
    let before = tree(&sandbox.root);
    let finished = sandbox.run(&["doctor", "--json"]);
    assert_eq!(tree(&sandbox.root), before);
    let report: Value = serde_json::from_str(&finished.stdout).unwrap();
    assert!(
        report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .all(|finding| finding["fix"].as_str().unwrap().len() > 10)
    );
    (finished.code, report)
}

fn findings(sandbox: &Sandbox) -> String {
    examine(sandbox).1["findings"].to_string()
}

#[test]
fn a_fresh_machine_is_healthy_and_the_report_has_its_keys() {
    let sandbox = Sandbox::new();
    let (code, report) = examine(&sandbox);
    assert_eq!(
        (code, &report["database_health"], &report["project_root"]),
        (0, &json!("ok"), &json!(sandbox.repo))
    );
    for key in "context_bridge_version os architecture data_directory schema_version git configuration_warnings permission_warnings".split(' ') {
        assert!(!report[key].is_null(), "{key}");
    }
    for key in "agent executable version compatibility_profile capabilities session_storage integration_status error".split(' ') {
        assert!(report["agents"][0].get(key).is_some(), "{key}");
    }
    assert_has(
        &sandbox.ok(&["doctor"]),
        &[
            "Database: ok",
            "warning: Claude Code was not found",
            "fix: ",
        ],
    );
}

#[cfg(unix)]
#[test]
fn routes_come_from_the_agents_help_and_another_cb_is_noticed() {
    let sandbox = Sandbox::new();
    sandbox.script("claude", "echo '2.1.9 (Claude Code) --print --resume'");
    sandbox.script("gemini", "echo 'v0.1.0 --prompt'");
    sandbox.script("codex", "exit 3");
    sandbox.script("cb", "touch ran");
    let (code, report) = examine(&sandbox);
    let agent = |index: usize| {
        json!(
            ["version", "compatibility_profile", "capabilities"]
                .map(|key| &report["agents"][index][key])
        )
    };
    assert_eq!(
        (code, agent(0)),
        (
            0,
            json!(["2.1.9", "full", ["handoff", "headless", "resume"]])
        )
    );
    assert_eq!(
        [agent(1), agent(3)],
        [
            json!([null, "manual", []]),
            json!(["0.1.0", "partial", ["headless"]])
        ]
    );
    assert_has(
        &report["findings"].to_string(),
        &[
            "`cb` on PATH is another program",
            "--version` failed",
            "routes: handoff, resume",
        ],
    );
    assert_has(
        &sandbox.ok(&["doctor", "--verbose"]),
        &["handoff, headless, resume"],
    );
}

#[test]
fn an_integration_is_followed_through_its_states() {
    let sandbox = Sandbox::new();
    let status = || examine(&sandbox).1["agents"][1]["integration_status"].take();
    put(&sandbox, ".codex/config.toml", "");
    assert_eq!(status(), "not installed");
    sandbox.ok(&["integrate"]);
    assert_eq!(status(), "installed");
    assert_has(&findings(&sandbox), &["Codex does not run cb's hooks"]);
    sandbox.append(
        sandbox.home.join(".codex/config.toml"),
        "[hooks.state.'/x/hooks.json:session_start:0:0']\n",
    );
    assert_lacks(&findings(&sandbox), &["Codex"]);
    put(&sandbox, ".codex/hooks.json", "{}");
    assert_eq!(status(), "outdated");
    put(&sandbox, ".codex/hooks.json", "{");
    assert_eq!(status(), "invalid");

    put(
        &sandbox,
        ".claude/settings.json",
        "{\"disableAllHooks\": true}",
    );
    assert_has(
        &sandbox.ok(&["integrate", "claude"]),
        &["`disableAllHooks` is true"],
    );
    assert_has(&findings(&sandbox), &["disableAllHooks"]);
}

#[test]
fn unrecognised_records_are_reported_unless_reading_is_off() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(&sandbox, "new");
    claude
        .user("Hello")
        .record(json!({"type": "hologram"}))
        .say("Hi.");
    Claude::new(&sandbox, "odd").record(json!({"type": "hologram"}));
    sandbox.ok(&["note", "add", "A note."]);
    let (_, report) = examine(&sandbox);
    assert_eq!(
        report["agents"][0]["session_storage"],
        json!(claude.path.parent())
    );
    assert_has(
        &report["findings"].to_string(),
        &[
            "1 of unknown type `hologram`",
            "no message was recognised",
            "odd.jsonl",
        ],
    );
    sandbox.configure("agents.claude.history = false");
    assert_lacks(&findings(&sandbox), &["hologram"]);
}

#[test]
fn a_damaged_or_newer_store_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["sessions"]);
    assert_eq!(examine(&sandbox).0, 0);
    let store = sandbox.data_dir().join("cb.db");
    let mut bytes = fs::read(&store).unwrap();
    rusqlite::Connection::open(&store)
        .unwrap()
        .pragma_update(None, "user_version", 99)
        .unwrap();
    let (code, report) = examine(&sandbox);
    assert_eq!((code, &report["schema_version"]), (1, &json!(99)));
    assert_has(&report["findings"].to_string(), &["upgrade cb"]);

    bytes[16_384..24_576].fill(7);
    fs::write(&store, bytes).unwrap();
    let (code, report) = examine(&sandbox);
    assert_eq!(code, 1);
    assert_has(report["database_health"].as_str().unwrap(), &["damaged"]);
}

#[test]
fn broken_settings_are_reported_with_the_rest() {
    for (config, exit_code, complaint) in [
        ("\n[general]\nbudgt = 1", 1, "line 3"),
        ("mcp.tools = ['exce']", 1, "`exce`"),
        ("summarization.mode = 'external'", 0, "calls no model"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.configure(config);
        let (code, report) = examine(&sandbox);
        assert_eq!(
            (code, &report["data_directory"]),
            (exit_code, &json!(sandbox.data_dir()))
        );
        assert_has(&report["configuration_warnings"].to_string(), &[complaint]);
    }
}

#[cfg(unix)]
#[test]
fn an_open_data_folder_is_an_error() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = Sandbox::new();
    sandbox.ok(&["sessions"]);
    fs::set_permissions(sandbox.data_dir(), fs::Permissions::from_mode(0o755)).unwrap();
    let (code, report) = examine(&sandbox);
    assert_eq!(code, 1);
    assert_has(
        &report["permission_warnings"].to_string(),
        &["open to other users"],
    );
    assert_has(&report["findings"].to_string(), &["chmod 700"]);
}

#[test]
#[cfg(unix)]
fn a_corrupt_registry_and_an_agents_own_complaint_are_named() {
    let sandbox = Sandbox::new();
    put(&sandbox, ".context-bridge/ecosystem.json", "{");
    sandbox.script("codex", "echo 'node: not found' >&2; exit 127");
    assert_has(
        &findings(&sandbox),
        &["ecosystem.json", "failed: node: not found"],
    );
}
