//! The one integration test executable. Its tests drive the real `cb`.

pub mod support;

mod brief;
mod budget;
mod caches;
mod exec;
mod foundations;
mod handoff;
mod history;
mod launch;
mod lifecycle;
mod mcp;
mod notes;
mod outcomes;
mod proof;
mod readers;
mod repos;
mod search;
mod secrets;
mod setup;
mod shipping;
