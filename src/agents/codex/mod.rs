//! Codex.

mod history;
mod integration;
mod launch;

use std::path::PathBuf;

use super::Agent;
use crate::env::Env;

pub static AGENT: Agent = Agent {
    name: "codex",
    aliases: &[],
    title: "Codex",
    reader: &history::History,
    launcher: Some(&launch::Launch),
    client: Some(&integration::CLIENT),
};

/// Returns the folder of Codex's settings and history.
pub fn home(env: &Env) -> Option<PathBuf> {
    env.path_var("CODEX_HOME")
        .or_else(|| Some(env.home()?.join(".codex")))
}
