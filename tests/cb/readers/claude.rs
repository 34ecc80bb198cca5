//! Claude Code's records that other agents have too. `history::words` has those of its own.

use serde_json::json;

use super::events;
use crate::support::Sandbox;
use crate::support::claude::Claude;

#[test]
fn an_image_leaves_one_mark() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(&sandbox, "s1");
    for text in ["see this", "see [Image #1]"] {
        let content = json!([{"type": "image"}, {"type": "text", "text": text}]);
        claude.record(json!({"type": "user", "message": {"content": content}}));
    }
    assert_eq!(
        events(&sandbox, "s1"),
        ["user: see this [image]", "user: see [Image #1]"]
    );
}

#[test]
fn a_plan_that_was_typed_is_the_users_words() {
    let sandbox = Sandbox::new();
    Claude::new(&sandbox, "s1").user("Implement the following plan:\n1. Parse\n2. Write");
    assert_eq!(
        events(&sandbox, "s1"),
        ["user: Implement the following plan: 1. Parse 2. Write"]
    );
}

#[test]
fn a_limit_is_told_from_other_errors_by_its_words() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(&sandbox, "s1");
    let cases = [
        ("rate limit", "5-hour limit reached"),
        ("rate limit", "API Error: 429 Too Many Requests"),
        ("agent error", "Context limit reached"),
    ];
    for (_, text) in cases {
        claude.record(
            json!({"type": "assistant", "isApiErrorMessage": true, "message": {"content": text}}),
        );
    }
    assert_eq!(
        events(&sandbox, "s1"),
        cases.map(|(label, text)| format!("{label}: {text}"))
    );
}
