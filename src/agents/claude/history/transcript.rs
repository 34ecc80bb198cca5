//! Translates one Claude Code transcript, a record at a time.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::prompts::{self, Prompts};
use super::records::{self, Attachment, Block, Blocks, Kind, Line, Origin, text_of};
use super::tools::Tools;
use super::words::{self, Words};
use crate::agents::jsonl::Format;
use crate::agents::{Content, Fact, Output, Record, Sink, Skipped, parse_time, shapes};
use crate::event::{Payload, StopReason};

/// The id under which a command that the user ran waits for its output.
const USERS_COMMAND: &str = "bash-input";
const CONVERSATION: [&str; 6] = [
    "user",
    "assistant",
    "attachment",
    "queue-operation",
    "ai-title",
    "custom-title",
];

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Transcript {
    /// Whether this is a subagent's file, once its first message has shown that.
    is_subagent: Option<bool>,
    has_custom_title: bool,
    prompts: Prompts,
    tools: Tools,
}

impl Format for Transcript {
    fn record(&mut self, text: &str, sink: &mut dyn Sink) -> serde_json::Result<()> {
        if records::leading_type(text).is_some_and(records::is_ignored) {
            records::trailing_uuid(text).inspect(|uuid| self.prompts.saw_record(uuid));
            return Ok(());
        }
        let line: Line<'_> = match serde_json::from_str(text) {
            Ok(line) => line,
            // Other types are free to use the same field names in other ways.
            Err(error) => {
                let Kind { kind } = serde_json::from_str(text)?;
                other(&kind, sink);
                return if CONVERSATION.contains(&&*kind) {
                    Err(error)
                } else {
                    Ok(())
                };
            }
        };
        let fallback_id;
        let id = match line.uuid {
            Some(uuid) => uuid,
            None => {
                fallback_id = format!("line-{:016x}", xxh3_64(text.as_bytes()));
                &fallback_id
            }
        };
        let record = Record {
            id,
            time: line.timestamp.and_then(parse_time),
        };
        self.facts(&line, sink);
        match (line.kind, &line.message) {
            ("user", Some(message)) => self.user(record, &line, &message.content, sink),
            ("assistant", Some(message)) => self.assistant(record, &line, &message.content, sink),
            ("user" | "assistant", None) => sink.skipped(Skipped::Damaged),
            ("queue-operation", _) => self.queue(record, &line, sink),
            ("attachment", _) => self.attachment(record, line.attachment.as_ref(), sink)?,
            (kind, _) => other(kind, sink),
        }
        line.uuid.inspect(|uuid| self.prompts.saw_record(uuid));
        Ok(())
    }
}

fn other(kind: &str, sink: &mut dyn Sink) {
    if kind != "system" && !CONVERSATION.contains(&kind) && !records::is_ignored(kind) {
        sink.skipped(Skipped::Unknown(kind));
    }
}

impl Transcript {
    fn facts(&mut self, line: &Line<'_>, sink: &mut dyn Sink) {
        if self.is_subagent.is_none() && line.message.is_some() {
            self.is_subagent = Some(line.is_sidechain == Some(true));
            line.session_id
                .filter(|_| line.is_sidechain == Some(true))
                .inspect(|parent| sink.fact(Fact::Parent(parent)));
        }
        line.cwd.as_deref().inspect(|cwd| sink.fact(Fact::Cwd(cwd)));
        line.git_branch
            .as_deref()
            .filter(|branch| !matches!(*branch, "" | "HEAD"))
            .inspect(|branch| sink.fact(Fact::Branch(branch)));
        self.has_custom_title |= line.custom_title.is_some();
        let title = line
            .custom_title
            .as_deref()
            .or(line.ai_title.as_deref().filter(|_| !self.has_custom_title));
        title.inspect(|title| sink.fact(Fact::Title(title)));
    }

    /// Claude Code 1.0 wrote subagents' messages into the main file. Only their tool calls count there.
    fn is_aside(&self, line: &Line<'_>) -> bool {
        line.is_sidechain == Some(true) && self.is_subagent == Some(false)
    }

