//! The `history` toolset.

use serde_json::json;

use crate::support::claude::Claude;
use crate::support::mcp::Mcp;
use crate::support::{Sandbox, assert_has, assert_lacks};

#[test]
fn schemas() {
    insta::assert_snapshot!(Mcp::start(&Sandbox::new(), "history").schemas());
}

#[test]
fn the_default_session_is_never_the_callers_own() {
    let sandbox = Sandbox::new();
    Claude::new(&sandbox, "earlier").user("the earlier work");
    Claude::new(&sandbox, "newest")
        .at("2026-03-02T09:00:00Z")
        .user("the newest work");
    let handoff = |client: &str, id: &str| {
        let mut command = sandbox.cb(&["mcp"]);
        command.env("CLAUDE_CODE_SESSION_ID", id);
        Mcp::connect(command, client).ok("history_handoff", json!({}))
    };
    assert_has(&handoff("claude-code", "newest"), &["the earlier work"]);
    assert_has(&handoff("claude-code", "earlier"), &["the newest work"]);
    assert_has(&handoff("claude-code", ""), &["the earlier work"]);
    assert_has(&handoff("opencode", ""), &["the newest work"]);
}

#[test]
fn other_projects_are_out_of_reach_unless_the_user_allows_them() {
    let sandbox = Sandbox::new();
    Claude::in_folder(&sandbox, "foreign", &sandbox.new_repo("other")).user("private work");
    sandbox.write(".context-bridge.toml", "[mcp]\nall_projects = true");
    let mcp = Mcp::connect(sandbox.cb(&["mcp", "--trust-project-config"]), "test");
    assert_eq!(
        mcp.ok("history_list", json!({})),
        "This project has no sessions."
    );
    assert_has(
        &mcp.error("history_handoff", json!({"session": "foreign"})),
        &["no session matches", "history_list"],
    );
    assert_has(
        &mcp.error("history_read", json!({"session": "foreign", "from": 1})),
        &["no session matches"],
    );

    sandbox.configure("[mcp]\nall_projects = true");
    assert_has(
        &Mcp::start(&sandbox, "history")
            .ok("history_read", json!({"session": "foreign", "from": 1})),
        &["> private work"],
    );
}

#[test]
fn long_results_come_in_pages_that_add_up_to_the_whole() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(&sandbox, "s1");
    let output: String = (0..6000).map(|line| format!("line {line}\n")).collect();
    claude.user("Count").shell("seq", 0, &output);
    for turn in 0..30 {
        claude.user(&format!(
            "Rule {turn}: {}",
            "keep the wording plain. ".repeat(60)
        ));
    }
    let mcp = Mcp::start(&sandbox, "history");
    let pages = [1, 2].map(|page| mcp.ok("history_handoff", json!({ "page": page })));
    let (first, pointer) = pages[0].rsplit_once("\n[Page").unwrap();
    assert_eq!(pointer, " 1 of 2. For the next, call again with page=2.]");
    assert_eq!(format!("{first}{}", pages[1]), sandbox.handoff(&[]));

    let read = |arguments| mcp.ok("history_read", arguments);
    let start = read(json!({"session": "s1", "from": 1, "to": 9}));
    assert_has(&start, &["> Count", "call again with from=2"]);
    assert_lacks(&start, &["line 0"]);
    let last = read(json!({"session": "s1", "from": 2, "page": 3}));
    assert!(last.ends_with("> line 5999\n") && pages.iter().all(|page| page.len() < 30_000));
}
