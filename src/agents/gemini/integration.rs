//! Gemini CLI's settings. No event follows a compaction, so each prompt looks for one.

use crate::agents::integration::{
    Client, Commands, Hook, Hooks, Route, Server, Syntax, Trigger, plain_entry,
};

const SETTINGS: &str = "settings.json";

pub static CLIENT: Client = Client {
    name: super::AGENT.name,
    title: super::AGENT.title,
    folder: super::home,
    syntax: Syntax::Json,
    variable_marks: &["$"],
    server: Server {
        files: |env| Some(vec![super::home(env)?.join(SETTINGS)]),
        table: "mcpServers",
        entry: plain_entry,
    },
    hooks: Hooks::Commands(Commands {
        file: SETTINGS,
        triggers: &[
            Trigger {
                event: "SessionStart",
                matcher: None,
                hook: Hook::Start,
                timeout: 10_000,
            },
            Trigger {
                event: "BeforeAgent",
                matcher: None,
                hook: Hook::Prompt,
                timeout: 10_000,
            },
            Trigger {
                event: "SessionEnd",
                matcher: None,
                hook: Hook::End,
                timeout: 3_000,
            },
        ],
        uses_powershell: true,
        switch: Some((&["hooksConfig", "enabled"], false)),
        approval: None,
        compaction_mark: Some(super::ACKNOWLEDGEMENT),
        expands_mentions: true,
    }),
    has_skills: true,
    next_steps: &[
        "Restart Gemini CLI, in a folder that it trusts. It asks before it uses each tool; `gemini -p` sees them only with --yolo, or with \"trust\": true in the entry of `{server}`.",
    ],
    routes: &[
        Route::new(
            "handoff",
            &["--prompt-interactive", "--include-directories"],
        ),
        Route::new("headless", &["--prompt"]),
        Route::new("resume", &["--resume"]),
    ],
};
