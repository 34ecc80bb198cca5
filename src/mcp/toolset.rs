//! What a toolset is written against: plain synchronous functions, and nothing of the protocol.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::menu::Menu;
use super::schema;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::redact::Redacted;

pub type Object = Map<String, Value>;

/// A group of tools. The value is their state, which lives as long as the server.
///
/// It is made before the handshake, so `default` must do no work. Calls that only read run side by
/// side, so whatever they change needs a mutex.
pub trait Toolset: Default + Send + Sync + 'static {
    /// Tells the model, in a sentence or two, when to use these tools.
    const INSTRUCTIONS: &str;

    fn tools() -> Vec<Tool<Self>>;

    /// Returns its prompts and resources. At most one toolset has them.
    fn menu(&self) -> Option<&dyn Menu> {
        None
    }
}

/// What a call does. It decides the tool's annotations, and what the call waits for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// Changes nothing but cb's own caches. Waits for the toolset's earlier changes.
    Reads,
    /// Changes something, and loses nothing. Waits for all the toolset's earlier calls.
    Adds,
    /// May overwrite or remove something. Waits like `Adds`.
    Replaces,
    /// Reaches the network, and loses nothing. Waits for nothing, and holds nothing up.
    Fetches,
    /// Runs the caller's code, which may do anything. Waits for nothing, and holds nothing up.
    Runs,
}

type Handler<State> = dyn Fn(&State, &Call, Object) -> Result<Reply> + Send + Sync;

pub struct Tool<State> {
    pub(super) about: About,
    pub(super) handler: Box<Handler<State>>,
}

/// All that a client can know of a tool.
pub(super) struct About {
    pub name: &'static str,
    pub alias: Option<&'static str>,
    pub is_listed: bool,
    pub description: &'static str,
    pub effect: Effect,
    pub schema: fn() -> Object,
}

impl<State: 'static> Tool<State> {
    /// Describes a tool. Its schema comes from `Arguments`, which should deny unknown fields.
    pub fn new<Arguments: DeserializeOwned + JsonSchema + 'static>(
        name: &'static str,
        effect: Effect,
        description: &'static str,
        run: fn(&State, &Call, Arguments) -> Result<Reply>,
    ) -> Self {
        Self {
            about: About {
                name,
                alias: None,
                is_listed: true,
                description,
                effect,
                schema: schema::flat::<Arguments>,
            },
            handler: Box::new(move |state, call, given| run(state, call, parse(name, given)?)),
        }
    }

    /// Accepts a second name, which is never listed.
    #[must_use]
    pub fn alias(mut self, name: &'static str) -> Self {
        self.about.alias = Some(name);
        self
    }

    /// Keeps the tool out of `tools/list`. It can still be called.
    #[must_use]
    pub fn unlisted(mut self) -> Self {
        self.about.is_listed = false;
        self
    }
}

pub fn parse<Arguments: DeserializeOwned>(tool: &str, mut given: Object) -> Result<Arguments> {
    // Models often write `null` for an argument that they mean to leave out.
    given.retain(|_, value| !value.is_null());
    // Gemini CLI adds this to every schema for its own scheduler, and then sends it along.
    given.shift_remove("wait_for_previous");
    serde_path_to_error::deserialize(Value::Object(given)).map_err(|error| {
        // serde quotes the whole of a mistyped string, which may be megabytes long.
        let reason = error.inner().to_string();
        let reason = match reason.rsplit_once(", expected ") {
            Some((_, expected)) if reason.len() > 500 => format!("expected {expected}"),
            _ => reason,
        };
        let message = match error.path().iter().next() {
            Some(_) => format!("invalid argument `{}`: {reason}", error.path()),
            None => format!("invalid arguments: {reason}"),
        };
        let hint = format!("call `{tool}` again with arguments that match its schema");
        Error::new(message, hint)
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NoArguments {}

/// What one call runs with.
pub struct Call {
    pub context: Arc<Context>,
    pub caller: Caller,
    pub(super) cancelled: Box<dyn Fn() -> bool + Send + Sync>,
}

impl Call {
    /// Tells whether the client has given up on this call, or the server is ending.
    pub fn is_cancelled(&self) -> bool {
        (self.cancelled)()
    }
}

/// Who is calling, as far as the client says.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Caller {
    /// The client's own name, such as `codex-mcp-client`.
    pub client: Option<String>,
    /// The agent's own id for the calling session. Only Claude Code and Codex give one.
    pub session_id: Option<String>,
}

impl Caller {
    /// Returns cb's name for the calling agent, if it is one that cb knows.
    pub fn agent(&self) -> Option<&'static str> {
        match self.client.as_deref()? {
            "claude-code" => Some("claude"),
            "codex-mcp-client" => Some("codex"),
            "opencode" => Some("opencode"),
            "gemini-cli-mcp-client" => Some("gemini"),
            _ => None,
        }
    }
}

/// A tool's answer: text blocks. An `Err` becomes a failed reply with its message and hint.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reply {
    pub(super) blocks: Vec<String>,
    pub(super) is_error: bool,
}

impl Reply {
    pub fn text(text: Redacted) -> Self {
        Self::raw(text.into_string())
    }

    /// Answers with text as it is. Only for what must be byte-exact, such as a cache's answer.
    pub fn raw(text: String) -> Self {
        Self {
            blocks: vec![text],
            is_error: false,
        }
    }

    /// Adds another reply's blocks after these.
    #[must_use]
    pub fn and(mut self, more: Self) -> Self {
        self.blocks.extend(more.blocks);
        self
    }

    /// Marks this exact text as a tool error.
    #[must_use]
    pub fn failed(mut self) -> Self {
        self.is_error = true;
        self
    }
}
