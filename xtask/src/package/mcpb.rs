//! The MCPB bundle, which desktop clients install with a click. One serves one system and CPU.

use std::env::consts::{EXE_SUFFIX, OS};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::as_new_user;
use super::release::{Entry, Package, Release};
use crate::workspace::{Binary, output_of, root};

/// npm installs a program on Windows as a batch file.
const MCPB: &str = if cfg!(windows) { "mcpb.cmd" } else { "mcpb" };

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    binary: Binary,
    /// The `mcpb` program, from npm's @anthropic-ai/mcpb
    #[arg(long, value_name = "PATH", default_value = MCPB)]
    mcpb: PathBuf,
}

pub fn run(args: &Args) -> Result<()> {
    let home = tempfile::tempdir()?;
    let home = home.path();
    let mcpb = || as_new_user(&args.mcpb, home);
    output_of(mcpb().arg("--version"))
        .context("mcpb checks the bundle; get it with `npm install --global @anthropic-ai/mcpb`")?;

    let (cb, release) = (args.binary.locate()?, Release::of_this_checkout()?);
    let entry_point = format!("server/cb{EXE_SUFFIX}");
    let tools = tools(as_new_user(&cb, home).arg("mcp"))?;
    let manifest = manifest(&release.package, &entry_point, tools)?;
    let entries = vec![
        Entry::text("manifest.json", format!("{manifest:#}\n")),
        Entry::program(&entry_point, &cb)?,
    ];
    release.ship("mcpb", "", entries, |bundle| {
        let unpacked = home.join("unpacked bundle");
        output_of(mcpb().arg("unpack").arg(bundle).arg(&unpacked))?;
        output_of(mcpb().arg("validate").arg(unpacked.join("manifest.json")))?;
        check_server(&unpacked, home)
    })
}

/// Completes the template with what the package, the system and the server say of themselves.
fn manifest(package: &Package, entry_point: &str, tools: Value) -> Result<Value> {
    let mut manifest = read_json(&root().join("packaging/mcpb/manifest.json"))?;
    let platform = match OS {
        "macos" => "darwin",
        "windows" => "win32",
        other => other,
    };
    manifest["version"] = json!(package.version);
    manifest["description"] = json!(package.description);
    manifest["license"] = json!(package.license);
    manifest["compatibility"] = json!({"platforms": [platform]});
    manifest["server"]["entry_point"] = json!(entry_point);
    manifest["server"]["mcp_config"]["command"] = json!(format!("${{__dirname}}/{entry_point}"));
    manifest["tools"] = tools;
    Ok(manifest)
}

/// Starts the server as the manifest says, away from the project, and sees both folders used.
fn check_server(unpacked: &Path, home: &Path) -> Result<()> {
    let manifest = read_json(&unpacked.join("manifest.json"))?;
    let (project, ecosystem) = (home.join("my café"), home.join("my ecosystem"));
    fs::create_dir(&project)?;
    let expand = |value: &Value| {
        let text = value.as_str().unwrap_or_default();
        text.replace("${__dirname}", &unpacked.to_string_lossy())
            .replace("${user_config.project}", &project.to_string_lossy())
            .replace(
                "${user_config.ecosystem_root}",
                &ecosystem.to_string_lossy(),
            )
    };
    let config = &manifest["server"]["mcp_config"];
    let mut server = as_new_user(expand(&config["command"]), home);
    server.args(config["args"].as_array().into_iter().flatten().map(expand));
    for (name, value) in config["env"].as_object().into_iter().flatten() {
        server.env(name, expand(value));
    }

    ensure!(
        tools(&mut server)? == manifest["tools"],
        "the bundle's server does not offer the tools that its manifest lists"
    );
    let contract = json!({"domain": "stock", "content": "## Version\n1\n"});
    let call = json!({"name": "bridge_update_contract", "arguments": contract});
    let answer = ask(&mut server, "tools/call", call)?;
    for file in [
        project.join(".context/contracts/stock.md"),
        ecosystem.join("changelog.jsonl"),
    ] {
        ensure!(file.is_file(), "no {} after {answer}", file.display());
    }
    Ok(())
}

/// Returns a server's tools as a manifest lists them.
fn tools(server: &mut Command) -> Result<Value> {
    let listed = ask(server, "tools/list", json!({}))?;
    let tools = listed["tools"].as_array().filter(|tools| !tools.is_empty());
    let tools = tools.with_context(|| format!("the server lists no tools: {listed}"))?;
    let entry = |tool: &Value| json!({"name": tool["name"], "description": tool["description"]});
    Ok(tools.iter().map(entry).collect())
}

/// Runs a server for one request. It must write nothing but JSON, and exit when its input ends.
fn ask(server: &mut Command, method: &str, params: Value) -> Result<Value> {
    let client = json!({"name": "xtask", "version": "1"});
    let opening =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    let messages = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": opening}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": method, "params": params}),
    ];
    let input = tempfile::NamedTempFile::new()?;
    fs::write(&input, messages.map(|it| format!("{it}\n")).concat())?;
    let output = output_of(server.stdin(File::open(&input)?))?;
    let replies = output.lines().map(serde_json::from_str);
    let replies: Vec<Value> = replies.collect::<Result<_, _>>()?;
    let reply = replies.iter().find(|reply| reply["id"] == 2);
    let result = reply.and_then(|reply| reply.get("result")).cloned();
    result.with_context(|| format!("{method} got no result:\n{output}"))
}

fn read_json(file: &Path) -> Result<Value> {
    Ok(serde_json::from_str(&fs::read_to_string(file)?)?)
}
