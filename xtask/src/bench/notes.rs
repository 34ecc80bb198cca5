//! Shared notes, through MCP. ContextFlowMCP is in no registry, so it cannot be run beside cb.

use std::collections::HashMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::Bench;
use super::mcp::Server;
use super::table::{Figure, Table, Target};
use super::timer::median;
use crate::workspace::{isolated, output_of};

const PEER: &str = "ContextFlowMCP (quoted figure, not run here)";
const PEERS_APPEND: Duration = Duration::from_micros(2_700);
const PEERS_READ: Duration = Duration::from_millis(66);

const STORE: &str = ".mcp-shared-context.jsonl";
pub const SESSIONS: usize = 500;
pub const ENTRIES: usize = 10_000;
const CALLS: usize = 300;
const WRITERS: usize = 16;
const NOTES_EACH: usize = 500;

pub fn run(bench: &Bench, table: &mut Table) -> Result<()> {
    let mut beside_peer = |work, ours, theirs, ratio| {
        let theirs = Some(Figure::Time(theirs));
        table.add(work, Figure::Time(ours), PEER, theirs, Target::Ratio(ratio));
    };
    let store = Store::with(bench, SESSIONS, ENTRIES)?;
    let mut server = store.serve()?;
    let append = time(|call| note(&mut server, call * 7 % SESSIONS, &format!("note {call}")))?;
    beside_peer("Append a note, 500 sessions", append, PEERS_APPEND, 2.0);
    let read = time(|_| read_last(&mut server, &format!("note {}", CALLS - 1)))?;
    beside_peer("Read the last 20 across sessions", read, PEERS_READ, 20.0);

    // Whatever a server keeps in memory is stale after each of another's writes.
    let mut servers = [server, store.serve()?];
    let in_turn = time(|call| note(&mut servers[call % 2], 0, "in turn"))?;
    beside_peer("Append, two servers in turn", in_turn, PEERS_APPEND, 2.0);
    let fresh = (0..CALLS).map(|call| {
        let text = format!("fresh {call}");
        note(&mut servers[0], call, &text)?;
        timed(|| read_last(&mut servers[1], &text))
    });
    let fresh = median(fresh.collect::<Result<Vec<_>>>()?);
    beside_peer("Read after another server's write", fresh, PEERS_READ, 20.0);

    let append_to = |sessions, entries| {
        let store = Store::with(bench, sessions, entries)?;
        let mut server = store.serve()?;
        time(|_| note(&mut server, 0, "one more"))
    };
    let at_most_twice = Target::AtMost(Figure::Time(2 * append_to(1, 100)?));
    for sessions in [1, SESSIONS] {
        let work =
            format!("Append at 100,000 entries in {sessions}, against twice that at 100 in 1");
        table.add(
            &work,
            Figure::Time(append_to(sessions, 100_000)?),
            "",
            None,
            at_most_twice,
        );
    }
    crowd(bench, table)
}

fn timed(work: impl FnOnce() -> Result<()>) -> Result<Duration> {
    let started = Instant::now();
    work().map(|()| started.elapsed())
}

fn time(mut work: impl FnMut(usize) -> Result<()>) -> Result<Duration> {
    let times = (0..CALLS).map(|call| timed(|| work(call)));
    Ok(median(times.collect::<Result<Vec<_>>>()?))
}

fn session_id(session: usize) -> String {
    format!("feature/task-{session}")
}

fn note(server: &mut Server, session: usize, text: &str) -> Result<()> {
    let arguments = json!({"agent": "codex", "session_id": session_id(session), "text": text});
    let answer = server.call("append_shared_note", arguments)?;
    ensure!(answer.starts_with("Appended note"), "{answer}");
    Ok(())
}

fn read_last(server: &mut Server, newest: &str) -> Result<()> {
    let answer = server.call("read_shared_context", json!({}))?;
    ensure!(
        answer.contains("\n[20] ") && answer.ends_with(newest),
        "{answer}"
    );
    Ok(())
}

