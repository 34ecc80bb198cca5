//! `cb note`.

use std::io::Read;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Subcommand};
use serde_json::json;

use super::Invocation;
use crate::context::Context;
use crate::error::{Error, IoContext, Result};
use crate::fs;
use crate::notes::{
    Body, Choices, Draft, Filter, Kind, Location, Notebook, Select, given, parse_since, render,
};
use crate::safe;
use crate::tui::menu::{CANCELLED, Menu};

/// Far more than a note may hold, so that the refusal can state the note's own limit.
const LARGEST_INPUT: u64 = 64 << 20;

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Write and read the notes that assistants share
    Note {
        #[command(subcommand)]
        action: Action,
        #[command(flatten)]
        store: Store,
    },
}

#[derive(Debug, Args)]
pub struct Store {
    /// Use this project key instead of the default one
    #[arg(long, global = true)]
    key: Option<String>,
    /// Use the store that has this root
    #[arg(long, global = true, value_name = "PATH")]
    file: Option<PathBuf>,
    /// Keep the active session's id in this file
    #[arg(long, global = true, value_name = "PATH")]
    active_file: Option<PathBuf>,
}

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub enum Action {
    /// Leave a note
    Add {
        /// The note, or - to read it from stdin
        #[arg(required = true)]
        text: Vec<String>,
        /// Add a tag; may be repeated
        #[arg(long = "tag", value_name = "TAG")]
        tags: Option<Vec<String>>,
        #[command(flatten)]
        heading: Heading,
    },
    /// Write a handoff for whoever works next
    Handoff {
        /// Where work stands, or - to read that from stdin
        #[arg(required = true)]
        summary: Vec<String>,
        /// Add a next step; may be repeated
        #[arg(long = "next", value_name = "STEP", allow_hyphen_values = true)]
        next_steps: Option<Vec<String>>,
        /// Add an open question; may be repeated
        #[arg(long = "question", value_name = "QUESTION", allow_hyphen_values = true)]
        open_questions: Option<Vec<String>>,
        /// Name a file that matters; may be repeated
        #[arg(long = "path", value_name = "PATH")]
        files: Option<Vec<String>>,
        #[command(flatten)]
        heading: Heading,
    },
    /// Show the latest notes and handoffs, oldest first
    List(List),
    /// Choose the active session, and print its id
    Pick(Pick),
}

#[derive(Debug, Args)]
pub struct Heading {
    /// Write to this session instead of the active one
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Name the task
    #[arg(long)]
    task: Option<String>,
    /// Name the author
    #[arg(long, value_name = "NAME", default_value = "user")]
    agent: String,
}

#[derive(Debug, Args)]
pub struct List {
    /// Show only this session
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Show only this author's entries
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Show only this kind
    #[arg(long, ignore_case = true, value_parser = ["note", "handoff"])]
    kind: Option<String>,
    /// Show nothing older than this ISO 8601 date or time
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Show at most this many
    #[arg(long, value_name = "N", default_value = "20")]
    limit: NonZeroUsize,
    /// Show every repository's entries, under every project key
    #[arg(long)]
    all: bool,
}

#[derive(Debug, Args)]
pub struct Pick {
    /// Choose without asking: new, first, index:N (1 is a new session) or id:ID
    #[arg(long, value_name = "CHOICE")]
    select: Option<String>,
    /// Never ask, even in a terminal. Without --select, that starts a new session
    #[arg(long)]
    non_interactive: bool,
    /// Offer at most this many sessions
    #[arg(long, value_name = "N", default_value = "50")]
    limit: NonZeroUsize,
    /// Begin a generated id with this
    #[arg(long)]
    prefix: Option<String>,
    /// Leave the active session as it is
    #[arg(long)]
    no_save: bool,
}

impl Command {
    pub fn run(self, invocation: &Invocation) -> Result<ExitCode> {
        let Self::Note { action, store } = self;
        let env = &invocation.context.env;
        let mut location = match store.file {
            Some(root) => Location::at(env, env.resolve(root, env.cwd()), "flag"),
            None => Location::find(&invocation.context)?,
        };
        if let Some(file) = store.active_file {
            location.active_file = env.resolve(file, env.cwd());
        }
        let notebook = Notebook::new(&invocation.context, location);
        match action {
            Action::Add {
                text,
                tags,
                heading,
            } => {
                let text = words(text)?;
                heading.write(invocation, &notebook, store.key, Body::Note { text, tags })
            }
            Action::Handoff {
                summary,
                next_steps,
                open_questions,
                files,
                heading,
            } => {
                let summary = words(summary)?;
                let body = Body::Handoff {
                    summary,
                    next_steps,
                    open_questions,
                    files,
                };
                heading.write(invocation, &notebook, store.key, body)
            }
            Action::List(list) => list.run(invocation, notebook, store.key),
            Action::Pick(pick) => return pick.run(invocation, &notebook, store.key),
        }?;
        Ok(ExitCode::SUCCESS)
    }
}

