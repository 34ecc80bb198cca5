//! `cb reference`.

use std::process::ExitCode;

use super::console::Console;
use super::global::Global;
use crate::env::Env;
use crate::error::Result;

#[derive(Debug, clap::Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self, _global: &Global, _env: Result<Env>, _console: Console) -> Result<ExitCode> {
        match self {}
    }
}
