use serde_json::json;

use crate::support::mcp::{Mcp, RawMcp};
use crate::support::{Sandbox, assert_has, assert_lacks};

#[test]
fn the_default_tools_fit_in_4000_tokens() {
    let sandbox = Sandbox::new();
    let listed = RawMcp::start(sandbox.cb(&["mcp"])).request("tools/list", json!({}));
    let tokenizer = tiktoken_rs::o200k_base_singleton();
    let tokens = tokenizer.encode_ordinary(&listed.to_string()).len();
    assert!(tokens <= 4_000, "{tokens} tokens");
}

#[test]
fn every_tool_is_flat_and_annotated_and_refuses_unknown_arguments() {
    let sandbox = Sandbox::new();
    let mcp = Mcp::start(&sandbox, "all");
    for tool in mcp.tools() {
        let (name, schema) = (tool["name"].as_str().unwrap(), &tool["inputSchema"]);
        // Claude Desktop rejects a whole list for one name with a dot.
        assert!(
            name.chars().all(|c| c.is_ascii_lowercase() || c == '_'),
            "{name}"
        );
        assert_eq!(schema["additionalProperties"], false, "{name}");
        assert_lacks(
            &schema.to_string(),
            &["$ref", "anyOf", "oneOf", "allOf", "\"null\""],
        );
        assert!(tool["annotations"]["readOnlyHint"].is_boolean(), "{name}");
        assert_has(
            &mcp.error(name, json!({"surprise": 1})),
            &["`surprise`", "hint: "],
        );
    }
}

#[test]
fn the_flag_beats_the_config_which_beats_the_defaults() {
    let sandbox = Sandbox::new();
    let offered = |command| {
        let mcp = Mcp::connect(command, "test");
        let names: Vec<_> = mcp
            .tools()
            .iter()
            .map(|tool| tool["name"].clone())
            .collect();
        format!("{} {}", json!(names), mcp.info())
    };
    let notes = ["\"list_sessions\"", "Assistants leave", "\"prompts\""];
    let by_default = offered(sandbox.cb(&["mcp"]));
    assert_has(
        &by_default,
        &[&notes[..], &["\"bridge_changes\"", "\"history_list\""]].concat(),
    );
    assert_lacks(&by_default, &["context_resolve", "batch_execute"]);

    sandbox.configure("mcp.tools = ['repos']");
    let configured = offered(sandbox.cb(&["mcp"]));
    assert_has(&configured, &["\"bridge_changes\""]);
    assert_lacks(&configured, &notes);
    let asked = offered(sandbox.cb(&["mcp", "--tools", "Notes, history"]));
    assert_has(&asked, &notes);
    assert_lacks(&asked, &["bridge_"]);

    let said = Mcp::start(&sandbox, "repos").error("list_sessions", json!({}));
    assert_has(&said, &["unknown tool", "--tools default,notes"]);
}

#[test]
fn an_unknown_toolset_names_its_origin_and_the_choices() {
    let sandbox = Sandbox::new();
    let said = sandbox.run(&["mcp", "--tools", "notes,serch"]).error();
    assert_has(&said, &["--tools names `serch`", "search, history"]);
    sandbox.configure("mcp.tools = ['nots']");
    assert_has(&sandbox.run(&["mcp"]).error(), &["mcp.tools names `nots`"]);
}
