//! The `repos` toolset: context and contracts across repositories.

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;

use super::toolset::Object;
use super::{Call, Effect, NoArguments, Reply, Tool, Toolset};
use crate::error::Result;
use crate::exec::DenyRules;
use crate::notes::given;
use crate::redact::Redacted;
use crate::repos::changes::{self, Since};
use crate::repos::documents::{self, Documents};
use crate::repos::register::{self, Registration};
use crate::repos::registry::Registry;
use crate::repos::report::inline;
use crate::repos::skills::{self, Outcome};
use crate::repos::{Here, Registrar, contracts, manifest};
use crate::safe;

/// Keeps a report of changes within what agents show of a result.
const CHANGE_LIMIT: usize = 100;

#[derive(Default)]
pub struct Repos;

impl Toolset for Repos {
    const INSTRUCTIONS: &str = "In a repo with a .context folder, call bridge_changes when you start, and \
        bridge_get_contract before you use another repo's API. Record what you change with bridge_update \
        and bridge_update_contract.";

    fn tools() -> Vec<Tool<Self>> {
        use Effect::{Adds, Reads, Replaces};
        vec![
            Tool::new(
                "bridge_manifest",
                Reads,
                "Read this repo's manifest: project, stack, domains, watches.",
                Self::manifest,
            ),
            Tool::new(
                "bridge_manifest_update",
                Replaces,
                "Patch this repo's manifest. Objects merge; arrays and other values replace.",
                Self::manifest_update,
            ),
            Tool::new(
                "bridge_get",
                Reads,
                "Read .context/<domain>/<component>.md of this repo. Without component, list the domain.",
                Self::get,
            ),
            Tool::new(
                "bridge_update",
                Replaces,
                "Create or replace .context/<domain>/<component>.md, a Markdown note on this repo's internals.",
                Self::update,
            ),
            Tool::new(
                "bridge_list",
                Reads,
                "List this repo's context files.",
                Self::list,
            ),
            Tool::new(
                "bridge_get_from",
                Reads,
                "Read another repo's context file, to debug a mismatch with its contract. Without component, list the domain.",
                Self::get_from,
            ),
            Tool::new(
                "bridge_register",
                Replaces,
                "Register a repo so that others find it, or update its entry.",
                Self::register,
            ),
            Tool::new(
                "bridge_discover",
                Reads,
                "List the registered repos, or describe one with its manifest.",
                Self::discover,
            ),
            Tool::new(
                "bridge_get_contract",
                Adds,
                "Read a contract, this repo's or another's. Pins another's version, which clears its drift.",
                Self::get_contract,
            ),
            Tool::new(
                "bridge_update_contract",
                Replaces,
                "Create or replace a contract that this repo owns. It needs a `## Version` heading: bump it and add a dated changelog line.",
                Self::update_contract,
            ),
            Tool::new(
                "bridge_list_contracts",
                Reads,
                "List this repo's own contracts.",
                Self::list_contracts,
            ),
            Tool::new(
                "bridge_changes",
                Adds,
                "Report drift in the contracts this repo read, with diffs, and other repos' changes since the last check.",
                Self::changes,
            ),
            Tool::new(
                "bridge_sync_skills",
                Replaces,
                "Install three skills for these tools in this repo. Edited copies are backed up.",
                Self::sync_skills,
            ),
        ]
    }
}

// A string that is not blank. A doc comment would be repeated in the schema of every argument.
#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
struct Filled(String);

