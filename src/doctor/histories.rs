//! The agents' histories. They are read into a store that is thrown away, so the real one may be in any state.

use std::path::{Path, PathBuf};

use super::{AgentReport, Area, Finding};
use crate::agents;
use crate::config::Overrides;
use crate::context::Context;
use crate::env::Env;
use crate::error::{IoContext, Result};
use crate::history::{History, Scope};

/// A change of format shows in an agent's newest sessions, so this many are read whole.
const SAMPLE: usize = 3;

pub fn check(
    context: &Context,
    reports: &mut [AgentReport],
    findings: &mut Vec<Finding>,
) -> Result<()> {
    let folder = tempfile::tempdir().or_cannot("create", "a temporary folder".as_ref())?;
    let overrides = Overrides {
        data_dir: Some(folder.path().join("data")),
        ..Overrides::default()
    };
    let mut scratch = Context::new(
        Env::new::<&str, &str>([], folder.path().into()),
        &overrides,
        &[],
    )?;
    (scratch.env, scratch.project) = (context.env.clone(), context.project.clone());
    std::sync::Arc::make_mut(&mut scratch.settings).config = context.config().clone();

    let history = History::open(&scratch)?;
    for (agent, report) in agents::ALL
        .iter()
        .zip(reports)
        .filter(|(agent, _)| context.config().agent(agent.name).history)
    {
        let sessions = history.sessions(Scope::Everywhere, Some(agent.name))?;
        for session in sessions.iter().take(SAMPLE) {
            history.read(session)?;
            history.warn_of_gaps(session)?;
        }
        report.sessions = Some(sessions.len());
        let sources = agent.reader.discover(&scratch, &mut |_| true);
        report.session_storage = common_folder(sources.iter().flat_map(|source| &source.paths));
    }
    history
        .problems(Scope::Everywhere)?
        .into_iter()
        .for_each(|problem| scratch.warn(problem));
    let fix = "check that the file can be read; if the agent is newer than cb, upgrade cb";
    findings.extend(
        scratch
            .take_warnings()
            .into_iter()
            .map(|problem| Area::Histories.warning(problem, fix)),
    );
    Ok(())
}

fn common_folder<'a>(files: impl Iterator<Item = &'a PathBuf>) -> Option<PathBuf> {
    let shared = |common: &'a Path, next: &'a Path| {
        common
            .ancestors()
            .find(|folder| next.starts_with(folder))
            .unwrap_or(common)
    };
    files
        .filter_map(|file| file.parent())
        .reduce(shared)
        .map(Path::to_owned)
}
