//! Writes sessions as Claude Code does.
