//! What every agent session pays for its hooks, when they have nothing new to read.

use std::fs::{self, File};
use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::json;

use super::Bench;
use super::table::{Figure, Table, Target};
use super::timer::{repeat, time};
use crate::workspace::isolated;

const PROJECTS: usize = 40;

/// `node` is how long the minimal Node server took to start, which is the baseline.
pub fn run(bench: &Bench, table: &mut Table, node: Option<Figure>) -> Result<()> {
    for sessions in [20, 2_000] {
        let scratch = bench.scratch()?;
        let home = scratch.path();
        (0..sessions).try_for_each(|number| write_session(home, number))?;
        let input = home.join("input.json");
        let event = json!({
            "session_id": id(0), "cwd": home.join("project-0"), "source": "startup",
            "transcript_path": home.join(transcript(0)),
        });
        fs::write(&input, event.to_string())?;
        time(isolated(&bench.cb, home).arg("sessions"), |_| Ok(()))?;
        for (hook, agent) in [("end", "claude"), ("start", "claude"), ("prompt", "gemini")] {
            let sample = repeat(8 * bench.runs, |_| {
                let mut command = isolated(&bench.cb, home);
                command
                    .args(["hook", hook, "--agent", agent])
                    .stdin(File::open(&input)?);
                time(&mut command, |said| {
                    ensure!(said.is_empty(), "it said {said}");
                    Ok(())
                })
            })?;
            let work = format!("`hook {hook}` with nothing new, {sessions} sessions");
            table.add(
                &work,
                Figure::Time(sample.wall),
                super::startup::BASELINE,
                node,
                Target::Ratio(5.0),
            );
        }
        // A hook that fails is silent too.
        time(
            isolated(&bench.cb, home).args(["timeline", &id(0)]),
            |events| {
                ensure!(
                    events.matches("checkpoint").count() == 1,
                    "expected one checkpoint:\n{events}"
                );
                Ok(())
            },
        )?;
    }
    Ok(())
}

fn id(number: usize) -> String {
    format!("{number:08x}-0000-4000-8000-000000000000")
}

fn transcript(number: usize) -> String {
    format!(
        ".claude/projects/-project-{}/{}.jsonl",
        number % PROJECTS,
        id(number)
    )
}

fn write_session(home: &Path, number: usize) -> Result<()> {
    let cwd = home.join(format!("project-{}", number % PROJECTS));
    fs::create_dir_all(&cwd)?;
    let lines = [
        ("user", json!("Add discount codes.")),
        ("assistant", json!([{"type": "text", "text": "Done."}])),
    ]
    .map(|(role, content)| {
        let record = json!({
            "type": role, "uuid": role, "sessionId": id(number), "cwd": cwd,
            "timestamp": "2026-03-01T09:00:00Z", "message": {"role": role, "content": content},
        });
        format!("{record}\n")
    });
    let path = home.join(transcript(number));
    fs::create_dir_all(path.parent().unwrap_or(home))?;
    Ok(fs::write(path, lines.concat())?)
}
