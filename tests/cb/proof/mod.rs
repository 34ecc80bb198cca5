//! Faults, limits and the whole product under stress.
