//! Tells a Claude Code subagent to keep bulky output out of its context, with the tools on offer.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

/// These answer questions about Claude Code itself, and have no use for the tools.
const SKIPPED_TYPES: [&str; 2] = ["claude-code-guide", "statusline-setup"];

const ADVICE: [(&str, &str); 4] = [
    (
        "batch_execute",
        "Gather with {}: give it all your commands and all your questions in one call.",
    ),
    (
        "search",
        "Look things up with {}, and put all your questions in one call's `queries`.",
    ),
    (
        "execute",
        "Analyse logs, data and large files with {}, and print only what you found.",
    ),
    (
        "fetch_and_index",
        "Fetch web pages with {}, then search them.",
    ),
];

/// The tools on offer, and the name under which Claude Code knows their server.
pub struct Tools<'a> {
    pub server: &'a str,
    pub names: &'a [&'a str],
}

impl Tools<'_> {
    fn full_name(&self, tool: &str) -> Option<String> {
        let is_kept = |c: char| c.is_ascii_alphanumeric() || c == '-';
        let server = self.server.replace(|c| !is_kept(c), "_");
        self.names
            .contains(&tool)
            .then(|| format!("mcp__{server}__{tool}"))
    }
}

#[derive(Clone, Copy)]
enum Ending {
    Concise,
    Plan,
}

/// Returns the input of an `Agent` call with the text appended, or `None` to leave it alone.
pub fn route(
    mut input: Map<String, Value>,
    profiles: &BTreeMap<String, Value>,
    tools: &Tools<'_>,
) -> Option<Map<String, Value>> {
    let kind = input
        .get("subagent_type")
        .and_then(Value::as_str)
        .unwrap_or_default();
    let text = match profiles.get(kind) {
        Some(profile) if profile["skip"] == true => return None,
        Some(profile) => match profile["block"].as_str().filter(|block| !block.is_empty()) {
            Some(block) => block.to_owned(),
            None if profile["ending"] == "plan" => routing(tools, Ending::Plan)?,
            None => routing(tools, Ending::Concise)?,
        },
        None if SKIPPED_TYPES.contains(&kind) => return None,
        None if kind == "Plan" => routing(tools, Ending::Plan)?,
        None => {
            // That type has no MCP tools.
            if kind == "Bash" {
                input["subagent_type"] = "general-purpose".into();
            }
            routing(tools, Ending::Concise)?
        }
    };
    let prompt = input.get("prompt")?.as_str()?;
    // The hook may be set up in both the user's and the project's settings.
    if prompt.ends_with(&text) {
        return None;
    }
    let gap = if text.starts_with('\n') { "" } else { "\n\n" };
    input["prompt"] = format!("{prompt}{gap}{text}").into();
    Some(input)
}

/// Gives `None` if none of the tools is on offer.
fn routing(tools: &Tools<'_>, ending: Ending) -> Option<String> {
    let advice = ADVICE.iter().filter_map(|(tool, advice)| {
        Some(format!(
            "- {}\n",
            advice.replace("{}", &tools.full_name(tool)?)
        ))
    });
    let mut advice: String = advice.collect();
    if advice.is_empty() {
        return None;
    }
    if tools.names.contains(&"execute") {
        advice += "- Keep Bash for short commands, and Read for files that you will edit.\n";
    }
    let (answer, stored) = match ending {
        Ending::Concise => (
            "Answer in under 500 words. Write artifacts to files, and give their paths.",
            "details",
        ),
        Ending::Plan => (
            "Give your complete answer, however long: the parent acts on it.",
            "only bulky research",
        ),
    };
    let storing = tools.full_name("index").map(|index| {
        format!(" Store {stored} with {index}, and report each `source` label to the parent.")
    });
    Some(format!(
        "<context_routing>\nKeep bulky output out of your context.\n{advice}\
         If these tools are deferred, load them with ToolSearch. If you cannot, carry on without \
         them.\n{answer}{}\n</context_routing>",
        storing.unwrap_or_default()
    ))
}
