//! A rule that is typed before a compaction reaches the model after it, through cb's hook.

use anyhow::{Context, Result, ensure};

use crate::agents::agent::Agent;
use crate::agents::lab::Lab;
use crate::agents::model::{Request, Step};
use crate::agents::shop;
use crate::agents::terminal::{self, press, wait_to_see};

const OPENING: &str = "Context Bridge: the conversation was compacted";

pub fn check(lab: &Lab, agent: Agent) -> Result<()> {
    lab.run("cb", &["integrate", agent.name()])?;
    open_agent(lab, agent)?;
    // Gemini CLI compacts only if that saves something, and takes repeated words for a loop.
    let numbers: Vec<_> = (0..2_000).map(|number| number.to_string()).collect();
    let long_reply = format!("{}\n\nFirst reply", numbers.join(" "));
    let rule = format!("{} CI uses {}", shop::CONSTRAINT, shop::secret());
    say(lab, agent, &rule, &long_reply)?.lacks(&[OPENING])?;
    say(lab, agent, shop::CORRECTION, "Second reply")?;

    let (command, done) = match agent {
        Agent::Claude | Agent::Codex => ("/compact", "ompacted"),
        Agent::OpenCode => ("/compact", "Compaction"),
        Agent::Gemini => ("/compress", "compressed from"),
    };
    press(lab, command)?;
    press(lab, "Enter")?;
    wait_to_see(lab, done)?;

    for reply in ["Third reply", "Fourth reply"] {
        let request = say(lab, agent, "Now document the codes.", reply)?;
        ensure!(
            request.text.matches(OPENING).count() == 1,
            "the words were not given back exactly once"
        );
        let (_, after) = request.text.split_once(OPENING).context("it is there")?;
        let words: Vec<_> = after
            .lines()
            .skip(1)
            .take_while(|line| line.starts_with("- #"))
            .collect();
        let words = words.join("\n");
        ensure!(
            words.contains(shop::CONSTRAINT)
                && words.contains(shop::CORRECTION)
                && !words.contains(&shop::secret()),
            "{agent} was given back:\n{words}"
        );
    }
    let handoff = lab.run("cb", &["continue", "--preview"])?;
    ensure!(
        !handoff.contains(OPENING),
        "the hook's text was taken for the user's:\n{handoff}"
    );
    Ok(())
}

/// Opens an agent's terminal UI, and does there what `cb integrate` tells the user to do.
pub fn open_agent(lab: &Lab, agent: Agent) -> Result<()> {
    terminal::open(lab, &[agent.name()])?;
    if agent == Agent::Codex {
        wait_to_see(lab, "Trust all")?;
        press(lab, "2")?;
        press(lab, "Enter")?;
    }
    let ready = match agent {
        Agent::Claude => "accept edits",
        Agent::Codex => "GPT-",
        Agent::OpenCode => "Ask anything",
        Agent::Gemini => "Type your message",
    };
    wait_to_see(lab, ready)
}

fn say(lab: &Lab, agent: Agent, words: &str, reply: &str) -> Result<Request> {
    press(lab, words)?;
    lab.model.script(vec![Step::Say(reply.into())]);
    press(lab, "Enter")?;
    wait_to_see(lab, reply.lines().last().unwrap_or_default())?;
    if agent == Agent::Claude {
        // Declines its offer of auto mode.
        press(lab, "Escape")?;
    }
    Ok(lab.model.requests_of(agent)?.remove(0))
}
