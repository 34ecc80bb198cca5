//! OpenCode.

pub mod export;
mod history;
mod integration;
mod launch;

pub use self::history::read_export;
use super::Agent;

pub static AGENT: Agent = Agent {
    name: "opencode",
    aliases: &["open-code"],
    title: "OpenCode",
    reader: &history::History,
    launcher: Some(&launch::Launch),
    client: Some(&integration::CLIENT),
};
