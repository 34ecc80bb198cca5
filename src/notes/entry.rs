//! One line of a session file, and the checks that a new one must pass.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};
use uuid::Uuid;

use super::{Limits, Notebook, SHARED, UNSESSIONED, session_file};
use crate::error::{Error, Result};
use crate::event::Note;

const LONGEST_NAME: usize = 1_000;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Note,
    Handoff,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    #[serde(default)]
    pub id: String,
    #[serde(serialize_with = "in_milliseconds")]
    pub ts: Timestamp,
    pub kind: Kind,
    #[serde(default = "shared")]
    pub project: String,
    #[serde(default)]
    pub agent: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tags: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_steps: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub open_questions: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub files: Option<Vec<String>>,
    /// Where it was written. Other programs record neither this nor what follows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repo: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// Its number in the store, which orders the entries of one millisecond.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) file_index: Option<u64>,
}

fn shared() -> String {
    SHARED.to_owned()
}

pub(super) fn in_milliseconds<S: Serializer>(time: &Timestamp, to: S) -> Result<S::Ok, S::Error> {
    to.collect_str(&format_args!("{time:.3}"))
}

impl Entry {
    /// Returns the id of the session whose file a new entry goes to.
    pub fn session(&self) -> &str {
        self.session_id.as_deref().unwrap_or(UNSESSIONED)
    }

    /// Lists all that its author wrote freely.
    pub(super) fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        let texts = [&mut self.task, &mut self.text, &mut self.summary];
        let lists = [
            &mut self.tags,
            &mut self.next_steps,
            &mut self.open_questions,
            &mut self.files,
        ];
        (texts.into_iter().flatten()).chain(lists.into_iter().flatten().flatten())
    }
}

impl From<Entry> for Note {
    fn from(entry: Entry) -> Self {
        Self {
            is_handoff: entry.kind == Kind::Handoff,
            author: entry.agent,
            task: entry.task,
            text: entry.summary.or(entry.text).unwrap_or_default(),
            tags: entry.tags.unwrap_or_default(),
            next_steps: entry.next_steps.unwrap_or_default(),
            open_questions: entry.open_questions.unwrap_or_default(),
            files: entry.files.unwrap_or_default(),
        }
    }
}

/// An entry as it was asked for, not yet checked.
#[derive(Debug, Clone)]
pub struct Draft {
    pub agent: String,
    pub session_id: Option<String>,
    pub project: Option<String>,
    pub task: Option<String>,
    pub body: Body,
}

#[derive(Debug, Clone)]
pub enum Body {
    Note {
        text: String,
        tags: Option<Vec<String>>,
    },
    Handoff {
        summary: String,
        next_steps: Option<Vec<String>>,
        open_questions: Option<Vec<String>>,
        files: Option<Vec<String>>,
    },
}

/// Trims an optional argument. A blank one counts as left out, which is what models mean by it.
pub fn given(value: Option<String>) -> Option<String> {
    Some(value?.trim().to_owned()).filter(|value| !value.is_empty())
}

impl Draft {
    /// Makes an entry that lacks only its time and number.
    pub(super) fn checked(self, notebook: &Notebook) -> Result<Entry> {
        let limits = &notebook.limits;
        let project = notebook.project_key(self.project);
        let session_id = given(self.session_id).filter(|id| id != UNSESSIONED);
        session_id
            .as_deref()
            .map(session_file::check_id)
            .transpose()?;
        let task = given(self.task).map(|task| within("task", task, limits.note_characters));
        let common = Entry {
            id: Uuid::new_v4().to_string(),
            project: within("project", project, LONGEST_NAME)?,
            agent: within("agent", self.agent.trim().to_owned(), LONGEST_NAME)?,
            session_id,
            task: task.transpose()?,
            repo: notebook.repo.clone(),
            branch: notebook.branch(),
            ..Entry::default()
        };
        Ok(match self.body {
            Body::Note { text, tags } => Entry {
                text: Some(within("text", text, limits.note_characters)?),
                tags: list("tags", tags, limits)?,
                ..common
            },
            Body::Handoff {
                summary,
                next_steps,
                open_questions,
                files,
            } => Entry {
                kind: Kind::Handoff,
                summary: Some(within("summary", summary, limits.summary_characters)?),
                next_steps: list("next_steps", next_steps, limits)?,
                open_questions: list("open_questions", open_questions, limits)?,
                files: list("files", files, limits)?,
                ..common
            },
        })
    }
}

fn within(field: &str, text: String, limit: usize) -> Result<String> {
    let length = text.chars().count();
    if text.trim().is_empty() {
        let hint = "give it some text; nothing was written";
        Err(Error::new(format!("`{field}` is blank"), hint))
    } else if length > limit {
        Err(too_much(field, length, "characters", limit))
    } else {
        Ok(text)
    }
}

fn list(field: &str, items: Option<Vec<String>>, limits: &Limits) -> Result<Option<Vec<String>>> {
    let Some(items) = items else { return Ok(None) };
    if items.len() > limits.list_items {
        return Err(too_much(field, items.len(), "items", limits.list_items));
    }
    let checked = items.iter().enumerate().map(|(position, item)| {
        let field = format!("{field}[{position}]");
        within(&field, item.trim().to_owned(), limits.item_characters)
    });
    checked.collect::<Result<_>>().map(Some)
}

pub(super) fn too_much(field: &str, size: usize, unit: &str, limit: usize) -> Error {
    Error::new(
        format!("`{field}` has {size} {unit}, and the limit is {limit}"),
        "shorten it; nothing was written",
    )
}
