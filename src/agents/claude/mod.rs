//! Claude Code.

mod history;
mod launch;

use super::Agent;

pub static AGENT: Agent = Agent {
    name: "claude",
    aliases: &["claude-code"],
    title: "Claude Code",
    reader: &history::History,
    launcher: Some(&launch::Launch),
};
