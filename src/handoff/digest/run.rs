//! One run of a check, and what it says of an earlier one.

use super::At;
use crate::outcome::{Check, Checks, Failure, Outcome, Report, View};

#[derive(Debug)]
pub struct Run {
    pub at: At,
    pub command: String,
    pub report: Report,
    pub cwd: String,
    pub(super) checks: Checks,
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
    pub(super) fn view(&self) -> Option<View> {
        match self.report.outcome {
            Outcome::Passed => Some(View::Whole),
            Outcome::Failed => Some(self.checks.view(&self.report)),
            Outcome::Skipped | Outcome::Interrupted => None,
        }
    }

    /// Tells whether this later run leaves nothing for the other to say.
    pub(super) fn outdates(&self, earlier: &Self) -> bool {
        let shows_as_much = self.view() >= earlier.view() || self.leaves_untold(earlier).is_empty();
        self.view().is_some() && shows_as_much && self.checks.covers(&earlier.checks)
    }

    /// Returns the failures of an earlier run that this one neither repeats nor got past.
    pub fn leaves_untold<'a>(&self, earlier: &'a Self) -> Vec<&'a Failure> {
        if self.report.reached_tests() && !earlier.report.reached_tests() {
            return Vec::new();
        }
        let again = |failure: &Failure| {
            self.report
                .failures
                .iter()
                .find(|it| it.name == failure.name)
        };
        let all = &earlier.report.failures;
        // Tests keep their order, so those before the one that it stopped at have passed.
        let stop = all.iter().position(|it| again(it).is_some());
        let passed = stop.filter(|_| self.view() != Some(View::Cut)).unwrap_or(0);
        let is_untold = |failure: &&Failure| {
            again(failure).is_none_or(|it| it.message.is_empty() && !failure.message.is_empty())
        };
        all[passed..].iter().filter(is_untold).collect()
    }

    /// Tells whether this later run failed too, but showed less.
    pub fn glimpses(&self, earlier: &Self) -> bool {
        self.at > earlier.at
            && self.report.outcome == Outcome::Failed
            && self.checks.covers(&earlier.checks)
    }
}
