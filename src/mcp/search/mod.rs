//! The `search` toolset: one ranked search, and adding to its index.

mod adding;
mod layout;
mod throttle;

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::Deserialize;

use self::throttle::{Throttle, Turn};
use super::{Call, Effect, Reply, Tool, Toolset};
use crate::error::{Error, Result};
use crate::exec::ReadGate;
use crate::find::{Finder, Kinds, Request, Source};
use crate::history::Scope;
use crate::history::view::counted;
use crate::notes::given;

const DEFAULT_LIMIT: usize = 3;

#[derive(Default)]
pub struct Search {
    finder: Finder,
    throttle: Throttle,
}

impl Toolset for Search {
    const INSTRUCTIONS: &str = "Call `brief` at the start of a task, to learn where work stands. \
        Use `search` before you read docs one by one, and when an error, \
        a command or a decision may have come up before: it covers this project's docs, notes and \
        every agent's past sessions, with their commands and output.";

    fn tools() -> Vec<Tool<Self>> {
        vec![
            Tool::new(
                "brief",
                Effect::Reads,
                super::brief::DESCRIPTION,
                |search: &Self, call, arguments| {
                    super::brief::call(&search.finder, call, arguments)
                },
            ),
            Tool::new(
                "search",
                Effect::Reads,
                "Search this project's docs, notes and all agents' past sessions. Plain words; put all your queries in one call.",
                Self::search,
            ),
            Tool::new(
                "index",
                Effect::Replaces,
                "Make a text or a file searchable, replacing its label.",
                |_, call, arguments| adding::index(call, arguments),
            ),
            Tool::new(
                "index_folder",
                Effect::Replaces,
                "Make a folder's files searchable, replacing its label.",
                |_, call, arguments| adding::index_folder(call, arguments),
            ),
        ]
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SearchArguments {
    #[schemars(with = "Option<Vec<String>>")]
    queries: Option<Queries>,
    #[schemars(skip)]
    query: Option<String>,
    /// Hits per query (3)
    limit: Option<NonZeroUsize>,
    /// Only labels containing this
    source: Option<String>,
    /// docs, history, notes or repos
    #[serde(rename = "in")]
    kinds: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a list of strings")]
enum Queries {
    List(Vec<String>),
    One(String),
}

impl Search {
    fn search(&self, call: &Call, arguments: SearchArguments) -> Result<Reply> {
        let context = &*call.context;
        let mut queries = match arguments.queries {
            Some(Queries::List(queries)) => queries,
            Some(Queries::One(query)) => vec![query],
            None => Vec::new(),
        };
        queries.extend(arguments.query);
        queries.retain(|query| !query.trim().is_empty());
        if queries.is_empty() {
            return Err(Error::new(
                "there is no query",
                "give `queries`, a list of strings",
            ));
        }
        let kinds = given(arguments.kinds)
            .as_deref()
            .map(str::parse)
            .transpose();
        let kinds = kinds.map_err(|reason| {
            Error::new(
                format!("invalid argument `in`: {reason}"),
                "correct it, or leave it out",
            )
        })?;
        let mut limit = arguments.limit.map_or(DEFAULT_LIMIT, NonZeroUsize::get);
        let reminder = match self.throttle.count(context) {
            Turn::Blocked(message) => return Ok(Reply::text(message).failed()),
            Turn::Allowed {
                is_limited,
                reminder,
            } => {
                limit = if is_limited { 1 } else { limit };
                reminder
            }
        };
        let (source, gate) = (given(arguments.source), ReadGate::new(context));
        let request = Request {
            queries: &queries,
            kinds: kinds.unwrap_or(Kinds::PROJECT),
            scope: if context.config().mcp.all_projects {
                Scope::Everywhere
            } else {
                Scope::Project
            },
            source: source.as_deref().map_or(Source::Any, Source::Containing),
            limit,
            pace: &|| call.is_cancelled(),
            may_show: &|file| gate.allows(file),
            ..Request::default()
        };
        let answer = self.finder.search(context, &request)?;
        if answer.status.updated_docs > 0 {
            let docs = counted(answer.status.docs, "doc", "docs");
            let chunks = counted(answer.status.doc_chunks, "chunk", "chunks");
            layout::log(&crate::safe!("cb: the index has {} ({})", docs, chunks));
        }
        Ok(Reply::text(layout::render(
            &context.redactor(),
            &queries,
            &answer,
            gate.note().into_iter().chain(reminder),
        )))
    }
}
