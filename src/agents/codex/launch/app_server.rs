//! The few calls that cb makes to `codex app-server`, which speaks JSON-RPC in lines.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::dialogue::Dialogue;
use crate::agents::launch::{Program, Route};
use crate::redact::Redacted;

const PATIENCE: Duration = Duration::from_secs(30);

/// Dropping it ends the server, which then lets go of its threads.
pub struct AppServer {
    dialogue: Dialogue,
    calls: u64,
}

impl AppServer {
    pub fn start(program: &Program<'_>) -> Route<Self> {
        program.confirm(&[], &["app-server"])?;
        let mut command = program.command();
        command.arg("app-server");
        let dialogue = Dialogue::start(command)
            .map_err(|error| format!("`codex app-server` could not be run: {error}"))?;
        let mut server = Self { dialogue, calls: 0 };
        let client = json!({"name": "cb", "version": env!("CARGO_PKG_VERSION")});
        server.call("initialize", json!({"clientInfo": client}))?;
        server
            .dialogue
            .say(json!({"method": "initialized"}).to_string());
        Ok(server)
    }

    /// Starts a thread with `settings` over the user's config, and returns its id.
    pub fn start_thread(&mut self, settings: &Value) -> Route<String> {
        // The folder is the server's own. Naming one can make Codex record it as trusted.
        let started = self.call("thread/start", json!({"config": settings}))?;
        let id = started["thread"]["id"].as_str().map(str::to_owned);
        Ok(id.ok_or("`codex app-server` named no thread")?)
    }

    /// Loads a thread. This fails for a minute after the terminal UI has left it, because Codex's
    /// daemon still holds it.
    pub fn load_thread(&mut self, id: &str, settings: &Value) -> Route {
        let params = json!({"threadId": id, "config": settings, "excludeTurns": true});
        self.call("thread/resume", params).map(drop)
    }

    /// Adds to what the model will see, without starting a turn.
    pub fn add_user_message(&mut self, thread: &str, text: &Redacted) -> Route {
        let content = json!([{"type": "input_text", "text": text}]);
        let items = json!([{"type": "message", "role": "user", "content": content}]);
        self.call(
            "thread/inject_items",
            json!({"threadId": thread, "items": items}),
        )?;
        Ok(())
    }

    /// Returns the names of the skills that are installed for the server's folder.
    pub fn skills(&mut self) -> Route<Vec<String>> {
        let listed = self.call("skills/list", json!({}))?;
        let folders = listed["data"].as_array().into_iter().flatten();
        let skills = folders
            .filter_map(|folder| folder["skills"].as_array())
            .flatten();
        Ok(skills
            .filter_map(|skill| skill["name"].as_str().map(str::to_owned))
            .collect())
    }

    fn call(&mut self, method: &str, params: Value) -> Route<Value> {
        self.calls += 1;
        let request = json!({"id": self.calls, "method": method, "params": params});
        self.dialogue.say(request.to_string());
        let deadline = Instant::now() + PATIENCE;
        while let Some(line) = self.dialogue.hear(deadline) {
            let mut message: Value = serde_json::from_slice(&line).unwrap_or_default();
            // The server numbers its own requests too, and those have a method.
            if message["id"] != self.calls || message.get("method").is_some() {
                continue;
            }
            if let Some(error) = message.get("error") {
                let reason = error["message"].as_str().unwrap_or("no reason given");
                return Err(format!("`codex app-server` refused {method}: {reason}").into());
            }
            return Ok(message["result"].take());
        }
        Err(format!("`codex app-server` did not answer {method}").into())
    }
}
