//! `cb config`.

use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::json;

use super::console::{Console, DIM, styled};
use crate::agents;
use crate::config::{self, Config, Overrides};
use crate::context::Context;
use crate::env::Env;
use crate::error::Result;
use crate::mcp::Offer;
use crate::redact::{Exclusions, Level, Redacted, Redactor};
use crate::safe;

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Print the settings in force, and where each comes from
    Show,
    /// Print the path of your config file
    Path,
    /// Change one setting in your config file
    Set {
        /// Such as `general.default_target`
        key: String,
        /// A list is written with commas, or as TOML
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
}

impl Command {
    /// Only `show` loads the settings, so that the others can repair a file that does not load.
    pub fn run(self, env: Env, overrides: &Overrides, console: &Console) -> Result<ExitCode> {
        let redactor = Redactor::new(Level::Strict, Vec::new());
        match self {
            Self::Show => show(
                &Context::new(env, overrides, &agents::names())?,
                &redactor,
                console,
            )?,
            Self::Path => {
                let path = overrides.file_to_edit(&env)?;
                console.report(&redactor, &json!({ "path": path }), || redactor.path(&path))?;
            }
            Self::Set { key, value } => {
                let path = overrides.file_to_edit(&env)?;
                config::set(&path, &key, &value, &agents::names(), |config| {
                    check(&env, config)
                })?;
                console.report(&redactor, &json!({"updated": key, "path": path}), || {
                    safe!("Set {} in {}", redactor.text(&key), redactor.path(&path))
                })?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Refuses a value that has the right type, but would make later commands fail.
fn check(env: &Env, config: &Config) -> Result<()> {
    agents::named(&config.general.default_target)?;
    Offer::names(config.mcp.tools.as_deref(), "mcp.tools")?;
    Exclusions::new(env.cwd(), env.home(), None, &config.security.excluded_paths).map(drop)
}

fn show(context: &Context, redactor: &Redactor, console: &Console) -> Result<()> {
    console.show_warnings(context);
    let mut config = context.config().clone();
    config.storage.data_dir = context.settings.data_dir().ok().map(PathBuf::from);
    config.mcp.tools.get_or_insert(vec!["default".into()]);
    for name in agents::names() {
        config
            .agents
            .entry(name.into())
            .or_default()
            .executable
            .get_or_insert(name.into());
    }
    let origins = &context.settings.origins;
    let mut report = json!(config);
    report["origins"] = origins
        .iter()
        .map(|(key, origin)| (key.clone(), json!(origin.to_string())))
        .collect();
    console.report(redactor, &report, || {
        let toml = toml::to_string(&config).unwrap_or_default();
        let (mut text, mut section) = (Redacted::default(), "");
        for line in toml.lines() {
            section = line
                .strip_prefix('[')
                .map_or(section, |header| header.trim_end_matches(']'));
            text.push(redactor.text(line));
            if let Some((name, _)) = line.split_once(" = ") {
                let origin = origins
                    .get(&format!("{section}.{name}"))
                    .map_or("default".into(), |origin| {
                        redactor.text(&origin.to_string())
                    });
                text.push(styled(DIM, safe!("  # {}", origin.one_line(500))));
            }
            text.push("\n");
        }
        text
    })
}
