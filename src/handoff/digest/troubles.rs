//! The commands and tool calls that failed, and that no later try has cleared.

use super::At;
use crate::event::{Event, FileChange, Payload};
use crate::outcome::PRINTERS;
use crate::shell::{self, Command, Redirect};

const TROUBLES_LIMIT: usize = 10;
/// For these, failing is an answer: nothing found, or a difference.
const QUESTIONS: [&str; 10] = [
    "diff", "cmp", "test", "[", "which", "command", "type", "pgrep", "ls", "find",
];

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

/// Newest first.
#[derive(Debug, Default)]
pub(super) struct Troubles(pub Vec<Trouble>);

impl Troubles {
    pub fn take(&mut self, at: At, event: &Event) {
        match &event.payload {
            Payload::TestRun { command, .. } => self.clear(at, command),
            Payload::Command {
                command,
                exit_code: Some(0),
                ..
            } if self.may_be_tried_by(command) => {
                // A filter's exit code says nothing of what it was fed, but git's failure would show.
                let is_sure = !command.contains(" | ")
                    || shell::split(command).iter().any(|it| git_aim(it).is_some());
                if is_sure || self.0.iter().any(|trouble| trouble.what == *command) {
                    self.clear(at, command);
                }
            }
            Payload::Command {
                command,
                exit_code: Some(..0 | 1..),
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
                if *change != FileChange::Read && !self.0.is_empty() =>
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
        let index = self.0.partition_point(|trouble| trouble.at > at);
        self.0.insert(
            index,
            Trouble {
                at,
                what: what.into(),
                event: event.clone(),
                aim: aim_of(what),
                was_bypassed: false,
            },
        );
        self.0.truncate(TROUBLES_LIMIT);
    }

    /// Rules out most of a long session's commands without parsing them.
    fn may_be_tried_by(&self, what: &str) -> bool {
        self.0.iter().any(|trouble| {
            trouble.what == what
                || trouble
                    .aim
                    .split(' ')
                    .take(2)
                    .all(|word| what.contains(word))
        })
    }

    fn clear(&mut self, at: At, what: &str) {
        if !self.may_be_tried_by(what) {
            return;
        }
        let aim = aim_of(what);
        let skips_hooks = |line: &str| line.contains(" --no-verify");
        self.0.retain_mut(|trouble| {
            let is_tried_again = trouble.aim == aim && trouble.at <= at;
            let is_bypass = is_tried_again && skips_hooks(what) && !skips_hooks(&trouble.what);
            trouble.was_bypassed |= is_bypass;
            !is_tried_again || is_bypass
        });
    }
}

/// Leaves out of a command line what varies between tries, such as `| tail` and `--check`.
fn aim_of(line: &str) -> String {
    let commands = shell::split(line);
    if let Some(aim) = commands.iter().find_map(git_aim) {
        return aim;
    }
    // What a here-document feeds to a program is all that tells it apart.
    if line.contains("<<") {
        return line.into();
    }
    let (mut words, mut is_fed) = (Vec::new(), false);
    for command in commands {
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

/// A commit or a push is tried again in other words.
fn git_aim(command: &Command) -> Option<String> {
    let mut operands = command.arguments().iter().filter(|it| !it.starts_with('-'));
    match (command.program(), operands.next()?.as_str()) {
        ("git", "commit") => Some("git commit".into()),
        ("git", "push") => Some(format!(
            "git push {}",
            operands.next().map_or("origin", String::as_str)
        )),
        _ => None,
    }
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
