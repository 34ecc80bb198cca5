//! Running an interactive program in this terminal.

use std::io::{self, IsTerminal};
use std::process::{Command, Stdio};

use crate::platform::{self, SignalRelay};

/// Returns cb's own input to pass on. A program that runs `unattended` is kept from the keyboard.
pub fn input(unattended: bool) -> Stdio {
    if unattended && io::stdin().is_terminal() {
        Stdio::null()
    } else {
        Stdio::inherit()
    }
}

/// Runs a program to its end, and returns its exit code as a shell would report it.
///
/// The program stays in cb's process group, so the terminal's keys and job control reach it
/// directly. From here on cb outlives the signals that ask it to end, so that it can record what
/// happened, and passes on those that the program has not had.
pub fn run(command: &mut Command) -> io::Result<i32> {
    let mut relay = SignalRelay::install()?;
    let mut child = command.spawn()?;
    relay.wait_for(&mut child).map(platform::exit_code)
}
