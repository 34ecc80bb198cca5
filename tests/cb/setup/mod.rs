//! Tests of set-up.
