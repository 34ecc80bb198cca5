//! Gemini CLI.

mod history;
mod integration;
mod launch;

use std::path::PathBuf;

use super::Agent;
use crate::env::Env;

pub static AGENT: Agent = Agent {
    name: "gemini",
    aliases: &["gemini-cli"],
    title: "Gemini CLI",
    reader: &history::History,
    launcher: Some(&launch::Launch),
    client: Some(&integration::CLIENT),
};

/// Returns the folder of Gemini CLI's settings and history.
pub fn home(env: &Env) -> Option<PathBuf> {
    let moved = env.path_var("GEMINI_CLI_HOME");
    Some(moved.as_deref().or(env.home())?.join(".gemini"))
}