impl TryFrom<String> for Filled {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.trim().is_empty() {
            Err("it must not be empty")
        } else {
            Ok(Self(text))
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ManifestUpdate {
    patch: Object,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Get {
    domain: Filled,
    component: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Update {
    domain: Filled,
    component: Filled,
    content: Filled,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct List {
    domain: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GetFrom {
    /// Registered name, or path
    repo: Filled,
    domain: Filled,
    component: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Register {
    name: Filled,
    /// Absolute path of its root
    path: Filled,
    /// Domains on offer; "contracts" shares its contracts
    exposes: Vec<String>,
    stack: Option<String>,
    /// If not .context/contracts
    contracts_path: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Discover {
    name: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GetContract {
    domain: Filled,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct UpdateContract {
    domain: Filled,
    content: Filled,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Changes {
    /// ISO date or time; looks back without counting as a check
    since: Option<String>,
}

impl Repos {
    fn manifest(&self, call: &Call, _: NoArguments) -> Result<Reply> {
        let manifest = manifest::as_written(&here(call))?;
        Ok(Reply::text(call.context.redactor().json(&manifest)))
    }

    fn manifest_update(&self, call: &Call, arguments: ManifestUpdate) -> Result<Reply> {
        let merged = call
            .context
            .redactor()
            .json(&manifest::update(&here(call), arguments.patch)?);
        Ok(reply(call, safe!("✓ manifest.json updated.\n\n{}", merged)))
    }

    fn get(&self, call: &Call, Get { domain, component }: Get) -> Result<Reply> {
        let documents = Documents::own(&here(call))?;
        if let Some(component) = given(component) {
            return documents.read(&domain.0, &component).map(Reply::raw);
        }
        let place = safe!("in .context/{}", name(call, &domain.0));
        Ok(listing(call, &place, "", &documents.components(&domain.0)?))
    }

    fn update(&self, call: &Call, arguments: Update) -> Result<Reply> {
        let Update {
            domain,
            component,
            content,
        } = arguments;
        let written = documents::update(&here(call), &domain.0, &component.0, &content.0)?;
        let text = safe!("✓ Written: .context/{}.md", name(call, &written.name));
        Ok(reply(call, cautioned(call, text, &written.cautions)))
    }

    fn list(&self, call: &Call, arguments: List) -> Result<Reply> {
        let domain = given(arguments.domain);
        let names = Documents::own(&here(call))?.list(domain.as_deref().unwrap_or("."))?;
        let place = safe!("in .context/{}", name(call, &domain.unwrap_or_default()));
        Ok(listing(call, &place, ".context/", &names))
    }

    fn get_from(
        &self,
        call: &Call,
        GetFrom {
            repo,
            domain,
            component,
        }: GetFrom,
    ) -> Result<Reply> {
        let documents = Documents::of(&call.context, &repo.0)?;
        if let Some(component) = given(component) {
            return documents.read(&domain.0, &component).map(Reply::raw);
        }
        let place = safe!(
            "in .context/{} of {}",
            name(call, &domain.0),
            name(call, &repo.0)
        );
        Ok(listing(
            call,
            &place,
            ".context/",
            &documents.list(&domain.0)?,
        ))
    }

    fn register(&self, call: &Call, arguments: Register) -> Result<Reply> {
        let registration = Registration {
            name: arguments.name.0,
            path: arguments.path.0,
            exposes: arguments.exposes,
            stack: given(arguments.stack),
            contracts_path: given(arguments.contracts_path),
        };
        let rules = DenyRules::load(&call.context);
        let may_read = |path: &Path| rules.as_ref().map_err(Clone::clone)?.check_read(path);
        let repo = register::register(&here(call), &registration, Registrar::Agent(&may_read))?;
        Ok(reply(call, repo.registered_text(&call.context.redactor())))
    }

    fn discover(&self, call: &Call, arguments: Discover) -> Result<Reply> {
        let registry = Registry::read(&call.context.env)?;
        let redactor = call.context.redactor();
        Ok(Reply::text(match given(arguments.name) {
            Some(name) => redactor.json(&registry.require(&name)?.describe()),
            None => registry.text(&redactor),
        }))
    }

    /// The contract is always a block of its own, so that an agent can write it back.
    fn get_contract(&self, call: &Call, arguments: GetContract) -> Result<Reply> {
        let contract = contracts::get(&here(call), &arguments.domain.0)?;
        let text = Reply::raw(contract.text);
        Ok(match contract.source {
            Some(source) => {
                let header = safe!("✓ Resolved from ecosystem repo: {}", name(call, &source));
                Reply::text(cautioned(call, header, &contract.cautions)).and(text)
            }
            None => with_block(call, text, &contract.cautions),
        })
    }

    fn update_contract(&self, call: &Call, arguments: UpdateContract) -> Result<Reply> {
        let written = contracts::update(&here(call), &arguments.domain.0, &arguments.content.0)?;
        let text = safe!("✓ Written: contracts/{}.md", name(call, &written.name));
        Ok(reply(call, cautioned(call, text, &written.cautions)))
    }

    fn list_contracts(&self, call: &Call, _: NoArguments) -> Result<Reply> {
        let names = contracts::list(&here(call))?;
        Ok(listing(
            call,
            &"in this repo's contracts folder".into(),
            "contracts/",
            &names,
        ))
    }

    fn changes(&self, call: &Call, arguments: Changes) -> Result<Reply> {
        let report = match given(arguments.since) {
            Some(since) => changes::look(&here(call), Some(Since::parse(&since)?)),
            None => changes::consume(&here(call)),
        }?;
        Ok(reply(
            call,
            report.text(&call.context.redactor(), CHANGE_LIMIT),
        ))
    }

    fn sync_skills(&self, call: &Call, _: NoArguments) -> Result<Reply> {
        let (mut added, mut updated, mut unchanged) = (Vec::new(), Vec::new(), 0_usize);
        for (skill, outcomes) in skills::sync(&call.context)? {
            let backups: Vec<Redacted> = (outcomes.iter())
                .filter_map(|outcome| match outcome {
                    Outcome::Updated { backup } => Some(call.context.redactor().path(backup)),
                    _ => None,
                })
                .collect();
            if !backups.is_empty() {
                let backups = Redacted::join(backups, " and ");
                updated.push(safe!(
                    "  ~ {}/SKILL.md\n    the earlier text is in {}",
                    skill.name,
                    backups
                ));
            } else if outcomes.contains(&Outcome::Added) {
                added.push(safe!("  + {}/SKILL.md", skill.name));
            } else {
                unchanged += 1;
            }
        }
        let mut text = safe!(
            "✓ Skills synced to {}\n\n",
            Redacted::join(skills::FOLDERS, " and ")
        );
        for (title, lines) in [("Added", added), ("Updated", updated)] {
            if !lines.is_empty() {
                text.push(safe!(
                    "{} ({}):\n{}\n\n",
                    title,
                    lines.len(),
                    Redacted::join(&lines, "\n")
                ));
            }
        }
        text.push(safe!("Unchanged: {}", unchanged));
        Ok(Reply::text(text))
    }
}

fn here(call: &Call) -> Here<'_> {
    Here::locate(&call.context)
}

fn name(call: &Call, text: &str) -> Redacted {
    inline(&call.context.redactor(), text)
}

fn listing(call: &Call, place: &Redacted, prefix: &'static str, names: &[String]) -> Reply {
    if names.is_empty() {
        return reply(call, safe!("No files {}.", place));
    }
    let redactor = call.context.redactor();
    let lines = names
        .iter()
        .map(|name| safe!("  - {}{}", prefix, inline(&redactor, name)));
    reply(
        call,
        safe!("Files {}:\n{}", place, Redacted::join(lines, "\n")),
    )
}

fn caution_lines(call: &Call, cautions: &[String]) -> Option<Redacted> {
    let redactor = call.context.redactor();
    let lines = cautions
        .iter()
        .map(|caution| safe!("⚠ {}", redactor.text(caution).one_line(1_000)));
    (!cautions.is_empty()).then(|| Redacted::join(lines, "\n"))
}

fn cautioned(call: &Call, text: Redacted, cautions: &[String]) -> Redacted {
    match caution_lines(call, cautions) {
        Some(lines) => safe!("{}\n\n{}", text, lines),
        None => text,
    }
}

fn with_block(call: &Call, reply: Reply, cautions: &[String]) -> Reply {
    caution_lines(call, cautions)
        .map(Reply::text)
        .into_iter()
        .fold(reply, Reply::and)
}

/// Adds the call's warnings, because an agent never sees the server's stderr.
fn reply(call: &Call, text: Redacted) -> Reply {
    with_block(call, Reply::text(text), &call.context.take_warnings())
}
