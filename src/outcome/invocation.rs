//! Tells which check a simple command runs.

use super::Check;
use super::findings::starts_with_any;

/// Tools by the words that start them. A longer entry stands before its prefix.
const TESTS: &[&str] = &[
    "cargo test",
    "cargo nextest run",
    "cargo llvm-cov",
    "pytest",
    "unittest",
    "tox",
    "nox",
    "go test",
    "gotestsum",
    "jest",
    "vitest run",
    "vitest",
    "mocha",
    "ava",
    "playwright test",
    "bun test",
    "deno test",
    "dotnet test",
    "rspec",
    "rails test",
    "manage.py test",
    "ctest",
    "phpunit",
    "mix test",
    "swift test",
    "bazel test",
    "flutter test",
];
const BUILDS: &[&str] = &[
    "cargo build",
    "cargo check",
    "cargo clippy",
    "go build",
    "go vet",
    "golangci-lint run",
    "staticcheck",
    "tsc",
    "vue-tsc",
    "eslint",
    "biome check",
    "next build",
    "vite build",
    "mypy",
    "pyright",
    "ruff check",
    "flake8",
    "pylint",
    "dotnet build",
    "rubocop",
    "cmake --build",
    "ninja",
    "swift build",
    "bazel build",
];
/// Words that only start the tool after them.
const LAUNCHERS: &[&str] = &[
    "npx",
    "bunx",
    "pnpx",
    "uvx",
    "npm exec",
    "pnpm exec",
    "pnpm dlx",
    "yarn exec",
    "yarn dlx",
    "uv run",
    "poetry run",
    "pipenv run",
    "pdm run",
    "hatch run",
    "bundle exec",
    "coverage run",
    "xvfb-run",
    "cross-env",
];
const PACKAGE_MANAGERS: &[&str] = &["npm", "pnpm", "yarn", "bun"];
/// Programs whose operands name tasks.
const TASK_RUNNERS: &[&str] = &[
    "make", "gmake", "just", "task", "rake", "mvn", "gradle", "turbo", "nx", "sbt",
];
const INTERPRETERS: &[&str] = &["python", "node", "ruby", "sh", "bash", "zsh", "tsx"];
/// Options that take a value and can stand before the tool or the task.
const LEADING_OPTIONS: &[&str] = &[
    "-C",
    "-f",
    "-F",
    "-pl",
    "-x",
    "-X",
    "-W",
    "--cwd",
    "--dir",
    "--directory",
    "--extra",
    "--filter",
    "--group",
    "--import",
    "--prefix",
    "--project",
    "--python",
    "--tests",
    "--with",
    "--workspace",
];
/// With these a tool describes itself or its tests, and checks nothing.
const INQUIRIES: &[&str] = &[
    "--help",
    "-h",
    "--version",
    "--list",
    "-list",
    "--collect-only",
    "--co",
    "--listTests",
    "--list-tests",
    "--dry-run",
    "--init",
    "--showConfig",
];

#[derive(Debug)]
pub struct Invocation {
    /// `None` for a script, where only the output can tell.
    pub check: Option<Check>,
    /// The same words however the tool was started: `pytest` for `uv run python -m pytest`.
    pub tool: String,
    pub arguments: Vec<String>,
}

impl Invocation {
    pub fn parse(words: &[String]) -> Option<Self> {
        let mut words: Vec<&str> = words.iter().map(String::as_str).collect();
        if words.iter().any(|word| INQUIRIES.contains(word)) {
            return None;
        }
        // Each round takes one launcher off the front.
        for _ in 0..4 {
            let path = *words.first()?;
            words[0] = canonical(path);
            if words[0] == "cargo" {
                words.retain(|word| {
                    !word.starts_with('+') && !matches!(*word, "-q" | "--locked" | "--offline")
                });
            }
            if let Some(known) = Self::known(&words) {
                return Some(known);
            }
            let launcher = LAUNCHERS
                .iter()
                .find_map(|launcher| length_of(launcher, &words));
            let operand = first_operand(&words, launcher.unwrap_or(1));
            let is_module = words[0] == "python" && operand.is_some_and(|at| words[at - 1] == "-m");
            let runs_tool =
                |at: usize| Self::known(&words[at..]).is_some() || words[at].ends_with("manage.py");
            let delegates = matches!(words[0], "python" | "pnpm" | "yarn" | "bun")
                && operand.is_some_and(runs_tool);
            if launcher.is_none() && !is_module && !delegates {
                return Self::indirect(path, &words);
            }
            words.drain(..operand?);
        }
        None
    }

    pub fn is_package_script(&self) -> bool {
        (self.tool.split_once(" run "))
            .is_some_and(|(program, _)| PACKAGE_MANAGERS.contains(&program))
    }

    pub fn runs_workspace_tasks(&self) -> bool {
        self.is_package_script() || starts_with_any(&self.tool, &["turbo", "make", "just"])
    }

    fn new(check: Option<Check>, tool: &str, arguments: &[&str]) -> Self {
        let arguments = arguments.iter().map(|&word| word.to_owned()).collect();
        Self {
            check,
            tool: tool.to_owned(),
            arguments,
        }
    }

    fn known(words: &[&str]) -> Option<Self> {
        let find = |tools: &[&'static str]| {
            tools
                .iter()
                .find_map(|tool| Some((*tool, length_of(tool, words)?)))
        };
        let (check, (tool, length)) = match find(TESTS) {
            Some(found) if words.contains(&"--no-run") => (Check::Build, found),
            Some(found) => (Check::Tests, found),
            None if words[0] == "node" && words.contains(&"--test") => (Check::Tests, ("node", 1)),
            None => (Check::Build, find(BUILDS)?),
        };
        let tool = if tool == "vitest run" { "vitest" } else { tool };
        Some(Self::new(Some(check), tool, &words[length..]))
    }

