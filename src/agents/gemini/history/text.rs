//! Tells the user's own words from all else that Gemini CLI sends in the user's name.

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::agents::shapes::{IMAGE, between, lines};
use crate::agents::{Content, envelope};

pub const SNAPSHOT: &str = "<state_snapshot>";
const REFERENCED_FILES: &str = "--- Content from referenced files ---";

const INJECTED: [&str; 11] = [
    "<session_context>",
    "<loaded_context>",
    "<hook_context>",
    "<background_output>",
    "[Continuing from previous AI thoughts",
    "This is the Gemini CLI. We are setting up the context",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "System: Please continue",
    "System: Potential loop detected",
    "[System: ",
];

pub type Parts<'a> = Content<'a, Part>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Part {
    text: Option<String>,
    #[serde(default)]
    thought: serde_json::Value,
    inline_data: Option<IgnoredAny>,
    function_response: Option<IgnoredAny>,
}

pub enum Said {
    Nothing,
    Prompt(String),
    Steering(String),
    Summary(String),
    Command { command: String, output: String },
}

/// Returns a message's text, without thoughts.
pub fn of(content: Parts) -> String {
    lines(texts(content))
}

fn texts(content: Parts) -> Vec<String> {
    let text = |part: Part| match part.thought.as_bool() {
        Some(true) => None,
        _ => part.text.or(part.inline_data.map(|_| IMAGE.to_owned())),
    };
    match content {
        Content::Text(text) => vec![text.into_owned()],
        Content::Parts(parts) => parts.into_iter().filter_map(text).collect(),
    }
}

/// Reads a `user` record. `shown` is what was typed, where a command or `@file` expanded it.
pub fn said(content: Parts, shown: Option<Parts>) -> Said {
    let is_result = |part: &Part| part.function_response.is_some();
    let has_results = matches!(&content, Content::Parts(parts) if parts.iter().any(is_result));
    let texts = texts(content);
    let hints = lines(texts.iter().filter_map(|text| steering(text)));
    if !hints.is_empty() {
        return Said::Steering(hints);
    } else if has_results {
        return Said::Nothing;
    }
    let whole = lines(texts.into_iter().filter(|text| !is_injected(text)));
    if let Some(said) = summary(&whole).or_else(|| command(&whole)) {
        return said;
    }
    let (typed, files) = whole.split_once(REFERENCED_FILES).unwrap_or((&whole, ""));
    let shown = shown
        .map(of)
        .filter(|text| !text.trim().is_empty() && envelope::open(typed).is_none());
    let typed = shown.as_deref().unwrap_or(typed).trim_end();
    match envelope::open(files) {
        Some(opened) if !opened.handoff.is_empty() => {
            Said::Prompt(format!("{typed}\n{}", opened.handoff))
        }
        _ if typed.is_empty() => Said::Nothing,
        _ => Said::Prompt(typed.to_owned()),
    }
}

fn is_injected(text: &str) -> bool {
    let text = text.trim_start();
    let is_last_call = || text.contains("You MUST call `complete_task`");
    INJECTED.iter().any(|start| text.starts_with(start))
        || text == "Please continue."
        || text.starts_with("You have ") && is_last_call()
}

fn steering(text: &str) -> Option<String> {
    let is_hint = text.starts_with("User steering update:") || text.starts_with("User hints:");
    let hint = between(is_hint.then_some(text)?, "<user_input>", "</user_input>")?;
    Some(hint.trim().to_owned())
}

/// The model thinks in a scratchpad before it writes the snapshot.
fn summary(text: &str) -> Option<Said> {
    let text = text.trim().trim_start_matches("```xml").trim_start();
    let text = match text.strip_prefix("<scratchpad>") {
        Some(rest) => &rest[rest.rfind(SNAPSHOT)?..],
        None => text,
    };
    text.starts_with(SNAPSHOT)
        .then(|| Said::Summary(text.to_owned()))
}

fn command(text: &str) -> Option<Said> {
    let text = text.strip_prefix("I ran the following shell command:\n```sh\n")?;
    let (command, output) =
        text.split_once("\n```\n\nThis produced the following result:\n```\n")?;
    Some(Said::Command {
        command: command.to_owned(),
        output: output.trim_end_matches("\n```").to_owned(),
    })
}
