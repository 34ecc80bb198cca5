//! `cb mcp`.

use std::process::ExitCode;

use super::Invocation;
use crate::error::Result;

#[derive(Debug, clap::Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self, _invocation: &Invocation) -> Result<ExitCode> {
        match self {}
    }
}
