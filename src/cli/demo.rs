//! `cb demo`.

use std::process::ExitCode;

use super::{Invocation, continue_};
use crate::agents::codex;
use crate::demo;
use crate::error::{IoContext, Result};

pub fn run(invocation: &Invocation) -> Result<ExitCode> {
    let folder = tempfile::Builder::new()
        .prefix("cb-demo-")
        .tempdir()
        .or_cannot("create", "a temporary folder".as_ref())?;
    let console = invocation.console;
    let sample = Invocation {
        context: demo::set_up(folder.path(), &invocation.context.env)?.into(),
        console,
    };
    console.say(&"In a sample repository, Claude Code has just hit its rate limit.\n$ cb continue --to codex --preview\n".into());
    let exit_code = continue_::Args::of(None, &codex::AGENT)
        .previewed()
        .run(&sample)?;
    console.say(
        &"\nThe sample is deleted again. In your own repository, run `cb continue --to codex`."
            .into(),
    );
    Ok(exit_code)
}
