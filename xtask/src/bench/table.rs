//! The results of a suite, as a Markdown table.

use std::fmt::{self, Display};
use std::time::Duration;

/// A measured value, and how it is written.
#[derive(Debug, Clone, Copy)]
pub enum Figure {
    Time(Duration),
    Bytes(u64),
    /// A value and its unit.
    Number(f64, &'static str),
}

impl Figure {
    fn value(self) -> f64 {
        match self {
            Self::Time(time) => time.as_secs_f64(),
            Self::Bytes(bytes) => bytes as f64,
            Self::Number(value, _) => value,
        }
    }
}

impl Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Time(time) => write!(f, "{time:.2?}"),
            Self::Bytes(bytes) => write!(f, "{:.0} MB", bytes as f64 / 1e6),
            Self::Number(value, unit) if value < 10.0 => write!(f, "{value:.3}{unit}"),
            Self::Number(value, unit) => write!(f, "{value:.0}{unit}"),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Target {
    /// The peer's figure is at least this many times cb's.
    Ratio(f64),
    AtMost(Figure),
    AtLeast(Figure),
    Unset,
}

#[derive(Debug, Default)]
pub struct Table {
    rows: Vec<[String; 7]>,
    missed: usize,
}

impl Table {
    /// Adds a row. `theirs` is `None` if the peer is not installed, or if `peer` is empty.
    pub fn add(
        &mut self,
        work: &str,
        ours: Figure,
        peer: &str,
        theirs: Option<Figure>,
        target: Target,
    ) {
        // A ratio above one always favours cb.
        let ratio = theirs.map(|theirs| match target {
            Target::AtLeast(_) => ours.value() / theirs.value(),
            _ => theirs.value() / ours.value(),
        });
        let (target, met) = match target {
            Target::Ratio(least) => (format!("{least}×"), ratio.map(|ratio| ratio >= least)),
            Target::AtMost(most) => (format!("≤ {most}"), Some(ours.value() <= most.value())),
            Target::AtLeast(least) => (format!("≥ {least}"), Some(ours.value() >= least.value())),
            Target::Unset => (String::new(), None),
        };
        self.missed += usize::from(met == Some(false));
        let result = match met {
            Some(true) => "met",
            Some(false) => "MISSED",
            None if target.is_empty() => "",
            None => "unknown",
        };
        let absent = if peer.is_empty() {
            ""
        } else {
            "peer not installed"
        };
        self.rows.push([
            work.to_owned(),
            ours.to_string(),
            peer.to_owned(),
            theirs.map_or(absent.to_owned(), |theirs| theirs.to_string()),
            ratio
                .map(|ratio| format!("{ratio:.1}×"))
                .unwrap_or_default(),
            target,
            result.to_owned(),
        ]);
    }

    pub fn missed(&self) -> usize {
        self.missed
    }
}

impl Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let heading = [
            "Work",
            "cb",
            "Peer",
            "Peer's figure",
            "Ratio",
            "Target",
            "Result",
        ]
        .map(String::from);
        let widths: [usize; 7] = std::array::from_fn(|column| {
            let cells = self
                .rows
                .iter()
                .chain([&heading])
                .map(|row| row[column].chars().count());
            cells.max().unwrap_or(0)
        });
        let rule = widths.map(|width| "-".repeat(width));
        for row in [&heading, &rule].into_iter().chain(&self.rows) {
            for (cell, width) in row.iter().zip(widths) {
                write!(f, "| {cell:width$} ")?;
            }
            writeln!(f, "|")?;
        }
        Ok(())
    }
}
