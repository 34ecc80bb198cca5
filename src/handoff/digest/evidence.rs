//! What each test or build command last showed, and the errors that nothing has cleared.

use std::collections::BTreeMap;

use super::At;
use crate::event::{Event, FileChange, Payload};
use crate::outcome::{self, Outcome, Report};
use crate::shell;

const RUNS_LIMIT: usize = 60;
const TROUBLES_LIMIT: usize = 10;
/// For these, failing is an answer: nothing found, or a difference.
const QUESTIONS: [&str; 13] = [
    "grep", "egrep", "rg", "diff", "cmp", "test", "[", "which", "command", "type", "pgrep", "ls",
    "find",
];

#[derive(Debug)]
pub struct Run {
    pub at: At,
    pub command: String,
    pub report: Report,
    cwd: String,
}

impl Run {
    fn is_conclusive(&self) -> bool {
        matches!(self.report.outcome, Outcome::Passed | Outcome::Failed)
    }
}

/// A command or a tool call that failed.
#[derive(Debug)]
pub struct Trouble {
    pub at: At,
    /// The command, or the call.
    pub what: String,
    pub event: Event,
}

#[derive(Debug, Default)]
pub struct Evidence {
    /// By folder, what was checked, and whether the run came to a verdict.
    runs: BTreeMap<(String, String, bool), Run>,
    troubles: Vec<Trouble>,
    /// The folder of the last command.
    cwd: String,
}

impl Evidence {
    pub(super) fn take_place(&mut self, event: &Event) {
        if let Payload::Command { cwd: Some(cwd), .. } = &event.payload {
            self.cwd.clone_from(cwd);
        }
    }

    pub(super) fn take(&mut self, at: At, event: &Event) {
        self.take_place(event);
        match &event.payload {
            Payload::TestRun { command, report } => {
                self.clear(at, command);
                let run = Run {
                    at,
                    command: command.clone(),
                    report: report.clone(),
                    cwd: self.cwd.clone(),
                };
                let key = (
                    run.cwd.clone(),
                    outcome::identity(command),
                    run.is_conclusive(),
                );
                if self.runs.get(&key).is_none_or(|earlier| earlier.at < at) {
                    self.runs.insert(key, run);
                }
            }
            Payload::Command {
                command,
                exit_code: Some(0),
                ..
            } => self.clear(at, command),
            Payload::Command {
                command,
                exit_code: Some(_),
                ..
            } if !is_question(command) => self.fail(at, command, event),
            Payload::Error {
                context,
                resolved: false,
                ..
            } => self.fail(at, context, event),
            Payload::ToolResult {
                name,
                success: false,
                ..
            } => self.fail(at, name, event),
            Payload::ToolResult { name, .. } => self.clear(at, name),
            Payload::File { change, path, .. } if !self.troubles.is_empty() => {
                self.clear(at, &format!("read {path}"));
                if *change != FileChange::Read {
                    self.clear(at, &format!("edit {path}"));
                }
            }
            _ => {}
        }
    }

    fn fail(&mut self, at: At, what: &str, event: &Event) {
        // A subagent's stumbles are its own; its finding says what came of them.
        if event.origin.is_subagent {
            return;
        }
        self.clear(at, what);
        let index = self.troubles.partition_point(|trouble| trouble.at > at);
        self.troubles.insert(
            index,
            Trouble {
                at,
                what: what.into(),
                event: event.clone(),
            },
        );
        self.troubles.truncate(TROUBLES_LIMIT);
    }

    fn clear(&mut self, at: At, what: &str) {
        self.troubles
            .retain(|trouble| trouble.what != what || trouble.at > at);
    }

    /// Returns the errors that no later success cleared, newest first.
    pub fn troubles(&self) -> &[Trouble] {
        &self.troubles
    }

    /// Returns the runs that no later one has outdated: the failed ones, then the rest, each newest first.
    pub fn runs(&self) -> Vec<&Run> {
        let mut all: Vec<&Run> = self.runs.values().collect();
        all.sort_by_key(|run| std::cmp::Reverse(run.at));
        let (mut failed, mut others): (Vec<&Run>, Vec<&Run>) = Default::default();
        for run in all {
            let group = if run.report.outcome == Outcome::Failed {
                failed.len()
            } else {
                others.len()
            };
            let outdates = |later: &&Run| {
                later.is_conclusive()
                    && later.cwd == run.cwd
                    && outcome::covers(&later.command, &run.command)
            };
            if group < RUNS_LIMIT && !failed.iter().chain(&others).any(outdates) {
                if run.report.outcome == Outcome::Failed {
                    &mut failed
                } else {
                    &mut others
                }
                .push(run);
            }
        }
        failed.extend(others);
        failed
    }
}

fn is_question(command: &str) -> bool {
    shell::split(command)
        .last()
        .is_some_and(|last| QUESTIONS.contains(&last.program()))
}
