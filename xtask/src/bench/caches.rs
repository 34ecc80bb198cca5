//! Resolving from caches over MCP, beside mcp-context-server, and the `exec` tools on a flood.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::Bench;
use super::mcp::Server;
use super::peers::{Peer, Registry};
use super::table::{Figure, Table, Target};
use crate::workspace::{isolated, output_of};

pub const PEER: Peer = Peer {
    registry: Registry::Crates,
    package: "mcp-context-server",
    version: "0.1.0",
};

/// At full scale these make about 21 MB.
const DOCUMENTS: u64 = 2_757;
const BUDGET: u64 = 4_000;

pub fn run(bench: &Bench, table: &mut Table) -> Result<()> {
    let sources = sources(bench)?;
    let scratch = bench.scratch()?;
    let home = scratch.path();
    for ranking in ["classic", "ranked"] {
        let mut build = isolated(&bench.cb, home);
        build.args(["cache", "build", "--ranking", ranking, "--cache"]);
        output_of(build.arg(home.join(ranking)).arg("--sources").arg(&sources))?;
    }
    let mut random = fastrand::Rng::with_seed(bench.seed + 1);
    let queries: Vec<String> = (0..300).map(|_| sentence(&mut random)).collect();

    // The peer takes many seconds a query, so it is asked once.
    let peer = PEER.program(bench, PEER.package);
    let theirs = peer.map(|peer| resolve(&peer, &[], home, "classic", &queries[..1]));
    let theirs = theirs.transpose()?;
    for (ranking, count, ratio) in [("classic", 30, 200.0), ("ranked", 300, 2_000.0)] {
        let (cpu, answers) = resolve(&bench.cb, &["mcp"], home, ranking, &queries[..count])?;
        if let Some((_, expected)) = theirs.as_ref().filter(|_| ranking == "classic") {
            ensure!(
                answers[0] == expected[0],
                "cb and the peer answer differently"
            );
        }
        table.add(
            &format!("Resolve from a {ranking} cache, CPU"),
            Figure::Time(cpu),
            &PEER.name(),
            theirs.as_ref().map(|(cpu, _)| Figure::Time(*cpu)),
            Target::Ratio(ratio),
        );
    }
    flood(bench, home, table)
}

/// Returns a server's CPU time for each query, its start included, and its answers.
fn resolve(
    program: &Path,
    arguments: &[&str],
    root: &Path,
    cache: &str,
    queries: &[String],
) -> Result<(Duration, Vec<String>)> {
    let mut command = isolated(program, root);
    command.args(arguments).env("CONTEXT_CACHE_ROOT", root);
    command.env("CONTEXT_TOOL_TIMEOUT_SECS", "3600");
    let before = cpu_of_ended_children()?;
    let mut server = Server::start(&mut command)?;
    let ask = |query| {
        let arguments = json!({"cache": cache, "query": query, "budget": BUDGET});
        let answer = server.call("context.resolve", arguments)?;
        let spent = serde_json::from_str::<Value>(&answer)?["selection"]["tokens_used"].as_u64();
        ensure!(
            spent.is_some_and(|spent| (1..=BUDGET).contains(&spent)),
            "{answer}"
        );
        Ok(answer)
    };
    let answers = queries.iter().map(ask).collect::<Result<_>>()?;
    drop(server);
    Ok((
        (cpu_of_ended_children()? - before) / queries.len() as u32,
        answers,
    ))
}

fn cpu_of_ended_children() -> Result<Duration> {
    let stat = std::fs::read_to_string("/proc/self/stat")?;
    let (_, fields) = stat.rsplit_once(") ").context("no fields")?;
    // `cutime` and `cstime`, in hundredths of a second.
    let ticks = fields.split(' ').skip(13).take(2).map(str::parse::<u64>);
    Ok(Duration::from_millis(10 * ticks.sum::<Result<u64, _>>()?))
}

/// Runs a command that prints 50 MB, and looks for a line from its middle.
fn flood(bench: &Bench, home: &Path, table: &mut Table) -> Result<()> {
    const NEEDLE: &str = "the quorum was lost at noon";
    let project = home.join("project");
    std::fs::create_dir(&project)?;
    let mut command = isolated(&bench.cb, home);
    command
        .args(["mcp", "--tools", "exec,search"])
        .current_dir(project);
    let mut server = Server::start(&mut command)?;
    let half = "seq -f 'request %.0f served from the orders cache' 600000 | head -c 25000000";
    let code = format!("{half}; echo; echo {NEEDLE}; {half}");

    let started = Instant::now();
    let answer = server.call("execute", json!({"language": "shell", "code": code}))?;
    let found = server.call("search", json!({"queries": ["lost quorum"]}))?;
    let time = started.elapsed();

    ensure!(found.contains(NEEDLE), "the search found:\n{found}");
    let bytes = |count: usize| Figure::Number(count as f64, " bytes");
    let work = "The answer to a command that prints 50 MB";
    table.add(
        work,
        bytes(answer.len()),
        "",
        None,
        Target::AtMost(bytes(5_000)),
    );
    // Agents commonly give a tool call a minute.
    let patience = Target::AtMost(Figure::Time(Duration::from_secs(60)));
    let work = "Run it, and find a line from its middle";
    table.add(work, Figure::Time(time), "", None, patience);
    Ok(())
}

/// Returns a folder of generated Markdown.
pub fn sources(bench: &Bench) -> Result<PathBuf> {
    bench.input("cache-sources", |folder| generate(bench, folder))
}

fn generate(bench: &Bench, folder: &Path) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(bench.seed);
    for number in 0..DOCUMENTS * bench.scale / 100 {
        let mut page = String::new();
        for section in 0..random.usize(1..=15) {
            let marks = if section == 0 { "#" } else { "##" };
            writeln!(
                page,
                "{marks} {} {}\n",
                word(&mut random),
                word(&mut random)
            )?;
            for _ in 0..random.usize(3..=27) {
                let end = random.choice([". ", ". ", ", ", ".\n\n", "\n+ ", " \"so\" ", " — "]);
                write!(page, "{}{}", sentence(&mut random), end.unwrap_or_default())?;
            }
            page.push_str("\n\n");
        }
        let guide = folder.join(format!("guide-{}", number % 14));
        std::fs::create_dir_all(&guide)?;
        std::fs::write(
            guide.join(format!("{}-{number}.md", word(&mut random))),
            page,
        )?;
    }
    Ok(())
}

pub fn sentence(random: &mut fastrand::Rng) -> String {
    let words: Vec<_> = (0..random.usize(5..14)).map(|_| word(random)).collect();
    words.join(" ")
}

/// Draws from 50,000 made-up words with a Zipf distribution. None of them is a stop word.
fn word(random: &mut fastrand::Rng) -> String {
    let rank = 50_000_f64.powf(random.f64()) as u64;
    let mut letters = fastrand::Rng::with_seed(rank);
    let length = 3 + rank.ilog10() as usize + letters.usize(..3);
    (0..length).map(|_| letters.lowercase()).collect()
}
