//! Full-screen choices: the session picker, and a plain menu. They choose; the command line acts.

pub mod menu;
pub mod picker;
mod rows;
mod screen;
