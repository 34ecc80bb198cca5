//! Weighs the output, the exit code and what the command line hid of both.

use super::diagnostics::{self, Diagnostics};
use super::findings::{Failures, Findings, Line, starts_with_any, texts};
use super::pipeline::Pipeline;
use super::{Check, Outcome, Report, runners, tasks};

/// What agents and shells print last when they end a command.
const STOPPED: &[&str] = &[
    "Command timed out",
    "command timed out",
    "Killed",
    "Terminated",
    "KeyboardInterrupt",
    "^C",
];
pub const UNKNOWN: &str =
    "result unknown: the exit code is hidden, and cb found no verdict in the output";

struct Evidence<'a> {
    pipeline: &'a Pipeline,
    exit_code: Option<i32>,
    lines: &'a [Line<'a>],
    check: Check,
    tests: Findings,
    build: Diagnostics,
}

pub fn decide(pipeline: &Pipeline, exit_code: Option<i32>, lines: &[Line]) -> Option<Report> {
    // Where other text is mixed in, a visible success says more than the output.
    let succeeded = pipeline.shows_success && exit_code == Some(0);
    let is_named = pipeline.runs_a(Check::Tests) || pipeline.runs_a(Check::Build);
    let mixed = pipeline.shows_other_text && (succeeded || !is_named);
    let mut tests = runners::read(lines);
    if mixed && (tests.any_failed() || !is_named) {
        tests = Findings::default();
    }
    let ran_tests = tests.any_failed() || tests.passed > 0 || (tests.concluded && tests.uncounted);
    let check = match ran_tests || pipeline.runs_a(Check::Tests) {
        true => Check::Tests,
        false => is_named.then_some(Check::Build)?,
    };
    let build = if mixed {
        Diagnostics::default()
    } else {
        diagnostics::read(lines)
    };
    let evidence = Evidence {
        pipeline,
        exit_code,
        lines,
        check,
        tests,
        build,
    };
    let (outcome, summary) = evidence.weigh();
    let is_whole =
        !evidence.cut_by(pipeline.head) && !evidence.cut_by(pipeline.tail) && !pipeline.filtered;
    let failures = evidence.failures(outcome).0;
    Some(Report {
        check,
        outcome,
        summary,
        failures,
        started: is_whole.then(|| tasks::echoed(pipeline, lines)).flatten(),
    })
}

/// A folder that is named like the target, as `test` often is, keeps `make` from running it.
fn is_idle_make(text: &str) -> bool {
    let said = text.strip_prefix("make: ");
    said.is_some_and(|said| {
        said.ends_with("is up to date.") || said.starts_with("Nothing to be done")
    })
}

