//! Exit codes, and signals that are sent to cb alone.

use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use super::fakes::{Fake, RULE, after_claude_was_asked};
use crate::support::Sandbox;

const CONTINUE: [&str; 5] = ["--json", "continue", "--to", "codex", "--headless"];
const IDLE: &str = r#": > "$seen/ready"; exec sleep 60"#;

fn status(sandbox: &Sandbox) -> Value {
    sandbox.json(&["sessions"])[0]["status"].take()
}

fn send(cb: &Child, signal: Signal) {
    kill_process(Pid::from_child(cb), signal).unwrap();
}

#[test]
fn the_exit_code_is_the_agents_and_sets_the_status() {
    for (work, code, expected) in [
        ("", 0, "paused"),
        ("exit 7", 7, "failed"),
        ("kill -KILL $$", 137, "failed"),
    ] {
        let sandbox = after_claude_was_asked(RULE);
        Fake::install(&sandbox, "codex", work);
        assert_eq!(sandbox.run(&CONTINUE).code, code);
        assert_eq!(status(&sandbox), expected);
    }
}

#[test]
fn a_signal_is_passed_on_and_the_result_still_recorded() {
    for (signal, code) in [(Signal::INT, 130), (Signal::TERM, 143), (Signal::HUP, 129)] {
        let sandbox = after_claude_was_asked(RULE);
        let codex = Fake::install(&sandbox, "codex", IDLE);
        let mut command = sandbox.cb(&CONTINUE);
        let cb = command
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        codex.wait_for("ready");
        assert_eq!(status(&sandbox), "active");

        send(&cb, signal);

        let output = cb.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(code));
        assert_eq!(
            serde_json::from_slice::<Value>(&output.stdout).unwrap()["exit_code"],
            code
        );
        assert_eq!(status(&sandbox), "failed");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn under_nohup_a_hang_up_ends_nothing() {
    let sandbox = after_claude_was_asked(RULE);
    let codex = Fake::install(&sandbox, "codex", IDLE);
    let mut command = sandbox.command("nohup");
    command.arg(env!("CARGO_BIN_EXE_cb")).args(CONTINUE);
    let mut cb = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    codex.wait_for("ready");

    send(&cb, Signal::HUP);
    send(&cb, Signal::TERM);

    assert_eq!(cb.wait().unwrap().code(), Some(143));
}
