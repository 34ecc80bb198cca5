//! Hands each agent's 100 MB session to the other, the first time and after a new turn.

use std::path::Path;

use anyhow::{Result, ensure};
use tempfile::TempDir;

use super::Bench;
use super::history::story::{LAST_REQUEST, MUST_SURVIVE, must_not_survive};
use super::history::{History, Session};
use super::peers::{Peer, Registry};
use super::table::{Figure, Table, Target};
use super::timer::{Sample, repeat, time};
use crate::workspace::{isolated, output_of};

pub const HARNESS_CONVERT: Peer = Peer {
    registry: Registry::PyPi,
    package: "harness-convert",
    version: "0.6.0",
};
pub const AI_SESSIONS: Peer = Peer {
    registry: Registry::PyPi,
    package: "ai-sessions",
    version: "3.7.4",
};

struct Case<'a> {
    bench: &'a Bench,
    history: &'a History,
    session: &'a Session,
    target: &'static str,
}

pub fn run(bench: &Bench, table: &mut Table) -> Result<()> {
    let history = &History::generate(bench)?;
    for session in history.large() {
        let (agent, id) = (session.agent.as_str(), session.id.as_str());
        let target = if agent == "claude" { "codex" } else { "claude" };
        let case = Case {
            bench,
            history,
            session,
            target,
        };

        let ours = |home: &Path, request: &str| case.hand_off(home, request);
        let (first, again) = (case.first(ours)?, case.again(ours)?);

        let converter = HARNESS_CONVERT.program(bench, "hc").map(|program| {
            let arguments = ["convert", "--from", agent, "--to", target, "--write", id];
            let theirs =
                |home: &Path, request: &str| case.convert(&program, &arguments, home, request);
            anyhow::Ok((case.first(theirs)?, case.again(theirs)?))
        });
        let (converter_first, converter_again) = converter.transpose()?.unzip();
        // A dry run writes the converted session, and stops before it starts the agent.
        let arguments = ["--resume", id, "--launch-tool", target, "--dry-run"];
        let fastest = AI_SESSIONS.program(bench, "sessions");
        let fastest = fastest
            .map(|program| {
                case.first(|home, request| case.convert(&program, &arguments, home, request))
            })
            .transpose()?;

        let wall = |sample: Sample| Figure::Time(sample.wall);
        let memory = |sample: Sample| Figure::Bytes(sample.memory);
        let (work, converter) = (format!("From {agent}"), HARNESS_CONVERT.name());
        table.add(
            &work,
            wall(first),
            &converter,
            converter_first.map(wall),
            Target::Ratio(3.0),
        );
        table.add(
            &work,
            wall(first),
            &AI_SESSIONS.name(),
            fastest.map(wall),
            Target::Ratio(2.0),
        );
        table.add(
            &format!("{work}, memory"),
            memory(first),
            &converter,
            converter_first.map(memory),
            Target::AtMost(Figure::Bytes(60_000_000)),
        );
        table.add(
            &format!("{work}, after a new turn"),
            wall(again),
            &converter,
            converter_again.map(wall),
            Target::Ratio(15.0),
        );
    }
    Ok(())
}

impl Case<'_> {
    /// Times `hand_off`, which takes a home and the latest request, on a session that it never saw.
    fn first(&self, hand_off: impl Fn(&Path, &str) -> Result<Sample>) -> Result<Sample> {
        repeat(self.bench.runs, |_| {
            hand_off(self.home()?.path(), LAST_REQUEST)
        })
    }

    fn again(&self, hand_off: impl Fn(&Path, &str) -> Result<Sample>) -> Result<Sample> {
        let home = self.home()?;
        hand_off(home.path(), LAST_REQUEST)?;
        repeat(self.bench.runs, |run| {
            let request = format!("Check the log of deployment {run} as well.");
            self.session.add_turn(home.path(), &request)?;
            hand_off(home.path(), &request)
        })
    }

    fn home(&self) -> Result<TempDir> {
        self.history.home_with(self.bench, self.session)
    }

    fn hand_off(&self, home: &Path, request: &str) -> Result<Sample> {
        let mut command = isolated(&self.bench.cb, home);
        command.current_dir(&self.session.repo).args([
            "continue",
            "--session",
            &self.session.id,
            "--to",
            self.target,
            "--preview",
        ]);
        time(&mut command, |handoff| {
            let lost: Vec<_> = MUST_SURVIVE
                .iter()
                .chain([&request])
                .filter(|fact| !handoff.contains(**fact))
                .collect();
            ensure!(lost.is_empty(), "the handoff lacks {lost:?}");
            let leaked: Vec<_> = must_not_survive()
                .into_iter()
                .filter(|text| handoff.contains(text))
                .collect();
            ensure!(leaked.is_empty(), "the handoff holds {leaked:?}");
            Ok(())
        })
    }

    /// Runs a peer, which must write a session of the target agent that holds the latest request.
    fn convert(
        &self,
        program: &Path,
        arguments: &[&str],
        home: &Path,
        request: &str,
    ) -> Result<Sample> {
        let mut command = isolated(program, home);
        time(
            command.current_dir(&self.session.repo).args(arguments),
            |_| {
                output_of(isolated("grep", home).args([
                    "-rqF",
                    request,
                    &format!(".{}", self.target),
                ]))
                .map(drop)
            },
        )
    }
}
