//! Tool calls and their outputs as the model saw them: all that older rollouts have, and the only
//! place of plans and answers in any.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::aside::Aside;
use super::line::{Line, early_string, parse};
use super::messages::Turns;
use super::ran::{Ran, process_key};
use super::{script, subagents};
use crate::agents::shapes::{
    Block, answer, between, lines, list, other, patch, read, record_actions, record_events, shell,
    string, tasks,
};
use crate::agents::{Action, Content, Output, Sink};

/// How much of a running command's output is kept between polls.
const RUNNING_OUTPUT_LIMIT: usize = 256 * 1024;
/// The name under which a call that asks for more of a running command's output is noted.
const POLL: &str = "poll";

pub fn call(turns: &mut Turns, line: &Line, sink: &mut dyn Sink) -> serde_json::Result<()> {
    #[derive(Deserialize)]
    struct Call<'a> {
        name: Option<&'a str>,
        call_id: Option<&'a str>,
        #[serde(alias = "input")]
        arguments: Option<String>,
        #[serde(default)]
        action: Value,
    }
    let has_items = turns.has_items;
    let is_script = early_string(line.payload, r#""name":""#) == Some("exec");
    if is_script && has_items && !line.payload.contains("update_plan") {
        return Ok(());
    }
    let call: Call = parse(line.payload)?;
    let (name, id) = (
        call.name.unwrap_or("shell"),
        call.call_id.unwrap_or_default(),
    );
    let input = call.arguments.unwrap_or_else(|| call.action.to_string());
    let arguments = || parse::<Value>(&input).unwrap_or_default();
    let action = match name {
        "exec" => {
            let plan = script::arguments(&input, "update_plan").pop();
            record_events(
                sink,
                line.record(&format!("{id}.plan")),
                plan.and_then(|plan| tasks(&plan["plan"])),
            );
            (!has_items).then(|| scripted(&input)).flatten()
        }
        "update_plan" => {
            record_events(sink, line.record(id), tasks(&arguments()["plan"]));
            None
        }
        "exec_command" | "shell" | "shell_command" | "container.exec" | "local_shell" => {
            Some(command(&arguments()).unwrap_or_else(|| other(name, &input)))
        }
        "apply_patch" => Some(other(name, arguments()["input"].as_str().unwrap_or(&input))),
        "write_stdin" => (!has_items).then(|| poll(&arguments())),
        "wait" if arguments().get("cell_id").is_some() => (!has_items).then(|| poll(&arguments())),
        "view_image" | "read_file" => string(&arguments(), &["path", "file_path"]).map(read),
        // These are written as messages too, or only pass time.
        "request_user_input_async" | "send_message_to_user_async" | "sleep" => None,
        _ => Some(other(name, &input)),
    };
    match action {
        // The first file stands for the patch, so that the sink can tell if its path is excluded.
        Some(Action::Other { name, input }) if name == "apply_patch" => {
            let mut actions = patch(&input);
            if actions.len() > 1 {
                turns.aside.put(id, input);
            }
            sink.call(id, actions.swap_remove(0));
        }
        Some(action) => sink.call(id, action),
        None => {}
    }
    Ok(())
}

/// Finds what a code-mode script ran. Its commands share one output, so they are one action.
fn scripted(source: &str) -> Option<Action> {
    let calls = script::arguments(source, "exec_command");
    let commands = calls.iter().filter_map(|call| command_line(&call["cmd"]));
    match lines(commands) {
        all if all.is_empty() => script::arguments(source, "write_stdin").first().map(poll),
        all => Some(shell(all, calls[0]["workdir"].as_str(), false)),
    }
}

fn command(arguments: &Value) -> Option<Action> {
    let command =
        command_line(&arguments["cmd"]).or_else(|| command_line(&arguments["command"]))?;
    let is_patch = command.starts_with("apply_patch") || command.starts_with("applypatch");
    if is_patch && command.contains("*** Begin Patch") {
        let text = arguments["command"][1]
            .as_str()
            .filter(|text| text.starts_with("***"));
        return Some(other("apply_patch", text.unwrap_or(&command)));
    }
    let folder = string(arguments, &["workdir", "working_directory"]);
    Some(shell(command, folder, false))
}

/// Returns a command as one would type it, without the shell that Codex wraps around it.
pub fn command_line(command: &Value) -> Option<String> {
    if let Some(command) = command.as_str() {
        return Some(command.to_owned());
    }
    let words: Vec<&str> = list(command).iter().filter_map(Value::as_str).collect();
    let is_shell = |program: &str| program.trim_end_matches(".exe").ends_with("sh");
    match words[..] {
        [] => None,
        [program, "-c" | "-lc", script] if is_shell(program) => Some(script.to_owned()),
        [_, .., "-Command", script] => Some(script.to_owned()),
        _ => shlex::try_join(words).ok(),
    }
}

