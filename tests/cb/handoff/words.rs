//! What the user's messages ask for, and what they respond to.

use serde_json::{Value, json};

use crate::support::claude::Claude;
use crate::support::{Sandbox, assert_has};

const REFUSAL: &str = "The user doesn't want to proceed with this tool use.";

fn refuse<'a>(claude: &'a mut Claude, command: &str, result: &str) -> &'a mut Claude {
    claude
        .call("c", "Bash", json!({ "command": command }))
        .result("c", result, true, Value::Null)
}

#[test]
fn a_greeting_is_no_objective_and_a_retry_is_no_request() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(&sandbox, "s1");
    claude
        .user("hi")
        .say("Hello.")
        .user("Port the importer")
        .rate_limit();
    claude
        .user("continue")
        .rate_limit()
        .user("try again")
        .rate_limit();
    assert_has(
        &sandbox.handoff(&[]),
        &[
            "- #1: hi\n- #3, the objective and the latest request: Port the importer\n- #5: continue",
            "Next: finish the latest request (#3).",
        ],
    );
}

#[test]
fn a_short_answer_comes_with_its_question_and_the_choices() {
    let sandbox = Sandbox::new();
    let report = "The parser is done, and lives in parse.rs. ".repeat(20);
    let choice = "needs a server of its own, ".repeat(12);
    Claude::new(&sandbox, "s1")
        .user("Add caching")
        .say(&format!(
            "{report}\n**Which store?**\n\n1. Redis: {choice}\n2. SQLite"
        ))
        .user("2")
        .say(&format!("{report}Shall I drop old.db?"))
        .user("yes");
    assert_has(
        &sandbox.handoff(&[]),
        &[
            "- #3: 2\n  (This answers “**Which store?** 1. Redis: ",
            "2. SQLite”)",
            "yes\n  (This answers “The parser is done",
            "Shall I drop old.db?”)",
        ],
    );
}

#[test]
fn a_refused_call_is_named_also_when_no_reason_was_given() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(&sandbox, "s1");
    refuse(claude.user("Clean up"), "git push --force", REFUSAL)
        .user("[Request interrupted by user for tool use]")
        .user("not like that");
    refuse(&mut claude, "rm -r data", REFUSAL);
    assert_has(
        &sandbox.handoff(&[]),
        &[
            "not like that\n  (This follows the refusal of `git push --force`)",
            "#5: the user refused `rm -r data`.",
        ],
    );
}

#[test]
fn what_the_user_tells_a_subagent_is_the_users() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(&sandbox, "s1");
    let mut subagent = claude.user("Clean up").subagent(&sandbox, "a");
    let reason =
        format!("{REFUSAL} To tell you how to proceed, the user said:\nkeep the data folder");
    refuse(subagent.user("Remove old files"), "rm -r data", &reason).say("I left it.");
    assert_has(
        &sandbox.handoff(&[]),
        &[
            ": keep the data folder\n  (This refuses `rm -r data`)",
            "asked “Remove old files”",
        ],
    );
    assert_has(
        &sandbox.ok(&["timeline", "s1"]),
        &["task: Remove old files", "user: keep the data"],
    );
}
