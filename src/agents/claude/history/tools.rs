//! Claude Code's tools: what each call does, and what its result says.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use xxhash_rust::xxh3::xxh3_64;

use super::records::{Block, Line, text_of};
use super::words::{self, before, inside};
use crate::agents::{Action, Output, Record, Sink, shapes};
use crate::event::{Payload, TaskStatus};
use crate::fs;
use crate::outcome::Logged;

/// Tools whose calls say nothing about the work.
const UNREMARKABLE: [&str; 5] = [
    "ToolSearch",
    "TaskList",
    "TaskGet",
    "EnterPlanMode",
    "TodoRead",
];
const SAVED_OUTPUT_LIMIT: u64 = 16 << 20;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Input {
    command: String,
    #[serde(alias = "notebook_path")]
    file_path: String,
    #[serde(alias = "new_source")]
    content: String,
    old_string: String,
    new_string: String,
    edits: Vec<Input>,
    description: String,
    plan: String,
    todos: Value,
    subject: Option<String>,
    status: Option<TaskStatus>,
    #[serde(rename = "taskId", alias = "task_id", alias = "bash_id")]
    task: Value,
}

/// The parts of `toolUseResult` that the result's own text lacks.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Details {
    structured_patch: Vec<Hunk>,
    answers: Map<String, Value>,
    annotations: BTreeMap<String, Annotation>,
    plan: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Hunk {
    old_start: u64,
    old_lines: u64,
    new_start: u64,
    new_lines: u64,
    lines: Vec<String>,
}

#[derive(Deserialize)]
struct Annotation {
    notes: Option<String>,
}

