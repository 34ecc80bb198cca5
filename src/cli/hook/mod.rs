//! `cb hook NAME`: what agents run around their own work. A new hook is a file and a line in
//! [`HOOKS`].
//!
//! An agent takes a failing hook as a veto, so whatever goes wrong here, the exit code is 0.

mod subagent;

use std::io::{self, BufReader, IsTerminal, Read};
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;

use serde::Deserialize;
use serde_json::Value;

use super::console::Console;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::fs;

/// Takes what the agent sent, and gives what to answer, if anything. The answer is printed as it
/// is, so a hook masks whatever it adds from histories or files.
type Hook = fn(&Context, Value) -> Result<Option<Value>>;

const HOOKS: &[(&str, Hook)] = &[("subagent", subagent::run)];
const LARGEST_INPUT: u64 = 64 << 20;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The hook to run: subagent
    // Any words are accepted, because a usage error would exit with 2.
    #[arg(value_name = "NAME", allow_hyphen_values = true)]
    words: Vec<String>,
}

impl Args {
    /// Runs the hook. It builds the context itself, because that may fail too.
    pub fn run(self, console: Console, context: impl FnOnce() -> Result<Context>) -> ExitCode {
        let answered = panic::catch_unwind(AssertUnwindSafe(|| self.answer(console, context)));
        if let Ok(Err(error)) = answered {
            console.fail(&error);
        }
        ExitCode::SUCCESS
    }

    fn answer(self, console: Console, context: impl FnOnce() -> Result<Context>) -> Result<()> {
        let name = self.words.join(" ");
        let (_, hook) = HOOKS.iter().find(|(own, _)| *own == name).ok_or_else(|| {
            let names: Vec<_> = HOOKS.iter().map(|(name, _)| *name).collect();
            let hint = format!("choose from {}", names.join(", "));
            Error::new(format!("there is no hook `{name}`"), hint)
        })?;
        let input = input()?;
        let context = context()?;
        let answer = hook(&context, input);
        context
            .take_warnings()
            .iter()
            .for_each(|warning| console.warn(warning));
        answer?.map_or(Ok(()), |answer| {
            console.print_raw(format!("{answer}\n").as_bytes())
        })
    }
}

/// Reads one JSON value, without waiting for the input to end.
fn input() -> Result<Value> {
    let unreadable = |why: String| {
        let hint = "an agent runs this command, and gives it JSON on stdin";
        Error::new(format!("cannot read the hook's input: {why}"), hint)
    };
    if io::stdin().is_terminal() {
        return Err(unreadable("it is a terminal".into()));
    }
    let reader = BufReader::new(fs::decoded(io::stdin().take(LARGEST_INPUT)));
    Value::deserialize(&mut serde_json::Deserializer::from_reader(reader))
        .map_err(|error| unreadable(error.to_string()))
}
