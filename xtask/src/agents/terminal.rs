//! `cb` in a real terminal, which tmux provides.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::agent::Agent;
use super::lab::Lab;
use super::model::{Request, Step};

const PATIENCE: Duration = Duration::from_secs(120);
const REPLIES: [&str; 2] = ["Picking this up now", "I heard you"];
const TYPED: &str = "Carry on please";

/// Runs `cb continue` in a terminal, and answers the agent's first reply on the keyboard. Then
/// closes the terminal, waits for cb to record that, and returns the model's first request.
pub fn continue_in(lab: &Lab, agent: Agent, options: &[&str]) -> Result<Request> {
    lab.model
        .script(REPLIES.map(|reply| Step::Say(reply.into())).into());
    open(
        lab,
        &[&["cb", "continue", "--to", agent.name()], options].concat(),
    )?;

    wait_to_see(lab, REPLIES[0])?;
    if matches!(agent, Agent::Claude | Agent::Gemini) {
        // Declines Claude Code's offer of its auto mode, and Gemini CLI's to trust cb's folder.
        press(lab, "Escape")?;
    }
    press(lab, TYPED)?;
    wait_to_see(lab, TYPED)?;
    press(lab, "Enter")?;
    wait_to_see(lab, REPLIES[1])?;

    // Agents write their history a moment after they show it.
    sleep(Duration::from_secs(2));
    lab.run("tmux", &["kill-server"])?;
    let has_ended = || lab.run("pgrep", &["--full", "^cb continue"]).is_err();
    ensure!(wait_until(has_ended), "cb outlived its terminal");
    let mut requests = lab.model.requests_of(agent)?;
    requests[1].has(&["[cb handoff ", TYPED])?;
    Ok(requests.remove(0))
}

/// Starts a command in a new terminal.
pub fn open(lab: &Lab, command: &[&str]) -> Result<()> {
    // The shell keeps the last screen there if the command ends early.
    let script = r#""$@"; echo "the command ended with $?"; sleep 600"#;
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
    lab.run("tmux", &[&start[..], command].concat()).map(drop)
}

pub fn press(lab: &Lab, keys: &str) -> Result<()> {
    // The UIs take keys that come close together for a paste.
    sleep(Duration::from_secs(2));
    lab.run("tmux", &["send-keys", keys]).map(drop)
}

pub fn wait_to_see(lab: &Lab, text: &str) -> Result<()> {
    let screen = || lab.run("tmux", &["capture-pane", "-p"]).unwrap_or_default();
    wait_until(|| {
        [text, "the command ended"]
            .iter()
            .any(|text| screen().contains(text))
    });
    ensure!(
        screen().contains(text),
        "the terminal never showed `{text}`:\n{}",
        screen()
    );
    Ok(())
}

fn wait_until(is_done: impl Fn() -> bool) -> bool {
    let started = Instant::now();
    while !is_done() {
        if started.elapsed() > PATIENCE {
            return false;
        }
        sleep(Duration::from_millis(500));
    }
    true
}
