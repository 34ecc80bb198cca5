//! Writes sessions as Claude Code does.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::Sandbox;

/// A transcript. Each record is on disk as soon as it is added, one second after the one before.
pub struct Claude {
    pub id: String,
    pub path: PathBuf,
    pub time: Timestamp,
    /// The uuid of the last record, which the next one names as its parent.
    pub parent: Option<String>,
    cwd: PathBuf,
    subagent: Option<String>,
    count: usize,
}

impl Claude {
    /// Starts a session in the sandbox's repository, in the past.
    pub fn new(sandbox: &Sandbox, id: &str) -> Self {
        Self::in_folder(sandbox, id, &sandbox.repo)
    }

    pub fn in_folder(sandbox: &Sandbox, id: &str, cwd: &Path) -> Self {
        let slug = cwd
            .to_string_lossy()
            .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let path = sandbox.write(
            sandbox
                .home
                .join(format!(".claude/projects/{slug}/{id}.jsonl")),
            "",
        );
        let time = "2026-03-01T09:00:00Z".parse().unwrap();
        Self {
            id: id.into(),
            path,
            time,
            parent: None,
            cwd: cwd.into(),
            subagent: None,
            count: 0,
        }
    }

    /// Starts a subagent's transcript.
    pub fn subagent(&self, sandbox: &Sandbox, name: &str) -> Self {
        let path = sandbox.write(
            self.path
                .with_extension("")
                .join(format!("subagents/agent-{name}.jsonl")),
            "",
        );
        Self {
            id: self.id.clone(),
            path,
            time: self.time,
            parent: None,
            cwd: self.cwd.clone(),
            subagent: Some(name.into()),
            count: 0,
        }
    }

    pub fn at(&mut self, time: &str) -> &mut Self {
        self.time = time.parse().unwrap();
        self
    }

    pub fn raw(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        File::options()
            .append(true)
            .open(&self.path)
            .unwrap()
            .write_all(bytes.as_ref())
            .unwrap();
        self
    }

    /// Gives a record its envelope and its place in the chain, without writing it.
    pub fn line(&mut self, fields: Value) -> String {
        self.count += 1;
        self.time += SignedDuration::from_secs(1);
        let uuid = format!(
            "{}-{}-{}",
            self.id,
            self.subagent.as_deref().unwrap_or("main"),
            self.count
        );
        let mut record = json!({"parentUuid": self.parent.replace(uuid.clone()), "isSidechain": self.subagent.is_some()});
        let envelope = json!({"uuid": uuid, "timestamp": self.time, "cwd": self.cwd, "sessionId": self.id, "gitBranch": "main"});
        // The fields come first in the line, as they do in a real one, and win over the envelope.
        for (key, value) in [&fields, &envelope, &fields]
            .into_iter()
            .flat_map(|part| part.as_object().unwrap())
        {
            record[key] = value.clone();
        }
        format!("{record}\n")
    }

    pub fn record(&mut self, fields: Value) -> &mut Self {
        let line = self.line(fields);
        self.raw(line)
    }

    pub fn user(&mut self, text: &str) -> &mut Self {
        self.record(json!({"type": "user", "message": {"role": "user", "content": text}}))
    }

    pub fn say(&mut self, text: &str) -> &mut Self {
        self.blocks(json!([{"type": "text", "text": text}]))
    }

    pub fn think(&mut self, text: &str) -> &mut Self {
        self.blocks(json!([{"type": "thinking", "thinking": text}]))
    }

    pub fn blocks(&mut self, content: Value) -> &mut Self {
        self.record(
            json!({"type": "assistant", "message": {"role": "assistant", "content": content}}),
        )
    }

    pub fn call(&mut self, id: &str, name: &str, input: Value) -> &mut Self {
        self.blocks(json!([{"type": "tool_use", "id": id, "name": name, "input": input}]))
    }

    pub fn result(&mut self, id: &str, text: &str, is_error: bool, details: Value) -> &mut Self {
        let result = json!({"type": "tool_result", "tool_use_id": id, "content": text, "is_error": is_error});
        self.record(json!({"type": "user", "message": {"role": "user", "content": [result]}, "toolUseResult": details}))
    }

    pub fn tool(&mut self, name: &str, input: Value, output: &str) -> &mut Self {
        self.call("call", name, input)
            .result("call", output, false, Value::Null)
    }

    pub fn shell(&mut self, command: &str, exit_code: i32, output: &str) -> &mut Self {
        let text = if exit_code == 0 {
            output.to_owned()
        } else {
            format!("Exit code {exit_code}\n{output}")
        };
        self.call("call", "Bash", json!({ "command": command }))
            .result("call", &text, exit_code != 0, Value::Null)
    }

    pub fn read(&mut self, path: &str, content: &str) -> &mut Self {
        self.tool("Read", json!({"file_path": self.cwd.join(path)}), content)
    }

    pub fn edit(&mut self, path: &str, old: &str, new: &str) -> &mut Self {
        self.tool(
            "Edit",
            json!({"file_path": self.cwd.join(path), "old_string": old, "new_string": new}),
            "Updated.",
        )
    }

    /// Writes a `queue-operation`, which stands outside the chain.
    pub fn queue(&mut self, operation: &str, content: Option<&str>) -> &mut Self {
        self.time += SignedDuration::from_secs(1);
        let record = json!({"type": "queue-operation", "operation": operation, "timestamp": self.time, "content": content});
        self.raw(format!("{record}\n"))
    }

    pub fn rate_limit(&mut self) -> &mut Self {
        let message = json!({"model": "<synthetic>", "content": [{"type": "text", "text": "Usage limit reached."}]});
        self.record(json!({"type": "assistant", "message": message, "isApiErrorMessage": true, "error": "rate_limit"}))
    }
}

impl Sandbox {
    /// Returns the handoff of the latest session, or of the one that `arguments` choose.
    #[track_caller]
    pub fn handoff(&self, arguments: &[&str]) -> String {
        self.ok(&[&["continue", "--to", "codex", "--preview"], arguments].concat())
    }
}
