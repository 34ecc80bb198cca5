//! Every command and tool, in one home whose sessions, docs, notes and repos all follow `--scale`.
//!
//! It has no peer and no target. Two scales show whether anything grows faster than its job.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::history::History;
use super::mcp::Server;
use super::table::{Figure, Table, Target};
use super::timer::{median, repeat, time};
use super::{Bench, caches, notes, repos};
use crate::workspace::{isolated, output_of};

/// Run once each, in this order, since a second run would have nothing to do. `ID` is the largest session.
const FIRST: &[&str] = &[
    "repo init --name service-0 --exposes contracts,api",
    "sessions --all",
    "continue --session ID --preview",
    "index",
    "cache build --sources docs --cache ../caches/docs",
    "checkpoint --session ID",
    "integrate claude",
    "trust",
];
const REPEATED: &[&str] = &[
    "sessions --all",
    "demo",
    "brief refund",
    "show ID",
    "show ID --events 100..120",
    "timeline ID",
    "checkpoint --session ID",
    "diff ID",
    "export ID --redacted",
    "export ID --format json",
    "export ID --format html",
    "import claude --session ID",
    "continue --session ID --preview",
    "continue --session ID --to claude --headless",
    "run claude --headless",
    "index",
    "search --all partial refund test",
    "note add More --session topic",
    "note handoff Over --session topic",
    "note list --all",
    "note pick --select id:topic",
    "repo register --name service-0",
    "repo list",
    "repo changes --since 2020-01-01",
    "repo check",
    "repo graph",
    "cache resolve --cache ../caches/docs --query WORDS --budget 4000",
    "cache inspect --cache ../caches/docs",
    "cache list --root ../caches",
    "cache check --sources docs --cache ../caches/docs",
    "mcp --self-test",
    "config show",
    "config set search.throttle off",
    "completions bash",
    "doctor",
];
const LAST: &[&str] = &[
    "import --file ../export.json --data-dir ../elsewhere",
    "forget ID --yes",
];
/// It would time the network.
const UNTIMED_TOOL: &str = "fetch_and_index";
const FAKE_AGENT: &str =
    "#!/bin/sh\ncase \"$*\" in *--help) echo --print --session-id --resume ;; *) wc -c ;; esac\n";

fn tool_calls(project: &Path, session: &str, words: &str) -> Value {
    let print = "seq 100000";
    json!({
        "search": {"queries": ["partial refund test"]},
        "brief": {"task": "refund"},
        "history_list": {},
        "history_handoff": {"session": session},
        "history_read": {"session": session, "from": 100, "to": 120},
        "read_shared_context": {},
        "get_latest_handoff": {},
        "list_sessions": {},
        "choose_session": {"session_id": "topic"},
        "resume_session": {"session_id": "topic"},
        "append_shared_note": {"agent": "bench", "text": "More"},
        "write_shared_handoff": {"agent": "bench", "summary": "Over"},
        "bridge_register": {"name": "service-0", "path": project, "exposes": ["contracts", "api"]},
        "bridge_manifest_update": {"patch": {"stack": "Rust"}},
        "bridge_manifest": {},
        "bridge_discover": {},
        "bridge_update": {"domain": "api", "component": "routes", "content": "None"},
        "bridge_update_contract": {"domain": "stock", "content": "## Version\n2\n"},
        "bridge_list": {},
        "bridge_list_contracts": {},
        "bridge_get": {"domain": "api", "component": "routes"},
        "bridge_get_from": {"repo": "service-0", "domain": "api", "component": "routes"},
        "bridge_get_contract": {"domain": "api-1-0"},
        "bridge_changes": {},
        "bridge_sync_skills": {},
        "context_list_caches": {},
        "context_inspect_cache": {"cache": "docs"},
        "context_resolve": {"cache": "docs", "query": words, "budget": 4_000},
        "execute": {"language": "shell", "code": print},
        "execute_file": {"language": "shell", "code": print, "path": "README.md"},
        "batch_execute": {"commands": [{"label": "Numbers", "command": print}], "queries": ["777"]},
        "index": {"path": "README.md"},
        "index_folder": {"path": "docs/guide-0"},
    })
}

