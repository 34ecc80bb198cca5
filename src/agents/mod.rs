//! The coding agents that cb knows: how each keeps its history, and how each is started.
//!
//! A new agent is one folder here and one line in the registry.

mod apps;
mod document;
pub mod envelope;
pub mod integration;
pub mod jsonl;
pub mod launch;
mod reader;
mod shapes;

use self::launch::Launcher;
pub use self::reader::{
    Action, Content, Enters, Extent, Fact, Output, Reader, Record, Sink, Skipped, Source, entries,
    parse_time,
};
pub use self::shapes::REFUSED;
use crate::error::{Error, Result};

pub mod claude;
pub mod codex;
pub mod copilot;
pub mod gemini;
pub mod opencode;
pub mod pi;

pub static ALL: &[&Agent] = &[
    &claude::AGENT,
    &codex::AGENT,
    &opencode::AGENT,
    &gemini::AGENT,
    &copilot::AGENT,
    &pi::AGENT,
];

pub struct Agent {
    /// The name on the command line and in the config, which is also the program's.
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    /// The product's name, for people.
    pub title: &'static str,
    pub reader: &'static dyn Reader,
    /// `None` if cb only reads this agent's history.
    pub launcher: Option<&'static dyn Launcher>,
    /// `None` if `cb integrate` cannot set it up.
    pub client: Option<&'static integration::Client>,
}

pub fn names() -> Vec<&'static str> {
    ALL.iter().map(|agent| agent.name).collect()
}

/// Finds an agent by its name or an alias, in any case.
pub fn named(name: &str) -> Result<&'static Agent> {
    let matches = |agent: &&Agent| {
        [agent.name]
            .iter()
            .chain(agent.aliases)
            .any(|known| known.eq_ignore_ascii_case(name))
    };
    ALL.iter().copied().find(matches).ok_or_else(|| {
        let hint = format!("use one of: {}", names().join(", "));
        Error::new(format!("`{name}` is no agent that cb knows"), hint).with_exit_code(2)
    })
}