/// Has many servers write at once, every other one killed again and again, and counts the damage.
fn crowd(bench: &Bench, table: &mut Table) -> Result<()> {
    let store = Store::with(bench, 1, 0)?;
    let outcomes = std::thread::scope(|scope| {
        let store = &store;
        let writers: Vec<_> = (0..WRITERS)
            .map(|writer| scope.spawn(move || store.write_as(writer)))
            .collect();
        let outcomes = writers
            .into_iter()
            .map(|writer| writer.join().expect("a writer panicked"));
        outcomes.collect::<Result<Vec<_>>>()
    })?;
    let acknowledged = outcomes.concat();
    let interrupted = WRITERS * NOTES_EACH - acknowledged.len();
    ensure!(interrupted > 0, "no server was killed during a call");

    store.serve()?;
    let mut stored = HashMap::<String, usize>::new();
    for file in store.path(".sessions").read_dir()? {
        for line in std::fs::read_to_string(file?.path())?.lines() {
            if let Ok(entry) = serde_json::from_str::<Value>(line) {
                *stored
                    .entry(entry["text"].as_str().unwrap_or_default().into())
                    .or_default() += 1;
            }
        }
    }
    let index: Value = serde_json::from_slice(&std::fs::read(store.path(".sessions-index.json"))?)?;
    ensure!(
        index["next_file_index"] == stored.values().sum::<usize>(),
        "the index miscounts"
    );
    let wrong = acknowledged
        .iter()
        .filter(|text| stored.get(*text) != Some(&1))
        .count();
    let work = format!(
        "Lost or repeated, of {} notes from {WRITERS} servers with {interrupted} kills",
        acknowledged.len()
    );
    let count = |count: usize| Figure::Number(count as f64, "");
    table.add(&work, count(wrong), "", None, Target::AtMost(count(0)));
    Ok(())
}

/// Writes session files as another program would. Every tenth entry is a handoff.
pub fn generate(bench: &Bench, home: &Path, sessions: usize, entries: usize) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(bench.seed);
    let mut files = vec![String::new(); sessions];
    for number in 0..entries {
        let (kind, body) = if random.u8(..10) == 0 {
            ("handoff", "summary")
        } else {
            ("note", "text")
        };
        let letters = (0..random.usize(40..300)).map(|_| {
            if random.u8(..6) == 0 {
                ' '
            } else {
                random.lowercase()
            }
        });
        let words: String = letters.collect();
        let ts = jiff::Timestamp::from_second(1_700_000_000 + number as i64)?;
        let entry = json!({"id": format!("{:032x}", random.u128(..)), "ts": format!("{ts:.3}"), "kind": kind,
                "project": "shared", "agent": "claude", "session_id": session_id(number % sessions),
                "task": "Import the orders", body: words});
        writeln!(files[number % sessions], "{entry}")?;
    }
    let folder = home.join(format!("{STORE}.sessions"));
    std::fs::create_dir(&folder)?;
    for (session, lines) in files.iter().enumerate() {
        std::fs::write(
            folder.join(BASE64.encode(session_id(session)) + ".jsonl"),
            lines,
        )?;
    }
    Ok(())
}

/// A home folder with notes in it, and a repository to work in.
struct Store<'a> {
    bench: &'a Bench,
    home: TempDir,
}

impl<'a> Store<'a> {
    fn with(bench: &'a Bench, sessions: usize, entries: usize) -> Result<Self> {
        let store = Self {
            bench,
            home: bench.scratch()?,
        };
        let home = store.home.path();
        output_of(
            isolated("git", home)
                .args(["init", "-q", "-b", "main"])
                .arg(home.join("shop")),
        )?;
        generate(bench, home, sessions, entries)?;
        Ok(store)
    }

    fn path(&self, suffix: &str) -> PathBuf {
        self.home.path().join(format!("{STORE}{suffix}"))
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = isolated(program, self.home.path());
        command.current_dir(self.home.path().join("shop"));
        command
    }

    /// Starts a server, and has it bring the index up to date.
    fn serve(&self) -> Result<Server> {
        let mut server = Server::start(self.command(&self.bench.cb).arg("mcp"))?;
        server.call("list_sessions", json!({}))?;
        Ok(server)
    }

    /// Sends each of a writer's notes once, and returns those that were acknowledged.
    fn write_as(&self, writer: usize) -> Result<Vec<String>> {
        let is_doomed = writer % 2 == 1;
        let mut random = fastrand::Rng::with_seed(self.bench.seed + writer as u64);
        let mut start = || {
            if !is_doomed {
                return self.serve();
            }
            let mut attempt = || {
                let mut command = self.command("timeout".as_ref());
                let life = format!("0.{:03}", random.u32(50..300));
                command.args(["--foreground", "--signal=KILL", &life]);
                Server::start(command.arg(&self.bench.cb).arg("mcp"))
            };
            // On a busy machine it can be killed before it has shaken hands.
            (0..10).fold(attempt(), |started, _| started.or_else(|_| attempt()))
        };
        let (mut server, mut acknowledged) = (start()?, Vec::new());
        for number in 0..NOTES_EACH {
            let text = format!("{writer}-{number}");
            match note(&mut server, number % 5, &text) {
                Ok(()) => acknowledged.push(text),
                Err(error) if !is_doomed => return Err(error),
                Err(_killed) => server = start()?,
            }
        }
        Ok(acknowledged)
    }
}
