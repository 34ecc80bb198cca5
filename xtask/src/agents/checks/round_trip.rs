//! After A to B to A, A's model has both its own old work and B's new work.

use anyhow::{Result, ensure};

use super::ensure_one_session;
use crate::agents::agent::Agent;
use crate::agents::lab::Lab;
use crate::agents::model::{Request, Step};
use crate::agents::shop::{self, CONSTRAINT, CORRECTION, LAST_REPLY};
use crate::agents::terminal;

const NEW_WORK: &str = "I wrote the codes up in CODES.md, and left the rounding for later.";

pub fn headless(lab: &Lab, agent: Agent) -> Result<()> {
    go_out(lab, agent)?;
    let (_, requests) = lab.continue_in(agent, Vec::new())?;
    came_back(lab, &requests[0], true)
}

pub fn in_terminal(lab: &Lab, agent: Agent) -> Result<()> {
    go_out(lab, agent)?;
    let request = terminal::continue_in(lab, agent, &[])?;
    // The other two UIs cannot take a prompt together with a session's history.
    came_back(lab, &request, matches!(agent, Agent::Claude | Agent::Codex))
}

fn go_out(lab: &Lab, agent: Agent) -> Result<()> {
    lab.replay(&format!("round-trip-{agent}"), || {
        shop::record(lab, agent)?;
        let work = vec![
            Step::Shell("echo 'TEN: a tenth' > CODES.md".into()),
            Step::Say(NEW_WORK.into()),
        ];
        lab.continue_in(agent.partner(), work).map(drop)
    })
}

fn came_back(lab: &Lab, request: &Request, resumes: bool) -> Result<()> {
    request.has(&[CONSTRAINT, CORRECTION, NEW_WORK])?;
    let resumed = request.recalls(LAST_REPLY);
    ensure!(
        resumed == resumes,
        "{} resumed its session: {resumed}, expected {resumes}",
        request.agent
    );
    let handoffs = request.text.matches("[cb handoff ").count();
    ensure!(handoffs == 1, "the model was sent {handoffs} handoffs");
    ensure_one_session(lab)
}
