//! What the hooks tell an agent, and that they never get in its way.

use std::fs;
use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::put;
use crate::support::claude::Claude;
use crate::support::mcp::Mcp;
use crate::support::{Finished, Sandbox, assert_has, assert_lacks};

const RULE: &str = "Never store prices as floats.";

fn feed(sandbox: &Sandbox, arguments: &[&str], input: impl AsRef<[u8]>) -> String {
    let input = fs::File::open(sandbox.write(sandbox.root.join("input"), input)).unwrap();
    let finished = Finished::of(
        sandbox
            .cb(&[&["hook"], arguments].concat())
            .current_dir(&sandbox.root)
            .stdin(input),
    );
    assert_eq!(finished.stderr, "");
    finished.ok()
}

/// Runs a hook from outside the project, and returns the text for the model.
fn hook(sandbox: &Sandbox, name: &str, agent: &str, mut input: Value) -> String {
    input["cwd"] = json!(sandbox.repo);
    let output = feed(sandbox, &[name, "--agent", agent], input.to_string());
    if output.is_empty() {
        return output;
    }
    let answer = serde_json::from_str::<Value>(&output).unwrap()["hookSpecificOutput"].take();
    assert_eq!(
        answer["hookEventName"],
        if name == "prompt" {
            "BeforeAgent"
        } else {
            "SessionStart"
        }
    );
    answer["additionalContext"].as_str().unwrap().into()
}

fn start(sandbox: &Sandbox, id: &str, source: &str) -> String {
    hook(
        sandbox,
        "start",
        "claude",
        json!({"session_id": id, "source": source}),
    )
}

fn end(sandbox: &Sandbox, id: &str) {
    assert_eq!(
        hook(sandbox, "end", "claude", json!({"session_id": id})),
        ""
    );
}

fn hours_ago(sandbox: &Sandbox, id: &str, hours: i64) -> Claude {
    let mut claude = Claude::new(sandbox, id);
    claude.time = Timestamp::now() - SignedDuration::from_hours(hours);
    claude
}

#[test]
fn the_start_names_unfinished_work_and_quotes_none_of_it() {
    let sandbox = Sandbox::new();
    hours_ago(&sandbox, "stale", 200)
        .user("Old work")
        .rate_limit();
    let mut elsewhere = Claude::in_folder(&sandbox, "elsewhere", &sandbox.new_repo("blog"));
    elsewhere.time = Timestamp::now();
    elsewhere.user("Other work").rate_limit();
    assert_eq!(start(&sandbox, "new", "startup"), "");
    hours_ago(&sandbox, "abandoned", 50)
        .user("Dropped work")
        .rate_limit();
    hours_ago(&sandbox, "finished", 40)
        .user("Small job")
        .say("Done.");
    assert_eq!(start(&sandbox, "new", "startup"), "");

    hours_ago(&sandbox, "limited", 3)
        .user("Add zebra discounts")
        .rate_limit();
    hours_ago(&sandbox, "question", 1)
        .user("What time is it?")
        .say("Late.");
    let notice = start(&sandbox, "new", "startup");
    assert_has(
        &notice,
        &[
            "Claude Code session `limited` stopped at a rate limit (2h ago)",
            "`brief`",
        ],
    );
    assert_lacks(&notice, &["zebra", "abandoned", "elsewhere", "question"]);
    assert_eq!(notice.lines().count(), 3);
    assert_eq!(start(&sandbox, "limited", "resume"), "");
}

#[test]
fn the_start_names_a_written_handoff() {
    let sandbox = Sandbox::new();
    let handoff =
        json!({"agent": "codex", "summary": "Zebra codes parse.", "next_steps": ["Apply them."]});
    Mcp::start(&sandbox, "notes").ok("write_shared_handoff", handoff);
    let notice = start(&sandbox, "new", "startup");
    assert_has(&notice, &["has a written handoff"]);
    assert_lacks(&notice, &["Zebra"]);
}