fn words(typed: Vec<String>) -> Result<String> {
    if typed != ["-"] {
        return Ok(typed.join(" "));
    }
    let mut text = String::new();
    let mut input = fs::decoded(std::io::stdin()).take(LARGEST_INPUT + 1);
    input
        .read_to_string(&mut text)
        .or_cannot("read", "stdin".as_ref())?;
    if input.limit() == 0 {
        let message = format!("stdin holds more than the limit of {LARGEST_INPUT} bytes");
        return Err(Error::new(message, "shorten it; nothing was written"));
    }
    Ok(text.trim_end().lines().collect::<Vec<_>>().join("\n"))
}

impl Heading {
    fn write(
        self,
        invocation: &Invocation,
        notebook: &Notebook,
        project: Option<String>,
        body: Body,
    ) -> Result<()> {
        let session_id = match given(self.session) {
            None => notebook.default_session()?,
            named => named,
        };
        let entry = notebook.append(Draft {
            agent: self.agent,
            session_id,
            project,
            task: self.task,
            body,
        })?;
        let (redactor, file) = (
            invocation.context.redactor(),
            notebook.location.session_file(entry.session()),
        );
        invocation.console.report(&redactor, &entry, || {
            render::receipt(&redactor, &entry, &file)
        })
    }
}

impl List {
    fn run(
        self,
        invocation: &Invocation,
        mut notebook: Notebook,
        key: Option<String>,
    ) -> Result<()> {
        let mut filter = Filter {
            session_id: given(self.session),
            agent: given(self.agent),
            kind: self.kind.map(|kind| {
                if kind.eq_ignore_ascii_case("note") {
                    Kind::Note
                } else {
                    Kind::Handoff
                }
            }),
            since: self.since.as_deref().map(parse_since).transpose()?,
            ..notebook.in_project(key.clone())
        };
        if self.all {
            (notebook, filter.project) = (notebook.across_repos(), given(key));
        }
        let (store, redactor) = (notebook.snapshot()?, invocation.context.redactor());
        let entries = store.entries(&filter, self.limit.get())?;
        let console = invocation.console;
        if let Some(skipped) = render::skipped(&redactor, &store.skipped(&filter)) {
            skipped.lines().for_each(|line| console.warn(line));
        }
        if entries.is_empty() && !console.json {
            let wider = if self.all {
                ""
            } else {
                " `--all` adds those of other repositories, and of this one before it moved."
            };
            console.say(&safe!(
                "No notes match. `cb note add TEXT` writes one.{}",
                wider
            ));
        }
        console.report(&redactor, &entries, || render::entries(&redactor, &entries))
    }
}

impl Pick {
    fn run(
        self,
        invocation: &Invocation,
        notebook: &Notebook,
        key: Option<String>,
    ) -> Result<ExitCode> {
        let project = notebook.project_key(key);
        let choices = notebook.choices(&project, self.prefix, self.limit.get())?;
        let select = match self.select {
            Some(typed) => typed.parse()?,
            None if self.non_interactive || !invocation.console.is_interactive() => Select::New,
            None => match ask(&invocation.context, &choices)? {
                Some(position) => Select::Index(NonZeroUsize::MIN.saturating_add(position)),
                None => return Ok(CANCELLED.into()),
            },
        };
        let picked = choices.pick(&select)?;
        if !self.no_save {
            notebook.save_default_session(&picked.id)?;
        }
        let (location, redactor) = (&notebook.location, invocation.context.redactor());
        let report = json!({
            "session_id": picked.id,
            "selection": if picked.is_new { "new" } else { "existing" },
            "project": project,
            "context_file": redactor.path(&location.root),
            "session_index_file": redactor.path(&location.index()),
            "active_session_file": redactor.path(&location.active_file),
        });
        invocation
            .console
            .report(&redactor, &report, || redactor.text(&picked.id))?;
        Ok(ExitCode::SUCCESS)
    }
}

fn ask(context: &Context, choices: &Choices) -> Result<Option<usize>> {
    let redactor = context.redactor();
    let new = (
        "New session".into(),
        render::field(&redactor, &choices.new_id),
    );
    let existing = choices.existing().iter().map(|session| {
        (
            render::field(&redactor, &session.session_id),
            render::glance(&redactor, session),
        )
    });
    let menu = Menu {
        title: "Choose the session that notes go to".into(),
        entries: [new].into_iter().chain(existing).collect(),
        takes_names: false,
    };
    menu.choose(&context.env)
}
