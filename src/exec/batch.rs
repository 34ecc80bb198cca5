//! Runs several shell commands, indexes all that they print, and answers questions from it.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::child::{self, Allowance};
use super::guard::Guard;
use super::indexed::{Indexed, kilobytes};
use super::language::Program;
use super::screen::Screen;
use super::{Cancelled, Executor, Language, ReadGate, project_root, reply};
use crate::budget::RESULT_BYTES;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::find::{Hit, Kinds, Request};
use crate::process::Ending;
use crate::redact::Redacted;
use crate::safe;
use crate::search::chunk::Format;

/// With this many of each, the list of commands and the queries' headings still fit a result.
const MOST_STEPS: usize = 100;
const MOST_QUERIES: usize = 50;
const EXCERPTS: usize = 3;
const EXCERPT_CHARACTERS: usize = 3_000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Step {
    /// The title of this command's output.
    label: String,
    command: String,
}

pub struct Batch<'a> {
    pub steps: &'a [Step],
    pub queries: &'a [String],
    /// For all the commands together.
    pub timeout: Duration,
}

/// What came of one step. One that was skipped has no ending.
struct Done {
    title: Redacted,
    output: Redacted,
    ending: Option<Ending>,
}

impl Done {
    fn status(&self) -> Redacted {
        let skipped = "Skipped: the batch had run out of time or of room for output";
        self.ending.map_or(skipped.into(), reply::status)
    }

    /// Fences the output, so that none of its lines can pose as another command's heading.
    fn section(&self) -> Redacted {
        let runs = self.output.split('\n').map(str::trim_ascii_start);
        let longest = runs
            .map(|line| line.len() - line.trim_start_matches('`').len())
            .max();
        let fence = Redacted::join(
            std::iter::repeat_n("`", longest.unwrap_or(0).max(2) + 1),
            "",
        );
        let output = self.output.part(self.output.trim_end());
        safe!(
            "# {}\n\n{}\n{}\n{}\n{}\n",
            self.title,
            fence,
            output,
            fence,
            self.status()
        )
    }
}

impl Executor {
    pub fn batch(
        &self,
        context: &Context,
        batch: &Batch<'_>,
        cancelled: Cancelled<'_>,
    ) -> Result<Redacted> {
        let (steps, queries) = (batch.steps.len(), batch.queries.len());
        if !(1..=MOST_STEPS).contains(&steps) || !(1..=MOST_QUERIES).contains(&queries) {
            return Err(Error::new(
                format!("the batch has {steps} commands and {queries} queries"),
                format!("give 1 to {MOST_STEPS} commands and 1 to {MOST_QUERIES} queries"),
            ));
        }
        // Without a store the output would be lost, so find that out before anything runs.
        context.data_dir()?;
        let done = run(context, batch, cancelled)?;
        let titles = Redacted::join(done.iter().map(|step| &step.title), ",");
        let name: String = "batch:".chars().chain(titles.chars().take(80)).collect();
        let whole = Redacted::join(done.iter().map(Done::section), "\n");
        let indexed = Indexed::keep(context, &name, &whole, Format::Markdown)?;

        let mut listing = Redacted::from("## Indexed Sections\n\n");
        for step in &done {
            let size = kilobytes(step.output.len());
            listing.push_line(safe!("- {} ({}) {}", step.title, size, step.status()));
        }
        let advice = indexed.advice();
        let room = RESULT_BYTES.saturating_sub(listing.len() + advice.len());
        // The commands have run, so an error here must not read as if they had not.
        let unanswered = |error: Error| {
            let why = context.redactor().text(&format!("{error}; {}", error.hint));
            let advice = "The commands ran, and their output is indexed, but the search failed";
            (safe!("{}: {}.\n\n", advice, why.one_line(600)), 0)
        };
        let answers = self.answers(context, &indexed, batch.queries, room);
        let (answers, shown) = answers.unwrap_or_else(unanswered);
        let bytes: usize = done.iter().map(|step| step.output.len()).sum();
        let totals = safe!(
            "Executed {} commands ({} lines, {}). Indexed {} sections as \"{}\". Searched {} queries. {} was kept out of context.",
            done.iter().filter(|step| step.ending.is_some()).count(),
            done.iter()
                .map(|step| step.output.lines().count())
                .sum::<usize>(),
            kilobytes(bytes),
            indexed.sections(),
            indexed.label,
            queries,
            kilobytes(bytes.saturating_sub(shown))
        );
        Ok(safe!("{}\n\n{}\n{}{}", totals, listing, answers, advice))
    }

