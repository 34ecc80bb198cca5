//! Generates a developer's history: 2,000 sessions of Claude Code and Codex, 1.2 GB in all.

mod claude;
mod codex;
pub mod story;
pub mod text;
mod transcript;

use std::fs;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tempfile::TempDir;

use self::story::Story;
use self::text::Text;
use self::transcript::{Step, Transcript};
use super::Bench;
use crate::workspace::{isolated, output_of};

const SESSIONS: u64 = 2_000;
const LARGE_BYTES: u64 = 100_000_000;
const REPOS: usize = 20;

#[derive(Serialize, Deserialize)]
pub struct Session {
    /// `claude` or `codex`.
    pub agent: String,
    pub id: String,
    /// The transcript, relative to a home.
    pub path: PathBuf,
    pub repo: PathBuf,
}

#[derive(Serialize, Deserialize)]
pub struct History {
    home: PathBuf,
    /// The last two are the large ones.
    pub sessions: Vec<Session>,
    pub bytes: u64,
}

impl History {
    /// Returns the history for the benchmark's seed and scale, generating it the first time.
    pub fn generate(bench: &Bench) -> Result<Self> {
        let folder = bench.input("history", |folder| {
            let history = Self::write(bench, folder)?;
            Ok(fs::write(
                folder.join("history.json"),
                serde_json::to_vec(&history)?,
            )?)
        })?;
        Ok(serde_json::from_slice(&fs::read(
            folder.join("history.json"),
        )?)?)
    }

    /// Returns each agent's 100 MB session.
    pub fn large(&self) -> &[Session] {
        &self.sessions[self.sessions.len() - 2..]
    }

    /// Makes a throwaway home with every session, as hard links.
    pub fn whole_home(&self, bench: &Bench) -> Result<TempDir> {
        let home = bench.scratch()?;
        output_of(
            isolated("cp", home.path())
                .arg("-al")
                .arg(self.home.join("."))
                .arg("."),
        )?;
        Ok(home)
    }

    /// Gives a home its own copy of a session, which [`Session::add_turn`] may then change.
    pub fn copy_into(&self, home: &Path, session: &Session) -> Result<()> {
        let subagents =
            Some(session.path.with_extension("")).filter(|it| self.home.join(it).exists());
        let mut copy = isolated("cp", &self.home);
        copy.args(["-a", "--parents", "--remove-destination"])
            .arg(&session.path)
            .args(subagents)
            .arg(home);
        output_of(&mut copy).map(drop)
    }

    /// Makes a throwaway home with a copy of one session.
    pub fn home_with(&self, bench: &Bench, session: &Session) -> Result<TempDir> {
        let home = bench.scratch()?;
        self.copy_into(home.path(), session)?;
        if session.agent == "codex" {
            codex::register(home.path(), session)?;
        }
        // Else a program that syncs its own files would wait for the copy to reach the disk.
        fs::File::open(home.path().join(&session.path))?.sync_all()?;
        Ok(home)
    }

