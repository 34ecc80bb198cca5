//! The commands that tie cb to agents. They run before the settings are loaded, which may fail.

mod doctor;
mod hook;
mod integrate;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::console::Console;
use super::global::Global;
use crate::config::Overrides;
use crate::context::Context;
use crate::env::Env;
use crate::error::{Error, IoContext, Result};
use crate::integrate::Setup;
use crate::mcp::Offer;
use crate::{platform, process};

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Register cb's server, hooks and skills with your agents
    Integrate(integrate::Args),
    /// Check the agents, their histories, the integrations, the store and the settings
    Doctor,
    /// Answer an agent's hook; `cb integrate` sets these up
    Hook(hook::Args),
}

impl Command {
    pub fn run(self, global: &Global, env: Result<Env>, console: Console) -> Result<ExitCode> {
        match self {
            Self::Integrate(args) => {
                let (env, overrides) = global.apply(env)?;
                args.run(env, &overrides, console)
            }
            Self::Doctor => {
                let (env, overrides) = global.apply(env)?;
                doctor::run(env, &overrides, console)
            }
            Self::Hook(args) => Ok(args.run(global.apply(env), console)),
        }
    }
}

fn setup<'a>(context: &'a Context, overrides: &Overrides, offer: &Offer) -> Result<Setup<'a>> {
    let mut options = Vec::new();
    for (option, path) in passed_on(overrides) {
        options.extend([option.into(), as_text(path)?]);
    }
    Ok(Setup {
        context,
        program: as_text(&this_program(&context.env)?)?,
        options,
        has_skills: offer.has_toolset("repos"),
        has_subagent_hook: offer.has_toolset("exec"),
    })
}

/// Lists the options that another cb needs, to work with the same data and settings.
fn passed_on(overrides: &Overrides) -> impl Iterator<Item = (&'static str, &Path)> {
    let options = [
        ("--data-dir", &overrides.data_dir),
        ("--config", &overrides.config_file),
    ];
    options
        .into_iter()
        .filter_map(|(option, path)| Some((option, path.as_deref()?)))
}

/// Prefers a link on `PATH`, which outlives the versioned folder that a package manager points it to.
fn this_program(env: &Env) -> Result<PathBuf> {
    let running = std::env::current_exe().or_cannot("find", "cb itself".as_ref())?;
    let linked = process::find(env, "cb")
        .filter(|found| same_file::is_same_file(found, &running).unwrap_or(false));
    Ok(linked.unwrap_or(running))
}

fn as_text(path: &Path) -> Result<String> {
    let text = dunce::simplified(path).to_str().ok_or_else(|| {
        Error::new(
            format!(
                "{} is not Unicode, so no settings file can name it",
                path.display()
            ),
            "move it to another path",
        )
    })?;
    // Every Windows shell takes forward slashes, and Git Bash takes no others.
    Ok(if platform::IS_WINDOWS {
        text.replace('\\', "/")
    } else {
        text.into()
    })
}
