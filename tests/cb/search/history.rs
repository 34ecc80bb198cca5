//! Searching sessions and notes.

use serde_json::json;

use super::{found, hits, is_in_index, token};
use crate::support::claude::Claude;
use crate::support::mcp::Mcp;
use crate::support::{Sandbox, assert_has, assert_lacks};

#[test]
fn every_kind_of_event_is_found_and_names_the_event_that_shows_it() {
    let sandbox = Sandbox::new();
    let log = "a line of no interest\n".repeat(2_000);
    let mut claude = Claude::new(&sandbox, "s1");
    claude.user("aardvark").say("bandicoot").think("hidden");
    claude.shell(
        "make capybara",
        0,
        &format!("{log}\x1b[31mdingo\x1b[0m\n{log}"),
    );
    claude.edit("src/a.rs", "old", "echidna");
    claude.subagent(&sandbox, "a1").user("look").say("fossa");

    for word in [
        "aardvark",
        "bandicoot",
        "capybara",
        "dingo",
        "echidna",
        "fossa",
    ] {
        let hits = hits(&sandbox, &[word]);
        assert_eq!(hits.len(), 1, "{word}");
        assert_eq!(
            json!([hits[0]["kind"], hits[0]["session"]]),
            json!(["history", "s1"])
        );
        assert_has(hits[0]["text"].as_str().unwrap(), &[word]);
        assert_has(
            &sandbox.ok(&["show", "s1", "--events", &hits[0]["event"].to_string()]),
            &[word],
        );
    }
    assert!(hits(&sandbox, &["hidden"]).is_empty());
    assert_has(
        &sandbox.ok(&["search", "aardvark"]),
        &["cb show s1 --events 1"],
    );
}

#[test]
fn conversation_beats_output_and_recent_work_beats_old() {
    let sandbox = Sandbox::new();
    for (id, time) in [
        ("old", "2025-01-01T09:00:00Z"),
        ("new", "2025-06-01T09:00:00Z"),
    ] {
        Claude::new(&sandbox, id)
            .at(time)
            .user("Why is there a deadlock in the importer?");
    }
    let mut noisy = Claude::new(&sandbox, "noisy");
    noisy
        .at("2025-06-02T09:00:00Z")
        .user("go")
        .shell("make", 0, &"deadlock\n".repeat(50));
    assert_eq!(
        found(&sandbox, &["deadlock"], "session"),
        ["new", "old", "noisy"]
    );
}

#[test]
fn output_with_the_exact_message_comes_first() {
    let sandbox = Sandbox::new();
    Claude::new(&sandbox, "a")
        .user("go")
        .shell("make", 0, "peer reset, connection idle");
    Claude::new(&sandbox, "b")
        .user("go")
        .shell("make", 0, "curl: (56) connection reset by peer");
    assert_eq!(
        found(&sandbox, &["connection reset by peer"], "session"),
        ["b", "a"]
    );
}

#[test]
fn a_session_that_grew_and_was_rewound_answers_like_a_fresh_index() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(&sandbox, "s1");
    claude.user("pool size").say("The pool is small.");
    let fork_point = claude.parent.clone();
    claude.user("pool quokka").say("Done.");
    assert_eq!(hits(&sandbox, &["quokka"]).len(), 1);
    claude.parent = fork_point;
    claude.user("pool wombat").say("Done again.");

    assert!(hits(&sandbox, &["quokka"]).is_empty());
    let updated = hits(&sandbox, &["pool wombat"]);
    std::fs::remove_dir_all(sandbox.data_dir().join("index")).unwrap();
    assert_eq!(
        (updated.len(), hits(&sandbox, &["pool wombat"])),
        (3, updated)
    );
}

#[test]
fn copies_and_cbs_own_answers_give_no_second_hit() {
    let sandbox = Sandbox::new();
    let mut first = Claude::new(&sandbox, "s1");
    first.user("quokka");
    let copied = std::fs::read_to_string(&first.path).unwrap();
    let mut fork = Claude::new(&sandbox, "s2");
    fork.raw(copied.replace("\"sessionId\":\"s1\"", "\"sessionId\":\"s2\""));
    let mut asker = Claude::new(&sandbox, "s3");
    asker
        .user("look it up")
        .shell("cb search quokka", 0, "quokka");
    asker.tool("mcp__cb__search", json!({"query": "quokka"}), "quokka");
    assert_eq!(found(&sandbox, &["quokka"], "title"), ["user"]);
}

#[test]
fn a_secret_that_is_learnt_later_leaves_the_hits_and_the_index() {
    let sandbox = Sandbox::new();
    let value = ["wexford", "7pelican", "9tango"].concat();
    let mut claude = Claude::new(&sandbox, "s1");
    claude
        .user("go")
        .say(&format!("quokka {value} {}", token()));
    assert_eq!(hits(&sandbox, &[&value]).len(), 1);
    assert!(is_in_index(&sandbox, &value));

    claude.shell("env", 0, &format!("DB_PASSWORD={value}"));

    assert_lacks(&sandbox.ok(&["search", "quokka"]), &[&value, &token()]);
    assert!(hits(&sandbox, &[&value]).is_empty() && !is_in_index(&sandbox, &value));
}

#[test]
fn other_projects_need_all_and_agents_need_the_users_leave() {
    let sandbox = Sandbox::new();
    Claude::in_folder(&sandbox, "far", &sandbox.new_repo("other")).user("quokka");
    Claude::new(&sandbox, "near").user("quokka");
    let over_mcp = || Mcp::start(&sandbox, "search").ok("search", json!({"query": "quokka"}));

    assert_eq!(hits(&sandbox, &["quokka", "--all"]).len(), 2);
    assert_eq!(found(&sandbox, &["quokka"], "session"), ["near"]);
    assert_has(
        &over_mcp(),
        &["> quokka", "history_read session=near from=1"],
    );
    assert_lacks(&over_mcp(), &["far"]);
    sandbox.configure("[mcp]\nall_projects = true\n");
    assert_has(&over_mcp(), &["session=far"]);
}

#[test]
fn one_search_covers_docs_history_and_notes() {
    let sandbox = Sandbox::new();
    sandbox.write("a.md", "quokka");
    Claude::new(&sandbox, "s1").user("quokka");
    sandbox.ok(&["note", "add", "quokka"]);
    assert_eq!(hits(&sandbox, &["quokka"]).len(), 3);
    for (place, kind) in [("docs", "doc"), ("history", "history"), ("notes", "note")] {
        assert_eq!(found(&sandbox, &["quokka", "--in", place], "kind"), [kind]);
    }
}

#[test]
fn json_escapes_hide_no_word() {
    let sandbox = Sandbox::new();
    let escaped = r#"{"city": "Z\u00fcrich \u8fde\u63a5", "path": "C:\\u00e9dingo"}"#;
    sandbox.write("cities.json", escaped);
    sandbox.run(&["index", "cities.json"]);
    Claude::new(&sandbox, "s1").user("Run it").tool(
        "mcp__db__run",
        json!({"sql": "SELECT\ncondor"}),
        escaped,
    );

    assert_eq!(found(&sandbox, &["condor"], "kind"), ["history"]);
    for word in ["Zürich", "连接", "u00e9dingo"] {
        let mut kinds = found(&sandbox, &[word], "kind");
        kinds.sort();
        assert_eq!(kinds, ["doc", "history"], "{word}");
    }
}
