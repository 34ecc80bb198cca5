//! A project's documents: which files they are, and the text that has no file.
//!
//! A [`Plan`] says where to look, and is cheap to make. A [`Listing`] is what was there.

pub mod added;
pub mod config;
mod file;
mod listing;
mod plan;
pub mod texts;

pub use self::file::File;
pub use self::listing::{Content, Doc, Listing};
pub use self::plan::Plan;
use crate::redact::Redacted;

/// One chunk of a document, ready to be shown.
#[derive(Debug)]
pub struct Passage {
    pub title: Redacted,
    pub text: Redacted,
    pub line: usize,
}
