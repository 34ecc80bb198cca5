//! `cb doctor`.

use std::process::ExitCode;

use crate::cli::console::{ACCENT, Console, FAILURE, WARNING, styled, verdict};
use crate::cli::table::table;
use crate::config::Overrides;
use crate::doctor::{self, Report, Severity};
use crate::env::Env;
use crate::error::Result;
use crate::mcp::Offer;
use crate::redact::{Redacted, Redactor};
use crate::safe;

pub fn run(env: Env, overrides: &Overrides, console: Console) -> Result<ExitCode> {
    let (context, unloaded) = doctor::context(env, overrides)?;
    let offer = Offer::choose(&context, None);
    let bad_toolset = offer.as_ref().err().cloned();
    let offer = offer.or_else(|_| Offer::choose(&context, Some(&["default".into()])))?;
    let report = doctor::examine(
        &super::setup(&context, overrides, &offer)?,
        unloaded,
        bad_toolset,
    );
    let redactor = context.redactor();
    let printed = console.report(&redactor, &report, || {
        describe(&report, &redactor, console.verbose)
    });
    let has_error = report
        .findings
        .iter()
        .any(|finding| finding.severity == Severity::Error);
    verdict(printed, has_error.into())
}

fn describe(report: &Report, redactor: &Redactor, is_verbose: bool) -> Redacted {
    let or = |value: Option<&str>, absent: &'static str| {
        value.map_or(absent.into(), |value| redactor.text(value))
    };
    let mut text = safe!(
        "Context Bridge {} ({}, {})\nProject: {}\nData directory: {}\nDatabase: {} (schema {})\nGit: {}\n\n",
        report.context_bridge_version,
        report.os,
        report.architecture,
        redactor.path(&report.project_root),
        report
            .data_directory
            .as_ref()
            .map_or("none".into(), |folder| redactor.path(folder)),
        redactor.text(&report.database_health),
        report.schema_version,
        or(report.git.as_deref(), "not found"),
    );
    let row = |agent: &doctor::AgentReport| {
        let version = or(
            agent.version.as_deref(),
            if agent.executable.is_some() {
                "unknown"
            } else {
                "not found"
            },
        );
        let sessions = agent
            .sessions
            .map_or("not read".into(), |count| safe!("{}", count));
        let mut row = vec![
            agent.agent.into(),
            version,
            agent.compatibility_profile.into(),
            sessions,
            agent.integration_status.into(),
        ];
        if is_verbose {
            row.push(Redacted::join(&agent.capabilities, ", "));
            row.push(
                agent
                    .executable
                    .as_ref()
                    .map(|path| redactor.path(path))
                    .unwrap_or_default(),
            );
        }
        row
    };
    let headings = [
        "AGENT",
        "VERSION",
        "ROUTES",
        "SESSIONS",
        "INTEGRATION",
        "CAPABILITIES",
        "EXECUTABLE",
    ];
    text.push(table(
        &headings[..if is_verbose { 7 } else { 5 }],
        &report.agents.iter().map(row).collect::<Vec<_>>(),
    ));
    for app in &report.apps {
        text.push_line(safe!("{}: {}", app.app, app.integration_status));
    }
    for finding in &report.findings {
        let label = match finding.severity {
            Severity::Error => styled(FAILURE, "error:"),
            Severity::Warning => styled(WARNING, "warning:"),
        };
        text.push(safe!(
            "\n{} {}\n  {} {}\n",
            label,
            redactor.text(&finding.problem),
            styled(ACCENT, "fix:"),
            redactor.text(&finding.fix)
        ));
    }
    if report.findings.is_empty() {
        text.push("\nNo problems were found.");
    }
    text
}
