//! `cb search`, `cb index` and `cb trust`.

mod index;
mod progress;
mod render;
mod trust;

use std::num::NonZeroUsize;
use std::process::ExitCode;

use self::progress::Progress;
use super::Invocation;
use crate::error::{Error, Result};
use crate::find::{Finder, Kinds, MOST_HITS, Request, Source};
use crate::history::Scope;
use crate::safe;

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Search this project's docs, history, notes and shared context
    Search(Search),
    /// Bring the search index up to date, or add a folder to this project's docs
    Index(index::Index),
    /// Approve this project's own settings, as they read now
    Trust,
}

impl Command {
    pub fn run(self, invocation: &Invocation) -> Result<ExitCode> {
        match self {
            Self::Search(search) => search.run(invocation),
            Self::Index(index) => index.run(invocation),
            Self::Trust => trust::run(invocation),
        }
        .map(|()| ExitCode::SUCCESS)
    }
}

#[derive(Debug, clap::Args)]
pub struct Search {
    /// Plain words. Put `--` before a query that starts with a dash
    #[arg(required = true)]
    query: Vec<String>,
    /// Search only docs, history, notes or repos; several with commas
    #[arg(long = "in", value_name = "KIND")]
    kinds: Option<Kinds>,
    /// Also search other projects' sessions and other repos' context
    #[arg(long)]
    all: bool,
    /// Search only the sources whose label contains this
    #[arg(long, value_name = "LABEL")]
    source: Option<String>,
    /// Show at most this many hits
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..=MOST_HITS as i64))]
    limit: u16,
    /// Print at most this many tokens
    #[arg(long, value_name = "N")]
    budget: Option<NonZeroUsize>,
}

impl Search {
    fn run(self, invocation: &Invocation) -> Result<()> {
        let Invocation { context, console } = invocation;
        let queries = [self.query.join(" ")];
        if queries[0].trim().is_empty() {
            return Err(Error::new(
                "the query is empty",
                "give some words to search for",
            ));
        }
        let progress = Progress::new(console);
        let mut request = Request {
            queries: &queries,
            kinds: (self.kinds).unwrap_or(if self.all { Kinds::ALL } else { Kinds::PROJECT }),
            scope: if self.all {
                Scope::Everywhere
            } else {
                Scope::Project
            },
            source: self
                .source
                .as_deref()
                .map_or(Source::Any, Source::Containing),
            limit: self.limit.into(),
            pace: &progress,
            ..Request::default()
        };
        if !console.json && self.budget.is_none() {
            request.excerpt = render::GLIMPSE;
        }
        let finder = Finder::default();
        let answer = finder.search(context, &request)?;
        finder.close_before_exit();
        drop(progress);
        let (hits, terms) = (&answer.hits[0], &answer.terms[0]);
        let redactor = context.redactor();
        let render = |count: usize| match console.json {
            true => redactor.json(&&hits[..count]),
            false => render::hits(&hits[..count], terms, self.budget.is_some()),
        };
        let counts: Vec<usize> = (1..=hits.len()).collect();
        let count = self.budget.map_or(hits.len(), |budget| {
            counts.partition_point(|&count| render::cost(&render(count)) <= budget.get())
        });
        console.print(&render(count))?;
        if count < hits.len() {
            console.say(&safe!(
                "Left out {} of {} hits. Raise --budget to see them.",
                hits.len() - count,
                hits.len()
            ));
        } else if hits.is_empty() && !console.json {
            let hint = if self.all || terms.is_empty() {
                ""
            } else {
                " Add --all to search other projects too."
            };
            console.say(&safe!("{}{}", answer.why_empty(0), hint));
        }
        Ok(())
    }
}
