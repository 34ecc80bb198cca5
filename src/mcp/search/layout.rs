//! The text of a search's answer.

use std::io::Write;

use crate::budget::RESULT_BYTES;
use crate::find::{Answer, Citation, Hit};
use crate::history::view;
use crate::redact::{Redacted, Redactor};
use crate::safe;

const LONGEST_QUERY: usize = 120;
const CAPPED: &str = "(output cap reached)";

pub fn render(
    redactor: &Redactor,
    queries: &[String],
    answer: &Answer,
    remarks: impl Iterator<Item = Redacted>,
) -> Redacted {
    let mut notes: Vec<Redacted> = Vec::new();
    if answer.hits.iter().any(Vec::is_empty) {
        let problems = answer.problems.iter().take(3);
        notes.extend(problems.map(|p| safe!("Note: {}", redactor.text(p).one_line(400))));
    }
    notes.extend(remarks);
    let heading = |query: &String| {
        let line = redactor.text(query).one_line(LONGEST_QUERY);
        safe!(
            "## {}",
            line.slice(0..line.floor_char_boundary(2 * LONGEST_QUERY))
        )
    };
    let headings: Vec<Redacted> = queries.iter().map(heading).collect();
    let fixed = headings
        .iter()
        .chain(&notes)
        .map(|text| text.len() + 2 * CAPPED.len());
    let empty = (0..queries.len()).filter(|&query| answer.hits[query].is_empty());
    let fixed = fixed.chain(empty.map(|query| answer.why_empty(query).len()));
    let mut room = RESULT_BYTES.checked_sub(fixed.sum());
    let mut sections = Vec::new();
    for (query, (mut section, hits)) in headings.into_iter().zip(&answer.hits).enumerate() {
        if hits.is_empty() {
            section.push(safe!("\n\n{}", answer.why_empty(query)));
        }
        for hit in hits.iter().map(hit) {
            room = room.and_then(|room| room.checked_sub(hit.len() + 2));
            if room.is_none() {
                section.push(safe!("\n\n{}", CAPPED));
                break;
            }
            section.push(safe!("\n\n{}", hit));
        }
        sections.push(section);
    }
    if room.is_none() {
        notes.insert(
            0,
            "For the rest, search again with fewer queries, or with `source` or `in`.".into(),
        );
    }
    Redacted::join(
        [Redacted::join(sections, "\n\n---\n\n")]
            .into_iter()
            .chain(notes),
        "\n\n",
    )
}

fn hit(hit: &Hit) -> Redacted {
    let body = match &hit.citation {
        Citation::Line {
            path,
            line,
            is_file: true,
        } => safe!("{}\n\n({}:{})", hit.text, path.one_line(1_000), line),
        Citation::Line { .. } => hit.text.clone(),
        // What an agent or a tool once said is quoted, so that it cannot pose as anything else.
        Citation::Event {
            session,
            event,
            time,
            ..
        } => safe!(
            "{}\n({}; more: history_read session={} from={})",
            view::quote(&hit.text),
            view::minute(*time),
            session,
            event
        ),
    };
    safe!(
        "--- [{}] ---\n### {}\n\n{}",
        hit.source,
        hit.title.one_line(1_000),
        body
    )
}

/// Writes to the server's log, which is its stderr.
pub fn log(line: &Redacted) {
    let _ = writeln!(std::io::stderr(), "{line}");
}
