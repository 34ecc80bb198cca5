//! OpenCode's tool calls. One part holds a call's input, status and output.

use serde::Deserialize;
use serde_json::Value;

use super::conversation::{is_placeholder, time_in};
use crate::agents::shapes::{
    answer, between, hunks, list, other, overwrite, patch, read, record_actions, record_events,
    record_refusal, replacements, shell, string, subagent, tasks,
};
use crate::agents::{Action, Output, Record, Sink};
use crate::event::Payload;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct State {
    status: String,
    input: Value,
    output: Option<String>,
    error: Option<String>,
    metadata: Option<Metadata>,
    time: Value,
}

/// Any tool may put anything here, so no field has a fixed type.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    exit: Value,
    diff: Value,
    exists: Value,
    answers: Value,
}

impl State {
    pub fn is_sanitized(&self) -> bool {
        let input = self.input["redacted"].as_str();
        input.is_some_and(|text| text.starts_with("tool-input:"))
            || self.output.as_deref().is_some_and(is_placeholder)
    }

    pub fn record(mut self, tool: &str, by_user: bool, record: Record<'_>, sink: &mut dyn Sink) {
        let metadata = self.metadata.take().unwrap_or_default();
        let actions = || {
            let known = actions(tool, &self.input, &metadata, by_user);
            known.unwrap_or_else(|| vec![other(tool, &self.input)])
        };
        if !matches!(self.status.as_str(), "completed" | "error") {
            return actions()
                .into_iter()
                .take(1)
                .for_each(|action| sink.call(record.id, action));
        }
        sink.take_call(record.id);
        let time = time_in(&self.time["end"]).or(record.time);
        let (record, failed) = (Record { time, ..record }, self.status == "error");
        let text = self
            .error
            .as_ref()
            .or(self.output.as_ref())
            .map_or("", String::as_str);
        if failed
            && text
                .trim_start_matches("Error: ")
                .starts_with("The user rejected permission")
        {
            let reason = text
                .split_once("with the following feedback: ")
                .map(|(_, reason)| reason);
            return record_refusal(sink, record, &actions()[0], reason);
        }
        let text = match tool {
            "todoread" => return,
            "todowrite" if !failed => {
                return record_events(sink, record, tasks(&self.input["todos"]));
            }
            "question" if !failed => {
                return record_events(sink, record, answers(&self.input, &metadata.answers));
            }

            "task" => subagents_answer(text),
            _ => text,
        };
        let exit_code = metadata.exit.as_i64().and_then(|code| code.try_into().ok());
        record_actions(
            sink,
            record,
            actions(),
            Output {
                text,
                exit_code,
                failed,
            },
        );
    }
}

fn actions(tool: &str, input: &Value, metadata: &Metadata, by_user: bool) -> Option<Vec<Action>> {
    fn edit(edit: &Value) -> Option<(&str, &str)> {
        edit["oldString"].as_str().zip(edit["newString"].as_str())
    }
    let path = input["filePath"].as_str();
    let action = match tool {
        "bash" | "shell" => shell(
            input["command"].as_str()?,
            input["workdir"].as_str(),
            by_user,
        ),
        "read" => read(path?),
        "edit" => match metadata.diff.as_str() {
            Some(diff) => hunks(path?, diff),
            None => replacements(path?, edit(input).into_iter()),
        },
        "multiedit" => replacements(path?, list(&input["edits"]).iter().filter_map(edit)),
        "write" => overwrite(path?, input["content"].as_str()?, metadata.exists == false),
        "apply_patch" | "patch" => return Some(patch(input["patchText"].as_str()?)),
        "task" => subagent(string(input, &["prompt", "description"])?),
        _ => return None,
    };
    Some(vec![action])
}

fn answers<'a>(input: &'a Value, answers: &'a Value) -> impl Iterator<Item = Payload> {
    let pairs = list(&input["questions"]).iter().zip(list(answers));
    pairs.filter_map(|(question, chosen)| {
        let chosen: Vec<_> = list(chosen).iter().filter_map(Value::as_str).collect();
        let question = question["question"].as_str()?;
        (!chosen.is_empty()).then(|| answer(question, chosen.join(", ")))
    })
}

fn subagents_answer(text: &str) -> &str {
    let older = || Some(text.rsplit_once("<task_metadata>")?.0);
    let answer = between(text, "<task_result>", "</task_result>").or_else(older);
    answer.unwrap_or(text).trim()
}

/// Reads the message by which a subagent that ran in the background reports.
pub fn background_finding(text: &str) -> Option<Payload> {
    let (head, _) = text.strip_prefix("<task ")?.split_once("<task_result>")?;
    Some(Payload::Finding {
        task: between(head, "<summary>", "</summary>")
            .unwrap_or_default()
            .to_owned(),
        content: subagents_answer(text).to_owned(),
    })
}
