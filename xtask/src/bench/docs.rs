//! Indexing and searching a project's Markdown, as it is and at ten times the size.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::Bench;
use super::mcp::Server;
use super::peers::{Peer, Registry};
use super::ranking::Set;
use super::table::{Figure, Table, Target};
use super::timer::{median, time};
use crate::workspace::isolated;

pub const QMD: Peer = Peer {
    registry: Registry::Npm,
    package: "@tobilu/qmd",
    version: "2.8.3",
};

/// Every tool must answer this with a page of the guide that it names.
const PROBE: (&str, &str) = ("kendra data source", "kendra");
/// Starting a command for every question takes the peer too long.
const CLI_QUERIES: usize = 10;

/// How to drive one program, in the folder of the docs.
struct Tool {
    program: PathBuf,
    index: &'static [&'static str],
    call: fn(&str) -> (&'static str, Value),
}

struct Figures {
    index: Duration,
    first_answer: Duration,
    query: Duration,
    cli_query: Duration,
    memory: u64,
}

pub fn run(bench: &Bench, table: &mut Table) -> Result<()> {
    let set = Set::read(bench, "awsdocs")?;
    let cb = Tool {
        program: bench.cb.clone(),
        index: &["index"],
        call: |query| ("search", json!({"queries": [query], "limit": 10})),
    };
    let qmd = QMD.program(bench, "qmd").map(|program| Tool {
        program,
        index: &["collection", "add", ".", "--name", "docs"],
        call: |query| {
            let searches = json!([{"type": "lex", "query": query}]);
            (
                "query",
                json!({"searches": searches, "limit": 10, "rerank": false}),
            )
        },
    });
    for copies in [1, 10] {
        let folder = bench.scratch()?;
        let mut files = 0;
        for copy in 0..copies {
            files += set.write(&folder.path().join(format!("copy{copy}")))?;
        }
        let ours = cb.measure(bench, folder.path(), &set)?;
        let theirs = qmd
            .as_ref()
            .map(|qmd| qmd.measure(bench, folder.path(), &set));
        let theirs = theirs.transpose()?;
        let mut add = |work: &str, figure: fn(&Figures) -> Figure, target| {
            let work = format!("{work}, {files} docs");
            table.add(
                &work,
                figure(&ours),
                &QMD.name(),
                theirs.as_ref().map(figure),
                target,
            );
        };
        add("Index", |it| Figure::Time(it.index), Target::Ratio(6.0));
        add(
            "Start to first answer, MCP",
            |it| Figure::Time(it.first_answer),
            Target::Ratio(10.0),
        );
        add(
            "Query, MCP",
            |it| Figure::Time(it.query),
            Target::Ratio(7.0),
        );
        add(
            "Query, CLI",
            |it| Figure::Time(it.cli_query),
            Target::Ratio(7.0),
        );
        // The peer serves from a child process, so its own peak says nothing.
        let most = Target::AtMost(Figure::Bytes(40_000_000 * copies));
        table.add(
            &format!("Memory while serving, {files} docs"),
            Figure::Bytes(ours.memory),
            "",
            None,
            most,
        );
    }
    Ok(())
}

impl Tool {
    fn measure(&self, bench: &Bench, docs: &Path, set: &Set) -> Result<Figures> {
        let home = bench.scratch()?;
        let command = |arguments: &[&str]| -> Command {
            let mut command = isolated(&self.program, home.path());
            // The peer needs to find Node.
            command.envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
            command.current_dir(docs).args(arguments);
            command
        };
        let check = |answer: &str| {
            ensure!(
                answer.contains(PROBE.1) && answer.contains(".md"),
                "no hit in: {answer}"
            );
            Ok(())
        };
        let ask = |server: &mut Server, query: &str| {
            let (tool, arguments) = (self.call)(query);
            server.call(tool, arguments)
        };
        let index = time(&mut command(self.index), |_| Ok(()))?.wall;

        let mut first_answers = Vec::new();
        for _ in 0..bench.runs {
            let started = Instant::now();
            let mut server = Server::start(&mut command(&["mcp"]))?;
            check(&ask(&mut server, PROBE.0)?)?;
            first_answers.push(started.elapsed());
        }

        let mut server = Server::start(&mut command(&["mcp"]))?;
        let mut queries = Vec::new();
        for query in &set.queries {
            let started = Instant::now();
            ask(&mut server, &query.text)?;
            queries.push(started.elapsed());
        }

        time(&mut command(&["search", PROBE.0]), check)?;
        let by_cli = (set.queries.iter().take(CLI_QUERIES))
            .map(|query| Ok(time(&mut command(&["search", &query.text]), |_| Ok(()))?.wall));
        Ok(Figures {
            index,
            first_answer: median(first_answers),
            query: median(queries),
            cli_query: median(by_cli.collect::<Result<Vec<_>>>()?),
            memory: server.peak_memory()?,
        })
    }
}
