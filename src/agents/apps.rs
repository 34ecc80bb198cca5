//! Apps that take the MCP server alone. cb neither starts them nor reads their history.

use std::path::PathBuf;

use serde_json::json;

use super::integration::{Client, Hooks, Server, Syntax, plain_entry};
use crate::env::Env;
use crate::platform;

const WORKSPACE: &str = "${workspaceFolder}";

pub static ALL: [Client; 3] = [
    Client {
        name: "claude-desktop",
        title: "Claude Desktop",
        folder: |env| app_settings(env, "Claude"),
        syntax: Syntax::Json,
        variable_marks: &[],
        server: Server {
            files: |env| {
                Some(vec![
                    app_settings(env, "Claude")?.join("claude_desktop_config.json"),
                ])
            },
            table: "mcpServers",
            entry: plain_entry,
        },
        hooks: Hooks::None,
        has_skills: false,
        next_steps: &[
            "Claude Desktop has no project folder: add \"--project\" and your project's path to the server's `args`.",
            "Quit Claude Desktop and open it again.",
        ],
        routes: &[],
    },
    Client {
        name: "cursor",
        title: "Cursor",
        folder: cursor,
        syntax: Syntax::WithTrailingCommas,
        variable_marks: &["${"],
        server: Server {
            files: |env| Some(vec![cursor(env)?.join("mcp.json")]),
            table: "mcpServers",
            // A server from the user's own list does not start in the workspace.
            entry: |program, mut arguments, earlier| {
                if !arguments.iter().any(|word| word.starts_with("--project")) {
                    arguments.extend(["--project", WORKSPACE].map(String::from));
                }
                plain_entry(program, arguments, earlier)
            },
        },
        hooks: Hooks::None,
        has_skills: false,
        next_steps: &["Restart Cursor, and see that `{server}` is turned on in its MCP settings."],
        routes: &[],
    },
    Client {
        name: "vscode",
        title: "VS Code",
        folder: vscode,
        syntax: Syntax::WithTrailingCommas,
        variable_marks: &["${"],
        server: Server {
            files: |env| Some(vec![vscode(env)?.join("mcp.json")]),
            table: "servers",
            entry: |program, arguments, earlier| {
                let cwd = earlier["cwd"].as_str().unwrap_or(WORKSPACE);
                json!({"type": "stdio", "command": program, "args": arguments, "cwd": cwd})
            },
        },
        hooks: Hooks::None,
        has_skills: false,
        next_steps: &[
            "In VS Code, run \"MCP: List Servers\", start `{server}`, and confirm that you trust it.",
        ],
        routes: &[],
    },
];

fn cursor(env: &Env) -> Option<PathBuf> {
    Some(env.home()?.join(".cursor"))
}

fn vscode(env: &Env) -> Option<PathBuf> {
    Some(app_settings(env, "Code")?.join("User"))
}

/// Returns where an Electron app keeps its settings.
fn app_settings(env: &Env, name: &str) -> Option<PathBuf> {
    let base = if platform::IS_WINDOWS {
        env.path_var("APPDATA")?
    } else if platform::IS_MACOS {
        env.home()?.join("Library/Application Support")
    } else {
        xdg_config(env)?
    };
    Some(base.join(name))
}

pub(super) fn xdg_config(env: &Env) -> Option<PathBuf> {
    env.path_var("XDG_CONFIG_HOME")
        .or_else(|| Some(env.home()?.join(".config")))
}
