//! One visit to every command, hook, tool, prompt and resource.
//!
//! The lists come from clap and from the server, so a new one fails the tour until it has a visit.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use clap::CommandFactory;
use context_bridge::agents::integration::Hook;
use context_bridge::cli::Cli;
use serde_json::{Value, json};

use crate::support::mcp::RawMcp;
use crate::support::{Finished, Sandbox};

/// They expect a Claude Code session `s1` about totals, a notes session `topic`, `docs/`,
/// `output.txt`, and a context folder with `api/routes.md` and the contract `stock`.
const SETTING_UP: [&str; 3] = [
    "repo init --name shop --exposes contracts,api",
    "cache build --sources docs --cache ../caches/docs --force",
    "checkpoint --session s1 --note Halfway",
];
const COMMANDS: [&str; 40] = [
    "",
    "sessions --all",
    "demo",
    "brief totals",
    "show s1",
    "show s1 --events 1..",
    "timeline s1",
    "diff s1",
    "export s1 --redacted",
    "export s1 --format html",
    "import claude",
    "import claude --session s1",
    "continue --session s1 --preview",
    "continue --session topic --preview",
    "continue --session s1 --to claude --headless",
    "run claude --headless",
    "index",
    "index docs",
    "search totals --limit 100",
    "note add More --session topic",
    "note handoff Over --session topic",
    "note list --all",
    "note pick --select id:topic",
    "repo register --name shop",
    "repo list",
    "repo changes --since 2020-01-01",
    "repo check",
    "repo graph",
    "cache resolve --cache ../caches/docs --query totals --budget 1000",
    "cache inspect --cache ../caches/docs",
    "cache list --root ../caches",
    "cache check --sources docs --cache ../caches/docs",
    "mcp --self-test",
    "config show",
    "config path",
    "config set search.throttle off",
    "completions bash",
    "integrate claude --dry-run",
    "integrate claude",
    "doctor",
];
/// These would change what the others see.
const LAST: [&str; 2] = ["trust", "forget --older-than 1d --yes"];

fn tool_calls(sandbox: &Sandbox, url: &str) -> Value {
    let print = "cat output.txt";
    json!({
        "brief": {"task": "totals"},
        "index": {"path": "output.txt"},
        "index_folder": {"path": "docs"},
        "execute": {"language": "shell", "code": print},
        "execute_file": {"language": "shell", "code": "echo \"$FILE_CONTENT\"", "path": "output.txt"},
        "batch_execute": {"commands": [{"label": "Output", "command": print}], "queries": ["totals"]},
        "fetch_and_index": {"url": url},
        "search": {"queries": ["totals"], "limit": 50},
        "history_list": {},
        "history_handoff": {"session": "s1"},
        "history_read": {"session": "s1", "from": 1, "to": 50},
        "read_shared_context": {},
        "get_latest_handoff": {},
        "list_sessions": {},
        "choose_session": {"session_id": "topic"},
        "resume_session": {"session_id": "topic"},
        "append_shared_note": {"agent": "test", "text": "More"},
        "write_shared_handoff": {"agent": "test", "summary": "Over"},
        "bridge_register": {"name": "shop", "path": sandbox.repo, "exposes": ["contracts", "api"]},
        "bridge_manifest": {},
        "bridge_manifest_update": {"patch": {"stack": "Rust"}},
        "bridge_discover": {"name": "shop"},
        "bridge_list": {},
        "bridge_list_contracts": {},
        "bridge_get": {"domain": "api", "component": "routes"},
        "bridge_get_from": {"repo": "shop", "domain": "api", "component": "routes"},
        "bridge_get_contract": {"domain": "stock"},
        "bridge_update": {"domain": "api", "component": "routes", "content": "None"},
        "bridge_update_contract": {"domain": "stock", "content": "## Version\n2\n"},
        "bridge_changes": {"since": "2020-01-01"},
        "bridge_sync_skills": {},
        "context_list_caches": {},
        "context_inspect_cache": {"cache": "docs"},
        "context_resolve": {"cache": "docs", "query": "totals", "budget": 1000},
    })
}

pub struct Visit {
    /// The command line, or the name of the tool, prompt or resource.
    pub name: String,
    /// All that it wrote, to any stream.
    pub output: String,
    pub has_failed: bool,
}

