//! Gemini CLI's tool calls, each of which is written again whenever its status changes.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::agents::shapes::{
    answer, between, hunks, list, other, overwrite, read, record_events, record_refusal, said,
    shell, string, subagent, tasks,
};
use crate::agents::{Action, Content, Output, Record, Sink, parse_time};
use crate::event::{Channel, Payload, TaskStatus};
use crate::fs;

const PLAN_LIMIT: u64 = 1 << 20;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Call<'a> {
    #[serde(default)]
    id: String,
    name: String,
    #[serde(default)]
    args: Value,
    #[serde(default)]
    status: &'a str,
    timestamp: Option<&'a str>,
    #[serde(borrow, default)]
    result: Content<'a, ResultPart>,
    #[serde(borrow)]
    result_display: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ResultPart {
    function_response: Option<FunctionResponse>,
}

#[derive(Deserialize)]
struct FunctionResponse {
    #[serde(default)]
    response: Value,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Display {
    file_diff: Option<String>,
    is_new_file: Option<bool>,
}

impl Call<'_> {
    pub fn record(self, message: Record<'_>, sink: &mut dyn Sink) {
        let id = &format!("{}.{}", message.id, self.id);
        if !matches!(self.status, "success" | "error" | "cancelled") {
            return sink.call(id, self.action());
        }
        sink.take_call(id);
        let time = self.timestamp.and_then(parse_time).or(message.time);
        let record = Record { id, time };
        let text = self.text();
        let failed = self.status != "success";
        if let Some(events) = self.events(text).filter(|_| !failed) {
            return record_events(sink, record, events);
        }
        let action = self.action();
        if self.status == "cancelled" {
            if text.contains("User denied") {
                return record_refusal(sink, record, &action, None);
            }
            // It has no result of its own, so it stays a call that never finished.
            if text.is_empty() || text.starts_with("[Operation Cancelled]") {
                return sink.call(id, action);
            }
        }
        let (text, exit_code) = match action {
            Action::Shell { .. } if self.status != "cancelled" => command_output(text, failed),
            Action::Subagent { .. } => (&*subagents_answer(text), None),
            _ => (text, None),
        };
        sink.action(
            record,
            action,
            Output {
                text,
                exit_code,
                failed,
            },
        );
    }

    fn text(&self) -> &str {
        let text = match &self.result {
            Content::Text(text) => Some(&**text),
            Content::Parts(parts) => parts.iter().find_map(|part| {
                string(
                    &part.function_response.as_ref()?.response,
                    &["output", "error"],
                )
            }),
        };
        let text = text.unwrap_or_default();
        let inner = text.strip_prefix("<untrusted_context>\n");
        let inner = inner.and_then(|inner| inner.rsplit_once("\n</untrusted_context>"));
        inner.map_or(text, |(inner, _)| inner)
    }

    fn action(&self) -> Action {
        let argument = |name: &str| self.args[name].as_str();
        let path = string(&self.args, &["file_path", "absolute_path", "path"]);
        let display = || {
            let display = serde_json::from_str::<Display>(self.result_display?.get());
            display.ok()
        };
        let known = || {
            Some(match self.name.as_str() {
                "run_shell_command" => {
                    let folder = string(&self.args, &["dir_path", "directory"]);
                    shell(argument("command")?, folder, false)
                }
                "read_file" => read(path?),
                "write_file" | "replace" => {
                    let Display {
                        file_diff,
                        is_new_file,
                    } = display().unwrap_or_default();
                    let content = string(&self.args, &["content", "new_string"])?;
                    let is_all_new =
                        |diff: &String| diff.contains("\n@@ -0,0 ") || diff.contains("\n@@ -1,0 ");
                    let is_new = is_new_file.unwrap_or(file_diff.as_ref().is_some_and(is_all_new));
                    match (file_diff, argument("old_string")) {
                        (Some(diff), _) if !is_new => hunks(path?, &diff),
                        (_, Some(old)) if !is_new => Action::replacement(path?, old, content),
                        _ => overwrite(path?, content, is_new),
                    }
                }
                "invoke_agent" | "delegate_to_agent" | "codebase_investigator" | "generalist" => {
                    subagent(string(
                        &self.args,
                        &["prompt", "objective", "request", "question"],
                    )?)
                }
                _ => return None,
            })
        };
        known().unwrap_or_else(|| other(&self.name, &self.args))
    }

    /// Reads the tools that hold tasks, plans or the user's words.
    fn events(&self, text: &str) -> Option<Vec<Payload>> {
        let task = |id: &str| Payload::TaskChange {
            id: id.to_owned(),
            text: self.args["title"].as_str().map(str::to_owned),
            status: match &self.args["status"] {
                closed if closed == "closed" => Some(TaskStatus::Completed),
                status => TaskStatus::deserialize(status).ok(),
            },
        };
        let event = match self.name.as_str() {
            "write_todos" => tasks(&self.args["todos"])?,
            "tracker_create_task" => task(text.strip_prefix("Created task ")?.split_once(':')?.0),
            "tracker_update_task" => task(self.args["id"].as_str()?),
            "exit_plan_mode" => plan(text)?,
            "ask_user" => {
                let replies: Value = serde_json::from_str(text).ok()?;
                let questions = list(&self.args["questions"]).iter().enumerate();
                let answers = questions.filter_map(|(index, question)| {
                    let reply = replies["answers"][index.to_string()].as_str()?;
                    Some(answer(question["question"].as_str()?, reply))
                });
                return Some(answers.collect());
            }
            _ => return None,
        };
        Some(vec![event])
    }
}

/// The log has only the path of an approved plan, which lies in a `plans` folder.
fn plan(verdict: &str) -> Option<Payload> {
    if let Some(reason) = between(verdict, "User feedback: ", "\n\nThe plan is stored at") {
        return Some(said(reason, Channel::Refusal));
    }
    let (_, rest) = verdict.split_once("The approved implementation plan is stored at: ")?;
    let path = Path::new(rest.lines().next()?);
    let is_plan = path.extension()? == "md" && path.iter().any(|name| name == "plans");
    let content =
        (is_plan && !path.is_symlink()).then(|| fs::read_text(path, PLAN_LIMIT).ok())??;
    Some(Payload::Plan { content })
}

/// Takes the labelled lines from around a command's output. Newer versions omit a code of 0.
fn command_output(text: &str, failed: bool) -> (&str, Option<i32>) {
    let labelled = text.strip_prefix("Output: ").or_else(|| {
        let (_, rest) = text
            .strip_prefix("Command: ")?
            .split_once("\nDirectory: ")?;
        let (_, rest) = rest.split_once('\n')?;
        rest.strip_prefix("Output: ")
            .or(rest.strip_prefix("Stdout: "))
    });
    let Some(mut output) = labelled else {
        return (text, None);
    };
    let mut exit_code = (!failed).then_some(0);
    let mut take = |label: &str| {
        let (before, last) = output.rsplit_once('\n')?;
        let value = last.strip_prefix(label)?;
        output = before;
        Some(value)
    };
    take("Process Group PGID: ");
    take("Background PIDs: ");
    let signal = take("Signal: ");
    if let Some(code) = take("Exit Code: ") {
        exit_code = code.parse().ok();
    } else if signal.is_some() {
        exit_code = None;
    }
    take("Error: (none)");
    (if output == "(empty)" { "" } else { output }, exit_code)
}

fn subagents_answer(text: &str) -> String {
    let result = text
        .split_once("\nResult:\n")
        .map_or(text, |(_, result)| result);
    let json: Value = serde_json::from_str(result).unwrap_or_default();
    json["response"].as_str().unwrap_or(result).to_owned()
}
