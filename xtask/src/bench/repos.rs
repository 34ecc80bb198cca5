//! `bridge_changes` over MCP, beside a bare `stat` and hash of the files that it watches.

use std::fs;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::{Map, json};

use super::Bench;
use super::mcp::Server;
use super::table::{Figure, Table, Target};
use super::timer::median;
use crate::workspace::isolated;

pub const REPOS: usize = 200;
const PINS_PER_REPO: usize = 3;
const LOG_LINES_PER_REPO: usize = 500;
const ROUNDS: usize = 200;

pub fn run(bench: &Bench, table: &mut Table) -> Result<()> {
    // Unoptimised, the baseline is ten times slower, and anything would pass.
    ensure!(
        !cfg!(debug_assertions),
        "this suite needs a release build; run `cargo xtask bench`"
    );
    for contracts_per_repo in [1, 5] {
        let folder = bench.scratch()?;
        let home = folder.path();
        let watched = generate(home, REPOS, contracts_per_repo)?;
        // cb reads a file again for as long as it is too young for its time to be trusted.
        std::thread::sleep(Duration::from_millis(2_100));
        let mut consumer = start(bench, home, 0)?;
        let mut provider = start(bench, home, REPOS / 2)?;
        for source in 1..=PINS_PER_REPO {
            consumer.call("bridge_get_contract", json!({"domain": domain(source, 0)}))?;
        }
        consumer.call("bridge_changes", json!({}))?;

        for (case, expected) in [
            ("nothing new", "No changes"),
            ("one new change", "1 change(s)"),
        ] {
            let (mut ours, mut bare) = (Vec::new(), Vec::new());
            for round in 0..ROUNDS {
                if case == "one new change" {
                    let update =
                        json!({"domain": domain(REPOS / 2, 0), "content": contract(round + 2)});
                    provider.call("bridge_update_contract", update)?;
                }
                let started = Instant::now();
                let report = consumer.call("bridge_changes", json!({}))?;
                ours.push(started.elapsed());
                ensure!(report.starts_with(expected), "a wrong report: {report}");
                bare.push(stat_and_hash(&watched)?);
            }
            table.add(
                &format!("`bridge_changes`, {} watched files, {case}", watched.len()),
                Figure::Time(median(ours)),
                "stat and hash",
                Some(Figure::Time(median(bare))),
                Target::Ratio(0.5),
            );
        }
    }
    Ok(())
}

fn stat_and_hash(files: &[PathBuf]) -> Result<Duration> {
    let started = Instant::now();
    for file in files {
        black_box((
            fs::metadata(file)?,
            xxhash_rust::xxh3::xxh3_64(&fs::read(file)?),
        ));
    }
    Ok(started.elapsed())
}

/// Writes the repos, their registry and their log. Returns the files that the first repo watches.
pub fn generate(home: &Path, count: usize, contracts_per_repo: usize) -> Result<Vec<PathBuf>> {
    let (mut repos, mut files) = (Map::new(), Vec::new());
    for repo in 0..count {
        let contracts = home.join(name(repo)).join(".context/contracts");
        fs::create_dir_all(&contracts)?;
        for number in 0..contracts_per_repo {
            let file = contracts.join(domain(repo, number) + ".md");
            fs::write(&file, contract(1))?;
            files.push(file);
        }
        let pins = (1..=PINS_PER_REPO).map(|step| {
            let source = (repo + step) % count;
            let pin = json!({"version": "1", "source": name(source), "consumedAt": "2026-03-03T10:15:00.000Z"});
            (domain(source, 0), pin)
        });
        let entry = json!({
            "path": home.join(name(repo)), "exposes": ["contracts"], "stack": "Go", "registeredAt": "2026-03-02",
            "lastCheckedAt": "2026-03-04T08:00:00.000Z", "consumedVersions": pins.collect::<Map<_, _>>(),
        });
        repos.insert(name(repo), entry);
    }
    let log = (0..count * LOG_LINES_PER_REPO).map(|line| {
        let entry = json!({
            "timestamp": "2026-03-08T16:40:00.000Z", "repo": name(line % count), "type": "contract",
            "domain": domain(line % count, 0), "component": null, "summary": format!("Revision {line}"),
        });
        format!("{entry}\n")
    });
    let ecosystem = home.join(".context-bridge");
    fs::create_dir(&ecosystem)?;
    fs::write(ecosystem.join("changelog.jsonl"), log.collect::<String>())?;
    fs::write(
        ecosystem.join("ecosystem.json"),
        format!("{:#}", json!({"version": "1.0", "repos": repos})),
    )?;
    Ok(files.split_off(contracts_per_repo))
}

fn name(repo: usize) -> String {
    format!("service-{repo}")
}

fn domain(repo: usize, number: usize) -> String {
    format!("api-{repo}-{number}")
}

/// Returns a contract of about 3 KB.
fn contract(version: usize) -> String {
    let routes: String = (0..60)
        .map(|route| format!("- GET /items/{route} returns an Item, or 404 if sold\n"))
        .collect();
    format!(
        "# Items\n\n## Version\n{version}\n\n## Interface\n{routes}\n## Changelog\n- Release {version}\n"
    )
}

fn start(bench: &Bench, home: &Path, repo: usize) -> Result<Server> {
    Server::start(
        isolated(&bench.cb, home)
            .arg("mcp")
            .current_dir(home.join(name(repo))),
    )
}
