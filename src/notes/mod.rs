//! Shared notes.
