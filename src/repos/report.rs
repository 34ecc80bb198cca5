//! The wording of drift, changes and repos, for agents and people alike.

use std::collections::HashSet;

use super::changes::Report;
use super::drift::{Current, Drift};
use super::registry::{Registry, Repo};
use super::{Change, json};
use crate::redact::{Redacted, Redactor};
use crate::safe;

/// Other repos wrote these values, so each stays on its line and cannot pose as a part of the report.
pub fn inline(redactor: &Redactor, text: &str) -> Redacted {
    redactor.text(text).one_line(300)
}

impl Report {
    /// Words the report, with all the drift and at most `limit` changes.
    pub fn text(&self, redactor: &Redactor, limit: usize) -> Redacted {
        let since = self
            .since
            .map_or("the beginning".into(), |day| safe!("{}", day));
        let mut sections = Vec::new();
        if !self.drift.is_empty() {
            let mut text = safe!("Version drift detected ({}):\n", self.drift.len());
            for drift in &self.drift {
                text.push(safe!("\n  ⚠ {}", drift.text(redactor)));
            }
            text.push("\n\nRead a contract again with bridge_get_contract to clear its drift.");
            sections.push(text);
        }
        if !self.changes.is_empty() {
            let mut text = safe!("{} change(s) since {}:\n", self.changes.len(), since);
            let shown = newest(&self.changes, limit);
            for change in &shown {
                let summary = inline(redactor, &change.summary);
                text.push(safe!(
                    "\n  {}\n    → {}",
                    change.headline(redactor),
                    summary
                ));
            }
            let earliest = self.changes.iter().map(|change| change.timestamp).min();
            if let Some(earliest) = earliest.filter(|_| shown.len() < self.changes.len()) {
                text.push(safe!(
                    "\n\n{} earlier change(s) are left out; `cb repo changes --since {}` lists them.",
                    self.changes.len() - shown.len(),
                    json::date(earliest)
                ));
            }
            sections.push(text);
        }
        if sections.is_empty() {
            sections.push(safe!("No changes or version drift since {}.", since));
        }
        let mut text = Redacted::join(sections, "\n\n---\n\n");
        if let Some(notice) = &self.notice {
            text.push(safe!("\n\n{}", redactor.text(notice)));
        }
        text
    }
}

/// Over the limit, each file keeps only its last change, so that a busy one cannot crowd out the rest.
fn newest(changes: &[Change], limit: usize) -> Vec<&Change> {
    let mut files = HashSet::new();
    let mut shown: Vec<&Change> = (changes.iter().rev())
        .filter(|it| {
            changes.len() <= limit || files.insert((&it.repo, &it.kind, &it.domain, &it.component))
        })
        .take(limit)
        .collect();
    shown.reverse();
    shown
}

impl Change {
    /// Returns `[date] repo updated type "name"`.
    pub fn headline(&self, redactor: &Redactor) -> Redacted {
        let [repo, kind, name] =
            [&self.repo, &self.kind, &self.name()].map(|text| inline(redactor, text));
        safe!(
            "[{}] {} updated {} \"{}\"",
            json::date(self.timestamp),
            repo,
            kind,
            name
        )
    }
}

impl Drift {
    /// Says on one line what was consumed and what became of it.
    pub fn headline(&self, redactor: &Redactor) -> Redacted {
        safe!(
            "contract \"{}\": you consumed v{} from {} on {}, {}",
            inline(redactor, &self.domain),
            inline(redactor, &self.consumed_version),
            inline(redactor, &self.source),
            self.consumed_on
                .map_or("an unknown date".into(), |day| safe!("{}", day)),
            self.current.text(redactor, &self.consumed_version)
        )
    }

    /// Returns the headline, with the diff indented below it.
    pub fn text(&self, redactor: &Redactor) -> Redacted {
        let mut text = self.headline(redactor);
        for line in self.diff.iter().flat_map(|diff| diff.parts(str::lines)) {
            text.push(safe!("\n      {}", line));
        }
        text
    }
}

impl Current {
    pub(super) fn text(&self, redactor: &Redactor, consumed_version: &str) -> Redacted {
        match self {
            Self::OtherVersion { version } => safe!("current is v{}", inline(redactor, version)),
            Self::NotBumped => safe!(
                "current is v{} with changed content (the version was not bumped)",
                inline(redactor, consumed_version)
            ),
            Self::Unversioned => "current has no version".into(),
            Self::Gone => "but its file is gone".into(),
            Self::SourceUnregistered => "but that repo is no longer registered".into(),
            Self::Unreadable { reason } => safe!("but {}", inline(redactor, reason)),
        }
    }
}

impl Registry {
    /// Lists the repos, with what each exposes.
    pub fn text(&self, redactor: &Redactor) -> Redacted {
        if self.repos.is_empty() {
            return "No repos are registered. Register one with bridge_register or `cb repo init`."
                .into();
        }
        let mut text = Redacted::from("Ecosystem repos:");
        for repo in &self.repos {
            text.push(safe!("\n  - {}", inline(redactor, &repo.name)));
            if let Some(stack) = &repo.stack {
                text.push(safe!(" ({})", inline(redactor, stack)));
            }
            text.push(safe!(
                "\n    exposes: {}",
                inline(redactor, &repo.exposes.join(", "))
            ));
            if let Some(reason) = repo.unreachable() {
                text.push(safe!("\n    unreachable: {}", inline(redactor, &reason)));
            }
        }
        text
    }
}

impl Repo {
    pub fn registered_text(&self, redactor: &Redactor) -> Redacted {
        safe!(
            "✓ Registered \"{}\"\n  exposes: {}\n  stack: {}",
            inline(redactor, &self.name),
            inline(redactor, &self.exposes.join(", ")),
            inline(redactor, self.stack.as_deref().unwrap_or("not given"))
        )
    }
}
