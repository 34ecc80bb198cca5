//! No reader or parser panics on input that is almost right.

use std::fs;
use std::path::Path;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use context_bridge::search::chunk::{self, Format};
use context_bridge::{agents, config, outcome};
use rusqlite::Connection;
use serde_json::{Value, json};

use super::{Rig, mutate, seeded, setting};
use crate::proof::{column, files_in};
use crate::support::mcp::RawMcp;
use crate::support::{Finished, assert_has};

const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cb");

fn mutants() -> usize {
    setting("MUTANTS", 15)
}

/// Returns a valid history, in which the user asks to "round the totals".
fn sample(rig: &Rig, name: &str, id: &str) -> String {
    let text = fs::read_to_string(format!("{TESTS}/proof/samples/{name}.jsonl")).unwrap();
    text.replace("@ID@", id)
        .replace("@CWD@", rig.0.repo.to_str().unwrap())
}

#[track_caller]
fn assert_no_panic(finished: &Finished, input: &str) {
    let is_clean = finished.code <= 2 && !finished.stderr.contains("panicked");
    assert!(is_clean, "{}\n{input}", finished.stderr);
}

/// Saves a sample and its mutants as sessions, then lists, indexes and hands off each.
fn read_mutants(rig: &Rig, name: &str, save: impl Fn(&str, &str)) {
    let mut rng = seeded();
    let id = |number: usize| format!("{number:08x}-0000-4000-8000-000000000000");
    save(&id(0), &sample(rig, name, &id(0)));
    assert_has(&rig.ok("continue --preview"), &["round the totals"]);
    for id in (1..=mutants()).map(id) {
        save(&id, &mutate::lines(&mut rng, &sample(rig, name, &id)));
    }
    let sessions = column(&rig.json("sessions --all"), "id");
    assert!(sessions.len() > mutants() / 3, "too few mutants are read");
    rig.ok("search totals --all");

    rig.0.configure("[mcp]\nall_projects = true\n");
    let mut server = RawMcp::start(rig.cb("mcp"));
    for session in sessions {
        let call = json!({"name": "history_handoff", "arguments": {"session": session}});
        server.request("tools/call", call);
    }
    assert_no_panic(&server.finish(), name);
}

fn read_files(name: &str, path: &str) {
    let rig = Rig::new();
    let root = rig.0.home.join(".gemini/tmp/shop/.project_root");
    rig.0.write(root, rig.0.repo.to_str().unwrap());
    read_mutants(&rig, name, |id, text| {
        let path = path.replace("@ID@", id).replace("@SHORT@", &id[..8]);
        let path = path.replace("@BASE64@", &BASE64_URL_SAFE_NO_PAD.encode(id));
        rig.0.write(rig.0.home.join(path), text);
    });
}

#[test]
fn claude() {
    read_files("claude", ".claude/projects/shop/@ID@.jsonl");
}

#[test]
fn codex() {
    read_files(
        "codex",
        ".codex/sessions/2026/05/28/rollout-2026-05-28T20-26-40-@ID@.jsonl",
    );
}

#[test]
fn gemini() {
    read_files(
        "gemini",
        ".gemini/tmp/shop/chats/session-2026-05-28T20-26-@SHORT@.jsonl",
    );
}

#[test]
fn copilot() {
    read_files("copilot", ".copilot/session-state/@ID@/events.jsonl");
}

#[test]
fn pi() {
    read_files(
        "pi",
        ".pi/agent/sessions/--shop--/2026-05-28T20-26-40-000Z_@ID@.jsonl",
    );
}

#[test]
fn notes() {
    read_files("notes", ".mcp-shared-context.jsonl.sessions/@BASE64@.jsonl");
}

/// In the sample, a line with a `role` is a message, and the lines after it are its parts.
#[test]
fn opencode() {
    let rig = Rig::new();
    let path = rig
        .0
        .write(rig.0.home.join(".local/share/opencode/opencode.db"), "");
    let database = Connection::open(path).unwrap();
    let tables = "PRAGMA synchronous = OFF;
        CREATE TABLE project (id, worktree);
        CREATE TABLE session (id PRIMARY KEY, project_id, parent_id, directory, title, revert, time_updated);
        CREATE TABLE message (id PRIMARY KEY, session_id, time_created, time_updated, data);
        CREATE TABLE part (id PRIMARY KEY, message_id, time_updated, data);
        CREATE INDEX messages ON message (session_id);
        CREATE INDEX parts ON part (message_id);";
    database.execute_batch(tables).unwrap();
    read_mutants(&rig, "opencode", |id, text| {
        let insert = "INSERT INTO session VALUES (?, 'p', NULL, ?, 'Totals', NULL, 1)";
        database.execute(insert, (id, rig.0.repo.to_str())).unwrap();
        let mut message = String::new();
        for (time, line) in (100..).zip(text.lines()) {
            let row = format!("{id}_{time}");
            let (insert, owner) = if line.contains("\"role\"") {
                message.clone_from(&row);
                ("INSERT INTO message VALUES (?1, ?2, ?3, ?3, ?4)", id)
            } else {
                ("INSERT INTO part VALUES (?, ?, ?, ?)", &*message)
            };
            database.execute(insert, (&row, owner, time, line)).unwrap();
        }
    });
}

