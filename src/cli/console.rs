//! The terminal: results to stdout, everything else to stderr, and only redacted text to either.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use crate::context::Context;
use crate::error::{Error, IoContext, Result};
use crate::redact::{Harmless, Level, Redacted, Redactor};
use crate::safe;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const ACCENT: Style = AnsiColor::Cyan.on_default();
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub const FAILURE: Style = AnsiColor::Red.on_default().bold();

/// Styles a text. The console drops the styling where it is not wanted.
pub fn styled(style: Style, text: impl Harmless) -> Redacted {
    safe!("{}{}{}", style, text, anstyle::Reset)
}

#[derive(Debug, Clone, Copy)]
pub struct Console {
    pub json: bool,
    pub quiet: bool,
    pub verbose: bool,
}

impl Console {
    /// Tells whether a person can see and answer a prompt.
    pub fn is_interactive(&self) -> bool {
        io::stdin().is_terminal() && io::stdout().is_terminal()
    }

    /// Prints a result, ending it with a newline.
    pub fn print(&self, text: &Redacted) -> Result<()> {
        let newline = if text.is_empty() || text.ends_with('\n') {
            ""
        } else {
            "\n"
        };
        // Without styling there is nothing to strip, and stripping is slow on long output.
        if text.contains('\x1b') {
            finish(write!(anstream::stdout().lock(), "{text}{newline}"))
        } else {
            self.print_raw(text.as_bytes())
                .and_then(|()| self.print_raw(newline.as_bytes()))
        }
    }

    /// Prints a result as JSON under `--json`, else as `text` words it.
    pub fn report(
        &self,
        redactor: &Redactor,
        value: &impl Serialize,
        text: impl FnOnce() -> Redacted,
    ) -> Result<()> {
        self.print(&if self.json {
            redactor.json(value)
        } else {
            text()
        })
    }

    /// Prints JSON values as one array, a value a line, without holding them all.
    pub fn print_array(&self, values: impl Iterator<Item = Result<Redacted>>) -> Result<()> {
        self.print_raw_array(values.map(|value| value.map(Redacted::into_string)))
    }

    /// Like [`Console::print_array`], for output that may be raw by design.
    pub fn print_raw_array(&self, values: impl Iterator<Item = Result<String>>) -> Result<()> {
        self.stream(|output| {
            let mut separator = "[\n";
            for value in values {
                output(std::mem::replace(&mut separator, ",\n"))?;
                output(&value?)?;
            }
            output(if separator == ",\n" { "\n]\n" } else { "[]\n" })
        })
    }

    /// Prints a long document piece by piece, as it is. Whoever writes it decides what is masked.
    pub fn stream(
        &self,
        write: impl FnOnce(&mut dyn FnMut(&str) -> Result<()>) -> Result<()>,
    ) -> Result<()> {
        crate::platform::keep_freed_memory();
        let mut stdout = io::BufWriter::with_capacity(1 << 16, io::stdout().lock());
        write(&mut |piece| finish(stdout.write_all(piece.as_bytes())))?;
        finish(stdout.flush())
    }

    /// Asks on the terminal, and returns the line that is typed.
    fn ask(&self, question: &Redacted) -> Result<String> {
        let mut answer = String::new();
        write!(anstream::stderr(), "{question} ")
            .and_then(|()| io::stdin().read_line(&mut answer))
            .or_cannot("read", "the terminal".as_ref())?;
        Ok(answer.trim().to_owned())
    }

    /// Goes on only if a person says yes.
    pub fn confirm(&self, question: &Redacted) -> Result<()> {
        if !io::stdin().is_terminal() {
            return Err(Error::new(
                "there is no terminal to confirm this in, so nothing was changed",
                "pass --yes to go ahead",
            ));
        }
        match self
            .ask(&safe!("{} [y/N]", question))?
            .to_lowercase()
            .as_str()
        {
            "y" | "yes" => Ok(()),
            _ => Err(Error::new("nothing was changed", "answer `y` to go ahead")),
        }
    }

    /// Prints bytes as they are. Only for output that is raw by design, such as a cache's answer.
    pub fn print_raw(&self, bytes: &[u8]) -> Result<()> {
        let mut stdout = io::stdout().lock();
        finish(stdout.write_all(bytes).and_then(|()| stdout.flush()))
    }

    /// Says what is going on, unless `--quiet`.
    pub fn say(&self, text: &Redacted) {
        if !self.quiet {
            to_stderr(text);
        }
    }

    pub fn warn(&self, warning: &str) {
        self.say(&safe!(
            "{} {}",
            styled(WARNING, "warning:"),
            masked(warning)
        ));
    }

    /// Shows the warnings that a context has gathered so far.
    pub fn show_warnings(&self, context: &Context) {
        for warning in context.take_warnings() {
            self.warn(&warning);
        }
    }

    pub fn fail(&self, error: &Error) {
        to_stderr(&safe!(
            "{} {}",
            styled(FAILURE, "error:"),
            masked(&error.message)
        ));
        to_stderr(&safe!(
            "{} {}",
            styled(ACCENT, "hint:"),
            masked(&error.hint)
        ));
    }
}

/// Ends a command whose exit code is its verdict, which a closed pipe must not turn into a success.
pub fn verdict(printed: Result<()>, code: u8) -> Result<ExitCode> {
    match printed {
        Err(error) if error.exit_code != 0 => Err(error),
        _ => Ok(code.into()),
    }
}

/// Errors can quote any input, and can come before the settings are known.
fn masked(text: &str) -> Redacted {
    Redactor::new(Level::Strict, Vec::new()).text(text)
}

fn to_stderr(text: &Redacted) {
    // There is nowhere left to report a failure of stderr.
    let _ = writeln!(anstream::stderr(), "{text}");
}

/// A reader that has closed the pipe has all it wants, so that ends the command with success.
fn finish(written: io::Result<()>) -> Result<()> {
    written.map_err(|error| {
        let exit_code = u8::from(error.kind() != io::ErrorKind::BrokenPipe);
        Error::io("write to", "stdout".as_ref(), &error).with_exit_code(exit_code)
    })
}
