//! What an agent's reader does, and what it may tell the log.
//!
//! A reader only translates shapes. Pairing calls with results, test outcomes, excluded paths,
//! numbering and dropping repeats are the sink's work, and are the same for every agent.

use std::borrow::Cow;
use std::fmt;
use std::fs::DirEntry;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::de::value::SeqAccessDeserializer;
use serde::{Deserialize, Deserializer, Serialize, de};

use crate::context::Context;
use crate::error::{Error, Result};
use crate::event::Payload;
use crate::fs;

/// Reads one agent's history, and never changes it.
pub trait Reader: Sync {
    /// Lists every thread without reading any. An agent that is not installed has none.
    fn discover(&self, context: &Context, enters: Enters<'_>) -> Vec<Source>;

    /// Tells `sink` what a thread holds, and returns the cursor from which to go on later.
    ///
    /// Repeating a record is harmless, so a reader that is unsure of its cursor starts again.
    fn read(&self, source: &Source, extent: Extent<'_>, sink: &mut dyn Sink) -> Result<String>;
}

/// Tells whether a folder is worth listing. A reader may ask about a folder if each new thread
/// in it is a new entry of its own, or a subagent of a thread that is there.
pub type Enters<'a> = &'a mut dyn FnMut(&Path) -> bool;

/// One thread: a main conversation, or a subagent's.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Source {
    /// The agent's own id, unique among its threads.
    pub id: String,
    /// The files that hold it.
    pub paths: Vec<PathBuf>,
    /// Differs whenever the thread has changed.
    pub stamp: u64,
}

impl Source {
    /// Describes a thread by one file, if that is a file.
    ///
    /// An entry holds its folder open, and a history has more folders than a process may open.
    pub fn of_file(id: impl Into<String>, entry: DirEntry) -> Option<Self> {
        let path = entry.path();
        let metadata = match entry.metadata().ok()? {
            link if link.is_symlink() => path.metadata().ok()?,
            metadata => metadata,
        };
        metadata.is_file().then(|| Self {
            id: id.into(),
            paths: vec![path],
            stamp: fs::stamp(&metadata),
        })
    }

    /// Makes one source of all the files that share an id, in the order of their paths.
    pub fn group(files: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut sources = Vec::from_iter(files);
        sources.sort_unstable();
        sources.dedup_by(|later, first| {
            let is_same = later.id == first.id;
            if is_same {
                first.paths.append(&mut later.paths);
                first.stamp = first.stamp.rotate_left(1) ^ later.stamp;
            }
            is_same
        });
        sources
    }
}

/// Lists a folder. One that is absent is empty, and one that is unreadable is reported.
pub fn entries(context: &Context, folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    use std::io::ErrorKind::{NotADirectory, NotFound};
    let listing = std::fs::read_dir(folder).inspect_err(|error| {
        if !matches!(error.kind(), NotFound | NotADirectory) {
            context.warn(Error::io("read", folder, error).message);
        }
    });
    listing.into_iter().flatten().flatten()
}

/// How much of a thread to read.
#[derive(Debug, Clone, Copy)]
pub enum Extent<'a> {
    /// Enough of its start and its end to list it. The cursor is not used.
    Ends,
    /// Everything after a cursor. An empty one is the start.
    After(&'a str),
}

/// The place of something in the agent's history.
#[derive(Debug, Clone, Copy)]
pub struct Record<'a> {
    /// Stays the same on every reading. Each call to the sink needs an id of its own: the same id
    /// with the same content is a repeat, and with other content it replaces the earlier event.
    pub id: &'a str,
    /// `None` takes the time of the record before.
    pub time: Option<Timestamp>,
}

pub fn parse_time(text: &str) -> Option<Timestamp> {
    text.parse().ok()
}

