//! A command about one project passes over other projects' history folders, and misses nothing.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rusqlite::Connection;

use crate::support::claude::Claude;
use crate::support::{Sandbox, assert_has};

fn ids(sandbox: &Sandbox) -> Vec<String> {
    let listed = sandbox.json(&["sessions"]);
    let id = |session: &serde_json::Value| session["id"].as_str().unwrap().to_owned();
    let mut ids: Vec<_> = listed.as_array().unwrap().iter().map(id).collect();
    ids.sort();
    ids
}

fn folder_of(session: &Claude) -> PathBuf {
    session.path.parent().unwrap().to_owned()
}

/// Makes the folders old enough for their stamps to be trusted, and has those kept.
fn settle(sandbox: &Sandbox, folders: &[&Path]) {
    for folder in folders {
        let earlier = SystemTime::now() - Duration::from_secs(60);
        File::open(folder).unwrap().set_modified(earlier).unwrap();
    }
    ids(sandbox);
}

#[test]
fn another_projects_turn_waits_for_a_command_that_covers_it() {
    let sandbox = Sandbox::new();
    let mut own = Claude::new(&sandbox, "own");
    let mut other = Claude::in_folder(&sandbox, "other", &sandbox.new_repo("other"));
    own.user("Add a cart").say("Done.");
    other.user("Add a blog").say("Done.");
    other.subagent(&sandbox, "a1").user("Look");
    settle(&sandbox, &[&folder_of(&own), &folder_of(&other)]);

    own.user("More").rate_limit();
    other.user("More").rate_limit();
    assert_eq!(sandbox.json(&["sessions"])[0]["ending"], "rate_limit");
    let store = Connection::open(sandbox.data_dir().join("cb.db")).unwrap();
    let count = |query: &str| {
        store
            .query_row(query, [], |row| row.get::<_, u32>(0))
            .unwrap()
    };
    let stopped = "SELECT count(*) FROM sessions WHERE ending = 'rate limit'";
    assert_eq!(
        (count(stopped), count("SELECT count(*) FROM threads")),
        (1, 3)
    );

    sandbox.ok(&["sessions", "--all"]);
    assert_eq!(count(stopped), 2);
}

#[test]
fn a_thread_of_this_project_is_found_in_any_folder() {
    let sandbox = Sandbox::new();
    let mut other = Claude::in_folder(&sandbox, "other", &sandbox.new_repo("other"));
    other.user("Add a blog").say("Done.");
    let shared = folder_of(&other);
    settle(&sandbox, &[&shared]);

    let start_there = |id: &str| {
        let mut session = Claude::new(&sandbox, id);
        let path = shared.join(format!("{id}.jsonl"));
        fs::rename(std::mem::replace(&mut session.path, path), &session.path).unwrap();
        session
    };
    let mut own = start_there("own");
    own.user("Add a cart");
    assert_eq!(ids(&sandbox), ["own"]);

    settle(&sandbox, &[&shared]);
    own.say("The wombat is in.");
    assert_has(&sandbox.ok(&["search", "wombat"]), &["The wombat"]);

    fs::remove_file(&own.path).unwrap();
    let mut empty = start_there("empty");
    settle(&sandbox, &[&shared]);
    empty.user("Add a till");
    assert_eq!(ids(&sandbox), ["empty", "own"]);
}

#[test]
fn a_folder_is_listed_again_after_its_agent_was_switched_off() {
    let sandbox = Sandbox::new();
    let mut own = Claude::new(&sandbox, "own");
    own.user("Add a cart");
    settle(&sandbox, &[&folder_of(&own)]);
    sandbox.configure("[agents.claude]\nhistory = false\n");
    assert!(ids(&sandbox).is_empty());
    sandbox.configure("");
    assert_eq!(ids(&sandbox), ["own"]);
}

#[test]
fn a_thread_in_two_folders_is_followed_in_both() {
    let sandbox = Sandbox::new();
    let mut other = Claude::in_folder(&sandbox, "other", &sandbox.new_repo("other"));
    let mut own = Claude::new(&sandbox, "own");
    other.user("Add a blog");
    own.user("Add a cart");
    let (first, copy) = (folder_of(&own), folder_of(&other).join("own.jsonl"));
    fs::copy(std::mem::replace(&mut own.path, copy), &own.path).unwrap();
    settle(&sandbox, &[&first, &folder_of(&other)]);
    ids(&sandbox);
    own.say("The wombat is in.");
    assert_has(&sandbox.ok(&["search", "wombat"]), &["The wombat"]);
}

#[test]
fn a_session_joins_the_repository_that_is_made_around_it() {
    let sandbox = Sandbox::new();
    fs::remove_dir_all(sandbox.repo.join(".git")).unwrap();
    sandbox.write("sub/a.txt", "");
    let mut below = Claude::in_folder(&sandbox, "below", &sandbox.repo.join("sub"));
    below.user("Add a cart");
    settle(&sandbox, &[&folder_of(&below)]);
    sandbox.git(&["init"]);
    below.say("Done.");
    assert_eq!(ids(&sandbox), ["below"]);
}