fn poll(arguments: &Value) -> Action {
    let key = match &arguments["cell_id"] {
        Value::Null => process_key(&arguments["session_id"].to_string()),
        cell => format!("cell {cell}"),
    };
    other(POLL, key.replace('"', ""))
}

pub fn output(turns: &mut Turns, line: &Line, sink: &mut dyn Sink) -> serde_json::Result<()> {
    #[derive(Deserialize)]
    struct Reply<'a> {
        #[serde(borrow, default)]
        output: Content<'a, Block>,
    }
    #[derive(Deserialize)]
    struct Named<'a> {
        call_id: Option<&'a str>,
    }
    let id = match early_string(line.payload, r#""call_id":""#) {
        Some(id) => id,
        None => parse::<Named>(line.payload)?.call_id.unwrap_or_default(),
    };
    let aside = &mut turns.aside;
    let Some(action) = sink.take_call(id) else {
        aside.forget(id);
        return Ok(());
    };
    let parts = match parse::<Reply>(line.payload)?.output {
        Content::Text(text) => vec![text.into_owned()],
        Content::Parts(blocks) => blocks.into_iter().filter_map(Block::into_text).collect(),
    };
    let (record, ran) = (line.record(id), Ran::of(parts));
    let (name, input) = match &action {
        Action::Other { name, input } => (name, input),
        // Its item follows when it ends.
        Action::Shell { .. } if turns.has_items && ran.still_running.is_some() => {
            sink.call(id, action);
            return Ok(());
        }
        Action::Shell { .. } | Action::Read { .. } => {
            if let Some(key) = &ran.still_running {
                let (id, action, text) = (id.to_owned(), action.clone(), ran.text.clone());
                Running { id, action, text }.keep(key, aside);
            }
            sink.action(record, action, ran.output());
            return Ok(());
        }
        _ => {
            let actions = aside.take(id).map_or(vec![action], |text| patch(&text));
            if !aside.has_missed {
                record_actions(sink, record, actions, ran.of_patch());
            }
            return Ok(());
        }
    };
    match name.as_str() {
        POLL => {
            let running = aside
                .take(input)
                .and_then(|json| parse::<Running>(&json).ok());
            if let Some(running) = running {
                running.go_on(ran, aside, line, sink);
            }
        }
        "request_user_input" => {
            let replies: Value = parse(&ran.text).unwrap_or_default();
            let asked: Value = parse(input).unwrap_or_default();
            let answers = list(&asked["questions"]).iter().filter_map(|question| {
                let chosen = list(&replies["answers"][question["id"].as_str()?]["answers"]);
                let chosen = chosen.iter().filter_map(Value::as_str);
                let text = lines(chosen.map(|text| text.trim_start_matches("user_note: ").into()));
                let question = question["question"].as_str()?;
                (!text.is_empty()).then(|| answer(question, text))
            });
            record_events(sink, record, answers);
        }
        _ if subagents::call(name, input, &ran.text, aside, line, sink) => {}
        _ => sink.action(record, action, ran.output()),
    }
    Ok(())
}

/// Records a command that the user ran with `!`.
pub fn user_command(message: &str, line: &Line, sink: &mut dyn Sink) {
    let (command, result) = message.split_once("</command>").unwrap_or_default();
    if let Some((_, command)) = command.split_once("<command>") {
        let result = between(result, "<result>\n", "\n</result>").unwrap_or_default();
        let ran = Ran::of(vec![result.to_owned()]);
        let action = shell(command.trim(), None, true);
        sink.action(line.record(&line.id_for(command)), action, ran.output());
    }
}

/// A command that may outlast its call.
#[derive(Serialize, Deserialize)]
struct Running {
    id: String,
    action: Action,
    text: String,
}

impl Running {
    fn keep(mut self, key: &str, aside: &mut Aside) {
        let start = self.text.len().saturating_sub(RUNNING_OUTPUT_LIMIT);
        if start > 0 {
            let line = self.text.as_bytes()[start..]
                .iter()
                .position(|byte| *byte == b'\n');
            self.text
                .drain(..line.map_or(self.text.len(), |end| start + end + 1));
        }
        aside.put(key, serde_json::to_string(&self).unwrap_or_default());
    }

    /// Adds a poll's output. The command was recorded at its start, since it might never have
    /// ended; when it does, the whole run takes that place.
    fn go_on(mut self, ran: Ran, aside: &mut Aside, line: &Line, sink: &mut dyn Sink) {
        self.text += &ran.text;
        if let Some(key) = &ran.still_running {
            return self.keep(key, aside);
        }
        let (id, text) = (format!("{}.end", self.id), &self.text);
        sink.retract(line.record(&id), &self.id);
        sink.action(
            line.record(&id),
            self.action,
            Output {
                text,
                ..ran.output()
            },
        );
    }
}
