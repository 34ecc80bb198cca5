//! Merges the layers of settings, and remembers where each value came from.
//!
//! Later wins: defaults, the user's file, the project's file, `--config`, variables, flags.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use toml::{Table, Value};

use super::{Config, Trust};
use crate::env::Env;
use crate::error::{Error, IoContext, Result};
use crate::fs::{self, Confined};
use crate::platform::AppFolder;
use crate::project::Project;

pub const PROJECT_FILE: &str = ".context-bridge.toml";
const SIZE_LIMIT: u64 = 1 << 20;

/// The only keys that an untrusted checkout may set.
const HARMLESS_KEYS: [&str; 2] = ["general.default_target", "general.context_budget"];

/// Settings given on the command line.
#[derive(Debug, Clone, Default)]
pub struct Overrides {
    pub config_file: Option<PathBuf>,
    pub data_dir: Option<PathBuf>,
    pub trust_project: bool,
}

impl Overrides {
    /// Returns the file that a changed setting goes to.
    pub fn file_to_edit(&self, env: &Env) -> Result<PathBuf> {
        let path = self.config_file.clone().or_else(|| user_file(env));
        path.ok_or_else(|| {
            Error::new(
                "there is no home folder to keep the config in",
                "set HOME, or pass --config",
            )
        })
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Origin {
    File(PathBuf),
    Variable(String),
    Flag(&'static str),
}

impl Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Variable(name) => f.write_str(name),
            Self::Flag(name) => f.write_str(name),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Loaded {
    pub config: Config,
    /// The origin of each dotted key that does not have its default.
    pub origins: BTreeMap<String, Origin>,
    pub trust: Trust,
    pub warnings: Vec<String>,
    data_dir: Option<PathBuf>,
}

impl Loaded {
    /// Returns where the data folder is, without creating or checking it.
    pub fn data_dir(&self) -> Result<&Path> {
        self.data_dir.as_deref().ok_or_else(no_data_folder)
    }
}

pub(super) fn no_data_folder() -> Error {
    Error::new(
        "there is no home folder to keep cb's data in",
        "set HOME, or pass --data-dir",
    )
}

/// One value, under its dotted key.
type Setting = (String, Value, Origin);

/// Returns the path of the user's own config file.
pub fn user_file(env: &Env) -> Option<PathBuf> {
    Some(
        AppFolder::Config
            .locate(env.home(), |name| env.path_var(name))?
            .join("config.toml"),
    )
}

/// Loads every layer. `agents` are the names that may appear under `[agents]`.
pub fn load(
    env: &Env,
    project: &Project,
    overrides: &Overrides,
    agents: &[&str],
) -> Result<Loaded> {
    let mut settings = Vec::new();
    if let Some(path) = user_file(env)
        && let Some(text) = read_if_present(&path)?
    {
        settings = parse_layer(&path, &text, agents)?;
    }
    let project_position = settings.len();
    if let Some(path) = &overrides.config_file {
        let path = env.resolve(path, env.cwd());
        let text = fs::read_text(&path, SIZE_LIMIT).or_cannot("read", &path)?;
        settings.extend(parse_layer(&path, &text, agents)?);
    }
    settings.extend(from_variables(env, agents)?);
    if let Some(folder) = &overrides.data_dir {
        let folder = env
            .resolve(folder, env.cwd())
            .to_string_lossy()
            .into_owned();
        settings.push((
            "storage.data_dir".into(),
            folder.into(),
            Origin::Flag("--data-dir"),
        ));
    }

    // Approvals live in the data folder that the user chose, never one that the checkout names.
    let trust = Trust {
        records: data_dir(env, project, &merge(&settings)?).map(|folder| folder.join("trust")),
        everything: overrides.trust_project,
    };
    let mut warnings = Vec::new();
    let from_project = project_layer(project, &trust, agents, &mut warnings)?;
    settings.splice(project_position..project_position, from_project);

    let config = merge(&settings)?;
    Ok(Loaded {
        data_dir: data_dir(env, project, &config),
        origins: settings
            .into_iter()
            .map(|(key, _, origin)| (key, origin))
            .collect(),
        config,
        trust,
        warnings,
    })
}

fn data_dir(env: &Env, project: &Project, config: &Config) -> Option<PathBuf> {
    match &config.storage.data_dir {
        Some(folder) => Some(env.resolve(folder, &project.worktree)),
        None => AppFolder::Data.locate(env.home(), |name| env.path_var(name)),
    }
}

pub(super) fn read_if_present(path: &Path) -> Result<Option<String>> {
    fs::if_exists(fs::read_text(path, SIZE_LIMIT)).or_cannot("read", path)
}

fn project_layer(
    project: &Project,
    trust: &Trust,
    agents: &[&str],
    warnings: &mut Vec<String>,
) -> Result<Vec<Setting>> {
    let path = project.worktree.join(PROJECT_FILE);
    if path.is_symlink() && Confined::new(&project.worktree)?.resolve(&path).is_err() {
        warnings.push(format!(
            "ignored {}: it links outside the project",
            path.display()
        ));
        return Ok(Vec::new());
    }
    let Some(text) = read_if_present(&path).transpose() else {
        return Ok(Vec::new());
    };
    let is_trusted = (text.as_ref()).map_or(trust.everything, |text| trust.allows(&path, text));
    let layer = text.and_then(|text| parse_layer(&path, &text, agents));
    let mut settings = match layer {
        // A checkout that nobody has approved must not be able to stop cb.
        Err(error) if !is_trusted => {
            warnings.push(format!(
                "ignored the checkout's settings: {error}; {}",
                error.hint
            ));
            Vec::new()
        }
        settings => settings?,
    };
    settings.retain(|(key, ..)| {
        let reason = if key.starts_with("mcp.") {
            "only your own config can set it"
        } else if is_trusted || HARMLESS_KEYS.contains(&key.as_str()) {
            return true;
        } else {
            "read the file, then run `cb trust` to allow it"
        };
        warnings.push(format!("ignored `{key}` in {}: {reason}", path.display()));
        false
    });
    Ok(settings)
}

/// Checks the text of one config file, and returns its values.
pub fn parse_layer(path: &Path, text: &str, agents: &[&str]) -> Result<Vec<Setting>> {
    let invalid = |offset: usize, reason: &str| {
        let line = 1 + text
            .bytes()
            .take(offset)
            .filter(|byte| *byte == b'\n')
            .count();
        Error::new(
            format!("{}, line {line}: {}", path.display(), reason.trim()),
            "correct that line, or delete it to get the default",
        )
    };
    let located =
        |error: toml::de::Error| invalid(error.span().map_or(0, |s| s.start), error.message());
    let config: Config = toml::from_str(text).map_err(located)?;
    if let Some(name) = config
        .agents
        .keys()
        .find(|name| !agents.contains(&name.as_str()))
    {
        let reason = format!(
            "unknown agent `{name}`, expected one of {}",
            agents.join(", ")
        );
        return Err(invalid(text.find(name.as_str()).unwrap_or(0), &reason));
    }
    let mut settings = Vec::new();
    let table = text.parse::<Table>().map_err(located)?;
    flatten("", table, &Origin::File(path.to_owned()), &mut settings);
    Ok(settings)
}

fn flatten(prefix: &str, table: Table, origin: &Origin, settings: &mut Vec<Setting>) {
    for (name, value) in table {
        match value {
            Value::Table(inner) => flatten(&format!("{prefix}{name}."), inner, origin, settings),
            value => settings.push((format!("{prefix}{name}"), value, origin.clone())),
        }
    }
}

pub(super) fn merge(settings: &[Setting]) -> Result<Config> {
    let mut root = Table::new();
    for (key, value, _) in settings {
        let (parents, name) = key.rsplit_once('.').unwrap_or(("", key));
        let table = parents.split('.').try_fold(&mut root, |table, parent| {
            table
                .entry(parent)
                .or_insert(Table::new().into())
                .as_table_mut()
        });
        table.map(|table| table.insert(name.to_owned(), value.clone()));
    }
    root.try_into().map_err(|error: toml::de::Error| {
        Error::new(
            format!("invalid settings: {}", error.message()),
            "check your config files",
        )
    })
}

/// Reads cb's own variables. Other programs use the `CB_` prefix too, so the rest are left alone.
fn from_variables(env: &Env, agents: &[&str]) -> Result<Vec<Setting>> {
    type Parser = fn(&str) -> Result<Value, &'static str>;
    let text: Parser = |value| Ok(value.into());
    let count: Parser = |value| match value.trim().parse::<i64>() {
        Ok(count @ 1..) => Ok(count.into()),
        _ => Err("a positive whole number"),
    };
    let switch: Parser = |value| match value.trim().to_ascii_lowercase().as_str() {
        "1" | "true" | "yes" | "on" => Ok(true.into()),
        "0" | "false" | "no" | "off" => Ok(false.into()),
        _ => Err("true or false"),
    };
    let fixed = [
        ("CB_CONTEXT_BUDGET", "general.context_budget", count),
        (
            "CB_PREVIEW_BEFORE_HANDOFF",
            "general.preview_before_handoff",
            switch,
        ),
        ("CB_DATA_DIR", "storage.data_dir", text),
    ];
    let executables = agents.iter().map(|agent| {
        let name = format!("CB_AGENT_{}_EXECUTABLE", agent.to_ascii_uppercase());
        (name, format!("agents.{agent}.executable"), text)
    });
    let known = fixed
        .into_iter()
        .map(|(name, key, parse)| (name.into(), key.into(), parse));
    let mut settings = Vec::new();
    for (name, key, parse) in known.chain(executables) {
        let Some(given) = env.var(&name) else {
            continue;
        };
        let value = parse(given).map_err(|expected| {
            Error::new(
                format!("{name} is `{given}`"),
                format!("set it to {expected}, or unset it"),
            )
        })?;
        settings.push((key, value, Origin::Variable(name)));
    }
    Ok(settings)
}
