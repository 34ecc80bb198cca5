//! The options that every command takes.

use std::path::PathBuf;

use super::console::Console;
use crate::agents;
use crate::config::Overrides;
use crate::context::Context;
use crate::env::Env;
use crate::error::{Error, IoContext, Result};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// Work in this folder's project
    #[arg(long, global = true, value_name = "PATH")]
    project: Option<PathBuf>,
    /// Keep cb's data in this folder
    #[arg(long, global = true, value_name = "PATH")]
    data_dir: Option<PathBuf>,
    /// Read this config file as well
    #[arg(long, global = true, value_name = "PATH")]
    config: Option<PathBuf>,
    /// Trust the project's own settings for this command
    #[arg(long, global = true)]
    trust_project_config: bool,
    /// Print results as JSON
    #[arg(long, global = true)]
    json: bool,
    /// Say more
    #[arg(long, short, global = true)]
    verbose: bool,
    /// Print only results and errors
    #[arg(long, short, global = true)]
    quiet: bool,
    /// Print without colour
    #[arg(long, global = true)]
    no_color: bool,
}

impl Global {
    /// Sets up the console. A level in `RUST_LOG`, such as `error` or `cb=debug`, outranks the flags.
    pub fn console(&self, log_filter: Option<&str>) -> Console {
        if self.no_color {
            anstream::ColorChoice::Never.write_global();
        }
        let directives = log_filter
            .unwrap_or_default()
            .split(',')
            .map(|directive| directive.split_once('=').unwrap_or(("cb", directive)));
        let level = directives
            .rev()
            .find(|(target, _)| matches!(*target, "cb" | "context_bridge"))
            .map(|(_, level)| level.to_ascii_lowercase());
        let (quiet, verbose) = match level.as_deref() {
            Some("off" | "error") => (true, false),
            Some("warn" | "info") => (false, false),
            Some("debug" | "trace") => (false, true),
            _ => (self.quiet, self.verbose),
        };
        Console {
            json: self.json,
            quiet,
            verbose,
        }
    }

    pub fn context(&self, env: Result<Env>) -> Result<Context> {
        let (env, overrides) = self.apply(env)?;
        Context::new(env, &overrides, &agents::names())
    }

    /// Moves into `--project`. Other paths stay relative to where the command was typed.
    pub fn apply(&self, env: Result<Env>) -> Result<(Env, Overrides)> {
        let env = env?;
        let absolute =
            |path: &Option<PathBuf>| path.as_ref().map(|path| env.resolve(path, env.cwd()));
        let overrides = Overrides {
            config_file: absolute(&self.config),
            data_dir: absolute(&self.data_dir),
            trust_project: self.trust_project_config,
        };
        let Some(folder) = absolute(&self.project) else {
            return Ok((env, overrides));
        };
        let folder = dunce::canonicalize(&folder).or_cannot("open", &folder)?;
        if !folder.is_dir() {
            return Err(Error::new(
                format!("{} is not a folder", folder.display()),
                "give --project the project's folder",
            ));
        }
        Ok((env.with_cwd(folder), overrides))
    }
}
