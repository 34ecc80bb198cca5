//! The tools' arguments. Their doc comments reach the model, and count towards its tokens.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::notes::{Body, Draft, Filter, Kind, Notebook, given, parse_since};

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Text,
    Json,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "serde_json::Number")]
#[schemars(with = "usize", extend("minimum" = 1, "maximum" = Count::MOST))]
pub struct Count(pub usize);

impl Count {
    const MOST: u8 = 200;
}

impl Default for Count {
    fn default() -> Self {
        Self(20)
    }
}

impl TryFrom<serde_json::Number> for Count {
    type Error = String;

    fn try_from(number: serde_json::Number) -> Result<Self, String> {
        let is_it = |count: &u8| number.as_f64() == Some(f64::from(*count));
        let count = (1..=Self::MOST).find(is_it).map(|count| Self(count.into()));
        count.ok_or_else(|| format!("expected an integer from 1 to {}", Self::MOST))
    }
}

pub fn since(text: Option<String>) -> Result<Option<Timestamp>> {
    given(text).as_deref().map(parse_since).transpose()
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AppendNote {
    /// Your name
    agent: String,
    /// The note
    text: Option<String>,
    /// Alias of text
    content: Option<String>,
    /// Default: the active one
    session_id: Option<String>,
    /// Normally omit
    project: Option<String>,
    task: Option<String>,
    tags: Option<Vec<String>>,
}

impl From<AppendNote> for Draft {
    fn from(note: AppendNote) -> Self {
        let text = note.text.filter(|text| !text.trim().is_empty());
        Self {
            agent: note.agent,
            session_id: note.session_id,
            project: note.project,
            task: note.task,
            body: Body::Note {
                text: text.or(note.content).unwrap_or_default(),
                tags: note.tags,
            },
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WriteHandoff {
    /// Your name
    agent: String,
    summary: String,
    next_steps: Option<Vec<String>>,
    open_questions: Option<Vec<String>>,
    files: Option<Vec<String>>,
    session_id: Option<String>,
    /// Normally omit
    project: Option<String>,
    task: Option<String>,
}

impl From<WriteHandoff> for Draft {
    fn from(handoff: WriteHandoff) -> Self {
        Self {
            agent: handoff.agent,
            session_id: handoff.session_id,
            project: handoff.project,
            task: handoff.task,
            body: Body::Handoff {
                summary: handoff.summary,
                next_steps: handoff.next_steps,
                open_questions: handoff.open_questions,
                files: handoff.files,
            },
        }
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Read {
    /// Normally omit
    pub project: Option<String>,
    /// Author
    pub agent: Option<String>,
    pub session_id: Option<String>,
    pub kind: Option<Kind>,
    /// ISO 8601
    pub since: Option<String>,
    pub limit: Count,
    pub format: Format,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LatestHandoff {
    /// Normally omit
    pub project: Option<String>,
    /// Author
    pub agent: Option<String>,
    pub session_id: Option<String>,
    pub format: Format,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ListSessions {
    /// Normally omit
    project: Option<String>,
    agent: Option<String>,
    since: Option<String>,
    pub limit: Count,
    pub include_unsessioned: bool,
    pub format: Format,
}

impl ListSessions {
    pub fn filter(&self, notebook: &Notebook) -> Result<Filter> {
        Ok(Filter {
            agent: given(self.agent.clone()),
            since: since(self.since.clone())?,
            ..notebook.in_project(self.project.clone())
        })
    }
}

// It repeats the listing's fields, because serde cannot name a bad field of a flattened struct.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ChooseSession {
    /// From list_sessions
    index: Option<Count>,
    session_id: Option<String>,
    /// Normally omit
    project: Option<String>,
    agent: Option<String>,
    since: Option<String>,
    limit: Count,
    include_unsessioned: bool,
    format: Format,
}

impl ChooseSession {
    /// Returns the index, the id, and the listing that they refer to.
    pub fn split(self) -> (Option<usize>, Option<String>, ListSessions) {
        let listing = ListSessions {
            project: self.project,
            agent: self.agent,
            since: self.since,
            limit: self.limit,
            include_unsessioned: self.include_unsessioned,
            format: self.format,
        };
        (
            self.index.map(|index| index.0),
            given(self.session_id),
            listing,
        )
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Resume {
    pub session_id: Option<String>,
    /// Normally omit
    pub project: Option<String>,
    pub limit: Count,
    pub format: Format,
}
