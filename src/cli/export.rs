//! `cb export`.

use std::process::ExitCode;

use super::Invocation;
use crate::error::Result;
use crate::export::{self, Format};
use crate::history::{History, Scope};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The session's id, or a unique start of it
    id: String,
    /// [default: markdown, or json under --json]
    #[arg(long, ignore_case = true)]
    format: Option<FormatName>,
    /// Mask secrets and leave out excluded paths. A page is always redacted
    #[arg(long)]
    redacted: bool,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum FormatName {
    #[value(alias = "md")]
    Markdown,
    Json,
    Html,
}

impl Args {
    pub fn run(self, Invocation { context, console }: &Invocation) -> Result<ExitCode> {
        let format = match self.format {
            Some(FormatName::Html) => Format::Html,
            Some(FormatName::Json) => Format::Json,
            None if console.json => Format::Json,
            Some(FormatName::Markdown) | None => Format::Markdown,
        };
        let history = History::open(context)?;
        let log = history.read(&history.find(&self.id, Scope::Everywhere)?)?;
        history.warn_of_gaps(log.session())?;
        console.stream(|output| export::write(&history, &log, format, self.redacted, output))?;
        Ok(ExitCode::SUCCESS)
    }
}