pub fn action(name: &str, json: &str) -> Action {
    let known = || {
        let input = || serde_json::from_str::<Input>(json).ok();
        Some(match name {
            "Bash" | "PowerShell" => shapes::shell(input()?.command, None, false),
            "Read" | "NotebookRead" => Action::Read {
                path: input()?.file_path,
            },
            "Write" => input().map(|input| Action::Create {
                path: input.file_path,
                content: input.content,
            })?,
            "NotebookEdit" => {
                input().map(|input| Action::replacement(input.file_path, "", &input.content))?
            }
            "Edit" | "MultiEdit" => {
                let input = input()?;
                let edits = [&input]
                    .into_iter()
                    .chain(&input.edits)
                    .map(|edit| (&*edit.old_string, &*edit.new_string));
                shapes::replacements(&input.file_path, edits)
            }
            "Agent" | "Task" => Action::Subagent {
                task: input()?.description,
            },
            _ => return None,
        })
    };
    known().unwrap_or_else(|| shapes::other(name, json))
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Tools {
    /// The commands that run in the background, by task id.
    background: BTreeMap<String, String>,
    /// The hashes of the latest notifications: each is written when it is queued, and again when sent.
    notified: Vec<u64>,
}

impl Tools {
    pub fn result(
        &mut self,
        record: Record<'_>,
        block: &Block<'_>,
        line: &Line<'_>,
        sink: &mut dyn Sink,
    ) {
        let text = text_of(&block.content);
        let text = without_reminder(&text);
        let failed = block.is_error == Some(true);
        let output = Output {
            text,
            exit_code: None,
            failed,
        };
        let details = || {
            line.tool_use_result
                .and_then(|raw| serde_json::from_str::<Details>(raw.get()).ok())
                .unwrap_or_default()
        };
        let action = sink
            .take_call(block.tool_use_id)
            .unwrap_or_else(|| shapes::other("tool", ""));
        if failed && is_refusal(&action, text) {
            return shapes::record_refusal(sink, record, &action, words::reason_for_refusal(text));
        }
        match action {
            Action::Shell { .. } => self.shell(record, action, output, line, sink),
            Action::Create { .. } if failed || !text.contains("has been updated") => {
                sink.action(record, action, output)
            }
            Action::Create { path, content } => {
                let edit = patch(&path, details())
                    .unwrap_or_else(|| Action::replacement(path, "", &content));
                sink.action(record, edit, output);
            }
            Action::Edit { ref path, .. } => {
                sink.action(record, patch(path, details()).unwrap_or(action), output)
            }
            Action::Subagent { .. } if text.starts_with("Async agent launched") => {}
            Action::Subagent { .. } => sink.action(
                record,
                action,
                Output {
                    text: before(text, "\nagentId: ").trim(),
                    ..output
                },
            ),
            Action::Other { name, .. } if UNREMARKABLE.contains(&&*name) => {}
            Action::Other { name, input } => {
                if failed || !self.bookkeeping(record, &name, &input, text, details, sink) {
                    sink.action(record, Action::Other { name, input }, output);
                }
            }
            action => sink.action(record, action, output),
        }
    }

    /// Records the end of a subagent, or of a command that ran in the background.
    pub fn notification(&mut self, record: Record<'_>, text: &str, sink: &mut dyn Sink) {
        let hash = xxh3_64(text.trim().as_bytes());
        if self.notified.contains(&hash) {
            return;
        }
        self.notified.truncate(31);
        self.notified.insert(0, hash);
        let summary = inside(text, "summary").unwrap_or_default();
        if let Some(command) = inside(text, "task-id").and_then(|task| self.background.get(task)) {
            let exit_code = summary
                .rsplit_once("exit code ")
                .and_then(|(_, rest)| leading_number(rest));
            let action = shapes::shell(command, None, false);
            let file =
                inside(text, "output-file").map(|file| format!("\n{}{file}", Logged::NAMED_BY));
            sink.action(
                record,
                action,
                Output {
                    text: &[summary, &file.unwrap_or_default()].concat(),
                    exit_code,
                    failed: false,
                },
            );
        } else if let Some(result) = inside(text, "result") {
            let task = summary.split('"').nth(1).unwrap_or(summary).into();
            sink.event(
                record,
                Payload::Finding {
                    task,
                    content: result.into(),
                },
            );
        }
    }

    fn shell(
        &mut self,
        record: Record<'_>,
        action: Action,
        output: Output<'_>,
        line: &Line<'_>,
        sink: &mut dyn Sink,
    ) {
        let Output {
            mut text, failed, ..
        } = output;
        let mut exit_code = (!failed).then_some(0);
        if let Some(rest) = text.strip_prefix("Exit code ").filter(|_| failed) {
            exit_code = leading_number(rest);
            text = rest.split_once('\n').map_or("", |(_, text)| text);
        }
        let task = text
            .strip_prefix("Command running in background with ID: ")
            .and_then(|rest| rest.split(['.', ' ', '\n']).next());
        if let (Some(task), Action::Shell { command, .. }) = (task, &action) {
            self.background.insert(task.into(), command.clone());
            exit_code = None;
        }
        let saved = line
            .session_id
            .and_then(|session| saved_output(text, session));
        sink.action(
            record,
            action,
            Output {
                text: saved.as_deref().unwrap_or(text),
                exit_code,
                failed,
            },
        );
    }

    /// Records the tools that keep tasks, plans and questions. Tells whether this was one.
    fn bookkeeping(
        &mut self,
        record: Record<'_>,
        name: &str,
        json: &str,
        text: &str,
        details: impl Fn() -> Details,
        sink: &mut dyn Sink,
    ) -> bool {
        let input = || serde_json::from_str::<Input>(json).unwrap_or_default();
        let payload = match name {
            "TodoWrite" => match shapes::tasks(&input().todos) {
                Some(tasks) => tasks,
                None => return false,
            },
            "TaskCreate" => {
                let number = text
                    .split_once('#')
                    .and_then(|(_, rest)| leading_number(rest));
                let id = number.map_or(record.id.into(), |number| number.to_string());
                Payload::TaskChange {
                    id,
                    text: input().subject,
                    status: Some(TaskStatus::Pending),
                }
            }
            "TaskUpdate" => {
                let Input {
                    task,
                    subject,
                    status,
                    ..
                } = input();
                Payload::TaskChange {
                    id: plain(&task),
                    text: subject,
                    status,
                }
            }
            "ExitPlanMode" => Payload::Plan {
                content: details().plan.unwrap_or_else(|| input().plan),
            },
            "BashOutput" | "TaskOutput" => {
                let Some(command) = self.background.get(&plain(&input().task)) else {
                    return false;
                };
                let exit_code = inside(text, "exit_code").and_then(leading_number);
                let action = shapes::shell(command, None, false);
                sink.action(
                    record,
                    action,
                    Output {
                        text,
                        exit_code,
                        failed: false,
                    },
                );
                return true;
            }
            // The call may lie in a gap of the history, and the answers must not be lost with it.
            "AskUserQuestion" | "tool" => return answers(record, details(), sink),
            _ => return false,
        };
        sink.event(record, payload);
        true
    }
}

fn answers(record: Record<'_>, details: Details, sink: &mut dyn Sink) -> bool {
    let answers = details.answers.iter().map(|(question, answer)| {
        let notes = details
            .annotations
            .get(question)
            .and_then(|annotation| annotation.notes.as_deref());
        shapes::answer(
            question,
            format!("{}\n{}", plain(answer), notes.unwrap_or_default()).trim(),
        )
    });
    shapes::record_events(sink, record, answers);
    !details.answers.is_empty()
}

/// Tells a refusal from a failure, whose text comes from a program and must not pose as the user.
fn is_refusal(action: &Action, text: &str) -> bool {
    let is_foreign = text.starts_with("Exit code ")
        || text.starts_with("<tool_use_error>")
        || matches!(action, Action::Other { name, .. } if name.starts_with("mcp__") || name.starts_with("Web"));
    text.starts_with("The user doesn't want to")
        || (!is_foreign && words::reason_for_refusal(text).is_some())
}

fn patch(path: &str, details: Details) -> Option<Action> {
    let hunks = details.structured_patch.iter().map(|hunk| {
        let Hunk {
            old_start,
            old_lines,
            new_start,
            new_lines,
            lines,
        } = hunk;
        format!(
            "@@ -{old_start},{old_lines} +{new_start},{new_lines} @@\n{}\n",
            lines.join("\n")
        )
    });
    Some(Action::Edit {
        path: path.into(),
        diff: hunks.reduce(|diff, hunk| diff + &hunk)?,
    })
}

/// Reads an output that was too large for the transcript, if it lies where Claude Code saves those.
fn saved_output(text: &str, session: &str) -> Option<String> {
    let (_, rest) = text
        .strip_prefix("<persisted-output>")?
        .split_once("saved to: ")?;
    let path = Path::new(rest.lines().next()?.trim());
    let is_in_place = path
        .parent()?
        .ends_with(Path::new(session).join("tool-results"))
        && !path.components().any(|part| part == Component::ParentDir)
        && !path.is_symlink();
    let bytes = is_in_place
        .then(|| fs::read_bytes(path, SAVED_OUTPUT_LIMIT))?
        .ok()?;
    Some(String::from_utf8_lossy_owned(bytes))
}

fn without_reminder(text: &str) -> &str {
    let trimmed = text.trim_end();
    let start = trimmed
        .strip_suffix("</system-reminder>")
        .and_then(|rest| rest.rfind("<system-reminder>"));
    start.map_or(text, |start| text[..start].trim_end())
}

fn leading_number(text: &str) -> Option<i32> {
    text.split(|c: char| !c.is_ascii_digit() && c != '-')
        .next()?
        .parse()
        .ok()
}

fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}
