//! What the picker and the menu both draw: a list with one row chosen, and the line of keys.

use ratatui::Frame;
use ratatui::layout::{Constraint, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{HighlightSpacing, Row, Table, TableState};
use unicode_width::UnicodeWidthChar;

use super::screen::Theme;
use crate::redact::Redacted;

/// The chosen row, and the first that is visible.
#[derive(Debug, Default, Clone, Copy)]
pub struct Cursor {
    pub chosen: usize,
    top: usize,
}

impl Cursor {
    pub fn shift(&mut self, by: isize, rows: usize) {
        self.chosen = self
            .chosen
            .saturating_add_signed(by)
            .min(rows.saturating_sub(1));
    }

    /// Draws the visible rows only, so that thousands cost no more than ten.
    pub fn draw<'a>(
        &mut self,
        frame: &mut Frame<'_>,
        area: Rect,
        count: usize,
        widths: &[Constraint],
        row: impl Fn(usize) -> Row<'a>,
    ) {
        let height = usize::from(area.height).max(1);
        self.top = self
            .top
            .min(count.saturating_sub(height))
            .clamp((self.chosen + 1).saturating_sub(height), self.chosen);
        let table = Table::new((self.top..count.min(self.top + height)).map(row), widths)
            .column_spacing(2)
            .highlight_symbol("› ")
            .highlight_spacing(HighlightSpacing::Always)
            .row_highlight_style(Style::new().reversed());
        frame.render_stateful_widget(
            table,
            area,
            &mut TableState::new().with_selected(self.chosen - self.top),
        );
    }
}

/// Cuts a text to a number of columns, with `…` where it was cut.
pub fn clipped(text: &Redacted, columns: usize) -> String {
    let mut used = 0;
    let mut cut = None;
    for (index, character) in text.char_indices() {
        used += character.width().unwrap_or(0);
        cut = cut.or((used >= columns).then_some(index));
        if used > columns {
            return format!("{}…", &text[..cut.unwrap_or(index)]);
        }
    }
    text.to_string()
}

pub fn key_line(keys: &[(&'static str, &'static str)], theme: Theme) -> Line<'static> {
    let spans = keys.iter().flat_map(|(key, meaning)| {
        [
            Span::styled(*key, theme.accent.bold()),
            Span::raw(format!(" {meaning}  ")),
        ]
    });
    spans.collect()
}
