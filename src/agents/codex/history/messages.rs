//! What the user and the model said.
//!
//! Codex writes a message twice: as an event for its own display, and as a response item for the
//! model, among injected context. The event counts, and the item only where there are no events.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::aside::Aside;
use super::line::{Line, early_string, parse};
use super::{calls, subagents};
use crate::agents::shapes::{
    Block, IMAGE, answer, between, lines, list, record_events, said, text_of,
};
use crate::agents::{Content, Fact, Sink};
use crate::event::{Channel, Payload};

/// How many turns a cursor remembers. A longer rollback makes the thread be read again.
const REMEMBERED_TURNS: usize = 16;
const PROPOSED_PLAN: &str = "proposed plan";
const APPROVAL: &str = "Implement the plan.";
const IMPORT_MARK: &str = "<EXTERNAL SESSION IMPORTED>";

/// How context that Codex sends in the user's name begins.
const INJECTED: [&str; 15] = [
    "# AGENTS.md instructions",
    "<environment_context>",
    "<user_instructions>",
    "<INSTRUCTIONS>",
    "<permissions instructions>",
    "<recommended_plugins>",
    "<skill>",
    "<turn_aborted>",
    "<user_action>",
    "<hook_prompt",
    "<goal_context>",
    "<codex_internal_context",
    "<local-command-",
    "<image",
    "</image>",
];

#[derive(Default, Serialize, Deserialize)]
pub struct Turns {
    /// Whether commands and edits are written as `item_completed`.
    pub has_items: bool,
    pub aside: Aside,
    /// How many messages the user has sent, rolled back or not.
    pub count: u64,
    has_events: bool,
    phase: Phase,
    /// The hash of a message that was taken from a response item, whose event may still follow.
    twin: Option<u64>,
    /// The ids of the user's messages, for a rollback.
    ids: Vec<String>,
    has_forgotten: bool,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
enum Phase {
    #[default]
    Idle,
    Started,
    Working,
}

#[derive(Deserialize)]
struct Message<'a> {
    #[serde(default)]
    role: &'a str,
    #[serde(borrow, default, alias = "message")]
    content: Content<'a, Block>,
    #[serde(rename = "internal_chat_message_metadata_passthrough")]
    metadata: Option<Metadata>,
}

#[derive(Deserialize)]
struct Metadata {
    content_item_kinds: Option<Vec<String>>,
}

impl Turns {
    pub fn start(&mut self) {
        self.phase = Phase::Started;
    }

    pub fn end(&mut self) {
        (self.phase, self.twin) = (Phase::Idle, None);
    }

    /// Tells whether a record needed more than the cursor kept.
    pub fn has_lost_track(&self) -> bool {
        self.aside.has_missed
    }

    pub fn forget_early(&mut self) {
        let early = self.ids.len().saturating_sub(REMEMBERED_TURNS);
        self.has_forgotten |= self.ids.drain(..early).len() > 0;
    }

    pub fn roll_back(&mut self, count: u64, line: &Line, sink: &mut dyn Sink) {
        let count = usize::try_from(count).unwrap_or(usize::MAX);
        if count > self.ids.len() && self.has_forgotten {
            self.aside.has_missed = true;
        } else if let Some(first) = self
            .ids
            .drain(self.ids.len().saturating_sub(count)..)
            .next()
        {
            sink.rewind_to(line.record(&line.id_for(&first)), &first);
        }
        self.end();
    }

    pub fn user_event(
        &mut self,
        json: &str,
        line: &Line,
        sink: &mut dyn Sink,
    ) -> serde_json::Result<()> {
        let text = text_of(parse::<Message>(json)?.content);
        self.has_events = true;
        // Early versions wrote events for these two as well.
        let is_context = ["environment_context", "user_instructions"]
            .iter()
            .any(|tag| {
                text.starts_with(&format!("<{tag}>")) && text.trim().ends_with(&format!("</{tag}>"))
            });
        if !is_context && !self.is_twin(&text) {
            self.user(&text, line, sink);
        }
        Ok(())
    }

    pub fn agent_event(
        &mut self,
        json: &str,
        line: &Line,
        sink: &mut dyn Sink,
    ) -> serde_json::Result<()> {
        let text = text_of(parse::<Message>(json)?.content);
        self.has_events = true;
        if !text.trim().is_empty() && text != IMPORT_MARK && !self.is_twin(&text) {
            line.emit(Payload::reply(text), sink);
        }
        Ok(())
    }

