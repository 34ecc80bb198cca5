//! Which sessions belong to a project, which is the latest, and how one is named.

use std::fs;

use serde_json::{Value, json};

use crate::support::claude::Claude;
use crate::support::{Finished, Sandbox, assert_has, assert_lacks};

fn ids(sessions: &Value) -> Vec<&str> {
    sessions
        .as_array()
        .unwrap()
        .iter()
        .map(|session| session["id"].as_str().unwrap())
        .collect()
}

#[test]
fn listing_reads_no_session_and_shows_how_each_ended() {
    let sandbox = Sandbox::new();
    Claude::new(&sandbox, "older")
        .user("Add a cart")
        .shell("ls", 0, &"long\n".repeat(9000))
        .say("Added.");
    Claude::new(&sandbox, "newer")
        .at("2026-03-02T09:00:00Z")
        .user("Fix it")
        .record(json!({"type": "ai-title", "aiTitle": "Cart totals"}))
        .rate_limit();
    Claude::new(&sandbox, "opened-and-closed").record(json!({"type": "mode"}));
    let listed = sandbox.json(&["sessions"]);
    assert_eq!(ids(&listed), ["newer", "older"]);
    let facts = |index: usize| {
        ["title", "ending", "status", "active_agent", "event_count"]
            .map(|key| listed[index][key].clone())
    };
    assert_eq!(
        json!(facts(0)),
        json!(["Cart totals", "rate_limit", "paused", "claude", null])
    );
    assert_eq!(
        json!(facts(1)),
        json!(["Add a cart", "done", "paused", "claude", null])
    );
    assert_eq!(ids(&sandbox.json(&["sessions", "--limit", "1"])), ["newer"]);
    assert_eq!(sandbox.json(&["sessions", "--agent", "Codex"]), json!([]));
    assert_eq!(sandbox.ok(&[]), sandbox.ok(&["sessions"]));
}

#[test]
fn folders_that_share_an_encoded_name_are_two_projects() {
    let sandbox = Sandbox::new();
    for (folder, id) in [("a-b/c", "one"), ("a/b-c", "two")] {
        Claude::in_folder(&sandbox, id, &sandbox.new_repo(folder)).user("Hello");
    }
    assert_eq!(
        ids(&sandbox.json(&["sessions", "--project", "../a/b-c"])),
        ["two"]
    );
    assert_eq!(ids(&sandbox.json(&["sessions", "--all"])), ["one", "two"]);
}

#[test]
fn the_latest_session_is_this_worktrees_before_the_projects() {
    let sandbox = Sandbox::new();
    sandbox.git(&["worktree", "add", "-q", "--detach", "../élan vital"]);
    let subfolder = sandbox.write("src/lib.rs", "").parent().unwrap().to_owned();
    Claude::in_folder(&sandbox, "there", &sandbox.root.join("élan vital"))
        .at("2026-03-09T09:00:00Z")
        .user("in the worktree");
    assert_has(&sandbox.handoff(&[]), &["in the worktree"]);
    Claude::in_folder(&sandbox, "here", &subfolder).user("in the main checkout");
    assert_has(&sandbox.handoff(&[]), &["in the main checkout"]);
    assert_eq!(ids(&sandbox.json(&["sessions"])), ["there", "here"]);
}

#[test]
fn a_session_whose_worktree_is_gone_stays_with_its_repository() {
    let inside = ("shop/.claude/worktrees/x", false);
    for (folder, is_pruned) in [inside, ("elsewhere", false), ("shop-fix", true)] {
        let sandbox = Sandbox::new();
        let worktree = sandbox.root.join(folder);
        sandbox.git(&[
            "worktree",
            "add",
            "-q",
            "-b",
            "fix",
            worktree.to_str().unwrap(),
        ]);
        let mut claude = Claude::in_folder(&sandbox, "s1", &worktree);
        claude
            .edit("cart.py", "old", "the new line")
            .record(json!({"type": "user", "gitBranch": "fix", "message": {"content": "Fix it"}}));
        fs::remove_dir_all(&worktree).unwrap();
        if is_pruned {
            sandbox.git(&["worktree", "prune"]);
        }
        let finished = sandbox.run(&["continue", "--preview"]);
        assert_has(
            &finished.stderr,
            &[&format!(
                "is gone, so the work goes on in {}",
                sandbox.repo.display()
            )],
        );
        assert_has(&finished.ok(), &["which is gone", "- `cart.py`: modified"]);
        assert_has(
            &sandbox.ok(&["show", "s1", "--events", "1"]),
            &["+the new line"],
        );
    }
}

