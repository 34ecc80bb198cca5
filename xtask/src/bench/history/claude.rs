//! Writes a session as Claude Code 2.1 does.

use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::Session;
use super::transcript::{Jsonl, Step, Transcript, merged};

pub fn path(id: &str, repo: &Path) -> PathBuf {
    let slug = repo
        .to_string_lossy()
        .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    format!(".claude/projects/{slug}/{id}.jsonl").into()
}

pub struct Claude<'a> {
    session: &'a Session,
    path: PathBuf,
    file: Jsonl,
    parent: Value,
    before_turn: Value,
    subagent: Option<String>,
    tasks: usize,
}

impl<'a> Claude<'a> {
    /// Opens a transcript, whose last record so far is `last`.
    pub fn open(
        session: &'a Session,
        path: PathBuf,
        time: Timestamp,
        last: &Value,
    ) -> Result<Self> {
        let file = Jsonl::append_to(&path, time)?;
        Ok(Self {
            session,
            path,
            file,
            parent: last["uuid"].clone(),
            before_turn: Value::Null,
            subagent: None,
            tasks: 0,
        })
    }

    fn record(&mut self, fields: Value) -> Result<()> {
        let uuid = json!(self.file.ids.uuid());
        let mut head = json!({"parentUuid": std::mem::replace(&mut self.parent, uuid.clone()), "isSidechain": self.subagent.is_some()});
        if let Some(agent) = &self.subagent {
            head["agentId"] = json!(agent);
        }
        let tail = json!({"uuid": uuid, "timestamp": self.file.tick(), "userType": "external", "entrypoint": "cli",
            "cwd": self.session.repo, "sessionId": self.session.id, "version": "2.1.358", "gitBranch": "main"});
        self.file.write(&merged(merged(head, fields), tail))
    }

    fn user(&mut self, content: Value, more: Value) -> Result<()> {
        self.record(merged(
            json!({"type": "user", "message": {"role": "user", "content": content}}),
            more,
        ))
    }

    fn assistant(&mut self, block: Value, stop_reason: &str, more: Value) -> Result<()> {
        let usage = json!({"input_tokens": self.file.ids.rng.u32(9_000..180_000), "cache_creation_input_tokens": 0,
            "cache_read_input_tokens": 0, "output_tokens": self.file.ids.rng.u32(20..900), "service_tier": "standard"});
        let message = json!({"id": self.file.ids.fill("msg_%x%x"), "type": "message", "role": "assistant", "model": "claude-opus-5-6",
            "content": [block], "stop_reason": stop_reason, "stop_sequence": null, "usage": usage});
        self.record(merged(
            json!({"message": message, "type": "assistant"}),
            more,
        ))
    }

    fn call(&mut self, name: &str, input: Value) -> Result<String> {
        let id = self.file.ids.fill("toolu_%x%x");
        self.assistant(
            json!({"type": "tool_use", "id": id, "name": name, "input": input}),
            "tool_use",
            Value::Null,
        )?;
        Ok(id)
    }

    fn result(&mut self, id: &str, content: &str, is_error: bool, details: Value) -> Result<()> {
        let block = json!({"tool_use_id": id, "type": "tool_result", "content": content, "is_error": is_error});
        self.user(
            json!([block]),
            if details.is_null() {
                details
            } else {
                json!({"toolUseResult": details})
            },
        )
    }

    fn delegate(&mut self, task: &str, finding: &str) -> Result<()> {
        let id = self.call("Agent", json!({"description": "Side task", "prompt": task}))?;
        let agent = self.file.ids.fill("a%x");
        let path = self
            .path
            .with_extension("")
            .join(format!("subagents/agent-{agent}.jsonl"));
        let mut child = Self::open(self.session, path, self.file.time, &Value::Null)?;
        (child.subagent, child.file.ids.rng) = (Some(agent.clone()), self.file.ids.rng.fork());
        child.user(json!(task), Value::Null)?;
        child.write(Step::Finish(finding))?;
        child.file.close()?;
        let content = json!([{"type": "text", "text": finding}]);
        self.result(
            &id,
            finding,
            false,
            json!({"status": "completed", "prompt": task, "agentId": agent, "content": content}),
        )
    }
}

