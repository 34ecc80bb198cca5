//! `cb sessions --all` over the whole history, the first time and later.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, ensure};

use super::Bench;
use super::history::History;
use super::peers::{Peer, Registry};
use super::table::{Figure, Table, Target};
use super::timer::{Sample, repeat, time};
use crate::workspace::isolated;

pub const FAST_RESUME: Peer = Peer {
    registry: Registry::PyPi,
    package: "fast-resume",
    version: "2.14.0",
};

/// How many of the newest sessions each program is asked for.
const SHOWN: usize = 50;

pub fn run(bench: &Bench, table: &mut Table) -> Result<()> {
    let history = History::generate(bench)?;
    let ours = measure(bench, &history, &bench.cb, &["sessions", "--all"])?;
    let peer = FAST_RESUME.program(bench, "fr");
    let theirs = peer
        .map(|peer| measure(bench, &history, &peer, &[]))
        .transpose()?;
    for (at, (work, ratio)) in [("First listing", 4.0), ("Later listing", 2.0)]
        .into_iter()
        .enumerate()
    {
        let theirs = theirs.map(|theirs| Figure::Time(theirs[at].wall));
        table.add(
            work,
            Figure::Time(ours[at].wall),
            &FAST_RESUME.name(),
            theirs,
            Target::Ratio(ratio),
        );
    }
    Ok(())
}

fn measure(
    bench: &Bench,
    history: &History,
    program: &Path,
    arguments: &[&str],
) -> Result<[Sample; 2]> {
    let list = |home: &Path, limit: usize| {
        let mut command = isolated(program, home);
        command
            .args(arguments)
            .args(["--json", "--limit", &limit.to_string()]);
        time(&mut command, |output| {
            let strings: HashSet<&str> = output.split('"').collect();
            let newest = history.sessions.iter().rev().take(limit);
            let missing = newest
                .filter(|session| !strings.contains(session.id.as_str()))
                .count();
            ensure!(
                missing == 0,
                "{missing} of the newest {limit} sessions are missing"
            );
            Ok(())
        })
    };
    let first = repeat(bench.runs, |_| {
        list(history.whole_home(bench)?.path(), SHOWN)
    })?;
    let home = history.whole_home(bench)?;
    list(home.path(), history.sessions.len())?;
    Ok([first, repeat(bench.runs * 4, |_| list(home.path(), SHOWN))?])
}