#[test]
fn any_unique_start_names_a_session_from_anywhere() {
    let sandbox = Sandbox::new();
    Claude::new(&sandbox, "0123456789-a").user("first");
    Claude::new(&sandbox, "0123456789-bb").user("second");
    let shown = Finished::of(
        sandbox
            .cb(&["show", "0123456789-B"])
            .current_dir(&sandbox.home),
    )
    .ok();
    assert_has(&shown, &["Bridge session: 0123456789-bb"]);
    assert_has(
        &sandbox.run(&["show", "0123"]).error(),
        &["matches 2 sessions", "0123456789-a", "type more"],
    );
    assert_has(
        &sandbox.run(&["show", "f00d"]).error(),
        &["no session matches `f00d`"],
    );
    assert_has(
        &sandbox
            .run(&["show", "0123456789-a", "--events", "9"])
            .error(),
        &["numbered 1 to 1"],
    );
    assert_has(
        &sandbox.ok(&["sessions"]),
        &["0123456789-a ", "0123456789-b "],
    );
}

#[test]
fn history_can_be_moved_or_switched_off() {
    let sandbox = Sandbox::new();
    Claude::new(&sandbox, "s1").user("Hello");
    let moved = sandbox.root.join("moved");
    fs::rename(sandbox.home.join(".claude"), &moved).unwrap();
    let listed = || {
        Finished::of(
            sandbox
                .cb(&["sessions", "--json"])
                .env("CLAUDE_CONFIG_DIR", &moved),
        )
        .json()
    };
    assert_eq!(ids(&listed()), ["s1"]);
    sandbox.configure("[agents.claude]\nhistory = false");
    assert_eq!(listed(), json!([]));
    assert_has(
        &sandbox.run(&["continue", "--preview"]).error(),
        &["there is no session in", "cb sessions --all"],
    );
}

#[test]
fn a_pasted_handoff_joins_its_session_and_is_not_nested() {
    let sandbox = Sandbox::new();
    Claude::new(&sandbox, "s1").user("Add a cart").rate_limit();
    let handoff = sandbox.handoff(&[]);
    Claude::new(&sandbox, "s2")
        .at("2026-03-02T09:00:00Z")
        .user(&format!("{handoff}\nAlso log errors."))
        .say("On it.");
    assert_eq!(ids(&sandbox.json(&["sessions"])), ["s1"]);
    let second = sandbox.handoff(&["--session", "s2"]);
    assert_has(
        &second,
        &[
            "#1, the objective: Add a cart",
            "the latest request: Also log errors.",
        ],
    );
    assert_eq!(second.matches("# Handoff").count(), 1);
    assert_lacks(&second, &["rate limit"]);
}

#[test]
fn a_greeting_titles_a_session_only_until_a_request_follows() {
    let sandbox = Sandbox::new();
    let title = || sandbox.json(&["sessions"])[0]["title"].clone();
    let mut session = Claude::new(&sandbox, "greeted");
    session.user("hi").say("Hello.").user("you there?");
    assert_eq!(title(), "hi");
    session.user("Add a cart page").user("And a checkout page");
    assert_eq!(title(), "Add a cart page");

    Claude::new(&sandbox, "terse")
        .at("2026-03-02T09:00:00Z")
        .user("fix tests")
        .shell("ls", 0, "")
        .user("Now write the changelog");
    assert_eq!(title(), "fix tests");
}

#[test]
fn a_title_hides_what_only_the_unread_session_shows_to_be_a_secret() {
    let sandbox = Sandbox::new();
    crate::lifecycle::varied_session(&sandbox);
    let title = &sandbox.json(&["sessions"])[0]["title"];
    assert_has(
        title.as_str().unwrap(),
        &["Log in with [REDACTED:", "and fix"],
    );
}

#[test]
fn what_was_missed_while_history_was_off_is_read_when_it_is_on_again() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(&sandbox, "s1");
    claude.user("first");
    sandbox.handoff(&[]);
    claude.user("second");
    sandbox.ok(&["sessions"]);
    sandbox.configure("[agents.claude]\nhistory = false");
    assert_lacks(&sandbox.handoff(&[]), &["second"]);
    sandbox.configure("");
    assert_has(&sandbox.handoff(&[]), &["second"]);
}

#[cfg(unix)]
#[test]
fn an_agent_that_was_opened_and_closed_does_not_hide_the_work_before_it() {
    let sandbox = Sandbox::new();
    sandbox.script("codex", "exit 0");
    sandbox.ok(&["run", "codex", "--headless"]);
    assert_has(
        &sandbox.run(&["continue", "--preview"]).stderr,
        &["no conversation was recorded"],
    );
    Claude::new(&sandbox, "s1").user("Add a cart");
    assert_has(&sandbox.handoff(&[]), &["Add a cart"]);
}

#[cfg(unix)]
#[test]
fn a_history_may_have_more_folders_than_a_process_may_open() {
    let sandbox = Sandbox::new();
    for number in 0..100 {
        let folder = sandbox.repo.join(format!("part{number}"));
        fs::create_dir(&folder).unwrap();
        Claude::in_folder(&sandbox, &format!("s{number}"), &folder).user("Hello");
    }
    let mut command = sandbox.command("sh");
    command.args([
        "-c",
        "ulimit -n 64; exec \"$0\" sessions --json --limit 200",
    ]);
    let listed = Finished::of(command.arg(env!("CARGO_BIN_EXE_cb"))).json();
    assert_eq!(ids(&listed).len(), 100);
}