/// Something about the thread as a whole.
#[derive(Debug, Clone, Copy)]
pub enum Fact<'a> {
    /// The working directory. The first is the thread's; later ones anchor relative paths.
    Cwd(&'a str),
    Branch(&'a str),
    /// The agent's own title. The last one counts.
    Title(&'a str),
    /// The id of the thread that started this subagent. Say it before any event.
    Parent(&'a str),
    /// The thread's whole id, where its source's id is only a part of it.
    Id(&'a str),
    /// The thread began as a copy of another agent's, and so carries that session on.
    ImportOf {
        agent: &'a str,
        id: &'a str,
    },
    /// The thread began in this project, though its working directory may be gone.
    Repository(&'a str),
}

/// What a tool call does, in terms that all agents share.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Action {
    Shell {
        command: String,
        cwd: Option<String>,
        by_user: bool,
    },
    Read {
        path: String,
    },
    Create {
        path: String,
        content: String,
    },
    /// The diff has `-` and `+` lines. A file that is written whole has only `+` lines.
    Edit {
        path: String,
        diff: String,
    },
    Delete {
        path: String,
    },
    Move {
        from: String,
        to: String,
        diff: String,
    },
    /// Its output is the subagent's answer.
    Subagent {
        task: String,
    },
    /// Any other tool, with its input as JSON.
    Other {
        name: String,
        input: String,
    },
}

impl Action {
    /// Names the call in one line, without the text that it reads or writes.
    pub fn describe(&self) -> String {
        match self {
            Self::Shell { command, .. } => command.lines().next().unwrap_or_default().into(),
            Self::Read { path } => format!("read {path}"),
            Self::Create { path, .. } | Self::Edit { path, .. } => format!("edit {path}"),
            Self::Delete { path } => format!("delete {path}"),
            Self::Move { from, to, .. } => format!("move {from} to {to}"),
            Self::Subagent { task } => format!("subagent: {task}"),
            Self::Other { name, .. } => name.clone(),
        }
    }

    /// Describes an edit that replaces one text with another.
    pub fn replacement(path: impl Into<String>, old: &str, new: &str) -> Self {
        let removed = old.lines().map(|line| ["-", line, "\n"]);
        let added = new.lines().map(|line| ["+", line, "\n"]);
        Self::Edit {
            path: path.into(),
            diff: removed.chain(added).flatten().collect(),
        }
    }
}

/// What a tool call gave back.
#[derive(Debug, Clone, Copy, Default)]
pub struct Output<'a> {
    pub text: &'a str,
    pub exit_code: Option<i32>,
    /// Whether the agent marked the call as failed.
    pub failed: bool,
}

/// Why a record gave no event, other than being of a kind that cb leaves out on purpose.
#[derive(Debug, Clone, Copy)]
pub enum Skipped<'a> {
    Damaged,
    /// A type of record that the reader has never heard of.
    Unknown(&'a str),
}

/// Takes what a reader finds.
pub trait Sink {
    fn fact(&mut self, fact: Fact<'_>);

    fn event(&mut self, record: Record<'_>, payload: Payload);

    /// Notes a call whose result comes later, perhaps in a later reading.
    fn call(&mut self, call_id: &str, action: Action);

    /// Takes back a noted call, to change it or because it never ran.
    fn take_call(&mut self, call_id: &str) -> Option<Action>;

    /// Records a finished call.
    fn action(&mut self, record: Record<'_>, action: Action, output: Output<'_>);

    /// Retracts one event, because of `record`.
    fn retract(&mut self, record: Record<'_>, id: &str);

    /// Retracts an event and all that followed it in this thread, because of `record`.
    fn rewind_to(&mut self, record: Record<'_>, id: &str);

    /// Says that this reading tells the whole thread, so that what it leaves out was undone.
    /// Say it before any event.
    fn expect_whole_thread(&mut self);

    fn skipped(&mut self, why: Skipped<'_>);

    /// Tells whether more records are of use. Reading [`Extent::Ends`] leaves the start once
    /// this is false; so does any reading whose sink has failed.
    fn wants_more(&self) -> bool;

    /// Says that the middle is passed over, and the end follows. If the sink still
    /// [wants more](Sink::wants_more) after the end, a longer end may follow.
    fn skip_to_end(&mut self) {}

    /// Records the result of a noted call.
    fn result(&mut self, record: Record<'_>, call_id: &str, output: Output<'_>) {
        let unknown = || Action::Other {
            name: "tool".into(),
            input: String::new(),
        };
        let action = self.take_call(call_id).unwrap_or_else(unknown);
        self.action(record, action, output);
    }
}

/// A message's content, which agents write as one string or as a list of parts.
///
/// Unlike an untagged enum, this parses in one pass and borrows.
#[derive(Debug)]
pub enum Content<'a, Part> {
    Text(Cow<'a, str>),
    Parts(Vec<Part>),
}

impl<Part> Default for Content<'_, Part> {
    fn default() -> Self {
        Self::Parts(Vec::new())
    }
}

impl<'de: 'a, 'a, Part: Deserialize<'de>> Deserialize<'de> for Content<'a, Part> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor<Part>(PhantomData<Part>);

        impl<'de, Part: Deserialize<'de>> de::Visitor<'de> for Visitor<Part> {
            type Value = Content<'de, Part>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a string or a list of parts")
            }

            fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self::Value, E> {
                Ok(Content::Text(text.into()))
            }

            fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
                Ok(Content::Text(text.to_owned().into()))
            }

            fn visit_unit<E>(self) -> Result<Self::Value, E> {
                Ok(Content::default())
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, parts: A) -> Result<Self::Value, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(parts)).map(Content::Parts)
            }
        }

        deserializer.deserialize_any(Visitor(PhantomData))
    }
}
