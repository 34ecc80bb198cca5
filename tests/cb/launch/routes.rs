//! What each agent is given when it runs unattended.

use super::fakes::{
    AGENTS, Fake, RULE, after_claude_was_asked, assert_has_long_request, files_holding,
    long_request,
};
use crate::support::{Sandbox, assert_has, assert_lacks};

fn takes_a_large_handoff_as_input(agent: &str) -> Vec<String> {
    let sandbox = after_claude_was_asked(&long_request());
    let fake = Fake::install(&sandbox, agent, "");

    sandbox.ok(&[
        "continue",
        "--to",
        agent,
        "--budget",
        "100000",
        "--headless",
        "--",
        "--model",
        "a b",
    ]);

    let input = fake.noted("input");
    assert!(input.len() > 150_000 && input.starts_with("[cb handoff "));
    assert!(input.trim_end().ends_with("[end of cb handoff]"));
    assert_has_long_request(&input);
    assert_lacks(
        &(fake.noted("arguments") + &fake.noted("environment")),
        &["Rule 1"],
    );
    assert_eq!(sandbox.git(&["status", "--porcelain", "--ignored"]), "");
    assert_eq!(
        files_holding(&sandbox.root, "[end of cb handoff]"),
        [fake.seen.join("input")]
    );
    fake.arguments()
}

#[test]
fn claude_takes_it_in_print_mode() {
    let arguments = takes_a_large_handoff_as_input("claude");
    assert_eq!(
        arguments,
        ["--print", "--session-id", &arguments[2], "--model", "a b"]
    );
}

#[test]
fn codex_takes_it_in_exec() {
    assert_eq!(
        takes_a_large_handoff_as_input("codex"),
        ["exec", "--model", "a b"]
    );
}

#[test]
fn opencode_takes_it_in_run() {
    assert_eq!(
        takes_a_large_handoff_as_input("opencode"),
        ["run", "--model", "a b"]
    );
}

#[test]
fn gemini_takes_it_without_a_terminal() {
    let arguments = takes_a_large_handoff_as_input("gemini");
    assert_eq!(arguments, ["--session-id", &arguments[1], "--model", "a b"]);
}

#[test]
fn mentions_are_escaped_only_for_agents_that_would_attach_the_file() {
    let expected = [
        r"See \@notes.txt, or ask ann@example.com.",
        "See @notes.txt, or ask ann@example.com.",
        "See @notes.txt, or ask ann@example.com.",
        r"See \@notes.txt, or ask ann\@example.com.",
    ];
    for (agent, sent) in AGENTS.into_iter().zip(expected) {
        let sandbox = after_claude_was_asked("See @notes.txt, or ask ann@example.com.");
        let fake = Fake::install(&sandbox, agent, "");
        sandbox.ok(&["continue", "--to", agent, "--headless"]);
        assert_has(&fake.noted("input"), &[sent]);
    }
}

#[test]
fn only_the_name_of_an_installed_skill_is_escaped_for_codex() {
    let sandbox = after_claude_was_asked("It printed $deploy for $user and $5.");
    let codex = Fake::install(&sandbox, "codex", "");
    sandbox.ok(&["continue", "--to", "codex", "--headless"]);
    assert_has(
        &codex.noted("input"),
        &[r"It printed $\deploy for $user and $5."],
    );
}

#[test]
fn run_adds_no_prompt() {
    let sandbox = after_claude_was_asked(RULE);
    let codex = Fake::install(&sandbox, "codex", "");
    sandbox.ok(&["run", "codex", "--headless", "--", "fix it"]);
    assert_eq!(codex.arguments(), ["exec", "fix it"]);
    assert_eq!(codex.noted("input"), "");
}

#[test]
fn no_id_is_pinned_when_the_user_chooses_the_session() {
    let sandbox = Sandbox::new();
    let claude = Fake::install(&sandbox, "claude", "");
    sandbox.ok(&["run", "claude", "--headless", "--", "--resume=mine"]);
    assert_eq!(claude.arguments(), ["--print", "--resume=mine"]);
}

#[test]
fn json_output_is_not_mixed_with_the_agents() {
    let sandbox = after_claude_was_asked(RULE);
    Fake::install(&sandbox, "codex", "echo thinking aloud");
    let finished = sandbox.run(&["--json", "continue", "--to", "codex", "--headless"]);
    assert_has(&finished.stderr, &["thinking aloud"]);
    assert_eq!(finished.json()["exit_code"], 0);
}

#[test]
fn help_is_read_again_only_when_the_program_changes() {
    let sandbox = Sandbox::new();
    let claude = Fake::install(&sandbox, "claude", "");
    for _ in 0..2 {
        sandbox.ok(&["run", "claude", "--headless"]);
    }
    assert_eq!(claude.noted("help"), "asked\n");

    Fake::with_help(&sandbox, "claude", "--print", "");
    sandbox.ok(&["run", "claude", "--headless"]);
    assert_eq!(claude.arguments(), ["--print"]);
}
