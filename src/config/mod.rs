//! Settings: what they are, and their defaults. `stack` merges them and `trust` gates a checkout's.

mod edit;
mod stack;
mod trust;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use self::edit::set;
pub use self::stack::{Loaded, Origin, Overrides, PROJECT_FILE, load, parse_layer, user_file};
pub use self::trust::Trust;
use crate::redact::Level;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub general: General,
    pub storage: Storage,
    pub security: Security,
    pub agents: BTreeMap<String, AgentSettings>,
    pub summarization: Summarization,
    pub search: Search,
    pub mcp: Mcp,
    pub fetch: Fetch,
}

impl Config {
    pub fn agent(&self, name: &str) -> AgentSettings {
        self.agents.get(name).cloned().unwrap_or_default()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct General {
    pub default_target: String,
    pub context_budget: NonZeroUsize,
    pub preview_before_handoff: bool,
}

impl Default for General {
    fn default() -> Self {
        Self {
            default_target: "claude".into(),
            context_budget: const { NonZeroUsize::new(40_000).unwrap() },
            preview_before_handoff: false,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Storage {
    pub data_dir: Option<PathBuf>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Security {
    pub redaction: Level,
    pub excluded_paths: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AgentSettings {
    /// The program to launch, when it is not the agent's name.
    pub executable: Option<PathBuf>,
    /// Whether cb reads this agent's history.
    pub history: bool,
}

impl Default for AgentSettings {
    fn default() -> Self {
        Self {
            executable: None,
            history: true,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Summarization {
    pub mode: SummarizationMode,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SummarizationMode {
    #[default]
    Deterministic,
    /// Accepted, but cb never calls a model; `doctor` says so.
    External,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Search {
    pub throttle: Throttle,
}

/// What happens when an agent calls `search` many times in a minute.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Throttle {
    #[default]
    Remind,
    Limit,
    Off,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Mcp {
    /// The toolsets on offer, when they are not the default ones.
    pub tools: Option<Vec<String>>,
    /// Whether agents may read other projects' sessions.
    pub all_projects: bool,
    /// The name under which agents know the server, for hooks that name its tools.
    pub server_name: String,
}

impl Default for Mcp {
    fn default() -> Self {
        Self {
            tools: None,
            all_projects: false,
            server_name: "cb".into(),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Fetch {
    /// Whether pages may be fetched from loopback, private and link-local addresses.
    pub allow_private_addresses: bool,
}
