//! Drift: a contract that is no longer what a repo consumed.

use jiff::Timestamp;
use jiff::civil::Date;
use serde::Serialize;
use similar::TextDiff;

use super::folder::Name;
use super::pins::Slot;
use super::registry::{Ecosystem, Pin, Registry, Repo};
use super::{json, markdown};
use crate::budget::Packer;
use crate::context::Context;
use crate::redact::Redacted;
use crate::safe;

/// Tokens for one diff, and for all the diffs of a report.
const DIFF_BUDGET: usize = 800;
const TOTAL_DIFF_BUDGET: usize = 4_000;
const DIFF_LINE_CHARACTERS: usize = 240;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Drift {
    pub domain: String,
    /// The repo that provided the contract.
    pub source: String,
    pub consumed_version: String,
    pub consumed_on: Option<Date>,
    pub current: Current,
    /// A bounded unified diff from the consumed text, if that was kept.
    pub diff: Option<Redacted>,
}

/// What has become of a consumed contract.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum Current {
    OtherVersion {
        version: String,
    },
    /// The text changed, and the version did not.
    NotBumped,
    Unversioned,
    Gone,
    SourceUnregistered,
    Unreadable {
        reason: String,
    },
}

/// Compares a pin with its source. Gives `None` if they agree, else the source's state and text.
pub(super) fn compare(
    domain: &str,
    pin: &Pin,
    source: Option<&Repo>,
) -> Option<(Current, Option<String>)> {
    let Some(source) = source else {
        return Some((Current::SourceUnregistered, None));
    };
    let read = || {
        source
            .contracts_folder()?
            .read(Name::default().document(domain)?.as_str())
    };
    let text = match read() {
        Ok(Some(text)) => text,
        Ok(None) => return Some((Current::Gone, None)),
        Err(error) => {
            return Some((
                Current::Unreadable {
                    reason: error.message,
                },
                None,
            ));
        }
    };
    let current = match markdown::version(&text) {
        None => Current::Unversioned,
        Some(version) if version != pin.version => Current::OtherVersion {
            version: version.to_owned(),
        },
        Some(_) if pin.has_hash(markdown::hash(&text)) == Some(false) => Current::NotBumped,
        Some(_) => return None,
    };
    Some((current, Some(text)))
}

/// Finds a repo's drift. `known_hash` may give a source's current hash of a contract, to save a read.
pub(super) fn find(
    context: &Context,
    ecosystem: &Ecosystem,
    registry: &Registry,
    consumer: &Repo,
    known_hash: impl Fn(&str, &str) -> Option<u64>,
) -> Vec<Drift> {
    let repos = std::cell::LazyCell::new(|| registry.by_name());
    let mut packer = Packer::new(TOTAL_DIFF_BUDGET);
    let drifted = consumer.pins.iter().filter_map(|(domain, pin)| {
        if known_hash(&pin.source, domain).and_then(|hash| pin.has_hash(hash)) == Some(true) {
            return None;
        }
        let (current, text) = compare(domain, pin, repos.get(&*pin.source).copied())?;
        let texts = text.and_then(|text| {
            Some((
                Slot {
                    ecosystem,
                    consumer,
                    domain,
                }
                .consumed_text()?,
                text,
            ))
        });
        let consumed_at = pin
            .consumed_at
            .as_ref()
            .and_then(|time| time.parse::<Timestamp>().ok());
        Some(Drift {
            domain: domain.clone(),
            source: pin.source.clone(),
            consumed_version: pin.version.clone(),
            consumed_on: consumed_at.map(json::date),
            current,
            diff: texts.map(|(consumed, text)| diff(context, &consumed, &text, &mut packer)),
        })
    });
    drifted.collect()
}

/// Both texts are masked whole before the diff cuts them, so no secret is split from its label.
fn diff(context: &Context, consumed: &str, current: &str, total: &mut Packer) -> Redacted {
    let redactor = context.redactor();
    let current = redactor.text(&markdown::normalized(current));
    let whole = TextDiff::from_lines(consumed, &*current)
        .unified_diff()
        .context_radius(1)
        .to_string();
    if whole.is_empty() {
        return "(only masked values differ)".into();
    }
    let mut packer = Packer::new(DIFF_BUDGET);
    let mut lines: Vec<Redacted> = (redactor.text(&whole).parts(str::lines))
        .map(|line| match line.char_indices().nth(DIFF_LINE_CHARACTERS) {
            Some((end, _)) => safe!("{}…", line.slice(0..end)),
            None => line,
        })
        .take_while(|line| packer.take(line) && total.take(line))
        .collect();
    let left_out = whole.lines().count().saturating_sub(lines.len());
    if left_out > 0 {
        lines.push(safe!(
            "… {} more diff line(s); bridge_get_contract gives the whole contract",
            left_out
        ));
    }
    Redacted::join(lines, "\n")
}