    /// Reads a command that runs something of the project's own: a task, a script or a container.
    fn indirect(path: &str, words: &[&str]) -> Option<Self> {
        let program = words[0];
        let operand = first_operand(words, 1);
        let without = |from: usize, to: usize| [&words[1..from], &words[to + 1..]].concat();
        if PACKAGE_MANAGERS.contains(&program) {
            let verb = operand?;
            let is_run = matches!(words[verb], "run" | "run-script");
            let at = if is_run {
                first_operand(words, verb + 1)?
            } else {
                verb
            };
            let script = if words[at] == "t" { "test" } else { words[at] };
            let check = check_named(script);
            let tool = format!("{program} run {script}");
            (is_run || check.is_some()).then(|| Self::new(check, &tool, &without(verb, at)))
        } else if TASK_RUNNERS.contains(&program) {
            Some(Self::tasks(words))
        } else if INTERPRETERS.contains(&program) {
            let is_inline = words
                .iter()
                .any(|word| matches!(*word, "-c" | "-e" | "-p" | "-"));
            let at = operand.filter(|_| !is_inline)?;
            Some(Self::script(words[at], &without(at, at)))
        } else if matches!(program, "docker" | "podman" | "docker-compose") {
            let starts = words
                .iter()
                .take(6)
                .any(|word| matches!(*word, "run" | "exec"));
            let only_shows = words
                .iter()
                .any(|word| super::pipeline::PRINTERS.contains(word));
            (starts && !only_shows).then(|| Self::new(None, program, &words[1..]))
        } else {
            let is_system = path.starts_with("/usr/") || path.starts_with("/bin/");
            let is_script = (path.contains(['/', '\\']) && !is_system) || path.ends_with(".sh");
            (is_script || words.starts_with(&["cargo", "xtask"]))
                .then(|| Self::script(path, &words[1..]))
        }
    }

    fn script(path: &str, arguments: &[&str]) -> Self {
        let name = canonical(path);
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        // `check.py` or `build.js` may do anything, so only a test's name is trusted.
        let check = check_named(stem).filter(|&check| check == Check::Tests);
        Self::new(check, path.trim_start_matches("./"), arguments)
    }

    fn tasks(words: &[&str]) -> Self {
        let program = words[0];
        let places =
            std::iter::successors(first_operand(words, 1), |at| first_operand(words, at + 1));
        let places: Vec<_> = places
            .filter(|&at| words[at].parse::<u32>().is_err())
            .collect();
        let tasks: Vec<_> = places
            .iter()
            .map(|&at| words[at])
            .filter(|task| *task != "clean")
            .collect();
        let is_maven_build = |task| program == "mvn" && matches!(task, "package" | "install");
        let checks: Vec<_> = tasks
            .iter()
            .filter_map(|&task| check_named(task).or(is_maven_build(task).then_some(Check::Build)))
            .collect();
        let check = match checks.first() {
            _ if checks.contains(&Check::Tests) => Some(Check::Tests),
            None if places.is_empty() && program.ends_with("make") => Some(Check::Build),
            first => first.copied(),
        };
        let options = (1..words.len()).filter(|at| places.binary_search(at).is_err());
        let options: Vec<_> = options.map(|at| words[at]).collect();
        Self::new(
            check,
            [&[program], &tasks[..]].concat().join(" ").as_str(),
            &options,
        )
    }
}

/// Returns a program's usual name.
fn canonical(path: &str) -> &str {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    let name = [".exe", ".cmd", ".bat"]
        .iter()
        .find_map(|end| name.strip_suffix(end))
        .unwrap_or(name);
    match name {
        "mvnw" => "mvn",
        "gradlew" => "gradle",
        "py.test" => "pytest",
        _ if matches!(
            name.trim_end_matches(|c: char| c == '.' || c.is_ascii_digit()),
            "python" | "py"
        ) =>
        {
            "python"
        }
        _ => name,
    }
}

/// Counts the words of `phrase`, if `words` start with it.
fn length_of(phrase: &str, words: &[&str]) -> Option<usize> {
    let mut rest = phrase;
    for (at, word) in words.iter().enumerate() {
        match rest.strip_prefix(word)? {
            "" => return Some(at + 1),
            more => rest = more.strip_prefix(' ')?,
        }
    }
    None
}

fn first_operand(words: &[&str], mut at: usize) -> Option<usize> {
    loop {
        match *words.get(at)? {
            word if LEADING_OPTIONS.contains(&word) => at += 2,
            word if word.starts_with('-') || word.contains('=') => at += 1,
            _ => return Some(at),
        }
    }
}

/// Tells what a task does from the first or last word of its name, as in `test:unit` or `run_tests`.
pub fn check_named(name: &str) -> Option<Check> {
    let mut words = name
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty());
    let ends = [words.next(), words.next_back()];
    let has = |names: &[&str]| ends.iter().flatten().any(|word| names.contains(word));
    if has(&[
        "build",
        "compile",
        "assemble",
        "lint",
        "typecheck",
        "tsc",
        "clippy",
        "vet",
    ]) {
        Some(Check::Build)
    } else if has(&["test", "tests", "runtests", "spec", "e2e", "pytest"]) || name.ends_with("Test")
    {
        Some(Check::Tests)
    } else {
        has(&["check", "verify", "all"]).then_some(Check::Build)
    }
}
