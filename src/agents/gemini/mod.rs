//! Gemini CLI.

mod history;
mod launch;

use super::Agent;

pub static AGENT: Agent = Agent {
    name: "gemini",
    aliases: &["gemini-cli"],
    title: "Gemini CLI",
    reader: &history::History,
    launcher: Some(&launch::Launch),
};
