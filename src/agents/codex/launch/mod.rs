//! Starts Codex.
//!
//! `codex exec` takes the handoff as its input. The terminal UI refuses any input, so there the
//! handoff is put into the thread through Codex's app server, and the UI resumes that thread.

mod app_server;
mod dialogue;

use self::app_server::AppServer;
use crate::agents::launch::{self, Launcher, Program, Route};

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
        program.confirm(&["exec"], &["resume"])?;
        // Codex's daemon keeps a thread to itself for a while after the terminal UI has left it.
        AppServer::start(program)?.open_thread(Some(id))?;
        launch.args(["resume", id, "-"]);
    }
    if let Some(briefing) = request.briefing {
        program.confirm(&["exec"], &["stdin"])?;
        program.feed(launch, briefing.handoff)?;
    }
    Ok(())
}

fn in_terminal(program: &Program<'_>, launch: &mut launch::Launch) -> Route {
    let request = program.request;
    if let Some(briefing) = request.briefing {
        program.confirm(&[], &["resume"])?;
        let mut server = AppServer::start(program)?;
        let id = server.open_thread(request.resume)?;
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
