//! Histories that are half-written, damaged, rewritten or gone.

use std::fs;

use serde_json::json;

use super::{events, said};
use crate::support::claude::Claude;
use crate::support::{Sandbox, assert_has, assert_lacks};

#[test]
fn a_half_written_line_is_picked_up_when_it_is_complete() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(&sandbox, "s1");
    let line = claude
        .user("first")
        .line(json!({"type": "user", "message": {"content": "second"}}));
    claude.raw(&line[..40]);
    let finished = sandbox.run(&["continue", "--preview"]);
    assert_lacks(&finished.stderr, &["warning"]);
    assert_eq!(said(&sandbox, "s1"), ["first"]);

    claude.raw(&line[40..]);
    assert_eq!(said(&sandbox, "s1"), ["first", "second"]);
}

#[test]
fn broken_characters_cost_only_themselves() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(&sandbox, "s1");
    let line = claude
        .line(json!({"type": "user", "message": {"content": "half H and byte ~"}}))
        .replace("half H", "half \\ud83d");
    claude.raw(
        line.bytes()
            .map(|byte| if byte == b'~' { 0xff } else { byte })
            .collect::<Vec<u8>>(),
    );
    assert_eq!(said(&sandbox, "s1"), ["half \u{fffd} and byte \u{fffd}"]);
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(&sandbox, "s1");
    claude.user("first").say("answer");
    fs::write(
        &claude.path,
        format!(
            "\u{feff}{}",
            fs::read_to_string(&claude.path)
                .unwrap()
                .replace('\n', "\r\n")
        ),
    )
    .unwrap();
    assert_eq!(events(&sandbox, "s1"), ["user: first", "assistant: answer"]);
}

#[test]
fn damaged_and_unknown_records_are_counted_and_the_rest_is_read() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(&sandbox, "s1");
    claude
        .user("first")
        .raw("{torn\n")
        .record(json!({"type": "hologram", "message": 7}))
        .record(json!({"type": "progress"}))
        .user("second");
    let finished = sandbox.run(&["continue", "--preview"]);
    assert_has(
        &finished.stderr,
        &["s1.jsonl: 1 damaged, 1 of unknown type `hologram`"],
    );
    assert_has(
        &finished.ok(),
        &["first", "second", "2 records that cb could not read"],
    );
}

#[test]
fn a_format_with_no_known_message_is_an_error_that_names_the_file() {
    let sandbox = Sandbox::new();
    Claude::new(&sandbox, "good").user("an older session");
    Claude::new(&sandbox, "novel").record(json!({"type": "turn", "said": "hello"}));
    assert_has(
        &sandbox.run(&["sessions"]).stderr,
        &["no message was recognised in", "novel.jsonl"],
    );
    assert_has(
        &sandbox
            .run(&["continue", "--preview", "--session", "novel"])
            .error(),
        &["novel.jsonl"],
    );
    assert_has(
        &sandbox.handoff(&["--session", "good"]),
        &["an older session"],
    );
}

#[test]
fn image_bytes_are_not_stored() {
    let sandbox = Sandbox::new();
    let mut random = fastrand::Rng::with_seed(1);
    let image: String = std::iter::repeat_with(|| random.alphanumeric())
        .take(5 << 20)
        .collect();
    let content = json!([{"type": "image", "source": {"data": image}}, {"type": "text", "text": "fix this layout"}]);
    Claude::new(&sandbox, "s1").record(json!({"type": "user", "message": {"content": content}}));
    assert_eq!(said(&sandbox, "s1"), ["fix this layout\n[image]"]);
    let stored: u64 = fs::read_dir(sandbox.data_dir())
        .unwrap()
        .map(|entry| entry.unwrap().metadata().unwrap().len())
        .sum();
    assert!(stored < 1 << 20, "{stored}");
}

#[test]
fn what_was_read_outlives_the_file_and_is_never_doubled() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(&sandbox, "s1");
    claude.user("first").say("one");
    let shorter = fs::read(&claude.path).unwrap();
    claude.user("second").say("two");
    let before = fs::read(&claude.path).unwrap();
    assert_eq!(said(&sandbox, "s1"), ["first", "second"]);
    assert_eq!(fs::read(&claude.path).unwrap(), before);

    fs::write(&claude.path, shorter).unwrap();
    claude.user("third");
    assert_eq!(said(&sandbox, "s1"), ["first", "second", "third"]);

    fs::remove_file(&claude.path).unwrap();
    assert_has(&sandbox.handoff(&[]), &["first", "second", "third"]);
}

#[test]
fn records_that_a_subagent_or_the_file_itself_repeats_are_not_doubled() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(&sandbox, "s1");
    claude
        .user("first")
        .shell("ls", 0, "cart.py")
        .user("second");
    let lines = fs::read_to_string(&claude.path).unwrap();
    claude.raw(&lines).subagent(&sandbox, "fork").raw(&lines);
    assert_eq!(
        events(&sandbox, "s1"),
        ["user: first", "command: $ ls", "user: second"]
    );
}

#[test]
fn reading_in_any_pieces_equals_reading_whole() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(&sandbox, "s1");
    claude
        .user("first")
        .shell("pytest", 1, "FAILED a.py::test_a - boom\n1 failed in 0.1s")
        .queue("enqueue", Some("hurry"))
        .say("Fixing.");
    let fork = claude.parent.clone();
    claude
        .queue("remove", None)
        .user("wrong turn")
        .edit("a.py", "1", "2");
    claude.parent = fork;
    claude
        .user("right turn")
        .edit("b.py", "1", "2")
        .rate_limit();
    let (bytes, whole) = (fs::read(&claude.path).unwrap(), sandbox.handoff(&[]));
    for seed in 0..3 {
        let mut random = fastrand::Rng::with_seed(seed);
        fs::remove_dir_all(sandbox.data_dir()).unwrap();
        fs::write(&claude.path, "").unwrap();
        let mut rest = &bytes[..];
        while !rest.is_empty() {
            let piece = rest
                .split_off(..random.usize(1..900).min(rest.len()))
                .unwrap();
            claude.raw(piece);
            sandbox.run(&["show", "s1"]);
        }
        assert_eq!(sandbox.handoff(&[]), whole, "seed {seed}");
    }
}

#[test]
fn a_session_of_many_batches_keeps_every_output_in_order() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(&sandbox, "s1");
    claude.user("Dump the tables");
    for table in 0..40 {
        claude.shell(
            &format!("dump {table}"),
            0,
            &format!("row of table {table}\n").repeat(4000),
        );
    }
    let entries = sandbox.json(&["show", "s1", "--events", "2.."]);
    for (table, entry) in entries.as_array().unwrap().iter().enumerate() {
        assert_eq!(
            entry["body"],
            format!("row of table {table}\n").repeat(4000)
        );
    }
    assert_eq!(sandbox.json(&["sessions"])[0]["event_count"], 41);
}
