//! The command line. Each command has a file that parses its arguments, calls a feature and prints.

mod cache;
pub mod console;
mod continue_;
mod demo;
mod mcp;
mod note;
mod repo;
mod run;
mod search;
mod sessions;
mod show;
pub mod table;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};

use self::console::Console;
use crate::agents;
use crate::config::Overrides;
use crate::context::Context;
use crate::env::Env;
use crate::error::{Error, IoContext, Result};

/// The shared memory of your coding agents.
#[derive(Debug, Parser)]
#[command(name = "cb", version)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    global: Global,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Global options")]
struct Global {
    /// Work in this folder's project
    #[arg(long, global = true, value_name = "PATH")]
    project: Option<PathBuf>,
    /// Keep cb's data in this folder
    #[arg(long, global = true, value_name = "PATH")]
    data_dir: Option<PathBuf>,
    /// Read this config file as well
    #[arg(long, global = true, value_name = "PATH")]
    config: Option<PathBuf>,
    /// Trust the project's own settings for this command
    #[arg(long, global = true)]
    trust_project_config: bool,
    /// Print results as JSON
    #[arg(long, global = true)]
    json: bool,
    /// Say more
    #[arg(long, short, global = true)]
    verbose: bool,
    /// Print only results and errors
    #[arg(long, short, global = true)]
    quiet: bool,
    /// Print without colour
    #[arg(long, global = true)]
    no_color: bool,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Carry a session on in another agent
    Continue(continue_::Args),
    /// Start an agent in a new session, and record what it changes
    Run(run::Args),
    /// Show a real handoff, made from a built-in sample
    Demo,
    /// List sessions, newest first
    Sessions(sessions::Args),
    /// Show a session, or some of its events in full
    Show(show::Args),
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
    /// Shows the warnings gathered so far. The rest are shown when the command ends.
    pub fn show_warnings(&self) {
        for warning in self.context.take_warnings() {
            self.console.warn(&warning);
        }
    }
}

pub fn main() -> ExitCode {
    let Cli { command, global } = Cli::parse();
    if global.no_color {
        anstream::ColorChoice::Never.write_global();
    }
    let console = Console {
        json: global.json,
        quiet: global.quiet,
        verbose: global.verbose,
    };
    let result = context(&global).and_then(|context| {
        let invocation = Invocation {
            context: context.into(),
            console,
        };
        let command = command.unwrap_or_else(|| Command::Sessions(sessions::Args::default()));
        let result = dispatch(command, &invocation);
        invocation.show_warnings();
        result
    });
    result.unwrap_or_else(|error| {
        if error.exit_code != 0 {
            console.fail(&error);
        }
        error.exit_code.into()
    })
}

fn dispatch(command: Command, invocation: &Invocation) -> Result<ExitCode> {
    match command {
        Command::Continue(args) => args.run(invocation),
        Command::Run(args) => args.run(invocation),
        Command::Demo => demo::run(invocation),
        Command::Sessions(args) => args.run(invocation),
        Command::Show(args) => args.run(invocation),
        Command::Search(command) => command.run(invocation),
        Command::Note(command) => command.run(invocation),
        Command::Repo(command) => command.run(invocation),
        Command::Cache(command) => command.run(invocation),
        Command::Mcp(command) => command.run(invocation),
    }
}

fn context(global: &Global) -> Result<Context> {
    let mut env = Env::of_this_process()?;
    // Paths on the command line are relative to where it was typed, also under `--project`.
    let absolute = |path: &Option<PathBuf>| path.as_ref().map(|path| env.resolve(path, env.cwd()));
    let overrides = Overrides {
        config_file: absolute(&global.config),
        data_dir: absolute(&global.data_dir),
        trust_project: global.trust_project_config,
    };
    if let Some(folder) = absolute(&global.project) {
        let folder = dunce::canonicalize(&folder).or_cannot("open", &folder)?;
        if !folder.is_dir() {
            let message = format!("{} is not a folder", folder.display());
            return Err(Error::new(message, "give --project the project's folder"));
        }
        env = env.with_cwd(folder);
    }
    Context::new(env, &overrides, &agents::names())
}
