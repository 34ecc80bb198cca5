//! The protocol's official TypeScript client, which validates every message, lists and calls tools.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::agents::agent::Agent;
use crate::agents::lab::Lab;
use crate::agents::shop::{self, CONSTRAINT};
use crate::workspace::output_of;

const CLIENT: &str = r#"
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");

(async () => {
  const client = new Client({ name: "typescript-sdk", version: "1.0.0" });
  await client.connect(new StdioClientTransport({ command: "cb", args: ["mcp"] }));
  const { tools } = await client.listTools();
  await client.listPrompts();
  await client.listResources();
  const results = [];
  for (const call of JSON.parse(process.argv[1])) results.push(await client.callTool(call));
  console.log(JSON.stringify({ tools: tools.map((tool) => tool.name), results }));
  await client.close();
})();
"#;

pub fn check(lab: &Lab) -> Result<()> {
    shop::record(lab, Agent::Claude)?;
    let cases = [
        ("history_list", json!({}), "Add discount codes"),
        ("history_handoff", json!({}), CONSTRAINT),
        (
            "search",
            json!({"queries": ["whole cents"]}),
            "add no dependency",
        ),
        (
            "append_shared_note",
            json!({"agent": "sdk", "text": "Rounding is next."}),
            "Appended note",
        ),
        ("read_shared_context", json!({}), "Rounding is next."),
    ];
    let calls = cases
        .iter()
        .map(|(name, arguments, _)| json!({"name": name, "arguments": arguments}));

    let mut node = lab.command("node");
    node.env("NODE_PATH", lab.places.agents.join("node_modules"));
    let output = output_of(node.args(["--eval", CLIENT, &Value::from_iter(calls).to_string()]))?;

    let report: Value = serde_json::from_str(&output)?;
    let tools = report["tools"].as_array().context("no tools were listed")?;
    for (index, (name, _, wanted)) in cases.into_iter().enumerate() {
        ensure!(
            tools.contains(&name.into()),
            "{name} is not among {tools:?}"
        );
        let result = &report["results"][index];
        let text = result["content"][0]["text"].as_str().unwrap_or_default();
        ensure!(
            result["isError"] != true && text.contains(wanted),
            "{name} gave {result:#}"
        );
    }
    Ok(())
}
