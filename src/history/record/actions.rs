//! Turns finished tool calls into commands, test runs, file changes and errors.
//!
//! This is where an excluded path's contents stop: they are searched for secrets, and dropped.

use std::borrow::Cow;

use serde_json::{Map, Value};

use super::recorder::Recorder;
use crate::agents::{Action, Output, Record};
use crate::event::{FileChange, Payload, net_effect};
use crate::outcome::{self, Logged, Outcome};
use crate::redact::Screened;

const ERROR_MESSAGE_LENGTH: usize = 600;
const WITHHELD: &str = "[left out: it concerns an excluded path]";

impl Recorder<'_, '_> {
    pub(super) fn record_action(&mut self, record: Record<'_>, action: Action, output: Output<'_>) {
        let (change, path, previous, body): (_, _, _, Cow<'_, str>) = match action {
            Action::Shell {
                command,
                cwd,
                by_user,
            } => return self.command(record, command, cwd, by_user, output),
            Action::Other { name, input } => return self.tool(record, name, &input, output),
            Action::Subagent { task } if output.failed => {
                return self.error(record, &format!("subagent: {task}"), output.text, false);
            }
            Action::Subagent { task } => {
                return self.emit(
                    record,
                    Payload::Finding {
                        task,
                        content: output.text.into(),
                    },
                    "",
                    false,
                );
            }
            Action::Read { path } => (FileChange::Read, path, None, output.text.into()),
            Action::Create { path, content } => (FileChange::Created, path, None, content.into()),
            Action::Edit { path, diff } => (FileChange::Modified, path, None, diff.into()),
            Action::Delete { path } => (FileChange::Deleted, path, None, "".into()),
            Action::Move { from, to, diff } => (FileChange::Moved, to, Some(from), diff.into()),
        };
        let is_excluded = [&path]
            .into_iter()
            .chain(&previous)
            .any(|path| self.is_excluded(path));
        let is_log = change == FileChange::Read
            && (self.bookmark.logged.as_ref()).is_some_and(|it| it.is_in(self.cwd().join(&path)));
        let spell = |path: String| self.place.spell(self.cwd(), &path);
        let (path, previous_path) = (spell(path), previous.map(spell));
        if is_excluded {
            self.withhold(&body);
        }
        if output.failed {
            let verb = if change == FileChange::Read {
                "read"
            } else {
                "edit"
            };
            return self.error(record, &format!("{verb} {path}"), output.text, is_excluded);
        }
        let body = if is_excluded { "" } else { &body };
        self.bookmark.logged.take_if(|_| change != FileChange::Read);
        let logged = self.bookmark.logged.as_ref().filter(|_| is_log);
        let sequel = logged.and_then(|logged| {
            let report = logged.report_of_numbered(&self.redactor.text(body))?;
            Some(Payload::TestRun {
                command: logged.command.clone(),
                report,
            })
        });
        let effect = if change == FileChange::Modified {
            net_effect(body)
        } else {
            0
        };
        self.emit(
            record,
            Payload::File {
                change,
                path,
                previous_path,
                effect,
            },
            body,
            is_excluded,
        );
        if let Some(sequel) = sequel {
            self.emit_after(record, sequel, "", false);
        }
    }

    /// Returns a call as it may be stored until its result comes.
    pub(super) fn without_excluded_input(&mut self, mut action: Action) -> Action {
        match &mut action {
            Action::Create {
                path,
                content: text,
            }
            | Action::Edit { path, diff: text }
            | Action::Move {
                to: path,
                diff: text,
                ..
            } if self.is_excluded(path) => {
                self.withhold(&std::mem::take(text));
            }
            Action::Shell { command, cwd, .. } => {
                let cwd = self.cwd().join(cwd.as_deref().unwrap_or_default());
                if let Some(kept) = self.keep(self.place.exclusions.screen_command(command, &cwd)) {
                    *command = kept;
                }
            }
            Action::Other { input, .. } => {
                let arguments = serde_json::from_str(input).unwrap_or_default();
                if let Some((key, path)) = self.excluded_argument(&arguments) {
                    self.withhold(input);
                    *input = serde_json::json!({ key: path }).to_string();
                }
            }
            _ => {}
        }
        action
    }

    fn command(
        &mut self,
        record: Record<'_>,
        command: String,
        cwd: Option<String>,
        by_user: bool,
        output: Output<'_>,
    ) {
        let folder = cwd.map_or_else(|| self.cwd().to_owned(), |cwd| self.cwd().join(cwd));
        let kept_output = self.keep(self.place.exclusions.screen_output(
            &command,
            &folder,
            output.text,
        ));
        let kept_command = self.keep(self.place.exclusions.screen_command(&command, &folder));
        let is_excluded = kept_output.is_some() || kept_command.is_some();
        let (command, text) = (
            kept_command.unwrap_or(command),
            kept_output.as_deref().unwrap_or(output.text),
        );
        let exit_code = output.exit_code;
        let cwd = folder.to_string_lossy().into_owned();
        let sequel = self.outcome_of(&command, &cwd, Output { text, ..output });
        self.emit(
            record,
            Payload::Command {
                command,
                cwd: Some(cwd),
                exit_code,
                by_user,
            },
            text,
            is_excluded,
        );
        if let Some(sequel) = sequel {
            self.emit_after(record, sequel, "", false);
        }
    }