    fn user(
        &mut self,
        record: Record<'_>,
        line: &Line<'_>,
        content: &Blocks<'_>,
        sink: &mut dyn Sink,
    ) {
        if let Content::Parts(blocks) = content {
            for (index, block) in blocks
                .iter()
                .enumerate()
                .filter(|(_, block)| block.kind == "tool_result")
            {
                self.prompts.worked_since_queueing = true;
                self.tools.result(
                    Record {
                        id: &format!("{}:{index}", record.id),
                        ..record
                    },
                    block,
                    line,
                    sink,
                );
            }
        }
        let text = text_of(content);
        if line.is_compact_summary == Some(true) {
            return sink.event(
                record,
                Payload::Summary {
                    content: words::summary(&text),
                },
            );
        }
        let is_typed = line.is_meta != Some(true)
            && Origin::is_human(line.origin.as_ref())
            && !self.is_aside(line);
        // A gap in the chain has no parent either, so the start is told by the prompt's own count.
        let is_first = line
            .turn_position
            .as_ref()
            .is_some_and(|position| position.prompt_index == Some(1));
        let parent = line.parent_uuid.or(is_first.then_some(prompts::START));
        match words::classify(&text, line.plan_content.as_deref()) {
            Words::Notification => self.tools.notification(record, &text, sink),
            _ if !is_typed => {}
            Words::Typed(text) => self.prompts.prompt(record, parent, text, sink),
            Words::Plan { plan, request } => {
                sink.fact(Fact::Title(words::heading(plan)));
                self.prompts.prompt(record, parent, request, sink);
                sink.event(
                    Record {
                        id: &format!("{}:plan", record.id),
                        ..record
                    },
                    Payload::Plan {
                        content: plan.into(),
                    },
                );
            }
            Words::ShellInput(command) => {
                sink.call(USERS_COMMAND, shapes::shell(command, None, true))
            }
            Words::ShellOutput(text) => {
                let action = sink
                    .take_call(USERS_COMMAND)
                    .unwrap_or(shapes::shell("", None, true));
                sink.action(
                    record,
                    action,
                    Output {
                        text: &text,
                        ..Output::default()
                    },
                );
            }
            Words::Interruption => sink.event(record, Payload::stop(StopReason::Interrupted, "")),
            Words::Nothing => {}
        }
    }

    fn assistant(
        &mut self,
        record: Record<'_>,
        line: &Line<'_>,
        content: &Blocks<'_>,
        sink: &mut dyn Sink,
    ) {
        self.prompts.worked_since_queueing = true;
        let text = text_of(content);
        let text = text.trim();
        let is_synthetic = line
            .message
            .as_ref()
            .is_some_and(|message| message.model == Some("<synthetic>"));
        if line.is_api_error_message == Some(true) {
            sink.event(record, failure(line, text));
        } else if !text.is_empty() && !is_synthetic && !self.is_aside(line) {
            sink.event(record, Payload::reply(text));
        }
        if let Content::Parts(blocks) = content {
            for Block {
                id, name, input, ..
            } in blocks.iter().filter(|block| block.kind == "tool_use")
            {
                sink.call(
                    id,
                    super::tools::action(name, input.map_or("{}", |input| input.get())),
                );
            }
        }
    }

    fn queue(&mut self, record: Record<'_>, line: &Line<'_>, sink: &mut dyn Sink) {
        let text = text_of(&line.content);
        let typed = self.queued_words(record, &text, sink);
        match line.operation {
            "enqueue" => self.prompts.enqueue(record, typed, sink),
            "popAll" => self.prompts.take_back(record, sink),
            _ => self.prompts.deliver(&typed.unwrap_or_default()),
        }
    }

    fn attachment(
        &mut self,
        record: Record<'_>,
        attachment: Option<&Attachment<'_>>,
        sink: &mut dyn Sink,
    ) -> serde_json::Result<()> {
        let Some(Attachment {
            kind: "queued_command",
            prompt: Some(prompt),
            origin,
        }) = attachment
        else {
            return Ok(());
        };
        let prompt: Blocks<'_> = serde_json::from_str(prompt.get())?;
        if let Some(text) = self
            .queued_words(record, &text_of(&prompt), sink)
            .filter(|_| Origin::is_human(origin.as_ref()))
        {
            self.prompts.mid_turn(record, text, sink);
        }
        Ok(())
    }

    /// Returns what the user typed, if that is what the queue holds.
    fn queued_words(
        &mut self,
        record: Record<'_>,
        text: &str,
        sink: &mut dyn Sink,
    ) -> Option<String> {
        let words = match text
            .trim()
            .strip_prefix('/')
            .map(|command| command.split_once(' ').unwrap_or((command, "")))
        {
            // No built-in command takes a sentence, so this may be about a path such as `/config`.
            Some((_, rest)) if rest.split_whitespace().count() > 3 => {
                Words::Typed(text.trim().into())
            }
            Some((name, arguments)) => words::slash_command(name, arguments),
            None => words::classify(text, None),
        };
        match words {
            Words::Typed(text) => return Some(text),
            Words::Notification => self.tools.notification(record, text, sink),
            _ => {}
        }
        None
    }
}

fn failure(line: &Line<'_>, text: &str) -> Payload {
    // Before 2.1, only the text told of a subscription's limit.
    let lower = text.to_lowercase();
    let says_so = lower.contains("limit reached") || lower.contains("hit your limit");
    if line.api_error_status == Some(429) || says_so && !lower.contains("context") {
        return Payload::stop(StopReason::RateLimit, text);
    }
    shapes::failure(text, line.error.map_or("", |error| error.get()))
}
