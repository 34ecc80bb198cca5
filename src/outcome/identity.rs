//! Tells whether two command lines check the same thing.

use std::path::Path;

use super::findings::starts_with_any;
use super::pipeline::{Pipeline, Run, enter};
use super::scope::Scope;
use super::{Check, Outcome, Report};

/// How much of what fails a run shows, from the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum View {
    /// It counts failures that it does not explain, as after `| tail`.
    Cut,
    /// It was told to stop at the first.
    First,
    Usual,
    PastFailingTargets,
    /// It passed, so nothing is hidden.
    Whole,
}

/// What one command line checks, and where.
#[derive(Debug)]
pub struct Checks {
    line: String,
    runs: Vec<Run>,
    /// What its script or `make` started, which is another name for the same checks.
    started: Option<Box<Self>>,
}

impl Checks {
    /// `cwd` is the folder that the agent recorded with the command, and `earlier` with the one before.
    pub fn of(command: &str, cwd: &str, earlier: &str) -> Self {
        let mut runs = Pipeline::parse(command).runs;
        // Scripts beside a known check only prepare for it.
        if runs.iter().any(|run| run.invocation.check.is_some()) {
            runs.retain(|run| run.invocation.check.is_some());
        }
        let cwd = cwd.replace('\\', "/");
        for run in &mut runs {
            let entered = std::mem::replace(&mut run.folder, cwd.clone());
            // An agent whose shell lives on records the folder in which the command ended.
            let mut from_earlier = earlier.replace('\\', "/");
            enter(&mut from_earlier, &entered);
            if !cwd.ends_with(&format!("/{entered}")) && from_earlier != cwd {
                enter(&mut run.folder, &entered);
            }
        }
        let line = format!("{cwd}: {}", command.trim());
        Self {
            line,
            runs,
            started: None,
        }
    }

    /// Keeps the tests alone if it was they that failed, so that only they must pass again.
    pub fn that_led_to(mut self, report: &Report) -> Self {
        // A failure that no tool explains may come from any other part of the script.
        let is_explained = report.outcome != Outcome::Failed
            || !report.summary.contains("exit code") && !report.summary.ends_with("build failed");
        if let (Some(line), [run], true) = (&report.started, &self.runs[..], is_explained) {
            let mut started = Self::of(line, &run.folder, &run.folder);
            for inner in &mut started.runs {
                inner.variables.extend_from_slice(&run.variables);
            }
            self.started = Some(Box::new(started.without_builds(report)));
        }
        self.without_builds(report)
    }

    fn without_builds(mut self, report: &Report) -> Self {
        let is_test = |run: &Run| run.invocation.check == Some(Check::Tests);
        if report.failed_tests().is_some() && self.runs.iter().any(is_test) {
            self.runs.retain(is_test);
        }
        self
    }

    /// Returns a text that is the same for every rerun, however that was typed.
    pub fn identity(&self) -> String {
        if self.runs.is_empty() {
            return self.line.clone();
        }
        let runs: Vec<_> = self.scopes().map(|scope| scope.render()).collect();
        runs.join("; ")
    }

    /// Tells whether these check everything that `earlier` did, as a whole suite does for one test.
    pub fn covers(&self, earlier: &Self) -> bool {
        let wide: Vec<_> = self.spellings().flat_map(Self::scopes).collect();
        let is_covered = |scope: Scope| wide.iter().any(|wide| wide.covers(&scope));
        let is_whole =
            |earlier: &Self| !earlier.runs.is_empty() && earlier.scopes().all(is_covered);
        // Unlike a script's variables, those of a `make` target are not echoed.
        let is_script = earlier
            .runs
            .iter()
            .all(|run| run.invocation.is_package_script());
        let started = earlier.started.as_deref().filter(|_| is_script);
        self.line == earlier.line || is_whole(earlier) || started.is_some_and(is_whole)
    }

    /// Tells whether these run a test that failed in `earlier`, though perhaps not all the others.
    pub fn include(&self, earlier: &Self, test: &str) -> bool {
        // Of several runs, it is not known which had the failure.
        let single = earlier.spellings().take_while(|it| it.runs.len() == 1);
        single.flat_map(Self::scopes).any(|narrow| {
            let mut all = self.spellings().flat_map(Self::scopes);
            all.any(|wide| wide.covers(&narrow) || wide.runs_alike(&narrow) && wide.picks(test))
        })
    }

    /// Ranks how many of the failures a failed run of these shows.
    pub fn view(&self, report: &Report) -> View {
        let has = |options: &[&str]| {
            let mut words = self.runs.iter().flat_map(|run| &run.invocation.arguments);
            words.any(|word| starts_with_any(word, options))
        };
        match () {
            () if !report.explains_all() => View::Cut,
            () if has(&[
                "-x",
                "--exitfirst",
                "--maxfail",
                "--bail",
                "--failfast",
                "-failfast",
            ]) =>
            {
                View::First
            }
            () if has(&["--no-fail-fast"]) => View::PastFailingTargets,
            () => View::Usual,
        }
    }

    /// Tells whether they ran in folders of which neither holds the other.
    pub fn are_apart(&self, other: &Self) -> bool {
        let holds = |outer: &Run, inner: &Run| Path::new(&inner.folder).starts_with(&outer.folder);
        let meets = |run: &Run| other.runs.iter().any(|it| holds(run, it) || holds(it, run));
        !self.runs.iter().any(meets)
    }

    /// Tells whether they run only the files that they name, so that [`Checks::include`] is sure.
    pub fn name_their_files(&self) -> bool {
        self.scopes()
            .all(|scope| scope.takes_files() && !scope.operands.is_empty())
    }

    fn spellings(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(self.started.as_deref())
    }

    /// Tells whether they ran on the code as it was before the work, to compare with that.
    pub fn are_baseline(&self) -> bool {
        !self.runs.is_empty() && self.runs.iter().all(|run| run.is_stashed)
    }

    fn scopes(&self) -> impl Iterator<Item = Scope<'_>> {
        self.runs.iter().map(Scope::of)
    }
}
