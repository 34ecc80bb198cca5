//! Running an interactive program in this terminal.
