//! The one way out: masks secrets, follows their values, and keeps excluded paths in.

mod answer;
mod classes;
mod clean;
mod confidential;
mod exclude;
mod follow;
mod json;
mod rules;
mod runs;
mod scan;
mod shape;
mod text;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

pub use self::answer::learn_answer;
use self::clean::clean;
pub use self::exclude::{Exclusions, Screened, hides_file_names, printed_file};
pub use self::follow::Fingerprint;
use self::follow::Followed;
use self::scan::{Finding, scan};
pub use self::text::{Harmless, Redacted};

const MASK_OPEN: &str = "[REDACTED:";
const MAX_ROUNDS: usize = 4;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Off,
    Standard,
    #[default]
    Strict,
}

/// Adds the distinctive secrets in `text` to `found`, and tells whether it holds any secret.
pub fn learn(text: &str, found: &mut Vec<Fingerprint>) -> bool {
    let none = Followed::default();
    let mut seen = scan(&clean(text), true, &none);
    found.append(&mut seen.learned);
    !seen.findings.is_empty()
}

/// Like [`learn`], for the contents of an excluded file, where any distinctive value is a secret.
pub fn learn_confidential(text: &str, found: &mut Vec<Fingerprint>) {
    let text = clean(text);
    learn(&text, found);
    confidential::learn(&text, found);
}

#[derive(Debug)]
pub struct Redactor {
    level: Level,
    followed: Followed,
}

impl Redactor {
    pub fn new(level: Level, mut followed: Vec<Fingerprint>) -> Self {
        followed
            .retain(|print| level == Level::Strict || level == Level::Standard && !print.strict);
        Self {
            level,
            followed: Followed::new(followed),
        }
    }

    /// Masks secrets, and drops terminal escapes and control characters.
    pub fn text(&self, text: &str) -> Redacted {
        Redacted(self.masked(text).into_owned())
    }

    /// Like [`Redactor::text`], without copying a text that needs no change.
    pub fn owned(&self, text: String) -> Redacted {
        match self.masked(&text) {
            Cow::Borrowed(same) if same.len() == text.len() => Redacted(text),
            changed => Redacted(changed.into_owned()),
        }
    }

    pub fn path(&self, path: &Path) -> Redacted {
        self.text(&path.to_string_lossy())
    }

    /// Masks followed values in text that [`learn`] found clean. It is free if there are none.
    pub fn followed_only<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if self.followed.is_empty() {
            Cow::Borrowed(text)
        } else {
            self.masked(text)
        }
    }

    /// Masks every string in a value, and renders it indented by two.
    pub fn json(&self, value: &impl Serialize) -> Redacted {
        Redacted(json::mask(
            self,
            &serde_json::to_string_pretty(value).unwrap_or_default(),
        ))
    }

    /// Like [`Redactor::json`], on one line.
    pub fn compact_json(&self, value: &impl Serialize) -> Redacted {
        Redacted(json::mask(
            self,
            &serde_json::to_string(value).unwrap_or_default(),
        ))
    }

    fn masked<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut text = clean(text);
        // A mask can change how the text around it reads. What is left must hold nothing to find.
        for _ in 0..MAX_ROUNDS {
            match self.masked_once(&text) {
                Some(masked) if masked != text => text = Cow::Owned(masked),
                _ => break,
            }
        }
        text
    }

    fn masked_once(&self, text: &str) -> Option<String> {
        if self.level == Level::Off {
            return None;
        }
        let mut found = scan(text, self.level == Level::Strict, &self.followed);
        if found.findings.is_empty() {
            return None;
        }
        // A text follows its own secrets too, also where no session was learnt first.
        found.learned.retain(|print| !self.followed.holds(print));
        let own = Followed::new(std::mem::take(&mut found.learned));
        found.add_followed(text.as_bytes(), &own);
        Some(replace(text, found.findings))
    }
}

/// Puts one mask in place of each group of overlapping findings.
fn replace(text: &str, mut findings: Vec<Finding>) -> String {
    findings.sort_by_key(|finding| finding.range.start);
    let mut masked = String::with_capacity(text.len());
    let mut findings = findings.into_iter().peekable();
    let mut done = 0;
    while let Some(mut best) = findings.next() {
        let mut range = best.range.clone();
        while let Some(next) = findings.next_if(|next| next.range.start < range.end) {
            range.end = range.end.max(next.range.end);
            let rank = |finding: &Finding| (!is_vague(finding.kind), finding.is_followed);
            if rank(&next) > rank(&best) {
                best = next;
            }
        }
        masked.push_str(&text[done..text.floor_char_boundary(range.start).max(done)]);
        masked.extend([MASK_OPEN, best.kind, "]"]);
        done = text.ceil_char_boundary(range.end);
    }
    masked + &text[done..]
}

/// Tells whether a kind names no issuer, so that any which does is preferred.
fn is_vague(kind: &str) -> bool {
    matches!(kind, "secret" | "token" | "password")
}

pub fn has_mask(text: &str) -> bool {
    text.contains(MASK_OPEN)
}

/// Counts the masks in a text, by kind.
pub fn masks_in(text: &Redacted) -> BTreeMap<Redacted, usize> {
    let mut counts = BTreeMap::new();
    for rest in text.split(MASK_OPEN).skip(1) {
        let length = rest
            .bytes()
            .take_while(|&b| shape::is_token_byte(b))
            .count();
        if length > 0 && rest[length..].starts_with(']') {
            *counts.entry(text.part(&rest[..length])).or_default() += 1;
        }
    }
    counts
}
