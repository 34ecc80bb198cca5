//! The rest of a session's life: checkpoints, timelines, exports, imports and forgetting.

mod checkpoints;
mod exports;
mod forgetting;
mod imports;
#[cfg(unix)]
mod opencode;

use serde_json::json;

use crate::support::Sandbox;
use crate::support::claude::Claude;

/// A password that is known as one only from the excluded file that held it.
pub fn password() -> String {
    ["Vq7", "xL2m", "Rt9k", "Zb4n"].concat()
}

/// Writes a session, `s1`, with one of nearly everything.
pub fn varied_session(sandbox: &Sandbox) -> Claude {
    let mut claude = Claude::new(sandbox, "s1");
    claude.user(&format!(
        "Log in with {} and fix <script>alert(1)</script>",
        password()
    ));
    claude
        .shell(
            "cat .env",
            0,
            &format!("DB_PASSWORD={}\nREGION=quartzland", password()),
        )
        .say("I chose cents because floats round.");
    let fork = claude.parent.clone();
    claude.user("a rewound request");
    claude.parent = fork;
    claude
        .user("Keep the order")
        .edit("cart.py", "old line", "new line")
        .edit("cart.py", "new line", "old line");
    claude.tool(
        "TodoWrite",
        json!({"todos": [{"content": "Round down", "status": "pending"}]}),
        "",
    );
    claude.tool("mcp__db__query", json!({"sql": "select 1"}), "one row");
    claude
        .subagent(sandbox, "a1")
        .user("Find callers")
        .say("Only the CLI.");
    claude
        .shell(
            "pytest",
            1,
            "FAILED test_cart.py::test_total - assert 1 == 2\n1 failed in 0.1s",
        )
        .raw("{torn\n");
    claude.call("open", "Bash", json!({"command": "make deploy"}));
    claude
}
