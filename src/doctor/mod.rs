//! Checks the set-up.
