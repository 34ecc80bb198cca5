//! Contracts: the agreed boundaries between repos.

use std::path::Path;

use super::Here;
use super::drift::{self, Current};
use super::folder::Name;
use super::here::in_main_checkout;
use super::log::{self, Subject};
use super::markdown::{self, Earlier};
use super::pins::{Provided, Slot};
use super::registry::{self, Ecosystem, Registry, Repo};
use crate::context::Context;
use crate::error::{Error, Result};

#[derive(Debug)]
pub struct Contract {
    pub text: String,
    /// The repo that provided it, unless it is local.
    pub source: Option<String>,
    /// What the reader should know before relying on it.
    pub cautions: Vec<String>,
}

/// The outcome of a write to a contract or a context file.
#[derive(Debug)]
pub struct Written {
    pub name: String,
    pub cautions: Vec<String>,
}

pub fn list(here: &Here) -> Result<Vec<String>> {
    here.contracts_folder()?
        .documents(here.context, &Name::default())
}

pub fn update(here: &Here, domain: &str, content: &str) -> Result<Written> {
    let name = Name::default().document(domain)?.to_string();
    let folder = here.contracts_folder()?;
    // A file that cannot be read as text can still be replaced.
    let old = folder.read(&name).unwrap_or_default();
    folder.write(&name, content)?;
    let earlier = old.as_deref().map(|text| Earlier {
        version: markdown::version(text),
        text: Some(text),
    });
    let summary = markdown::contract_summary(&here.context.redactor(), earlier, content);
    log::record(here, Subject::Contract(&name), summary);

    let mut cautions = Vec::new();
    let is_edit = old
        .as_deref()
        .is_some_and(|old| markdown::hash(old) != markdown::hash(content));
    match markdown::version(content) {
        None => cautions.push(unversioned(&name)),
        Some(version)
            if is_edit && earlier.and_then(|earlier| earlier.version) == Some(version) =>
        {
            cautions.push(format!("The text changed but the version is still v{version}. Bump it and add a changelog line."));
        }
        Some(_) => {}
    }
    let shared = in_main_checkout(folder.path());
    if old.is_none() {
        cautions.extend(owner_of(here, &name, &shared).map(|owner| {
            format!("{owner} provides this contract too. This copy now hides theirs in this repo, and they do not see it. To change theirs, update it there and delete this one.")
        }));
    }
    if shared != folder.path() {
        cautions.push("This is a linked worktree. Other repos see the contract once it reaches the registered checkout.".to_owned());
    }
    Ok(Written { name, cautions })
}

/// Returns the first other repo that has a contract in another folder than `own`.
fn owner_of(here: &Here, name: &str, own: &Path) -> Option<String> {
    let registry = Ecosystem::existing(&here.context.env)?.registry().ok()?;
    let is_own =
        |repo: &Repo| same_file::is_same_file(repo.contracts_location(), own).unwrap_or(false);
    let providers = providers(&registry, &here.identify(&registry).name);
    let (copies, _) = read_copies(&providers, name);
    let copy = copies.iter().find(|copy| !is_own(copy.source))?;
    Some(copy.source.name.clone())
}

fn providers<'r>(registry: &'r Registry, own: &str) -> Vec<&'r Repo> {
    let provides = |repo: &&Repo| repo.name != own && repo.exposes_contracts();
    registry.repos.iter().filter(provides).collect()
}

fn unversioned(name: &str) -> String {
    format!(
        "Contract \"{name}\" has no version under a `## Version` heading, so it cannot be pinned or checked for drift."
    )
}

