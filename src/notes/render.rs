//! The text forms of entries and sessions.

use jiff::Timestamp;

use super::{Entry, Kind, Skipped, Summary};
use crate::redact::{Redacted, Redactor};
use crate::safe;

pub fn entries(redactor: &Redactor, entries: &[Entry]) -> Redacted {
    numbered(entries.iter().map(|one| entry(redactor, one)))
}

pub fn sessions(redactor: &Redactor, sessions: &[Summary]) -> Redacted {
    numbered(sessions.iter().map(|one| session(redactor, one)))
}

pub fn handoff_and_recent(
    redactor: &Redactor,
    handoff: Option<&Entry>,
    recent: &[Entry],
) -> Redacted {
    let or_none = |text: Redacted| {
        if text.is_empty() {
            "(none)".into()
        } else {
            text
        }
    };
    safe!(
        "latest_handoff:\n{}\n\nrecent_entries:\n{}",
        or_none(numbered(
            handoff.map(|one| entry(redactor, one)).into_iter()
        )),
        or_none(entries(redactor, recent)),
    )
}

fn numbered(items: impl Iterator<Item = Redacted>) -> Redacted {
    let items = (1_usize..)
        .zip(items)
        .map(|(number, item)| safe!("[{}] {}", number, item));
    Redacted::join(items, "\n\n")
}

fn entry(redactor: &Redactor, entry: &Entry) -> Redacted {
    let kind = if entry.kind == Kind::Note {
        "note"
    } else {
        "handoff"
    };
    let mut text = safe!(
        "{} {} by {}",
        time(redactor, entry.ts),
        kind,
        field(redactor, &entry.agent)
    );
    let fields = [
        (" | project=", Some(&entry.project)),
        (" | session=", entry.session_id.as_ref()),
        (" | task=", entry.task.as_ref()),
    ];
    for (label, value) in fields {
        add(&mut text, label, value.map(|value| field(redactor, value)));
    }
    let masked = |items: &Option<Vec<String>>| -> Vec<Redacted> {
        items
            .iter()
            .flatten()
            .map(|item| redactor.text(item))
            .collect()
    };
    let steps = (1_usize..).zip(masked(&entry.next_steps));
    let steps = steps.map(|(number, step)| safe!("{}. {}", number, step));
    let lines = [
        ("\n", entry.text.as_ref().map(|text| redactor.text(text))),
        ("\ntags: ", Some(Redacted::join(masked(&entry.tags), ", "))),
        (
            "\nsummary: ",
            entry.summary.as_ref().map(|text| redactor.text(text)),
        ),
        ("\nnext_steps: ", Some(Redacted::join(steps, " | "))),
        (
            "\nopen_questions: ",
            Some(Redacted::join(masked(&entry.open_questions), " | ")),
        ),
        (
            "\nfiles: ",
            Some(Redacted::join(masked(&entry.files), ", ")),
        ),
    ];
    for (label, value) in lines {
        add(&mut text, label, value);
    }
    text
}

pub fn session(redactor: &Redactor, session: &Summary) -> Redacted {
    let mut text = safe!(
        "session={} | entries={} | handoffs={} | last={}",
        field(redactor, &session.session_id),
        session.entry_count,
        session.handoff_count,
        time(redactor, session.latest_ts),
    );
    let agents = session.agents.iter().map(|agent| field(redactor, agent));
    let handoff = session.latest_handoff_summary.as_ref();
    add(
        &mut text,
        " | task=",
        session.task.as_ref().map(|task| field(redactor, task)),
    );
    add(&mut text, "\nagents: ", Some(Redacted::join(agents, ", ")));
    add(
        &mut text,
        "\nlatest_handoff: ",
        handoff.map(|text| field(redactor, text)),
    );
    text
}

/// Describes a session on one line, for a list to choose from.
pub fn glance(redactor: &Redactor, session: &Summary) -> Redacted {
    let head = [
        time(redactor, session.latest_ts),
        safe!("entries={}", session.entry_count),
    ];
    let texts = session.task.iter().chain(&session.latest_handoff_summary);
    let texts = texts.map(|text| redactor.text(text).one_line(180));
    Redacted::join(head.into_iter().chain(texts), " | ")
}

/// Acknowledges an entry that was stored in `file`.
pub fn receipt(redactor: &Redactor, entry: &Entry, file: &std::path::Path) -> Redacted {
    safe!(
        "{} {} to {}\nproject={}\nagent={}\nts={}",
        if entry.kind == Kind::Note {
            "Appended note"
        } else {
            "Wrote handoff"
        },
        redactor.text(&entry.id),
        redactor.path(file),
        field(redactor, &entry.project),
        field(redactor, &entry.agent),
        time(redactor, entry.ts),
    )
}

/// Words what could not be read, if there is any such thing.
pub fn skipped(redactor: &Redactor, skipped: &[Skipped]) -> Option<Redacted> {
    const SHOWN: usize = 5;
    let lines = skipped
        .iter()
        .take(SHOWN)
        .map(|Skipped { file, line, error }| match line {
            0 => safe!("Skipped a file: {}", redactor.text(error)),
            _ => safe!(
                "Skipped malformed line {} of {}: {}",
                line,
                redactor.text(file),
                redactor.text(error)
            ),
        });
    let more = (skipped.len() > SHOWN).then(|| safe!("Skipped {} more.", skipped.len() - SHOWN));
    (!skipped.is_empty()).then(|| Redacted::join(lines.chain(more), "\n"))
}

fn time(redactor: &Redactor, time: Timestamp) -> Redacted {
    redactor.text(&format!("{time:.3}"))
}

/// Keeps a value on its line, so that it cannot pose as another entry's heading.
pub fn field(redactor: &Redactor, value: &str) -> Redacted {
    redactor.text(value).one_line(usize::MAX)
}

fn add(text: &mut Redacted, label: &'static str, value: Option<Redacted>) {
    if let Some(value) = value.filter(|value| !value.is_empty()) {
        text.push(label);
        text.push(value);
    }
}