pub fn run(bench: &Bench, table: &mut Table) -> Result<()> {
    let history = History::generate(bench)?;
    let home = history.whole_home(bench)?;
    let (home, session) = (home.path(), &history.large()[0].id);
    furnish(bench, home)?;
    let project = home.join("service-0");
    let words = caches::sentence(&mut fastrand::Rng::with_seed(bench.seed));
    let cb = |line: &str| -> Command {
        let mut command = isolated(&bench.cb, home);
        command.args(line.split(' ').map(|word| match word {
            "ID" => session,
            "WORDS" => &words,
            word => word,
        }));
        let path = format!("{}:/usr/bin:/bin", home.join("bin").display());
        command.env("CONTEXT_CACHE_ROOT", home.join("caches"));
        command.env("PATH", path).current_dir(&project);
        command
    };
    let time_line = |table: &mut Table, line: &str, runs: u64| -> Result<()> {
        let sample = repeat(runs, |_| time(&mut cb(line), |_| Ok(())))?;
        let once = if runs == 1 { ", once" } else { "" };
        let work = format!("`{line}`{once}, in {}", Figure::Bytes(sample.memory));
        table.add(&work, Figure::Time(sample.wall), "", None, Target::Unset);
        Ok(())
    };
    (FIRST.iter()).try_for_each(|line| time_line(table, line, 1))?;
    (REPEATED.iter()).try_for_each(|line| time_line(table, line, bench.runs))?;
    let calls = tool_calls(&project, session, &words);
    time_tools(
        bench,
        table,
        Server::start(&mut cb("mcp --tools all"))?,
        &calls,
    )?;
    let export = output_of(&mut cb("export ID --format json"))?;
    fs::write(home.join("export.json"), export)?;
    (LAST.iter()).try_for_each(|line| time_line(table, line, 1))
}

fn time_tools(bench: &Bench, table: &mut Table, mut server: Server, calls: &Value) -> Result<()> {
    let listed = server.request("tools/list", json!({}))?;
    for tool in listed["tools"].as_array().context("no tools")? {
        let name = tool["name"].as_str().unwrap_or_default();
        ensure!(
            name == UNTIMED_TOOL || calls[name].is_object(),
            "`{name}` is not timed"
        );
    }
    for (name, arguments) in calls.as_object().into_iter().flatten() {
        let times = (0..bench.runs).map(|_| {
            let started = Instant::now();
            (server.call(name, arguments.clone())).map(|_| started.elapsed())
        });
        let time = Figure::Time(median(times.collect::<Result<Vec<_>>>()?));
        table.add(&format!("Tool `{name}`"), time, "", None, Target::Unset);
    }
    Ok(())
}

/// Adds notes, repos, and docs in the first repo, which has a commit and a change after it.
fn furnish(bench: &Bench, home: &Path) -> Result<()> {
    let scaled = |usual: usize| (usual * bench.scale as usize).div_ceil(100);
    notes::generate(bench, home, scaled(notes::SESSIONS), scaled(notes::ENTRIES))?;
    repos::generate(home, scaled(repos::REPOS), 1)?;
    let project = home.join("service-0");
    let sources = caches::sources(bench)?;
    output_of(isolated("cp", &project).arg("-r").arg(sources).arg("docs"))?;
    fs::write(project.join("README.md"), "# Shop\n")?;
    let commit = "-c user.name=bench -c user.email=bench@example.com -c gc.auto=0 commit -qm start";
    for line in ["init -q -b main", "add .", commit] {
        output_of(isolated("git", &project).args(line.split(' ')))?;
    }
    fs::write(project.join("README.md"), "# Shop\n\nIt sells things.\n")?;
    let settings = home.join(".config/context-bridge");
    fs::create_dir_all(&settings)?;
    fs::write(settings.join("config.toml"), "[mcp]\nall_projects = true\n")?;
    let agent = home.join("bin/claude");
    fs::create_dir(home.join("bin"))?;
    fs::write(&agent, FAKE_AGENT)?;
    Ok(fs::set_permissions(
        agent,
        fs::Permissions::from_mode(0o755),
    )?)
}
