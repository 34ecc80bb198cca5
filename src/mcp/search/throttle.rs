//! Nudges an agent that searches call by call to put its queries together.

use std::sync::Mutex;

use jiff::Timestamp;

use crate::config;
use crate::context::Context;
use crate::docs::config::{DocsConfig, Reminder};
use crate::parallel::locked;
use crate::redact::Redacted;
use crate::safe;

const WINDOW_SECONDS: i64 = 60;
const FREE_CALLS: u32 = 3;
const MOST_CALLS: u32 = 8;
const ADVICE: &str = "Put all your questions in one call: `queries` takes a list.";

/// When the window opened, and the calls in it.
#[derive(Default)]
pub struct Throttle(Mutex<(Timestamp, u32)>);

pub enum Turn {
    Allowed {
        is_limited: bool,
        reminder: Option<Redacted>,
    },
    Blocked(Redacted),
}

impl Throttle {
    pub fn count(&self, context: &Context) -> Turn {
        let (calls, seconds) = self.tick(context.env.now());
        let mode = context.config().search.throttle;
        if mode == config::Throttle::Off || calls <= FREE_CALLS {
            return Turn::Allowed {
                is_limited: false,
                reminder: None,
            };
        }
        // The search itself reports a config that cannot be read.
        let config = DocsConfig::nearest(&context.env).ok().flatten();
        let wording = config.and_then(|config| config.search_reminder);
        let worded = |usual: Redacted| match &wording {
            None | Some(Reminder::Shown(true)) => Some(usual),
            Some(Reminder::Shown(false)) => None,
            Some(Reminder::Worded(text)) => Some(context.redactor().text(text).one_line(2_000)),
        };
        let is_limited = mode == config::Throttle::Limit;
        if is_limited && calls > MOST_CALLS {
            // Whatever the wording, a block must not look like an empty result.
            let advice = worded(ADVICE.into()).unwrap_or_default();
            let wait = WINDOW_SECONDS - seconds;
            let text = safe!(
                "BLOCKED: {} search calls in {}s. Try again in {}s. {}",
                calls,
                seconds,
                wait,
                advice
            );
            return Turn::Blocked(text.part(text.trim_end()));
        }
        let reminder = worded(match (is_limited, calls) {
            (true, _) => safe!(
                "⚠ search call #{}/{} in this minute, so each query gives one result. {}",
                calls,
                MOST_CALLS,
                ADVICE
            ),
            (false, ..=MOST_CALLS) => safe!(
                "⚠ search call #{}/{} in this minute. {}",
                calls,
                MOST_CALLS,
                ADVICE
            ),
            (false, _) => safe!("⚠ search call #{} in this minute. {}", calls, ADVICE),
        });
        Turn::Allowed {
            is_limited,
            reminder,
        }
    }

    /// Counts a call, and returns its number and the age of its window in seconds.
    fn tick(&self, now: Timestamp) -> (u32, i64) {
        let (opened, calls) = &mut *locked(&self.0);
        if !(0..WINDOW_SECONDS).contains(&now.duration_since(*opened).as_secs()) {
            (*opened, *calls) = (now, 0);
        }
        *calls += 1;
        (*calls, now.duration_since(*opened).as_secs())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_window_restarts_with_the_first_call_after_it_lapses() {
        let throttle = Throttle::default();
        let ticks = [100, 159, 170, 229].map(|s| throttle.tick(Timestamp::from_second(s).unwrap()));
        assert_eq!(ticks, [(1, 0), (2, 59), (1, 0), (2, 59)]);
    }
}