impl Evidence<'_> {
    fn weigh(&self) -> (Outcome, String) {
        let tests = &self.tests;
        let counts = self.counts();
        let with_counts = |words: &str| match counts.is_empty() {
            true => words.to_owned(),
            false => format!("{counts}; {words}"),
        };
        let counts_or = |words: &str| {
            if counts.is_empty() {
                words.to_owned()
            } else {
                counts.clone()
            }
        };
        if self.stopped() && (tests.failed == 0 || tests.unfinished || tests.aborted) {
            return (
                Outcome::Interrupted,
                with_counts("stopped before it finished"),
            );
        }
        if tests.failed > 0 || !tests.failures.0.is_empty() {
            let unbuilt = tests
                .has_unbuilt_part
                .then(|| with_counts("a package did not build"));
            return (Outcome::Failed, unbuilt.unwrap_or(counts));
        }
        if self.build_failed() {
            let is_cut = self.cut_by(self.pipeline.head) || self.cut_by(self.pipeline.tail);
            let at_least = if is_cut { "at least " } else { "" };
            let errors = match self.build.error_count {
                0 => "the build failed".to_owned(),
                1 => format!("{at_least}1 error"),
                count => format!("{at_least}{count} errors"),
            };
            let in_place_of_tests =
                self.check == Check::Tests && counts.is_empty() && self.build.error_count > 0;
            let summary = if in_place_of_tests {
                format!("did not build: {errors}")
            } else {
                with_counts(&errors)
            };
            return (Outcome::Failed, summary);
        }
        if tests.broken {
            return (Outcome::Failed, with_counts("the run failed"));
        }
        let none_ran =
            self.check == Check::Tests && tests.concluded && tests.passed == 0 && !tests.uncounted;
        if let Some(code) = self.failing_code().filter(|_| !none_ran || tests.piecemeal) {
            return (Outcome::Failed, with_counts(&format!("exit code {code}")));
        }
        if !self.succeeded() && !self.shows_the_end() {
            return match self
                .exit_code
                .filter(|&code| code != 0 && self.pipeline.shows_success)
            {
                // Some command in a chain of `&&` failed, and the checks show no success.
                Some(code) => (Outcome::Failed, with_counts(&format!("exit code {code}"))),
                None => (Outcome::Interrupted, with_counts(UNKNOWN)),
            };
        }
        if none_ran && tests.piecemeal && self.cut_by(self.pipeline.tail) {
            // Only the last package is in view, and a failure before it would have been repeated here.
            return match self.pipeline.runs.iter().any(super::scope::picks_tests) {
                true => (Outcome::Interrupted, UNKNOWN.to_owned()),
                false => (
                    Outcome::Passed,
                    "no failures; the counts were cut off".to_owned(),
                ),
            };
        }
        let was_idle =
            self.check == Check::Tests && counts.is_empty() && texts(self.lines).any(is_idle_make);
        match self.check {
            _ if none_ran || was_idle => (Outcome::Skipped, with_counts("no tests ran")),
            Check::Tests if !self.pipeline.filtered && texts(self.lines).all(str::is_empty) => (
                Outcome::Passed,
                "it printed nothing, so perhaps no test ran".to_owned(),
            ),
            Check::Tests => (Outcome::Passed, counts_or("no failures")),
            Check::Build => (Outcome::Passed, "no errors".to_owned()),
        }
    }

    fn counts(&self) -> String {
        let Findings {
            passed,
            failed,
            skipped,
            failures,
            ..
        } = &self.tests;
        let named = failures.0.len() as u64;
        let (failed, at_least) = if *failed == 0 && named > 0 {
            (named, "at least ")
        } else {
            (*failed, "")
        };
        let counts = [
            (failed, "failed"),
            (*passed, "passed"),
            (*skipped, "skipped"),
        ];
        let shown = counts.iter().filter(|(count, _)| *count > 0);
        let shown: Vec<_> = shown
            .map(|(count, kind)| format!("{count} {kind}"))
            .collect();
        format!("{at_least}{}", shown.join(", "))
    }

    fn failures(self, outcome: Outcome) -> Failures {
        let has_named = !self.tests.failures.0.is_empty();
        if has_named && !self.tests.has_unbuilt_part || outcome != Outcome::Failed {
            return self.tests.failures;
        }
        let mut failures = self.build.errors;
        failures.0.extend(self.tests.failures.0);
        if failures.0.is_empty() && self.tests.failed == 0 {
            let cause = diagnostics::likely_cause(self.lines);
            if !cause.is_empty() {
                let tools = self.pipeline.runs.iter().map(|run| &*run.invocation.tool);
                failures.add(&tools.collect::<Vec<_>>().join(", "), cause);
            }
        }
        failures
    }

    fn succeeded(&self) -> bool {
        self.pipeline.shows_success && self.exit_code == Some(0)
    }

    fn failing_code(&self) -> Option<i32> {
        self.exit_code
            .filter(|&code| code != 0 && self.pipeline.shows_failure)
    }

    fn stopped(&self) -> bool {
        // The codes of `timeout`, and of SIGINT, SIGKILL and SIGTERM.
        let by_signal = matches!(
            self.exit_code,
            Some(124 | 130 | 137 | 143 | -15 | -9 | -2 | -1)
        );
        let last = self.lines.iter().rev().take(3);
        let said_so = last
            .chain(self.lines.first())
            .any(|line| line.indent == 0 && starts_with_any(line.text, STOPPED));

        by_signal || (!self.succeeded() && (said_so || self.tests.aborted))
    }

    fn build_failed(&self) -> bool {
        // Passing tests may print what looks like a compiler's error.
        let tests_explain_it = (self.tests.concluded || self.succeeded())
            && self.check == Check::Tests
            && !self.tests.broken
            && !self.pipeline.runs_a(Check::Build)
            && self.failing_code().is_none();
        let none_ran = self.tests.concluded && self.tests.passed == 0 && !self.tests.piecemeal;
        (self.build.failed && !self.succeeded() && !none_ran)
            || (self.build.error_count > 0 && !tests_explain_it)
    }

    fn cut_by(&self, limit: Option<usize>) -> bool {
        limit.is_some_and(|lines| self.lines.len() >= lines)
    }

    /// Tells whether the output alone shows that everything ran to its end.
    fn shows_the_end(&self) -> bool {
        let (pipeline, tests) = (self.pipeline, &self.tests);
        let mut arguments = pipeline
            .runs
            .iter()
            .flat_map(|run| &run.invocation.arguments);
        let one_project = arguments.any(|argument| argument.ends_with("proj"));
        let may_hide_more = self.cut_by(pipeline.head)
            || pipeline.hides_failures
            || (tests.independent && !one_project && self.cut_by(pipeline.tail));
        if self.check == Check::Build {
            // Compilers and linters are silent when all is well.
            let silent = texts(self.lines).all(|text| text.is_empty() || text.starts_with("> "));
            let whole = !may_hide_more && !self.cut_by(pipeline.tail) && !pipeline.filtered;
            return self.build.succeeded || (silent && whole && self.exit_code == Some(0));
        }
        match tests.concluded {
            true => !(tests.unfinished || tests.piecemeal && may_hide_more),
            // Maven and Gradle end on one line for the whole build.
            false => {
                self.build.succeeded
                    && pipeline
                        .runs
                        .iter()
                        .all(|run| starts_with_any(&run.invocation.tool, &["mvn", "gradle"]))
            }
        }
    }
}
