//! The handoff.
