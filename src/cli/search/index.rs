//! `cb index`.

use std::path::{Path, PathBuf};

use super::progress::Progress;
use crate::cli::Invocation;
use crate::docs::added::{self, Adder, FolderOptions};
use crate::error::Result;
use crate::find::{Finder, Kinds, Request};
use crate::history::Scope;
use crate::history::view::counted;
use crate::safe;

#[derive(Debug, clap::Args)]
pub struct Index {
    /// A folder of Markdown, or one file, to add to this project's docs
    path: Option<PathBuf>,
    /// The label to add it under, in place of its name
    #[arg(long, value_name = "LABEL", requires = "path")]
    source: Option<String>,
    /// Take a folder, file or text that was added out of this project's docs
    #[arg(long, value_name = "LABEL", conflicts_with = "path")]
    remove: Option<String>,
}

impl Index {
    pub fn run(self, invocation: &Invocation) -> Result<()> {
        let Invocation { context, console } = invocation;
        if let Some(label) = &self.remove {
            added::remove(context, label)?;
        }
        if let Some(path) = &self.path {
            self.add(invocation, path)?;
        }
        let is_docs_only = self.path.is_some() || self.remove.is_some();
        let progress = Progress::new(console);
        let request = Request {
            kinds: if is_docs_only {
                Kinds::DOCS
            } else {
                Kinds::ALL
            },
            scope: Scope::Everywhere,
            pace: &progress,
            ..Request::default()
        };
        let status = Finder::default().search(context, &request)?.status;
        drop(progress);
        console.report(&context.redactor(), &status, || {
            let docs = counted(status.docs, "doc", "docs");
            let docs = safe!(
                "{} ({})",
                docs,
                counted(status.doc_chunks, "chunk", "chunks")
            );
            let sessions = counted(status.sessions, "session", "sessions");
            let events = counted(status.events as usize, "event", "events");
            match is_docs_only {
                true => safe!("The index has {}.", docs),
                false => safe!("The index has {} and {} ({}).", docs, sessions, events),
            }
        })
    }

    fn add(&self, Invocation { context, console }: &Invocation, path: &Path) -> Result<()> {
        let path = context.env.resolve(path, context.env.cwd());
        let folder = path.is_dir().then_some(FolderOptions {
            glob: None,
            recursive: true,
            strips_front_matter: false,
        });
        let added = added::add(context, Adder::User, &path, self.source.as_deref(), folder)?;
        let (files, label) = (
            counted(added.files, "file", "files"),
            context.redactor().text(&added.label),
        );
        console.say(&safe!("Added {} as `{}`.", files, label));
        Ok(())
    }
}
