//! Starts OpenCode. In both modes it takes its input as the first message.

use crate::agents::launch::{self, Launcher, Program, Route};

const SESSION_CHOOSERS: &[&str] = &["--session", "-s", "--continue", "-c", "--fork"];

pub struct Launch;

impl Launcher for Launch {
    fn plan(&self, program: &Program<'_>, launch: &mut launch::Launch) -> Route {
        let request = program.request;
        if request.headless {
            launch.args(["run"]);
        }
        if let Some(id) = request.resume {
            program.leave_choice_to_user(SESSION_CHOOSERS)?;
            if request.briefing.is_some() && !request.headless {
                let reason = "OpenCode's terminal UI does not send a prompt to a resumed session";
                return Err(reason.to_owned().into());
            }
            program.confirm(&[], &["--session"])?;
            launch.args(["--session", id]);
        }
        if let Some(briefing) = request.briefing {
            // The terminal UI reads its input as part of this option's value, given or not.
            program.confirm(&[], &[if request.headless { "run" } else { "--prompt" }])?;
            program.feed(launch, briefing.handoff)?;
        }
        launch.args(request.arguments);
        Ok(())
    }
}
