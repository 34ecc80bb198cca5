//! What a check works with: a home, a repository, the agents, `cb` and the model.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use super::agent::Agent;
use super::model::{Model, Request, Step};
use super::{home, shop};
use crate::workspace::{isolated, output_of};

pub struct Places {
    /// Lasts for the whole run.
    pub work: PathBuf,
    pub agents: PathBuf,
    pub cb: PathBuf,
}

impl Places {
    /// Lasts for one check. It is the same path each time, because histories record their folder.
    pub fn bench(&self) -> PathBuf {
        self.work.join("bench")
    }
}

pub struct Lab {
    pub places: Places,
    pub home: PathBuf,
    pub repository: PathBuf,
    pub model: Model,
}

impl Lab {
    pub fn open(places: Places) -> Result<Self> {
        output_of(isolated("ip", &places.work).args(["link", "set", "lo", "up"]))?;
        let bench = places.bench();
        let lab = Self {
            home: bench.join("home"),
            repository: bench.join("shop"),
            model: Model::serve(bench.join("requests.jsonl"))?,
            places,
        };
        for folder in ["tmp", "bin"] {
            fs::create_dir_all(lab.home.join(folder))?;
        }
        for (name, text) in home::files(&lab.repository) {
            write(&lab.home.join(name), &text)?;
        }
        shop::create(&lab)?;
        output_of(
            lab.command("ln")
                .arg("-s")
                .arg(&lab.places.cb)
                .arg(lab.home.join("bin/cb")),
        )?;
        Ok(lab)
    }

    /// Prepares a program to run in the repository, with `cb` and the agents on its `PATH`.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let (own, agents) = (self.home.join("bin"), self.places.agents.join("bin"));
        let mut command = isolated(program, &self.home);
        command
            .current_dir(&self.repository)
            .envs(home::variables());
        command.env(
            "PATH",
            format!("{}:{}:/usr/bin:/bin", own.display(), agents.display()),
        );
        command.envs(["TMPDIR", "TMUX_TMPDIR"].map(|name| (name, self.home.join("tmp"))));
        command
    }

    /// Runs a program that must succeed, and returns its output.
    pub fn run(&self, program: &str, arguments: &[&str]) -> Result<String> {
        output_of(self.command(program).args(arguments))
    }

    pub fn cb_json(&self, arguments: &[&str]) -> Result<Value> {
        let output = self.run("cb", &[&["--json"], arguments].concat())?;
        serde_json::from_str(&output).with_context(|| format!("cb printed no JSON:\n{output}"))
    }

    /// Has the user say something in a new session, and returns what the model was sent.
    pub fn ask(&self, agent: Agent, prompt: &str, steps: Vec<Step>) -> Result<Vec<Request>> {
        self.converse(agent, false, prompt, steps)
    }

    /// The same in the agent's latest session, by its own way of resuming.
    pub fn ask_again(&self, agent: Agent, prompt: &str, steps: Vec<Step>) -> Result<Vec<Request>> {
        self.converse(agent, true, prompt, steps)
    }

    fn converse(
        &self,
        agent: Agent,
        resume: bool,
        prompt: &str,
        steps: Vec<Step>,
    ) -> Result<Vec<Request>> {
        let input = self.home.join("tmp/prompt");
        fs::write(&input, prompt)?;
        self.model.script(steps);
        let mut command = self.command(agent.name());
        output_of(
            command
                .args(agent.unattended(resume))
                .stdin(File::open(input)?),
        )?;
        self.model.requests_of(agent)
    }

    /// Runs `cb continue --headless`, and returns cb's result and what the model was sent.
    pub fn continue_in(&self, agent: Agent, steps: Vec<Step>) -> Result<(Value, Vec<Request>)> {
        self.model.script(steps);
        let mut arguments = vec!["continue", "--to", agent.name(), "--headless"];
        if agent == Agent::Gemini {
            // The others have their permissions in their config.
            arguments.extend(["--", "--yolo"]);
        }
        let result = self.cb_json(&arguments)?;
        let requests = self
            .model
            .requests_of(agent)
            .with_context(|| format!("cb said {result}"))?;
        Ok((result, requests))
    }

    /// Leaves the home and the repository as they are after `record`, which runs only once a run.
    pub fn replay(&self, name: &str, record: impl FnOnce() -> Result<()>) -> Result<()> {
        let (bench, recording) = (self.places.bench(), self.places.work.join(name));
        if recording.exists() {
            return copy_folder(&recording, &bench);
        }
        record()?;
        copy_folder(&bench, &recording)
    }
}

pub fn write(path: &Path, text: &str) -> Result<()> {
    fs::create_dir_all(path.parent().context("a file lies in a folder")?)?;
    Ok(fs::write(path, text)?)
}

/// Makes `to` an exact copy of `from`, with its times and links.
pub fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    if to.exists() {
        fs::remove_dir_all(to)?;
    }
    fs::create_dir_all(to)?;
    output_of(isolated("cp", to).arg("-aT").args([from, to])).map(drop)
}
