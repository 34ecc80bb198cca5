//! What `opencode export` prints.

use context_bridge::agents::opencode::read_export;
use context_bridge::agents::{Action, Fact, Output, Record, Sink, Skipped};
use context_bridge::event::Payload;
use serde_json::{Value, json};

/// Writes down all that it is told.
#[derive(Default)]
struct Told(Vec<String>);

impl Sink for Told {
    fn fact(&mut self, fact: Fact<'_>) {
        self.0.push(format!("{fact:?}"));
    }

    fn event(&mut self, record: Record<'_>, payload: Payload) {
        self.0.push(format!("{} {}", record.id, payload.texts()[0]));
    }

    fn call(&mut self, call_id: &str, _: Action) {
        self.0.push(format!("{call_id} is running"));
    }

    fn take_call(&mut self, _: &str) -> Option<Action> {
        None
    }

    fn action(&mut self, record: Record<'_>, action: Action, output: Output<'_>) {
        self.0.push(format!(
            "{} {}: {}",
            record.id,
            action.describe(),
            output.text
        ));
    }

    fn retract(&mut self, _: Record<'_>, id: &str) {
        self.0.push(format!("retract {id}"));
    }

    fn rewind_to(&mut self, _: Record<'_>, id: &str) {
        self.0.push(format!("rewind to {id}"));
    }

    fn expect_whole_thread(&mut self) {
        self.0.push("whole thread".into());
    }

    fn skipped(&mut self, why: Skipped<'_>) {
        self.0.push(format!("{why:?}"));
    }

    fn wants_more(&self) -> bool {
        true
    }
}

fn export(text: &str, input: Value) -> String {
    let state = json!({"status": "completed", "input": input, "output": text});
    let parts = json!([{"type": "text", "text": text}, {"id": "p2", "type": "tool", "tool": "bash", "state": state}]);
    let prompt =
        |id| json!({"info": {"id": id, "role": "user"}, "parts": [{"type": "text", "text": text}]});
    let reply = json!({"info": {"id": "m2", "role": "assistant", "time": {"created": "2026-05-28T20:26:40Z"}}, "parts": parts});
    let info = json!({"id": "ses_1", "title": text, "revert": {"messageID": "undone"}});
    format!(
        "{:#}",
        json!({"info": info, "messages": [prompt("m1"), reply, prompt("undone")]})
    )
}

#[test]
fn a_full_export_has_the_ids_of_its_messages_and_parts() {
    let mut told = Told::default();
    let export = export("ok", json!({"command": "ls"}));
    assert_eq!(read_export(export.as_bytes(), &mut told), Ok(()));
    assert_eq!(
        told.0[..5],
        [
            r#"Id("ses_1")"#,
            r#"Title("ok")"#,
            "m1 ok",
            "m2.0 ok",
            "p2 ls: ok"
        ]
    );
    assert_eq!(told.0.len(), 5);
}

#[test]
fn placeholders_are_dropped() {
    let mut told = Told::default();
    let export = export("[redacted:text:p1]", json!({"redacted": "tool-input:p2"}));
    assert_eq!(read_export(export.as_bytes(), &mut told), Ok(()));
    assert_eq!(told.0, [r#"Id("ses_1")"#]);
}

#[test]
fn an_export_that_is_cut_short_or_is_none_is_refused() {
    let whole = export("ok", json!({}));
    for (text, cause) in [
        (&whole[..whole.len() - 9], "ends in the middle"),
        ("Session not found", "no list of messages"),
    ] {
        let error = read_export(text.as_bytes(), &mut Told::default()).unwrap_err();
        assert!(error.message.contains(cause), "{error}");
    }
}
