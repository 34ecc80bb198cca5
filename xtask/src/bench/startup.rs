//! What every agent session pays for: starting the MCP server, and each call's way through it.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::json;

use super::Bench;
use super::mcp::Server;
use super::table::{Figure, Table, Target};
use super::timer::median;
use crate::workspace::isolated;

pub const BASELINE: &str = "a minimal Node server";

/// The least that a server in Node can do: it loads no SDK, and has one tool.
const NODE_SERVER: &str = r#"
const results = {
  initialize: {protocolVersion: "2024-11-05", capabilities: {tools: {}}, serverInfo: {name: "minimal", version: "1"}},
  "tools/list": {tools: [{name: "nothing", inputSchema: {type: "object"}}]},
};
require("readline").createInterface({input: process.stdin}).on("line", line => {
  const {id, method} = JSON.parse(line);
  if (id !== undefined) console.log(JSON.stringify({jsonrpc: "2.0", id, result: results[method]}));
});
"#;

pub fn run(bench: &Bench, table: &mut Table) -> Result<()> {
    let home = bench.scratch()?;
    let mut cb = isolated(&bench.cb, home.path());
    cb.arg("mcp");
    let path = std::env::var_os("PATH").unwrap_or_default();
    let node = std::env::split_paths(&path)
        .map(|folder| folder.join("node"))
        .find(|node| node.is_file());
    let mut node = node.map(|node| isolated(node, home.path()));
    let theirs = node
        .as_mut()
        .map(|node| until_listed(bench, node.args(["-e", NODE_SERVER])));
    let theirs = theirs.transpose()?.map(Figure::Time);
    table.add(
        "`mcp`, from start to `tools/list`",
        Figure::Time(until_listed(bench, &mut cb)?),
        BASELINE,
        theirs,
        Target::Ratio(5.0),
    );

    let mut server = Server::start(&mut cb)?;
    let listed = server.request("tools/list", json!({}))?;
    let tokens = tiktoken_rs::o200k_base()?
        .encode_ordinary(&listed.to_string())
        .len();
    let tools = listed["tools"].as_array().map_or(0, Vec::len);
    let in_tokens = |tokens: usize| Figure::Number(tokens as f64, " tokens");
    let work = format!("`tools/list`, the default {tools} tools");
    table.add(
        &work,
        in_tokens(tokens),
        "",
        None,
        Target::AtMost(in_tokens(4_000)),
    );

    let calls = (0..1_000).map(|_| {
        let started = Instant::now();
        server
            .call("list_sessions", json!({}))
            .map(|_| started.elapsed())
    });
    let call = Figure::Time(median(calls.collect::<Result<Vec<_>>>()?));
    let most = Target::AtMost(Figure::Time(Duration::from_micros(100)));
    table.add("A tool call with nothing to do", call, "", None, most);
    super::hooks::run(bench, table, theirs)
}

fn until_listed(bench: &Bench, command: &mut Command) -> Result<Duration> {
    let times = (0..4 * bench.runs).map(|_| {
        let started = Instant::now();
        let mut server = Server::start(command)?;
        let listed = server.request("tools/list", json!({}))?;
        ensure!(listed["tools"][0]["name"].is_string(), "no tools: {listed}");
        Ok(started.elapsed())
    });
    Ok(median(times.collect::<Result<Vec<_>>>()?))
}
