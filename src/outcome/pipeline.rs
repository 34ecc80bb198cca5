//! What a whole command line does with its checks' exit codes and output.

use super::Check;
use super::invocation::Invocation;
use crate::shell::{self, Command, Redirect};

/// Programs that show text, which may be the log of some earlier run.
pub const PRINTERS: &[&str] = &[
    "cat", "tail", "head", "grep", "egrep", "rg", "sed", "awk", "less", "bat",
];

#[derive(Debug)]
pub struct Run {
    pub invocation: Invocation,
    /// The folders entered before it.
    pub folder: String,
    /// The variables set for it.
    pub variables: Vec<String>,
    /// Whether `git stash` had set the work aside meanwhile.
    pub is_stashed: bool,
}

#[derive(Debug, Default)]
pub struct Pipeline {
    pub runs: Vec<Run>,
    /// The files that their output went to.
    pub logs: Vec<String>,
    /// Whether exit code 0 means that the checks succeeded.
    pub shows_success: bool,
    /// Whether any other exit code comes from a check.
    pub shows_failure: bool,
    /// The most lines that a `head` lets through.
    pub head: Option<usize>,
    pub tail: Option<usize>,
    /// Whether lines were picked by their text, or sent elsewhere.
    pub filtered: bool,
    /// Whether a filter may have dropped the news of a failure while keeping that of a success.
    pub hides_failures: bool,
    /// Whether `grep -n` numbered the lines.
    pub numbered: bool,
    /// Whether it also shows files that its checks did not write.
    pub shows_other_text: bool,
}

impl Pipeline {
    pub fn parse(line: &str) -> Self {
        let commands = shell::split(line);
        let mut pipeline = Self::default();
        let mut folder = String::new();
        // Whether the command before pipes into this one, and whether that is a check's output.
        let (mut piped, mut carrying) = (false, false);
        let (mut ends_with_check, mut check_is_piped) = (false, false);
        for command in &commands {
            let fed = piped && carrying;
            let program = command.program();
            let reads_log = command
                .arguments()
                .iter()
                .any(|word| pipeline.logs.contains(word));
            carrying = fed || reads_log;
            ends_with_check &= fed;
            if let Some(invocation) = Invocation::parse(&command.words) {
                let variables = command
                    .prefix
                    .iter()
                    .filter(|word| word.contains('=') && !word.starts_with('-'));
                pipeline.runs.push(Run {
                    invocation,
                    folder: folder.clone(),
                    variables: variables.cloned().collect(),
                    is_stashed: false,
                });
                for redirect in &command.redirects {
                    if let Redirect::Write(path) | Redirect::WriteOther(path) = redirect {
                        pipeline.logs.push(path.clone());
                        pipeline.filtered = true;
                    }
                }
                (carrying, ends_with_check) = (true, !command.substituted);
                check_is_piped |= command.piped;
            } else if matches!(program, "cd" | "pushd") {
                enter(
                    &mut folder,
                    command.arguments().last().map_or("~", String::as_str),
                );
            } else if Stash::of(command) == Some(Stash::Back) {
                pipeline
                    .runs
                    .iter_mut()
                    .for_each(|run| run.is_stashed = true);
            } else if fed && program == "tee" {
                pipeline.logs.extend_from_slice(command.arguments());
            } else if carrying {
                pipeline.add_filter(command, fed);
            } else if !piped {
                pipeline.shows_other_text |=
                    PRINTERS.contains(&program) && command.redirects.is_empty();
            }
            piped = command.piped;
        }
        if pipeline.runs.is_empty() {
            return pipeline;
        }
        let pipe_hides = check_is_piped && !line.contains("pipefail");
        let in_background = line.trim_end().ends_with('&');
        let only_ands = !line.trim().contains([';', '\n', '|']) && !line.contains(" & ");
        let trusted = !pipe_hides && !in_background;
        pipeline.shows_success = trusted && (ends_with_check || only_ands);
        // Under `pipefail`, `grep` and `head` have failures of their own to report.
        let filter_may_fail = check_is_piped && (pipeline.filtered || pipeline.head.is_some());
        pipeline.shows_failure = trusted && ends_with_check && !filter_may_fail;
        pipeline
    }

