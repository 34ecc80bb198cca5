//! `cb completions`: what shells and `man` need to know of the commands.

use std::io;
use std::process::ExitCode;

use clap::builder::PossibleValue;
use clap::{CommandFactory, ValueEnum};
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use super::Cli;
use super::console::Console;
use crate::error::{IoContext, Result};

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Print a shell's completion script, or the man page
    Completions {
        /// The shell, or `man`
        #[arg(value_name = "SHELL", ignore_case = true)]
        reader: Reader,
    },
}

impl Command {
    pub fn run(self, console: Console) -> Result<ExitCode> {
        let Self::Completions { reader } = self;
        let mut text = Vec::new();
        match reader {
            Reader::Shell(shell) => {
                clap_complete::generate(shell, &mut Cli::command(), "cb", &mut text);
            }
            Reader::Man => man_page(&mut text).or_cannot("write", "the man page".as_ref())?,
        }
        console.print_raw(&text)?;
        Ok(ExitCode::SUCCESS)
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Reader {
    Shell(Shell),
    Man,
}

impl ValueEnum for Reader {
    fn value_variants<'a>() -> &'a [Self] {
        &[
            Self::Shell(Shell::Bash),
            Self::Shell(Shell::Zsh),
            Self::Shell(Shell::Fish),
            Self::Shell(Shell::PowerShell),
            Self::Shell(Shell::Elvish),
            Self::Man,
        ]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        match self {
            Self::Shell(shell) => shell.to_possible_value(),
            Self::Man => Some(PossibleValue::new("man")),
        }
    }
}

/// Writes one page for all commands. clap_mangen's own would refer to a further page for each.
fn man_page(page: &mut Vec<u8>) -> io::Result<()> {
    let cb = Cli::command();
    let man = Man::new(cb.clone()).title("CB").manual("Context Bridge");
    man.render_title(page)?;
    man.render_name_section(page)?;
    man.render_synopsis_section(page)?;
    man.render_options_section(page)?;
    Roff::new().control("SH", ["COMMANDS"]).to_writer(page)?;
    man_commands("cb", &cb, page)
}

fn man_commands(path: &str, parent: &clap::Command, page: &mut Vec<u8>) -> io::Result<()> {
    for command in parent.get_subcommands().filter(|it| !it.is_hide_set()) {
        let path = format!("{path} {}", command.get_name());
        if command.has_subcommands() {
            man_commands(&path, command, page)?;
            continue;
        }
        let mut command = command.clone().bin_name(&path).disable_help_flag(true);
        let usage = command.render_usage().to_string();
        let about = command.get_long_about().or(command.get_about());
        Roff::new()
            .control("SS", [usage.trim_start_matches("Usage: ")])
            .text([roman(about.map(ToString::to_string).unwrap_or_default())])
            .to_writer(page)?;

        let mut options = Vec::new();
        Man::new(command).render_options_section(&mut options)?;
        // A heading would end the list of commands.
        let lines = options.split_inclusive(|&byte| byte == b'\n');
        page.extend(lines.filter(|line| !line.starts_with(b".SH")).flatten());
    }
    Ok(())
}
