//! A check that told little because its output went to a file, which the next step may show.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::pipeline::Pipeline;
use super::{Outcome, PRINTERS, Report, report};
use crate::shell::{self, Command};

/// What may stand beside a command that shows the file.
const IDLE: [&str; 3] = ["sleep", "wait", "wc"];

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Logged {
    pub command: String,
    pub folder: String,
    file: String,
    has_failed: bool,
}

impl Logged {
    /// Stands before the file in which an agent says that it put a command's output.
    pub const NAMED_BY: &str = "Output is being written to: ";

    /// `seen` is what the check's own output and exit code showed.
    pub fn of(command: &str, folder: &str, output: &str, seen: &Report) -> Option<Self> {
        let has_failed = seen.outcome == Outcome::Failed;
        let is_told = seen.failed_tests().is_some() && seen.explains_all();
        // A file that is added to holds earlier runs too.
        let is_added_to = command.contains(">>") || command.contains("tee -a");
        if !(has_failed || seen.is_unknown()) || is_told || is_added_to {
            return None;
        }
        let named = output.split_once(Self::NAMED_BY);
        let file = match named.and_then(|(_, rest)| rest.split_whitespace().next()) {
            Some(file) => file.trim_end_matches('.').to_owned(),
            None => Pipeline::parse(command).logs.pop()?,
        };
        Some(Self {
            command: command.to_owned(),
            folder: folder.to_owned(),
            file,
            has_failed,
        })
    }

    pub fn is_in(&self, path: impl AsRef<Path>) -> bool {
        let folder = Path::new(&self.folder);
        folder.join(path) == folder.join(&self.file)
    }

    /// Tells whether a command line prints this file or parts of it, and nothing else.
    pub fn is_shown_by(&self, line: &str) -> bool {
        let commands = shell::split(line);
        let shows_it = |stages: &[Command]| {
            let mut operands = stages[0]
                .arguments()
                .iter()
                .filter(|it| !it.starts_with('-'));
            let patterns = usize::from(!matches!(stages[0].program(), "cat" | "head" | "tail"));
            operands.next_back().is_some_and(|last| self.is_in(last))
                && operands.filter(|it| it.parse::<u32>().is_err()).count() <= patterns
                && stages.iter().all(|it| PRINTERS.contains(&it.program()))
        };
        let pipelines = shell::pipelines(&commands);
        let mut busy = pipelines.filter(|stages| !IDLE.contains(&stages[0].program()));
        busy.next().is_some_and(shows_it) && busy.next().is_none()
    }

    /// Reads what such a line printed. Gives `None` if that tells nothing new.
    pub fn report(&self, line: &str, output: &str) -> Option<Report> {
        let checks = match self.command.contains(&self.file) {
            true => self.command.clone(),
            false => format!("{} > {}", self.command, self.file),
        };
        let shows_the_end = || {
            let mut programs = shell::split(line).into_iter();
            programs
                .all(|it| matches!(it.program(), "cat" | "tail") || IDLE.contains(&it.program()))
        };
        report(&format!("{checks}\n{line}"), None, output).filter(|report| match report.outcome {
            Outcome::Failed => !report.failures.is_empty(),
            outcome => outcome == Outcome::Passed && !self.has_failed && shows_the_end(),
        })
    }

    /// The same for an agent's tool that reads any part of the file, and numbers its lines.
    pub fn report_of_numbered(&self, numbered: &str) -> Option<Report> {
        let lines = numbered.lines().map(|line| {
            let rest = line
                .trim_start()
                .trim_start_matches(|c: char| c.is_ascii_digit());
            rest.strip_prefix(['\t', '→']).unwrap_or(line)
        });
        self.report(
            &format!("head {}", self.file),
            &Vec::from_iter(lines).join("\n"),
        )
    }
}
