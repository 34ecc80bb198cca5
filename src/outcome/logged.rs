//! A check whose output went to a file, which a later step may show.

use serde::{Deserialize, Serialize};

use super::pipeline::Pipeline;
use super::{Outcome, Report, report};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Logged {
    pub command: String,
    file: String,
    has_failed: bool,
}

impl Logged {
    /// Opens the line on which a reader names the file that its agent put a command's output in.
    pub const NAMED_BY: &str = "Output is being written to: ";

    /// `seen` is what the check's own output and exit code showed.
    pub fn of(command: &str, output: &str, seen: &Report) -> Option<Self> {
        let named = output.split_once(Self::NAMED_BY);
        let file = match named.and_then(|(_, rest)| rest.split_whitespace().next()) {
            Some(file) => file.trim_end_matches('.').to_owned(),
            None if command.contains(['>', '|']) => Pipeline::parse(command).logs.pop()?,
            None => return None,
        };
        (!file.starts_with("/dev/")).then(|| Self {
            command: command.to_owned(),
            file,
            has_failed: seen.outcome == Outcome::Failed,
        })
    }

    pub fn is_named_in(&self, text: &str) -> bool {
        text.contains(self.file.trim_start_matches("./"))
    }

    /// Reads what a command that shows the file printed. Gives `None` if that tells nothing new.
    pub fn shown_by(&self, reader: &str, output: &str) -> Option<Report> {
        let checks = match self.is_named_in(&self.command) {
            true => self.command.clone(),
            false => format!("{} > {}", self.command, self.file),
        };
        report(&format!("{checks}\n{reader}"), None, output).filter(|report| match report.outcome {
            Outcome::Failed => !report.failures.is_empty(),
            outcome => outcome == Outcome::Passed && !self.has_failed,
        })
    }

    /// The same for an agent's tool that reads the file, and numbers its lines.
    pub fn read_as(&self, numbered: &str) -> Option<Report> {
        let lines = numbered.lines().map(|line| {
            let rest = line
                .trim_start()
                .trim_start_matches(|c: char| c.is_ascii_digit());
            rest.strip_prefix(['\t', '→']).unwrap_or(line)
        });
        // It may have read any part.
        let reader = format!("head -n 0 {}", self.file);
        self.shown_by(&reader, &Vec::from_iter(lines).join("\n"))
    }
}
