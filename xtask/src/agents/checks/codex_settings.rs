//! The profile that the user names is in force in the thread that cb begins for Codex's UI.

use anyhow::Result;

use crate::agents::agent::Agent;
use crate::agents::lab::{Lab, write};
use crate::agents::{shop, terminal};

const INSTRUCTIONS: &str = "Review the change, and edit nothing.";

pub fn check(lab: &Lab) -> Result<()> {
    shop::record(lab, Agent::Claude)?;
    let profile =
        format!("sandbox_mode = \"read-only\"\ndeveloper_instructions = \"{INSTRUCTIONS}\"\n");
    write(&lab.home.join(".codex/review.config.toml"), &profile)?;

    let request = terminal::continue_in(lab, Agent::Codex, &["--", "--profile", "review"])?;

    request.has(&[
        shop::CONSTRAINT,
        INSTRUCTIONS,
        "`sandbox_mode` is `read-only`",
    ])?;
    request.lacks(&["`sandbox_mode` is `danger-full-access`"])
}
