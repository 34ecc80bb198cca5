//! The `caches` toolset: answers from deterministic caches. Their bytes are frozen, errors too.

use std::num::NonZeroU64;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Call, Effect, NoArguments, Reply, Tool, Toolset};
use crate::caches::{self, Code, Inspection, Root, Size, Stop};
use crate::context::Context;
use crate::error::{Error, Result};

const TIMEOUT_VARIABLE: &str = "CONTEXT_TOOL_TIMEOUT_SECS";
const DEFAULT_TIMEOUT: &str = "30";
/// How often a waiting call looks whether its client has given up.
const POLL: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Caches;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Resolve {
    /// A path from context_list_caches.
    cache: String,
    query: String,
    /// The most tokens of content.
    #[schemars(with = "u64")]
    budget: i128,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Inspect {
    /// A path from context_list_caches.
    cache: String,
}

impl Toolset for Caches {
    const INSTRUCTIONS: &str = "For the team's reference documents, find a cache with \
        context_list_caches and ask it with context_resolve.";

    fn tools() -> Vec<Tool<Self>> {
        vec![
            Tool::new(
                "context_resolve",
                Effect::Reads,
                "Select what best answers a query from a cache of documents, within a token \
                 budget. The same arguments always give the same answer.",
                Self::resolve,
            )
            .alias("context.resolve"),
            Tool::new(
                "context_list_caches",
                Effect::Reads,
                "List the caches of documents.",
                Self::list,
            )
            .alias("context.list_caches"),
            Tool::new(
                "context_inspect_cache",
                Effect::Reads,
                "Verify a cache, and give its version and size without its content.",
                Self::inspect,
            )
            .alias("context.inspect_cache"),
        ]
    }
}

impl Caches {
    fn resolve(&self, call: &Call, asked: Resolve) -> Result<Reply> {
        Ok(answer(call, move |context, stop| {
            let budget = caches::parse_budget(&asked.budget.to_string())?;
            let folder = Root::of(&context.env)?.cache(&asked.cache)?;
            Ok(caches::resolve(&folder, &asked.query, budget, stop)?.compact())
        }))
    }

    fn list(&self, call: &Call, _: NoArguments) -> Result<Reply> {
        Ok(answer(call, |context, _| {
            Ok(json!(Root::of(&context.env)?.list()?).to_string())
        }))
    }

    fn inspect(&self, call: &Call, asked: Inspect) -> Result<Reply> {
        Ok(answer(call, move |context, stop| {
            let folder = Root::of(&context.env)?.cache(&asked.cache)?;
            let found = match caches::inspect(context, &folder, Size::OfTopFiles, stop) {
                Err(error) if Code::of(&error) == Code::CacheInvalid => Inspection::default(),
                found => found?,
            };
            Ok(json!(found).to_string())
        }))
    }
}

/// Words a failure with its frozen code and message. The details go to the server's log.
fn answer(
    call: &Call,
    work: impl FnOnce(&Context, Stop<'_>) -> Result<String> + Send + 'static,
) -> Reply {
    let context = call.context.clone();
    let done = timeout(&call.context).and_then(|time| {
        within(
            time,
            || call.is_cancelled(),
            move |stop| work(&context, stop),
        )
    });
    done.map(Reply::raw).unwrap_or_else(|error| {
        let (code, message) = Code::of(&error).words();
        call.context.warn(format!("{error}; {}", error.hint));
        let failure = json!({"error": {"code": code, "message": message}});
        Reply::raw(format!("{failure}\n")).failed()
    })
}

fn timeout(context: &Context) -> Result<Duration> {
    let given = context.env.var(TIMEOUT_VARIABLE).unwrap_or(DEFAULT_TIMEOUT);
    let seconds = given.parse::<NonZeroU64>().map_err(|_| {
        let message = format!("{TIMEOUT_VARIABLE} is `{given}`");
        Error::new(message, "set it to a positive whole number of seconds")
    })?;
    Ok(Duration::from_secs(seconds.get()))
}

/// Does the work on another thread, so that even a disk that hangs cannot outlast `time`.
fn within(
    time: Duration,
    is_cancelled: impl Fn() -> bool,
    work: impl FnOnce(Stop<'_>) -> Result<String> + Send + 'static,
) -> Result<String> {
    let started = Instant::now();
    let (sender, done) = mpsc::channel();
    let stop = Arc::new(AtomicBool::new(false));
    let stopped = stop.clone();
    std::thread::spawn(move || sender.send(work(&|| stopped.load(Ordering::Relaxed))));
    while started.elapsed() < time && !is_cancelled() {
        match done.recv_timeout(POLL.min(time.saturating_sub(started.elapsed()))) {
            Ok(result) => return result,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                return Err(Error::new("the call crashed", "this is a bug in cb"));
            }
        }
    }
    stop.store(true, Ordering::Relaxed);
    let hint = format!("if it needs more time, raise {TIMEOUT_VARIABLE}");
    Err(Error::new("the call timed out or was cancelled", hint))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_that_times_out_is_an_internal_error_and_its_work_ends() {
        let (sender, ended) = mpsc::channel();
        let endless = move |stop: Stop<'_>| {
            while !stop() {
                std::thread::sleep(Duration::from_millis(1));
            }
            sender.send(()).unwrap();
            Ok(String::new())
        };

        let error = within(Duration::from_millis(10), || false, endless).unwrap_err();

        assert_eq!(Code::of(&error).words().0, "internal_error");
        ended.recv_timeout(Duration::from_secs(60)).unwrap();
    }
}
