//! What each test or build command last showed, and the errors that nothing has cleared.

use std::collections::BTreeMap;

use super::At;
use super::run::Run;
use super::troubles::{Trouble, Troubles};
use crate::event::{Event, FileChange, Payload};
use crate::outcome::{Checks, Outcome, Stash, View};
use crate::shell;

const RUNS_LIMIT: usize = 60;

#[derive(Debug, Default)]
pub struct Evidence {
    /// By what was checked, and how much the run showed.
    runs: BTreeMap<(String, Option<View>), Run>,
    troubles: Troubles,
    /// Each `git stash` that was not popped.
    pub stashes: Vec<At>,
    /// The runs since `git stash`. They count unless the work comes back before anything is edited.
    under_stash: Option<Vec<Run>>,
    /// The folders of the last command, and of the one before.
    cwd: String,
    earlier_cwd: String,
}

impl Evidence {
    pub(super) fn take_place(&mut self, event: &Event) {
        if let Payload::Command { cwd: Some(cwd), .. } = &event.payload {
            std::mem::swap(&mut self.cwd, &mut self.earlier_cwd);
            self.cwd.clone_from(cwd);
        }
    }

    fn follow_stash(&mut self, at: At, payload: &Payload) {
        match payload {
            Payload::Command { command, .. } => match Stash::last_in(command) {
                Some(Stash::Aside) => {
                    self.stashes.push(at);
                    self.under_stash.get_or_insert_default();
                }
                Some(Stash::Back) => {
                    self.stashes.pop();
                    self.under_stash = None;
                }
                None => {}
            },
            Payload::File { change, .. } if *change != FileChange::Read => self.leave_stash(),
            _ => {}
        }
    }

    /// Counts the runs since `git stash` after all, because the work went on from there.
    pub(super) fn leave_stash(&mut self) {
        for run in self.under_stash.take().into_iter().flatten() {
            self.add(run);
        }
    }

    fn add(&mut self, run: Run) {
        let key = (run.checks.identity(), run.view());
        if self
            .runs
            .get(&key)
            .is_none_or(|earlier| earlier.at < run.at)
        {
            self.runs.insert(key, run);
        }
    }

    pub(super) fn take(&mut self, at: At, event: &Event) {
        self.take_place(event);
        self.follow_stash(at, &event.payload);
        self.troubles.take(at, event);
        if let Payload::TestRun { command, report } = &event.payload {
            let run = Run {
                at,
                command: command.clone(),
                report: report.clone(),
                cwd: self.cwd.clone(),
                checks: Checks::of(command, &self.cwd, &self.earlier_cwd).that_led_to(report),
            };
            match &mut self.under_stash {
                _ if run.checks.are_baseline() => {}
                Some(held) if held.len() < RUNS_LIMIT => held.push(run),
                _ => self.add(run),
            }
        }
    }

    /// Drops what came of running a file that was deleted afterwards, such as a scratch test.
    pub(super) fn forget_runs_of(&mut self, path: &str, deleted: At) {
        let is_moot = |line: &str, at: At| {
            let words = || {
                shell::split(line)
                    .into_iter()
                    .filter(|command| !matches!(command.program(), "rm" | "mv"))
                    .flat_map(|command| command.words)
            };
            // A line's run is the event after the line, which may also delete.
            (at < deleted || at.number == deleted.number + 1)
                && line.contains(path)
                && words()
                    .any(|word| word.trim_start_matches("./").split("::").next() == Some(path))
        };
        self.runs.retain(|_, run| !is_moot(&run.command, run.at));
        self.troubles
            .0
            .retain(|trouble| !is_moot(&trouble.what, trouble.at));
    }

    /// Returns the errors that no later success cleared, newest first.
    pub fn troubles(&self) -> &[Trouble] {
        &self.troubles.0
    }

    /// Returns the runs that no later one has outdated: the failed ones, then the rest, each newest first.
    pub fn runs(&self) -> Vec<&Run> {
        let mut all: Vec<&Run> = self.runs.values().collect();
        all.sort_by_key(|run| std::cmp::Reverse(run.at));
        let (mut failed, mut others): (Vec<&Run>, Vec<&Run>) = Default::default();
        // Runs that are outdated themselves, but showed more than the one that outdated them.
        let mut fuller = Vec::new();
        for run in all {
            let has_failed = run.report.outcome == Outcome::Failed;
            let listed = if has_failed { &failed } else { &others };
            if listed.len() >= RUNS_LIMIT {
                continue;
            }
            let mut later = failed.iter().chain(&others).chain(&fuller);
            match later.find(|later| later.outdates(run)) {
                None => if has_failed { &mut failed } else { &mut others }.push(run),
                Some(later) if later.view() < run.view() && fuller.len() < RUNS_LIMIT => {
                    fuller.push(run)
                }
                Some(_) => {}
            }
        }
        failed.extend(others);
        failed
    }
}