#[test]
fn the_start_names_drift_without_consuming_it_even_if_the_store_is_damaged() {
    let sandbox = Sandbox::new();
    let api = sandbox.new_repo("api");
    let contract = |version| {
        sandbox.write(
            api.join(".context/contracts/stock.md"),
            format!("## Version\n{version}\n"),
        )
    };
    contract("1.0");
    let server = Mcp::start(&sandbox, "repos");
    for (name, path) in [("@acme/api", &api), ("shop", &sandbox.repo)] {
        server.ok(
            "bridge_register",
            json!({"name": name, "path": path, "exposes": ["contracts"]}),
        );
    }
    server.ok("bridge_get_contract", json!({"domain": "stock"}));
    assert_eq!(start(&sandbox, "new", "startup"), "");
    contract("2.0");
    assert_has(
        &start(&sandbox, "new", "startup"),
        &[
            "1 contract has changed",
            "from @acme/api",
            "current is v2.0",
        ],
    );
    put(&sandbox, "data/cb.db", [7; 5000]);
    assert_has(
        &hook(&sandbox, "start", "gemini", json!({})),
        &["from \\@acme/api"],
    );
}

#[cfg(unix)]
#[test]
fn the_start_is_silent_after_cb_continue_but_not_after_cb_run() {
    let sandbox = Sandbox::new();
    hours_ago(&sandbox, "earlier", 2)
        .user("Fix the cart")
        .rate_limit();
    hours_ago(&sandbox, "limited", 1)
        .user("Add discounts")
        .rate_limit();
    let heard = sandbox.root.join("heard");
    let body = format!(
        "case $* in *--help*) echo run --prompt; exit;; esac\n\
         echo '{{\"session_id\": \"new\"}}' | '{}' hook start --agent opencode > '{}'",
        super::CB,
        heard.display()
    );
    sandbox.script("opencode", &body);
    sandbox.ok(&["continue", "--to", "opencode", "--headless"]);
    assert_eq!(fs::read_to_string(&heard).unwrap(), "");
    sandbox.ok(&["run", "opencode", "--headless"]);
    assert_has(&fs::read_to_string(&heard).unwrap(), &["`earlier`"]);
}

#[test]
fn after_compaction_the_users_words_from_every_agent_come_back_masked() {
    let sandbox = Sandbox::new();
    let token = format!("gh{}_{}", 'p', "aB3dE6gH9".repeat(4));
    let mut first = Claude::new(&sandbox, "first");
    first
        .user(&format!("{RULE} Push with {token}"))
        .say("My reply.")
        .user("ok thanks")
        .say("Sure.");
    Claude::new(&sandbox, "other").user("Never use tabs.");
    let mut second = Claude::new(&sandbox, "second");
    second
        .at("2026-03-02T09:00:00Z")
        .user(&sandbox.handoff(&["--session", "first"]));
    second.user("No, round down instead.");

    let words = start(&sandbox, "second", "compact");
    assert_has(&words, &[RULE, "No, round down instead."]);
    assert_lacks(
        &words,
        &[&token, "My reply", "ok thanks", "tabs", "[cb handoff"],
    );
    assert_eq!(start(&sandbox, "second", "load"), "");
}

#[test]
fn a_plain_yes_comes_back_with_its_question() {
    let sandbox = Sandbox::new();
    Claude::new(&sandbox, "s1")
        .user(RULE)
        .call("q", "AskUserQuestion", json!({}))
        .result(
            "q",
            "",
            false,
            json!({"answers": {"Keep the old table?": "Yes"}}),
        );
    assert_has(
        &start(&sandbox, "s1", "compact"),
        &["Yes\n  (This answers “Keep the old table?”)"],
    );
}

#[test]
fn rules_outlast_plain_requests_within_the_size_limit() {
    for filler in [
        "Have a look at the international documentation page",
        "请看一下这个页面的内容和排版",
    ] {
        let sandbox = Sandbox::new();
        let mut claude = Claude::new(&sandbox, "long");
        for number in 0..150 {
            claude.user(&if number == 20 {
                RULE.into()
            } else {
                format!("{} {number}", filler.repeat(3))
            });
        }
        let words = start(&sandbox, "long", "compact");
        assert!((6_000..10_000).contains(&words.len()), "{}", words.len());
        assert_has(&words, &[RULE, "Left out: ", "session `long`"]);
    }
}

