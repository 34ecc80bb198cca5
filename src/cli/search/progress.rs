//! A progress bar on stderr, for indexing that takes long enough to notice.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::cli::console::Console;
use crate::find::Pace;

const UNNOTICED: Duration = Duration::from_millis(300);

/// It is drawn only on a terminal, and cleared when dropped.
pub struct Progress {
    /// `None` under `--quiet`.
    started: Option<Instant>,
    bar: OnceLock<ProgressBar>,
}

impl Progress {
    pub fn new(console: &Console) -> Self {
        Self {
            started: (!console.quiet).then(Instant::now),
            bar: OnceLock::new(),
        }
    }
}

impl Pace for Progress {
    fn advance(&self, work: &'static str, done: u64, total: u64) {
        if self
            .started
            .is_none_or(|started| started.elapsed() < UNNOTICED)
        {
            return;
        }
        let bar = self.bar.get_or_init(|| {
            let style = ProgressStyle::with_template("{msg:18} {wide_bar} {percent:>3}%");
            (ProgressBar::new(total).with_style(style.expect("the template is valid")))
                .with_finish(ProgressFinish::AndClear)
        });
        bar.set_message(work);
        bar.set_length(total);
        bar.set_position(done);
    }
}
