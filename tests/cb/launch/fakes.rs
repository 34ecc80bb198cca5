//! Agents that note how they were started, and a session for them to continue.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::Sandbox;
use crate::support::claude::Claude;

pub const SOURCE_ID: &str = "0a11ce00-0000-4000-8000-000000000001";
pub const THREAD_ID: &str = "0b0b0000-0000-7000-8000-000000000002";
pub const RULE: &str = "Keep every price in whole cents.";
pub const AGENTS: [&str; 4] = ["claude", "codex", "opencode", "gemini"];

const HELP: &str = "--print --session-id --resume exec resume app-server stdin run --session \
                    --prompt plugin --prompt-interactive --include-directories";

/// Answers each call with the one thread and skill, or refuses to load the thread if the file `held` exists.
const APP_SERVER: &str = r#"
tee "$seen/calls" | sed -n -u 's/^{"id":\([0-9]*\),"method":"\([^"]*\)".*/\1 \2/p' | while read -r id method; do
  echo '{"method":"thread/status/changed"}'
  if [ "$method" = thread/resume ] && [ -e "$seen/held" ]; then
    echo '{"id":'$id',"error":{"message":"it already has an active writer"}}'
  else
    echo '{"id":'$id',"result":{"thread":{"id":"THREAD_ID"},"data":[{"skills":[{"name":"deploy"}]}]}}'
  fi
done"#;

pub struct Fake {
    /// Where it notes what it was given.
    pub seen: PathBuf,
}

impl Fake {
    /// Installs an agent that lists every flag in its help, and runs `work` when it is started.
    pub fn install(sandbox: &Sandbox, name: &str, work: &str) -> Self {
        Self::with_help(sandbox, name, HELP, work)
    }

    pub fn with_help(sandbox: &Sandbox, name: &str, help: &str, work: &str) -> Self {
        let seen = sandbox.root.join(format!("seen-by-{name}"));
        fs::create_dir_all(&seen).unwrap();
        let app_server = APP_SERVER.replace("THREAD_ID", THREAD_ID);
        let script = format!(
            r#"seen='{}'
case "$*" in
  *--help) echo asked >> "$seen/help"; echo '{help}'; exit ;;
  app-server) {app_server}; exit ;;
esac
printf '%s\n' "$@" > "$seen/arguments"
env > "$seen/environment"
if [ -t 0 ]; then : > "$seen/input"; else cat > "$seen/input"; fi
{work}"#,
            seen.display()
        );
        sandbox.script(name, &script);
        Self { seen }
    }

    pub fn was_started(&self) -> bool {
        self.seen.join("arguments").exists()
    }

    #[track_caller]
    pub fn noted(&self, name: &str) -> String {
        fs::read_to_string(self.seen.join(name)).unwrap()
    }

    pub fn arguments(&self) -> Vec<String> {
        self.noted("arguments")
            .lines()
            .filter(|line| !line.is_empty())
            .map(str::to_owned)
            .collect()
    }

    /// Returns the parameters of the app server's call to `method`.
    #[track_caller]
    pub fn call(&self, method: &str) -> Value {
        let calls = self.noted("calls");
        let mut calls = calls
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap());
        calls.find(|call| call["method"] == method).expect(method)["params"].take()
    }

    /// Waits until the agent has made this file.
    #[track_caller]
    pub fn wait_for(&self, name: &str) {
        wait_until(name, || self.seen.join(name).exists());
    }
}

#[track_caller]
pub fn wait_until(what: &str, is_so: impl Fn() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(
            started.elapsed() < Duration::from_secs(60),
            "waited in vain: {what}"
        );
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Returns a sandbox in which Claude Code was asked this.
pub fn after_claude_was_asked(request: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    Claude::new(&sandbox, SOURCE_ID)
        .user(request)
        .say("I made a start.");
    sandbox
}

/// Returns shell code with which a fake Codex saves a thread: its input's first and last lines,
/// or else `request`, and then `reply`.
pub fn codex_saves(request: &str, reply: &str) -> String {
    format!(
        r#"mkdir -p ~/.codex/sessions/2026/03/01
text=$(sed -n '1p;$p' "$seen/input" | tr '\n' ' ')
now=$(date -u +%Y-%m-%dT%H:%M:%SZ)
cat >> ~/.codex/sessions/2026/03/01/rollout-2026-03-01T11-00-00-{THREAD_ID}.jsonl <<END
{{"timestamp":"$now","type":"session_meta","payload":{{"id":"{THREAD_ID}","cwd":"$PWD"}}}}
{{"timestamp":"$now","type":"event_msg","payload":{{"type":"user_message","message":"${{text:-{request}}}"}}}}
{{"timestamp":"$now","type":"event_msg","payload":{{"type":"agent_message","message":"{reply}"}}}}
END"#
    )
}

/// Returns a request of more than 150 KB, in more than 2,000 lines.
pub fn long_request() -> String {
    (1..=2500)
        .map(|rule| format!("Rule {rule}: the café sells this for no less than it paid for it.\n"))
        .collect()
}

#[track_caller]
pub fn assert_has_long_request(mut text: &str) {
    for line in long_request().lines() {
        text = text.split_once(line).expect(line).1;
    }
}

/// Returns the files below `folder` that hold `text`, leaving out cb's store.
pub fn files_holding(folder: &Path, text: &str) -> Vec<PathBuf> {
    let entries = ignore::WalkBuilder::new(folder)
        .standard_filters(false)
        .build()
        .flatten();
    let paths = entries.filter(|entry| !entry.file_name().to_string_lossy().starts_with("cb.db"));
    let holds = |path: &PathBuf| fs::read_to_string(path).is_ok_and(|found| found.contains(text));
    paths
        .map(ignore::DirEntry::into_path)
        .filter(holds)
        .collect()
}
