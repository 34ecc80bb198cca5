//! Seeded runs at a small size. `cargo xtask stress` sets the variables that make them full-sized.

mod crowd;
mod kills;
mod mutants;
mod mutate;

use std::fs::File;
use std::io::{Read, Seek};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::Value;

use super::column;
use crate::support::claude::Claude;
use crate::support::{Finished, Sandbox};

/// A command that takes longer has stalled, even on a loaded machine.
const STALL: Duration = Duration::from_secs(60);

/// Returns `CB_STRESS_<name>`, or the size that suits a quick test.
fn setting(name: &str, quick: usize) -> usize {
    std::env::var(format!("CB_STRESS_{name}")).map_or(quick, |value| value.parse().unwrap())
}

fn seeded() -> Rng {
    Rng::with_seed(setting("SEED", 1) as u64)
}

/// A sandbox whose `cb` is the binary under stress.
struct Rig(Sandbox);

impl Rig {
    fn new() -> Self {
        Self(Sandbox::new())
    }

    fn cb(&self, line: &str) -> Command {
        let binary = std::env::var_os("CB_STRESS_BINARY");
        let mut command = (self.0).command(binary.unwrap_or(env!("CARGO_BIN_EXE_cb").into()));
        command.args(line.split(' '));
        command
    }

    fn start(&self, line: &str) -> Running {
        let outputs = [(); 2].map(|()| tempfile::tempfile().unwrap());
        let [stdout, stderr] = outputs.each_ref().map(|file| file.try_clone().unwrap());
        let child = self.cb(line).stdout(stdout).stderr(stderr).spawn().unwrap();
        Running { child, outputs }
    }

    #[track_caller]
    fn run(&self, line: &str) -> Finished {
        let finished = self.start(line).end_within(STALL);
        finished.unwrap_or_else(|| panic!("`cb {line}` stalled"))
    }

    #[track_caller]
    fn ok(&self, line: &str) -> String {
        let finished = self.run(line);
        assert_eq!(finished.code, 0, "cb {line}: {}", finished.stderr);
        finished.stdout
    }

    #[track_caller]
    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("--json {line}"))).unwrap()
    }

    /// Returns the text of each of a session's events.
    #[track_caller]
    fn texts(&self, session: &str) -> Vec<String> {
        column(&self.json(&format!("show {session} --events 1..")), "text")
    }

    #[track_caller]
    fn notes(&self) -> Vec<String> {
        column(&self.json("note list --limit 100000"), "text")
    }

    #[track_caller]
    fn repos(&self) -> Vec<String> {
        column(&self.json("repo list"), "name")
    }

    /// Creates a folder, and returns the command that registers it.
    fn registering(&self, name: &str) -> String {
        self.0.write(format!("../{name}/.context/CONTEXT.md"), name);
        format!("repo register ../{name}")
    }

    /// Writes a session whose messages are `messages(id)`.
    fn session(&self, id: &str) -> Claude {
        let mut session = Claude::new(&self.0, id);
        for message in messages(id) {
            session.user(&message);
        }
        session
    }

    /// Leaves a session only as an export, and returns the command that imports it.
    fn importing(&self, id: &str) -> String {
        let session = self.session(id);
        let export = self.ok(&format!(
            "--data-dir ../elsewhere export {id} --format json"
        ));
        self.0.write(format!("../{id}.json"), export);
        std::fs::remove_file(session.path).unwrap();
        format!("import --file ../{id}.json")
    }
}

fn messages(word: &str) -> Vec<String> {
    let message = |number| format!("Message {number} about {word}");
    (0..setting("MESSAGES", 10)).map(message).collect()
}

struct Running {
    child: Child,
    outputs: [File; 2],
}

impl Running {
    /// Kills the process if it is still running after `patience`, and then gives `None`.
    fn end_within(mut self, patience: Duration) -> Option<Finished> {
        let deadline = Instant::now() + patience;
        while self.child.try_wait().unwrap().is_none() && Instant::now() < deadline {
            std::thread::sleep((patience / 50).min(Duration::from_millis(2)));
        }
        self.child.kill().unwrap();
        let code = context_bridge::platform::exit_code(self.child.wait().unwrap());
        let [stdout, stderr] = self.outputs.map(|mut file| {
            let mut bytes = Vec::new();
            file.rewind().unwrap();
            file.read_to_end(&mut bytes).unwrap();
            String::from_utf8_lossy(&bytes).into_owned()
        });
        (code != 128 + signal_hook::consts::SIGKILL).then_some(Finished {
            code,
            stdout,
            stderr,
        })
    }
}

fn count(texts: &[String], wanted: &str) -> usize {
    texts.iter().filter(|text| *text == wanted).count()
}
