//! One agent writes a handoff with the notes tools, and another reads it without naming a session.

use anyhow::{Result, ensure};
use serde_json::json;

use crate::agents::agent::Agent;
use crate::agents::lab::Lab;
use crate::agents::model::Step;
use crate::agents::shop;

const SUMMARY: &str = "Discount codes are parsed, but not yet applied.";
const NEXT_STEP: &str = "Apply the code before rounding the total.";

pub fn check(lab: &Lab, writer: Agent) -> Result<()> {
    let reader = writer.partner();
    for agent in [writer, reader] {
        lab.run(agent.name(), agent.mcp_registration())?;
    }
    let handoff = json!({
        "agent": writer.name(),
        "summary": format!("{SUMMARY} CI pushes with {}", shop::secret()),
        "next_steps": [NEXT_STEP],
    });
    let written = lab.ask(
        writer,
        "Leave a handoff.",
        vec![Step::Mcp("write_shared_handoff", handoff)],
    )?;
    let receipt = written[written.len() - 1].tool_result();
    ensure!(
        receipt.contains("Wrote handoff"),
        "{writer} was told:\n{receipt}"
    );

    let read = lab.ask(
        reader,
        "Read the handoff.",
        vec![Step::Mcp("get_latest_handoff", json!({}))],
    )?;

    let last = &read[read.len() - 1];
    last.has(&[SUMMARY, NEXT_STEP])?;
    last.lacks(&[&shop::secret()])
}
