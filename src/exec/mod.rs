//! Runs code and fetches pages, and keeps what is bulky in the index and out of the answer.
//!
//! This is no sandbox: code runs with all the user's rights. Deny rules and excluded paths are
//! checked against what the code says it does.

mod batch;
mod child;
mod deny;
mod fetch;
mod guard;
mod indexed;
mod language;
mod literals;
mod reply;
pub mod routing;
mod screen;
mod source;

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

pub use self::batch::{Batch, Step};
use self::child::{Allowance, Child};
pub use self::deny::{DenyRules, ReadGate};
pub use self::fetch::fetch_and_index;
use self::guard::Guard;
pub use self::language::Language;
pub use self::reply::Report;
use self::screen::Screen;
use crate::context::Context;
use crate::error::Result;
use crate::find::Finder;
use crate::parallel::locked;
use crate::process::Ending;

/// Tells a running program's watcher that nobody waits for it any more.
pub type Cancelled<'a> = &'a dyn Fn() -> bool;

/// One server's state. Dropping it ends the programs that were left in the background.
#[derive(Default)]
pub struct Executor {
    finder: Finder,
    background: Mutex<Vec<Child>>,
}

pub struct Execution<'a> {
    pub language: Language,
    pub code: &'a str,
    pub timeout: Duration,
    /// Whether the program outlives the call.
    pub background: bool,
    /// What the caller wants to know from long output.
    pub intent: Option<&'a str>,
    /// A file whose text the code is given, relative to the project's root.
    pub path: Option<&'a str>,
}

impl Executor {
    pub fn execute(
        &self,
        context: &Context,
        asked: &Execution<'_>,
        cancelled: Cancelled<'_>,
    ) -> Result<Report> {
        let root = project_root(context);
        let guard = Guard::new(context, &root)?;
        let commands = guard.check_code(asked.language, asked.code)?;
        let file = asked.path.map(|path| guard.read(path)).transpose()?;

        let mut allowance = Allowance::new(asked.timeout, cancelled);
        let program = language::Program {
            language: asked.language,
            code: asked.code,
            file: file.as_ref(),
        };
        let (child, captured) = child::run(&context.env, &root, &program, false, &mut allowance)?;
        let is_left = asked.background && captured.ending != Ending::TooMuchOutput && !cancelled();
        if is_left {
            let mut background = locked(&self.background);
            background.push(child.muted());
        } else {
            drop(child);
        }

        let mut screen = Screen::new(context, &root, &guard.exclusions, asked.code);
        let streams =
            [captured.stdout, captured.stderr].map(|bytes| screen.admit(&commands, bytes));
        let redactor = screen.redactor();
        let [stdout, stderr] = streams.map(|text| redactor.text(&text));
        let finished = reply::Finished {
            stdout,
            stderr,
            ending: captured.ending,
        };
        Ok(finished.report(context, &self.finder, asked))
    }
}

/// Where shell code runs, and what paths and Claude Code's settings are relative to.
fn project_root(context: &Context) -> PathBuf {
    let given = context.env.path_var("CLAUDE_PROJECT_DIR");
    given.unwrap_or_else(|| context.env.cwd().to_owned())
}
