//! Secrets and excluded paths stay in, and everything else survives.

mod excluded;
mod generator;
mod handoff;
mod redactor;
