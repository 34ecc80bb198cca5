//! Each agent finds the previous agent's work through `cb mcp`, and not its own.

use anyhow::{Result, ensure};
use serde_json::json;

use crate::agents::agent::Agent;
use crate::agents::lab::Lab;
use crate::agents::model::Step;
use crate::agents::shop::{self, CONSTRAINT, CORRECTION, FAILING_TEST};

const OWN_PROMPT: &str = "Find out where my colleague stopped.";

pub fn check(lab: &Lab, agent: Agent) -> Result<()> {
    shop::record(lab, agent.partner())?;
    lab.run(agent.name(), agent.mcp_registration())?;
    let steps = vec![
        Step::Mcp("history_handoff", json!({})),
        Step::Mcp("search", json!({"queries": ["whole cents dependency"]})),
    ];

    let requests = lab.ask(agent, OWN_PROMPT, steps)?;

    ensure!(
        requests.len() == 3,
        "{agent} made {} requests",
        requests.len()
    );
    let (handoff, hits) = (requests[1].tool_result(), requests[2].tool_result());
    for wanted in [CONSTRAINT, CORRECTION, FAILING_TEST] {
        ensure!(
            handoff.contains(wanted),
            "history_handoff lacks `{wanted}`:\n{handoff}"
        );
    }
    ensure!(
        !handoff.contains(OWN_PROMPT),
        "history_handoff gave the caller's own session:\n{handoff}"
    );
    ensure!(
        hits.contains("add no dependency"),
        "search missed the constraint:\n{hits}"
    );
    requests[2].lacks(&[&shop::secret()])
}
