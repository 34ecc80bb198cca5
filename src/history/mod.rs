//! Sessions and their event log.
