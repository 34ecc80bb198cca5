//! The shipped client configs, each run as its client would run it.

use std::fs;

use context_bridge::repos::skills::SKILLS;
use serde_json::{Value, json};

use super::*;

fn read(path: &str) -> String {
    fs::read_to_string(checkout(path)).unwrap()
}

fn read_json(path: &str) -> Value {
    serde_json::from_str(&read(path)).unwrap()
}

fn serve(sandbox: &Sandbox, arguments: &Value) -> Mcp {
    let arguments: Vec<String> = serde_json::from_value(arguments.clone()).unwrap();
    let mut command = sandbox.cb(&[]);
    command.args(arguments);
    Mcp::connect(command, "test")
}

#[test]
fn the_plugin_and_the_example_config_start_the_default_server() {
    let sandbox = Sandbox::new();
    let default = Mcp::start(&sandbox, "default").tools();
    for file in [".claude-plugin/plugin.json", "examples/mcp.json"] {
        let entry = &read_json(file)["mcpServers"]["cb"];
        assert_eq!(entry["command"], "cb");
        assert_eq!(serve(&sandbox, &entry["args"]).tools(), default);
    }
}

#[test]
fn the_plugin_has_the_version_and_the_skills_of_the_binary() {
    let plugin = read_json(".claude-plugin/plugin.json");
    assert_eq!(plugin["version"], env!("CARGO_PKG_VERSION"));
    let folder = checkout(plugin["skills"].as_str().unwrap());
    for skill in SKILLS {
        assert!(skill.is_current_in(&folder), "{} differs", skill.name);
    }
}

#[test]
fn the_docker_images_command_serves_contracts_and_no_notes() {
    let dockerfile = read("packaging/docker/Dockerfile");
    let (_, arguments) = dockerfile.rsplit_once("\nCMD ").unwrap();
    let sandbox = Sandbox::new();
    let mcp = serve(&sandbox, &serde_json::from_str(arguments).unwrap());
    mcp.ok("bridge_list_contracts", json!({}));
    let note = json!({"agent": "test", "text": "This would end with the container."});
    assert_has(&mcp.error("append_shared_note", note), &["unknown tool"]);
}

#[cfg(unix)]
#[test]
fn the_plugin_has_the_hooks_that_integrate_installs() {
    let sandbox = Sandbox::new();
    sandbox.script("claude", "exit 0");
    sandbox.ok(&["integrate", "claude"]);
    let settings = fs::read_to_string(sandbox.home.join(".claude/settings.json")).unwrap();
    let program = regex::Regex::new(r#""[^"]* hook "#).unwrap();
    let settings = program.replace_all(&settings, r#""cb hook "#);
    let settings: Value = serde_json::from_str(&settings).unwrap();
    let plugin = read_json(".claude-plugin/plugin.json");
    assert!(plugin["hooks"].is_object());
    assert_eq!(plugin["hooks"], settings["hooks"]);
}
