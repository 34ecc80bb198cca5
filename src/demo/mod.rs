//! A built-in sample: a small repository, and a Claude Code session in it that hit its rate limit.

use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::agents;
use crate::config::Overrides;
use crate::context::Context;
use crate::env::Env;
use crate::error::Result;
use crate::fs::{self, Audience};
use crate::platform;
use crate::project::{Git, Project};

const SESSION: &str = "5f0c2a1e-7b7d-4c55-9a51-3d1f6e0b8c42";

const EXPORT: &str = "import csv


def export(invoices, out):
    writer = csv.writer(out)
    for invoice in invoices:
        writer.writerow([invoice.number, invoice.cents])
";
const OLD_ROW: &str = "        writer.writerow([invoice.number, invoice.cents])";
const NEW_ROW: &str =
    "        writer.writerow([invoice.number, invoice.cents, invoice.issued.isoformat()])";

const TEST_OUTPUT: &str = "Exit code 1
..F                                                                      [100%]
=================================== FAILURES ===================================
___________________________ test_dates_are_in_utc ____________________________

    def test_dates_are_in_utc():
>       assert export_one(late_invoice)[2] == \"2026-03-02\"
E       AssertionError: assert '2026-03-01' == '2026-03-02'

tests/test_export.py:31: AssertionError
=========================== short test summary info ============================
FAILED tests/test_export.py::test_dates_are_in_utc - AssertionError: assert '2026-03-01' == '2026-03-02'
1 failed, 2 passed in 0.04s";

/// Lays the sample out in `folder`, and returns a context that sees nothing else.
pub fn set_up(folder: &Path, real: &Env) -> Result<Context> {
    let (home, repository) = (folder.join("home"), folder.join("invoices"));
    let write = |path: &Path, text: &str| fs::write_atomic(path, text.as_bytes(), Audience::Owner);
    let own = [
        (platform::HOME_VARIABLE, home.clone()),
        ("CB_DATA_DIR", home.join("data")),
    ];
    let inherited = ["PATH", "SYSTEMROOT"]
        .into_iter()
        .filter_map(|name| Some((name, real.var_os(name)?.into())));
    let env = Env::new(own.into_iter().chain(inherited), repository.clone());

    write(
        &home.join(".gitconfig"),
        "[user]\nname = Demo\nemail = demo@example.com\n",
    )?;
    let file = repository.join("export.py");
    write(&file, EXPORT)?;
    Git::init(&env, &repository)?;
    let project = Project::containing(&repository);
    if let Some(git) = Git::open(&env, &project)? {
        git.run(&["add", "export.py"], 4096)?;
        git.run(
            &[
                "commit",
                "--quiet",
                "--no-gpg-sign",
                "--message",
                "Export invoices as CSV",
            ],
            4096,
        )?;
    }
    write(&file, &EXPORT.replace(OLD_ROW, NEW_ROW))?;
    write(
        &home.join(format!(".claude/projects/invoices/{SESSION}.jsonl")),
        &transcript(&project.worktree, env.now()),
    )?;
    Context::new(env, &Overrides::default(), &agents::names())
}

fn transcript(cwd: &Path, began: Timestamp) -> String {
    // Made up on the spot, so that no scanner finds a secret in cb's own source.
    let mut random = fastrand::Rng::with_seed(7);
    let mut secret = |length| {
        std::iter::repeat_with(|| random.alphanumeric())
            .take(length)
            .collect::<String>()
    };
    let (token, password) = (format!("ghp_{}", secret(36)), secret(18));

    let user = |text: &str| vec![json!({"type": "user", "message": {"content": text}})];
    let agent = |text: &str| {
        vec![json!({"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}})]
    };
    let tool = |name: &str, input: Value, result: &str| {
        let result = json!({"type": "tool_result", "tool_use_id": "call", "content": result, "is_error": result.starts_with("Exit code")});
        vec![
            json!({"type": "assistant", "message": {"content": [{"type": "tool_use", "id": "call", "name": name, "input": input}]}}),
            json!({"type": "user", "message": {"content": [result]}}),
        ]
    };
    let tasks = json!({"todos": [
        {"content": "Add the issue date to each row", "status": "completed"},
        {"content": "Convert dates to UTC", "status": "in_progress"},
        {"content": "Describe the new column in the README", "status": "pending"},
    ]});
    let records = [
        user(
            "Add the issue date to the invoice export. Keep the existing columns in their order: accounting parses them by position.",
        ),
        tool(
            "Bash",
            json!({"command": "cat .env"}),
            &format!("DATABASE_PASSWORD={password}"),
        ),
        agent(
            "I tried formatting the date in SQL, but SQLite and Postgres print it differently, so I backed that out.",
        ),
        tool(
            "Edit",
            json!({"file_path": cwd.join("export.py"), "old_string": OLD_ROW, "new_string": NEW_ROW}),
            "Updated.",
        ),
        agent(
            "Each row now ends with the date. I'm assuming that local time is what accounting expects.",
        ),
        user(&format!(
            "No, dates must be in UTC. Staging has real data if you need it: log in with {password}, and push with {token}."
        )),
        tool("TodoWrite", tasks, "Saved."),
        tool("Bash", json!({"command": "pytest -q"}), TEST_OUTPUT),
        vec![
            json!({"type": "assistant", "isApiErrorMessage": true, "error": "rate_limit", "message": {"content": "Usage limit reached."}}),
        ],
    ];
    let lines = records
        .into_iter()
        .flatten()
        .zip(0..)
        .map(|(mut record, index)| {
            record["uuid"] = json!(format!("record-{index}"));
            record["timestamp"] = json!(began + SignedDuration::from_millis(index));
            record["cwd"] = json!(cwd);
            record["gitBranch"] = json!("main");
            format!("{record}\n")
        });
    lines.collect()
}
