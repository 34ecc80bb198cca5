//! `cb` in a real terminal, which tmux provides.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::agent::Agent;
use super::lab::Lab;
use super::model::{Request, Step};

const PATIENCE: Duration = Duration::from_secs(180);
const REPLY: &str = "Picking this up now";

/// Runs `cb continue` in a terminal until the agent's UI shows the model's reply. Then closes the
/// terminal, waits for cb to record that, and returns what the model was sent.
pub fn continue_in(lab: &Lab, agent: Agent, options: &[&str]) -> Result<Request> {
    lab.model.script(vec![Step::Say(REPLY.into())]);
    // The shell keeps the last screen there if cb ends early.
    let script = r#"cb "$@"; echo "cb ended with $?"; sleep 600"#;
    let start = [
        "new-session",
        "-d",
        "-x",
        "160",
        "-y",
        "50",
        "sh",
        "-c",
        script,
        "sh",
    ];
    lab.run(
        "tmux",
        &[&start[..], &["continue", "--to", agent.name()], options].concat(),
    )?;

    let screen = || lab.run("tmux", &["capture-pane", "-p"]).unwrap_or_default();
    wait_until(|| {
        [REPLY, "cb ended"]
            .iter()
            .any(|text| screen().contains(text))
    });
    if !screen().contains(REPLY) {
        bail!("{agent} never showed the model's reply:\n{}", screen());
    }
    // Agents write their history a moment after they show it.
    std::thread::sleep(Duration::from_secs(2));
    lab.run("tmux", &["kill-server"])?;
    let is_running = || lab.run("pgrep", &["--full", "^cb continue"]).is_ok();
    if !wait_until(|| !is_running()) {
        bail!("cb outlived its terminal");
    }
    Ok(lab.model.requests_of(agent)?.remove(0))
}

fn wait_until(is_done: impl Fn() -> bool) -> bool {
    let started = Instant::now();
    while !is_done() {
        if started.elapsed() > PATIENCE {
            return false;
        }
        std::thread::sleep(Duration::from_millis(500));
    }
    true
}
