//! Starts Codex.
//!
//! `codex exec` takes the handoff as its input. The terminal UI refuses any input, so there the
//! handoff is put into the thread through Codex's app server, and the UI resumes that thread.

mod app_server;
mod dialogue;
mod settings;

use self::app_server::AppServer;
use crate::agents::launch::{self, Launcher, Program, Route, add_backslashes};
use crate::redact::Redacted;

/// These choose a server or a provider, which a thread begun by cb would not have.
const ELSEWHERE: &[&str] = &["--remote", "--cloud", "--oss", "--local-provider"];

pub struct Launch;

impl Launcher for Launch {
    fn plan(&self, program: &Program<'_>, launch: &mut launch::Launch) -> Route {
        if program.request.headless {
            unattended(program, launch)
        } else {
            in_terminal(program, launch)
        }
    }
}

fn unattended(program: &Program<'_>, launch: &mut launch::Launch) -> Route {
    let request = program.request;
    // Options such as `--sandbox` belong to `exec`, and are refused after `resume`.
    launch.args(["exec"]);
    launch.args(request.arguments);
    if let Some(id) = request.resume {
        if settings::may_hold_prompt(request.arguments) {
            return Err("`codex exec resume` would drop the prompt given after `--`".into());
        }
        program.confirm(&["exec"], &["resume"])?;
        // Finds out now whether the thread is free, while a fresh start is still possible.
        AppServer::start(program)?.load_thread(id, &settings::overrides(request)?)?;
        launch.args(["resume", id, "-"]);
    }
    if let Some(briefing) = request.briefing {
        program.confirm(&["exec"], &["stdin"])?;
        program.feed(launch, &escape_skills(program, briefing.handoff))?;
    }
    Ok(())
}

/// Turns `$deploy`, which would set the skill of that name to work, into `$\deploy`.
fn escape_skills(program: &Program<'_>, handoff: &Redacted) -> Redacted {
    let names = handoff.match_indices('$').map(|(dollar, _)| dollar + 1);
    let mut names = names
        .filter(|&start| handoff[start..].starts_with(char::is_alphanumeric))
        .peekable();
    // A Codex that cannot list its skills is from before it had any.
    let list = |_| {
        AppServer::start(program)
            .and_then(|mut server| server.skills())
            .ok()
    };
    let skills = names.peek().and_then(list).unwrap_or_default();
    let is_skill = |&start: &usize| {
        skills
            .iter()
            .any(|skill| handoff[start..].starts_with(skill))
    };
    add_backslashes(handoff, names.filter(is_skill))
}

fn in_terminal(program: &Program<'_>, launch: &mut launch::Launch) -> Route {
    let request = program.request;
    if let Some(briefing) = request.briefing {
        program.confirm(&[], &["resume"])?;
        if let Some(option) = ELSEWHERE.iter().find(|option| program.user_gave(&[option])) {
            return Err(
                format!("Codex's terminal UI cannot take a handoff with `{option}`").into(),
            );
        }
        let settings = settings::overrides(request)?;
        let mut server = AppServer::start(program)?;
        let id = match request.resume {
            Some(id) => server.load_thread(id, &settings).map(|()| id.to_owned())?,
            None => server.start_thread(&settings)?,
        };
        server.add_user_message(&id, briefing.handoff)?;
        launch.args(["resume", &id, briefing.prompt]);
        launch.native_id = Some(id);
    } else if let Some(id) = request.resume {
        program.confirm(&[], &["resume"])?;
        launch.args(["resume", id]);
    }
    launch.args(request.arguments);
    Ok(())
}
