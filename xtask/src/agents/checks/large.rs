//! A handoff of 150 KB arrives whole in each terminal UI, and is still there on a native resume.

use std::fmt::Write;

use anyhow::{Result, ensure};

use super::ensure_one_session;
use crate::agents::agent::Agent;
use crate::agents::lab::Lab;
use crate::agents::model::{Request, Step};
use crate::agents::shop::{LAST_REPLY, UNMENTIONED};
use crate::agents::terminal;

const BUDGET: [&str; 2] = ["--budget", "100000"];

pub fn check(lab: &Lab, agent: Agent) -> Result<()> {
    let source = if agent == Agent::Claude {
        Agent::Codex
    } else {
        Agent::Claude
    };
    lab.replay(&format!("large-{source}"), || {
        lab.ask(source, &long_request(), vec![Step::Say(LAST_REPLY.into())])
            .map(drop)
    })?;
    let preview = [
        &["continue", "--to", agent.name(), "--preview"][..],
        &BUDGET,
    ]
    .concat();
    let handoff = lab.run("cb", &preview)?;
    ensure!(
        handoff.len() >= 150_000,
        "the handoff has only {} bytes",
        handoff.len()
    );

    let request = terminal::continue_in(lab, agent, &BUDGET)?;

    ensure_whole(&request, &handoff)?;
    request.lacks(&[UNMENTIONED])?;
    ensure_one_session(lab)?;
    if agent == Agent::Codex {
        // The daemon would hold the thread for another minute.
        lab.run("codex", &["app-server", "daemon", "stop"])?;
    }
    ensure_whole(&lab.ask_again(agent, "Go on.", Vec::new())?[0], &handoff)
}

/// Has more lines, and one longer line, than Gemini CLI reads from a file.
fn long_request() -> String {
    let mut request = "Apply each of these rules to the price list.\n".to_owned();
    for rule in 1..=2400 {
        let cents = rule * 7;
        writeln!(
            request,
            "Rule {rule}: the café sells this item for no less than {cents} cents."
        )
        .unwrap();
    }
    request.extend((1..=400).map(|shelf| format!("Restock shelf {shelf}. ")));
    request
}

/// Every line has to arrive, in order. A route may break long lines and escape mentions.
fn ensure_whole(request: &Request, handoff: &str) -> Result<()> {
    let plain = |text: &str| text.replace("\\@", "@").replace('\n', "");
    let sent = plain(&request.text);
    let mut rest = sent.as_str();
    for line in handoff.lines().map(plain) {
        let found = rest.split_once(&line);
        ensure!(
            found.is_some(),
            "{}'s model was not sent: {line:.200}",
            request.agent
        );
        rest = found.unwrap_or_default().1;
    }
    Ok(())
}
