//! Codex's settings. Its `SessionStart` also fires after a compaction.

use serde_json::{Value, json};

use crate::agents::integration::{
    Approval, Client, Commands, Hook, Hooks, Route, Server, Syntax, Trigger,
};

/// Codex passes a server only a few basic variables, and those that its entry names.
const VARIABLES: &str = "CB_DATA_DIR CB_CONTEXT_BUDGET XDG_CONFIG_HOME XDG_DATA_HOME \
    CLAUDE_CONFIG_DIR CODEX_HOME COPILOT_HOME GEMINI_CLI_HOME OPENCODE_DB \
    PI_CODING_AGENT_DIR PI_CODING_AGENT_SESSION_DIR \
    CONTEXT_CACHE_ROOT CONTEXT_TOOL_TIMEOUT_SECS CONTEXT_ROOT CONTRACTS_ROOT ECOSYSTEM_ROOT \
    WSL_DISTRO_NAME WSL_DISTROS_ROOT WSL_DRIVES_ROOT";
/// These follow `MCP_SHARED_CONTEXT_`.
const NOTES_VARIABLES: &str = "FILE FOLDER PROJECT ACTIVE_SESSION ACTIVE_SESSION_FILE NEW_SESSION_PREFIX \
    MAX_INBOUND_FRAME_BYTES MAX_INBOUND_LINE_BYTES MAX_INPUT_BUFFER_BYTES MAX_CONTEXT_FILE_BYTES \
    MAX_NOTE_TEXT_CHARS MAX_HANDOFF_SUMMARY_CHARS MAX_ARRAY_ITEMS MAX_ARRAY_ITEM_CHARS";

pub static CLIENT: Client = Client {
    name: super::AGENT.name,
    title: super::AGENT.title,
    folder: super::home,
    syntax: Syntax::Json,
    variable_marks: &[],
    server: Server {
        files: |env| Some(vec![super::home(env)?.join("config.toml")]),
        table: "mcp_servers",
        entry,
    },
    hooks: Hooks::Commands(Commands {
        file: "hooks.json",
        triggers: &[
            Trigger {
                event: "SessionStart",
                matcher: None,
                hook: Hook::Start,
                timeout: 10,
            },
            // Codex warns at every start if this one is longer.
            Trigger {
                event: "SessionEnd",
                matcher: None,
                hook: Hook::End,
                timeout: 3,
            },
        ],
        uses_powershell: true,
        switch: None,
        approval: Some(Approval {
            record: ("config.toml", "hooks.json:session_start:"),
            step: "Start Codex and trust cb's two hooks when it asks, or in /hooks. It skips them until then.",
        }),
        compaction_mark: None,
        expands_mentions: false,
    }),
    has_skills: true,
    next_steps: &[
        "Restart Codex. `codex exec` runs only the tools that change nothing, unless you approve the others.",
    ],
    routes: &[
        Route::new("handoff", &["app-server", "resume"]),
        Route {
            name: "headless",
            subcommand: &["exec"],
            words: &["stdin"],
        },
        Route::new("resume", &["resume"]),
    ],
};

fn entry(program: &str, arguments: Vec<String>, earlier: &Value) -> Value {
    let mut names = earlier["env_vars"].as_array().cloned().unwrap_or_default();
    let notes = NOTES_VARIABLES
        .split(' ')
        .map(|name| json!(format!("MCP_SHARED_CONTEXT_{name}")));
    for name in VARIABLES.split(' ').map(Value::from).chain(notes) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    json!({"command": program, "args": arguments, "env_vars": names})
}