/// Finds a contract, here first and then in registry order, and pins one that another repo provides.
pub fn get(here: &Here, domain: &str) -> Result<Contract> {
    let context = here.context;
    let name = Name::default().document(domain)?;
    let domain = name.as_str();
    let local = here.contracts_folder()?.read(domain)?;
    let shared = Ecosystem::locate(&context.env).and_then(|it| Ok((it.registry()?, it)));
    let (registry, ecosystem) = match (shared, &local) {
        (Ok(shared), _) => shared,
        (Err(error), None) => return Err(error),
        (Err(error), Some(text)) => {
            return Ok(Contract {
                text: text.clone(),
                source: None,
                cautions: vec![error.message],
            });
        }
    };
    let identity = here.identify(&registry);
    let slot = (identity.entry).map(|consumer| Slot {
        ecosystem: &ecosystem,
        consumer,
        domain,
    });
    let providers = providers(&registry, &identity.name);
    let (copies, mut failures) = read_copies(&providers, domain);

    let mut cautions = Vec::new();
    let (text, source, pinned) = match (local, copies.first()) {
        (Some(text), _) => {
            let pinned =
                slot.map(|slot| settle_old_pin(context, slot, &registry, &copies, Some(&text)));
            (text, None, pinned)
        }
        (None, Some(first)) => {
            cautions.extend(identity.notice());
            cautions.extend(
                markdown::version(&first.text)
                    .is_none()
                    .then(|| unversioned(domain)),
            );
            // A repo that could not be read might have come first.
            cautions.append(&mut failures);
            let pinned = slot.map(|slot| slot.set(context, first));
            (first.text.clone(), Some(first.source.name.clone()), pinned)
        }
        (None, None) => {
            slot.map(|slot| settle_old_pin(context, slot, &registry, &[], None))
                .transpose()?;
            return Err(not_found(domain, &providers, &failures));
        }
    };
    if let Some(Err(error)) = pinned {
        cautions.push(format!("The pin was not updated: {error}; {}.", error.hint));
    }
    cautions.extend(copies.iter().filter_map(|copy| disagreement(&text, copy)));
    Ok(Contract {
        text,
        source,
        cautions,
    })
}

/// Returns each provider's copy of a contract, and why some providers could not be read.
fn read_copies<'a>(providers: &[&'a Repo], domain: &str) -> (Vec<Provided<'a>>, Vec<String>) {
    let (mut copies, mut failures) = (Vec::new(), Vec::new());
    for &source in providers {
        // Most repos have no such contract, and learning that needs no resolving of symlinks.
        let candidate = source.contracts_location().join(format!("{domain}.md"));
        if !candidate.exists()
            && source.custom_contracts.is_none()
            && source.unreachable().is_none()
        {
            continue;
        }
        match source
            .contracts_folder()
            .and_then(|folder| Ok((folder.file(domain)?, folder.read(domain)?)))
        {
            Ok((file, text)) => copies.extend(text.map(|text| Provided { source, file, text })),
            Err(error) => failures.push(error.message),
        }
    }
    (copies, failures)
}

/// A local read or a miss makes no pin, but must be able to clear the drift of an earlier one.
fn settle_old_pin(
    context: &Context,
    slot: Slot,
    registry: &Registry,
    copies: &[Provided],
    local: Option<&str>,
) -> Result<()> {
    let Some(pin) = slot.pin() else {
        return Ok(());
    };
    let provided = copies.iter().find(|copy| copy.source.name == pin.source);
    match (
        provided,
        drift::compare(slot.domain, pin, registry.get(&pin.source)),
    ) {
        (_, None | Some((Current::Unreadable { .. }, _))) => Ok(()),
        (None, _) => slot.clear(),
        (Some(copy), _) if local.map(markdown::hash) == Some(markdown::hash(&copy.text)) => {
            slot.set(context, copy)
        }
        (Some(_), _) => Err(Error::new(
            format!(
                "this local copy hides the changed contract of repo \"{}\"",
                pin.source
            ),
            "update or delete the copy to clear the drift",
        )),
    }
}

fn disagreement(text: &str, other: &Provided) -> Option<String> {
    let label =
        |text| markdown::version(text).map_or("no version".to_owned(), |it| format!("v{it}"));
    let (shown, hidden) = (label(text), label(&other.text));
    (shown != hidden).then(|| {
        let (repo, file) = (&other.source.name, other.file.display());
        format!("This copy has {shown}, but repo \"{repo}\" has {hidden} in {file}. Check which is current.")
    })
}

fn not_found(domain: &str, providers: &[&Repo], failures: &[String]) -> Error {
    let names = registry::names(providers.iter().copied());
    let mut message =
        format!("contract \"{domain}\" not found. Repos that expose contracts: {names}");
    for failure in failures {
        message = format!("{message}\n{failure}");
    }
    Error::new(
        message,
        "list a repo's contracts with bridge_get_from and the domain `contracts`",
    )
}