    /// Words each query's excerpts within `room` bytes, and counts the bytes of the excerpts.
    fn answers(
        &self,
        context: &Context,
        indexed: &Indexed,
        queries: &[String],
        room: usize,
    ) -> Result<(Redacted, usize)> {
        const ELSEWHERE: &str = "No match in this batch. These are from other indexed sources.\n\n";
        const CAPPED: &str = "(output cap reached)\n\n";
        let request = |queries| Request {
            queries,
            kinds: Kinds::DOCS,
            limit: EXCERPTS,
            excerpt: EXCERPT_CHARACTERS,
            ..Request::default()
        };
        let redactor = context.redactor();
        let mut answers: Vec<(Redacted, Vec<Redacted>)> = Vec::new();
        let gate = ReadGate::new(context);
        let found = indexed.search(context, &self.finder, request(queries))?;
        for (query, mut hits) in queries.iter().zip(found) {
            let mut opening = safe!("## {}\n\n", reply::line_within(&redactor.text(query), 120));
            let is_elsewhere = hits.is_empty();
            if is_elsewhere {
                let alone = Request {
                    may_show: &|file| gate.allows(file),
                    ..request(std::slice::from_ref(query))
                };
                hits = self.finder.search(context, &alone)?.hits.concat();
                opening.push(if hits.is_empty() {
                    "No results found.\n\n"
                } else {
                    ELSEWHERE
                });
            }
            let excerpt = |hit: &Hit| match is_elsewhere {
                true => safe!("### {} [{}]\n{}\n\n", hit.title, hit.source, hit.text),
                false => safe!("### {}\n{}\n\n", hit.title, hit.text),
            };
            answers.push((opening, hits.iter().map(excerpt).collect()));
        }

        answers.extend(gate.note().map(|note| (safe!("{}\n\n", note), Vec::new())));

        // Every query gets its best excerpt before any gets its second.
        let openings: usize = answers
            .iter()
            .map(|(text, _)| text.len() + CAPPED.len())
            .sum();
        let (room, mut shown) = (room.saturating_sub(openings), 0);
        for place in 0..EXCERPTS {
            for (text, excerpts) in &mut answers {
                match excerpts.get(place) {
                    Some(excerpt) if shown + excerpt.len() <= room => {
                        shown += excerpt.len();
                        text.push(excerpt);
                    }
                    Some(_) => {
                        text.push(CAPPED);
                        excerpts.clear();
                    }
                    None => {}
                }
            }
        }
        Ok((
            Redacted::join(answers.iter().map(|(text, _)| text), ""),
            shown,
        ))
    }
}

/// Runs the steps in order, once none of them is forbidden.
fn run(context: &Context, batch: &Batch<'_>, cancelled: Cancelled<'_>) -> Result<Vec<Done>> {
    let root = project_root(context);
    let guard = Guard::new(context, &root)?;
    let checked = (batch.steps.iter()).map(|step| guard.check_code(Language::Shell, &step.command));
    let all_commands = checked.collect::<Result<Vec<_>>>()?.join("\n");

    let mut screen = Screen::new(context, &root, &guard.exclusions, &all_commands);
    let mut allowance = Allowance::new(batch.timeout, cancelled);
    let mut results = Vec::new();
    for step in batch.steps {
        if allowance.is_spent() {
            results.push((String::new(), None));
            continue;
        }
        let program = Program {
            language: Language::Shell,
            code: &step.command,
            file: None,
        };
        let (_, captured) = child::run(&context.env, &root, &program, true, &mut allowance)?;
        results.push((
            screen.admit(&step.command, captured.stdout),
            Some(captured.ending),
        ));
    }
    let redactor = screen.redactor();
    let done = batch
        .steps
        .iter()
        .zip(results)
        .map(|(step, (output, ending))| Done {
            title: reply::line_within(&redactor.text(&step.label), 80),
            output: redactor.text(&output),
            ending,
        });
    Ok(done.collect())
}
