//! Windows, branches and repositories that share one store.

use super::*;
use crate::support::{assert_has, assert_lacks};

#[test]
fn two_repositories_on_main_see_their_own_notes_and_those_that_name_none() {
    let sandbox = Sandbox::new();
    sandbox.write(
        beside_root(&sandbox, MAIN),
        foreign_note("main", 1, "anyone's"),
    );
    sandbox.git(&["worktree", "add", "-q", "../linked"]);
    let at = |folder: &Path| Mcp::connect(server_in(&sandbox, folder), "test");
    let (shop, blog) = (start(&sandbox), at(&sandbox.new_repo("blog")));
    note(&shop, "main", "shop's");
    note(&shop, "checkout", "shop's too");
    note(&blog, "main", "blog's");
    note(&at(&sandbox.home), "main", "from the desktop");

    assert_eq!(
        texts(&blog, json!({})),
        ["anyone's", "blog's", "from the desktop"]
    );
    assert_eq!(session_ids(&blog, json!({})), ["main"]);
    assert_eq!(
        ask(&blog, "resume_session", json!({"session_id": "main"}))["summary"]["entry_count"],
        3
    );
    let raw = blog.request("resources/read", json!({"uri": "shared-context://raw"}));
    assert_lacks(&raw.unwrap().to_string(), &["shop"]);
    assert_eq!(
        texts(&at(&sandbox.root.join("linked")), json!({})),
        texts(&shop, json!({}))
    );
    assert_eq!(index(&sandbox)["sessions"]["main"]["entry_count"], 4);
    assert_has(
        &sandbox.ok(&["note", "list", "--all"]),
        &["shop's", "blog's"],
    );

    assert_eq!(texts(&at(&sandbox.home), json!({})).len(), 2);
    sandbox.configure("mcp.all_projects = true");
    assert_eq!(texts(&at(&sandbox.home), json!({})).len(), 5);
}

#[test]
fn a_choice_is_the_default_of_later_processes_in_that_repository_only() {
    let sandbox = Sandbox::new();
    let (one, two) = (start(&sandbox), start(&sandbox));
    note(&one, "a", "first");
    note(&two, "b", "second");
    one.ok("choose_session", json!({"session_id": "a"}));
    assert_has(&note(&two, "", "unmoved"), &["no-session-id.jsonl"]);
    two.ok("choose_session", json!({"session_id": "b"}));
    note(&one, "", "still a");
    assert_eq!(texts(&one, json!({})), ["first", "still a"]);
    let active_file = sandbox.home.join("active-session.txt");
    assert_eq!(std::fs::read_to_string(&active_file).unwrap(), "b\n");

    let blog = Mcp::connect(server_in(&sandbox, &sandbox.new_repo("blog")), "test");
    assert_has(&note(&blog, "", "elsewhere"), &["no-session-id.jsonl"]);
    blog.ok("choose_session", json!({"session_id": "main"}));
    assert_eq!(texts(&start(&sandbox), json!({})), ["second"]);

    sandbox.write(&active_file, "\u{feff}a\r\n");
    assert_eq!(texts(&start(&sandbox), json!({})), ["first", "still a"]);
    let mut pinned = server(&sandbox);
    pinned.env("MCP_SHARED_CONTEXT_ACTIVE_SESSION", "b");
    assert_eq!(texts(&Mcp::connect(pinned, "test"), json!({})), ["second"]);
}

#[test]
fn with_no_session_chosen_the_next_agent_finds_its_branchs_notes() {
    let sandbox = Sandbox::new();
    for branch in ["fix/csv", "other"] {
        sandbox.git(&["checkout", "-qb", branch]);
        let mcp = start(&sandbox);
        note(&mcp, "", branch);
        mcp.ok(
            "write_shared_handoff",
            json!({"agent": "codex", "summary": branch}),
        );
    }
    sandbox.git(&["checkout", "-q", "fix/csv"]);
    let next = start(&sandbox);
    assert_has(
        &next.ok("list_sessions", json!({})),
        &["Entries in no session: 4"],
    );
    assert_eq!(
        ask(&next, "get_latest_handoff", json!({}))["handoff"]["summary"],
        "fix/csv"
    );
    assert_eq!(
        column(&ask(&next, "resume_session", json!({}))["entries"], "text"),
        ["fix/csv"]
    );
    next.request("prompts/get", json!({"name": "new_session"}))
        .unwrap();
    note(&next, "", "in the session");
    assert_eq!(texts(&next, json!({})), ["fix/csv", "in the session"]);
}