impl Transcript for Claude<'_> {
    fn file(&mut self) -> &mut Jsonl {
        &mut self.file
    }

    fn write(&mut self, step: Step) -> Result<()> {
        let words = |text: &str| json!({"type": "text", "text": text});
        match step {
            Step::Ask(text) => {
                self.before_turn = self.parent.clone();
                self.user(
                    json!(text),
                    json!({"origin": {"kind": "human"}, "promptSource": "typed"}),
                )
            }
            Step::Interject(text) => {
                let queued = json!({"type": "queue-operation", "timestamp": self.file.tick(), "sessionId": self.session.id});
                self.file.write(&merged(
                    queued.clone(),
                    json!({"operation": "enqueue", "content": text}),
                ))?;
                self.file
                    .write(&merged(queued, json!({"operation": "remove"})))
            }
            Step::Think(text) => {
                let signature = self.file.ids.fill(&"%x".repeat(30));
                self.assistant(
                    json!({"type": "thinking", "thinking": text, "signature": signature}),
                    "tool_use",
                    Value::Null,
                )
            }
            Step::Say(text) => self.assistant(words(text), "tool_use", Value::Null),
            Step::Finish(text) => self.assistant(words(text), "end_turn", Value::Null),
            Step::Shell {
                command,
                exit_code,
                output,
            } => {
                let id = self.call("Bash", json!({"command": command}))?;
                match exit_code {
                    0 => self.result(&id, output, false, Value::Null),
                    _ => self.result(
                        &id,
                        &format!("Exit code {exit_code}\n{output}"),
                        true,
                        Value::Null,
                    ),
                }
            }
            Step::Read { path, content } => {
                let path = self.session.repo.join(path);
                let id = self.call("Read", json!({"file_path": path}))?;
                let numbered: String = content
                    .lines()
                    .zip(1..)
                    .map(|(line, number)| format!("{number}\t{line}\n"))
                    .collect();
                self.result(&id, &numbered, false, json!({"type": "text", "file": {"filePath": path, "content": content, "startLine": 1}}))
            }
            Step::Edit { path, old, new } => {
                let path = self.session.repo.join(path);
                let id = self.call("Edit", json!({"replace_all": false, "file_path": path, "old_string": old, "new_string": new}))?;
                let done = format!("The file {} has been updated successfully.", path.display());
                self.result(
                    &id,
                    &done,
                    false,
                    json!({"filePath": path, "oldString": old, "newString": new}),
                )
            }
            Step::Task(subject) => {
                self.tasks += 1;
                let id = self.call(
                    "TaskCreate",
                    json!({"subject": subject, "description": subject}),
                )?;
                let done = format!("Task #{} created successfully: {subject}", self.tasks);
                self.result(
                    &id,
                    &done,
                    false,
                    json!({"task": {"id": self.tasks.to_string(), "subject": subject}}),
                )
            }
            Step::Delegate { task, finding } => self.delegate(task, finding),
            Step::Rewind => {
                self.parent = self.before_turn.clone();
                Ok(())
            }
            Step::Compact(summary) => {
                let before = self.parent.take();
                self.record(json!({"logicalParentUuid": before, "type": "system", "subtype": "compact_boundary",
                    "content": "Conversation compacted", "compactMetadata": {"trigger": "auto"}}))?;
                self.user(json!(summary), json!({"isCompactSummary": true}))
            }
            Step::RateLimit => {
                let error = json!({"error": "rate_limit", "isApiErrorMessage": true, "apiErrorStatus": 429});
                self.assistant(
                    words("API Error: Request rejected (429)"),
                    "stop_sequence",
                    error,
                )
            }
        }
    }
}