#[test]
fn exports() {
    let (rig, mut rng) = (Rig::new(), seeded());
    let history = rig.0.home.join(".claude/projects/shop/original.jsonl");
    rig.0.write(history, sample(&rig, "claude", "original"));
    rig.ok("checkpoint --note Halfway --decision Cents --next Test");
    let export = rig.json("export original").to_string();
    for number in 0..mutants() {
        let id = format!("copy{number}x");
        let mut mutant: Value = serde_json::from_str(&export.replace("original", &id)).unwrap();
        let part = rng.choice(["events", "events", "session", "threads", "repository"]);
        mutate::value(&mut rng, &mut mutant[part.unwrap()]);
        let mutant = mutant.to_string();
        rig.0.write("../mutant.json", &mutant);
        assert_no_panic(&rig.run("import --file ../mutant.json"), &mutant);
        assert_no_panic(
            &rig.run(&format!("continue --session {id} --preview")),
            &mutant,
        );
    }
    rig.ok("search totals --all");
}

#[test]
fn chunks_lie_in_their_text() {
    let mut rng = seeded();
    let markdown = "---\ntitle: Café\n---\n# One\n\n> A *quote*\n\n```sh\n# no heading\n```\n\n\
                    Two\n===\n\n| a | b |\n|---|---|\n| 中 | 2 |\n\n- item\n  - inner\n\n";
    let json = json!({"a": [{"b": "é".repeat(700)}, [1, null]], "c": {"d": "word ".repeat(900)}});
    let samples = [
        format!("{markdown}{}\n", "😀 word ".repeat(600)),
        markdown.into(),
        json.to_string(),
    ];
    for sample in samples.iter().cycle().take(10 * mutants()) {
        let text = mutate::text(&mut rng, sample);
        for format in [Format::Markdown, Format::Json, Format::Plain, Format::Bulk] {
            for chunk in chunk::split(&text, format) {
                assert!(text.get(chunk.range).is_some(), "{format:?}: {text}");
            }
        }
    }
}

#[test]
fn test_output() {
    let mut rng = seeded();
    let outputs = files_in(&Path::new(TESTS).join("outcomes/output"));
    let mut outputs: Vec<_> = outputs
        .iter()
        .map(|path| fs::read_to_string(path).unwrap())
        .collect();
    outputs.sort();
    let mut reports = 0;
    for output in outputs.iter().cycle().take(outputs.len() * mutants()) {
        let piped = mutate::text(
            &mut rng,
            "cd 'a b' && X=1 npm test -- -t \"x\" 2>&1 | tail -n 20",
        );
        let output = mutate::text(&mut rng, output);
        for command in ["make test", &piped] {
            reports += outcome::report(command, Some(1), &output).iter().count();
        }
    }
    assert!(reports >= outputs.len() * mutants());
}

#[test]
fn settings() {
    let (rig, mut rng) = (Rig::new(), seeded());
    let toml = "[general]\ncontext_budget = 9000\n[security]\nexcluded_paths = [\"*.tfvars\", \"a/{b,c}/\"]\n\
                [agents.codex]\nexecutable = '~/bin/codex' # mine\nhistory = true\n";
    for _ in 0..20 * mutants() {
        let text = mutate::text(&mut rng, toml);
        if let Err(error) = config::parse_layer("config.toml".as_ref(), &text, &agents::names()) {
            assert_has(&error.message, &["config.toml, line "]);
        }
    }
    let docs = r#"{"sources": [{"label": "Docs", "path": "docs", "glob": "*.md", "recursive": true}, {"label": "Two", "paths": ["docs/a.md"]}], "searchReminder": "Ask once"}"#;
    let manifest = r#"{"version": "1.0", "project": "shop", "domains": {"api": ["routes"]}, "watches": {"till": ["contracts"]}}"#;
    rig.0.write("docs/a.md", "# Totals\n");
    for _ in 0..mutants() {
        let texts = [docs, manifest].map(|sample| mutate::lines(&mut rng, sample));
        rig.0.write(".claude/context-mode.json", &texts[0]);
        rig.0.write(".context/manifest.json", &texts[1]);
        assert_no_panic(&rig.run("brief totals"), &texts.concat());
    }
}
