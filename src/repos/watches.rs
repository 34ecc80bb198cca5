//! Which of the other repos' changes a repo wants to hear of.

use std::collections::BTreeMap;

use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use super::json::Object;
use super::log::{CONTEXT, CONTRACT, MANIFEST};
use crate::error::{Error, Result};

/// The manifest's `watches`. Without any, a repo watches everyone's contracts.
#[derive(Debug, Default)]
pub struct Watches(Option<BTreeMap<String, Vec<String>>>);

/// What is watched in one repo.
#[derive(Debug, Clone, Copy)]
pub enum Watch<'a> {
    Contracts,
    Tokens(&'a [String]),
}

impl Watches {
    pub fn of(manifest: &Object) -> Result<Self> {
        let tokens = |value: &Value| match value {
            // A patch cannot delete, so `null` is how a watch ends.
            Value::Null => Some(Vec::new()),
            Value::String(token) => Some(vec![token.clone()]),
            value => serde_json::from_value(value.clone()).ok(),
        };
        let listed = match manifest.get("watches") {
            None | Some(Value::Null) => return Ok(Self(None)),
            Some(watches) => watches.as_object().and_then(|repos| {
                let repos = repos.iter();
                repos
                    .map(|(repo, value)| Some((repo.clone(), tokens(value)?)))
                    .collect()
            }),
        };
        listed.map(|listed| Self(Some(listed))).ok_or_else(|| {
            Error::new(
                "`watches` in manifest.json does not map repo names to lists of strings",
                r#"write it like {"stockroom": ["contracts", "models"]}"#,
            )
        })
    }

    pub fn on(&self, repo: &str) -> Option<Watch<'_>> {
        match &self.0 {
            None => Some(Watch::Contracts),
            Some(listed) => listed.get(repo).map(|tokens| Watch::Tokens(tokens)),
        }
    }

    pub fn listed_repos(&self) -> impl Iterator<Item = &str> {
        let listed = self.0.iter().flatten();
        listed
            .filter(|(_, tokens)| !tokens.is_empty())
            .map(|(repo, _)| &**repo)
    }
}

impl<'a> Watch<'a> {
    pub fn matches(self, kind: &str, domain: &str) -> bool {
        match self {
            Self::Contracts => kind == CONTRACT,
            Self::Tokens(tokens) => {
                (tokens.iter()).any(|token| is_same(token, domain) || category(token) == Some(kind))
            }
        }
    }

    /// Tells whether anything but contracts can match.
    pub fn reaches_context(self) -> bool {
        self.tokens()
            .iter()
            .any(|token| category(token) != Some(CONTRACT))
    }

    pub fn tokens(self) -> &'a [String] {
        match self {
            Self::Contracts => &[],
            Self::Tokens(tokens) => tokens,
        }
    }
}

/// macOS may spell a folder's accents in another Unicode form than the manifest does.
fn is_same(token: &str, domain: &str) -> bool {
    token == domain || (!token.is_ascii() && token.nfc().eq(domain.nfc()))
}

fn category(token: &str) -> Option<&'static str> {
    let singular = token.strip_suffix(['s', 'S']).unwrap_or(token);
    [CONTRACT, CONTEXT, MANIFEST]
        .into_iter()
        .find(|kind| singular.eq_ignore_ascii_case(kind))
}
