//! `cb run` passes the user's arguments on, adds no words of its own, and records the session.

use anyhow::{Context, Result, ensure};

use super::ensure_one_session;
use crate::agents::agent::Agent;
use crate::agents::lab::Lab;

const PROMPT: &str = "Explain-the-cart";

pub fn check(lab: &Lab, agent: Agent) -> Result<()> {
    let result = lab.cb_json(&["run", agent.name(), "--headless", "--", PROMPT])?;

    let requests = lab.model.requests_of(agent)?;
    requests[0].has(&[PROMPT])?;
    requests[0].lacks(&["[cb "])?;
    ensure!(
        result["external_session_id"].is_string(),
        "cb did not learn {agent}'s session: {result}"
    );
    let session = result["bridge_session_id"]
        .as_str()
        .context("cb named no session")?;
    let handoff = lab.run("cb", &["continue", "--session", session, "--preview"])?;
    ensure!(
        handoff.contains(PROMPT),
        "the session lacks its prompt:\n{handoff}"
    );
    ensure_one_session(lab)
}
