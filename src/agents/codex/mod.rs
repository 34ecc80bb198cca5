//! Codex.

mod history;
mod launch;

use super::Agent;

pub static AGENT: Agent = Agent {
    name: "codex",
    aliases: &[],
    title: "Codex",
    reader: &history::History,
    launcher: Some(&launch::Launch),
};
