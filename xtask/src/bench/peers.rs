//! Installs the tools that cb is measured against, each at a pinned version in its own folder.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::{Bench, fill_once, is_filled};
use crate::workspace::{isolated, output_of};

pub enum Registry {
    PyPi,
    Npm,
    Crates,
}

pub struct Peer {
    pub registry: Registry,
    pub package: &'static str,
    pub version: &'static str,
}

/// What an installer needs in order to find its own tools and to trust the registry.
const INHERITED: &[&str] = &[
    "PATH",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "PIP_CERT",
    "PIP_INDEX_URL",
    "NODE_EXTRA_CA_CERTS",
    "RUSTUP_HOME",
    "CARGO_HOME",
    "PYENV_ROOT",
];

impl Peer {
    pub fn name(&self) -> String {
        format!("{} {}", self.package, self.version)
    }

    /// Returns the path of one of the peer's programs, if it is installed.
    pub fn program(&self, bench: &Bench, name: &str) -> Option<PathBuf> {
        let folder = self.folder(bench);
        let programs = match self.registry {
            Registry::Npm => "node_modules/.bin",
            Registry::PyPi | Registry::Crates => "bin",
        };
        is_filled(&folder).then(|| folder.join(programs).join(name))
    }

    pub fn install(&self, bench: &Bench) -> Result<()> {
        // Some install scripts edit agents' settings.
        let home = bench.scratch()?;
        let installer = |program: &Path| -> Command {
            let mut command = isolated(program, home.path());
            command.envs(
                INHERITED
                    .iter()
                    .filter_map(|name| Some((name, std::env::var_os(name)?))),
            );
            command
        };
        let Self {
            package, version, ..
        } = self;
        fill_once(&self.folder(bench), |folder| {
            let pinned = format!("{package}@{version}");
            match self.registry {
                Registry::PyPi => {
                    output_of(
                        installer("python3".as_ref())
                            .args(["-m", "venv"])
                            .arg(folder),
                    )?;
                    output_of(
                        installer(&folder.join("bin/pip"))
                            .arg("install")
                            .arg(format!("{package}=={version}")),
                    )
                }
                Registry::Npm => output_of(
                    installer("npm".as_ref())
                        .args(["install", &pinned, "--prefix"])
                        .arg(folder),
                ),
                Registry::Crates => output_of(
                    installer("cargo".as_ref())
                        .args(["install", &pinned, "--root"])
                        .arg(folder),
                ),
            }
            .map(drop)
        })
    }

    fn folder(&self, bench: &Bench) -> PathBuf {
        bench
            .cache
            .join("peers")
            .join(self.name().replace([' ', '/'], "-"))
    }
}
