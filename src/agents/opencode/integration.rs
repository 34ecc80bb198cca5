//! OpenCode's settings. It has no command hooks, so a plugin runs cb's.

use std::path::PathBuf;

use serde_json::json;

use crate::agents::apps::xdg_config;
use crate::agents::integration::{Client, Hooks, Route, Server, Syntax};
use crate::env::Env;

pub static CLIENT: Client = Client {
    name: super::AGENT.name,
    title: super::AGENT.title,
    folder,
    syntax: Syntax::WithTrailingCommas,
    variable_marks: &["{env:", "{file:"],
    server: Server {
        files: |env| {
            let folder = folder(env)?;
            Some(
                ["opencode.jsonc", "opencode.json"]
                    .map(|name| folder.join(name))
                    .into(),
            )
        },
        table: "mcp",
        entry: |program, mut words, _| {
            words.insert(0, program.into());
            json!({"type": "local", "command": words})
        },
    },
    hooks: Hooks::Plugin {
        file: "plugins/context-bridge.js",
        source: include_str!("integration.js"),
    },
    has_skills: true,
    next_steps: &[
        "Restart OpenCode. It runs a server's tools without asking, unless its `permission` setting says otherwise.",
    ],
    routes: &[
        Route::new("handoff", &["--prompt", "plugin"]),
        Route::new("headless", &["run"]),
        Route::new("resume", &["--session"]),
    ],
};

/// OpenCode follows the XDG layout on every system.
fn folder(env: &Env) -> Option<PathBuf> {
    Some(xdg_config(env)?.join("opencode"))
}
