//! Tests of launch.
