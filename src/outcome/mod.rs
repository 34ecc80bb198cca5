//! What a test or build command's output says happened.

mod diagnostics;
mod findings;
mod hidden;
mod identity;
mod invocation;
mod logged;
mod pipeline;
mod runners;
mod scope;
mod tasks;
mod verdict;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use self::findings::Line;
pub use self::hidden::hidden_error;
pub use self::identity::{Checks, View};
pub use self::logged::Logged;
use self::pipeline::Pipeline;
pub use self::pipeline::{PRINTERS, Stash};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Passed,
    Failed,
    Skipped,
    Interrupted,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Check {
    Tests,
    /// A compiler, linter or type checker.
    Build,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    /// The test's name, the place of a build error, or else the tool that failed.
    pub name: String,
    pub message: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    pub check: Check,
    pub outcome: Outcome,
    /// The counts, such as `1 failed, 12 passed`.
    pub summary: String,
    pub failures: Vec<Failure>,
    /// The checks that a script or `make` said it started.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub started: Option<String>,
}

impl Report {
    fn failed_tests(&self) -> Option<usize> {
        let counts = self.summary.trim_start_matches("at least ");
        counts.split_once(" failed")?.0.parse().ok()
    }

    /// Tells whether it explains each failure that it counts.
    fn explains_all(&self) -> bool {
        let explained = self.failures.iter().filter(|it| !it.message.is_empty());
        let is_sure = |count| explained.count() >= count && !self.summary.starts_with("at least ");
        self.failed_tests().is_none_or(is_sure)
    }

    /// Tells a run in which tests ran, from one that could not build or load them.
    pub fn reached_tests(&self) -> bool {
        let is_file = |failure: &Failure| failure.name.ends_with(".py");
        let is_unloaded = !self.failures.is_empty() && self.failures.iter().all(is_file);
        self.failed_tests().is_some() && !is_unloaded
    }

    /// Tells a run that came to its end unseen from one that was stopped.
    pub fn is_unknown(&self) -> bool {
        self.summary.ends_with(verdict::UNKNOWN)
    }
}

/// Reads a command's result. Gives `None` if it ran neither tests nor a build.
pub fn report(command: &str, exit_code: Option<i32>, output: &str) -> Option<Report> {
    let mut pipeline = Pipeline::parse(command);
    if pipeline.runs.is_empty() {
        return None;
    }
    let plain = match output.contains('\x1b') {
        true => Cow::Owned(anstream::adapter::strip_str(output).to_string()),
        false => Cow::Borrowed(output),
    };
    let exit_code = pipeline.echoed_code(command, &plain).or(exit_code);
    let mut lines = Line::split(&plain, pipeline.numbered);
    // Only a task runner labels lines.
    if pipeline
        .runs
        .iter()
        .any(|run| run.invocation.runs_workspace_tasks())
    {
        tasks::untangle(&mut lines);
    }
    verdict::decide(&pipeline, exit_code, &lines)
}
