//! Times commands, and accepts a time only with a right answer.

use std::io::{Read, Seek};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

#[derive(Debug, Clone, Copy)]
pub struct Sample {
    pub wall: Duration,
    pub cpu: Duration,
    /// Peak resident memory, in bytes.
    pub memory: u64,
}

/// Runs a command that must succeed, and whose output must pass `check`.
pub fn time(command: &mut Command, check: impl FnOnce(&str) -> Result<()>) -> Result<Sample> {
    time_expecting(0, command, check)
}

/// Like [`time`], for a command that answers with another exit code.
pub fn time_expecting(
    exit_code: i32,
    command: &mut Command,
    check: impl FnOnce(&str) -> Result<()>,
) -> Result<Sample> {
    let mut errors = tempfile::tempfile()?;
    command.stdout(Stdio::piped()).stderr(errors.try_clone()?);
    // A child's peak starts at its parent's, so ours is brought down to what we hold now.
    std::fs::write("/proc/self/clear_refs", "5")?;

    let started = Instant::now();
    let mut child = command
        .spawn()
        .with_context(|| format!("cannot run {:?}", command.get_program()))?;
    let output = std::io::read_to_string(child.stdout.take().context("no output")?)?;
    let ended = child.wait4()?;
    let wall = started.elapsed();

    let mut complaint = String::new();
    errors.rewind()?;
    errors.read_to_string(&mut complaint)?;
    ensure!(
        ended.status.code() == Some(exit_code),
        "{command:?} ended with {}:\n{complaint}",
        ended.status
    );
    check(&output).with_context(|| format!("{command:?} gave a wrong answer"))?;
    Ok(Sample {
        wall,
        cpu: ended.rusage.utime + ended.rusage.stime,
        memory: ended.rusage.maxrss,
    })
}

/// Returns the medians of several runs, which are given their number.
pub fn repeat(runs: u64, run: impl FnMut(u64) -> Result<Sample>) -> Result<Sample> {
    let samples: Vec<Sample> = (0..runs).map(run).collect::<Result<_>>()?;
    Ok(Sample {
        wall: median(samples.iter().map(|sample| sample.wall)),
        cpu: median(samples.iter().map(|sample| sample.cpu)),
        memory: median(samples.iter().map(|sample| sample.memory)),
    })
}

pub fn median<T: Ord>(values: impl IntoIterator<Item = T>) -> T {
    let mut values: Vec<T> = values.into_iter().collect();
    values.sort();
    values.swap_remove(values.len() / 2)
}
