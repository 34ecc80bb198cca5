//! What a test or build command's output says happened.

use serde::{Deserialize, Serialize};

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
    /// The test's name, or the place of a build error.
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
}

/// Reads a command's result. Gives `None` if it ran neither tests nor a build.
pub fn report(_command: &str, _exit_code: Option<i32>, _output: &str) -> Option<Report> {
    None
}

/// Returns the part of a command line that says what was checked, so that reruns compare equal.
pub fn identity(command: &str) -> String {
    command.to_owned()
}
