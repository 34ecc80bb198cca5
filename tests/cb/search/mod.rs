//! `cb search`, `cb index`, `cb trust`, and the `search` toolset.

mod cases;
mod history;
mod pasted;
mod sources;
mod tools;

use serde_json::Value;

use crate::support::Sandbox;

fn hits(sandbox: &Sandbox, arguments: &[&str]) -> Vec<Value> {
    let hits = sandbox.json(&[&["search"], arguments].concat());
    hits.as_array().unwrap().clone()
}

/// Returns one field of every hit, best first.
fn found(sandbox: &Sandbox, arguments: &[&str], field: &str) -> Vec<String> {
    let text = |hit: &Value| match &hit[field] {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    hits(sandbox, arguments).iter().map(text).collect()
}

fn paths(sandbox: &Sandbox, query: &str) -> Vec<String> {
    found(sandbox, &["--", query], "path")
}

fn with_files(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (path, text) in files {
        sandbox.write(path, text);
    }
    sandbox
}

/// A token's shape, built here so that no scanner finds one in the repository.
fn token() -> String {
    ["gh", "p_", "Zq7vK2mXw9Lp4Rt8Yb3N", "c6Hd1Fg5Js0Ae2Uo"].concat()
}

fn is_in_index(sandbox: &Sandbox, term: &str) -> bool {
    let mut files = ignore::Walk::new(sandbox.data_dir().join("index")).flatten();
    let holds = |bytes: Vec<u8>| memchr::memmem::find(&bytes, term.as_bytes()).is_some();
    files.any(|file| std::fs::read(file.path()).is_ok_and(holds))
}