    /// Returns the test run or the error that a command's output shows.
    fn outcome_of(&mut self, command: &str, cwd: &str, output: Output<'_>) -> Option<Payload> {
        let Output {
            text,
            exit_code,
            failed,
        } = output;
        let logged = self
            .bookmark
            .logged
            .take()
            .filter(|it| it.folder == cwd && it.is_shown_by(command));
        // A report quotes pieces of the output, and pieces are cut only from masked text.
        let masked = || self.redactor.text(text);
        if let Some(report) = outcome::report(command, exit_code, text) {
            let report = match report.outcome {
                Outcome::Passed | Outcome::Skipped => report,
                _ => outcome::report(command, exit_code, &masked()).unwrap_or(report),
            };
            self.bookmark.logged = Logged::of(command, cwd, text, &report);
            return Some(Payload::TestRun {
                command: command.into(),
                report,
            });
        }
        if let Some(logged) = logged {
            let report = logged.report(command, &masked());
            let command = self.bookmark.logged.insert(logged).command.clone();
            return report.map(|report| Payload::TestRun { command, report });
        }
        match exit_code {
            None if failed => Some(self.error_payload(command, text)),
            Some(0) if outcome::hidden_error(command, text).is_some() => {
                Some(self.error_payload(command, &outcome::hidden_error(command, &masked())?))
            }
            _ => None,
        }
    }

    fn tool(&mut self, record: Record<'_>, name: String, input: &str, output: Output<'_>) {
        let arguments: Map<String, Value> = serde_json::from_str(input).unwrap_or_default();
        let command = arguments
            .get("command")
            .and_then(Value::as_str)
            .unwrap_or_default();
        let names_excluded = self.excluded_argument(&arguments).is_some();
        let kept = if names_excluded {
            self.withhold(input);
            self.withhold(output.text);
            Some(WITHHELD.to_owned())
        } else {
            self.keep(
                self.place
                    .exclusions
                    .screen_output(command, self.cwd(), output.text),
            )
        };
        let text = kept.as_deref().unwrap_or(output.text);
        self.emit(
            record,
            Payload::ToolCall { name: name.clone() },
            if names_excluded { "" } else { input },
            names_excluded,
        );
        let result = Payload::ToolResult {
            name,
            call_id: record.id.into(),
            success: !output.failed,
        };
        self.emit_after(record, result, text, kept.is_some());
    }

    fn error(&mut self, record: Record<'_>, context: &str, text: &str, is_excluded: bool) {
        // An edit that fails quotes the text that it looked for.
        let text = if is_excluded { WITHHELD } else { text };
        self.emit(record, self.error_payload(context, text), text, is_excluded);
    }

    fn error_payload(&self, context: &str, text: &str) -> Payload {
        let masked = self.redactor.text(text);
        let cut = masked.floor_char_boundary(ERROR_MESSAGE_LENGTH);
        let end = if cut < masked.len() {
            masked[..cut].rfind(char::is_whitespace).unwrap_or(0)
        } else {
            cut
        };
        Payload::Error {
            message: masked[..end].trim().into(),
            context: context.into(),
            resolved: false,
        }
    }

    fn is_excluded(&self, path: &str) -> bool {
        self.place.exclusions.covers_file(&self.cwd().join(path))
    }

    /// Finds the argument by which an unknown tool, such as an MCP server's, names an excluded path.
    fn excluded_argument<'v>(
        &self,
        arguments: &'v Map<String, Value>,
    ) -> Option<(&'v str, &'v str)> {
        arguments.iter().find_map(|(key, value)| {
            let name = key.to_ascii_lowercase();
            let is_path = ["path", "file", "dir", "uri", "glob", "include"]
                .iter()
                .any(|word| name.contains(word));
            let values = value
                .as_array()
                .map_or(std::slice::from_ref(value), Vec::as_slice);
            let mut paths = values.iter().filter_map(Value::as_str).filter(|_| is_path);
            Some((
                key.as_str(),
                paths.find(|path| self.is_excluded(path.trim_start_matches("file://")))?,
            ))
        })
    }

    fn keep(&mut self, screened: Option<Screened>) -> Option<String> {
        let Screened { kept, withheld } = screened?;
        self.withhold(&withheld);
        Some(kept)
    }
}
