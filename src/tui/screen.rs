//! Takes over the terminal, and gives it back however cb ends: by return, panic or signal.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use ratatui::crossterm::event::{self, Event, KeyCode, KeyEvent, KeyModifiers};
use ratatui::crossterm::{cursor, execute};
use ratatui::style::{Color, Style};
use ratatui::{DefaultTerminal, Frame};

use crate::env::Env;
use crate::error::{Error, Result};
use crate::platform;

/// The exit code of a program that the user interrupted.
pub const CANCELLED: u8 = 130;

static IS_OPEN: AtomicBool = AtomicBool::new(false);

pub struct Screen(DefaultTerminal);

pub enum Input {
    Key(KeyEvent),
    /// Ctrl-C.
    Interrupt,
    Resized,
}

impl Screen {
    pub fn open() -> Result<Self> {
        platform::on_termination(|| {
            if close() {
                std::process::exit(CANCELLED.into());
            }
        })
        .map_err(failed)?;
        IS_OPEN.store(true, Ordering::SeqCst);
        // This also restores the terminal before a panic's message is printed.
        ratatui::try_init().map(Self).map_err(|error| {
            close();
            failed(error)
        })
    }

    pub fn draw(&mut self, render: impl FnOnce(&mut Frame<'_>)) -> Result<()> {
        self.0.draw(render).map(drop).map_err(failed)
    }

    /// Waits for input. It polls, because a thread that read keys would steal them from the next program.
    pub fn input(&self, patience: Duration) -> Result<Option<Input>> {
        if !event::poll(patience).map_err(failed)? {
            return Ok(None);
        }
        Ok(match event::read().map_err(failed)? {
            Event::Key(key) if key.is_release() => None,
            Event::Key(KeyEvent {
                code: KeyCode::Char('c'),
                modifiers: KeyModifiers::CONTROL,
                ..
            }) => Some(Input::Interrupt),
            // What was typed before the terminal became raw ends in a line feed.
            Event::Key(KeyEvent {
                code: KeyCode::Char('j'),
                modifiers: KeyModifiers::CONTROL,
                ..
            }) => Some(Input::Key(KeyCode::Enter.into())),
            Event::Key(key) => Some(Input::Key(key)),
            _ => Some(Input::Resized),
        })
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        close();
    }
}

/// Gives the terminal back, and tells whether it was taken.
fn close() -> bool {
    let was_open = IS_OPEN.swap(false, Ordering::SeqCst);
    if was_open {
        // With the terminal gone there is nothing to restore, and nowhere to say so.
        let _ = (ratatui::try_restore(), execute!(io::stdout(), cursor::Show));
    }
    was_open
}

fn failed(error: io::Error) -> Error {
    Error::new(
        format!("cannot use the terminal: {error}"),
        "`cb sessions` and `cb continue` work without one",
    )
}

/// The styles in use. Only the terminal's own colours, so that any theme stays readable.
#[derive(Debug, Clone, Copy)]
pub struct Theme {
    pub accent: Style,
    pub good: Style,
    pub bad: Style,
}

impl Theme {
    pub const DIM: Style = Style::new().dim();
    pub const BOLD: Style = Style::new().bold();

    pub fn of(env: &Env) -> Self {
        let is_plain = env.var_os("NO_COLOR").is_some()
            || anstream::ColorChoice::global() == anstream::ColorChoice::Never;
        let tint = |colour| {
            if is_plain {
                Style::new()
            } else {
                Style::new().fg(colour)
            }
        };
        Self {
            accent: tint(Color::Cyan),
            good: tint(Color::Green),
            bad: tint(Color::Yellow),
        }
    }
}
