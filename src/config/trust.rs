//! The one trust check: has the user approved this settings file, exactly as it reads now?

use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::fs::{self, Audience};

#[derive(Debug, Clone)]
pub struct Trust {
    /// Holds one file for each approved settings file.
    pub(super) records: Option<PathBuf>,
    pub(super) everything: bool,
}

impl Trust {
    pub fn allows(&self, file: &Path, text: &str) -> bool {
        self.everything
            || self
                .record_of(file)
                .and_then(|record| fs::read_text(&record, 1024).ok())
                .is_some_and(|approved| approved == digest(text))
    }

    /// Approves a settings file until its text changes.
    pub fn grant(&self, file: &Path, text: &str) -> Result<()> {
        let record = self
            .record_of(file)
            .ok_or_else(super::stack::no_data_folder)?;
        fs::write_atomic(&record, digest(text).as_bytes(), Audience::Owner)
    }

    fn record_of(&self, file: &Path) -> Option<PathBuf> {
        // The folder counts, not the file's target, or a symlink could borrow another's approval.
        let place = dunce::canonicalize(file.parent()?)
            .ok()?
            .join(file.file_name()?);
        Some(
            self.records
                .as_ref()?
                .join(digest(&place.to_string_lossy())),
        )
    }
}

fn digest(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_string()
}
