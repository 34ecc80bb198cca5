//! What every task needs: the checkout, a built `cb`, and commands that cannot reach the real home.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .expect("xtask lies in the workspace")
}

/// Prepares cargo in the checkout.
pub fn cargo() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(root());
    // `cargo run` sets these for xtask. Build scripts that watch them would rebuild their crates.
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            cargo.env_remove(&name);
        }
    }
    cargo
}

/// Which `cb` a task uses.
#[derive(clap::Args)]
pub struct Binary {
    /// Use this binary, instead of building the release one
    #[arg(long, value_name = "PATH")]
    cb: Option<PathBuf>,
}

impl Binary {
    pub fn locate(&self) -> Result<PathBuf> {
        if let Some(path) = &self.cb {
            return path
                .canonicalize()
                .with_context(|| format!("cannot find {}", path.display()));
        }
        let target = root().join("target");
        let mut build = cargo();
        build
            .args(["build", "--release", "--locked", "--target-dir"])
            .arg(&target);
        ensure!(build.status()?.success(), "cannot build cb");
        Ok(target
            .join("release/cb")
            .with_extension(std::env::consts::EXE_EXTENSION))
    }
}

/// Prepares a command with a throwaway home, no input and nothing inherited.
pub fn isolated(program: impl AsRef<OsStr>, home: &Path) -> Command {
    let mut command = Command::new(program);
    command.env_clear().stdin(Stdio::null()).current_dir(home);
    command
        .env("HOME", home)
        .env("PATH", "/usr/bin:/bin:/usr/sbin:/sbin")
        .env("LANG", "C.UTF-8");
    command
}

/// Runs a command that must succeed, and returns its output.
pub fn output_of(command: &mut Command) -> Result<String> {
    let output = command
        .output()
        .with_context(|| format!("cannot run {:?}", command.get_program()))?;
    let (stdout, stderr) = (
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr),
    );
    let line: Vec<_> = [command.get_program()]
        .into_iter()
        .chain(command.get_args())
        .collect();
    ensure!(
        output.status.success(),
        "{line:?} ended with {}:\n{stdout}{stderr}",
        output.status
    );
    Ok(stdout.into_owned())
}
