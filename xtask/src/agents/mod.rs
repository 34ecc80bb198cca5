//! `cargo xtask agents`: the real agent CLIs, offline, against a mock model.
//!
//! Each check runs in network and PID namespaces of its own, so nothing reaches the network and no
//! daemon outlives it. What counts as proof is what the model was sent.

mod agent;
mod checks;
mod home;
mod install;
mod lab;
mod model;
mod shop;
mod terminal;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use self::lab::{Lab, Places};
use crate::workspace::{self, Binary};

/// A check that takes longer has hung.
const CHECK_SECONDS: &str = "600";

#[derive(clap::Args)]
pub struct Args {
    /// Run only the checks whose names contain one of these
    filters: Vec<String>,
    /// Print the names of the checks, and run none
    #[arg(long)]
    list: bool,
    /// Fetch the pinned npm packages first (1.2 GB; needs Node.js 26)
    #[arg(long)]
    install: bool,
    /// Where the agents are installed [default: target/agents]
    #[arg(long, value_name = "DIR")]
    agents: Option<PathBuf>,
    /// Keep the home, repository and model requests of each failed check in this folder
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    #[command(flatten)]
    binary: Binary,
    /// Run the one named check in this folder: the task calls itself so, inside the namespaces
    #[arg(long, hide = true)]
    inside: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    let default = || workspace::root().join("target/agents");
    let agents = std::path::absolute(args.agents.unwrap_or_else(default))?;
    let mut checks = checks::all();
    if let Some(work) = args.inside {
        let check = checks
            .iter()
            .find(|check| args.filters.contains(&check.name));
        let lab = Lab::open(Places {
            work,
            agents,
            cb: args.binary.locate()?,
        })?;
        return (check.context("no such check")?.run)(&lab);
    }

    let is_wanted = |name: &str| args.filters.iter().any(|filter| name.contains(filter));
    checks.retain(|check| args.filters.is_empty() || is_wanted(&check.name));
    ensure!(
        !checks.is_empty(),
        "no check matches; `--list` names them all"
    );
    if args.list {
        checks.iter().for_each(|check| println!("{}", check.name));
        return Ok(());
    }
    ensure!(
        cfg!(target_os = "linux"),
        "these checks need Linux namespaces"
    );
    let work = tempfile::Builder::new().prefix("cb-agents-").tempdir()?;
    if args.install {
        install::fetch(&agents, work.path())?;
    }
    install::verify(&agents)?;
    let places = Places {
        work: work.path().canonicalize()?,
        agents,
        cb: args.binary.locate()?,
    };

    let mut failed = 0;
    for check in &checks {
        failed += usize::from(!passes(&check.name, &places, args.keep.as_deref())?);
    }
    ensure!(failed == 0, "{failed} of {} checks failed", checks.len());
    println!("all {} checks passed", checks.len());
    Ok(())
}

fn passes(name: &str, places: &Places, keep: Option<&Path>) -> Result<bool> {
    let started = Instant::now();
    // The first process of a PID namespace has to reap orphans, which a shell does while it waits.
    let mut command = offline("sh", &places.work);
    command.args(["-c", "\"$@\"; exit $?", "sh", "timeout", CHECK_SECONDS]);
    command.arg(std::env::current_exe()?).args(["agents", name]);
    command.arg("--inside").arg(&places.work);
    command
        .arg("--agents")
        .arg(&places.agents)
        .arg("--cb")
        .arg(&places.cb);
    let output = command
        .output()
        .context("cannot run `unshare`; install util-linux")?;

    let passed = output.status.success();
    let verdict = if passed { "ok" } else { "FAILED" };
    println!("{verdict:6} {name} ({} s)", started.elapsed().as_secs());
    if !passed {
        println!(
            "{}{}",
            String::from_utf8_lossy(&output.stderr),
            output.status
        );
    }
    if let (false, Some(keep)) = (passed, keep) {
        lab::copy_folder(&places.bench(), &std::path::absolute(keep)?.join(name))?;
    }
    if places.bench().exists() {
        std::fs::remove_dir_all(places.bench())?;
    }
    Ok(passed)
}

/// Prepares a command that has no network, and whose descendants end with it.
fn offline(program: impl AsRef<OsStr>, home: &Path) -> Command {
    let mut command = workspace::isolated("unshare", home);
    command.args([
        "--map-root-user",
        "--net",
        "--pid",
        "--fork",
        "--kill-child",
        "--mount-proc",
    ]);
    command.arg(program);
    command
}
