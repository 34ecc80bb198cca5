//! Sorts a rollout's records, and follows what they say about the thread as a whole.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::files::{self, Rollout};
use super::line::{Line, item_of, kind_of, parse};
use super::messages::Turns;
use super::{calls, items, subagents};
use crate::agents::jsonl::Format;
use crate::agents::shapes::{failure, interruption, said, string};
use crate::agents::{Fact, Sink, Skipped};
use crate::event::{Channel, Payload};

const SUMMARY_PREAMBLE: &str = "Another language model started to solve this problem";

#[derive(Default, Serialize, Deserialize)]
pub struct Thread {
    pub turns: Turns,
    /// The time of the last line, and how many messages the user had sent before that time.
    moment: (String, u64),
    copy: Copying,
    import: Import,
    is_subagent: bool,
    has_header: bool,
    #[serde(skip)]
    file: OpenFile,
}

#[derive(Default)]
struct OpenFile {
    home: PathBuf,
    thread: String,
    /// The ordinal at which a later rollout takes over.
    end: Option<u64>,
}

/// Whether the records now passing repeat another thread's.
#[derive(Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Copying {
    #[default]
    No,
    BeforeOrdinal(u64),
    UntilOwnTurn,
    /// Codex's own helpers, such as the approval reviewer, only restate their parent.
    Always,
}

#[derive(Default, Clone, Serialize, Deserialize)]
enum Import {
    #[default]
    NotSeen,
    Of(String),
    OnlyCopy,
}

#[derive(Deserialize)]
pub struct Meta {
    cwd: Option<String>,
    #[serde(default)]
    git: Value,
    #[serde(default)]
    source: Value,
    parent_thread_id: Option<String>,
    history_mode: Option<String>,
    history_base: Option<Base>,
    subagent_history_start_ordinal: Option<u64>,
}

#[derive(Deserialize)]
struct Base {
    /// In truth the id of a rollout.
    thread_id: String,
    end_ordinal_exclusive: u64,
}

impl Meta {
    fn parent(&self) -> Option<&str> {
        let spawned_by = self.source["subagent"]["thread_spawn"]["parent_thread_id"].as_str();
        self.parent_thread_id.as_deref().or(spawned_by)
    }

    /// Returns the rollout that this one continues, and the ordinal at which it takes over.
    pub fn base(self) -> Option<(String, u64)> {
        let is_subagent = self.parent().is_some();
        let base = self.history_base.filter(|_| !is_subagent)?;
        Some((base.thread_id, base.end_ordinal_exclusive))
    }
}

impl Format for Thread {
    fn record(&mut self, text: &str, sink: &mut dyn Sink) -> serde_json::Result<()> {
        let mut line = Line::of(text)?;
        if self.moment.0 != line.timestamp {
            line.timestamp.clone_into(&mut self.moment.0);
            self.moment.1 = self.turns.count;
        }
        line.number = self.turns.count - self.moment.1;
        let is_cut_off = (line.ordinal.zip(self.file.end)).is_some_and(|(at, end)| at >= end);
        if is_cut_off || self.turns.has_lost_track() {
            return Ok(());
        }
        let kind = match line.kind {
            "event_msg" | "response_item" => kind_of(line.payload)?,
            _ => "",
        };
        if matches!(kind, "task_started" | "turn_started") {
            return self.start_turn(&line, sink);
        }
        match self.copy {
            Copying::No => {}
            Copying::BeforeOrdinal(own) if line.ordinal.is_none_or(|at| at >= own) => {}
            _ => return Ok(()),
        }
        match line.kind {
            "event_msg" => self.event(kind, &line, sink)?,
            "response_item" => self.response_item(kind, &line, sink)?,
            "session_meta" => self.header(parse(line.payload)?, sink),
            "turn_context" => {
                #[derive(Deserialize)]
                struct Settings {
                    cwd: Option<String>,
                }
                if let Some(cwd) = parse::<Settings>(line.payload)?.cwd {
                    sink.fact(Fact::Cwd(&cwd));
                }
            }
            "compacted" => summary(&line, sink)?,
            "inter_agent_communication" => subagents::mail(&mut self.turns.aside, &line, sink)?,
            "world_state"
            | "token_usage_record"
            | "inter_agent_communication_metadata"
            | "security_risk_score"
            | "retained_context"
            | "realtime_item"
            | "state" => {}
            unknown => sink.skipped(Skipped::Unknown(unknown)),
        }
        Ok(())
    }
}

