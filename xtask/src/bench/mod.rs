//! `cargo xtask bench`: measures cb beside its peers, on the same generated input.

mod caches;
mod commands;
mod docs;
mod handoff;
mod history;
mod hooks;
mod listing;
mod mcp;
mod notes;
mod peers;
mod ranking;
mod redaction;
mod repos;
mod search;
mod sessions;
mod startup;
mod table;
mod timer;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use self::peers::Peer;
use self::table::Table;
use crate::workspace::{self, Binary};

struct Suite {
    name: &'static str,
    peers: &'static [&'static Peer],
    run: fn(&Bench, &mut Table) -> Result<()>,
}

const SUITES: &[Suite] = &[
    Suite {
        name: "indexing",
        peers: &[&search::AGENTSVIEW],
        run: search::run_indexing,
    },
    Suite {
        name: "search",
        peers: &[&listing::FAST_RESUME],
        run: search::run,
    },
    Suite {
        name: "docs",
        peers: &[&docs::QMD],
        run: docs::run,
    },
    Suite {
        name: "ranking",
        peers: &[],
        run: ranking::run,
    },
    Suite {
        name: "caches",
        peers: &[&caches::PEER],
        run: caches::run,
    },
    Suite {
        name: "sessions",
        peers: &[],
        run: sessions::run,
    },
    Suite {
        name: "repos",
        peers: &[],
        run: repos::run,
    },
    Suite {
        name: "notes",
        peers: &[],
        run: notes::run,
    },
    Suite {
        name: "startup",
        peers: &[],
        run: startup::run,
    },
    Suite {
        name: "handoff",
        peers: &[&handoff::HARNESS_CONVERT, &handoff::AI_SESSIONS],
        run: handoff::run,
    },
    Suite {
        name: "listing",
        peers: &[&listing::FAST_RESUME],
        run: listing::run,
    },
    Suite {
        name: "redaction",
        peers: &[&redaction::KINGFISHER],
        run: redaction::run,
    },
    Suite {
        name: "commands",
        peers: &[],
        run: commands::run,
    },
];

#[derive(clap::Args)]
pub struct Args {
    /// The suites to run; all of them by default
    #[arg(value_parser = clap::builder::PossibleValuesParser::new(SUITES.iter().map(|suite| suite.name)))]
    suites: Vec<String>,
    /// Generates other inputs
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// The size of the generated inputs, in percent
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u64).range(1..=1000))]
    scale: u64,
    /// How often each command is timed
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u64).range(1..))]
    runs: u64,
    /// Install the suites' peers first, which needs the network
    #[arg(long)]
    install_peers: bool,
    /// Where peers and generated inputs are kept [default: target/bench]
    #[arg(long, value_name = "FOLDER")]
    cache: Option<PathBuf>,
    /// The labelled sets `awsdocs`, `cranfield` and `scifact`, in the BEIR layout and gzipped
    #[arg(long, value_name = "FOLDER")]
    retrieval: Option<PathBuf>,
    #[command(flatten)]
    binary: Binary,
    /// Set for the process that runs one suite, without a network.
    #[arg(long, hide = true)]
    offline: bool,
}

/// What a suite works with.
pub struct Bench {
    pub cb: PathBuf,
    pub cache: PathBuf,
    pub retrieval: Option<PathBuf>,
    pub seed: u64,
    pub scale: u64,
    pub runs: u64,
}

impl Bench {
    /// Makes a folder that is removed when dropped, on the same file system as the inputs.
    pub fn scratch(&self) -> Result<TempDir> {
        Ok(TempDir::with_prefix_in("scratch-", &self.cache)?)
    }

    /// Returns the folder of a generated input, which `generate` fills the first time.
    pub fn input(&self, name: &str, generate: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
        let folder = self
            .cache
            .join(format!("{name}-seed{}-scale{}", self.seed, self.scale));
        fill_once(&folder, generate)?;
        Ok(folder)
    }
}

/// Fills a folder in place, since what it holds may record its own path.
fn fill_once(folder: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    std::fs::create_dir_all(folder)?;
    let lock = std::fs::File::create(folder.with_added_extension("lock"))?;
    lock.lock()?;
    if !is_filled(folder) {
        eprintln!("preparing {}", folder.display());
        std::fs::remove_dir_all(folder)?;
        std::fs::create_dir(folder)?;
        fill(folder)?;
        std::fs::write(folder.join(".complete"), "")?;
    }
    Ok(())
}

fn is_filled(folder: &Path) -> bool {
    folder.join(".complete").exists()
}

pub fn run(args: Args) -> Result<()> {
    let cache = args
        .cache
        .unwrap_or_else(|| workspace::root().join("target/bench"));
    std::fs::create_dir_all(&cache)?;
    let bench = Bench {
        cb: args.binary.locate()?,
        cache: cache.canonicalize()?,
        retrieval: args.retrieval,
        seed: args.seed,
        scale: args.scale,
        runs: args.runs,
    };
    let is_chosen = |suite: &&Suite| {
        args.suites.is_empty() || args.suites.iter().any(|name| name == suite.name)
    };
    let mut unmet = Vec::new();
    for suite in SUITES.iter().filter(is_chosen) {
        if args.offline {
            return run_here(suite, &bench);
        }
        for peer in suite.peers.iter().filter(|_| args.install_peers) {
            peer.install(&bench)?;
        }
        if !run_offline(suite, &bench)? {
            unmet.push(suite.name);
        }
    }
    ensure!(
        unmet.is_empty(),
        "failed or missed a target: {}",
        unmet.join(", ")
    );
    Ok(())
}

/// Runs a suite in a network namespace of its own, so that no timing pays for entering one.
fn run_offline(suite: &Suite, bench: &Bench) -> Result<bool> {
    let mut command = Command::new("unshare");
    command
        .args(["--net", "--map-root-user"])
        .arg(std::env::current_exe()?)
        .args(["bench", "--offline", suite.name]);
    command
        .arg("--cb")
        .arg(&bench.cb)
        .arg("--cache")
        .arg(&bench.cache);
    command.args([
        format!("--seed={}", bench.seed),
        format!("--scale={}", bench.scale),
        format!("--runs={}", bench.runs),
    ]);
    if let Some(folder) = &bench.retrieval {
        command.arg("--retrieval").arg(folder);
    }
    let status = command
        .status()
        .context("cannot run `unshare`; the benchmark needs Linux and util-linux")?;
    Ok(status.success())
}

fn run_here(suite: &Suite, bench: &Bench) -> Result<()> {
    let mut table = Table::default();
    let result = (suite.run)(bench, &mut table);
    println!("\n## {}\n\n{table}", suite.name);
    result?;
    ensure!(table.missed() == 0, "targets missed: {}", table.missed());
    Ok(())
}
