use super::*;
use crate::support::assert_has;
use crate::support::mcp::RawMcp;

/// Returns the rule that finds the root, and the root from the home folder.
fn found(sandbox: &Sandbox, variables: &[(&str, &str)]) -> String {
    let mut command = server(sandbox);
    command.envs(variables.iter().copied());
    let answer =
        RawMcp::start(command).request("resources/read", json!({"uri": "shared-context://info"}));
    let info: Value =
        serde_json::from_str(&column(&answer["result"]["contents"], "text")[0]).unwrap();
    let root = Path::new(info["file"].as_str().unwrap())
        .strip_prefix(&sandbox.home)
        .unwrap();
    format!(
        "{} {}",
        info["contextFileSource"].as_str().unwrap(),
        root.display()
    )
    .replace('\\', "/")
}

#[test]
fn each_rule_gives_way_to_the_one_before_it() {
    let sandbox = Sandbox::new();
    let write = |path: &str, text: &str| sandbox.write(sandbox.home.join(path), text);
    assert_eq!(
        found(&sandbox, &[]),
        "home-default .mcp-shared-context.jsonl"
    );
    write(".config/gemini/agent-context.jsonl.sessions/x", "");
    assert_eq!(
        found(&sandbox, &[]),
        "auto-discovered-file .config/gemini/agent-context.jsonl"
    );
    write("shared-context.jsonl", "");
    assert_eq!(
        found(&sandbox, &[]),
        "auto-discovered-file shared-context.jsonl"
    );

    write(
        ".gemini/settings.json",
        "\u{feff}// \"MCP_SHARED_CONTEXT_FILE\": \"no\"\r\n{\"mcpServers\":{\"a\":{\"env\":{\"MCP_SHARED_CONTEXT_FILE\":\"caf\\u00e9 notes\"}}}}",
    );
    assert_eq!(
        found(&sandbox, &[]),
        "auto-discovered-config .gemini/café notes"
    );
    write(".codex/config.toml", "# MCP_SHARED_CONTEXT_FILE = 'no'\n");
    assert_eq!(
        found(&sandbox, &[]),
        "auto-discovered-config .gemini/café notes"
    );
    write(
        ".codex/config.toml",
        "[mcp_servers.a]\nenv = { MCP_SHARED_CONTEXT_FILE = '~/c.jsonl' }",
    );
    assert_eq!(found(&sandbox, &[]), "auto-discovered-config c.jsonl");

    let variables = [
        ("MCP_SHARED_CONTEXT_FOLDER", "~/f"),
        ("MCP_SHARED_CONTEXT_FILE", "~/e"),
    ];
    assert_eq!(
        found(&sandbox, &variables[..1]),
        "env-folder f/.mcp-shared-context.jsonl"
    );
    assert_eq!(found(&sandbox, &variables), "env e");
}

#[test]
fn a_malformed_config_that_names_the_root_is_warned_of_on_stderr() {
    let sandbox = Sandbox::new();
    sandbox.write(
        sandbox.home.join(".codex/config.toml"),
        "MCP_SHARED_CONTEXT_FILE = [",
    );
    let mut mcp = RawMcp::start(server(&sandbox));
    mcp.send_call("list_sessions", json!({}));
    let finished = mcp.finish();
    assert_has(&finished.stderr, &["warning: ", "config.toml is malformed"]);
    assert_eq!(
        finished.json()["result"]["content"][0]["text"],
        "No sessions match."
    );
}
