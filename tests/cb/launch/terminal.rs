//! The terminal UIs' routes, and Ctrl-C. util-linux's `script` provides the terminal.

use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::fakes::{
    Fake, RULE, THREAD_ID, after_claude_was_asked, assert_has_long_request, files_holding,
    long_request, wait_until,
};
use crate::support::{Sandbox, assert_has, assert_lacks};

fn in_terminal(sandbox: &Sandbox, arguments: &str) -> Command {
    let mut command = sandbox.command("script");
    command.env("CB", env!("CARGO_BIN_EXE_cb"));
    command.args(["-qefc", &format!(r#"exec "$CB" {arguments}"#), "/dev/null"]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    command
}

fn start(sandbox: &Sandbox, arguments: &str) -> Child {
    in_terminal(sandbox, arguments)
        .spawn()
        .expect("these tests need `script`")
}

#[track_caller]
fn finish(mut terminal: Child, code: i32) -> String {
    // Closing the keyboard would type an end of file.
    let _keyboard = terminal.stdin.take();
    let output = terminal.wait_with_output().unwrap();
    let screen = String::from_utf8_lossy(&output.stdout).into_owned();
    assert_eq!(output.status.code(), Some(code), "{screen}");
    screen
}

#[test]
fn claude_takes_the_handoff_as_input_and_keeps_the_screen() {
    let sandbox = after_claude_was_asked(RULE);
    let claude = Fake::install(&sandbox, "claude", "[ -t 1 ] && [ -t 2 ]");
    finish(start(&sandbox, "continue --to claude"), 0);
    assert_has(&claude.noted("input"), &[RULE]);
    assert_eq!(claude.arguments().len(), 2);
}

#[test]
fn opencode_keeps_the_keyboard_and_the_users_settings_and_gets_a_plugin() {
    let request = r#"Print `${total}` and "quit" \ now."#;
    let sandbox = after_claude_was_asked(request);
    let work = r#"printf %s "$OPENCODE_CONFIG_CONTENT" > "$seen/config"
        cat "$CB_DATA_DIR"/launch/*/*.js > "$seen/plugin" && [ -t 0 ]"#;
    let opencode = Fake::install(&sandbox, "opencode", work);
    let own = r#"{"model": "mine", /* kept */ "plugin": ["theirs"]}"#;

    let mut command = in_terminal(&sandbox, "continue --to opencode");
    finish(
        command.env("OPENCODE_CONFIG_CONTENT", own).spawn().unwrap(),
        0,
    );

    let config: Value = serde_json::from_str(&opencode.noted("config")).unwrap();
    let url = config["plugin"][1].as_str().unwrap();
    assert_eq!(config, json!({"model": "mine", "plugin": ["theirs", url]}));
    let path = url::Url::parse(url).unwrap().to_file_path().unwrap();
    assert!(path.starts_with(sandbox.data_dir()) && !path.exists());
    let plugin = opencode.noted("plugin");
    let literal = plugin
        .lines()
        .next()
        .unwrap()
        .strip_prefix("const handoff = ")
        .unwrap();
    let handoff: String = serde_json::from_str(literal.trim_end_matches(';')).unwrap();
    assert_has(&handoff, &[request]);
    assert_has(
        &opencode.arguments().join(" "),
        &["--prompt Continue", "[cb continue "],
    );
}

#[test]
fn codex_resumes_a_thread_that_holds_the_handoff() {
    let sandbox = after_claude_was_asked(&long_request());
    let codex = Fake::install(&sandbox, "codex", "[ -t 0 ]");

    finish(
        start(&sandbox, "continue --to codex --budget 100000 -- --search"),
        0,
    );

    let injected = codex.call("thread/inject_items");
    assert_eq!(injected["threadId"], THREAD_ID);
    let handoff = injected["items"][0]["content"][0]["text"].as_str().unwrap();
    assert_has_long_request(handoff);
    let arguments = codex.arguments();
    assert_eq!(arguments, ["resume", THREAD_ID, &arguments[2], "--search"]);
    assert_has(&arguments[2], &["[cb continue "]);
    assert_lacks(&arguments[2], &["Rule 1"]);
}

#[test]
fn codexs_thread_begins_under_the_users_profile() {
    let sandbox = after_claude_was_asked(RULE);
    let codex = Fake::install(&sandbox, "codex", "");
    sandbox.write(
        sandbox.home.join(".codex/review.config.toml"),
        "sandbox_mode = 'read-only'\nmodel = 'a'",
    );

    finish(
        start(&sandbox, "continue --to codex -- -p review -c model=b"),
        0,
    );

    let config = json!({"sandbox_mode": "read-only", "model": "b"});
    assert_eq!(codex.call("thread/start"), json!({"config": config}));
}

#[test]
fn codex_is_not_sent_to_another_provider_than_the_user_chose() {
    let sandbox = after_claude_was_asked(RULE);
    let codex = Fake::install(&sandbox, "codex", "");
    let screen = finish(start(&sandbox, "continue --to codex -- --oss"), 0);
    assert_has(&screen, &["cannot take a handoff with `--oss`", "handoffs"]);
    assert!(!codex.was_started());
}

#[test]
fn gemini_is_pointed_to_private_files_that_it_will_not_cut() {
    let long_line = "Restock the shelf. ".repeat(300);
    let sandbox = after_claude_was_asked(&(long_request() + &long_line));
    let work = r#"cd "$2" && for name in $4; do case $name in @*)
        cat "${name#@}" >> "$seen/attached"; echo >> "$seen/attached"
        [ "$(wc -l < "${name#@}")" -lt 2000 ] && [ "$(stat -c %a "${name#@}")" = 600 ] || exit 1
    esac; done"#;
    let gemini = Fake::install(&sandbox, "gemini", work);

    finish(start(&sandbox, "continue --to gemini --budget 100000"), 0);

    let attached = gemini.noted("attached");
    assert_has_long_request(&attached);
    assert!(attached.lines().all(|line| line.len() <= 2000));
    assert_has(&attached.replace('\n', ""), &[long_line.trim_end()]);
    assert_lacks(&gemini.noted("arguments"), &["Rule 1"]);
    assert_eq!(
        files_holding(&sandbox.root, "[end of cb handoff]"),
        [gemini.seen.join("attached")]
    );
}

#[test]
fn files_that_a_killed_cb_left_for_gemini_go_at_the_next_launch() {
    let sandbox = after_claude_was_asked(RULE);
    Fake::install(&sandbox, "gemini", "kill -KILL $PPID");
    finish(start(&sandbox, "continue --to gemini"), 137);
    assert_eq!(files_holding(&sandbox.data_dir(), RULE).len(), 1);

    Fake::install(&sandbox, "gemini", "");
    finish(start(&sandbox, "continue --to gemini"), 0);
    assert_eq!(files_holding(&sandbox.data_dir(), RULE).len(), 0);
}

fn press_ctrl_c(terminal: &mut Child) {
    terminal.stdin.as_mut().unwrap().write_all(b"\x03").unwrap();
    // The terminal echoes the key once it has sent the signal.
    let mut screen = Vec::new();
    while !screen.ends_with(b"^C") {
        let mut byte = [0];
        terminal
            .stdout
            .as_mut()
            .unwrap()
            .read_exact(&mut byte)
            .unwrap();
        screen.extend(byte);
    }
}

#[test]
fn ctrl_c_reaches_the_agent_and_cb_outlives_it() {
    let sandbox = after_claude_was_asked(RULE);
    let work = r#"trap 'exit 5' INT; : > "$seen/ready"; for _ in $(seq 600); do sleep 0.1; done"#;
    let claude = Fake::install(&sandbox, "claude", work);
    let mut terminal = start(&sandbox, "continue --to claude");
    claude.wait_for("ready");

    press_ctrl_c(&mut terminal);

    finish(terminal, 5);
    assert_eq!(sandbox.json(&["sessions"])[0]["status"], "failed");
}

#[test]
fn ctrl_c_is_not_sent_a_second_time() {
    let sandbox = after_claude_was_asked(RULE);
    // Out of the terminal's reach, this agent hears only what cb passes on.
    let work =
        r#"echo $PPID > "$seen/cb"; exec setsid sh -c ': > "$0/ready"; exec sleep 60' "$seen""#;
    let claude = Fake::install(&sandbox, "claude", work);
    let mut terminal = start(&sandbox, "continue --to claude");
    claude.wait_for("ready");

    press_ctrl_c(&mut terminal);
    let cb = Pid::from_raw(claude.noted("cb").trim().parse().unwrap()).unwrap();
    kill_process(cb, Signal::TERM).unwrap();

    finish(terminal, 143);
}

#[test]
fn closing_the_terminal_ends_the_agent_and_is_recorded() {
    let sandbox = after_claude_was_asked(RULE);
    let work = r#": > "$seen/ready"; exec sleep 120"#;
    let claude = Fake::install(&sandbox, "claude", work);
    let mut terminal = start(&sandbox, "continue --to claude");
    claude.wait_for("ready");

    terminal.kill().unwrap();
    terminal.wait().unwrap();

    wait_until("the session is marked as failed", || {
        sandbox.json(&["sessions"])[0]["status"] == "failed"
    });
}
