//! Claude Code's settings. Its `SessionStart` also fires after a compaction.

use serde_json::json;

use crate::agents::integration::{Client, Commands, Hook, Hooks, Route, Server, Syntax, Trigger};

pub static CLIENT: Client = Client {
    name: super::AGENT.name,
    title: super::AGENT.title,
    folder: super::home,
    syntax: Syntax::Json,
    variable_marks: &["${"],
    server: Server {
        files: |env| {
            let moved = env.path_var("CLAUDE_CONFIG_DIR");
            Some(vec![moved.as_deref().or(env.home())?.join(".claude.json")])
        },
        table: "mcpServers",
        entry: |program, arguments, _| json!({"type": "stdio", "command": program, "args": arguments}),
    },
    hooks: Hooks::Commands(Commands {
        file: "settings.json",
        triggers: &[
            Trigger {
                event: "SessionStart",
                matcher: None,
                hook: Hook::Start,
                timeout: 10,
            },
            Trigger {
                event: "SessionEnd",
                matcher: None,
                hook: Hook::End,
                timeout: 3,
            },
            Trigger {
                event: "PreToolUse",
                matcher: Some("Agent|Task"),
                hook: Hook::Subagent,
                timeout: 10,
            },
        ],
        uses_powershell: false,
        switch: Some((&["disableAllHooks"], true)),
        approval: None,
        compaction_mark: None,
        expands_mentions: false,
    }),
    has_skills: true,
    next_steps: &[
        "Restart Claude Code. It asks before it uses each tool; to allow them all, as `claude -p` needs, allow `mcp__{server}` in /permissions.",
    ],
    routes: &[
        Route::new("handoff", &["--print"]),
        Route::new("headless", &["--print"]),
        Route::new("resume", &["--resume"]),
    ],
};
