//! The session as one page with no script, that loads nothing. The templates escape all its text.

use askama::Template;

use super::{Export, Output, in_time};
use crate::error::{Error, Result};
use crate::event::{FileChange, Payload};
use crate::history::view::{self, Entry};
use crate::outcome::Outcome;
use crate::redact::Redacted;

#[derive(Template)]
#[template(
    ext = "html",
    source = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{{ title }}</title>
<style>
{{ style|safe }}</style>
<header>
<h1>{{ title }}</h1>
<dl>{% for (label, value) in facts %}<div><dt>{{ label }}</dt><dd>{{ value }}</dd></div>{% endfor %}</dl>
</header>
<main>
"#
)]
struct Top {
    title: Redacted,
    facts: Vec<(&'static str, Redacted)>,
    style: &'static str,
}

#[derive(Template)]
#[template(
    ext = "html",
    source = r##"<article id="e{{ entry.number }}" class="{{ class }}{% if entry.is_subagent %} subagent{% endif %}">
<h2>{{ speaker }}{% if entry.is_subagent %} (subagent){% endif %} <a href="#e{{ entry.number }}">#{{ entry.number }}, {{ time }}</a></h2>
<p>{{ entry.text }}</p>
</article>
"##
)]
struct Message<'a> {
    entry: &'a Entry,
    class: &'static str,
    speaker: &'static str,
    time: Redacted,
}

#[derive(Template)]
#[template(
    ext = "html",
    source = r#"<details id="e{{ entry.number }}" class="{{ class }}{% if entry.is_subagent %} subagent{% endif %}"{% if is_open %} open{% endif %}>
<summary><b>{{ entry.label }}</b> <code>{{ summary }}</code></summary>
{% if !lines.is_empty() %}<pre>
{% for (class, line) in lines %}{% if class.is_empty() %}{{ line }}
{% else %}<span class="{{ class }}">{{ line }}
</span>{% endif %}{% endfor %}</pre>{% endif %}
</details>
"#
)]
struct Step<'a> {
    entry: &'a Entry,
    class: &'static str,
    is_open: bool,
    summary: Redacted,
    lines: Vec<(&'static str, &'a str)>,
}

pub(super) fn write(export: &Export<'_>, output: Output<'_>) -> Result<()> {
    let rendered = |result: askama::Result<String>| {
        result.map_err(|error| {
            Error::new(
                format!("cannot write the page: {error}"),
                "export it as Markdown",
            )
        })
    };
    let title = export.redactor.text(&export.log.session().title);
    output(&rendered(
        Top {
            title,
            facts: export.facts(),
            style: include_str!("page.css"),
        }
        .render(),
    )?)?;
    for event in export.shared(in_time(export.log)?) {
        let event = event?;
        let is_bookkeeping = matches!(
            event.payload,
            Payload::Retraction(_) | Payload::Briefed { .. } | Payload::GitState(_)
        );
        if is_bookkeeping || !export.log.is_live(event.number) {
            continue;
        }
        let entry = &Entry::of(export.log, &event, export.redactor)?;
        let message = |class, speaker| {
            Message {
                entry,
                class,
                speaker,
                time: view::minute(entry.time),
            }
            .render()
        };
        output(&rendered(match &event.payload {
            Payload::User { .. } if entry.label == "user" => message("user", "User"),
            Payload::Assistant { .. } => message("agent", entry.agent),
            Payload::Note(_) => message("agent", "Note"),
            payload => step(entry, payload).render(),
        })?)?;
    }
    output(
        "</main>\n<footer>Exported by Context Bridge. Secrets are masked; excluded files and rewound turns are left out.</footer>\n</html>\n",
    )
}

fn step<'a>(entry: &'a Entry, payload: &Payload) -> Step<'a> {
    let class = match payload {
        Payload::TestRun { report, .. } if report.outcome == Outcome::Passed => "passed",
        Payload::TestRun { report, .. } if report.outcome == Outcome::Failed => "failed",
        Payload::Command {
            exit_code: Some(..=-1 | 1..),
            ..
        }
        | Payload::Error { .. }
        | Payload::Stop { .. }
        | Payload::ToolResult { success: false, .. } => "failed",
        _ => "",
    };
    let (is_diff, is_new_file) = match payload {
        Payload::File {
            change: FileChange::Modified | FileChange::Moved,
            ..
        }
        | Payload::GitDiff { .. } => (true, false),
        Payload::File {
            change: FileChange::Created,
            ..
        } => (false, true),
        _ => (false, false),
    };
    let colour = |line: &str| match line.as_bytes().first() {
        _ if is_new_file => "added",
        Some(b'+') if is_diff => "added",
        Some(b'-') if is_diff => "removed",
        Some(b'@') if is_diff => "hunk",
        _ => "",
    };
    let first_line = entry
        .text
        .part(entry.text.lines().next().unwrap_or_default());
    let summary = first_line.one_line(140);
    let rest = entry
        .text
        .lines()
        .skip(usize::from(summary == first_line))
        .map(|line| ("", line));
    let lines: Vec<_> = rest
        .chain(entry.body.lines().map(|line| (colour(line), line)))
        .collect();
    let is_open = (is_diff || matches!(payload, Payload::TestRun { .. } | Payload::Tasks(_)))
        && lines.len() <= 30;
    Step {
        entry,
        class,
        is_open,
        summary,
        lines,
    }
}
