//! A project's docs.