impl Visit {
    fn of(name: &str, finished: Finished) -> Self {
        Self {
            name: name.into(),
            has_failed: finished.stderr.contains("hint: ") || finished.code > 1,
            output: finished.stdout + &finished.stderr,
        }
    }
}

/// Visits everything. `page` is the text of the web page that is fetched.
pub fn take(sandbox: &Sandbox, page: &str) -> Vec<Visit> {
    let lines = [&SETTING_UP[..], &COMMANDS, &LAST, &["hook"]].concat();
    for name in leaves(&Cli::command()) {
        let is_visited = |line: &&str| format!("{line} ").starts_with(&name);
        assert!(lines.iter().any(is_visited), "the tour lacks `cb {name}`");
    }
    sandbox.configure("fetch.allow_private_addresses = true");
    sandbox.script(
        "claude",
        r#"case "$*" in *--help) echo --print --session-id --resume ;; *) echo "$@"; cat ;; esac"#,
    );
    let commands = |lines: &[&str]| {
        let mut visits = Vec::new();
        for line in lines {
            for flag in ["--verbose", "--json"] {
                let words: Vec<_> = line.split_whitespace().chain([flag]).collect();
                visits.push(Visit::of(line, sandbox.run(&words)));
            }
        }
        visits
    };
    let mut visits = commands(&[&SETTING_UP[..], &COMMANDS].concat());
    visits.extend(Hook::ALL.map(|hook| call_hook(sandbox, hook.name())));
    visits.extend(call_server(sandbox, &serve(page)));
    visits.extend(commands(&LAST));
    visits
}

/// Lists the commands that have no subcommands, each followed by a space.
fn leaves(command: &clap::Command) -> Vec<String> {
    if !command.has_subcommands() {
        return vec![String::new()];
    }
    let below = |inner: &clap::Command| {
        let name = inner.get_name().to_owned();
        (leaves(inner).into_iter()).map(move |rest| format!("{name} {rest}"))
    };
    command.get_subcommands().flat_map(below).collect()
}

fn call_hook(sandbox: &Sandbox, name: &str) -> Visit {
    let event = json!({
        "session_id": "s1", "cwd": sandbox.repo, "source": "compact",
        "tool_name": "Agent", "tool_input": {"prompt": "Count"},
    });
    let input = File::open(sandbox.write("../event.json", event.to_string())).unwrap();
    let finished = Finished::of(sandbox.cb(&["hook", name, "--verbose"]).stdin(input));
    Visit::of(&format!("hook {name}"), finished)
}

fn call_server(sandbox: &Sandbox, url: &str) -> Vec<Visit> {
    let mut command = sandbox.cb(&["mcp", "--tools", "all"]);
    command.env("CONTEXT_CACHE_ROOT", sandbox.root.join("caches"));
    let (mut server, mut visits) = (RawMcp::start(command), Vec::new());
    let mut ask = |name: &str, method: &str, params: Value| {
        let mut answer = server.request(method, params);
        visits.push(Visit {
            name: name.into(),
            output: answer.to_string(),
            has_failed: answer["error"].is_object() || answer["result"]["isError"] == true,
        });
        answer["result"].take()
    };
    let mut list = |kind: &str, key: &str| {
        let method = format!("{kind}/list");
        super::column(&ask(&method, &method, json!({}))[kind], key)
    };
    let (tools, prompts) = (list("tools", "name"), list("prompts", "name"));
    let resources = list("resources", "uri");

    let calls = tool_calls(sandbox, url);
    for name in tools {
        assert!(calls[&name].is_object(), "the tour lacks the tool `{name}`");
    }
    for uri in resources {
        ask(&uri, "resources/read", json!({"uri": uri}));
    }
    for (name, arguments) in calls.as_object().unwrap() {
        ask(
            name,
            "tools/call",
            json!({"name": name, "arguments": arguments}),
        );
    }
    for name in prompts {
        let params = json!({"name": name, "arguments": {"session_id": "topic"}});
        ask(&name, "prompts/get", params);
    }
    visits.push(Visit::of("the server's log", server.finish()));
    visits
}

/// Serves a page once, and returns its address.
fn serve(page: &str) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    let answer =
        format!("HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\n{page}");
    std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        let mut head = BufReader::new(&stream).lines().map_while(Result::ok);
        head.find(String::is_empty);
        stream.write_all(answer.as_bytes()).unwrap();
    });
    url
}
