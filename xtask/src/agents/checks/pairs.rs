//! A session recorded in one agent goes on in each other one.

use anyhow::{Result, ensure};

use super::{Check, ensure_one_session};
use crate::agents::agent::Agent;
use crate::agents::lab::Lab;
use crate::agents::shop::{self, CONSTRAINT, CORRECTION, FAILING_TEST, UNMENTIONED};

pub fn checks() -> Vec<Check> {
    let pairs = Agent::ALL
        .into_iter()
        .flat_map(|from| Agent::ALL.map(|to| (from, to)));
    pairs
        .filter(|(from, to)| from != to)
        .map(|(from, to)| {
            Check::new(format!("pair-{from}-to-{to}"), move |lab| {
                check(lab, from, to)
            })
        })
        .collect()
}

fn check(lab: &Lab, from: Agent, to: Agent) -> Result<()> {
    shop::record(lab, from)?;
    let status = || lab.run("git", &["status", "--porcelain", "--ignored"]);
    let before = status()?;

    let (result, requests) = lab.continue_in(to, Vec::new())?;

    requests[0].has(&[CONSTRAINT, CORRECTION, FAILING_TEST, "@rates.txt"])?;
    requests[0].lacks(&[&shop::secret(), UNMENTIONED])?;
    ensure!(
        result["external_session_id"].is_string(),
        "cb did not learn {to}'s session: {result}"
    );
    ensure!(
        status()? == before,
        "the launch left files in the repository:\n{}",
        status()?
    );
    ensure_one_session(lab)
}
