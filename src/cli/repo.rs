//! `cb repo`.

use std::process::ExitCode;

use clap::{Args, Subcommand, ValueEnum};
use serde_json::json;

use super::Invocation;
use super::console::{FAILURE, styled, verdict};
use crate::context::Context;
use crate::error::Result;
use crate::redact::Redacted;
use crate::repos::changes::{self, Since};
use crate::repos::graph::Graph;
use crate::repos::register::{self, Registration};
use crate::repos::registry::{Registry, Repo};
use crate::repos::{Here, Registrar, check};
use crate::safe;

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Share context and contracts across repositories
    #[command(subcommand)]
    Repo(Action),
}

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub enum Action {
    /// Create this repo's .context folder, and register the repo
    Init(Entry),
    /// Add a repo to the registry, or update its entry
    Register(Entry),
    /// List the registered repos
    List,
    /// Show contract drift and the watched repos' changes, without marking them as seen
    Changes {
        /// Start at this ISO date or time, instead of the last check by an agent
        #[arg(long, value_name = "DATE")]
        since: Option<String>,
    },
    /// Exit 1 on drift, an unversioned contract, a stale manifest or an unreachable repo
    Check,
    /// Show who consumes which contract at which version
    Graph {
        #[arg(long, value_enum, default_value = "text")]
        format: Format,
    },
}

#[derive(Debug, Args)]
pub struct Entry {
    /// The repo's root [default: this repo's]
    path: Option<String>,
    /// What other repos call it [default: the manifest's `project`, else the folder's name]
    #[arg(long)]
    name: Option<String>,
    /// What it offers: `contracts`, and names of domains [default: contracts]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    exposes: Vec<String>,
    /// Its languages and frameworks
    #[arg(long, value_name = "TEXT")]
    stack: Option<String>,
    /// Where its contracts are, from the repo's root, if not in .context/contracts
    #[arg(long, value_name = "PATH")]
    contracts_path: Option<String>,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Mermaid,
}

impl Command {
    pub fn run(self, invocation: &Invocation) -> Result<ExitCode> {
        let Self::Repo(action) = self;
        let (context, console) = (&*invocation.context, invocation.console);
        let redactor = context.redactor();
        match action {
            Action::Init(entry) => {
                let (here, registration) = entry.resolve(context)?;
                let done = register::init(&here, &registration)?;
                let created: Vec<_> = done
                    .created
                    .iter()
                    .map(|file| redactor.path(file))
                    .collect();
                let value = json!({"created": created, "repo": done.repo.describe()});
                console.report(&redactor, &value, || {
                    let lines = created.iter().map(|file| safe!("✓ Created {}", file));
                    Redacted::join(lines.chain([done.repo.registered_text(&redactor)]), "\n")
                })
            }
            Action::Register(entry) => {
                let (here, registration) = entry.resolve(context)?;
                let repo = register::register(&here, &registration, Registrar::User)?;
                console.report(&redactor, &repo.describe(), || {
                    repo.registered_text(&redactor)
                })
            }
            Action::List => {
                let registry = Registry::read(&context.env)?;
                console.print(&if console.json {
                    redactor.json(
                        &registry
                            .repos
                            .iter()
                            .map(Repo::describe)
                            .collect::<Vec<_>>(),
                    )
                } else {
                    registry.text(&redactor)
                })
            }
            Action::Changes { since } => {
                let since = since.as_deref().map(Since::parse).transpose()?;
                let report = changes::look(&Here::locate(context), since)?;
                console.report(&redactor, &report, || report.text(&redactor, usize::MAX))
            }
            Action::Check => return run_check(invocation),
            Action::Graph { format } => {
                let registry = Registry::read(&context.env)?;
                let graph = Graph::of(&registry);
                console.report(&redactor, &graph, || match format {
                    Format::Text => graph.text(&redactor),
                    Format::Mermaid => graph.mermaid(&redactor),
                })
            }
        }?;
        Ok(ExitCode::SUCCESS)
    }
}

fn run_check(Invocation { context, console }: &Invocation) -> Result<ExitCode> {
    let problems = check::problems(&Here::locate(context))?;
    let value = json!({"ok": problems.is_empty(), "problems": problems});
    let printed = console.report(&context.redactor(), &value, || {
        if problems.is_empty() {
            return "✓ No drift, and the contracts, manifest and registry are in order.".into();
        }
        let lines = problems
            .iter()
            .map(|problem| safe!("{} {}", styled(FAILURE, "✗"), problem.message));
        Redacted::join(lines, "\n")
    });
    verdict(printed, (!problems.is_empty()).into())
}

impl Entry {
    fn resolve(self, context: &Context) -> Result<(Here<'_>, Registration)> {
        let here = match self.path {
            Some(path) => Here::at(context, &path)?,
            None => Here::locate(context),
        };
        let mut registration = Registration::of(&here, self.name)?;
        if !self.exposes.is_empty() {
            registration.exposes = self
                .exposes
                .iter()
                .map(|part| part.trim().to_owned())
                .collect();
        }
        registration.stack = self.stack;
        // A shell leaves the `~` in `--contracts-path=~/x` as it is.
        let expanded = |path: &str| context.env.resolve(path, "".as_ref()).display().to_string();
        registration.contracts_path = (self.contracts_path).map(|path| {
            if path.starts_with('~') {
                expanded(&path)
            } else {
                path
            }
        });
        Ok((here, registration))
    }
}
