//! Aligned columns.

use unicode_width::UnicodeWidthStr;

use super::console::{BOLD, styled};
use crate::redact::Redacted;

/// Renders rows under their headings. The last column is not padded, so it can be long.
pub fn table(headings: &[&'static str], rows: &[Vec<Redacted>]) -> Redacted {
    let widest = |column: usize| {
        rows.iter()
            .map(|row| row[column].width())
            .fold(headings[column].len(), usize::max)
    };
    let widths: Vec<usize> = (0..headings.len()).map(widest).collect();
    let line = |cells: &[Redacted]| {
        let mut line = Redacted::default();
        for (column, cell) in cells.iter().enumerate() {
            line.push(cell);
            if column + 1 < cells.len() {
                (cell.width()..widths[column] + 2).for_each(|_| line.push(" "));
            }
        }
        line
    };
    let headings: Vec<Redacted> = headings
        .iter()
        .map(|heading| Redacted::from(*heading))
        .collect();
    let mut text = Redacted::default();
    text.push_line(styled(BOLD, line(&headings)));
    rows.iter().for_each(|row| text.push_line(line(row)));
    text
}
