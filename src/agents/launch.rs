//! How an agent is started, with or without a handoff.

/// Starts one agent.
pub trait Launcher: Sync {}
