//! Claude Code runs `cb hook subagent`, and its subagent receives the text.

use anyhow::{Context, Result};
use serde_json::json;

use crate::agents::agent::Agent;
use crate::agents::lab::{Lab, write};
use crate::agents::model::Step;

const TASK: &str = "Find the retry code.";

pub fn check(lab: &Lab) -> Result<()> {
    let hook = json!({"type": "command", "command": "cb hook subagent"});
    let settings = json!({"hooks": {"PreToolUse": [{"matcher": "Agent|Task", "hooks": [hook]}]}});
    write(
        &lab.repository.join(".claude/settings.local.json"),
        &settings.to_string(),
    )?;
    write(
        &lab.home.join(".config/context-bridge/config.toml"),
        "mcp.tools = ['default', 'exec']",
    )?;
    lab.run("claude", Agent::Claude.mcp_registration())?;
    let input = json!({"description": "Map retries", "prompt": TASK, "run_in_background": false});
    let command = json!({"language": "shell", "code": "echo retries: $((6 * 7))"});
    let steps = vec![Step::Tool("Agent", input), Step::Mcp("execute", command)];

    let requests = lab.ask(Agent::Claude, "Delegate the search.", steps)?;

    let subagents = requests.get(2).context("no subagent ran")?;
    subagents.lacks(&["Delegate the search."])?;
    subagents.has(&[
        TASK,
        "<context_routing>",
        "mcp__cb__batch_execute",
        "retries: 42",
    ])
}
