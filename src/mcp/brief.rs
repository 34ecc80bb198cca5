//! The `brief` tool of the `search` toolset.

use schemars::JsonSchema;
use serde::Deserialize;

use super::toolset::{Call, Reply};
use crate::brief::{self, Reader, Request};
use crate::error::Result;
use crate::find::Finder;
use crate::history::{History, Scope};

pub const DESCRIPTION: &str = "Call first. Unfinished work, latest handoff, contract drift, and docs and past work for a task.";
/// More tokens than this could pass the 30 KB at which agents cut a result.
const LARGEST_BUDGET: usize = 5_000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    task: Option<String>,
    /// Tokens (2000)
    budget: Option<usize>,
}

pub fn call(finder: &Finder, call: &Call, Arguments { task, budget }: Arguments) -> Result<Reply> {
    let history = History::open_for(&call.context, Scope::Project)?;
    let budget = budget.unwrap_or(brief::DEFAULT_BUDGET).min(LARGEST_BUDGET);
    let request = Request {
        task: task.as_deref(),
        budget,
        reader: Reader::Mcp,
        own_session: call.own_session(&history)?,
    };
    Ok(Reply::text(
        brief::build(&call.context, &history, finder, &request)?.text,
    ))
}