impl Thread {
    pub fn open(&mut self, rollout: &Rollout, end: Option<u64>) {
        self.file = OpenFile {
            home: rollout.home().to_owned(),
            thread: rollout.thread.clone(),
            end,
        };
    }

    /// Forgets all but what an import was found to be, since its original may be gone by now.
    pub fn started_again(self) -> Self {
        Self {
            import: self.import,
            ..Self::default()
        }
    }

    fn header(&mut self, meta: Meta, sink: &mut dyn Sink) {
        if std::mem::replace(&mut self.has_header, true) && self.is_subagent {
            // The parent's header opens a copy of its history.
            if self.copy == Copying::No && meta.subagent_history_start_ordinal.is_none() {
                self.copy = Copying::UntilOwnTurn;
            }
            return;
        }
        if let Some(parent) = meta.parent() {
            self.is_subagent = true;
            sink.fact(Fact::Parent(parent));
        }
        if let Some(cwd) = &meta.cwd {
            sink.fact(Fact::Cwd(cwd));
        }
        if let Some(branch) = meta.git["branch"].as_str() {
            sink.fact(Fact::Branch(branch));
        }
        self.turns.has_items = meta.history_mode.as_deref() == Some("paginated");
        let role = meta.source.get("subagent").or(meta.source.get("internal"));
        if role.is_some_and(|role| role.get("thread_spawn").is_none()) {
            self.copy = Copying::Always;
        } else if let Some(own) = meta.subagent_history_start_ordinal {
            self.copy = Copying::BeforeOrdinal(own);
        }
    }

    fn start_turn(&mut self, line: &Line, sink: &mut dyn Sink) -> serde_json::Result<()> {
        #[derive(Deserialize)]
        struct Started {
            turn_id: Option<String>,
        }
        let turn = parse::<Started>(line.payload)?.turn_id.unwrap_or_default();
        self.turns.start();
        if turn.starts_with("external-import-turn") {
            if matches!(self.import, Import::NotSeen) {
                let original = files::imported_from(&self.file.home, &self.file.thread);
                self.import = original.map_or(Import::OnlyCopy, Import::Of);
            }
            if let (Import::Of(id), Copying::No) = (&self.import, self.copy) {
                let agent = "claude";
                sink.fact(Fact::ImportOf { agent, id });
                self.copy = Copying::UntilOwnTurn;
            }
        } else if self.copy == Copying::UntilOwnTurn {
            // Both ids are UUIDs that sort by time, and a copied turn is older than its copy.
            let thread = &self.file.thread;
            let is_older = turn.len() == thread.len() && turn < *thread;
            if !(self.is_subagent && is_older) {
                self.copy = Copying::No;
            }
        }
        Ok(())
    }

    fn event(&mut self, kind: &str, line: &Line, sink: &mut dyn Sink) -> serde_json::Result<()> {
        let body = || parse::<Value>(line.payload);
        match kind {
            "item_completed" => self.item(item_of(line.payload)?, line, sink)?,
            "user_message" => {
                self.turns.has_items = false;
                self.turns.user_event(line.payload, line, sink)?;
            }
            "agent_message" => self.turns.agent_event(line.payload, line, sink)?,
            "exec_command_end" => items::command(line.payload, false, line, sink)?,
            "patch_apply_end" => items::file_change(line.payload, line, sink)?,
            "mcp_tool_call_end" => items::legacy_mcp_call(line.payload, line, sink)?,
            "task_complete" | "turn_complete" => {
                self.turns.end();
                stop(&body()?["error"], line, sink);
            }
            "error" => stop(&body()?, line, sink),
            "turn_aborted" => {
                self.turns.end();
                if !matches!(
                    body()?["reason"].as_str(),
                    Some("replaced" | "review_ended")
                ) {
                    line.emit(interruption(), sink);
                }
            }
            "thread_rolled_back" => {
                let count = body()?["num_turns"].as_u64().unwrap_or_default();
                self.turns.roll_back(count, line, sink);
            }
            "thread_name_updated" => {
                if let Some(title) = body()?["thread_name"].as_str() {
                    sink.fact(Fact::Title(title));
                }
            }
            "thread_goal_updated" => goal(&body()?, line, sink),
            "token_count"
            | "thread_settings_applied"
            | "context_compacted"
            | "item_started"
            | "entered_review_mode"
            | "exited_review_mode"
            | "sub_agent_activity"
            | "view_image_tool_call"
            | "guardian_assessment"
            | "stream_error"
            | "warning"
            | "background_event"
            | "turn_diff"
            | "plan_update"
            | "session_configured" => {}
            _ if kind.ends_with("_begin") || kind.ends_with("_delta") => {}
            _ => {
                const FAMILIES: [&str; 6] = [
                    "agent_reasoning",
                    "collab_",
                    "dynamic_tool_call",
                    "image_generation",
                    "undo_",
                    "web_search",
                ];
                if !FAMILIES.iter().any(|family| kind.starts_with(family)) {
                    sink.skipped(Skipped::Unknown(kind));
                }
            }
        }
        Ok(())
    }

