//! `cb cache`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, Subcommand, ValueEnum};

use super::Invocation;
use super::console::verdict;
use crate::caches::{self, Code, Manifest, Ranking, Root, Size};
use crate::error::Result;
use crate::redact::Redacted;
use crate::safe;

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Build and ask caches of Markdown, whose answers never change
    #[command(subcommand)]
    Cache(Action),
}

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub enum Action {
    /// Build a cache from every .md file in a folder
    Build {
        #[command(flatten)]
        folders: Folders,
        /// Replace an existing cache
        #[arg(long)]
        force: bool,
        /// How the cache will choose its answers
        #[arg(long, value_enum, default_value = "ranked")]
        ranking: RankingName,
    },
    /// Print what best answers a query within a budget, as JSON
    Resolve {
        /// The cache's folder
        #[arg(long, value_name = "DIR")]
        cache: PathBuf,
        /// What to look for
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        query: String,
        /// The most tokens of content
        #[arg(long, value_name = "N", allow_hyphen_values = true)]
        budget: String,
        /// Print one line, or indent
        #[arg(long, value_enum, default_value = "json")]
        format: Format,
    },
    /// Verify a cache, and print its version and size as JSON
    Inspect {
        /// The cache's folder
        #[arg(long, value_name = "DIR")]
        cache: PathBuf,
    },
    /// List the caches in a folder
    List {
        /// The folder that holds the caches [default: $CONTEXT_CACHE_ROOT]
        #[arg(long, value_name = "DIR")]
        root: Option<PathBuf>,
    },
    /// Compare a cache with its sources, and exit with 1 if they have changed
    Check(Folders),
}

#[derive(Debug, Args)]
pub struct Folders {
    /// The folder of Markdown files
    #[arg(long, value_name = "DIR")]
    sources: PathBuf,
    /// The cache's folder
    #[arg(long, value_name = "DIR")]
    cache: PathBuf,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum RankingName {
    /// Relevant sections, ranked as `cb search` ranks them
    Ranked,
    /// Whole documents, in the format of mcp-context-server
    Classic,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum Format {
    Json,
    Pretty,
}

impl Command {
    pub fn run(self, invocation: &Invocation) -> Result<ExitCode> {
        let Self::Cache(action) = self;
        let Invocation { context, console } = invocation;
        match action {
            Action::Build {
                folders,
                force,
                ranking,
            } => {
                let ranking = match ranking {
                    RankingName::Ranked => Ranking::Ranked,
                    RankingName::Classic => Ranking::Classic,
                };
                let built =
                    caches::build(context, &folders.sources, &folders.cache, ranking, force)?;
                invocation.show_warnings();
                let version = context.redactor().text(&built.cache_version);
                let count = built.document_count;
                console.say(&safe!(
                    "Built cache: {} documents, version {}",
                    count,
                    version
                ));
            }
            Action::Resolve {
                cache,
                query,
                budget,
                format,
            } => {
                let budget = caches::parse_budget(&budget)?;
                let answer = caches::resolve(existing(&cache)?, &query, budget, &|| false)?;
                let text = match format {
                    Format::Json => answer.compact(),
                    Format::Pretty => answer.pretty(),
                };
                console.print_raw(text.as_bytes())?;
            }
            Action::Inspect { cache } => {
                let found =
                    caches::inspect(context, existing(&cache)?, Size::OfDocuments, &|| false)?;
                console.print(&context.redactor().json(&found))?;
            }
            Action::List { root } => list(invocation, root.as_deref())?,
            Action::Check(folders) => return check(invocation, &folders),
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// On the command line, a folder without a manifest is a missing cache and not an invalid one.
fn existing(cache: &Path) -> Result<&Path> {
    if Manifest::is_in(cache)? {
        return Ok(cache);
    }
    let detail = format!("there is no manifest in {}", cache.display());
    Err(Code::CacheMissing.because(detail, "check the path, or run `cb cache build`"))
}

fn list(Invocation { context, console }: &Invocation, root: Option<&Path>) -> Result<()> {
    let listing = root
        .map_or_else(|| Root::of(&context.env), Root::at)?
        .list()?;
    let redactor = context.redactor();
    console.report(&redactor, &listing, || {
        let lines = listing.caches.iter().map(|cache| {
            let remark = if cache.has_manifest {
                ""
            } else {
                " (no manifest)"
            };
            safe!("{}{}", redactor.text(&cache.path), remark)
        });
        Redacted::join(lines, "\n")
    })
}

fn check(Invocation { context, console }: &Invocation, folders: &Folders) -> Result<ExitCode> {
    let drift = caches::check(context, &folders.sources, existing(&folders.cache)?)?;
    let redactor = context.redactor();
    let printed = console.report(&redactor, &drift, || {
        if drift.current {
            return "The cache matches its sources.".into();
        }
        let mut text = Redacted::from("The cache is older than its sources:\n");
        for (change, ids) in [
            ("added  ", &drift.added),
            ("changed", &drift.changed),
            ("removed", &drift.removed),
        ] {
            for id in ids {
                text.push_line(safe!("  {} {}", change, redactor.text(id)));
            }
        }
        safe!("{}Build it again with `cb cache build --force`.", text)
    });
    verdict(printed, (!drift.current).into())
}
