//! The picker's first screen on the whole history, and writing out the 100 MB sessions.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{Winsize, tcsetwinsize};

use super::Bench;
use super::history::History;
use super::table::{Figure, Table, Target};
use super::timer::{median, repeat, time};
use crate::workspace::isolated;

const MOST_MEMORY: Figure = Figure::Bytes(60_000_000);

pub fn run(bench: &Bench, table: &mut Table) -> Result<()> {
    let history = History::generate(bench)?;
    let home = history.whole_home(bench)?;
    let large = history.large();
    let cb = |arguments: &[&str]| {
        let mut command = isolated(&bench.cb, home.path());
        command.current_dir(&large[0].repo).args(arguments);
        command
    };
    let listing = repeat(bench.runs * 4, |_| {
        time(&mut cb(&["sessions"]), |output| {
            ensure!(
                output.contains(&large[0].id[..8]),
                "the large session is missing"
            );
            Ok(())
        })
    })?;
    let screens: Vec<Duration> = (0..bench.runs * 2)
        .map(|_| first_screen(bench, home.path(), &large[0].repo))
        .collect::<Result<_>>()?;
    let baseline = Some(Figure::Time(listing.wall));
    table.add(
        "Picker, first screen",
        Figure::Time(median(screens)),
        "cb sessions",
        baseline,
        Target::Ratio(0.5),
    );

    for session in large {
        let lines: [&[&str]; 5] = [
            &["timeline"],
            &["timeline", "--json"],
            &["export"],
            &["export", "--format=json"],
            &["export", "--format=html"],
        ];
        for line in lines {
            let is_whole = |output: &str| {
                ensure!(output.lines().count() > 1_000, "the output is too short");
                Ok(())
            };
            let sample = time(cb(line).arg(&session.id), is_whole)?;
            let work = format!(
                "{} of {}'s, in {:.2?}",
                line.join(" "),
                session.agent,
                sample.wall
            );
            table.add(
                &work,
                Figure::Bytes(sample.memory),
                "",
                None,
                Target::AtMost(MOST_MEMORY),
            );
        }
    }
    Ok(())
}

/// Times `cb` in a terminal of 80 by 24, until it has drawn its last line.
fn first_screen(bench: &Bench, home: &Path, repo: &Path) -> Result<Duration> {
    let controller = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC)?;
    pty::grantpt(&controller)?;
    pty::unlockpt(&controller)?;
    tcsetwinsize(
        &controller,
        Winsize {
            ws_row: 24,
            ws_col: 80,
            ws_xpixel: 0,
            ws_ypixel: 0,
        },
    )?;
    let terminal = File::options()
        .read(true)
        .write(true)
        .open(pty::ptsname(&controller, Vec::new())?.to_str()?)?;
    let mut controller = File::from(controller);

    let started = Instant::now();
    let mut child = isolated(&bench.cb, home)
        .current_dir(repo)
        .stdin(terminal.try_clone()?)
        .stdout(terminal)
        .spawn()?;
    let mut screen = Vec::new();
    while !String::from_utf8_lossy(&screen).contains("quit") {
        let mut bytes = [0; 4096];
        let count = controller.read(&mut bytes)?;
        screen.extend(&bytes[..count]);
    }
    let elapsed = started.elapsed();
    controller.write_all(b"\x03")?;
    child.wait()?;
    ensure!(
        String::from_utf8_lossy(&screen).contains('›'),
        "the first screen shows no session"
    );
    Ok(elapsed)
}
