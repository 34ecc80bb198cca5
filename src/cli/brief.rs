//! `cb brief`.

use std::process::ExitCode;

use super::Invocation;
use crate::brief::{self, Reader, Request};
use crate::error::Result;
use crate::find::Finder;
use crate::history::{History, Scope};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// What you are about to do, in plain words
    task: Vec<String>,
    /// The most tokens that the brief may take
    #[arg(long, value_name = "N", default_value_t = brief::DEFAULT_BUDGET)]
    budget: usize,
}

impl Args {
    pub fn run(self, Invocation { context, console }: &Invocation) -> Result<ExitCode> {
        let history = History::open_for(context, Scope::Project)?;
        // An agent that runs this in its shell says who it is.
        let caller = ["CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID"]
            .into_iter()
            .find_map(|name| context.env.var(name));
        let own_session = caller
            .map(|id| history.linked_to(id))
            .transpose()?
            .flatten();
        let request = Request {
            task: Some(&self.task.join(" ")),
            budget: self.budget,
            reader: Reader::Shell,
            own_session,
        };
        let brief = brief::build(context, &history, &Finder::default(), &request)?;
        console.report(&context.redactor(), &brief, || brief.text.clone())?;
        Ok(ExitCode::SUCCESS)
    }
}
