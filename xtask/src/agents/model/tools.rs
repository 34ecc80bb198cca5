//! Turns a script's step into the calling agent's own tool call.

use serde_json::json;

use super::wire::Reply;
use super::{Request, Step};
use crate::agents::agent::Agent;

pub fn reply(request: &Request, step: Step) -> Reply {
    let (name, arguments) = match (step, request.agent) {
        (Step::Say(text), _) => return Reply::Text(text),
        (Step::Tool(name, arguments), _) => (name.into(), arguments),
        (Step::Shell(line), Agent::Claude) => ("Bash".into(), json!({"command": line})),
        (Step::Shell(line), Agent::Codex) => ("exec_command".into(), json!({"cmd": line})),
        (Step::Shell(line), Agent::OpenCode) => ("bash".into(), json!({"command": line})),
        (Step::Shell(line), Agent::Gemini) => {
            ("run_shell_command".into(), json!({"command": line}))
        }
        (Step::Mcp(tool, arguments), Agent::Claude | Agent::Codex) => {
            (format!("mcp__cb__{tool}"), arguments)
        }
        (Step::Mcp(tool, arguments), Agent::OpenCode) => (format!("cb_{tool}"), arguments),
        (Step::Mcp(tool, arguments), Agent::Gemini) => (format!("mcp_cb_{tool}"), arguments),
    };
    if request.agent == Agent::Codex {
        // Codex's default model reaches every tool from JavaScript, which it gives to `exec`.
        let script = format!("text(await tools.{name}({arguments}));");
        return Reply::Call {
            name: "exec".into(),
            arguments: script.into(),
        };
    }
    Reply::Call { name, arguments }
}
