//! A list to choose one entry from.

use std::time::Duration;

use ratatui::Frame;
use ratatui::crossterm::event::KeyCode;
use ratatui::layout::{Constraint, Layout};
use ratatui::text::{Line, Span};
use ratatui::widgets::Row;
use unicode_width::UnicodeWidthStr;

use super::rows::{Cursor, clipped, key_line};
pub use super::screen::CANCELLED;
use super::screen::{Input, Screen, Theme};
use crate::env::Env;
use crate::error::Result;
use crate::redact::Redacted;

pub struct Menu {
    pub title: Redacted,
    /// Each entry's name and description.
    pub entries: Vec<(Redacted, Redacted)>,
    /// Whether typing the start of a name chooses it. A number always does.
    pub takes_names: bool,
}

impl Menu {
    /// Returns the index of the chosen entry, or `None` if the user leaves.
    pub fn choose(&self, env: &Env) -> Result<Option<usize>> {
        let mut screen = Screen::open()?;
        let (mut cursor, mut typed) = (Cursor::default(), String::new());
        loop {
            screen.draw(|frame| self.draw(frame, &mut cursor, Theme::of(env)))?;
            let key = match screen.input(Duration::from_secs(60))? {
                Some(Input::Key(key)) => key.code,
                Some(Input::Interrupt) => return Ok(None),
                Some(Input::Resized) | None => continue,
            };
            let earlier = std::mem::take(&mut typed);
            match key {
                KeyCode::Esc | KeyCode::Char('q') if earlier.is_empty() || key == KeyCode::Esc => {
                    return Ok(None);
                }
                KeyCode::Enter => return Ok(Some(cursor.chosen)),
                KeyCode::Up | KeyCode::Char('k') => cursor.shift(-1, self.entries.len()),
                KeyCode::Down | KeyCode::Char('j') => cursor.shift(1, self.entries.len()),
                KeyCode::Char(character) => {
                    let attempts = [format!("{earlier}{character}"), character.to_string()];
                    if let Some((index, matched)) = attempts
                        .into_iter()
                        .find_map(|attempt| Some((self.find(&attempt)?, attempt)))
                    {
                        (cursor.chosen, typed) = (index, matched);
                    }
                }
                _ => {}
            }
        }
    }

    fn find(&self, typed: &str) -> Option<usize> {
        let numbered = typed
            .parse::<usize>()
            .ok()
            .and_then(|number| number.checked_sub(1))
            .filter(|index| *index < self.entries.len());
        numbered.or_else(|| {
            self.entries.iter().position(|(name, _)| {
                self.takes_names && name.to_lowercase().starts_with(&typed.to_lowercase())
            })
        })
    }

    fn draw(&self, frame: &mut Frame<'_>, cursor: &mut Cursor, theme: Theme) {
        let [title, list, keys] = Layout::vertical([
            Constraint::Length(2),
            Constraint::Fill(1),
            Constraint::Length(1),
        ])
        .areas(frame.area());
        frame.render_widget(Line::styled(&*self.title, Theme::BOLD), title);
        let name_width = self
            .entries
            .iter()
            .map(|(name, _)| name.width())
            .max()
            .unwrap_or(0)
            .min(usize::from(list.width) / 2);
        let number_width = self.entries.len().to_string().len();
        let rest = usize::from(list.width).saturating_sub(name_width + number_width + 6);
        let widths = [number_width, name_width, rest].map(|width| Constraint::Length(width as u16));
        cursor.draw(frame, list, self.entries.len(), &widths, |index| {
            let (name, description) = &self.entries[index];
            Row::new([
                Span::styled((index + 1).to_string(), theme.accent),
                Span::raw(clipped(name, name_width)),
                Span::styled(clipped(description, rest), Theme::DIM),
            ])
        });
        frame.render_widget(
            key_line(&[("↑↓", "move"), ("Enter", "choose"), ("q", "quit")], theme),
            keys,
        );
    }
}
