//! The session picker. It draws what the store knows at once, and loads the rest behind.

mod loader;
mod state;
mod view;

use std::sync::Arc;
use std::time::Duration;

use self::loader::Loader;
use self::state::{Flow, State};
use super::screen::{Input, Screen, Theme};
use crate::agents::Agent;
use crate::context::Context;
use crate::error::Result;
use crate::history::{History, Scope, Session};

/// How often the screen looks for what has loaded.
const TICK: Duration = Duration::from_millis(20);

/// What the user wants done.
pub enum Choice {
    Continue(Box<Session>, &'static Agent),
    /// Reopen the session in its own agent, with no handoff.
    Resume(Box<Session>),
    Fresh(&'static Agent),
    Quit,
    Interrupted,
}

/// Shows the picker, with `target` as the agent to continue in until the user chooses another.
pub fn pick(context: &Arc<Context>, target: &'static Agent) -> Result<Choice> {
    let mut state = State::new(context, target);
    state.set_sessions(History::as_stored(context)?.sessions(Scope::Everywhere, None)?);
    let mut screen = Screen::open()?;
    let theme = Theme::of(&context.env);
    screen.draw(|frame| view::draw(frame, &mut state, theme))?;
    let loader = Loader::start(context);
    loop {
        state.wishes().into_iter().for_each(|wish| loader.ask(wish));
        let mut has_changed = false;
        let mut patience = TICK;
        // Keys that are typed or pasted together are drawn once.
        while let Some(input) = screen.input(std::mem::take(&mut patience))? {
            has_changed = true;
            match input {
                Input::Interrupt => return Ok(Choice::Interrupted),
                Input::Key(key) => match state.press(key) {
                    Flow::Done(choice) => return Ok(choice),
                    Flow::Stay => {}
                },
                Input::Resized => {}
            }
        }
        for loaded in loader.loaded() {
            state.receive(loaded);
            has_changed = true;
        }
        if has_changed {
            screen.draw(|frame| view::draw(frame, &mut state, theme))?;
        }
    }
}
