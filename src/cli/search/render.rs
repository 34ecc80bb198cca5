//! Hits as people read them: grouped by file or session, with the matches highlighted.

use crate::budget;
use crate::cli::console::{ACCENT, BOLD, DIM, WARNING, styled};
use crate::find::{Citation, Hit};
use crate::history::view;
use crate::redact::Redacted;
use crate::safe;
use crate::search::excerpt;

/// The characters of a hit that are shown, unless a budget asks for all.
pub const GLIMPSE: usize = 320;

pub fn hits(hits: &[Hit], terms: &[String], is_whole: bool) -> Redacted {
    let mut groups: Vec<Vec<&Hit>> = Vec::new();
    for hit in hits {
        match groups
            .iter_mut()
            .find(|group| group[0].source == hit.source)
        {
            Some(group) => group.push(hit),
            None => groups.push(vec![hit]),
        }
    }
    let render = |group: &Vec<&Hit>| {
        let mut text = safe!("{}\n", header(group[0]));
        for hit in group {
            text.push_line(safe!("  {}  {}", styled(ACCENT, citation(hit)), hit.title));
            for line in hit
                .text
                .parts(str::lines)
                .filter(|line| is_whole || !line.trim().is_empty())
            {
                text.push_line(safe!("    {}", highlighted(&line, terms)));
            }
        }
        text
    };
    Redacted::join(groups.iter().map(render), "\n")
}

/// Counts the tokens of a text as it is printed into a pipe.
pub fn cost(text: &Redacted) -> usize {
    budget::count(&format!("{}\n", anstream::adapter::strip_str(text)))
}

fn header(hit: &Hit) -> Redacted {
    match &hit.citation {
        Citation::Line { .. } => styled(BOLD, &hit.source),
        Citation::Event {
            session_title,
            agent,
            time,
            ..
        } => {
            let details = safe!("({}, {})", agent, view::minute(*time));
            safe!("{} {}", styled(BOLD, session_title), styled(DIM, details))
        }
    }
}

/// Says where a hit is, in the form that opens it.
fn citation(hit: &Hit) -> Redacted {
    match &hit.citation {
        Citation::Line {
            path,
            line,
            is_file: true,
        } => safe!("{}:{}", path, line),
        Citation::Line { line, .. } => safe!("line {}", line),
        Citation::Event { session, event, .. } => {
            safe!("cb show {} --events {}", view::shell_word(session), event)
        }
    }
}

fn highlighted(line: &Redacted, terms: &[String]) -> Redacted {
    let (mut text, mut done) = (Redacted::default(), 0);
    for found in excerpt::matches(line, terms) {
        if found.span.end > done {
            let start = found.span.start.max(done);
            text.push(line.slice(done..start));
            text.push(styled(WARNING, line.slice(start..found.span.end)));
            done = found.span.end;
        }
    }
    text.push(line.slice(done..line.len()));
    text
}
