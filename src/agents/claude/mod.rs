//! Claude Code.

mod history;
mod integration;
mod launch;

use std::path::PathBuf;

use super::Agent;
use crate::env::Env;

pub static AGENT: Agent = Agent {
    name: "claude",
    aliases: &["claude-code"],
    title: "Claude Code",
    reader: &history::History,
    launcher: Some(&launch::Launch),
    client: Some(&integration::CLIENT),
};

/// Returns the folder of Claude Code's settings and history.
pub fn home(env: &Env) -> Option<PathBuf> {
    env.path_var("CLAUDE_CONFIG_DIR")
        .or_else(|| Some(env.home()?.join(".claude")))
}
