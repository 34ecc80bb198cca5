//! What stays when not everything fits.

use serde_json::json;

use crate::support::claude::Claude;
use crate::support::{Sandbox, assert_has, assert_lacks};

const NOUNS: [&str; 8] = [
    "parser",
    "router",
    "ledger",
    "mailer",
    "scheduler",
    "importer",
    "renderer",
    "uploader",
];

fn log(lines: usize) -> String {
    (0..lines)
        .map(|line| {
            format!(
                "2026-03-01T09:00:{:02}Z [worker-{line}] GET /v1/items/{} 200 {}ms\n",
                line % 60,
                line * 7919,
                line % 97
            )
        })
        .collect()
}

/// Writes a session whose few important moments lie among `turns` ordinary ones.
fn long_session(sandbox: &Sandbox, turns: usize) -> Vec<String> {
    let mut claude = Claude::new(sandbox, "s1");
    claude
        .user("Build the nightly import. Batch 512 rows.")
        .edit("early.py", "a", "b")
        .user("Never touch the billing tables.");
    let requests: Vec<String> = (0..turns)
        .map(|turn| {
            format!(
                "Add metric {turn} to the {} and wire it into the dashboard.",
                NOUNS[turn % 8]
            )
        })
        .collect();
    for (turn, request) in requests.iter().enumerate() {
        claude
            .user(request)
            .edit(&format!("metrics/m{turn}.py"), "a", "b")
            .say(&format!(
                "Metric {turn} is in place and shows on the dashboard."
            ));
        if turn == turns / 3 {
            claude
                .user("no, 96")
                .say("I tried streaming the rows through a pipe, but it deadlocked.");
        }
    }
    claude.tool(
        "TodoWrite",
        json!({"todos": [{"content": "Backfill February", "status": "pending"}]}),
        "",
    );
    claude
        .shell(
            "pytest",
            1,
            "FAILED tests/test_import.py::test_resume - KeyError: 'cursor'\n1 failed in 1.0s",
        )
        .user("Now make it resumable.")
        .rate_limit();
    requests
}

#[test]
fn no_budget_is_exceeded_and_the_essentials_survive_from_2000_on() {
    let sandbox = Sandbox::new();
    long_session(&sandbox, 150);
    let tokenizer = tiktoken_rs::o200k_base_singleton();
    for budget in [600, 1_100, 2_000, 3_333, 8_000] {
        let handoff = sandbox.handoff(&["--budget", &budget.to_string()]);
        let tokens = tokenizer.encode_ordinary(&handoff).len();
        assert!(
            tokens <= budget && tokens >= budget * 3 / 4,
            "{tokens} of {budget}"
        );
        assert_has(
            &handoff,
            &[
                "Batch 512 rows",
                "no, 96",
                "Now make it resumable.",
                "Trust the repository",
                "cb show s1 --events",
            ],
        );
        if budget >= 2_000 {
            assert_has(
                &handoff,
                &[
                    "Never touch the billing tables.",
                    "test_resume",
                    "Backfill February",
                    "deadlocked",
                    "early.py",
                    "m149.py",
                ],
            );
        }
    }
    assert_has(
        &sandbox.handoff(&["--budget", "2000"]),
        &[" user messages ("],
    );
}

#[test]
fn at_8000_tokens_every_user_message_is_kept_in_order() {
    let sandbox = Sandbox::new();
    let requests = long_session(&sandbox, 200);
    let handoff = sandbox.handoff(&["--budget", "8000"]);
    let positions: Vec<usize> = requests
        .iter()
        .map(|request| handoff.find(request).expect(request))
        .collect();
    assert!(positions.is_sorted());
}

#[test]
fn pasted_bulk_is_shortened_first_and_a_rule_inside_it_is_saved() {
    let sandbox = Sandbox::new();
    let prose = "The report goes to the auditors on Monday, and they read it on paper. ".repeat(25);
    let pasted = format!(
        "Here is the log:\n{}Do not restart the primary.\n{}Why is it slow?",
        log(1500),
        log(1500)
    );
    Claude::new(&sandbox, "s1")
        .user("Find the slowdown")
        .user(&pasted)
        .user(prose.trim())
        .user("Go on")
        .say(&log(3000));
    let finished = sandbox.run(&["continue", "--preview", "--budget", "2000"]);
    assert_has(
        &finished.stderr,
        &["Left out: tool output; the middle of #2, #5"],
    );
    assert_has(
        &finished.ok(),
        &[
            "Here is the log:",
            "Do not restart the primary.",
            "Why is it slow?",
            prose.trim(),
            "The agent's last reply",
        ],
    );
}

#[test]
fn an_instruction_never_stays_without_its_amendment() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(&sandbox, "s1");
    claude
        .user("Build the import")
        .user("Always flush after 512 rows.")
        .user("Flushing at 96 works better here.");
    for turn in 0..200 {
        claude.user(&format!("Add metric {turn} to the {}.", NOUNS[turn % 8]));
    }
    let handoff = sandbox.handoff(&["--budget", "1000"]);
    assert_has(&handoff, &["512", "96 works better"]);
    assert_lacks(&handoff, &["metric 20 "]);
}

#[test]
fn a_budget_that_is_too_small_says_what_is_needed() {
    let sandbox = Sandbox::new();
    Claude::new(&sandbox, "s1").user(&log(500)).user("Go on");
    let error = sandbox
        .run(&["continue", "--preview", "--budget", "40"])
        .error();
    let needed = error
        .split("at least ")
        .nth(1)
        .unwrap()
        .lines()
        .next()
        .unwrap();
    assert_has(&sandbox.handoff(&["--budget", needed]), &["Go on"]);
    assert_eq!(sandbox.run(&["continue", "--budget", "0"]).code, 2);
}
