//! The checks. A new kind is one file here and one line in `all`.

mod codex_settings;
mod compaction;
mod integrate;
mod large;
mod mcp_history;
mod mcp_notes;
mod mcp_sdk;
mod pairs;
mod plain;
mod round_trip;
mod subagent;

use anyhow::{Result, ensure};

use super::agent::Agent;
use super::lab::Lab;

type Body = Box<dyn Fn(&Lab) -> Result<()>>;

pub struct Check {
    pub name: String,
    pub run: Body,
}

pub fn all() -> Vec<Check> {
    let kinds = [
        pairs::checks(),
        for_each_agent("plain", plain::check),
        for_each_agent("large", large::check),
        for_each_agent("round-trip-headless", round_trip::headless),
        for_each_agent("round-trip-terminal", round_trip::in_terminal),
        vec![Check::new("codex-profile", codex_settings::check)],
        for_each_agent("mcp-history", mcp_history::check),
        for_each_agent("mcp-notes", mcp_notes::check),
        for_each_agent("integrate", integrate::check),
        for_each_agent("compaction", compaction::check),
        vec![Check::new("mcp-sdk", mcp_sdk::check)],
        vec![Check::new("subagent-hook", subagent::check)],
    ];
    kinds.into_iter().flatten().collect()
}

impl Check {
    fn new(name: impl Into<String>, run: impl Fn(&Lab) -> Result<()> + 'static) -> Self {
        Self {
            name: name.into(),
            run: Box::new(run),
        }
    }
}

fn for_each_agent(kind: &str, check: fn(&Lab, Agent) -> Result<()>) -> Vec<Check> {
    Agent::ALL
        .map(|agent| Check::new(format!("{kind}-{agent}"), move |lab| check(lab, agent)))
        .into()
}

/// Every thread that cb launched has to be linked to the session that it continues.
fn ensure_one_session(lab: &Lab) -> Result<()> {
    let sessions = lab.cb_json(&["sessions"])?;
    ensure!(
        sessions.as_array().map(Vec::len) == Some(1),
        "expected one session: {sessions:#}"
    );
    Ok(())
}