    /// Reads the code that `; echo "exit=$?"` printed for the checks, and takes it for the line's.
    pub fn echoed_code(&mut self, line: &str, output: &str) -> Option<i32> {
        // This is the code of a pipe's first program, so the rest of the pipe hides nothing.
        const OF_FIRST: &str = "${PIPESTATUS[0]}";
        let (is_of_first, line) = (line.contains(OF_FIRST), line.replace(OF_FIRST, "$?"));
        let (checks, rest) = line.split_at(line[..line.rfind("$?")?].rfind([';', '\n'])?);
        let echo = shell::split(&rest[1..]).into_iter().next();
        let words = echo
            .filter(|echo| echo.program() == "echo")?
            .arguments()
            .join(" ");
        let (before, after) = words.split_once("$?")?;
        let code_in = |text: &str| text.strip_circumfix(before, after)?.parse().ok();
        let mut codes = output.lines().filter_map(code_in);
        let code = codes.next().filter(|_| codes.next().is_none())?;
        let first = checks.split_once(" | ").filter(|_| is_of_first);
        let checks = first.map_or(checks, |(first, _)| first);
        let checks = Some(Self::parse(checks)).filter(|it| it.runs.len() == self.runs.len())?;
        (self.shows_success, self.shows_failure) = (checks.shows_success, checks.shows_failure);
        Some(code)
    }

    pub fn runs_a(&self, check: Check) -> bool {
        self.runs
            .iter()
            .any(|run| run.invocation.check == Some(check))
    }

    fn add_filter(&mut self, command: &Command, fed: bool) {
        let arguments = command.arguments();
        let has_flag = |flag| {
            arguments
                .iter()
                .any(|it| it.starts_with('-') && !it.starts_with("--") && it.contains(flag))
        };
        let number = |word: &String| word.trim_start_matches(['-', 'n']).parse().ok();
        let lines = arguments.iter().find_map(number).unwrap_or(10);
        // A limit in bytes may have cut any number of lines.
        let lines = if has_flag('c') { 0 } else { lines };
        match command.program() {
            "cat" => {}
            "head" => self.head = Some(lines),
            "tail" => self.tail = Some(lines),
            "grep" | "egrep" | "rg" => {
                let pattern = arguments.join(" ").to_lowercase();
                let matches_failures = ["fail", "result", "passed"]
                    .iter()
                    .any(|it| pattern.contains(it));
                self.hides_failures |= matches_failures == has_flag('v');
                self.numbered |= has_flag('n');
                self.filtered = true;
            }
            program if fed || PRINTERS.contains(&program) => {
                (self.filtered, self.hides_failures) = (true, true)
            }
            _ => {}
        }
    }
}

/// Where `git stash` moves the uncommitted work.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stash {
    Aside,
    Back,
}

impl Stash {
    pub fn last_in(line: &str) -> Option<Self> {
        let commands = line.contains("stash").then(|| shell::split(line))?;
        commands.iter().rev().find_map(Self::of)
    }

    fn of(command: &Command) -> Option<Self> {
        let (verb, rest) = command.arguments().split_first()?;
        match rest.first().map_or("push", String::as_str) {
            _ if command.program() != "git" || verb != "stash" => None,
            "pop" | "apply" => Some(Self::Back),
            how => (how == "push" || how == "save" || how.starts_with('-')).then_some(Self::Aside),
        }
    }
}

/// Does to `folder` what `cd` would, by the names alone.
pub fn enter(folder: &mut String, path: &str) {
    if path.starts_with(['/', '~']) {
        folder.clear();
        folder.push_str(if path.starts_with('/') { "/" } else { "" });
    }
    for part in path.split('/').filter(|part| !matches!(*part, "" | ".")) {
        if part == ".." && !folder.is_empty() && !folder.ends_with("..") {
            folder.truncate(folder.rfind('/').unwrap_or(0));
        } else {
            folder.push_str(if folder.is_empty() || folder == "/" {
                ""
            } else {
                "/"
            });
            folder.push_str(part);
        }
    }
}
