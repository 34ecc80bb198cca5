//! The shapes of Claude Code's records. Only the fields that cb uses are parsed.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::agents::Content;
use crate::agents::shapes::IMAGE;

/// Types that hold nothing of the conversation, or repeat it.
const IGNORED: [&str; 27] = [
    "progress",
    "api-request",
    "api-request-blob",
    "api-request-route",
    "api-request-shape",
    "file-history-snapshot",
    "file-history-delta",
    "call-started",
    "last-prompt",
    "summary",
    "mode",
    "permission-mode",
    "atis-latch",
    "tools-used",
    "tag",
    "agent-name",
    "agent-color",
    "agent-setting",
    "pr-link",
    "worktree-state",
    "content-replacement",
    "attribution-snapshot",
    "speculation-accept",
    "saved_hook_context",
    "task-summary",
    "cost-state",
    "bridge-session",
];

pub fn is_ignored(kind: &str) -> bool {
    IGNORED.contains(&kind)
}

/// Returns a record's type if it stands before any nested object, which spares parsing the rest.
pub fn leading_type(line: &str) -> Option<&str> {
    let head = line.get(1..line.floor_char_boundary(400))?;
    let top_level = head.split('{').next()?;
    top_level
        .split_once(r#""type":""#)?
        .1
        .split_once('"')
        .map(|(kind, _)| kind)
}

/// Returns the `uuid` that stands near the end of a record that is not parsed.
pub fn trailing_uuid(line: &str) -> Option<&str> {
    let tail = &line[line.ceil_char_boundary(line.len().saturating_sub(600))..];
    tail.rsplit_once(r#""uuid":""#)?
        .1
        .split_once('"')
        .map(|(uuid, _)| uuid)
}

#[derive(Deserialize)]
pub struct Kind<'a> {
    #[serde(rename = "type", borrow)]
    pub kind: Cow<'a, str>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Line<'a> {
    #[serde(rename = "type")]
    pub kind: &'a str,
    pub uuid: Option<&'a str>,
    pub parent_uuid: Option<&'a str>,
    pub session_id: Option<&'a str>,
    pub timestamp: Option<&'a str>,
    pub cwd: Option<String>,
    pub git_branch: Option<String>,
    pub is_sidechain: Option<bool>,
    pub is_meta: Option<bool>,
    pub is_compact_summary: Option<bool>,
    pub is_api_error_message: Option<bool>,
    pub api_error_status: Option<u16>,
    pub error: Option<&'a RawValue>,
    pub origin: Option<Origin<'a>>,
    pub message: Option<Message<'a>>,
    pub tool_use_result: Option<&'a RawValue>,
    pub plan_content: Option<String>,
    pub turn_position: Option<TurnPosition>,
    pub attachment: Option<Attachment<'a>>,
    /// These two belong to a `queue-operation`.
    pub operation: &'a str,
    pub content: Blocks<'a>,
    pub ai_title: Option<String>,
    pub custom_title: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TurnPosition {
    pub prompt_index: Option<u64>,
}

#[derive(Deserialize)]
pub struct Origin<'a> {
    pub kind: Option<&'a str>,
}

impl Origin<'_> {
    pub fn is_human(origin: Option<&Self>) -> bool {
        origin
            .and_then(|origin| origin.kind)
            .is_none_or(|kind| kind == "human")
    }
}

#[derive(Deserialize)]
pub struct Message<'a> {
    pub model: Option<&'a str>,
    #[serde(borrow)]
    pub content: Blocks<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Attachment<'a> {
    #[serde(rename = "type")]
    pub kind: &'a str,
    pub prompt: Option<&'a RawValue>,
    pub origin: Option<Origin<'a>>,
}

pub type Blocks<'a> = Content<'a, Block<'a>>;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Block<'a> {
    #[serde(rename = "type")]
    pub kind: &'a str,
    #[serde(borrow)]
    pub text: Cow<'a, str>,
    pub id: &'a str,
    pub name: &'a str,
    pub input: Option<&'a RawValue>,
    pub tool_use_id: &'a str,
    pub is_error: Option<bool>,
    #[serde(borrow)]
    pub content: Blocks<'a>,
}

/// Joins the text blocks. An image leaves only a mention.
pub fn text_of<'a>(content: &'a Blocks<'_>) -> Cow<'a, str> {
    let blocks = match content {
        Content::Text(text) => return Cow::Borrowed(text),
        Content::Parts(blocks) => blocks,
    };
    let mut texts: Vec<&str> = blocks
        .iter()
        .filter(|block| block.kind == "text")
        .map(|block| &*block.text)
        .collect();
    // The terminal UI names a pasted image in the text itself, as `[Image #1]`.
    if blocks.iter().any(|block| block.kind == "image")
        && !texts.iter().any(|text| text.contains("[Image"))
    {
        texts.push(IMAGE);
    }
    match texts[..] {
        [only] => only.into(),
        _ => texts.join("\n").into(),
    }
}
