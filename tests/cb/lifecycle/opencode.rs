//! `import opencode`, through a fake of its documented commands.

use serde_json::{Value, json};

use crate::history::events;
use crate::support::{Sandbox, assert_has, assert_lacks};

fn export(texts: &[&str]) -> String {
    let message = |(index, text): (usize, &&str)| {
        let info = json!({"id": format!("m{index}"), "role": if index % 2 == 0 { "user" } else { "assistant" }, "time": {"created": 1_780_000_000_000_u64}});
        json!({"info": info, "parts": [{"id": format!("p{index}"), "type": "text", "text": text}]})
    };
    json!({"messages": texts.iter().enumerate().map(message).collect::<Value>()}).to_string()
}

fn with_opencode() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("../list", json!([{"id": "ses_1", "title": "Totals", "directory": sandbox.repo, "updatedAt": "2026-05-04T09:12:00Z"}]).to_string());
    sandbox.write(
        "../sanitized",
        export(&["[redacted:text:p0]", "[redacted:text:p1]"]),
    );
    sandbox.write("../full", export(&["Check the totals", "Check"]));
    let script = r#"[ -f /dev/stdout ] || exit 9
case "$*" in
"session list --format json") cat ../list ;;
"export ses_1 --sanitize") cat ../sanitized ;;
"export ses_1") cat ../full ;;
*) echo "Session not found" >&2; exit 1 ;;
esac"#;
    sandbox.script("opencode", script);
    sandbox
}

#[test]
fn without_an_id_the_sessions_are_listed_and_a_wrong_one_is_an_error() {
    let sandbox = with_opencode();
    assert_has(&sandbox.ok(&["import", "opencode"]), &["ses_1", "Totals"]);
    assert_has(
        &sandbox
            .run(&["import", "opencode", "--session", "ses_9"])
            .error(),
        &["Session not found"],
    );
    assert_eq!(sandbox.json(&["sessions"]), json!([]));
}

#[test]
fn full_records_supersede_sanitized_ones_and_later_refreshes_stay_full() {
    let sandbox = with_opencode();
    let import = ["import", "opencode", "--session", "ses_1", "--json"];
    let sanitized = sandbox.run(&import);
    assert_has(
        &sanitized.stderr,
        &["sanitizing removed all of its text", "--full"],
    );
    assert_eq!(sanitized.json()["full_context"], false);

    assert_eq!(
        sandbox.run(&[&import[..], &["--full"]].concat()).json()["new_events"],
        2
    );
    let again = sandbox.run(&import).json();
    assert_eq!(
        json!([
            again["new_events"],
            again["already_imported"],
            again["full_context"]
        ]),
        json!([0, true, true])
    );

    sandbox.write(
        "../full",
        export(&["Check the totals", "Checked them all.", "Now the tax"]),
    );
    let handoff = sandbox.handoff(&[]);
    assert_has(&handoff, &["Check the totals", "Now the tax"]);
    assert_lacks(&handoff, &["[redacted:"]);
    assert_eq!(
        events(&sandbox, "ses_1"),
        [
            "user: Check the totals",
            "assistant: Checked them all.",
            "user: Now the tax"
        ]
    );
}
