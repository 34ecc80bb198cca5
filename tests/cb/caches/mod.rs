//! Tests of caches.
