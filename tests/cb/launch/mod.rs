//! `cb continue` and `cb run`, with shell scripts standing in for the agents.
#![cfg(unix)]

mod fakes;
mod fallback;
mod linking;
mod routes;
mod signals;
#[cfg(target_os = "linux")]
mod terminal;
