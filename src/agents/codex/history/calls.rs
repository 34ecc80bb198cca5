//! Tool calls and their outputs as the model saw them: all that older rollouts have, and the only
//! place of plans and answers in any.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::line::{Line, early_string, parse};
use super::{script, subagents};
use crate::agents::shapes::{
    Block, answer, between, lines, list, other, patch, record_actions, record_events, set_aside,
    shell, string, take_back, tasks,
};
use crate::agents::{Action, Content, Output, Sink};

/// How much of a running command's output is kept between polls.
const RUNNING_OUTPUT_LIMIT: usize = 64 * 1024;
/// The name under which a call that asks for more of a running command's output is noted.
const POLL: &str = "poll";

pub fn call(line: &Line, has_items: bool, sink: &mut dyn Sink) -> serde_json::Result<()> {
    #[derive(Deserialize)]
    struct Call<'a> {
        name: Option<&'a str>,
        call_id: Option<&'a str>,
        #[serde(alias = "input")]
        arguments: Option<String>,
        #[serde(default)]
        action: Value,
    }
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
        "write_stdin" => Some(poll(&arguments())),
        "wait" if arguments().get("cell_id").is_some() => Some(poll(&arguments())),
        "view_image" | "read_file" => string(&arguments(), &["path", "file_path"])
            .map(|path| Action::Read { path: path.into() }),
        // These are written as messages too, or only pass time.
        "request_user_input_async" | "send_message_to_user_async" | "sleep" => None,
        _ => Some(other(name, &input)),
    };
    if let Some(action) = action {
        sink.call(id, action);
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

pub fn process_key(process: &str) -> String {
    format!("process {process}")
}

fn poll(arguments: &Value) -> Action {
    let key = match &arguments["cell_id"] {
        Value::Null => process_key(&arguments["session_id"].to_string()),
        cell => format!("cell {cell}"),
    };
    other(POLL, key.replace('"', ""))
}

pub fn output(line: &Line, sink: &mut dyn Sink) -> serde_json::Result<()> {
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
    let Some(action) = sink.take_call(id) else {
        return Ok(());
    };
    let parts = match parse::<Reply>(line.payload)?.output {
        Content::Text(text) => vec![text.into_owned()],
        Content::Parts(blocks) => blocks.into_iter().filter_map(Block::into_text).collect(),
    };
    let (record, ran) = (line.record(id), Ran::of(parts));
    let Action::Other { name, input } = &action else {
        let (id, text) = (id.to_owned(), String::new());
        Running { id, action, text }.go_on(ran, true, line, sink);
        return Ok(());
    };
    match name.as_str() {
        POLL => {
            let running = take_back(sink, input).and_then(|json| parse::<Running>(&json).ok());
            if let Some(running) = running {
                running.go_on(ran, false, line, sink);
            }
        }
        "apply_patch" => {
            let is_applied = ran
                .exit_code
                .map_or(ran.text.contains("Success"), |code| code == 0);
            let output = Output {
                text: &ran.text,
                exit_code: None,
                failed: !is_applied,
            };
            record_actions(sink, record, patch(input), output);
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
        _ if subagents::call(name, input, &ran.text, line, sink) => {}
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
    /// Records the command when it starts, since it may never end, and again when it does.
    fn go_on(mut self, mut ran: Ran, is_start: bool, line: &Line, sink: &mut dyn Sink) {
        ran.text.insert_str(0, &self.text);
        if let Some(key) = &ran.still_running {
            let start = ran.text.len().saturating_sub(RUNNING_OUTPUT_LIMIT);
            self.text = ran.text[ran.text.ceil_char_boundary(start)..].to_owned();
            set_aside(sink, key, &serde_json::to_string(&self).unwrap_or_default());
        }
        if is_start || ran.still_running.is_none() {
            sink.action(line.record(&self.id), self.action, ran.output());
        }
    }
}

/// A call's output, freed of the wrappers that Codex's versions have put around it.
#[derive(Default)]
struct Ran {
    text: String,
    exit_code: Option<i32>,
    /// The key under which later polls find the command.
    still_running: Option<String>,
}

impl Ran {
    fn of(parts: Vec<String>) -> Self {
        let mut ran = Self::default();
        let texts = parts.into_iter().map(|part| {
            let unwrapped = ran.unwrap_json(&part);
            unwrapped.unwrap_or_else(|| ran.unwrap_header(part))
        });
        let text = lines(texts.filter(|text| !text.is_empty()));
        Self { text, ..ran }
    }

    fn output(&self) -> Output<'_> {
        const NEVER_RAN: [&str; 5] = [
            "aborted",
            "exec command rejected",
            "exec_command failed",
            "execution error",
            "failed ",
        ];
        let never_ran = || NEVER_RAN.iter().any(|start| self.text.starts_with(start));
        Output {
            text: &self.text,
            exit_code: self.exit_code,
            failed: self.exit_code.map_or_else(never_ran, |code| code != 0),
        }
    }

    /// Of several commands' codes, the first failure stands.
    fn exited(&mut self, code: Option<i32>) {
        self.exit_code = self
            .exit_code
            .filter(|code| *code != 0)
            .or(code)
            .or(self.exit_code);
    }

    fn unwrap_json(&mut self, part: &str) -> Option<String> {
        #[derive(Deserialize)]
        struct Wrapped {
            output: String,
            exit_code: Option<i32>,
            metadata: Option<Metadata>,
            session_id: Option<u64>,
        }
        #[derive(Deserialize)]
        struct Metadata {
            exit_code: Option<i32>,
        }
        let wrapped: Wrapped = part.starts_with('{').then(|| parse(part).ok())??;
        let code = wrapped
            .exit_code
            .or(wrapped.metadata.and_then(|data| data.exit_code));
        self.exited(code);
        if let (None, Some(process)) = (code, wrapped.session_id) {
            self.still_running = Some(process_key(&process.to_string()));
        }
        Some(wrapped.output)
    }

    fn unwrap_header(&mut self, mut part: String) -> String {
        const STARTS: [&str; 6] = [
            "Chunk ID: ",
            "Command: ",
            "Exit code: ",
            "Process ",
            "Script ",
            "Wall time",
        ];
        const END: &str = "\nOutput:\n";
        let has_header = STARTS.iter().any(|start| part.starts_with(start));
        let Some(end) = has_header.then(|| part.find(END)).flatten() else {
            return part;
        };
        for line in part[..end].lines() {
            match line.rsplit_once(' ') {
                Some(("Exit code:" | "Process exited with code", code)) => {
                    self.exited(code.parse().ok());
                }
                Some(("Process running with session ID", process)) => {
                    self.still_running = Some(process_key(process));
                }
                Some(("Script running with cell ID", cell)) => {
                    self.still_running = Some(format!("cell {cell}"));
                }
                _ => {}
            }
        }
        part.drain(..end + END.len());
        part
    }
}
