//! Where a project's documents are to be found.

use std::path::{Path, PathBuf};

use super::added::{self, Addition};
use super::config::{DocsConfig, SourceConfig};
use super::file::Treatment;
use crate::context::Context;
use crate::error::Result;
use crate::store::Store;

/// Two equal plans list the same documents, as long as no file changes.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Plan {
    pub(super) sources: Vec<Source>,
    pub(super) texts: Vec<Addition>,
    /// Why some configured sources are missing.
    pub(super) problems: Vec<String>,
    /// The docs config, if it names the sources.
    config: Option<PathBuf>,
    /// A repository has ignore rules beside its `.gitignore` files.
    is_git: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Source {
    pub label: String,
    pub kind: SourceKind,
    pub base: PathBuf,
    pub selection: Selection,
    pub treatment: Treatment,
    /// Whether it may run a command, and read outside the project.
    pub is_trusted: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum SourceKind {
    /// Its files are labelled `<label>: <path>`.
    Named,
    /// One file, under the label itself.
    Single,
    /// A repo's shared context. It is read even where git ignores it.
    Context,
    /// The project's Markdown that no other source has, labelled by path.
    Rest,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Selection {
    Paths(Vec<PathBuf>),
    Command(String),
    /// Without a glob, Markdown files.
    Walk {
        glob: Option<String>,
        recursive: bool,
    },
}

impl Selection {
    const ALL_MARKDOWN: Self = Self::Walk {
        glob: None,
        recursive: true,
    };
}

impl Plan {
    /// Plans the project's docs, with what was added to them.
    pub fn of_project(context: &Context, store: &Store) -> Result<Self> {
        let mut plan = Self {
            is_git: context.project.is_git(),
            ..Self::default()
        };
        let config = DocsConfig::nearest(&context.env)?;
        if let Some(config) = &config
            && let Some(sources) = &config.sources
        {
            plan.config = Some(config.path.clone());
            let is_trusted = context.settings.trust.allows(&config.path, &config.text);
            for source in sources {
                match configured(context, config.root(), source, is_trusted) {
                    Ok(source) => plan.sources.push(source),
                    Err(reason) => plan.problems.push(skipped(&source.label, reason)),
                }
            }
        }
        for addition in added::list(context, store)? {
            match addition.source(context) {
                Some(source) => plan.sources.push(source),
                None => plan.texts.push(addition),
            }
        }
        let worktree = &context.project.worktree;
        if plan.config.is_none() && !context.is_too_wide(worktree) {
            plan.sources.push(Source {
                label: "this project".into(),
                kind: SourceKind::Rest,
                base: worktree.clone(),
                selection: Selection::ALL_MARKDOWN,
                treatment: Treatment::default(),
                is_trusted: false,
            });
        }
        Ok(plan)
    }

    /// Adds repos' context folders, each with its repo's name.
    #[must_use]
    pub fn with_context(mut self, folders: impl IntoIterator<Item = (String, PathBuf)>) -> Self {
        let sources = folders.into_iter().map(|(label, base)| Source {
            label,
            kind: SourceKind::Context,
            base,
            selection: Selection::ALL_MARKDOWN,
            treatment: Treatment::default(),
            is_trusted: true,
        });
        self.sources.splice(..0, sources);
        self
    }

    /// Returns the docs config that names the sources, if one does.
    pub fn config(&self) -> Option<&Path> {
        self.config.as_deref()
    }
}

pub(super) fn skipped(label: &str, reason: impl std::fmt::Display) -> String {
    format!("skipped the docs source `{label}`: {reason}")
}

fn configured(
    context: &Context,
    root: &Path,
    source: &SourceConfig,
    is_trusted: bool,
) -> Result<Source, &'static str> {
    let env = &context.env;
    let selection = match source.clone() {
        SourceConfig {
            paths: Some(paths), ..
        } => Selection::Paths(paths),
        SourceConfig {
            exec: Some(line), ..
        } => Selection::Command(line),
        SourceConfig { glob: None, .. } => return Err("give it `paths`, `exec` or `glob`"),
        SourceConfig { path: None, .. } => return Err("`glob` needs a `path`"),
        SourceConfig {
            glob, recursive, ..
        } => Selection::Walk { glob, recursive },
    };
    let is_here = |path: &PathBuf| env.resolve(path, env.cwd()).exists();
    let base = match (&source.path, &selection) {
        (Some(path), _) if is_here(path) => env.resolve(path, env.cwd()),
        (Some(path), _) => env.resolve(path, root),
        (None, Selection::Paths(paths)) if paths.iter().all(is_here) => env.cwd().to_owned(),
        (None, Selection::Command(_)) if !root.starts_with(&context.project.worktree) => {
            env.cwd().to_owned()
        }
        (None, _) => root.to_owned(),
    };
    Ok(Source {
        label: source.label.clone(),
        kind: SourceKind::Named,
        base,
        selection,
        treatment: Treatment {
            strips_front_matter: source.strip_frontmatter,
            prefixes_dates: source.prefix_dates,
        },
        is_trusted,
    })
}
