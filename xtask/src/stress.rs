//! `cargo xtask stress`: the tests in `tests/cb/proof/stress`, at full size, against a release binary.

use anyhow::{Result, ensure};

use crate::workspace::{self, Binary};

#[derive(clap::Args)]
pub struct Args {
    /// Run only the tests whose names start with this, such as `kills` or `mutants::codex`
    #[arg(default_value = "", hide_default_value = true)]
    only: String,
    #[command(flatten)]
    binary: Binary,
    /// Chooses the commands, their order, the mutations and the moments of the kills
    #[arg(long, default_value_t = 1)]
    seed: u32,
    /// How many processes start together
    #[arg(long, default_value_t = 32)]
    processes: u32,
    /// How many processes are killed, over all kinds of write
    #[arg(long, default_value_t = 500)]
    kills: u32,
    /// How many broken copies of each sample are read
    #[arg(long, default_value_t = 500)]
    mutants: u32,
}

pub fn run(args: Args) -> Result<()> {
    let sizes = [
        ("SEED", args.seed),
        ("PROCESSES", args.processes),
        ("ROUNDS", 5),
        ("KILLS", args.kills),
        ("MESSAGES", 100),
        ("MUTANTS", args.mutants),
    ];
    let status = workspace::cargo()
        .args(["test", "--locked", "--test", "cb", "--", "--show-output"])
        .arg(format!("proof::stress::{}", args.only))
        .env("CB_STRESS_BINARY", args.binary.locate()?)
        .envs(sizes.map(|(name, size)| (format!("CB_STRESS_{name}"), size.to_string())))
        .status()?;
    ensure!(status.success(), "the run with --seed {} failed", args.seed);
    Ok(())
}
