//! The pinned npm packages, and a `bin` folder that holds all that the agents need on `PATH`.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::agent::Agent;
use super::offline;
use crate::workspace::{isolated, output_of};

struct Package {
    name: &'static str,
    version: &'static str,
    /// Puts the package's native binary in place. It is run offline, after npm.
    script: Option<&'static str>,
}

const PACKAGES: &[Package] = &[
    Package {
        name: "@anthropic-ai/claude-code",
        version: "2.1.361",
        script: Some("install.cjs"),
    },
    Package {
        name: "@openai/codex",
        version: "0.182.0",
        script: None,
    },
    Package {
        name: "opencode-ai",
        version: "1.19.6",
        script: Some("postinstall.mjs"),
    },
    Package {
        name: "@google/gemini-cli",
        version: "0.72.0",
        script: None,
    },
    Package {
        name: "@modelcontextprotocol/sdk",
        version: "1.32.3",
        script: None,
    },
];

impl Package {
    fn installed_version(&self, agents: &Path) -> Option<String> {
        let manifest = fs::read(
            agents
                .join("node_modules")
                .join(self.name)
                .join("package.json"),
        );
        let manifest: Value = serde_json::from_slice(&manifest.ok()?).ok()?;
        manifest["version"].as_str().map(str::to_owned)
    }
}

pub fn fetch(agents: &Path, home: &Path) -> Result<()> {
    let is_missing =
        |package: &&Package| package.installed_version(agents).as_deref() != Some(package.version);
    let missing: Vec<_> = PACKAGES.iter().filter(is_missing).collect();
    let (bin, modules) = (agents.join("bin"), agents.join("node_modules"));
    fs::create_dir_all(&bin)?;
    let node = output_of(Command::new("node").args(["-p", "process.execPath"]))?;
    if !missing.is_empty() {
        // npm keeps the user's environment, which names their registry. It runs no package's code.
        let mut npm = Command::new("npm");
        npm.args([
            "install",
            "--ignore-scripts",
            "--no-audit",
            "--no-fund",
            "--save-exact",
            "--prefix",
        ]);
        npm.arg(agents).args(
            missing
                .iter()
                .map(|package| format!("{}@{}", package.name, package.version)),
        );
        ensure!(
            npm.status().context("cannot run npm")?.success(),
            "npm failed"
        );
    }

    let programs = Agent::ALL.map(|agent| modules.join(".bin").join(agent.name()));
    // Without ripgrep, OpenCode and Gemini CLI try to download it. Codex brings one.
    let ripgrep = output_of(
        isolated("find", home)
            .arg(modules.join("@openai"))
            .args(["-name", "rg"]),
    )?;
    let mut link = isolated("ln", home);
    output_of(
        link.arg("-sft")
            .arg(&bin)
            .arg(node.trim())
            .args(programs)
            .args(ripgrep.lines().take(1)),
    )?;
    for package in missing {
        if let Some(script) = package.script {
            let mut node = offline(bin.join("node"), home);
            output_of(node.arg(script).current_dir(modules.join(package.name)))?;
        }
    }
    Ok(())
}

/// Checks that the agents are there, and says which versions the checks will meet.
pub fn verify(agents: &Path) -> Result<()> {
    for package in PACKAGES {
        let version = package.installed_version(agents).with_context(|| {
            format!(
                "{} is not in {}; add `--install`",
                package.name,
                agents.display()
            )
        })?;
        println!("{} {version}", package.name);
    }
    Ok(())
}
