//! A launched thread joins the session, and an agent that comes back gets only what is new.

use super::fakes::{Fake, RULE, SOURCE_ID, THREAD_ID, after_claude_was_asked, codex_saves};
use crate::support::claude::Claude;
use crate::support::{Sandbox, assert_has, assert_lacks};

const CODEX_WORK: &str = "I wrote the rounding helper.";

fn after_claude_then_codex() -> (Sandbox, Claude, Fake) {
    let sandbox = Sandbox::new();
    let mut history = Claude::new(&sandbox, SOURCE_ID);
    history.user(RULE).say("I made a start.");
    let codex = Fake::install(&sandbox, "codex", &codex_saves("", CODEX_WORK));
    let result = sandbox.json(&["continue", "--to", "codex", "--headless"]);
    assert_eq!(result["bridge_session_id"], SOURCE_ID);
    assert_eq!(result["external_session_id"], THREAD_ID);
    (sandbox, history, codex)
}

#[test]
fn the_new_thread_joins_the_session_and_its_id_names_it() {
    let (sandbox, ..) = after_claude_then_codex();

    let sessions = sandbox.json(&["sessions"]);
    assert_eq!(sessions.as_array().unwrap().len(), 1);
    assert_eq!(sessions[0]["active_agent"], "codex");
    let handoff = sandbox.ok(&[
        "continue",
        "--session",
        THREAD_ID,
        "--to",
        "gemini",
        "--preview",
    ]);
    assert_has(&handoff, &[RULE, CODEX_WORK]);
    assert_eq!(handoff.matches("[cb handoff ").count(), 1);
}

#[test]
fn going_back_resumes_with_only_what_is_new() {
    let (sandbox, ..) = after_claude_then_codex();
    let claude = Fake::install(&sandbox, "claude", "");

    let result = sandbox.json(&["continue", "--to", "claude", "--headless"]);

    assert_eq!(result["external_session_id"], SOURCE_ID);
    assert_eq!(claude.arguments(), ["--print", "--resume", SOURCE_ID]);
    assert_has(&claude.noted("input"), &[CODEX_WORK]);
    assert_lacks(&claude.noted("input"), &["I made a start."]);
}

#[test]
fn going_back_to_a_deleted_session_starts_fresh_with_everything() {
    let (sandbox, history, _) = after_claude_then_codex();
    let claude = Fake::install(&sandbox, "claude", "");
    std::fs::remove_file(history.path).unwrap();

    sandbox.ok(&["continue", "--to", "claude", "--headless"]);

    assert_eq!(claude.arguments()[1], "--session-id");
    assert_has(
        &claude.noted("input"),
        &[RULE, "I made a start.", CODEX_WORK],
    );
}

/// Returns the arguments with which Codex is started for its second stint.
fn codex_comes_back(is_held: bool) -> Vec<String> {
    let (sandbox, mut history, codex) = after_claude_then_codex();
    history.time = jiff::Timestamp::now();
    history.user("Now add a receipt.").say("Added.");
    if is_held {
        sandbox.write(codex.seen.join("held"), "");
    }

    sandbox.ok(&[
        "continue",
        "--to",
        "codex",
        "--headless",
        "--",
        "--sandbox",
        "read-only",
    ]);

    let input = codex.noted("input");
    assert_has(&input, &["Now add a receipt."]);
    assert_eq!(input.contains(CODEX_WORK), is_held, "{input}");
    codex.arguments()
}

#[test]
fn codex_resumes_with_the_users_options_before_the_subcommand() {
    assert_eq!(
        codex_comes_back(false),
        ["exec", "--sandbox", "read-only", "resume", THREAD_ID, "-"]
    );
}

#[test]
fn a_thread_that_codex_still_holds_is_not_resumed() {
    assert_eq!(codex_comes_back(true), ["exec", "--sandbox", "read-only"]);
}

#[test]
fn the_same_agent_starts_fresh() {
    let sandbox = after_claude_was_asked(RULE);
    let claude = Fake::install(&sandbox, "claude", "");

    let result = sandbox.json(&["continue", "--to", "claude", "--headless"]);

    let new_id = result["external_session_id"].as_str().unwrap();
    assert_ne!(new_id, SOURCE_ID);
    assert_eq!(claude.arguments(), ["--print", "--session-id", new_id]);
    assert_has(&claude.noted("input"), &[RULE]);
}

#[test]
fn run_learns_the_thread_and_records_what_changed() {
    let sandbox = Sandbox::new();
    let work = format!("echo new > receipt.txt\n{}", codex_saves(RULE, CODEX_WORK));
    Fake::install(&sandbox, "codex", &work);

    let result = sandbox.json(&["run", "codex", "--headless"]);

    assert_eq!(result["external_session_id"], THREAD_ID);
    assert_eq!(sandbox.json(&["sessions"]).as_array().unwrap().len(), 1);
    assert_has(
        &sandbox.ok(&["continue", "--preview"]),
        &[RULE, CODEX_WORK, "receipt.txt"],
    );
}
