//! How a program takes cb in: where its settings are, and the shape of cb's entries in them.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{ALL, apps};
use crate::env::Env;
use crate::error::{Error, Result};

/// An agent or an app that `cb integrate` sets up.
pub struct Client {
    pub name: &'static str,
    pub title: &'static str,
    /// Finds the folder of its settings.
    pub folder: fn(&Env) -> Option<PathBuf>,
    pub syntax: Syntax,
    /// What opens a variable in its settings. A path that holds one of these cannot be written there.
    pub variable_marks: &'static [&'static str],
    pub server: Server,
    pub hooks: Hooks,
    /// Whether it reads skills from `skills` in its folder.
    pub has_skills: bool,
    /// What the user must do after a change. `{server}` stands for the server's name.
    pub next_steps: &'static [&'static str],
    /// The ways in which cb hands work to it.
    pub routes: &'static [Route],
}

/// How its JSON files are written. A file that ends in `.toml` is TOML.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Json,
    WithTrailingCommas,
}

pub struct Server {
    /// The files that may list servers, by preference. If none exists, the last is created.
    pub files: fn(&Env) -> Option<Vec<PathBuf>>,
    /// The key of the table of servers.
    pub table: &'static str,
    /// Makes the fields of an entry from the program, its arguments, and the entry that is there.
    pub entry: fn(&str, Vec<String>, &Value) -> Value,
}

/// The entry that most clients take.
pub(super) fn plain_entry(program: &str, arguments: Vec<String>, _: &Value) -> Value {
    json!({"command": program, "args": arguments})
}

pub enum Hooks {
    None,
    Commands(Commands),
    /// A JavaScript file in the client's folder, whose source is given `cb` and `options`.
    Plugin {
        file: &'static str,
        source: &'static str,
    },
}

/// Command lines under `hooks.<event>` in a JSON file.
pub struct Commands {
    pub file: &'static str,
    pub triggers: &'static [Trigger],
    /// On Windows, whether PowerShell runs them. Otherwise a POSIX shell does.
    pub uses_powershell: bool,
    /// The setting in that file, and its value, that turns every hook off.
    pub switch: Option<(&'static [&'static str], bool)>,
    pub approval: Option<Approval>,
    /// What a compaction leaves in the transcript, where no event reports one.
    pub compaction_mark: Option<&'static str>,
    /// Whether `@name` in a start hook's text attaches a file.
    pub expands_mentions: bool,
}

pub struct Trigger {
    pub event: &'static str,
    pub matcher: Option<&'static str>,
    pub hook: Hook,
    /// In the client's own unit.
    pub timeout: u32,
}

/// Hooks that stay off until the user allows them.
pub struct Approval {
    /// The file in the client's folder that records it, and a text that it then holds.
    pub record: (&'static str, &'static str),
    pub step: &'static str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hook {
    Start,
    Prompt,
    End,
    Subagent,
}

impl Hook {
    pub const ALL: [Self; 4] = [Self::Start, Self::Prompt, Self::End, Self::Subagent];

    pub fn name(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Prompt => "prompt",
            Self::End => "end",
            Self::Subagent => "subagent",
        }
    }
}

/// A way to start an agent, which holds if the help of `subcommand` lists all of `words`.
pub struct Route {
    pub name: &'static str,
    pub subcommand: &'static [&'static str],
    pub words: &'static [&'static str],
}

impl Route {
    pub(super) const fn new(name: &'static str, words: &'static [&'static str]) -> Self {
        Self {
            name,
            subcommand: &[],
            words,
        }
    }
}

impl Client {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        ALL.iter()
            .filter_map(|agent| agent.client)
            .chain(&apps::ALL)
    }

    /// Finds a client by its name or its agent's alias, in any case.
    pub fn named(name: &str) -> Result<&'static Self> {
        let own = super::named(name).map_or(name, |agent| agent.name);
        Self::all()
            .find(|client| client.name.eq_ignore_ascii_case(own))
            .ok_or_else(|| {
                let names: Vec<_> = Self::all().map(|client| client.name).collect();
                let hint = format!("use one of: {}", names.join(", "));
                Error::new(format!("cb cannot set up `{name}`"), hint).with_exit_code(2)
            })
    }

    pub fn commands(&self) -> Option<&Commands> {
        match &self.hooks {
            Hooks::Commands(commands) => Some(commands),
            _ => None,
        }
    }
}
