//! What users download, and the checks that it works away from the checkout.

mod archive;
mod install;
mod mcpb;
mod notices;
mod release;

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::workspace::{self, Binary, isolated, output_of};

#[derive(clap::Subcommand)]
pub enum Task {
    /// Build and check this system's MCPB bundle, in target/dist
    Mcpb(mcpb::Args),
    /// Build and check this system's release archive, in target/dist
    Archive(Binary),
    /// Install the last commit from a git URL and from its crate archive, and run each
    InstallCheck(install::Args),
}

pub fn run(task: Task) -> Result<()> {
    match task {
        Task::Mcpb(args) => mcpb::run(&args),
        Task::Archive(binary) => archive::run(&binary),
        Task::InstallCheck(args) => install::run(&args),
    }
}

fn cargo() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(workspace::root());
    cargo
}

/// Prepares a command as a new user would run it on any system, with this machine's git and Node.
fn as_new_user(program: impl AsRef<OsStr>, home: &Path) -> Command {
    let mut command = isolated(program, home);
    for name in ["USERPROFILE", "APPDATA", "TEMP"] {
        command.env(name, home);
    }
    for name in ["PATH", "PATHEXT", "SYSTEMROOT"] {
        command.envs(std::env::var_os(name).map(|value| (name, value)));
    }
    command
}

/// Checks that a `cb` makes a handoff with nothing but itself and git.
fn check_demo(cb: &Path) -> Result<()> {
    let home = tempfile::tempdir()?;
    let handoff = output_of(as_new_user(cb, home.path()).arg("demo"))?;
    ensure!(
        handoff.contains("test_dates_are_in_utc"),
        "the demo's handoff lacks the failing test:\n{handoff}"
    );
    Ok(())
}