#[test]
fn gemini_gets_the_words_once_at_the_prompt_after_a_compaction() {
    let sandbox = Sandbox::new();
    put(
        &sandbox,
        ".gemini/tmp/shop/.project_root",
        sandbox.repo.to_str().unwrap(),
    );
    let path = put(
        &sandbox,
        ".gemini/tmp/shop/chats/session-2026-05-28T20-26-9e000000.jsonl",
        "{\"sessionId\":\"9e000000-1\"}\n",
    );
    let add = |id: &str, kind: &str, text: &str| {
        let message = json!({"id": id, "timestamp": "2026-05-28T20:26:40Z", "type": kind, "content": [{"text": text}]});
        sandbox.append(&path, format!("{message}\n"));
    };
    let prompt = || {
        hook(
            &sandbox,
            "prompt",
            "gemini",
            json!({"session_id": "9e000000-1", "transcript_path": path}),
        )
    };
    add("1", "user", RULE);
    assert_eq!(prompt(), "");
    add("2", "user", "<state_snapshot>Prices.</state_snapshot>");
    add("3", "gemini", "Got it. Thanks for the additional context!");
    let words = prompt();
    assert_has(&words, &[RULE]);
    add(
        "4",
        "user",
        &format!("<hook_context>{words}</hook_context>"),
    );
    assert_eq!(prompt(), "");
}

#[test]
fn the_end_saves_the_session_and_makes_one_checkpoint() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(&sandbox, "saved");
    claude.user(RULE).say("Noted.");
    end(&sandbox, "saved");
    end(&sandbox, "saved");
    fs::remove_file(&claude.path).unwrap();
    assert_has(&sandbox.handoff(&[]), &[RULE]);
    assert_eq!(
        sandbox.json(&["show", "saved"])["checkpoints"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn a_locked_store_delays_no_agent_and_the_session_is_saved_later() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["sessions"]);
    Claude::new(&sandbox, "saved").user(RULE).say("Noted.");
    let store = rusqlite::Connection::open(sandbox.data_dir().join("cb.db")).unwrap();
    store.execute_batch("BEGIN IMMEDIATE").unwrap();
    end(&sandbox, "saved");
    store.execute_batch("COMMIT").unwrap();
    let started = Instant::now();
    while store
        .query_row("SELECT 1 FROM manifests", [], |_| Ok(()))
        .is_err()
    {
        assert!(
            started.elapsed() < Duration::from_secs(20),
            "nothing finished the hook's work"
        );
        std::thread::sleep(Duration::from_millis(20));
    }
    assert_has(&sandbox.ok(&["timeline", "saved"]), &[RULE]);
}

#[test]
fn no_input_and_no_state_makes_a_hook_fail() {
    let sandbox = Sandbox::new();
    for input in [
        &b""[..],
        b"[1]",
        b"\xff\x00",
        br#"{"session_id": 4, "cwd": "/nowhere"}"#,
    ] {
        for arguments in [
            &["start"][..],
            &["end"],
            &["prompt"],
            &["subagent"],
            &["later"],
            &["end", "--agent", "x"],
        ] {
            assert_eq!(feed(&sandbox, arguments, input), "");
        }
    }
    hours_ago(&sandbox, "limited", 1).user(RULE).rate_limit();
    assert_ne!(start(&sandbox, "new", "startup"), "");
    let store = sandbox.data_dir().join("cb.db");
    let faults: [&dyn Fn(); 4] = [
        &|| {
            rusqlite::Connection::open(&store)
                .unwrap()
                .pragma_update(None, "user_version", 99)
                .unwrap()
        },
        &|| fs::write(&store, [7; 5000]).unwrap(),
        &|| {
            fs::remove_dir_all(sandbox.data_dir())
                .and_then(|()| fs::write(sandbox.data_dir(), ""))
                .unwrap()
        },
        &|| sandbox.configure("not toml"),
    ];
    for fault in faults {
        fault();
        assert_eq!(
            start(&sandbox, "new", "startup") + &start(&sandbox, "limited", "compact"),
            ""
        );
        end(&sandbox, "limited");
    }
}
