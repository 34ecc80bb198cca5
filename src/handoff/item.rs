//! The pieces that a handoff is packed from.

use serde_json::Value;

use crate::agents::envelope;
use crate::budget;
use crate::history::view;
use crate::redact::Redacted;
use crate::safe;

/// A quotation that would be cut to less than this says nothing.
const SHORTEST_QUOTATION: usize = 30;

/// In the order in which they are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    OpenWork,
    Evidence,
    Repository,
    Abandoned,
    Decisions,
    Assumptions,
    Findings,
    Notes,
    Summary,
    Conversation,
    Diffs,
}

impl Section {
    pub fn heading(self) -> &'static str {
        match self {
            Self::OpenWork => "\n## Open work\n\n",
            Self::Evidence => "\n## Tests, builds and errors\n\n",
            Self::Repository => "\n## The repository now\n\n",
            Self::Abandoned => "\n## Tried and given up\n\n",
            Self::Decisions => "\n## Decisions\n\n",
            Self::Assumptions => "\n## Assumptions\n\n",
            Self::Findings => "\n## Subagents' findings\n\n",
            Self::Notes => "\n## Shared notes\n\n",
            Self::Summary => "\n## The agent's last summary, in its own words\n\n",
            Self::Conversation => "\n## The agent's recent steps, newest first\n\n",
            Self::Diffs => "\n## Uncommitted changes\n\n",
        }
    }

    /// Names its items where some are left out.
    pub fn noun(self) -> &'static str {
        match self {
            Self::OpenWork => "open work",
            Self::Evidence => "runs and errors",
            Self::Repository => "files and commits",
            Self::Abandoned => "abandoned approaches",
            Self::Decisions => "decisions",
            Self::Assumptions => "assumptions",
            Self::Findings => "findings",
            Self::Notes => "notes",
            Self::Summary => "summaries",
            Self::Conversation => "earlier steps",
            Self::Diffs => "diffs",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// Without it the handoff is of no use. It gets room even when the user's words overflow.
    Essential,
    Core,
    Extra,
    /// Only while there is room to spare.
    Filler,
}

impl Priority {
    /// Ranks the item at `index` of a list that opens with `essential` items and then `core` ones.
    pub fn by_position(index: usize, essential: usize, core: usize) -> Self {
        match index {
            index if index < essential => Self::Essential,
            index if index < essential + core => Self::Core,
            _ => Self::Extra,
        }
    }
}

/// One bullet: a line of cb's words, and perhaps a quotation that can be shortened.
#[derive(Debug, Clone)]
pub struct Item {
    pub section: Section,
    pub priority: Priority,
    /// The event to fetch if it is left out.
    pub number: Option<u64>,
    pub line: Redacted,
    pub quotation: Redacted,
    /// The quotation takes at most one part in this many of the budget.
    pub share: usize,
    /// What it adds to the package, under which key.
    pub records: Vec<(&'static str, Value)>,
}

impl Item {
    pub fn new(section: Section, priority: Priority, number: Option<u64>, line: Redacted) -> Self {
        Self {
            section,
            priority,
            number,
            line,
            quotation: Redacted::default(),
            share: 1,
            records: Vec::new(),
        }
    }

    #[must_use]
    pub fn quoting(mut self, quotation: Redacted, share: usize) -> Self {
        self.quotation = quotation;
        self.share = share;
        self
    }

    #[must_use]
    pub fn recording(mut self, key: &'static str, record: Value) -> Self {
        self.records.push((key, record));
        self
    }

    /// Renders the item in at most `room` tokens.
    pub fn render(&self, budget: usize, room: usize) -> Option<Fitted> {
        let limit = (budget / self.share).max(2 * SHORTEST_QUOTATION);
        bullet(&self.line, &self.quotation, limit, room)
    }
}

/// Renders a line and its quotation, cut to `limit`, in at most `room` tokens.
pub fn bullet(line: &Redacted, quotation: &Redacted, limit: usize, room: usize) -> Option<Fitted> {
    fit(quotation, limit, room, budget::shorten, |quotation| {
        safe!(
            "- {}\n{}",
            line,
            view::quote(quotation).prefixed("  ", str::lines)
        )
    })
}

pub struct Fitted {
    pub text: Redacted,
    pub cost: usize,
    pub is_shortened: bool,
}

/// Renders `text`, shortened to `limit` tokens or further, until the whole takes at most `room`.
pub fn fit(
    text: &Redacted,
    limit: usize,
    room: usize,
    shorten: impl Fn(&Redacted, usize) -> Redacted,
    render: impl Fn(&Redacted) -> Redacted,
) -> Option<Fitted> {
    let mut limit = limit.min(room);
    loop {
        let kept = shorten(text, limit);
        let is_shortened = kept != *text;
        if is_shortened && limit < SHORTEST_QUOTATION {
            return None;
        }
        let rendered = envelope::defuse(&render(&kept));
        let cost = budget::count(&rendered);
        match cost.checked_sub(room) {
            None | Some(0) => {
                return Some(Fitted {
                    text: rendered,
                    cost,
                    is_shortened,
                });
            }
            Some(excess) => limit = limit.min(budget::count(&kept)).checked_sub(excess)?,
        }
    }
}

/// Writes a name, a path or a command on one line, as code.
pub fn code(text: &Redacted) -> Redacted {
    let line = text.one_line(200);
    if line.contains('`') {
        safe!("`` {} ``", line.replace("``", "` `"))
    } else {
        safe!("`{}`", line)
    }
}

/// Writes a short text of the agent's on one line, in quotation marks.
pub fn cited(text: &Redacted) -> Redacted {
    safe!("“{}”", text.one_line(500).replace("”", "\""))
}
