//! Writes a session as Codex does: each step once for the model, and once as an item.

use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::Session;
use super::transcript::{Jsonl, Step, Transcript, merged};

/// The model's copy of an output is cut to this many bytes. The item holds all of it.
const MODEL_COPY: usize = 4_000;

pub fn path(id: &str, time: Timestamp) -> PathBuf {
    format!(
        ".codex/sessions/{}-{id}.jsonl",
        time.strftime("%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S")
    )
    .into()
}

/// Lists a session in Codex's state database, where some tools look for it.
pub fn register(home: &Path, session: &Session) -> Result<()> {
    let state = rusqlite::Connection::open(home.join(".codex/state_5.sqlite"))?;
    state.execute_batch("CREATE TABLE threads (id TEXT PRIMARY KEY, rollout_path TEXT, cwd TEXT, source TEXT, title TEXT)")?;
    let path = home.join(&session.path);
    let row = (&session.id, path.to_str(), session.repo.to_str());
    state.execute(
        "INSERT INTO threads VALUES (?, ?, ?, 'vscode', 'Checkout totals')",
        row,
    )?;
    Ok(())
}

pub struct Codex<'a> {
    session: &'a Session,
    file: Jsonl,
    ordinal: u64,
    turn: String,
}

impl<'a> Codex<'a> {
    /// Opens a transcript, whose last record so far is `last`.
    pub fn open(session: &'a Session, path: &Path, time: Timestamp, last: &Value) -> Result<Self> {
        let ordinal = last["ordinal"].as_u64().map_or(0, |last| last + 1);
        let mut codex = Self {
            session,
            file: Jsonl::append_to(path, time)?,
            ordinal,
            turn: String::new(),
        };
        if last.is_null() {
            codex.record("session_meta", json!({"session_id": session.id, "id": session.id, "timestamp": format!("{time:.3}"),
                "cwd": session.repo, "originator": "codex-tui", "cli_version": "0.177.4", "source": "vscode", "thread_source": "user",
                "model_provider": "openai", "history_mode": "paginated", "git": {"branch": "main"}}))?;
        }
        Ok(codex)
    }

    fn record(&mut self, kind: &str, payload: Value) -> Result<()> {
        let record = json!({"timestamp": self.file.tick(), "ordinal": self.ordinal, "type": kind});
        self.ordinal += 1;
        self.file
            .write(&merged(record, json!({"payload": payload})))
    }

    fn event(&mut self, kind: &str, fields: Value) -> Result<()> {
        self.record(
            "event_msg",
            merged(json!({"type": kind, "turn_id": self.turn}), fields),
        )
    }

    fn item(&mut self, item: Value) -> Result<()> {
        self.event(
            "item_completed",
            json!({"thread_id": self.session.id, "item": item}),
        )
    }

    fn response(&mut self, item: Value) -> Result<()> {
        self.record("response_item", item)
    }

    fn user(&mut self, text: &str) -> Result<()> {
        let metadata = json!({"turn_id": self.turn, "content_item_kinds": ["user.text"]});
        self.response(json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}],
            "internal_chat_message_metadata_passthrough": metadata}))?;
        let id = self.file.ids.uuid();
        self.item(json!({"type": "UserMessage", "id": id, "content": [{"type": "text", "text": text, "text_elements": []}]}))
    }

    fn say(&mut self, text: &str, phase: &str) -> Result<()> {
        let id = self.file.ids.fill("msg_%x%x");
        self.item(json!({"type": "AgentMessage", "id": id, "content": [{"type": "Text", "text": text}], "phase": phase}))?;
        self.response(json!({"type": "message", "id": id, "role": "assistant", "content": [{"type": "output_text", "text": text}], "phase": phase}))
    }

    /// Writes a call and its output. Arguments that are a string make it a custom tool.
    fn tool(&mut self, name: &str, arguments: Value, item: Value, output: &str) -> Result<()> {
        let id = self.file.ids.fill("call_%x%x");
        let (kind, input) = match arguments {
            Value::String(input) => ("custom_tool_call", json!({"input": input})),
            arguments => ("function_call", json!({"arguments": arguments.to_string()})),
        };
        self.response(merged(
            json!({"type": kind, "name": name, "call_id": id}),
            input,
        ))?;
        if !item.is_null() {
            self.item(merged(item, json!({"id": id})))?;
        }
        self.response(json!({"type": format!("{kind}_output"), "call_id": id, "output": output}))
    }

    fn shell(&mut self, command: &str, exit_code: i32, output: &str) -> Result<()> {
        let item = json!({"type": "CommandExecution", "command": ["/bin/bash", "-lc", command], "cwd": format!("file://{}", self.session.repo.display()),
            "status": if exit_code == 0 { "completed" } else { "failed" }, "aggregated_output": output, "exit_code": exit_code});
        let copy = &output[..output.floor_char_boundary(MODEL_COPY)];
        let copy = format!(
            "Wall time: 0.2 seconds\nProcess exited with code {exit_code}\nOutput:\n{copy}"
        );
        self.tool("exec_command", json!({"cmd": command}), item, &copy)
    }
}

