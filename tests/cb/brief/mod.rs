//! `brief`, through the command line and MCP.

use serde_json::json;

use crate::support::claude::Claude;
use crate::support::mcp::Mcp;
use crate::support::{Finished, Sandbox, assert_has, assert_lacks};

/// A project with something for every part of a brief.
fn busy_project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "docs/retries.md",
        format!(
            "# Retries\n\nA refund is retried three times.\n\n{}",
            "Back off between attempts. ".repeat(40)
        ),
    );
    sandbox.write("docs/colours.md", "# Colours\n\nThe logo is teal.\n");
    Claude::new(&sandbox, "past")
        .user("Why was the refund retried twice?")
        .say("The gateway timed out.");
    Claude::new(&sandbox, "open")
        .at("2026-03-02T09:00:00Z")
        .user("Add the tax")
        .tool(
            "TodoWrite",
            json!({"todos": [{"content": "Round per line", "status": "pending"}]}),
            "",
        )
        .shell(
            "pytest",
            1,
            "FAILED test_tax.py::test_rate - assert 1 == 2\n1 failed in 0.1s",
        )
        .rate_limit();
    let mcp = Mcp::start(&sandbox, "notes,repos");
    mcp.ok(
        "write_shared_handoff",
        json!({"agent": "codex", "summary": "The parser is done.", "next_steps": ["Wire it in"]}),
    );

    let bank = sandbox.new_repo("bank");
    let contract = |version: &str| {
        sandbox.write(
            bank.join(".context/contracts/refunds.md"),
            format!("# Refunds\n\n## Version: {version}\n\nA refund takes cents.\n"),
        )
    };
    contract("1.0");
    for (name, path) in [("bank", &bank), ("shop", &sandbox.repo)] {
        mcp.ok(
            "bridge_register",
            json!({"name": name, "path": path, "exposes": ["contracts"]}),
        );
    }
    mcp.ok("bridge_get_contract", json!({"domain": "refunds"}));
    contract("2.0");
    sandbox
}

#[test]
fn one_call_gives_every_part_with_its_source_and_consumes_nothing() {
    let sandbox = busy_project();
    let brief = sandbox.ok(&["brief", "refund", "retries"]);
    assert_has(
        &brief,
        &[
            "Claude Code on main hit its rate limit",
            "`cb continue --preview --session open`",
            "> Fails: test_tax.py::test_rate",
            "> Open: Round per line",
        ],
    );
    assert_has(
        &brief,
        &[
            "> The parser is done.",
            "> Next: Wire it in",
            "## Contract drift",
            "v2.0",
            "`cb repo changes`",
        ],
    );
    assert_has(
        &brief,
        &[
            "read docs/retries.md:3",
            "retried three times",
            "A refund takes cents.",
            "`cb show past --events 1`",
        ],
    );
    assert_lacks(&brief, &["teal", "Not indexed"]);
    assert_eq!(sandbox.ok(&["brief", "refund retries"]), brief);
}

#[test]
fn empty_parts_are_left_out() {
    let sandbox = Sandbox::new();
    Claude::new(&sandbox, "s1").user("Add a cart").say("Added.");
    assert_eq!(
        sandbox.ok(&["brief"]),
        "Nothing is unfinished here, and nothing was found to report.\n"
    );
    assert_eq!(sandbox.ok(&["brief", "cart"]).matches("\n## ").count(), 1);
}

#[test]
fn a_session_that_was_killed_during_a_tool_call_is_unfinished() {
    let sandbox = Sandbox::new();
    Claude::new(&sandbox, "s1")
        .user("Migrate")
        .say("Running it.")
        .call("c", "Bash", json!({"command": "./migrate"}));
    assert_has(&sandbox.ok(&["brief"]), &["## Unfinished work", "Migrate"]);
}

#[test]
fn a_malformed_docs_config_costs_only_the_search() {
    let sandbox = busy_project();
    sandbox.write(".claude/context-mode.json", "{");
    assert_has(
        &sandbox.ok(&["brief", "refund"]),
        &[
            "Open: Round per line",
            "Nothing was searched: ",
            "context-mode.json, line 1",
        ],
    );
}

#[test]
fn no_budget_is_exceeded_and_what_does_not_fit_is_counted() {
    let sandbox = busy_project();
    for budget in [100, 230, 500] {
        let brief = sandbox.ok(&["brief", "refund retries", "--budget", &budget.to_string()]);
        assert!(
            tiktoken_rs::o200k_base_singleton()
                .encode_ordinary(&brief)
                .len()
                <= budget,
            "{brief}"
        );
        assert!(
            budget > 230 || brief.contains("more did not fit"),
            "{brief}"
        );
    }
    assert_has(
        &sandbox.run(&["brief", "--budget", "5"]).error(),
        &["100 or more"],
    );
}

#[test]
fn an_agent_is_told_of_tools_and_not_of_its_own_session() {
    let sandbox = busy_project();
    let brief = Mcp::start(&sandbox, "search").ok("brief", json!({"task": "refund"}));
    assert_has(
        &brief,
        &[
            "`history_handoff` with session open",
            "`history_read` with session past",
            "`bridge_changes`",
        ],
    );
    let mut own = sandbox.cb(&["mcp"]);
    own.env("CLAUDE_CODE_SESSION_ID", "open");
    assert_lacks(
        &Mcp::connect(own, "claude-code").ok("brief", json!({"task": "tax"})),
        &["Add the tax"],
    );
    assert_lacks(
        &Finished::of(sandbox.cb(&["brief"]).env("CODEX_THREAD_ID", "open")).ok(),
        &["Add the tax"],
    );
}
