//! `cb repo check`: everything that should stop a commit.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::Value;

use super::folder::{CONTRACTS, Name, domain_and_component};
use super::json::Object;
use super::registry::Ecosystem;
use super::report::inline;
use super::watches::Watches;
use super::{Here, contracts, drift, manifest, markdown};
use crate::error::Result;
use crate::redact::Redacted;

#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Drift,
    Contract,
    Manifest,
    Unreachable,
}

#[derive(Debug, Serialize)]
pub struct Problem {
    pub kind: Kind,
    pub message: Redacted,
}

pub fn problems(here: &Here) -> Result<Vec<Problem>> {
    let context = here.context;
    let redactor = context.redactor();
    let ecosystem = Ecosystem::locate(&context.env)?;
    let registry = ecosystem.registry()?;
    let identity = here.identify(&registry);
    if let Some(notice) = identity.notice() {
        context.warn(notice);
    }
    let drifted = (identity.entry.into_iter())
        .flat_map(|own| drift::find(context, &ecosystem, &registry, own, |_, _| None));
    let mut problems: Vec<Problem> = drifted
        .map(|drift| Problem {
            kind: Kind::Drift,
            message: drift.text(&redactor),
        })
        .collect();
    let mut add = |kind, message: String| {
        problems.push(Problem {
            kind,
            message: inline(&redactor, &message),
        })
    };

    let folder = here.contracts_folder()?;
    let is_contract = |name: &String| !name.eq_ignore_ascii_case("README");
    for name in contracts::list(here)?.into_iter().filter(is_contract) {
        match folder.read(&name) {
            Ok(Some(text)) if markdown::version(&text).is_none() => {
                add(
                    Kind::Contract,
                    format!("contract \"{name}\" has no version under a `## Version` heading"),
                );
            }
            Ok(_) => {}
            Err(error) => add(Kind::Contract, error.message),
        }
    }
    match manifest::read(here).and_then(|manifest| Ok((Watches::of(&manifest)?, manifest))) {
        Ok((watches, manifest)) => {
            let documents = here
                .context_folder()?
                .documents(context, &Name::default())?;
            for message in disagreements(&manifest, &documents) {
                add(Kind::Manifest, message);
            }
            for repo in watches
                .listed_repos()
                .filter(|repo| registry.get(repo).is_none())
            {
                context.warn(format!(
                    "manifest.json watches \"{repo}\", which is not registered"
                ));
            }
        }
        Err(error) => add(Kind::Manifest, error.message),
    }
    for error in registry
        .repos
        .iter()
        .filter_map(|repo| repo.contracts_folder().err())
    {
        add(Kind::Unreachable, error.message);
    }
    Ok(problems)
}

/// Compares the manifest's `domains` with the files, as far as it follows the convention.
fn disagreements(manifest: &Object, documents: &[String]) -> Vec<String> {
    let Some(Value::Object(domains)) = manifest.get("domains") else {
        return Vec::new();
    };
    let listed: BTreeSet<String> = (domains.iter())
        .flat_map(|(domain, components)| {
            let components = components
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(Value::as_str);
            components.map(move |name| format!("{domain}/{}", name.trim_suffix(".md")))
        })
        .collect();
    let must_be_listed = |name: &str| match domain_and_component(name) {
        (_, None) => false,
        (domain, _) => match domains.get(domain) {
            None | Some(Value::Null) => domain != CONTRACTS,
            Some(components) => components
                .as_array()
                .is_some_and(|all| all.iter().all(Value::is_string)),
        },
    };
    let missing = listed
        .iter()
        .filter(|name| documents.binary_search(name).is_err());
    let unlisted = documents
        .iter()
        .filter(|name| must_be_listed(name) && !listed.contains(*name));
    missing
        .map(|name| {
            format!("manifest.json lists \"{name}\", but .context/{name}.md does not exist")
        })
        .chain(unlisted.map(|name| {
            format!(".context/{name}.md is not listed under `domains` in manifest.json")
        }))
        .collect()
}
