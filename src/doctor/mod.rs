//! Checks everything that cb depends on, and changes none of it.

mod histories;
mod programs;
mod storage;

use std::path::PathBuf;

use serde::Serialize;

use crate::agents::{self, integration::Client};
use crate::config::{Overrides, SummarizationMode};
use crate::context::Context;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::integrate::{self, Action, Setup};
use crate::parallel;
use crate::platform::AppFolder;
use crate::project::Project;
use crate::repos::registry;

#[derive(Debug, Serialize)]
pub struct Report {
    pub context_bridge_version: &'static str,
    pub os: &'static str,
    pub architecture: &'static str,
    pub data_directory: Option<PathBuf>,
    pub database_health: String,
    pub schema_version: u32,
    pub project_root: PathBuf,
    pub git: Option<String>,
    pub agents: Vec<AgentReport>,
    pub apps: Vec<AppReport>,
    configuration_warnings: Vec<String>,
    permission_warnings: Vec<String>,
    pub findings: Vec<Finding>,
}

#[derive(Debug, Default, Serialize)]
pub struct AgentReport {
    pub agent: &'static str,
    pub executable: Option<PathBuf>,
    pub version: Option<String>,
    /// How many of its routes hold: `full`, `partial`, `manual`, or `history only` if cb never starts it.
    pub compatibility_profile: &'static str,
    pub capabilities: Vec<&'static str>,
    /// The folder that holds its histories.
    session_storage: Option<PathBuf>,
    /// `None` if its history is not read.
    pub sessions: Option<usize>,
    pub integration_status: &'static str,
    error: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct AppReport {
    pub app: &'static str,
    pub integration_status: &'static str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// cb cannot work until it is fixed.
    Error,
    Warning,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Area {
    Config,
    Permissions,
    Store,
    Programs,
    Histories,
    Integrations,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub severity: Severity,
    area: Area,
    pub problem: String,
    pub fix: String,
}

impl Area {
    fn warning(self, problem: impl Into<String>, fix: impl Into<String>) -> Finding {
        Finding {
            severity: Severity::Warning,
            area: self,
            problem: problem.into(),
            fix: fix.into(),
        }
    }

    fn error(self, error: Error) -> Finding {
        Finding {
            severity: Severity::Error,
            ..self.warning(error.message, error.hint)
        }
    }
}

/// Loads the settings. If they do not load, returns why, with a context that has the defaults.
pub fn context(env: Env, overrides: &Overrides) -> Result<(Context, Option<Error>)> {
    let error = match Context::new(env.clone(), overrides, &agents::names()) {
        Ok(context) => return Ok((context, None)),
        Err(error) => error,
    };
    let data_dir = (overrides.data_dir.clone())
        .or_else(|| env.path_var("CB_DATA_DIR"))
        .or_else(|| AppFolder::Data.locate(env.home(), |name| env.path_var(name)));
    let programs = env
        .vars()
        .filter(|(name, _)| name.as_encoded_bytes().starts_with(b"CB_AGENT_"));
    let root = env.cwd().ancestors().last().unwrap_or(env.cwd());
    let overrides = Overrides {
        data_dir,
        ..Overrides::default()
    };
    let mut context = Context::new(
        Env::new(programs, root.into()),
        &overrides,
        &agents::names(),
    )?;
    // The settings that did not load may forbid reading a history.
    for name in agents::names() {
        std::sync::Arc::make_mut(&mut context.settings)
            .config
            .agents
            .entry(name.into())
            .or_default()
            .history = false;
    }
    context.project = Project::containing(env.cwd());
    context.env = env;
    Ok((context, Some(error)))
}

/// `unloaded` is why the settings did not load, and `bad_toolset` why the server would not start.
pub fn examine(setup: &Setup<'_>, unloaded: Option<Error>, bad_toolset: Option<Error>) -> Report {
    let context = setup.context;
    let mut findings: Vec<_> = unloaded
        .into_iter()
        .chain(bad_toolset)
        .map(|error| Area::Config.error(error))
        .collect();
    check_settings(context, &mut findings);
    let (database_health, schema_version) = storage::check(context, &mut findings);
    if let Err(error) = registry::check(&context.env) {
        findings.push(Area::Config.warning(error.message, error.hint));
    }
    let git = programs::check_git(context, &mut findings);
    programs::check_path(context, setup.program.as_ref(), &mut findings);

    let mut agents = Vec::new();
    for (agent, (mut report, finding)) in
        agents::ALL.iter().zip(parallel::map(agents::ALL, |agent| {
            programs::check_agent(context, agent)
        }))
    {
        findings.extend(finding);
        report.integration_status = agent.client.map_or("unsupported", |client| {
            check_integration(setup, client, &mut findings)
        });
        agents.push(report);
    }
    if let Err(error) = histories::check(context, &mut agents, &mut findings) {
        findings.push(Area::Histories.warning(error.message, error.hint));
    }
    let apps = Client::all().filter(|client| {
        agents::named(client.name).is_err() && integrate::is_present(context, client)
    });
    let apps = apps
        .map(|client| AppReport {
            app: client.name,
            integration_status: check_integration(setup, client, &mut findings),
        })
        .collect();

    findings.sort_by_key(|finding| finding.severity);
    let problems_in = |area| {
        findings
            .iter()
            .filter(|finding| finding.area == area)
            .map(|finding| finding.problem.clone())
            .collect()
    };
    Report {
        context_bridge_version: env!("CARGO_PKG_VERSION"),
        os: std::env::consts::OS,
        architecture: std::env::consts::ARCH,
        data_directory: context.settings.data_dir().ok().map(PathBuf::from),
        database_health,
        schema_version,
        project_root: context.project.worktree.clone(),
        git,
        agents,
        apps,
        configuration_warnings: problems_in(Area::Config),
        permission_warnings: problems_in(Area::Permissions),
        findings,
    }
}

fn check_settings(context: &Context, findings: &mut Vec<Finding>) {
    let config = context.config();
    for warning in context.take_warnings() {
        findings.push(Area::Config.warning(
            warning,
            "do as it says, or take that out of the project's file",
        ));
    }
    if config.summarization.mode == SummarizationMode::External {
        findings.push(Area::Config.warning(
            "summarization.mode is `external`, but cb calls no model",
            "run `cb config set summarization.mode deterministic`",
        ));
    }
    if config.security.redaction == crate::redact::Level::Off {
        findings.push(Area::Config.warning(
            "security.redaction is `off`, so secrets reach the next agent",
            "run `cb config set security.redaction strict`",
        ));
    }
    if let Err(error) = agents::named(&config.general.default_target) {
        findings.push(Area::Config.warning(format!("general.default_target: {error}"), error.hint));
    }
    if let Err(error) = context.exclusions(&context.project.worktree) {
        findings.push(Area::Config.error(error));
    }
}

fn check_integration(
    setup: &Setup<'_>,
    client: &'static Client,
    findings: &mut Vec<Finding>,
) -> &'static str {
    if !integrate::is_present(setup.context, client) {
        return "not installed";
    }
    let mut warn = |problem, fix| findings.push(Area::Integrations.warning(problem, fix));
    let (title, fix) = (client.title, format!("run `cb integrate {}`", client.name));
    let plan = match setup.plan(client, Action::Install) {
        Ok(plan) => plan,
        Err(error) => {
            warn(error.message, error.hint);
            return "invalid";
        }
    };
    if !plan.has_server {
        warn(format!("{title} does not have cb's server"), fix);
        return "not installed";
    }
    if let Some(change) = plan.changes.first() {
        warn(
            format!(
                "{title}'s integration does not match this cb, in {}",
                change.path.display()
            ),
            fix,
        );
        return "outdated";
    }
    for obstacle in plan.obstacles {
        warn(format!("{title} does not run cb's hooks"), obstacle);
    }
    "installed"
}
