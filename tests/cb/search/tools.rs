//! The `search` toolset, through an MCP client.

use serde_json::json;

use super::{paths, token, with_files};
use crate::support::mcp::Mcp;
use crate::support::{Sandbox, assert_has, assert_lacks};

#[test]
fn schemas() {
    insta::assert_snapshot!(Mcp::start(&Sandbox::new(), "search").schemas());
}

#[test]
fn an_answer_has_the_fixed_layout() {
    let sandbox = with_files(&[("a.md", "# Net\n## Retries\nBack off.\n")]);
    let mcp = Mcp::start(&sandbox, "search");
    assert_eq!(
        mcp.ok("search", json!({"queries": ["retry", "quokka"]})),
        "## retry\n\n--- [a.md] ---\n### Net > Retries\n\nBack off.\n\n(a.md:3)\n\n---\n\n\
         ## quokka\n\nNo results found."
    );
    assert_has(
        &mcp.error("search", json!({"queries": [" "]})),
        &["no query"],
    );
    assert_has(
        &mcp.error("search", json!({"query": "x", "in": "web"})),
        &["docs, history"],
    );
}

#[test]
fn the_limit_is_honoured_within_the_size_cap() {
    let sandbox = Sandbox::new();
    for number in 0..40 {
        sandbox.write(format!("{number}.md"), "quokka ".repeat(150));
    }
    let mcp = Mcp::start(&sandbox, "search");
    let count = |arguments| mcp.ok("search", arguments).matches("--- [").count();
    assert_eq!(count(json!({"query": "quokka"})), 3);
    assert_eq!(count(json!({"query": "quokka", "limit": 7})), 7);
    let capped = mcp.ok(
        "search",
        json!({"queries": ["quokka", "quokkas"], "limit": 40}),
    );
    assert!(capped.len() < 30_000);
    assert_has(&capped, &["## quokkas\n\n(output cap reached)"]);
}

#[test]
fn a_text_is_masked_replaced_by_its_label_and_kept_for_this_project() {
    let sandbox = Sandbox::new();
    let mcp = Mcp::start(&sandbox, "search");
    let content = format!("# A\nquokka {}\n# B\n```\ncode\n```", token());
    let said = mcp.ok("index", json!({"content": content, "source": "memo"}));
    assert!(said.starts_with("Indexed 2 sections (1 with code) from: memo\n"));
    assert_lacks(
        &mcp.ok("search", json!({"query": "quokka"})),
        &[&token(), "No results"],
    );

    mcp.ok("index", json!({"content": "wombat", "source": "memo"}));
    for _ in 0..2 {
        mcp.ok("index", json!({"content": "wombat"}));
    }

    assert!(paths(&sandbox, "quokka").is_empty());
    assert_eq!(
        paths(&sandbox, "wombat"),
        ["memo", "untitled", "untitled 2"]
    );
    let other = sandbox.new_repo("other");
    assert_eq!(
        sandbox.json(&["search", "wombat", "--project", other.to_str().unwrap()]),
        json!([])
    );
    assert_has(&mcp.error("index", json!({})), &["`content` or `path`"]);
}

#[test]
fn a_folder_is_indexed_file_by_file_and_pruned() {
    let sandbox = with_files(&[
        ("kb/a.txt", "---\nwombat\n---\nquokka"),
        ("kb/sub/b.txt", "quokka"),
    ]);
    sandbox.write("kb/bad.txt", b"\xff\x00\xff");
    let mcp = Mcp::start(&sandbox, "search");

    let said = mcp.ok("index_folder", json!({"path": "kb", "glob": "*.txt"}));

    assert_has(
        &said,
        &["Indexed 2 files (2 chunks) from", "Errors (1):", "bad.txt"],
    );
    assert_has(
        &mcp.ok("index_folder", json!({"path": "kb", "glob": "*.rst"})),
        &["No files"],
    );
    assert_has(
        &mcp.error("index_folder", json!({"path": "kb/a.txt"})),
        &["not a folder"],
    );
    std::fs::remove_file(sandbox.repo.join("kb/a.txt")).unwrap();
    let text = mcp.ok("search", json!({"query": "quokka wombat", "source": "KB"}));
    assert_has(&text, &["[kb: sub/b.txt]"]);
    assert_lacks(&text, &["a.txt"]);
}

#[test]
fn an_agent_reads_only_the_project_and_what_the_user_added() {
    let sandbox = with_files(&[("../wiki/a.txt", "quokka"), (".env", "A=1")]);
    let mcp = Mcp::start(&sandbox, "search");
    let file = json!({"path": "../wiki/a.txt"});
    assert_has(&mcp.error("index", file.clone()), &["outside the project"]);
    assert_has(
        &mcp.error("index_folder", json!({"path": ".."})),
        &["outside the project"],
    );
    assert_has(&mcp.error("index", json!({"path": ".env"})), &["excluded"]);

    sandbox.ok(&["index", "../wiki"]);

    assert_has(&mcp.ok("index", file), &["Indexed 1 sections"]);
    assert_has(
        &mcp.ok("search", json!({"query": "quokka"})),
        &["[../wiki/a.txt]"],
    );
}

#[test]
fn the_throttle_reminds_by_default_and_limits_when_asked() {
    let sandbox = with_files(&[("a.md", "quokka"), ("b.md", "quokka")]);
    let nine_calls = || {
        let mcp = Mcp::start(&sandbox, "search");
        [(); 9].map(|()| mcp.call("search", json!({"query": "quokka"})))
    };
    let reminded = nine_calls();
    assert_lacks(&reminded[2].text(), &["⚠"]);
    assert_has(&reminded[3].text(), &["\n\n⚠ search call #4/8", "b.md"]);
    assert_has(&reminded[8].text(), &["b.md"]);

    sandbox.configure("[search]\nthrottle = \"limit\"\n");
    sandbox.write(".claude/context-mode.json", r#"{"searchReminder": false}"#);
    let limited = nine_calls();
    assert_lacks(&limited[7].text(), &["⚠", "b.md"]);
    assert!(limited[8].is_error && limited[8].text().starts_with("BLOCKED: 9 search calls in "));

    sandbox.write(
        ".claude/context-mode.json",
        r#"{"searchReminder": "Batch them."}"#,
    );
    assert!(nine_calls()[3].text().ends_with("\n\nBatch them."));
}

#[test]
fn a_file_that_the_agent_may_not_read_is_neither_added_nor_shown() {
    let sandbox = with_files(&[
        ("hr/pay.md", "quokka"),
        ("a.md", "a quokka among other words"),
    ]);
    let settings = json!({"permissions": {"deny": ["Read(./hr/**)"]}});
    sandbox.write(".claude/settings.json", settings.to_string());
    let mcp = Mcp::start(&sandbox, "search");

    assert_has(
        &mcp.error("index", json!({"path": "hr/pay.md"})),
        &["Read(./hr/**)"],
    );
    let text = mcp.ok("search", json!({"query": "quokka", "limit": 1}));
    assert_has(&text, &["a.md"]);
    assert_lacks(&text, &["pay.md"]);
}
