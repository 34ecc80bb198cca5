//! Confirms a route from the agent's own `--help`, so that a new version needs no change here.

use std::process::Command;
use std::time::Duration;

use super::{Program, Route};
use crate::error::IoContext;
use crate::fs::{self, Audience};
use crate::process::{self, Ending, Limits};

const LIMITS: Limits = Limits {
    time: Duration::from_secs(30),
    bytes: 1 << 20,
};

impl Program<'_> {
    /// Checks that the help of `subcommand` names every one of `words`.
    ///
    /// An agent can take seconds to print its help, so that is kept until the program changes.
    /// A refusal never rests on kept help, since a version manager's shim outlives an upgrade.
    pub(in crate::agents) fn confirm(&self, subcommand: &[&str], words: &[&str]) -> Route {
        let Some(first) = words.first() else {
            return Ok(());
        };
        let agent = self.request.agent.name;
        let line = [&[agent], subcommand, &["--help"]].concat().join(" ");
        let metadata = self
            .executable
            .metadata()
            .or_cannot("open", &self.executable)?;
        let heading = format!("{} {}\n", fs::stamp(&metadata), self.executable.display());
        let name = [&[agent], subcommand].concat().join("-");
        let kept = self.request.context.data_dir()?.join("help").join(name);
        let known = fs::read_text(&kept, 2 * LIMITS.bytes as u64).unwrap_or_default();
        if known
            .strip_prefix(&heading)
            .is_some_and(|help| missing(help, words).is_none())
        {
            return Ok(());
        }

        let mut command = self.command();
        command.args(subcommand).arg("--help");
        let help = answer_of(command, &line)
            .map_err(|problem| format!("{problem}, so `{first}` cannot be confirmed"))?;
        fs::write_atomic(&kept, (heading + &help).as_bytes(), Audience::Owner)?;
        match missing(&help, words) {
            Some(word) => Err(format!("`{line}` does not list `{word}`").into()),
            None => Ok(()),
        }
    }
}

/// Runs a command that only describes its program, and returns what it printed as plain text.
/// `line` names it in the error.
pub fn answer_of(command: Command, line: &str) -> Result<String, String> {
    let printed = process::capture(command, LIMITS)
        .map_err(|error| format!("`{line}` could not be run: {error}"))?;
    if matches!(printed.ending, Ending::TimedOut) {
        let seconds = LIMITS.time.as_secs();
        return Err(format!("`{line}` gave no answer in {seconds} seconds"));
    }
    if !printed.succeeded() {
        let complaint = String::from_utf8_lossy_owned(printed.stderr);
        let first = complaint.lines().find(|text| !text.trim().is_empty());
        let why = first.map_or_default(|text| format!(": {}", text.trim()));
        return Err(format!("`{line}` failed{why}"));
    }
    // OpenCode prints its help to stderr.
    let text = [printed.stdout, printed.stderr].concat();
    Ok(anstream::adapter::strip_str(&String::from_utf8_lossy(&text)).to_string())
}

/// Returns the first of `words` that an agent's help does not list.
pub fn missing<'a>(help: &str, words: &[&'a str]) -> Option<&'a str> {
    let listed = help.split(|character: char| !character.is_alphanumeric() && character != '-');
    words
        .iter()
        .copied()
        .find(|word| !listed.clone().any(|found| found == *word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_longer_option_does_not_confirm_a_shorter_one() {
        let help = "  -i, --prompt-interactive=<text>\n  --resume[=id]";
        assert_eq!(missing(help, &["--prompt-interactive", "--resume"]), None);
        assert_eq!(missing(help, &["--resume", "--prompt"]), Some("--prompt"));
    }
}
