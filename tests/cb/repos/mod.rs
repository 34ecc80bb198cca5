//! Context and contracts across repositories, through the MCP server and `cb repo`.

mod commands;
mod concurrency;
mod drift;
mod elsewhere;
mod lookup;
mod onboarding;
mod safety;
mod sharing;
mod watches;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::mcp::Mcp;
use crate::support::{Finished, Sandbox};

/// Repos side by side in one sandbox, sharing its default ecosystem.
struct World {
    sandbox: Sandbox,
}

impl World {
    fn new() -> Self {
        Self {
            sandbox: Sandbox::new(),
        }
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.sandbox.root.join(relative)
    }

    fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> PathBuf {
        self.sandbox.write(self.path(relative), content)
    }

    fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    fn cb(&self, folder: &str, arguments: &[&str]) -> Command {
        fs::create_dir_all(self.path(folder)).unwrap();
        let mut command = self.sandbox.cb(arguments);
        command.current_dir(self.path(folder));
        command
    }

    fn run(&self, folder: &str, arguments: &[&str]) -> Finished {
        Finished::of(&mut self.cb(folder, arguments))
    }

    fn serve(&self, folder: &str) -> Mcp {
        self.serve_with(folder, &[])
    }

    fn serve_with(&self, folder: &str, variables: &[(&str, PathBuf)]) -> Mcp {
        let mut command = self.cb(folder, &["mcp", "--tools", "repos"]);
        command.envs(variables.iter().cloned());
        Mcp::connect(command, "test")
    }

    /// Starts a server in the folder `name`, and registers it under that name.
    fn join(&self, name: &str) -> Mcp {
        let server = self.serve(name);
        self.register(&server, name);
        server
    }

    fn register(&self, server: &Mcp, name: &str) -> String {
        let entry = json!({"name": name, "path": self.path(name), "exposes": ["contracts"]});
        server.ok("bridge_register", entry)
    }

    /// Returns `api`, which provides `stock` at 1.0, and `web`, which has read it and checked.
    fn provider_and_consumer(&self) -> (Mcp, Mcp) {
        let (api, web) = (self.join("api"), self.join("web"));
        publish(&api, "stock", "1.0");
        fetch(&web, "stock");
        changes(&web);
        (api, web)
    }

    fn entry(&self, name: &str) -> Value {
        serde_json::from_str::<Value>(&self.read(REGISTRY)).unwrap()["repos"][name].take()
    }

    fn log(&self) -> Vec<Value> {
        let parse = |line: &str| serde_json::from_str(line).unwrap();
        let log = self.read(LOG);
        log.lines()
            .filter(|line| !line.is_empty())
            .map(parse)
            .collect()
    }
}

const REGISTRY: &str = "home/.context-bridge/ecosystem.json";
const LOG: &str = "home/.context-bridge/changelog.jsonl";
const STOCK: &str = "api/.context/contracts/stock.md";

fn contract(version: &str) -> String {
    format!(
        "# Contract\n\n## Version\n{version}\n\n## Interface\nGET /items gives count\n\n\
         ## Changelog\n- release {version}\n"
    )
}

fn publish(server: &Mcp, domain: &str, version: &str) -> String {
    server.ok(
        "bridge_update_contract",
        json!({"domain": domain, "content": contract(version)}),
    )
}

fn fetch(server: &Mcp, domain: &str) -> Vec<String> {
    let answer = server.call("bridge_get_contract", json!({"domain": domain}));
    assert!(!answer.is_error, "{}", answer.text());
    answer.blocks
}

fn note(server: &Mcp, domain: &str, component: &str, content: &str) -> String {
    server.ok(
        "bridge_update",
        json!({"domain": domain, "component": component, "content": content}),
    )
}

fn patch(server: &Mcp, patch: Value) -> String {
    server.ok("bridge_manifest_update", json!({"patch": patch}))
}

/// Checks for changes, and replaces every date with `DATE`.
fn changes(server: &Mcp) -> String {
    let date = regex::Regex::new("[0-9]{4}-[0-9]{2}-[0-9]{2}").unwrap();
    date.replace_all(&server.ok("bridge_changes", json!({})), "DATE")
        .into_owned()
}

const QUIET: &str = "No changes or version drift since DATE.";
