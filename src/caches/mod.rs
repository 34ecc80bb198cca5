//! Deterministic caches.
