//! Checks the two ways of installing from source, without touching the installed `cb`.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use super::release::Release;
use super::{cargo, check_demo};
use crate::workspace::{output_of, root};

#[derive(clap::Args)]
pub struct Args {
    /// Build here [default: the checkout's target folder]
    #[arg(long, value_name = "PATH")]
    target_dir: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let target = match &args.target_dir {
        Some(folder) => std::path::absolute(folder)?,
        None => root().join("target"),
    };
    let package = Release::of_this_checkout()?.package;
    let scratch = tempfile::tempdir()?;
    let scratch = scratch.path();

    // A clone holds only what is committed, so a file that was never added is missed here too.
    let clone = scratch.join("clone");
    output_of(Command::new("git").arg("clone").arg(root()).arg(&clone))?;
    let url = format!("file://{}", clone.display());
    install(
        cargo().args(["install", "--git", &url, &package.name]),
        &target,
    )?;
    println!("ok: from a git URL");

    let mut pack = cargo();
    pack.args(["package", "--locked", "--no-verify", "--target-dir"]);
    output_of(pack.arg(scratch).current_dir(&clone))?;
    let name = format!("{}-{}", package.name, package.version);
    let mut unpack = Command::new("tar");
    unpack.args(["xzmf", &format!("package/{name}.crate")]);
    output_of(unpack.current_dir(scratch))?;
    install(
        cargo().args(["install", "--path"]).arg(scratch.join(name)),
        &target,
    )?;
    println!("ok: from the crate archive");
    Ok(())
}

/// Finishes a `cargo install`. A debug build needs the same files as a release build, and is quicker.
fn install(command: &mut Command, target: &Path) -> Result<()> {
    let prefix = tempfile::tempdir()?;
    command
        .args(["--locked", "--debug", "--root"])
        .arg(prefix.path());
    // Cargo takes a git checkout for unchanged, and would install whichever cb it built here last.
    // A setting that no earlier build had makes it compile cb anew, and still reuse the dependencies.
    let units = fastrand::u32(1_000..1_000_000);
    command.arg("--config");
    command.arg(format!(
        "profile.dev.package.context-bridge.codegen-units={units}"
    ));
    command.env("CARGO_INCREMENTAL", "0");
    let status = command.arg("--target-dir").arg(target).status()?;
    ensure!(status.success(), "cargo install failed");

    let bin = prefix.path().join("bin");
    let count = bin.read_dir()?.count();
    ensure!(count == 1, "{count} programs were installed, not just cb");
    check_demo(&bin.join(format!("cb{EXE_SUFFIX}")))
}
