//! `batch_execute`.

use super::*;

fn batch(commands: &[(&str, &str)], queries: &[&str]) -> Value {
    let step = |(label, command): &(&str, &str)| json!({"label": label, "command": command});
    json!({"commands": commands.iter().map(step).collect::<Value>(), "queries": queries})
}

#[test]
fn each_command_keeps_its_title_and_status_and_queries_are_answered() {
    let sandbox = Sandbox::new();
    let mcp = serve(&sandbox);
    mcp.ok(
        "index",
        json!({"content": "Pelicans nest in May.", "source": "birds"}),
    );
    let commands = [
        ("Build", r"printf '```\n# Forged\nlinker warning\n'"),
        ("Tests", "echo 'checkout overflowed' >&2; exit 4"),
    ];

    let answer = mcp.ok(
        "batch_execute",
        batch(&commands, &["linker", "overflow", "pelicans", "zzzz"]),
    );

    assert_has(
        &answer,
        &[
            "Executed 2 commands (4 lines",
            "## Indexed Sections\n\n- Build (0.0KB) Exit code: 0\n- Tests (0.0KB) Exit code: 4\n",
            "## linker\n\n### Build\n",
            "## overflow\n\n### Tests\n",
            "## pelicans\n\nNo match in this batch.",
            "nest in May",
            "## zzzz\n\nNo results found.",
            "Searchable terms: ",
        ],
    );
    assert_has(
        &search(&mcp, "checkout", "batch:Build,Tests"),
        &["checkout overflowed"],
    );
}

#[test]
fn commands_past_the_deadline_are_skipped() {
    let sandbox = Sandbox::new();
    let commands = batch(
        &[("Slow", "sleep 600"), ("Late", "touch late")],
        &["anything"],
    );

    let answer = serve(&sandbox).ok("batch_execute", with(commands, json!({"timeout": 200})));

    assert_has(
        &answer,
        &["- Slow (0.0KB) Timed out", "- Late (0.0KB) Skipped"],
    );
    assert!(!sandbox.repo.join("late").exists());
}

#[test]
fn a_result_stays_under_what_agents_cut_and_needs_commands_and_queries() {
    let sandbox = Sandbox::new();
    let mcp = serve(&sandbox);
    let log = [("Log", "seq -f 'request %g served' 3000")];

    let answer = mcp.ok("batch_execute", batch(&log, &["request"; 50]));

    assert!(answer.len() < 30_000, "{}", answer.len());
    assert_has(&answer, &["(output cap reached)"]);
    mcp.error("batch_execute", batch(&log, &[]));
    mcp.error("batch_execute", batch(&[], &["request"]));
}

#[test]
fn a_search_that_fails_does_not_hide_that_the_commands_ran() {
    let sandbox = Sandbox::new();
    let mcp = serve(&sandbox);
    sandbox.write(".claude/context-mode.json", "{\"sources\": [");

    let answer = mcp.ok("batch_execute", batch(&[("Tag", "exit 4")], &["tag"]));

    assert_has(
        &answer,
        &[
            "- Tag (0.0KB) Exit code: 4",
            "The commands ran",
            "context-mode.json",
        ],
    );
}
