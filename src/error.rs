//! The one error type: what failed, and what to do next.

use std::fmt::{self, Display};
use std::io;
use std::path::Path;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, worded for the person or agent that asked.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    pub message: String,
    /// The step most likely to get the user unstuck.
    pub hint: String,
    pub exit_code: u8,
}

impl Error {
    pub fn new(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            hint: hint.into(),
            exit_code: 1,
        }
    }

    #[must_use]
    pub fn with_exit_code(mut self, exit_code: u8) -> Self {
        self.exit_code = exit_code;
        self
    }

    /// Describes a failed file operation, such as `Error::io("read", path, &error)`.
    pub fn io(verb: &str, path: &Path, error: &io::Error) -> Self {
        use io::ErrorKind as Kind;
        let hint = match error.kind() {
            Kind::NotFound | Kind::NotADirectory | Kind::IsADirectory => "check the path",
            Kind::PermissionDenied => "check its owner and permissions",
            Kind::StorageFull | Kind::QuotaExceeded => "free some disk space, then try again",
            Kind::ReadOnlyFilesystem => "use a folder that can be written to",
            // From the system it means that a write ran out of room; from cb, that a file is over a limit.
            Kind::FileTooLarge if error.raw_os_error().is_some() => {
                "free some disk space, or raise the limit on file sizes"
            }
            Kind::FileTooLarge => "split the file, or leave it out",
            Kind::InvalidData => "save it as UTF-8 text",
            _ => "check the file, then try again",
        };
        Self::new(format!("cannot {verb} {}: {error}", path.display()), hint)
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Names the operation and the path in an I/O error.
pub trait IoContext<T> {
    /// Reads as "or else: cannot `verb` `path`".
    fn or_cannot(self, verb: &str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn or_cannot(self, verb: &str, path: &Path) -> Result<T> {
        self.map_err(|error| Error::io(verb, path, &error))
    }
}
