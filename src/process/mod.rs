//! Child processes. Every program that cb starts goes through here.

mod capture;
pub mod foreground;

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::{Command, Stdio};

pub use self::capture::{Captured, Ending, Limits, Running, capture, capture_to};
use crate::env::Env;

/// Finds a program on the environment's `PATH`, or checks a path to one.
pub fn find(env: &Env, program: impl AsRef<OsStr>) -> Option<PathBuf> {
    let program = program.as_ref();
    // A relative entry in PATH would run whatever the checkout has under that name.
    let folders = std::env::split_paths(env.var_os("PATH").unwrap_or_default());
    let path = std::env::join_paths(folders.filter(|folder| folder.is_absolute())).ok()?;
    which::which_in(program, Some(path), env.cwd()).ok()
}

/// Prepares a program to run with the given environment and no input.
pub fn command(env: &Env, program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command
        .env_clear()
        .envs(env.vars())
        .current_dir(env.cwd())
        .stdin(Stdio::null());
    command
}
