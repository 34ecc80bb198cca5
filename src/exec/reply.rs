//! Words what one program printed: all of it if it is short, else the parts that matter.

use super::child::MOST_OUTPUT;
use super::indexed::{Indexed, ends_of, kilobytes};
use super::{Execution, Language};
use crate::budget::RESULT_BYTES;
use crate::context::Context;
use crate::error::Result;
use crate::find::{Finder, Hit, Request};
use crate::process::Ending;
use crate::redact::Redacted;
use crate::safe;
use crate::search::analyse::{self, Style};
use crate::search::chunk::Format;
use crate::search::query::Query;

/// With an intent, longer output than this is indexed.
const LONGEST_WITH_INTENT: usize = 5_000;
/// How much of indexed output is shown, where no intent chooses.
const PREVIEW: usize = 3_000;
const MOST_MATCHES: usize = 5;

#[derive(Debug)]
pub struct Report {
    pub text: Redacted,
    pub is_failure: bool,
}

pub(super) struct Finished {
    pub stdout: Redacted,
    pub stderr: Redacted,
    pub ending: Ending,
}

/// Says how a program ended.
pub(super) fn status(ending: Ending) -> Redacted {
    match ending {
        Ending::Exited(code) => safe!("Exit code: {}", code),
        Ending::TimedOut => "Timed out, and was killed".into(),
        Ending::TooMuchOutput => safe!("Killed after {} MiB of output", MOST_OUTPUT >> 20),
    }
}

impl Finished {
    pub fn report(self, context: &Context, finder: &Finder, asked: &Execution<'_>) -> Report {
        let has_output = !self.stdout.trim().is_empty();
        let is_failure = match self.ending {
            Ending::Exited(0) => false,
            // `grep` and `diff` exit with 1 to give an answer.
            Ending::Exited(1) => asked.language != Language::Shell || !has_output,
            Ending::TimedOut => !asked.background && !has_output,
            Ending::Exited(_) | Ending::TooMuchOutput => true,
        };
        let milliseconds = asked.timeout.as_millis() as u64;
        let notice = match self.ending {
            Ending::TimedOut if asked.background => {
                safe!(
                    "Still running in the background after {} ms, until the server exits.\n",
                    milliseconds
                )
            }
            Ending::TimedOut => {
                safe!(
                    "Execution timed out after {} ms. This is its partial output.\n",
                    milliseconds
                )
            }
            ending if is_failure => safe!("{}\n", status(ending)),
            _ => Redacted::default(),
        };
        // A success that is only so by convention must not hide what went wrong.
        let shows_errors = self.ending != Ending::Exited(0) && !self.stderr.is_empty();
        let output = match (is_failure || shows_errors, has_output) {
            (true, _) => safe!("stdout:\n{}\n\nstderr:\n{}", self.stdout, self.stderr),
            (false, true) => self.stdout,
            (false, false) => "(no output)".into(),
        };
        let intent = asked.intent.filter(|intent| !intent.trim().is_empty());
        let body = if output.len() <= intent.map_or(RESULT_BYTES, |_| LONGEST_WITH_INTENT) {
            output
        } else {
            let name = match asked.path {
                Some(path) => format!("file:{path}"),
                None => format!("execute:{}", asked.language.name()),
            };
            let name = name + if is_failure { ":error" } else { "" };
            // The program has run and may not be safe to run again, so its output must get through.
            digest(context, finder, &name, &output, intent).unwrap_or_else(|error| {
                let why = context.redactor().text(&error.message).one_line(500);
                let ends = ends_of(&output, RESULT_BYTES);
                safe!("{}\n\nThe output could not be indexed: {}", ends, why)
            })
        };
        Report {
            text: safe!("{}{}", notice, body),
            is_failure,
        }
    }
}

/// Indexes all the output, and shows its matches for an intent, else its two ends.
fn digest(
    context: &Context,
    finder: &Finder,
    name: &str,
    output: &Redacted,
    intent: Option<&str>,
) -> Result<Redacted> {
    let is_json = output.trim_start().starts_with(['{', '[']);
    let format = if is_json { Format::Json } else { Format::Plain };
    let indexed = Indexed::keep(context, name, output, format)?;
    let mut shown = Redacted::default();
    if let Some(intent) = intent {
        let request = Request {
            queries: &[intent.to_owned()],
            limit: MOST_MATCHES,
            ..Request::default()
        };
        let hits = indexed.search(context, finder, request)?.concat();
        let quoted = context.redactor().text(intent).one_line(100);
        shown.push_line(safe!("{} sections matched \"{}\":", hits.len(), quoted));
        let query = Query::parse(intent);
        for hit in &hits {
            let line = best_line(hit, &query);
            shown.push_line(safe!("  - {}: {}", line_within(&hit.title, 80), line));
        }
        if hits.is_empty() {
            shown.push_line(ends_of(output, PREVIEW));
        }
    } else {
        shown.push_line(ends_of(output, PREVIEW));
    }
    Ok(safe!(
        "{}\nIndexed {} sections as \"{}\": {} in {} lines, of which {} was kept out of context.\n{}",
        shown,
        indexed.sections(),
        indexed.label,
        kilobytes(output.len()),
        output.lines().count(),
        kilobytes(output.len().saturating_sub(shown.len())),
        indexed.advice()
    ))
}

/// Returns the first of a passage's lines that hold the most of a query, from near its match.
fn best_line(hit: &Hit, query: &Query) -> Redacted {
    let lines = hit.text.lines().filter(|line| !line.trim().is_empty());
    let matched = lines.map(|line| {
        let mut found = vec![false; query.terms.len()];
        let mut first = None;
        analyse::terms(line, Style::Prose, |term| {
            if let Some(place) = query.terms.iter().position(|own| own.text == term.text) {
                found[place] = true;
                first.get_or_insert(term.span.start);
            }
        });
        let from = line.floor_char_boundary(first.unwrap_or(0).saturating_sub(150));
        (
            found.into_iter().filter(|&is_found| is_found).count(),
            &line[from..],
        )
    });
    let best = matched.rev().max_by_key(|(count, _)| *count);
    line_within(&hit.text.part(best.map_or("", |(_, line)| line)), 400)
}

/// Puts a text on one line of at most `bytes`, whatever its script.
pub(super) fn line_within(text: &Redacted, bytes: usize) -> Redacted {
    text.one_line(text[..text.floor_char_boundary(bytes)].chars().count())
}
