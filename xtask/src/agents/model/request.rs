//! One request to the model, in any of the three wire formats, and what checks ask of it.

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::agents::agent::Agent;

pub struct Request {
    pub agent: Agent,
    pub body: Value,
    /// Every string in the body, each on a line of its own.
    pub text: String,
}

impl Request {
    pub(super) fn new(agent: Agent, body: Value) -> Self {
        Self {
            agent,
            text: strings(&body),
            body,
        }
    }

    pub fn has(&self, wanted: &[&str]) -> Result<()> {
        for text in wanted {
            ensure!(
                self.text.contains(text),
                "{}'s model was not sent: {text}",
                self.agent
            );
        }
        Ok(())
    }

    pub fn lacks(&self, unwanted: &[&str]) -> Result<()> {
        for text in unwanted {
            ensure!(
                !self.text.contains(text),
                "{}'s model was sent: {text}",
                self.agent
            );
        }
        Ok(())
    }

    /// Tells whether the model is shown `words` as its own, as only a resumed session does.
    pub fn recalls(&self, words: &str) -> bool {
        self.messages().any(|message| {
            matches!(message["role"].as_str(), Some("assistant" | "model"))
                && strings(message).contains(words)
        })
    }

    /// Returns the text of the newest tool result.
    pub fn tool_result(&self) -> String {
        let is_result = |item: &&Value| {
            let kind = item["type"].as_str().unwrap_or_default();
            kind == "tool_result"
                || kind.ends_with("_call_output")
                || item.get("functionResponse").is_some()
        };
        let items = self.messages().flat_map(|message| {
            list(&message["content"])
                .chain(list(&message["parts"]))
                .chain([message])
        });
        items
            .filter(is_result)
            .last()
            .map(strings)
            .unwrap_or_default()
    }

    fn messages(&self) -> impl Iterator<Item = &Value> {
        ["messages", "input", "contents"]
            .into_iter()
            .flat_map(|key| list(&self.body[key]))
    }

    /// Tells the agent's main loop from requests on the side, such as for a title.
    pub(super) fn is_main(&self) -> bool {
        // Codex offers its tools even when it only wants a title.
        !self.tools().is_empty() && !strings(&self.body["client_metadata"]).contains("thread_title")
    }

    /// Returns the names of the tools on offer, out of whatever groups hold them.
    pub(super) fn tools(&self) -> Vec<&str> {
        let mut groups: Vec<_> = self.messages().chain([&self.body]).collect();
        let mut names = Vec::new();
        while let Some(group) = groups.pop() {
            for tool in list(&group["tools"]).chain(list(&group["functionDeclarations"])) {
                names.extend(tool["name"].as_str());
                groups.push(tool);
            }
        }
        names
    }

    pub(super) fn wants_json(&self) -> bool {
        ["text", "output_config"]
            .iter()
            .any(|key| self.body[key]["format"].is_object())
    }

    pub(super) fn tokens(&self) -> usize {
        self.text.len() / 4
    }
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn strings(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(strings).collect(),
        Value::Object(fields) => fields.values().map(strings).collect(),
        _ => String::new(),
    }
}
