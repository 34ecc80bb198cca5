//! Which tests one run of a tool takes in, by its options and operands.

use std::collections::{BTreeMap, BTreeSet};

use super::findings::starts_with_any;
use super::pipeline::Run;

/// Options that change only how a run is shown, scheduled or mended. Those that end in `=` take a value.
const PRESENTATION: &[&str] = &[
    "--",
    "-q",
    "-qq",
    "-v",
    "-vv",
    "-vvv",
    "-s",
    "-x",
    "-xq",
    "-xv",
    "-xvs",
    "-sv",
    "-vs",
    "-ra",
    "-rA",
    "-rf",
    "-B",
    "-ntp",
    "--quiet",
    "--verbose",
    "--silent",
    "--nocapture",
    "--no-capture",
    "--show-output",
    "--no-fail-fast",
    "--no-header",
    "--no-color",
    "--disable-warnings",
    "--exitfirst",
    "--failfast",
    "-failfast",
    "--bail",
    "--ci",
    "--run",
    "--runInBand",
    "--no-daemon",
    "--info",
    "--stacktrace",
    "--batch-mode",
    "--nologo",
    "--no-restore",
    "--no-build",
    "--pretty",
    "--fix",
    "--color",
    "--tb=",
    "--maxfail=",
    "--durations=",
    "--reporter=",
    "--test-reporter=",
    "--format=",
    "--message-format=",
    "--output-format=",
    "--console=",
    "--verbosity=",
    "--logger=",
    "--test-threads=",
    "--jobs=",
    "-j=",
    "-n=",
    "-count=",
    "-timeout=",
    "--timeout=",
    "--watch=",
    "--watchAll=",
];
/// Options that pick some of the tests.
const FILTERS: &[&str] = &[
    "-k=",
    "-m=",
    "-t=",
    "-e=",
    "-E=",
    "-p=",
    "-run=",
    "-skip=",
    "-Dtest=",
    "--package=",
    "--test=",
    "--tests=",
    "--bin=",
    "--skip=",
    "--filter=",
    "--example=",
    "--testNamePattern=",
    "--testPathPattern=",
    "--testPathPatterns=",
    "--test-name-pattern=",
    "--grep=",
    "--deselect=",
    "--ignore=",
    "--exclude=",
    "--lib",
    "--doc",
    "--exact",
    "--lf",
    "--last-failed",
    "--only-failures",
];
/// Other options that take a value.
const SETTINGS: &[&str] = &[
    "--features=",
    "-F=",
    "--target=",
    "--manifest-path=",
    "--profile=",
    "--config=",
    "-c=",
    "-C=",
    "-f=",
    "-D=",
    "-tags=",
    "-pl=",
    "--prefix=",
    "--project=",
    "--cwd=",
    "--dir=",
];
/// Options that add to what a plain run checks.
const WIDENING: &[&str] = &[
    "--workspace",
    "--all",
    "--all-features",
    "--include-ignored",
    "-race",
];
const PRESENTATION_VARIABLES: &[&str] = &[
    "RUST_BACKTRACE",
    "RUST_LOG",
    "CARGO_TERM_",
    "NO_COLOR",
    "FORCE_COLOR",
    "CI=",
    "TERM=",
    "PYTHONUNBUFFERED",
    "PYTHONDONTWRITEBYTECODE",
];
/// Variables that help a run to find code which it did not find without.
const SEARCH_PATHS: &[&str] = &["PATH=", "PYTHONPATH=", "NODE_PATH="];

/// Tools that only compile, each with the tools that compile the same code on their way.
const COMPILED_BY: &[(&str, &[&str])] = &[
    (
        "cargo check",
        &[
            "cargo build",
            "cargo clippy",
            "cargo test",
            "cargo nextest run",
        ],
    ),
    ("cargo build", &["cargo test", "cargo nextest run"]),
    ("go build", &["go vet", "go test"]),
];
/// Options with which no less is compiled.
const STRICTER: &[&str] = &["--all-targets", "-D=warnings"];

pub fn picks_tests(run: &Run) -> bool {
    let scope = Scope::of(run);
    scope.operands.iter().any(|it| !it.ends_with("..."))
        || scope.filters.keys().any(|it| !is_package(it))
}

/// Tells whether a name is `start`, or goes on from it after one of some signs.
fn starts_at(name: &str, start: &str, signs: &[char]) -> bool {
    (name.strip_prefix(start)).is_some_and(|rest| rest.is_empty() || rest.starts_with(signs))
}

fn is_package(option: &str) -> bool {
    matches!(option, "-p" | "--package")
}

pub struct Scope<'a> {
    run: &'a Run,
    /// Paths and test names.
    pub operands: BTreeSet<&'a str>,
    filters: BTreeMap<&'a str, BTreeSet<&'a str>>,
    settings: BTreeSet<String>,
}

