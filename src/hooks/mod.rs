//! What cb says when an agent calls its hooks.
