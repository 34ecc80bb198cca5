//! The rules that every feature relies on.

mod config;
#[cfg(unix)]
mod git;
mod layers;
