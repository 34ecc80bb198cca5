//! pi, whose history cb reads but which it does not start.

mod history;
mod records;

use super::Agent;

pub static AGENT: Agent = Agent {
    name: "pi",
    aliases: &[],
    title: "pi",
    reader: &history::History,
    launcher: None,
    client: None,
};