impl<'a> Scope<'a> {
    pub fn of(run: &'a Run) -> Self {
        let matters = |it: &&String| {
            !PRESENTATION_VARIABLES
                .iter()
                .any(|name| it.starts_with(name))
        };
        let settings = run.variables.iter().filter(matters).cloned().collect();
        let mut scope = Self {
            run,
            operands: BTreeSet::new(),
            filters: BTreeMap::new(),
            settings,
        };
        let mut words = run
            .invocation
            .arguments
            .iter()
            .map(String::as_str)
            .peekable();
        // It is what unittest does when no test is named.
        words.next_if(|word| run.invocation.tool == "unittest" && *word == "discover");
        while let Some(word) = words.next() {
            if !word.starts_with('-') {
                scope
                    .operands
                    .insert(word.trim_start_matches("./").trim_end_matches('/'));
                continue;
            }
            let (option, attached) = word
                .split_once('=')
                .map_or((word, None), |(option, value)| (option, Some(value)));
            // Tells whether a table holds the option, and if so whether it takes a value.
            let find = |table: &[&str]| {
                table
                    .iter()
                    .find(|it| it.trim_end_matches('=') == option)
                    .map(|it| it.ends_with('='))
            };
            let (presentation, filter) = match (run.invocation.tool.as_str(), option) {
                ("node", "--test") => (Some(false), None),
                (tool, "-x") if tool.starts_with("gradle") => (None, Some(true)),
                ("unittest", "-s") => (None, Some(true)),
                _ => (find(PRESENTATION), find(FILTERS)),
            };
            let takes_value = presentation.or(filter).or(find(SETTINGS)) == Some(true);
            let is_colour =
                |next: &str| option == "--color" && matches!(next, "always" | "never" | "auto");
            let value = attached.or_else(|| {
                words.next_if(|next| (takes_value && !next.starts_with('-')) || is_colour(next))
            });
            if filter.is_some() {
                scope.filters.entry(option).or_default().extend(value);
            } else if presentation.is_none() {
                scope
                    .settings
                    .insert(value.map_or(option.to_owned(), |value| format!("{option}={value}")));
            }
        }
        scope
    }

    pub fn render(&self) -> String {
        let mut words = vec![self.run.folder.clone(), self.run.invocation.tool.clone()];
        words.extend(self.settings.iter().cloned());
        for (option, values) in &self.filters {
            words.push((*option).to_owned());
            words.extend(values.iter().map(|value| format!("'{value}'")));
        }
        words.extend(self.operands.iter().map(|&operand| operand.to_owned()));
        words.join(" ")
    }

    pub fn covers(&self, other: &Self) -> bool {
        // Cargo's operands pick tests, once everything is compiled.
        let compiles_all = self.compiles(other) && self.run.invocation.tool.starts_with("cargo");
        self.runs_alike(other) && (compiles_all || self.covers_operands(other))
    }

    fn compiles(&self, other: &Self) -> bool {
        COMPILED_BY.iter().any(|(compiler, others)| {
            other.run.invocation.tool == *compiler && others.contains(&&*self.run.invocation.tool)
        })
    }

    pub fn takes_files(&self) -> bool {
        matches!(&*self.run.invocation.tool, "pytest" | "jest" | "vitest")
    }

    /// Tells whether an operand takes in a test, by the name that its runner gave it.
    pub fn picks(&self, test: &str) -> bool {
        let tool = &*self.run.invocation.tool;
        let in_brackets = test
            .rsplit_once(" (")
            .map_or("", |(_, end)| end.trim_suffix(')'));
        self.operands.iter().any(|&operand| match tool {
            "cargo test" | "cargo nextest run" => test.contains(operand),
            "unittest" | "manage.py test" => starts_at(in_brackets, operand, &['.']),
            _ => self.takes_files() && starts_at(test, operand, &['/', ':', '[', ' ']),
        })
    }

    /// Like [`Scope::covers`], whatever the operands.
    pub fn runs_alike(&self, other: &Self) -> bool {
        let tool = &self.run.invocation.tool;
        // A plain `cargo test` may run the root package alone.
        let reaches = |option: &&str| {
            !is_package(option)
                || self.filters.contains_key(option)
                || self.settings.contains("--workspace")
                || self.settings.contains("--all")
        };
        let compiles = self.compiles(other);
        (*tool == other.run.invocation.tool || compiles)
            && self.run.folder == other.run.folder
            && other.settings.is_subset(&self.settings)
            && self.settings.difference(&other.settings).all(|it| {
                WIDENING.contains(&&**it)
                    || starts_with_any(it, SEARCH_PATHS)
                    || compiles && STRICTER.contains(&&**it)
            })
            && self
                .filters
                .iter()
                .all(|(option, values)| other.filters.get(option) == Some(values))
            && (!tool.starts_with("cargo") || other.filters.keys().all(reaches))
    }

    fn covers_operands(&self, other: &Self) -> bool {
        // Go takes a package without those below it, unless its path ends in `...`.
        let is_go = self.run.invocation.tool.starts_with("go ");
        let holds = |wide: &str, narrow: &str| match wide.strip_suffix("...") {
            Some(folder) => format!("{narrow}/").starts_with(folder),
            None if is_go => wide == narrow,
            None => wide == "." || starts_at(narrow, wide, &['/', ':', '[']),
        };
        let is_held = |narrow: &str| self.operands.iter().any(|wide| holds(wide, narrow));
        match (self.operands.is_empty(), other.operands.is_empty()) {
            (true, none) => none || !is_go,
            (false, true) => is_held("."),
            (false, false) => other.operands.iter().all(|narrow| is_held(narrow)),
        }
    }
}