    fn write(bench: &Bench, folder: &Path) -> Result<Self> {
        let mut text = Text::new(bench.seed);
        check_variety(&mut text)?;
        let mut history = Self {
            home: folder.join("home"),
            sessions: Vec::new(),
            bytes: 0,
        };
        let repos = (0..REPOS)
            .map(|number| make_repo(folder.join(format!("repos/shop{number}")), &mut text));
        let repos: Vec<_> = repos.collect::<Result<_>>()?;
        let count = SESSIONS * bench.scale / 100;
        let mut time: Timestamp = "2026-01-05T09:00:00Z".parse()?;
        let mut text_bytes = 0;
        for number in 0..count {
            let (repo, files) = &repos[text.rng.usize(..REPOS)];
            let id = text.uuid();
            let (agent, path) = match number % 2 {
                0 => ("claude", claude::path(&id, repo)),
                _ => ("codex", codex::path(&id, time)),
            };
            let session = Session {
                agent: agent.to_owned(),
                id,
                path,
                repo: repo.clone(),
            };
            let mut out = session.open(&history.home, time, &Value::Null)?;
            out.file().ids.rng = text.rng.fork();
            let mut story = Story {
                out: &mut *out,
                text: Text::new(text.rng.u64(..)),
                files,
                text_bytes: 0,
            };
            if number + 2 < count {
                // Most sessions are short, and a few are long. The mean is half a megabyte.
                story.work_until(text.rng.u64(..5_900_000) >> text.rng.u32(1..7))?;
            } else {
                story.eventful(LARGE_BYTES * bench.scale / 100)?;
            }
            text_bytes += story.text_bytes;
            out.file().close()?;
            history.bytes += out.file().bytes;
            time = out.file().time + SignedDuration::from_mins(text.rng.i64(5..300));
            drop(out);
            history.sessions.push(session);
        }
        let share = text_bytes * 100 / history.bytes;
        eprintln!(
            "{count} sessions, {} MB, {share}% of it text to keep",
            history.bytes / 1_000_000
        );
        ensure!(share >= 50, "less than half of the history is text to keep");
        Ok(history)
    }
}

impl Session {
    /// Appends a short turn to this session's copy in `home`.
    pub fn add_turn(&self, home: &Path, request: &str) -> Result<()> {
        let mut file = fs::File::open(home.join(&self.path))?;

        file.seek(SeekFrom::Start(
            file.metadata()?.len().saturating_sub(16_384),
        ))?;
        let mut tail = String::new();
        file.read_to_string(&mut tail)?;
        let last: Value = serde_json::from_str(tail.lines().last().context("an empty session")?)?;
        let time: Timestamp = last["timestamp"].as_str().context("no time")?.parse()?;

        let mut out = self.open(home, time + SignedDuration::from_mins(1), &last)?;
        let output = &out.file().ids.log(8_000);
        let steps = [
            Step::Ask(request),
            Step::Shell {
                command: "docker logs shop",
                exit_code: 0,
                output,
            },
            Step::Finish("The log looks fine."),
        ];
        steps.into_iter().try_for_each(|step| out.write(step))?;
        out.file().close()
    }

    fn open(&self, home: &Path, time: Timestamp, last: &Value) -> Result<Box<dyn Transcript + '_>> {
        let path = home.join(&self.path);
        Ok(match self.agent.as_str() {
            "claude" => Box::new(claude::Claude::open(self, path, time, last)?),
            _ => Box::new(codex::Codex::open(self, &path, time, last)?),
        })
    }
}

/// Text that compresses too well would flatter the size of every store.
fn check_variety(text: &mut Text) -> Result<()> {
    for kind in [Text::code, Text::log, Text::matches] {
        let sample: String = (0..100).map(|_| kind(text, 10_000)).collect();
        let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
        packed.write_all(sample.as_bytes())?;
        let ratio = sample.len() as f64 / packed.finish()?.len() as f64;
        ensure!(
            ratio <= 5.0,
            "the generated text compresses {ratio:.1} to 1"
        );
    }
    Ok(())
}

/// Makes a repository with one commit and one change after it, and returns its files.
fn make_repo(repo: PathBuf, text: &mut Text) -> Result<(PathBuf, Vec<String>)> {
    let files: Vec<String> = (0..60).map(|_| text.fill("src/%w/%w_%w.py")).collect();
    for file in files
        .iter()
        .map(String::as_str)
        .chain(story::TRACKED.iter().copied())
    {
        let path = repo.join(file);
        fs::create_dir_all(path.parent().context("no folder")?)?;
        fs::write(path, text.code(3_000))?;
    }
    for arguments in [
        "init -q -b main",
        "add .",
        "-c user.name=bench -c user.email=bench@example.com commit -qm start",
    ] {
        let dates =
            ["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|name| (name, "2026-01-01T09:00:00Z"));
        output_of(
            isolated("git", &repo)
                .args(arguments.split(' '))
                .envs(dates),
        )?;
    }
    fs::write(repo.join(story::ONLY_IN_GIT), text.code(300))?;
    Ok((repo, files))
}
