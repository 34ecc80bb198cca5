//! The programs around cb: the agents and their routes, git, and others named `cb`.

use std::collections::BTreeMap;
use std::path::Path;

use super::{AgentReport, Area, Finding};
use crate::agents::integration::Route;
use crate::agents::{Agent, launch};
use crate::context::Context;
use crate::process;

pub fn check_agent(context: &Context, agent: &Agent) -> (AgentReport, Option<Finding>) {
    let (name, title) = (agent.name, agent.title);
    let mut report = AgentReport {
        agent: name,
        executable: launch::executable(context, agent),
        compatibility_profile: if agent.launcher.is_some() {
            "manual"
        } else {
            "history only"
        },
        ..AgentReport::default()
    };
    let name_it = format!("or name its program with `cb config set agents.{name}.executable PATH`");
    let Some(program) = &report.executable else {
        let is_target = crate::agents::named(&context.config().general.default_target)
            .is_ok_and(|target| target.name == name);
        let problem = format!("{title} was not found");
        let fix = format!(
            "install it, choose another with `cb config set general.default_target AGENT`, {name_it}"
        );
        let finding = is_target.then(|| {
            Area::Programs.warning(
                format!("{problem}, and `cb continue` goes there by default"),
                fix,
            )
        });
        report.error = Some(problem);
        return (report, finding);
    };
    match output(context, program, &["--version"]) {
        Ok(printed) => report.version = version_in(&printed),
        Err(problem) => report.error = Some(problem),
    }

    let routes = agent.client.map_or(&[][..], |client| client.routes);
    let mut helps = BTreeMap::new();
    let mut holds = |route: &&Route| {
        let help = helps
            .entry(route.subcommand)
            .or_insert_with(|| output(context, program, &[route.subcommand, &["--help"]].concat()));
        help.as_ref()
            .is_ok_and(|help| launch::missing(help, route.words).is_none())
    };
    let (held, lost): (Vec<_>, Vec<_>) = routes.iter().partition(&mut holds);
    report.capabilities = held.iter().map(|route| route.name).collect();
    if !held.is_empty() {
        report.compatibility_profile = if lost.is_empty() { "full" } else { "partial" };
    }
    if !lost.is_empty() && report.error.is_none() {
        let lost: Vec<_> = lost.iter().map(|route| route.name).collect();
        report.error = Some(format!(
            "{title}'s help does not confirm these routes: {}",
            lost.join(", ")
        ));
    }
    let finding = report.error.as_ref().map(|problem| {
        Area::Programs.warning(problem, format!("upgrade {title} or cb, {name_it}"))
    });
    (report, finding)
}

/// Returns git's version.
pub fn check_git(context: &Context, findings: &mut Vec<Finding>) -> Option<String> {
    let printed = process::find(&context.env, "git")
        .ok_or("git was not found".into())
        .and_then(|git| output(context, &git, &["--version"]));
    let fix = "install git, without which a handoff cannot tell the state of a repository";
    printed
        .map_err(|problem| findings.push(Area::Programs.warning(problem, fix)))
        .ok()
        .and_then(|printed| version_in(&printed))
}

/// The other `cb` is never run, since it can be any program.
pub fn check_path(context: &Context, own: &Path, findings: &mut Vec<Finding>) {
    let problem = match process::find(&context.env, "cb") {
        Some(first) if same_file::is_same_file(&first, own).unwrap_or(false) => return,
        Some(first) => format!("`cb` on PATH is another program, {}", first.display()),
        None => "cb is not on PATH".into(),
    };
    let folder = own.parent().unwrap_or(own).display();
    findings.push(Area::Programs.warning(problem, format!("put {folder} first in PATH")));
}

fn output(context: &Context, program: &Path, arguments: &[&str]) -> Result<String, String> {
    let mut command = process::command(&context.env, program);
    command.args(arguments);
    let line = format!("{} {}", program.display(), arguments.join(" "));
    launch::answer_of(command, &line)
}

fn version_in(printed: &str) -> Option<String> {
    let mut words = printed
        .split_whitespace()
        .map(|word| word.trim_start_matches('v').trim_end_matches(['.', ',']));
    words
        .find(|word| word.starts_with(|first: char| first.is_ascii_digit()) && word.contains('.'))
        .map(String::from)
}