impl Transcript for Codex<'_> {
    fn file(&mut self) -> &mut Jsonl {
        &mut self.file
    }

    fn write(&mut self, step: Step) -> Result<()> {
        match step {
            Step::Ask(text) => {
                self.turn = self.file.ids.uuid();
                self.event("task_started", json!({"model_context_window": 258_400}))?;
                self.record("turn_context", json!({"turn_id": self.turn, "cwd": self.session.repo, "approval_policy": "on-request", "model": "gpt-5.5"}))?;
                self.user(text)
            }
            Step::Interject(text) => self.user(text),
            Step::Think(text) => {
                let (id, sealed) = (self.file.ids.fill("rs_%x%x"), self.file.ids.fill(&"%x".repeat(80)));
                self.item(json!({"type": "Reasoning", "id": id, "summary_text": [text], "raw_content": []}))?;
                self.response(json!({"type": "reasoning", "id": id, "summary": [{"type": "summary_text", "text": text}], "encrypted_content": sealed}))
            }
            Step::Say(text) => self.say(text, "commentary"),
            Step::Finish(text) => {
                self.say(text, "final_answer")?;
                self.event("task_complete", json!({"last_agent_message": text}))
            }
            Step::Shell { command, exit_code, output } => self.shell(command, exit_code, output),
            Step::Read { path, content } => self.shell(&format!("cat {path}"), 0, content),
            Step::Edit { path, old, new } => {
                let marked = |mark: char, text: &str| text.lines().map(|line| format!("{mark}{line}\n")).collect::<String>();
                let hunk = marked('-', old) + &marked('+', new);
                let diff = format!("@@ -1,{} +1,{} @@\n{hunk}", old.lines().count(), new.lines().count());
                let file = self.session.repo.join(path).display().to_string();
                let item = json!({"type": "FileChange", "changes": {file: {"type": "update", "unified_diff": diff}}, "status": "completed"});
                let patch = format!("*** Begin Patch\n*** Update File: {path}\n@@\n{hunk}*** End Patch");
                self.tool("apply_patch", json!(patch), item, &format!("Success. Updated the following files:\nM {path}\n"))
            }
            Step::Task(step) => self.tool("update_plan", json!({"plan": [{"step": step, "status": "pending"}]}), Value::Null, "Plan updated"),
            Step::Delegate { task, finding } => {
                self.tool("spawn_agent", json!({"task_name": "side", "message": task}), Value::Null, r#"{"task_name":"/main/side"}"#)?;
                let text = format!("Message Type: FINAL_ANSWER\nTask name: /main\nSender: /main/side\nPayload:\n{finding}");
                self.response(json!({"type": "agent_message", "author": "/main/side", "recipient": "/main", "content": [{"type": "input_text", "text": text}]}))
            }
            Step::Rewind => self.event("thread_rolled_back", json!({"num_turns": 1})),
            Step::Compact(summary) => {
                let kept = json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": summary}]});
                self.record("compacted", json!({"message": summary, "replacement_history": [kept]}))
            }
            Step::RateLimit => self.event("task_complete", json!({"error": {"message": "You've hit your usage limit.", "codex_error_info": "usage_limit_exceeded"}})),
        }
    }
}
