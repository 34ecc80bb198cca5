//! Queries that were pasted: error messages, places and versions.

use super::{found, with_files};
use crate::support::Sandbox;
use crate::support::claude::Claude;

const ERROR: &str = "TypeError: Cannot read properties of undefined (reading 'map')";

#[test]
fn the_output_that_has_the_very_text_comes_before_talk_about_it() {
    let sandbox = Sandbox::new();
    let output = format!("{ERROR}\n at src/List.tsx:14:22\nconnect ECONNREFUSED 127.0.0.1:5432");
    Claude::new(&sandbox, "ran")
        .user("Fix the build")
        .shell("npm start", 1, &output);
    for number in 0..12 {
        Claude::new(&sandbox, &format!("talk{number}"))
            .user(&format!(
                "Reading undefined properties throws a TypeError in map, case {number}."
            ))
            .say(&format!(
                "Step 1 of List.tsx is done in 14 minutes, and 0 of {number} fail."
            ));
    }
    for query in [
        ERROR,
        "127.0.0.1:5432",
        "List.tsx:14",
        "cannot READ   properties of undefined",
    ] {
        assert_eq!(
            found(&sandbox, &[query, "--limit", "1"], "session"),
            ["ran"],
            "{query}"
        );
    }

    let longest = found(&sandbox, &[ERROR, "--limit", "100"], "session");
    assert_eq!(
        found(&sandbox, &[ERROR, "--limit", "12"], "session"),
        longest[..12]
    );

    Claude::new(&sandbox, "quoted").user(&format!("I get {ERROR}"));
    assert_eq!(
        found(&sandbox, &[ERROR, "--limit", "2"], "session"),
        ["quoted", "ran"]
    );
}

#[test]
fn a_version_is_found_with_or_without_its_v() {
    for (written, typed) in [("v", ""), ("", "v"), ("", "")] {
        let versions = (0..216)
            .rev()
            .map(|n| format!("{}.{}.{}", n / 36, n / 6 % 6, n % 6));
        let log = String::from_iter(versions.map(|it| format!("## {written}{it}\n\nA fix\n\n")));
        let sandbox = with_files(&[("CHANGELOG.md", &log)]);
        let titles = found(&sandbox, &[&format!("{typed}1.2.3")], "title");
        assert_eq!(titles[0], format!("{written}1.2.3"));
    }
}

#[test]
fn a_few_plain_words_are_a_topic_and_not_a_quotation() {
    let guide = "# Rotating signing keys\n\nEach signing key is rotated every month.";
    let sandbox = with_files(&[("keys.md", guide)]);
    Claude::new(&sandbox, "s").user("Look around").shell(
        "git log",
        0,
        "1a2b3c4 rotate signing keys",
    );
    assert_eq!(
        found(&sandbox, &["rotate signing keys"], "kind"),
        ["doc", "history"]
    );
}
