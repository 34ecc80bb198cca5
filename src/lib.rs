//! Context Bridge: the shared memory of a developer's coding agents.
//!
//! `ARCHITECTURE.md` maps the modules. This library serves the `cb` binary and has no stable API.

// Doors: they parse, call and print.
pub mod cli;
pub mod mcp;
pub mod tui;

// Across features: they compose features, and own no storage.
pub mod brief;
pub mod demo;
pub mod doctor;
pub mod exec;
pub mod export;
pub mod find;
pub mod handoff;
pub mod hooks;
pub mod integrate;

// Features.
pub mod agents;
pub mod caches;
pub mod docs;
pub mod history;
pub mod notes;
pub mod repos;

// Foundations: they know no feature.
pub mod bits;
pub mod budget;
pub mod config;
pub mod context;
pub mod env;
pub mod error;
pub mod event;
pub mod fs;
pub mod outcome;
pub mod parallel;
pub mod platform;
pub mod process;
pub mod project;
pub mod redact;
pub mod search;
pub mod shell;
pub mod store;