    fn item(&mut self, item: &str, line: &Line, sink: &mut dyn Sink) -> serde_json::Result<()> {
        match kind_of(item)? {
            "UserMessage" => {
                self.turns.has_items = true;
                self.turns.user_event(item, line, sink)?;
            }
            "AgentMessage" => self.turns.agent_event(item, line, sink)?,
            "CommandExecution" => items::command(item, true, line, sink)?,
            "FileChange" => items::file_change(item, line, sink)?,
            "McpToolCall" | "DynamicToolCall" => items::tool_call(item, line, sink)?,
            "Plan" => self.turns.propose(&parse(item)?, line, sink),
            "CollabAgentToolCall" => {
                subagents::collaboration(&parse(item)?, &mut self.turns.aside, line, sink)
            }
            "Reasoning" | "SubAgentActivity" | "ContextCompaction" | "HookPrompt" | "WebSearch"
            | "ImageView" | "ImageGeneration" | "Sleep" | "Extension" | "FunctionCallOutput"
            | "EnteredReviewMode" | "ExitedReviewMode" => {}
            unknown => sink.skipped(Skipped::Unknown(unknown)),
        }
        Ok(())
    }

    fn response_item(
        &mut self,
        kind: &str,
        line: &Line,
        sink: &mut dyn Sink,
    ) -> serde_json::Result<()> {
        match kind {
            "message" => self.turns.model_message(line, sink)?,
            "function_call" | "custom_tool_call" | "local_shell_call" => {
                calls::call(&mut self.turns, line, sink)?;
            }
            "function_call_output" | "custom_tool_call_output" => {
                calls::output(&mut self.turns, line, sink)?
            }
            "web_search_call" => items::web_search(line, sink)?,
            "agent_message" => subagents::mail(&mut self.turns.aside, line, sink)?,
            "reasoning"
            | "additional_tools"
            | "ghost_snapshot"
            | "compaction"
            | "compaction_summary"
            | "context_compaction"
            | "configuration_update"
            | "tool_search_call"
            | "tool_search_output"
            | "image_generation_call" => {}
            unknown => sink.skipped(Skipped::Unknown(unknown)),
        }
        Ok(())
    }
}

fn stop(error: &Value, line: &Line, sink: &mut dyn Sink) {
    if let Some(message) = error["message"].as_str() {
        let code = error["codex_error_info"].to_string();
        line.emit(failure(message, &code), sink);
    }
}

fn summary(line: &Line, sink: &mut dyn Sink) -> serde_json::Result<()> {
    #[derive(Deserialize)]
    struct Compacted {
        message: Option<String>,
    }
    // A summary made on the server is encrypted, and leaves no message.
    let message = parse::<Compacted>(line.payload)?
        .message
        .unwrap_or_default();
    let content = match message.split_once('\n') {
        Some((first, rest)) if first.starts_with(SUMMARY_PREAMBLE) => rest,
        _ => &message,
    };
    if !content.trim().is_empty() {
        let content = content.to_owned();
        line.emit(Payload::Summary { content }, sink);
    }
    Ok(())
}

/// Records `/goal`. Every change of a goal's progress repeats it, under the same id.
fn goal(update: &Value, line: &Line, sink: &mut dyn Sink) {
    let is_the_models = string(update, &["turnId", "turn_id"]).is_some();
    if let (Some(objective), false) = (update["goal"]["objective"].as_str(), is_the_models) {
        let id = format!(
            "{}.{:x}",
            update["goal"]["createdAt"],
            xxh3_64(objective.as_bytes())
        );
        let command = said(format!("/goal {objective}"), Channel::Prompt);
        sink.event(line.record(&id), command);
    }
}
