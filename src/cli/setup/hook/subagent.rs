//! `cb hook subagent`: Claude Code's `PreToolUse` hook for the tool that starts a subagent.

use serde_json::{Value, json};

use crate::context::Context;
use crate::docs::config::DocsConfig;
use crate::error::Result;
use crate::exec::routing::{self, Tools};
use crate::mcp::Offer;

pub fn run(context: &Context, event: Value) -> Result<Option<Value>> {
    // Earlier versions of Claude Code call the tool `Task`.
    let (Some("Agent" | "Task"), Some(input)) =
        (event["tool_name"].as_str(), event["tool_input"].as_object())
    else {
        return Ok(None);
    };
    let config = DocsConfig::nearest(&context.env).unwrap_or_else(|error| {
        context.warn(format!("using the built-in profiles: {error}"));
        None
    });
    let profiles = config
        .map(|config| config.subagent_profiles)
        .unwrap_or_default();
    let tools = Tools {
        server: &context.config().mcp.server_name,
        names: &Offer::choose(context, None)?.tool_names(),
    };
    Ok(routing::route(input.clone(), &profiles, &tools).map(|updated| {
        json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": updated}})
    }))
}
