//! The `exec` toolset: runs code and fetches pages, and returns only what matters of them.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Call, Effect, Reply, Tool, Toolset};
use crate::error::{Error, Result};
use crate::exec::{self, Batch, Execution, Executor, Language, Step};

#[derive(Default)]
pub struct Exec(Executor);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Execute {
    language: Language,
    code: String,
    /// Milliseconds; default 30000.
    timeout: Option<u64>,
    /// Leave it running after the timeout, as for a server.
    #[serde(default)]
    background: bool,
    /// What you want from the output. If it is long, only the matching lines come back.
    intent: Option<String>,
    /// A file whose text the code gets as FILE_CONTENT (file_content in Rust and Elixir).
    path: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct BatchExecute {
    commands: Vec<Step>,
    /// Everything that you want to know from their output.
    queries: Vec<String>,
    /// Milliseconds for all the commands; default 60000.
    timeout: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Fetch {
    url: String,
    /// The label to index it under; default the URL.
    source: Option<String>,
}

impl Toolset for Exec {
    const INSTRUCTIONS: &str = "When output may be long, use batch_execute, execute or \
        fetch_and_index: they index all of it and return only what you ask about.";

    fn tools() -> Vec<Tool<Self>> {
        vec![
            Tool::new(
                "execute",
                Effect::Runs,
                "Run code and return its stdout. Long output is indexed for `search`. Shell runs \
                 in the project, other languages in a temporary folder. Not a sandbox.",
                Self::execute,
            ),
            Tool::new(
                "execute_file",
                Effect::Runs,
                "Run code on a file's text.",
                Self::execute_file,
            )
            .unlisted(),
            Tool::new(
                "batch_execute",
                Effect::Runs,
                "Run shell commands in order, index their output, and return the parts that \
                 answer the queries. Not a sandbox.",
                Self::batch,
            ),
            Tool::new(
                "fetch_and_index",
                Effect::Fetches,
                "Fetch a web page, index it for `search`, and return its start.",
                Self::fetch,
            ),
        ]
    }
}

impl Exec {
    fn execute(&self, call: &Call, given: Execute) -> Result<Reply> {
        let asked = Execution {
            language: given.language,
            code: &given.code,
            timeout: Duration::from_millis(given.timeout.unwrap_or(30_000)),
            background: given.background,
            intent: given.intent.as_deref(),
            path: given.path.as_deref().filter(|path| !path.is_empty()),
        };
        let report = self
            .0
            .execute(&call.context, &asked, &|| call.is_cancelled())?;
        let reply = Reply::text(report.text);
        Ok(if report.is_failure {
            reply.failed()
        } else {
            reply
        })
    }

    fn execute_file(&self, call: &Call, given: Execute) -> Result<Reply> {
        if given.path.as_deref().is_none_or(str::is_empty) || given.background {
            let message = "`execute_file` needs a `path`, and takes no `background`";
            return Err(Error::new(message, "give a path, or call `execute`"));
        }
        self.execute(call, given)
    }

    fn batch(&self, call: &Call, given: BatchExecute) -> Result<Reply> {
        let batch = Batch {
            steps: &given.commands,
            queries: &given.queries,
            timeout: Duration::from_millis(given.timeout.unwrap_or(60_000)),
        };
        let text = self
            .0
            .batch(&call.context, &batch, &|| call.is_cancelled())?;
        Ok(Reply::text(text))
    }

    fn fetch(&self, call: &Call, given: Fetch) -> Result<Reply> {
        exec::fetch_and_index(&call.context, &given.url, given.source.as_deref()).map(Reply::text)
    }
}
