//! `cb hook`. Whatever happens, it ends soon and with success, and prints a whole answer or none.

mod subagent;

use std::io::{self, BufReader, IsTerminal, Read};
use std::panic::{self, AssertUnwindSafe};
use std::process::{ExitCode, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::agents::{
    self,
    integration::{Client, Hook},
};
use crate::cli::console::Console;
use crate::config::Overrides;
use crate::context::Context;
use crate::env::Env;
use crate::error::{Error, IoContext, Result};
use crate::hooks::{self, Input};
use crate::{fs, platform, process};

const INPUT_LIMIT: u64 = 64 << 20;
const INPUT_PATIENCE: Duration = Duration::from_secs(1);

// Any words are accepted, because agents take a usage error's exit code for a veto.
#[derive(Debug, clap::Args)]
pub struct Args {
    /// start, prompt, end or subagent
    #[arg(
        default_value = "",
        hide_default_value = true,
        allow_hyphen_values = true
    )]
    name: String,
    #[arg(hide = true, allow_hyphen_values = true)]
    unknown: Vec<String>,
    /// The agent that is calling
    #[arg(long, default_value = "claude")]
    agent: String,
    /// Finish a hook that ran out of time, for this session
    #[arg(long, hide = true, allow_hyphen_values = true)]
    finish: Option<String>,
}

impl Args {
    pub fn run(self, surroundings: Result<(Env, Overrides)>, console: Console) -> ExitCode {
        // Gemini CLI shows what a hook writes to stderr in the conversation.
        let console = Console {
            quiet: !console.verbose && !io::stdin().is_terminal(),
            ..console
        };
        let answer = surroundings.and_then(|(env, overrides)| {
            let answer = AssertUnwindSafe(|| self.answer(env, overrides, console));
            panic::catch_unwind(answer).unwrap_or(Ok(None))
        });
        let print = |answer| console.print_raw(format!("{answer}\n").as_bytes());
        if let Err(error) = answer.and_then(|answer| answer.map_or(Ok(()), print)) {
            console.warn(&format!("{error}; {}", error.hint));
        }
        ExitCode::SUCCESS
    }

    fn answer(self, env: Env, overrides: Overrides, console: Console) -> Result<Option<Value>> {
        let name = [&[self.name], &self.unknown[..]].concat().join(" ");
        let hook = Hook::ALL.into_iter().find(|hook| hook.name() == name);
        let hook = hook.ok_or_else(|| {
            Error::new(
                format!("`{name}` is no hook"),
                "name start, prompt, end or subagent",
            )
        })?;
        let client = Client::named(&self.agent)?;
        if let Some(session) = self.finish {
            let context = Context::new(env, &overrides, &agents::names())?;
            return hooks::finish(&context, hook, &Input::of_session(session)).map(|()| None);
        }

        let reading = Deadline::after(INPUT_PATIENCE, console, || Ok(()))?;
        let event = read_event()?;
        drop(reading);
        let input = Input::deserialize(&event).map_err(unreadable)?;
        let env = match &input.cwd {
            Some(cwd) if cwd.is_absolute() && cwd.is_dir() => env.with_cwd(cwd.clone()),
            _ => env,
        };
        let call = (env.clone(), overrides.clone(), input.clone());
        let _working = Deadline::after(input.patience(hook), console, move || match hook {
            Hook::Subagent => Ok(()),
            _ => finish_apart(&call.0, &call.1, hook, &call.2),
        })?;
        let context = Context::new(env, &overrides, &agents::names())?;
        let answer = respond(&context, hook, client, &input, event);
        console.show_warnings(&context);
        answer
    }
}

fn respond(
    context: &Context,
    hook: Hook,
    client: &Client,
    input: &Input,
    event: Value,
) -> Result<Option<Value>> {
    let said = match hook {
        Hook::Start => hooks::start(context, client, input)?,
        Hook::Prompt => hooks::prompt(context, client, input)?,
        Hook::End => return hooks::end(context, input).map(|()| None),
        Hook::Subagent => return subagent::run(context, event),
    };
    let mut triggers = client
        .commands()
        .into_iter()
        .flat_map(|commands| commands.triggers);
    let event = triggers
        .find(|trigger| trigger.hook == hook)
        .map_or("SessionStart", |trigger| trigger.event);
    Ok(said.map(
        |said| json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": said}}),
    ))
}

/// Reads one JSON value, without waiting for the input to end.
fn read_event() -> Result<Value> {
    let reader = BufReader::new(fs::decoded(io::stdin().take(INPUT_LIMIT)));
    Value::deserialize(&mut serde_json::Deserializer::from_reader(reader)).map_err(unreadable)
}

fn unreadable(reason: impl std::fmt::Display) -> Error {
    Error::new(
        format!("cannot read the hook's input: {reason}"),
        "an agent runs this command, and gives it JSON on stdin",
    )
}

/// Ends the process with success unless it is dropped in time. The store is safe against that.
struct Deadline {
    _alive: mpsc::Sender<()>,
}

impl Deadline {
    fn after(
        patience: Duration,
        console: Console,
        last_act: impl FnOnce() -> Result<()> + Send + 'static,
    ) -> Result<Self> {
        let (_alive, dropped) = mpsc::channel();
        let watch = move || {
            if dropped.recv_timeout(patience) == Err(RecvTimeoutError::Timeout) {
                // An answer that is being printed gets out whole, and no other begins.
                let _stdout = io::stdout().lock();
                console.warn(&last_act().map_or_else(
                    |error| error.message,
                    |()| "the hook ran out of time".into(),
                ));
                std::process::exit(0);
            }
        };
        std::thread::Builder::new()
            .spawn(watch)
            .or_cannot("start", "a thread".as_ref())?;
        Ok(Self { _alive })
    }
}

/// Leaves the rest to a process that the agent neither waits for nor ends.
fn finish_apart(env: &Env, overrides: &Overrides, hook: Hook, input: &Input) -> Result<()> {
    let program = super::this_program(env)?;
    let mut command = process::command(env, &program);
    command
        .args(["hook", hook.name(), "--finish", &input.session_id])
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    for (option, path) in super::passed_on(overrides) {
        command.arg(option).arg(path);
    }
    let mut command = command.into();
    platform::in_own_group(&mut command);
    command.spawn().map(drop).or_cannot("run", &program)
}
