//! Who consumes which contract, at which version.

use std::collections::HashMap;

use serde::Serialize;

use super::drift::{self, Current};
use super::registry::Registry;
use super::report::inline;
use crate::redact::{Redacted, Redactor};
use crate::safe;

#[derive(Debug, Serialize)]
pub struct Graph<'a> {
    repos: Vec<&'a str>,
    edges: Vec<Edge<'a>>,
}

#[derive(Debug, Serialize)]
struct Edge<'a> {
    consumer: &'a str,
    source: &'a str,
    contract: &'a str,
    version: &'a str,
    drift: Option<Current>,
}

impl<'a> Graph<'a> {
    pub fn of(registry: &'a Registry) -> Self {
        let by_name = registry.by_name();
        let pins =
            (registry.repos.iter()).flat_map(|repo| repo.pins.iter().map(move |pin| (repo, pin)));
        let edges = pins.map(|(repo, (contract, pin))| Edge {
            consumer: &repo.name,
            source: &pin.source,
            contract,
            version: &pin.version,
            drift: drift::compare(contract, pin, by_name.get(&*pin.source).copied())
                .map(|(current, _)| current),
        });
        Self {
            repos: registry.repos.iter().map(|repo| &*repo.name).collect(),
            edges: edges.collect(),
        }
    }

    pub fn text(&self, redactor: &Redactor) -> Redacted {
        if self.edges.is_empty() {
            return "No repo has consumed a contract yet.".into();
        }
        let mut text = Redacted::default();
        for edges in self.edges.chunk_by(|a, b| a.consumer == b.consumer) {
            text.push_line(inline(redactor, edges[0].consumer));
            for edge in edges {
                let source = inline(redactor, edge.source);
                text.push_line(safe!(
                    "  {} from {}{}",
                    edge.label(redactor),
                    source,
                    edge.warning(redactor)
                ));
            }
        }
        text
    }

    /// Draws an arrow from each consumer to its source, dotted where it has drifted.
    pub fn mermaid(&self, redactor: &Redactor) -> Redacted {
        let mut text = Redacted::from("flowchart LR\n");
        let mut nodes = HashMap::new();
        for name in self
            .repos
            .iter()
            .copied()
            .chain(self.edges.iter().map(|edge| edge.source))
        {
            let number = nodes.len();
            nodes.entry(name).or_insert_with(|| {
                text.push_line(safe!(
                    "  r{}[\"{}\"]",
                    number,
                    escaped(&inline(redactor, name))
                ));
                number
            });
        }
        for edge in &self.edges {
            let arrow = if edge.drift.is_some() { "-.->" } else { "-->" };
            let label = escaped(&safe!("{}{}", edge.label(redactor), edge.warning(redactor)));
            text.push_line(safe!(
                "  r{} {}|\"{}\"| r{}",
                nodes[edge.consumer],
                arrow,
                label,
                nodes[edge.source]
            ));
        }
        text
    }
}

impl Edge<'_> {
    fn label(&self, redactor: &Redactor) -> Redacted {
        safe!(
            "{} v{}",
            inline(redactor, self.contract),
            inline(redactor, self.version)
        )
    }

    fn warning(&self, redactor: &Redactor) -> Redacted {
        let warning = self
            .drift
            .as_ref()
            .map(|current| safe!(" ⚠ {}", current.text(redactor, self.version)));
        warning.unwrap_or_default()
    }
}

/// Spells as entity codes the characters that Mermaid reads as syntax, Markdown or HTML.
fn escaped(label: &Redacted) -> Redacted {
    let mut text = Redacted::default();
    for (start, character) in label.char_indices() {
        if "\"#%&<>`|\\*[]{};$".contains(character) {
            text.push(safe!("#{};", u32::from(character)));
        } else {
            text.push(label.slice(start..start + character.len_utf8()));
        }
    }
    text
}
