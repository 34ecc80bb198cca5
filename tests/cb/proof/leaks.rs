//! A secret that is planted anywhere leaves only where the output is raw by design.

use serde_json::json;

use super::tour;
use crate::support::claude::Claude;
use crate::support::{Sandbox, assert_has};

/// The visits that return files byte for byte.
const RAW: [&str; 3] = ["bridge_get", "cache resolve", "context_resolve"];

#[test]
fn no_command_tool_prompt_resource_or_hook_shows_one() {
    let (sandbox, mut rng) = (Sandbox::new(), fastrand::Rng::with_seed(4));
    let mut planted = Vec::new();
    let mut secret = |place: &'static str| {
        let body: String = (0..36).map(|_| rng.alphanumeric()).collect();
        planted.push((place, body.clone()));
        format!("ghp_{body}")
    };
    let branch = format!("fix/{}", secret("branch"));
    let mut totals = |place| format!("Totals need {}", secret(place));

    sandbox.write("cart.py", "old\n");
    sandbox.git(&["checkout", "-qb", &branch]);
    sandbox.git(&["add", "."]);
    sandbox.git(&["commit", "-qm", &totals("commit")]);
    sandbox.write("cart.py", totals("diff"));
    sandbox.write(totals("file name"), "");
    sandbox.write("output.txt", totals("program's output"));
    sandbox.write(
        "docs/guide.md",
        format!("# {}\n{}\n", totals("heading"), totals("doc")),
    );
    sandbox.write(".context/api/routes.md", totals("context"));
    let contract = format!(
        "## Version\n{}\n\n{}\n",
        totals("version"),
        totals("contract")
    );
    sandbox.write(".context/contracts/stock.md", contract);
    let manifest = json!({"version": "1.0", "domains": {}, "about": totals("manifest")});
    sandbox.write(".context/manifest.json", manifest.to_string());
    let settings = json!({"env": {"NOTE": totals("agent's settings")}});
    sandbox.write(
        sandbox.home.join(".claude/settings.json"),
        settings.to_string(),
    );

    // A title is cut, and a secret that is cut in two no longer has its shape.
    let prompt = format!("{}{}", "Go on. ".repeat(7), totals("prompt"));
    let failure = format!(
        "FAILED test_cart.py::test_sum - {}\n1 failed in 0.1s",
        totals("failure")
    );
    let todos = json!({"todos": [{"content": totals("task"), "status": "pending"}]});
    let mut session = Claude::new(&sandbox, "s1");
    session
        .record(json!({"type": "user", "message": {"role": "user", "content": prompt}, "gitBranch": branch}))
        .say(&format!("I decided that {}.", totals("reply")))
        .shell(&format!("echo '{}'", totals("command")), 0, &totals("output"))
        .shell("pytest", 1, &failure)
        .read("cart.py", &totals("file that was read"))
        .edit("cart.py", "old", &totals("edit"))
        .tool("WebSearch", json!({"query": totals("tool's input")}), &totals("tool's result"))
        .tool("TodoWrite", todos, "Noted")
        .raw(format!("{}\n", json!({"type": totals("unknown record")})))
        .rate_limit();
    let title = json!({"type": "custom-title", "customTitle": totals("title")});
    Claude::new(&sandbox, "s2")
        .user("Hello")
        .raw(format!("{title}\n"));
    let mut write = |command: &[&str], options: &[&'static str]| {
        let mut cb = sandbox.cb(command);
        for option in options {
            cb.args([option, &*totals(option)]);
        }
        let finished = crate::support::Finished::of(&mut cb);
        let echo = finished.stderr.clone() + &finished.ok();
        assert!(!echo.contains("ghp_"), "{command:?}: {echo}");
    };
    write(
        &["checkpoint", "--session", "s1"],
        &["--note", "--decision", "--assumption", "--next"],
    );
    write(
        &["note", "add", "--session", "topic"],
        &["--tag", "--task", "--agent", "--"],
    );
    write(
        &["note", "handoff", "--session", "topic"],
        &["--next", "--question", "--path", "--"],
    );
    sandbox.ok(&["note", "pick", "--select", "new"]);
    write(&["note", "add"], &["--"]);
    let page = totals("web page");

    let stored = sandbox.ok(&["export", "s1", "--format", "json"]);
    let (_, reply) = planted.iter().find(|(place, _)| *place == "reply").unwrap();
    assert_has(&stored, &[reply]);

    let (visits, mut faults) = (tour::take(&sandbox, &page), Vec::new());
    for visit in &visits {
        if visit.has_failed {
            faults.push(format!("`{}` failed: {}", visit.name, visit.output));
        }
        let output = visit.output.to_lowercase();
        let shown = planted.iter().filter(|(_, body)| {
            let body = body.to_lowercase();
            output.contains(&body[..8]) || output.contains(&body[28..])
        });
        let places: Vec<_> = shown.map(|(place, _)| *place).collect();
        let is_raw = RAW.iter().any(|raw| visit.name.starts_with(raw));
        if places.is_empty() == is_raw {
            faults.push(format!("`{}` shows the secrets in {places:?}", visit.name));
        }
    }
    for name in [
        "hook start",
        "history_handoff",
        "search",
        "diff s1",
        "shared-context://raw",
    ] {
        let visit = visits.iter().find(|visit| visit.name == name).unwrap();
        assert_has(&visit.output, &["Totals need [REDACTED:"]);
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
