//! Indexing the whole history, and searching it: as it stands, and right after a new turn.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::json;

use super::Bench;
use super::history::History;
use super::history::story::NEEDLE;
use super::listing::FAST_RESUME;
use super::mcp::Server;
use super::peers::{Peer, Registry};
use super::table::{Figure, Table, Target};
use super::timer::{median, time};
use crate::workspace::{isolated, output_of};

pub const AGENTSVIEW: Peer = Peer {
    registry: Registry::PyPi,
    package: "agentsview",
    version: "0.46.1",
};

/// Rare and common words, all of which occur in conversation, since the peer searches no more.
const QUERIES: [&str; 4] = ["auditors", "partial refund test", "CSV export", "test"];

/// The `indexing` suite. It is apart from `search` because its peer takes minutes.
pub fn run_indexing(bench: &Bench, table: &mut Table) -> Result<()> {
    let history = History::generate(bench)?;
    let home = history.whole_home(bench)?;
    let ours = time(isolated(&bench.cb, home.path()).arg("index"), |_| Ok(()))?;
    let disk = size_of(&home.path().join(".local/share/context-bridge"))?;
    time(
        isolated(&bench.cb, home.path()).args(["search", "--all", NEEDLE]),
        |output| {
            history
                .large()
                .iter()
                .try_for_each(|session| has(&[&session.id])(output))
        },
    )?;

    let theirs = AGENTSVIEW
        .program(bench, "agentsview")
        .map(|program| -> Result<_> {
            let mut command = isolated(program, home.path());
            let sample = time(command.arg("sync").env("AGENTSVIEW_NO_DAEMON", "1"), |_| {
                Ok(())
            })?;
            Ok((sample, size_of(&home.path().join(".agentsview"))?))
        });
    let (theirs, their_disk) = theirs.transpose()?.unzip();
    let peer = AGENTSVIEW.name();
    let cpu = theirs.map(|theirs| Figure::Time(theirs.cpu));
    table.add(
        "Index everything, CPU",
        Figure::Time(ours.cpu),
        &peer,
        cpu,
        Target::Ratio(6.0),
    );
    let memory = theirs.map(|theirs| Figure::Bytes(theirs.memory));
    let most = Target::AtMost(Figure::Bytes(200_000_000));
    table.add(
        "Index everything, memory",
        Figure::Bytes(ours.memory),
        &peer,
        memory,
        most,
    );
    let share = |bytes: u64| Figure::Number(100.0 * bytes as f64 / history.bytes as f64, "%");
    let most = Target::AtMost(Figure::Number(35.0, "%"));
    table.add(
        "Log and index, of the sources",
        share(disk),
        &peer,
        their_disk.map(share),
        most,
    );
    Ok(())
}

pub fn run(bench: &Bench, table: &mut Table) -> Result<()> {
    let history = History::generate(bench)?;
    let home = history.whole_home(bench)?;
    let home = home.path();
    let live = [
        &history.sessions[0],
        &history.sessions[1],
        &history.large()[0],
    ];
    for session in live {
        history.copy_into(home, session)?;
    }
    let searcher = |program: &Path, arguments: &[&str], query: &str| -> Command {
        let mut command = isolated(program, home);
        command
            .args(arguments)
            .args(["--json", "--limit", "10", query]);
        command
    };
    let by_cli = |query: &str, wanted: &[&str]| {
        Ok(time(
            &mut searcher(&bench.cb, &["search", "--all"], query),
            has(wanted),
        )?
        .wall)
    };
    let settings = home.join("all.toml");
    std::fs::write(&settings, "[mcp]\nall_projects = true\n")?;
    let mut server = Server::start(
        isolated(&bench.cb, home)
            .arg("mcp")
            .arg("--config")
            .arg(settings),
    )?;
    let by_mcp = |query: &str, wanted: &[&str]| {
        let started = Instant::now();
        let answer = server.call("search", json!({"queries": [query], "limit": 10}))?;
        let elapsed = started.elapsed();
        has(wanted)(&answer).map(|()| elapsed)
    };
    let peer = FAST_RESUME.program(bench, "fr");
    let by_peer = (peer.as_deref()).map(|peer| {
        move |query: &str, wanted: &[&str]| {
            Ok(time(&mut searcher(peer, &[], query), has(wanted))?.wall)
        }
    });

    let ids: Vec<&str> = history.sessions.iter().map(|it| &*it.id).collect();
    // Gives the median of a search, then of one after a turn in each of the live sessions.
    let mut turns = 0;
    let mut measure =
        |search: &mut dyn FnMut(&str, &[&str]) -> Result<Duration>| -> Result<Vec<Duration>> {
            search(QUERIES[0], &ids)?;
            let repeated = (0..bench.runs)
                .flat_map(|_| QUERIES)
                .map(|query| search(query, &ids));
            let mut medians = vec![median(repeated.collect::<Result<Vec<_>>>()?)];
            for session in live {
                let mut samples = Vec::new();
                for _ in 0..bench.runs {
                    turns += 1;
                    let word = format!("ticket{turns:04}x");
                    session.add_turn(home, &format!("Look into {word} next."))?;
                    samples.push(search(&word, &[&session.id])?);
                }
                medians.push(median(samples));
            }
            Ok(medians)
        };
    let ours = [
        ("CLI", measure(&mut { by_cli })?),
        ("MCP", measure(&mut { by_mcp })?),
    ];
    let theirs = by_peer.map(|mut search| measure(&mut search)).transpose()?;
    let works = [
        "Search",
        "Search after a Claude turn",
        "Search after a Codex turn",
        "Search after a turn in 100 MB",
    ];
    for (at, work) in works.into_iter().enumerate() {
        for (door, ours) in &ours {
            let theirs = theirs.as_ref().map(|theirs| Figure::Time(theirs[at]));
            let work = format!("{work}, {door}");
            table.add(
                &work,
                Figure::Time(ours[at]),
                &FAST_RESUME.name(),
                theirs,
                Target::Ratio(2.0),
            );
        }
    }
    Ok(())
}

/// Checks that an answer names one of some sessions.
fn has(wanted: &[&str]) -> impl FnOnce(&str) -> Result<()> {
    move |output| {
        let is_named = wanted.iter().any(|id| output.contains(id));
        ensure!(is_named, "no wanted session is in: {output}");
        Ok(())
    }
}

fn size_of(folder: &Path) -> Result<u64> {
    let output = output_of(isolated("du", folder).arg("-sb"))?;
    Ok(output.split('\t').next().unwrap_or_default().parse()?)
}
