//! Deterministic caches, through the command line and MCP.

mod building;
mod classic;
mod damage;
mod frozen;
mod ranked;
mod tools;

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::mcp::Mcp;
use crate::support::{Finished, Sandbox};

const RANKINGS: [&str; 2] = ["classic", "ranked"];

/// Writes sources in `docs`, and builds them into `caches/<ranking>`.
fn built(sandbox: &Sandbox, ranking: &str, files: &[(&str, &str)]) -> PathBuf {
    for (name, content) in files {
        sandbox.write(Path::new("docs").join(name), content);
    }
    let cache = format!("caches/{ranking}");
    build(sandbox, &cache, &["--ranking", ranking, "--force"]).ok();
    sandbox.repo.join(cache)
}

fn build(sandbox: &Sandbox, cache: &str, more: &[&str]) -> Finished {
    sandbox.run(
        &[
            &["cache", "build", "--sources", "docs", "--cache", cache],
            more,
        ]
        .concat(),
    )
}

fn resolve(sandbox: &Sandbox, cache: &Path, query: &str, budget: &str) -> Finished {
    let arguments = ["cache", "resolve", "--query", query, "--budget", budget];
    Finished::of(sandbox.cb(&arguments).arg("--cache").arg(cache))
}

fn inspect(sandbox: &Sandbox, cache: &Path) -> Finished {
    Finished::of(sandbox.cb(&["cache", "inspect", "--cache"]).arg(cache))
}

/// Starts a server whose root is `caches`.
fn serve(sandbox: &Sandbox) -> Mcp {
    let mut server = sandbox.cb(&["mcp"]);
    server.env("CONTEXT_CACHE_ROOT", sandbox.repo.join("caches"));
    Mcp::connect(server, "test")
}

fn ids(answer: &Value) -> Vec<&str> {
    let documents = answer["documents"].as_array().unwrap();
    documents
        .iter()
        .map(|d| d["id"].as_str().unwrap())
        .collect()
}

fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(path).unwrap()
}
