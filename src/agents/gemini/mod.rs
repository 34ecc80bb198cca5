//! Gemini CLI.

mod history;
mod integration;
mod launch;

use std::path::PathBuf;

use super::Agent;
use crate::env::Env;

/// The reply that Gemini CLI puts after a compaction's summary, which has no other mark.
const ACKNOWLEDGEMENT: &str = "Got it. Thanks for the additional context!";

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
