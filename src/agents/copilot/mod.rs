//! GitHub Copilot CLI, whose history cb reads but which it does not start.

mod history;
mod tools;

use super::Agent;

pub static AGENT: Agent = Agent {
    name: "copilot",
    aliases: &["copilot-cli"],
    title: "GitHub Copilot CLI",
    reader: &history::History,
    launcher: None,
    client: None,
};
