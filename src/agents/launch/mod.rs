//! How an agent is started: plainly, with a handoff, or to resume one of its own sessions.
//!
//! A handoff never travels in the arguments or the environment, where other users could read it and
//! the system limits its size. No route changes the agent's settings or widens its permissions.

mod files;
mod help;
mod mentions;

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempPath;

pub use self::help::{answer_of, missing};
pub(super) use self::mentions::{add_backslashes, escape_mentions};
use super::Agent;
use crate::context::Context;
use crate::error::{Error, IoContext, Result};
use crate::process::{self, foreground};
use crate::redact::Redacted;

/// Codex refuses a longer message, and no agent's model has room for much more.
const HANDOFF_LIMIT: usize = 1 << 20;

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub context: &'a Context,
    pub agent: &'static Agent,
    /// Where the agent starts. For a resume, the folder in which that session ran.
    pub cwd: &'a Path,
    /// Use the agent's own unattended mode instead of its terminal UI.
    pub headless: bool,
    /// The user's own arguments for the agent.
    pub arguments: &'a [OsString],
    /// The agent's id of the session to go on with.
    pub resume: Option<&'a str>,
    pub briefing: Option<Briefing<'a>>,
}

#[derive(Clone, Copy)]
pub struct Briefing<'a> {
    pub handoff: &'a Redacted,
    /// Starts the first turn on routes where the handoff is not itself the message.
    pub prompt: &'a Redacted,
}

pub enum Prepared {
    Ready(Box<Launch>),
    /// Why the request cannot be met. After a resume, a fresh start may still work.
    Unconfirmed(String),
}

/// Finds the program that the settings name for an agent.
pub fn executable(context: &Context, agent: &Agent) -> Option<PathBuf> {
    process::find(&context.env, program_name(context, agent))
}

fn program_name(context: &Context, agent: &Agent) -> PathBuf {
    let settings = context.config().agents.get(agent.name);
    let configured = settings.and_then(|settings| settings.executable.clone());
    configured.unwrap_or_else(|| agent.name.into())
}

/// Chooses a route and makes everything ready for it. Codex may be handed the text already here.
pub fn prepare(request: &Request<'_>) -> Result<Prepared> {
    match plan(request) {
        Ok(launch) => Ok(Prepared::Ready(Box::new(launch))),
        Err(Obstacle::Unconfirmed(reason)) => Ok(Prepared::Unconfirmed(reason)),
        Err(Obstacle::Failed(error)) => Err(error),
    }
}

fn plan(request: &Request<'_>) -> Route<Launch> {
    let Request { context, agent, .. } = *request;
    let title = agent.title;
    let launcher = agent
        .launcher
        .ok_or_else(|| format!("cb reads {title}'s history, but cannot start it"))?;
    let executable = executable(context, agent).ok_or_else(|| {
        let name = program_name(context, agent);
        format!(
            "{title} is not installed: `{}` was not found",
            name.display()
        )
    })?;
    if request
        .briefing
        .is_some_and(|briefing| briefing.handoff.len() > HANDOFF_LIMIT)
    {
        return Err("the handoff is over 1 MiB, the most that cb sends to an agent".into());
    }
    if let Some(id) = request.resume {
        let sources = agent.reader.discover(context, &mut |_| true);
        if id.starts_with('-')
            || !sources
                .iter()
                .any(|source| launcher.is_source_of(source, id))
        {
            return Err(format!("{title} no longer has its session {id}").into());
        }
    }

    let program = Program {
        request,
        executable,
    };
    let mut launch = Launch {
        command: program.command(),
        native_id: request.resume.map(str::to_owned),
        files: Vec::new(),
    };
    launch.command.stdin(foreground::input(request.headless));
    launcher.plan(&program, &mut launch)?;
    Ok(launch)
}

/// An agent that is ready to start. Its private files go when it is run or dropped.
pub struct Launch {
    pub(super) command: Command,
    pub(super) native_id: Option<String>,
    files: Vec<TempPath>,
}

impl Launch {
    /// Returns the agent's id of the session, where it is known before the start.
    pub fn native_id(&self) -> Option<&str> {
        self.native_id.as_deref()
    }

    /// Sends what the agent prints to stderr, so that stdout holds cb's result alone.
    pub fn divert_output(&mut self) {
        self.command.stdout(Stdio::from(io::stderr()));
    }

    /// Runs the agent to its end, and returns its exit code as a shell would report it.
    pub fn run(mut self) -> Result<i32> {
        foreground::run(&mut self.command).or_cannot("run", self.command.get_program().as_ref())
    }

    pub(super) fn args(&mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) {
        self.command.args(arguments);
    }
}

/// Knows one agent's command line.
pub trait Launcher: Sync {
    /// Gives `launch` its arguments, the user's among them, and its input.
    fn plan(&self, program: &Program<'_>, launch: &mut Launch) -> Route;

    /// Tells whether a source that the agent's reader found is the session with this id.
    fn is_source_of(&self, source: &super::Source, id: &str) -> bool {
        source.id == id
    }
}

pub type Route<T = ()> = Result<T, Obstacle>;

pub enum Obstacle {
    Unconfirmed(String),
    Failed(Error),
}

impl From<String> for Obstacle {
    fn from(reason: String) -> Self {
        Self::Unconfirmed(reason)
    }
}

impl From<&str> for Obstacle {
    fn from(reason: &str) -> Self {
        Self::Unconfirmed(reason.to_owned())
    }
}

impl From<Error> for Obstacle {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// The installed agent, and what is asked of it.
pub struct Program<'a> {
    pub(super) request: &'a Request<'a>,
    executable: PathBuf,
}

impl Program<'_> {
    pub(super) fn command(&self) -> Command {
        let mut command = process::command(&self.request.context.env, &self.executable);
        // OpenCode believes this variable over its real working directory.
        command
            .current_dir(self.request.cwd)
            .env("PWD", self.request.cwd);
        command
    }

    /// Tells whether the user gave one of these options, alone or as `--option=value`.
    pub(super) fn user_gave(&self, options: &[&str]) -> bool {
        let arguments = self
            .request
            .arguments
            .iter()
            .filter_map(|argument| argument.to_str());
        let mut names = arguments.filter_map(|argument| argument.split('=').next());
        names.any(|name| options.contains(&name))
    }

    /// Names the session with `--resume`, or a new one with `--session-id`, unless the user's
    /// own arguments hold one of the `choosers`.
    pub(super) fn choose_session(&self, launch: &mut Launch, choosers: &[&str]) -> Route {
        if let Some(id) = self.request.resume {
            self.leave_choice_to_user(choosers)?;
            self.confirm(&[], &["--resume"])?;
            launch.args(["--resume", id]);
        } else if !self.user_gave(choosers) && self.confirm(&[], &["--session-id"]).is_ok() {
            let id = uuid::Uuid::new_v4().to_string();
            launch.args(["--session-id", &id]);
            launch.native_id = Some(id);
        }
        Ok(())
    }

    /// Stops a resume if the user's own arguments choose a session.
    pub(super) fn leave_choice_to_user(&self, choosers: &[&str]) -> Route {
        if self.user_gave(choosers) {
            return Err("the arguments after `--` choose a session".into());
        }
        Ok(())
    }
}
