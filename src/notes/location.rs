//! Finding the store. Every client, and the command line, must arrive at the same root.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::Value;

use super::catalog::Catalog;
use super::slots::Slots;
use crate::context::Context;
use crate::env::Env;
use crate::error::Result;
use crate::fs::read_text;
use crate::parallel::locked;

const ROOT_VARIABLE: &str = "MCP_SHARED_CONTEXT_FILE";
const LARGEST_CONFIG: u64 = 16 << 20;

/// The first is the default.
const ROOT_NAMES: [&str; 5] = [
    ".mcp-shared-context.jsonl",
    "shared-context.jsonl",
    "agent-context.jsonl",
    "contextflow-context.jsonl",
    "contextflow-shared-context.jsonl",
];

/// Each client's folder name, that name on Windows, and its config files.
const CLIENTS: [(&str, &str, &[&str]); 3] = [
    ("codex", "Codex", &["config.toml", "config.json"]),
    (
        "claude",
        "Claude",
        &["config.json", "settings.json", "claude_desktop_config.json"],
    ),
    ("gemini", "Gemini", &["config.json", "settings.json"]),
];

#[derive(Debug, Clone)]
pub struct Location {
    /// The path from which the others derive. No such file need exist.
    pub root: PathBuf,
    /// The rule that found the root.
    pub source: &'static str,
    /// The client's config file that named the root.
    pub named_in: Option<PathBuf>,
    pub active_file: PathBuf,
    kept: Arc<Mutex<Kept>>,
}

/// What a server keeps between calls, so as not to read again what has not changed.
#[derive(Debug, Default)]
pub(super) struct Kept {
    pub read: Option<Arc<Catalog>>,
    /// The catalog's file and the index.
    pub written: Option<(Slots, Slots)>,
}

impl Location {
    pub fn find(context: &Context) -> Result<Self> {
        let env = &context.env;
        if let Some(root) = env.path_var(ROOT_VARIABLE) {
            return Ok(Self::at(env, root, "env"));
        }
        if let Some(folder) = env.path_var("MCP_SHARED_CONTEXT_FOLDER") {
            return Ok(Self::at(env, folder.join(ROOT_NAMES[0]), "env-folder"));
        }
        let home = env.require_home(ROOT_VARIABLE)?;
        if let Some((root, config)) = configured(context, home) {
            return Ok(Self {
                named_in: Some(config),
                ..Self::at(env, root, "auto-discovered-config")
            });
        }
        Ok(match existing(env, home) {
            Some(root) => Self::at(env, root, "auto-discovered-file"),
            None => Self::at(env, home.join(ROOT_NAMES[0]), "home-default"),
        })
    }

    pub fn at(env: &Env, root: PathBuf, source: &'static str) -> Self {
        let active_file = env.path_var("MCP_SHARED_CONTEXT_ACTIVE_SESSION_FILE");
        Self {
            active_file: active_file.unwrap_or_else(|| root.with_file_name("active-session.txt")),
            root,
            source,
            named_in: None,
            kept: Arc::default(),
        }
    }

    pub fn sessions(&self) -> PathBuf {
        self.root.with_added_extension("sessions")
    }

    pub fn index(&self) -> PathBuf {
        self.root.with_added_extension("sessions-index.json")
    }

    pub fn lock(&self) -> PathBuf {
        self.root.with_added_extension("lock")
    }

    pub(super) fn kept(&self) -> MutexGuard<'_, Kept> {
        locked(&self.kept)
    }

    pub(super) fn catalog(&self) -> PathBuf {
        self.root.with_added_extension("cb-catalog.json")
    }
}

/// Lists a client's folders that variables name.
fn platform_folders(env: &Env, name: &str, title: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let places = [
        ("XDG_CONFIG_HOME", name),
        ("APPDATA", title),
        ("LOCALAPPDATA", title),
    ];
    let folders = places.map(|(variable, name)| Some(env.path_var(variable)?.join(name)));
    folders.into_iter().flatten()
}

/// Returns the root that a client's config names, and that config.
fn configured(context: &Context, home: &Path) -> Option<(PathBuf, PathBuf)> {
    let env = &context.env;
    CLIENTS.into_iter().find_map(|(name, title, files)| {
        let own = [home.join(format!(".{name}"))];
        let mut folders = own.into_iter().chain(platform_folders(env, name, title));
        folders.find_map(|folder| {
            files.iter().find_map(|file| {
                let config = folder.join(file);
                Some((env.resolve(root_in(context, &config)?, &folder), config))
            })
        })
    })
}

fn root_in(context: &Context, config: &Path) -> Option<String> {
    let text = read_text(config, LARGEST_CONFIG).ok()?;
    let is_comment = |line: &str| {
        let line = line.trim_start();
        line.starts_with(['#', ';']) || line.starts_with("//")
    };
    if !text.contains(ROOT_VARIABLE) {
        return None;
    }
    let lines: Vec<_> = text.lines().filter(|line| !is_comment(line)).collect();
    let text = lines.join("\n");
    let parsed: Option<Value> = if config.extension()? == "toml" {
        toml::from_str(&text).ok()
    } else {
        jsonc_parser::parse_to_serde_value(&text, &Default::default()).ok()
    };
    if parsed.is_none() {
        // The parser's own message could quote a neighbouring credential.
        let config = config.display();
        context.warn(format!(
            "{config} is malformed, so its {ROOT_VARIABLE} is not used"
        ));
    }
    root_under(&parsed?).map(str::to_owned)
}

fn root_under(value: &Value) -> Option<&str> {
    let own = value.get(ROOT_VARIABLE).and_then(Value::as_str);
    let own = own.map(str::trim).filter(|root| !root.is_empty());
    own.or_else(|| match value {
        Value::Object(members) => members.values().find_map(root_under),
        Value::Array(items) => items.iter().find_map(root_under),
        _ => None,
    })
}

fn existing(env: &Env, home: &Path) -> Option<PathBuf> {
    let mut folders = vec![home.to_owned()];
    folders.extend(CLIENTS.map(|(name, ..)| home.join(format!(".{name}"))));
    folders.extend(CLIENTS.map(|(name, ..)| home.join(".config").join(name)));
    for (name, title, _) in CLIENTS {
        folders.extend(platform_folders(env, name, title));
    }
    let folders = folders.into_iter().filter(|folder| folder.is_dir());
    folders
        .flat_map(|folder| ROOT_NAMES.map(|name| folder.join(name)))
        .find(|root| root.is_file() || root.with_added_extension("sessions").is_dir())
}
