//! `cb mcp`.

use std::process::ExitCode;

use super::Invocation;
use crate::error::Result;
use crate::mcp::{self, Offer};
use crate::notes;

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Serve cb's tools to an agent, over MCP on stdin and stdout
    Mcp {
        /// Offer these toolsets: search, history, notes, repos, caches, exec, default or all
        #[arg(long, value_name = "LIST", value_delimiter = ',')]
        tools: Option<Vec<String>>,
        /// Write notes to a temporary store, read them back, and exit
        #[arg(long)]
        self_test: bool,
    },
}

impl Command {
    pub fn run(self, invocation: &Invocation) -> Result<ExitCode> {
        let Self::Mcp { tools, self_test } = self;
        if self_test {
            invocation
                .console
                .print(&notes::self_test(&invocation.context)?)?;
            return Ok(ExitCode::SUCCESS);
        }
        let offer = Offer::choose(&invocation.context, tools.as_deref())?;
        invocation.show_warnings();
        let console = invocation.console;
        let warn = move |warning: &str| console.warn(warning);
        mcp::serve(&invocation.context, offer, warn)?;
        Ok(ExitCode::SUCCESS)
    }
}
