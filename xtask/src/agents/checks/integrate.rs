//! `cb integrate` alone sets an agent up, and `--remove` leaves its settings as they were.

use std::fs;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::agents::agent::Agent;
use crate::agents::lab::{Lab, write};
use crate::agents::model::Step;
use crate::agents::{home, shop};

const NOTICE: &str = "this project has unfinished work";
const EARLIER: &str = "0a11ce00-0000-4000-8000-000000000001";

pub fn check(lab: &Lab, agent: Agent) -> Result<()> {
    leave_unfinished_work(lab, EARLIER)?;
    let settings = || {
        home::files(&lab.repository).map(|(name, _)| fs::read_to_string(lab.home.join(name)).ok())
    };
    let before = settings();
    lab.run("cb", &["integrate"])?;
    lab.run("cb", &["integrate", "--remove"])?;
    ensure!(
        settings() == before,
        "the settings were not restored: {:#?}",
        settings()
    );

    lab.run("cb", &["integrate"])?;
    if agent == Agent::Codex {
        super::compaction::open_agent(lab, agent)?;
        lab.run("tmux", &["kill-server"])?;
    }
    let report = lab.cb_json(&["doctor"])?;
    let own = &report["agents"][agent as usize];
    ensure!(
        own["compatibility_profile"] == "full" && own["integration_status"] == "installed",
        "{report:#}"
    );
    ensure!(
        agent != Agent::Codex || !report["findings"].to_string().contains("Codex"),
        "{report:#}"
    );

    let requests = lab.ask(
        agent,
        "Where do we stand?",
        vec![Step::Mcp("brief", json!({}))],
    )?;
    requests[0].has(&[NOTICE, EARLIER, "context-feeder"])?;
    requests[0].lacks(&[shop::CONSTRAINT])?;
    let brief = requests[requests.len() - 1].tool_result();
    ensure!(
        brief.contains(&EARLIER[..8]),
        "`brief` gave {agent}:\n{brief}"
    );

    let sessions = lab.cb_json(&["sessions"])?;
    let shown = lab.cb_json(&["show", sessions[0]["id"].as_str().unwrap_or_default()])?;
    ensure!(
        shown["checkpoints"].as_array().map(Vec::len) == Some(1),
        "the end hook made no checkpoint: {shown:#}"
    );

    leave_unfinished_work(lab, "0b0b0000-0000-4000-8000-000000000002")?;
    let (_, continued) = lab.continue_in(agent, Vec::new())?;
    continued[0].has(&[shop::CONSTRAINT])?;
    continued[0].lacks(&[NOTICE])?;

    // The agent may have rewritten its files by now, and what it wrote has to stay.
    let rewritten = settings();
    lab.run("cb", &["integrate", "--remove"])?;
    for (now, rewritten) in settings().iter().flatten().zip(rewritten.iter().flatten()) {
        ensure!(!now.contains("bin/cb"), "cb is still in:\n{now}");
        let mut kept = rewritten.chars();
        ensure!(
            now.chars().all(|next| kept.any(|found| found == next)),
            "the removal did more than cut:\n{now}"
        );
    }
    lab.ask(agent, "And now?", Vec::new())?[0].lacks(&[
        NOTICE,
        "context-feeder",
        "Context Bridge is the memory",
    ])
}

/// Writes a session of Claude Code's that ends in the middle of a turn.
fn leave_unfinished_work(lab: &Lab, id: &str) -> Result<()> {
    let now = lab.run("date", &["--utc", "+%FT%T.%3NZ"])?;
    let record = json!({
        "type": "user", "uuid": "a", "parentUuid": null, "sessionId": id, "cwd": lab.repository,
        "timestamp": now.trim(), "message": {"role": "user", "content": shop::CONSTRAINT},
    });
    write(
        &lab.home.join(format!(".claude/projects/shop/{id}.jsonl")),
        &format!("{record}\n"),
    )
}
