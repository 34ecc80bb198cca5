//! Notes as a source of history.

use super::*;
use crate::support::claude::Claude;
use crate::support::{Finished, assert_has, assert_lacks};

#[test]
fn a_branch_is_listed_and_continued_from_its_notes_alone() {
    let sandbox = Sandbox::new();
    sandbox.git(&["checkout", "-qb", "fix/csv"]);
    sandbox.ok(&[
        "note",
        "add",
        "Quoted commas split rows",
        "--task",
        "CSV import",
    ]);
    assert_has(&sandbox.ok(&["sessions"]), &["fix/csv", "CSV import"]);
    assert_has(&sandbox.handoff(&[]), &["Quoted commas split rows"]);

    sandbox.ok(&[
        "note",
        "handoff",
        "Reader fixed",
        "--session",
        "fix/csv",
        "--next",
        "Fix the writer",
        "--question",
        "Keep the BOM?",
    ]);
    sandbox.ok(&["note", "add", "Elsewhere", "--session", "other"]);
    let handoff = sandbox.handoff(&["--session", "fix/csv"]);
    assert_has(
        &handoff,
        &[
            "Quoted commas split rows",
            "Reader fixed",
            "Fix the writer",
            "Keep the BOM?",
        ],
    );
    let events = sandbox.ok(&["show", "fix/csv", "--events", "1.."]);
    assert_eq!(events.matches("Quoted commas").count(), 1, "{events}");
    assert_lacks(&events, &["Elsewhere"]);
}

#[test]
fn an_agents_handoff_has_the_notes_of_its_repository_and_branch() {
    let sandbox = Sandbox::new();
    Claude::new(&sandbox, "a1")
        .user("Import the CSV")
        .say("Starting.");
    sandbox.write(
        beside_root(&sandbox, MAIN),
        foreign_note("main", 1, "From another program"),
    );
    sandbox.ok(&[
        "note",
        "handoff",
        "Reader fixed",
        "--next",
        "Fix the writer",
        "--question",
        "Keep the BOM?",
    ]);
    let blog = sandbox.new_repo("blog");
    Finished::of(
        sandbox
            .cb(&["note", "add", "About the blog", "--session", "main"])
            .current_dir(&blog),
    )
    .ok();
    sandbox.git(&["checkout", "-qb", "side"]);
    sandbox.ok(&["note", "add", "On the side"]);
    sandbox.git(&["checkout", "-q", "main"]);

    let handoff = sandbox.handoff(&[]);
    assert_has(
        &handoff,
        &[
            "Import the CSV",
            "From another program",
            "Reader fixed",
            "Fix the writer",
            "Keep the BOM?",
        ],
    );
    assert_lacks(&handoff, &["About the blog", "On the side"]);

    let mut in_blog = sandbox.cb(&[
        "continue",
        "--to",
        "codex",
        "--preview",
        "--session",
        "main",
    ]);
    let handoff = Finished::of(in_blog.current_dir(&blog)).ok();
    assert_has(&handoff, &["About the blog", "From another program"]);
    assert_lacks(&handoff, &["Reader fixed"]);
}

#[test]
fn search_finds_this_repositorys_notes_and_those_that_name_none() {
    let sandbox = Sandbox::new();
    sandbox.write(
        beside_root(&sandbox, MAIN),
        foreign_note("main", 1, "Commas, says another program"),
    );
    let mut in_blog = sandbox.cb(&["note", "add", "Commas in the blog", "--session", "main"]);
    Finished::of(in_blog.current_dir(sandbox.new_repo("blog"))).ok();
    sandbox.ok(&[
        "note",
        "handoff",
        "Reader fixed",
        "--next",
        "Quote the commas",
    ]);
    let hits = sandbox.json(&["search", "commas"]);
    assert_eq!(column(&hits, "kind"), ["note", "note"]);
    assert_has(
        &column(&hits, "text").concat(),
        &["Quote the commas", "another program"],
    );
}

#[test]
fn a_hit_names_its_session_as_one_word_of_a_command() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["note", "add", "Feed the quokka", "--session", "zoo $(day)"]);
    assert_has(
        &sandbox.ok(&["search", "quokka"]),
        &["cb show 'zoo $(day)@"],
    );
}

#[test]
fn a_note_that_is_deleted_from_its_file_is_taken_back() {
    let sandbox = Sandbox::new();
    for text in ["Keep the first", "Drop the table", "Keep the last"] {
        sandbox.ok(&["note", "add", text, "--session", "main"]);
    }
    assert_has(&sandbox.ok(&["search", "drop"]), &["Drop the table"]);
    let file = beside_root(&sandbox, MAIN);
    let notes = std::fs::read_to_string(&file).unwrap();
    let kept = notes
        .split_inclusive('\n')
        .filter(|line| !line.contains("Drop"));
    std::fs::write(&file, String::from_iter(kept)).unwrap();

    assert_eq!(sandbox.json(&["search", "drop"]), json!([]));
    let handoff = sandbox.handoff(&[]);
    assert_has(&handoff, &["Keep the first", "Keep the last"]);
    assert_lacks(&handoff, &["Drop the table"]);

    sandbox.ok(&["note", "add", &"Long ".repeat(2_000), "--session", "main"]);
    sandbox.handoff(&[]);
    let edited = std::fs::read_to_string(&file)
        .unwrap()
        .replace("the first", "the worst");
    std::fs::write(&file, edited).unwrap();
    assert_eq!(sandbox.json(&["search", "first"]), json!([]));
}

#[test]
fn choosing_a_branchs_session_follows_the_branch_and_choosing_another_does_not() {
    let sandbox = Sandbox::new();
    let written_to =
        || sandbox.json(&["note", "handoff", "Work", "--next", "More"])["session_id"].clone();
    sandbox.ok(&["note", "pick", "--select", "new"]);
    assert_eq!(written_to(), "main");
    sandbox.git(&["switch", "-qc", "other"]);
    assert_eq!(written_to(), "other");

    sandbox.git(&["switch", "-q", "main"]);
    let event = sandbox.write("event.json", r#"{"session_id": "x"}"#);
    let mut hook = sandbox.cb(&["hook", "start"]);
    let said = Finished::of(hook.stdin(std::fs::File::open(event).unwrap())).ok();
    assert_has(&said, &["`main@"]);

    sandbox.ok(&["note", "pick", "--select", "id:epic"]);
    sandbox.git(&["switch", "-q", "other"]);
    assert_eq!(written_to(), "epic");
}

#[test]
fn a_task_is_masked_in_the_index() {
    let sandbox = Sandbox::new();
    let password = String::from_iter("wX9mLv2Tr8qZ".chars().rev());
    sandbox.ok(&[
        "note",
        "add",
        "Hello",
        "--task",
        &format!("Set DB_PASSWORD={password}"),
    ]);
    assert_has(
        &index(&sandbox).to_string(),
        &["Set DB_PASSWORD=[REDACTED:password]"],
    );
}
