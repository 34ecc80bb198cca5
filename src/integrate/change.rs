//! A change to one file: planned first, and made only if the file is still as it was read.

use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::receipt::{self, Receipt};
use crate::context::Context;
use crate::error::{Error, IoContext, Result};
use crate::fs::{self, Audience};

/// Claude Code keeps its state beside its servers, and that file can grow to many megabytes.
pub const SIZE_LIMIT: u64 = 128 << 20;

#[derive(Debug, Serialize)]
pub struct Change {
    pub path: PathBuf,
    /// A line for each entry: `+` if it is added, `~` if it is changed, `-` if it goes.
    pub entries: Vec<String>,
    pub backup_path: Option<PathBuf>,
    #[serde(skip)]
    pub(super) before: Option<String>,
    #[serde(skip)]
    pub(super) after: Option<String>,
    #[serde(skip)]
    pub(super) receipt: Option<Receipt>,
}

impl Change {
    /// Reads a file, and starts with nothing to change in it.
    pub(super) fn open(context: &Context, path: PathBuf) -> Result<Self> {
        let before = read(&path)?;
        Ok(Self {
            receipt: Receipt::of(context, &path),
            after: before.clone(),
            entries: Vec::new(),
            backup_path: None,
            before,
            path,
        })
    }

    pub fn verb(&self) -> &'static str {
        match (&self.before, &self.after) {
            (None, _) => "create",
            (_, None) => "delete",
            _ => "edit",
        }
    }

    pub(super) fn is_needed(&self) -> bool {
        self.before != self.after
    }

    /// Replacing a file would get round its permissions, and would cut a link to nowhere.
    pub(super) fn check_writable(&self) -> Result<()> {
        let (fault, hint) = match self.path.metadata() {
            Ok(metadata) if metadata.permissions().readonly() => {
                ("is read-only", "make it writable, then try again")
            }
            Err(_) if self.path.is_symlink() => (
                "links to a file that is not there",
                "repair or remove the link",
            ),
            _ => return Ok(()),
        };
        Err(Error::new(format!("{} {fault}", self.path.display()), hint))
    }

    pub(super) fn make(&mut self, context: &Context) -> Result<()> {
        let path = &self.path;
        if let Some(before) = &self.before {
            self.backup_path = Some(receipt::back_up(context, path, before)?);
        }
        let found = read(path)?;
        // Two agents can share a folder of skills, by a link.
        if found == self.after {
            return Ok(());
        }
        if found != self.before {
            return Err(Error::new(
                format!("another program changed {} just now", path.display()),
                "try again",
            ));
        }
        if let Some(after) = &self.after {
            return fs::write_atomic(path, after.as_bytes(), Audience::Owner);
        }
        std::fs::remove_file(path).or_cannot("remove", path)?;
        if let Some(outermost) = self
            .receipt
            .as_ref()
            .and_then(|receipt| receipt.created_folder.as_ref())
        {
            // A folder that holds anything else refuses to go, and so do those around it.
            let mut created = path
                .ancestors()
                .skip(1)
                .take_while(|folder| folder.starts_with(outermost));
            created.all(|folder| std::fs::remove_dir(folder).is_ok());
        }
        Ok(())
    }
}

/// Reads the very bytes. No agent reads settings in another encoding, so none is converted.
pub fn read(path: &Path) -> Result<Option<String>> {
    let text = fs::read_bytes(path, SIZE_LIMIT).and_then(|bytes| {
        let text = String::from_utf8(bytes)
            .ok()
            .filter(|text| !text.contains('\0'));
        text.ok_or_else(|| io::Error::new(io::ErrorKind::InvalidData, "it is not UTF-8 text"))
    });
    fs::if_exists(text).or_cannot("read", path)
}
