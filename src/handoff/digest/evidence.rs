//! What each test or build command last showed, and the errors that nothing has cleared.

use std::collections::BTreeMap;

use super::At;
use crate::event::{Event, FileChange, Payload};
use crate::outcome::{Check, Checks, Failure, Outcome, PRINTERS, Report, Stash, View};
use crate::shell::{self, Redirect};

const RUNS_LIMIT: usize = 60;
const TROUBLES_LIMIT: usize = 10;
/// For these, failing is an answer: nothing found, or a difference.
const QUESTIONS: [&str; 10] = [
    "diff", "cmp", "test", "[", "which", "command", "type", "pgrep", "ls", "find",
];

#[derive(Debug)]
pub struct Run {
    pub at: At,
    pub command: String,
    pub report: Report,
    pub cwd: String,
    checks: Checks,
}

impl Run {
    /// Returns the failures whose tests none of the `passed` runs has run since.
    pub fn open_failures<'a>(&'a self, passed: &'a [&Self]) -> impl Iterator<Item = &'a Failure> {
        self.report.failures.iter().filter(move |failure| {
            let clears = |later: &&Self| {
                later.passed_tests_after(self) && later.checks.include(&self.checks, &failure.name)
            };
            !passed.iter().any(clears)
        })
    }

    /// Tells whether it names failures, and each has passed since.
    pub fn is_mended(&self, passed: &[&Self]) -> bool {
        !self.report.failures.is_empty() && self.open_failures(passed).next().is_none()
    }

    /// Tells whether this later run passed, with no sign of whether it had the other's tests.
    pub fn may_have_passed_for(&self, earlier: &Self) -> bool {
        self.passed_tests_after(earlier)
            && !self.checks.name_their_files()
            && !self.checks.are_apart(&earlier.checks)
    }

    fn passed_tests_after(&self, earlier: &Self) -> bool {
        self.at > earlier.at
            && self.report.outcome == Outcome::Passed
            && self.report.check == Check::Tests
    }

    /// Gives `None` if it came to no verdict.
    fn view(&self) -> Option<View> {
        match self.report.outcome {
            Outcome::Passed => Some(View::Usual),
            Outcome::Failed => Some(self.checks.view(&self.report)),
            Outcome::Skipped | Outcome::Interrupted => None,
        }
    }

    /// Tells whether this later run leaves nothing for the other to say.
    fn outdates(&self, earlier: &Self) -> bool {
        let shows_as_much = self.report.outcome == Outcome::Passed
            || self.view() >= earlier.view()
            || earlier.report.failures.iter().all(|it| self.repeats(it));
        self.view().is_some() && shows_as_much && self.checks.covers(&earlier.checks)
    }

    /// Tells whether it says all that another run said of a failure.
    pub fn repeats(&self, failure: &Failure) -> bool {
        let says_as_much = |it: &Failure| !it.message.is_empty() || failure.message.is_empty();
        (self.report.failures.iter()).any(|it| it.name == failure.name && says_as_much(it))
    }

    /// Tells whether this later run failed too, but showed less.
    pub fn glimpses(&self, earlier: &Self) -> bool {
        self.at > earlier.at
            && self.report.outcome == Outcome::Failed
            && self.checks.covers(&earlier.checks)
    }
}

/// A command or a tool call that failed.
#[derive(Debug)]
pub struct Trouble {
    pub at: At,
    /// The command, or the call.
    pub what: String,
    pub event: Event,
    /// What is the same in another try of it.
    aim: String,
    /// Whether it was tried again without git's hooks, which may have refused it.
    pub was_bypassed: bool,
}

#[derive(Debug, Default)]
pub struct Evidence {
    /// By what was checked, and how much the run showed.
    runs: BTreeMap<(String, Option<View>), Run>,
    troubles: Vec<Trouble>,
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
        match &event.payload {
            Payload::TestRun { command, report } => {
                self.clear(at, command);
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
            } if !context.starts_with("read ") => self.fail(at, context, event),
            Payload::ToolResult {
                name,
                success: false,
                ..
            } => self.fail(at, name, event),
            Payload::ToolResult { name, .. } => self.clear(at, name),
            Payload::File { change, path, .. }
                if *change != FileChange::Read && !self.troubles.is_empty() =>
            {
                self.clear(at, &format!("edit {path}"))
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
                aim: aim_of(what),
                was_bypassed: false,
            },
        );
        self.troubles.truncate(TROUBLES_LIMIT);
    }

    fn clear(&mut self, at: At, what: &str) {
        if self.troubles.is_empty() {
            return;
        }
        let aim = aim_of(what);
        let skips_hooks = |line: &str| line.contains(" --no-verify");
        self.troubles.retain_mut(|trouble| {
            let is_tried_again = trouble.aim == aim && trouble.at <= at;
            let is_bypass = is_tried_again && skips_hooks(what) && !skips_hooks(&trouble.what);
            trouble.was_bypassed |= is_bypass;
            !is_tried_again || is_bypass
        });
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
            .retain(|trouble| !is_moot(&trouble.what, trouble.at));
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
            let outdates = |later: &&Run| later.outdates(run);
            let has_failed = run.report.outcome == Outcome::Failed;
            let has_room = if has_failed { &failed } else { &others }.len() < RUNS_LIMIT;
            if has_room && !failed.iter().chain(&others).any(outdates) {
                if has_failed { &mut failed } else { &mut others }.push(run);
            }
        }
        failed.extend(others);
        failed
    }
}

/// Leaves out of a command line what varies between tries, such as `| tail` and `--check`.
fn aim_of(line: &str) -> String {
    // These are tried again in other words.
    if let Some(verb) = ["git commit", "git push", "git pull"]
        .into_iter()
        .find(|verb| line.contains(verb))
    {
        return verb.into();
    }
    // What a here-document feeds to a program is all that tells it apart.
    if !line.contains(['|', '>', '-']) || line.contains("<<") {
        return line.into();
    }
    let (mut words, mut is_fed) = (Vec::new(), false);
    for command in shell::split(line) {
        let is_filter = is_fed && PRINTERS.contains(&command.program());
        is_fed = command.piped;
        words.extend(
            command
                .words
                .into_iter()
                .filter(|word| !is_filter && word != "--check"),
        );
    }
    words.join(" ")
}

/// Tells a command that only looks at something.
fn is_question(command: &str) -> bool {
    let edits = |word: &String| word.starts_with("-i");
    let writes =
        |redirect: &Redirect| matches!(redirect, Redirect::Write(path) if path != "/dev/null");
    shell::split(command)
        .last()
        .is_some_and(|last| match last.program() {
            _ if last.redirects.iter().any(writes) => false,
            "sed" if last.arguments().iter().any(edits) => false,
            program => QUESTIONS.contains(&program) || PRINTERS.contains(&program),
        })
}
