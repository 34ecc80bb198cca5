//! Registers cb in the agents.
