//! The command line. Each command has a file that parses its arguments, calls a feature and prints.

mod brief;
mod cache;
mod checkpoint;
mod config;
pub mod console;
mod continue_;
mod demo;
mod diff;
mod export;
mod forget;
mod global;
mod import;
mod mcp;
mod note;
mod pick;
mod reference;
mod repo;
mod run;
mod search;
mod sessions;
mod setup;
mod show;
pub mod table;
mod timeline;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use self::console::Console;
use self::global::Global;
use crate::context::Context;
use crate::env::Env;
use crate::error::Result;
use crate::safe;

/// The shared memory of your coding agents. With no command, pick a session to continue.
#[derive(Debug, Parser)]
#[command(name = "cb", version)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    global: Global,
}

#[derive(Debug, Subcommand)]
#[command(defer = true)]
enum Command {
    #[command(flatten)]
    InProject(ProjectCommand),
    /// Show and change settings
    #[command(subcommand)]
    Config(config::Command),
    #[command(flatten)]
    Setup(setup::Command),
    #[command(flatten)]
    Reference(reference::Command),
}

/// The commands that cannot run unless the settings load.
#[derive(Debug, Subcommand)]
#[command(defer = true)]
enum ProjectCommand {
    /// Carry a session on in another agent
    Continue(continue_::Args),
    /// Start an agent in a new session, and record what it changes
    Run(run::Args),
    /// Show a real handoff, made from a built-in sample
    Demo,
    /// Say where work stands, and what bears on a task
    Brief(brief::Args),
    /// List sessions, newest first
    Sessions(sessions::Args),
    /// Show a session, or some of its events in full
    Show(show::Args),
    /// List every event of a session
    Timeline(timeline::Args),
    /// Print the last diff that was captured in a session
    Diff(diff::Args),
    /// Record the worktree's state, and where the work stands, in the latest session
    Checkpoint(checkpoint::Args),
    /// Bring a session in, from an agent or from a JSON export
    Import(import::Args),
    /// Write a session out as Markdown, JSON or a web page
    Export(export::Args),
    /// Erase sessions from cb
    Forget(forget::Args),
    #[command(flatten)]
    Search(search::Command),
    #[command(flatten)]
    Note(note::Command),
    #[command(flatten)]
    Repo(repo::Command),
    #[command(flatten)]
    Cache(cache::Command),
    #[command(flatten)]
    Mcp(mcp::Command),
}

/// What a command runs with.
pub struct Invocation {
    pub context: std::sync::Arc<Context>,
    pub console: Console,
}

impl Invocation {
    /// Under `--verbose`, says which project, data folder and settings the command works with.
    fn show_setting(&self) {
        if !self.console.verbose {
            return;
        }
        let (context, redactor) = (&self.context, self.context.redactor());
        self.console.say(&safe!(
            "project: {}",
            redactor.path(&context.project.worktree)
        ));
        if let Ok(folder) = context.settings.data_dir() {
            self.console.say(&safe!("data: {}", redactor.path(folder)));
        }
        for (key, origin) in &context.settings.origins {
            self.console.say(&safe!(
                "{} is set by {}",
                redactor.text(key),
                redactor.text(&origin.to_string())
            ));
        }
    }

    /// Shows the warnings gathered so far. The rest are shown when the command ends.
    pub fn show_warnings(&self) {
        self.console.show_warnings(&self.context);
    }
}

pub fn main() -> ExitCode {
    let Cli { command, global } = Cli::parse();

    let env = Env::of_this_process();
    let console = global.console(env.as_ref().ok().and_then(|env| env.var("RUST_LOG")));
    let result = match command {
        Some(Command::Config(command)) => global
            .apply(env)
            .and_then(|(env, overrides)| command.run(env, &overrides, &console)),
        Some(Command::InProject(command)) => invoke(global.context(env), console, |invocation| {
            dispatch(command, invocation)
        }),
        Some(Command::Setup(command)) => command.run(&global, env, console),
        Some(Command::Reference(command)) => command.run(console),
        None => invoke(global.context(env), console, pick::run),
    };
    result.unwrap_or_else(|error| {
        if error.exit_code != 0 {
            console.fail(&error);
        }
        error.exit_code.into()
    })
}

fn invoke(
    context: Result<Context>,
    console: Console,
    run: impl FnOnce(&Invocation) -> Result<ExitCode>,
) -> Result<ExitCode> {
    let invocation = Invocation {
        context: context?.into(),
        console,
    };
    invocation.show_setting();
    let result = run(&invocation);
    invocation.show_warnings();
    result
}

fn dispatch(command: ProjectCommand, invocation: &Invocation) -> Result<ExitCode> {
    use ProjectCommand as Command;
    match command {
        Command::Continue(args) => args.run(invocation),
        Command::Run(args) => args.run(invocation),
        Command::Demo => demo::run(invocation),
        Command::Brief(args) => args.run(invocation),
        Command::Sessions(args) => args.run(invocation),
        Command::Show(args) => args.run(invocation),
        Command::Timeline(args) => args.run(invocation),
        Command::Diff(args) => args.run(invocation),
        Command::Checkpoint(args) => args.run(invocation),
        Command::Import(args) => args.run(invocation),
        Command::Export(args) => args.run(invocation),
        Command::Forget(args) => args.run(invocation),

        Command::Search(command) => command.run(invocation),
        Command::Note(command) => command.run(invocation),
        Command::Repo(command) => command.run(invocation),
        Command::Cache(command) => command.run(invocation),
        Command::Mcp(command) => command.run(invocation),
    }
}
