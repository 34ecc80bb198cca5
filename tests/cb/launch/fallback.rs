//! When nothing can be launched.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::fakes::{AGENTS, Fake, RULE, after_claude_was_asked};
use crate::support::{Sandbox, assert_has};

#[track_caller]
fn assert_falls_back(sandbox: &Sandbox, agent: &str, reason: &str) {
    let result = sandbox.json(&["continue", "--to", agent, "--headless"]);
    assert_eq!(result["launched"], false);
    assert_has(result["reason"].as_str().unwrap(), &[reason]);
    let path = std::path::Path::new(result["manual_handoff_path"].as_str().unwrap());
    assert!(path.starts_with(sandbox.data_dir().join("handoffs")));
    assert_has(&fs::read_to_string(path).unwrap(), &[RULE]);
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_missing_agent_gets_a_private_file() {
    assert_falls_back(
        &after_claude_was_asked(RULE),
        "codex",
        "Codex is not installed",
    );
}

#[test]
fn an_agent_whose_help_confirms_no_route_is_not_started() {
    let sandbox = after_claude_was_asked(RULE);
    for agent in AGENTS {
        let fake = Fake::with_help(&sandbox, agent, "--version", "");
        assert_falls_back(&sandbox, agent, "--help` does not list");
        assert!(!fake.was_started());
    }
}

#[test]
fn a_broken_agent_is_named() {
    let sandbox = after_claude_was_asked(RULE);
    sandbox.script("gemini", "exit 127");
    assert_falls_back(&sandbox, "gemini", "`gemini --help` failed");
}

#[test]
fn run_needs_no_confirmed_route() {
    let sandbox = Sandbox::new();
    let gemini = Fake::with_help(&sandbox, "gemini", "--version", "");
    sandbox.ok(&["run", "gemini", "--headless", "--", "hello"]);
    assert_eq!(gemini.arguments(), ["hello"]);
}

#[test]
fn run_says_that_an_agent_is_missing() {
    let error = Sandbox::new()
        .run(&["run", "opencode", "--headless"])
        .error();
    assert_has(&error, &["OpenCode is not installed"]);
}

#[test]
fn nothing_is_launched_without_a_terminal_or_headless() {
    let sandbox = after_claude_was_asked(RULE);
    let codex = Fake::install(&sandbox, "codex", "");
    for arguments in [&["continue", "--to", "codex"][..], &["run", "codex"]] {
        let finished = sandbox.run(arguments);
        assert_has(&(finished.stdout + &finished.stderr), &["--headless"]);
    }
    assert!(!codex.was_started() && !codex.seen.join("calls").exists());
}
