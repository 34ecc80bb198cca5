//! Embeds cb in another program, with no MCP library.
//!
//! ```sh
//! cargo run --example host -- <cb> <the host's data folder> <repository>...
//! ```
//!
//! Each repository is opened in turn, as an editor switches workspaces, and joins an ecosystem
//! that belongs to the host alone.

use std::error::Error;
use std::io::{self, BufRead, BufReader, Lines, Write};
use std::path::{self, Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let arguments = std::env::args_os().skip(1).map(path::absolute);
    let paths: Vec<PathBuf> = arguments.collect::<io::Result<_>>()?;
    let [cb, data, repositories @ ..] = &paths[..] else {
        return Err("usage: host <cb> <data folder> <repository>...".into());
    };
    for repository in repositories {
        println!("{}", visit(Command::new(cb), data, repository)?);
    }
    Ok(())
}

/// Registers a repository, and returns the list of all that the host knows.
pub fn visit(cb: Command, data: &Path, repository: &Path) -> Result<String> {
    let name = repository.file_name().ok_or("the folder has no name")?;
    let entry = json!({"name": name.to_str(), "path": repository, "exposes": ["contracts"]});
    let mut server = Server::start(cb, data, repository)?;
    server.call("bridge_register", entry)?;
    server.call("bridge_discover", json!({}))
}

struct Server {
    process: Child,
    replies: Lines<BufReader<ChildStdout>>,
    last_id: u64,
}

impl Server {
    fn start(mut cb: Command, data: &Path, repository: &Path) -> Result<Self> {
        let mut process = cb
            .arg("mcp")
            .current_dir(repository)
            .env("ECOSYSTEM_ROOT", data.join("ecosystem"))
            .env("CB_DATA_DIR", data.join("store"))
            .env("MCP_SHARED_CONTEXT_FILE", data.join("notes.jsonl"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let output = process.stdout.take().ok_or("the output is not a pipe")?;
        let mut server = Self {
            process,
            replies: BufReader::new(output).lines(),
            last_id: 0,
        };
        let client = json!({"name": "example-host", "version": "1"});
        server.request(
            "initialize",
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}),
        )?;
        server.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        Ok(server)
    }

    /// Returns a tool's text. A tool that fails still answers, with the cause and `isError`.
    fn call(&mut self, tool: &str, arguments: Value) -> Result<String> {
        let result = self.request("tools/call", json!({"name": tool, "arguments": arguments}))?;
        let blocks = result["content"].as_array().into_iter().flatten();
        let texts: Vec<_> = blocks.filter_map(|block| block["text"].as_str()).collect();
        if result["isError"] == true {
            return Err(texts.join("\n").into());
        }
        Ok(texts.join("\n"))
    }

    fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        self.last_id += 1;
        let id = self.last_id;
        self.send(&json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}))?;
        for line in &mut self.replies {
            let mut message: Value = serde_json::from_str(&line?)?;
            // Notifications, which have no id, can come between the answers.
            if message["id"] == id {
                return match message["error"]["message"].as_str() {
                    Some(error) => Err(error.into()),
                    None => Ok(message["result"].take()),
                };
            }
        }
        Err("cb has ended; its stderr says why".into())
    }

    fn send(&mut self, message: &Value) -> Result<()> {
        let input = self.process.stdin.as_mut().ok_or("the input is closed")?;
        Ok(writeln!(input, "{message}")?)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // `wait` closes the server's input first, and that is its signal to exit.
        let _ = self.process.wait();
    }
}
