//! How much transcript text is redacted in a second of CPU time.
//!
//! `cb show` masks every event that it prints. Its time also covers reading the store and
//! printing, so the redactor alone is faster than this figure.

use anyhow::{Result, ensure};

use super::Bench;
use super::history::History;
use super::history::story::{NEEDLE, secret};
use super::peers::{Peer, Registry};
use super::table::{Figure, Table, Target};
use super::timer::{Sample, repeat, time, time_expecting};
use crate::workspace::{isolated, output_of};

pub const KINGFISHER: Peer = Peer {
    registry: Registry::PyPi,
    package: "kingfisher-bin",
    version: "2.14.0",
};

/// Kingfisher's exit code when it has found something.
const FOUND: i32 = 200;

pub fn run(bench: &Bench, table: &mut Table) -> Result<()> {
    let history = History::generate(bench)?;
    let (session, scratch, secret) = (&history.large()[0], bench.scratch()?, secret());
    let home = scratch.path();
    history.copy_into(home, session)?;
    let show = || {
        let mut command = isolated(&bench.cb, home);
        command.args(["show", &session.id, "--events", "1.."]);
        command
    };
    // This first run reads the session into the store.
    let text = output_of(&mut show())?;
    let ours = repeat(bench.runs, |_| {
        time(&mut show(), |shown| {
            ensure!(
                shown.contains(NEEDLE) && shown.contains("[REDACTED:"),
                "text is missing"
            );
            ensure!(!shown.contains(&secret), "the secret is not masked");
            Ok(())
        })
    })?;

    let theirs = KINGFISHER.program(bench, "kingfisher").map(|program| {
        std::fs::write(
            home.join("session.txt"),
            format!("{text}\nUse my token {secret} now.\n"),
        )?;
        let scan = |_| {
            let mut command = isolated(&program, home);
            command.args(
                "scan session.txt --no-validate --no-update-check --jobs 1 -q --format jsonl"
                    .split(' '),
            );
            time_expecting(FOUND, &mut command, |findings| {
                ensure!(findings.contains(&secret), "the secret was not found");
                Ok(())
            })
        };
        // Its first run compiles its rules.
        scan(0)?;
        repeat(bench.runs, scan)
    });
    let speed = |megabytes| Figure::Number(megabytes, " MB per CPU s");
    let of = |sample: Sample| speed(text.len() as f64 / 1e6 / sample.cpu.as_secs_f64());
    table.add(
        "Redact and print a session",
        of(ours),
        &KINGFISHER.name(),
        theirs.transpose()?.map(of),
        Target::AtLeast(speed(200.0)),
    );
    Ok(())
}
