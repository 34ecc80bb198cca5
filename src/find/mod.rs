//! One search over docs, history, notes and repos.
