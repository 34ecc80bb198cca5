//! The six failures that consumers know, each carried as an error's exit code.

use std::fmt::Display;
use std::io;
use std::path::Path;

use crate::error::Error;

/// Exit code 2, `invalid_query`, is reserved: every string is a valid query.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Code {
    InvalidBudget = 3,
    CacheMissing = 4,
    CacheInvalid = 5,
    Io = 6,
    Internal = 7,
}

impl Code {
    pub fn of(error: &Error) -> Self {
        let known = [
            Self::InvalidBudget,
            Self::CacheMissing,
            Self::CacheInvalid,
            Self::Io,
        ];
        let found = known
            .into_iter()
            .find(|&code| code as u8 == error.exit_code);
        found.unwrap_or(Self::Internal)
    }

    /// Returns the frozen name and message.
    pub fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::InvalidBudget => ("invalid_budget", "Budget is invalid"),
            Self::CacheMissing => ("cache_missing", "Cache does not exist"),
            Self::CacheInvalid => ("cache_invalid", "Cache exists but is invalid"),
            Self::Io => ("io_error", "I/O error occurred"),
            Self::Internal => ("internal_error", "Internal error"),
        }
    }

    /// Makes an error that opens with the frozen message.
    pub fn because(self, detail: impl Display, hint: &str) -> Error {
        self.marks(Error::new(format!("{}: {detail}", self.words().1), hint))
    }

    pub(super) fn marks(self, error: Error) -> Error {
        error.with_exit_code(self as u8)
    }
}

pub(super) fn damaged(detail: impl Display) -> Error {
    let hint = "restore the cache from a copy, or build it again with `cb cache build --force`";
    Code::CacheInvalid.because(detail, hint)
}

/// For `map_err`: a failed file operation, under the exit code of `io_error`.
pub(super) fn cannot(verb: &str, path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Code::Io.marks(Error::io(verb, path, &error))
}

/// Tells a file that the cache should have from one that the system will not give.
pub(super) fn unreadable(path: &Path) -> impl Fn(io::Error) -> Error {
    use io::ErrorKind as Kind;
    move |error| match error.kind() {
        Kind::NotFound
        | Kind::NotADirectory
        | Kind::FileTooLarge
        | Kind::UnexpectedEof
        | Kind::Other => damaged(format_args!("{}: {error}", path.display())),
        _ => cannot("read", path)(error),
    }
}