    pub fn model_message(&mut self, line: &Line, sink: &mut dyn Sink) -> serde_json::Result<()> {
        let is_shown = self.has_events || self.has_items;
        match early_string(line.payload, r#""role":""#) {
            Some("assistant") if is_shown => return Ok(()),
            Some("developer" | "system") => return Ok(()),
            _ => {}
        }
        let message: Message = parse(line.payload)?;
        let texts: Vec<String> = match message.content {
            Content::Text(text) => vec![text.into_owned()],
            Content::Parts(blocks) => blocks.into_iter().filter_map(Block::into_text).collect(),
        };
        let text = match message.role {
            "assistant" if !is_shown => lines(texts),
            "user" => {
                let kinds = message.metadata.and_then(|data| data.content_item_kinds);
                // Another program's message has no event, and Codex marks its kind as unknown.
                let has_no_event = kinds.map_or(!is_shown, |kinds| {
                    kinds.iter().all(|kind| kind == "unknown")
                });
                let is_wanted =
                    |text: &String| !self.take_context(text, line, sink) && has_no_event;
                lines(texts.into_iter().filter(is_wanted))
            }
            _ => return Ok(()),
        };
        if !text.trim().is_empty() {
            self.twin = Some(gist(&text));
            if message.role == "user" {
                self.user(&text, line, sink);
            } else {
                line.emit(Payload::reply(text), sink);
            }
        }
        Ok(())
    }

    /// Records a plan that plan mode put to the user.
    pub fn propose(&mut self, item: &Value, line: &Line, sink: &mut dyn Sink) {
        if let Some(plan) = item["text"].as_str() {
            self.aside.put(PROPOSED_PLAN, plan);
            line.emit(Payload::reply(plan), sink);
        }
    }

    /// Tells whether Codex wrote this text in the user's name, and records what is of use in it.
    fn take_context(&mut self, text: &str, line: &Line, sink: &mut dyn Sink) -> bool {
        let text = text.trim_start();
        if text.starts_with("<user_shell_command>") {
            if !self.has_items {
                calls::user_command(text, line, sink);
            }
        } else if let Some(notice) = text.strip_prefix("<subagent_notification>") {
            subagents::notification(
                &parse(notice).unwrap_or_default(),
                &mut self.aside,
                line,
                sink,
            );
        } else if INJECTED.iter().any(|start| text.starts_with(start)) {
            // The oldest rollouts name their folder nowhere else.
            if line.timestamp.is_empty()
                && let Some(cwd) = folder_in(text)
            {
                sink.fact(Fact::Cwd(cwd));
            }
        } else {
            return false;
        }
        true
    }

    fn is_twin(&mut self, text: &str) -> bool {
        self.twin.take().is_some_and(|twin| twin == gist(text))
    }

    fn user(&mut self, text: &str, line: &Line, sink: &mut dyn Sink) {
        let channel = match self.phase {
            Phase::Working => Channel::MidTurn,
            _ => Channel::Prompt,
        };
        if self.phase == Phase::Started {
            self.phase = Phase::Working;
        }
        let proposed = (text.trim() == APPROVAL).then(|| self.aside.take(PROPOSED_PLAN));
        if self.has_lost_track() {
            return;
        }
        let approval = |content: String| {
            let words = said(APPROVAL, Channel::Prompt);
            vec![words, Payload::Plan { content }]
        };
        let payloads = if let Some(answers) = answers(text) {
            answers
        } else if let Some(plan) = text.strip_prefix("PLEASE IMPLEMENT THIS PLAN:") {
            approval(plan.trim().to_owned())
        } else if let Some(plan) = proposed.flatten() {
            approval(plan)
        } else {
            vec![said(typed(text), channel)]
        };
        let id = line.id_for(text);
        record_events(sink, line.record(&id), payloads);
        self.ids.push(id);
        self.count += 1;
    }
}

/// Hashes what a message's two forms have in common.
fn gist(text: &str) -> u64 {
    let words: String = text.replace(IMAGE, "").split_whitespace().collect();
    xxh3_64(words.as_bytes())
}

fn folder_in(context: &str) -> Option<&str> {
    let context = context.strip_prefix("<environment_context>")?;
    let labelled = || {
        context
            .split_once("Current working directory: ")?
            .1
            .lines()
            .next()
    };
    between(context, "<cwd>", "</cwd>").or_else(labelled)
}

/// Leaves out the open files and tabs that Codex's editor extension and app put first.
fn typed(text: &str) -> &str {
    const CONTEXTS: [&str; 4] = [
        "# Context from my IDE setup:",
        "# Files mentioned by the user:",
        "# In app browser:",
        "<in-app-browser-context",
    ];
    if text.trim().is_empty() {
        return IMAGE;
    }
    let has_context = (CONTEXTS.iter()).any(|start| text.trim_start().starts_with(start));
    let request = ["## My request for Codex:", "## My request:"]
        .iter()
        .find_map(|heading| has_context.then(|| text.split_once(heading))?);
    request.map_or(text, |(_, request)| request.trim())
}

/// Reads the reply to `request_user_input_async`.
fn answers(text: &str) -> Option<Vec<Payload>> {
    let replies = (text.trim_start()).strip_prefix("<send_user_message_question_reply>")?;
    let replies: Value = parse(replies).ok()?;
    let reply = |reply: &Value| {
        Some(answer(
            reply["question"].as_str()?,
            reply["answer"].as_str()?,
        ))
    };
    let answers: Option<Vec<_>> = list(&replies).iter().map(reply).collect();
    answers.filter(|answers| !answers.is_empty())
}
