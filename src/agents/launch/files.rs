//! The private files by which a handoff reaches an agent.

use std::io::{Seek, Write};
use std::path::{Path, PathBuf};

use super::{Launch, Program};
use crate::agents::entries;
use crate::error::{IoContext, Result};
use crate::fs::{self, Audience};
use crate::platform;
use crate::redact::Redacted;

/// Stands in a file's name after the id of the process that owns it.
const OWNER_END: &str = "-handoff-";

impl Program<'_> {
    /// Makes `text` the agent's input, from a file that has no name and so cannot be left behind.
    pub(in crate::agents) fn feed(&self, launch: &mut Launch, text: &Redacted) -> Result<()> {
        let folder = self.request.context.data_dir()?;
        let write = || {
            let mut file = tempfile::tempfile_in(folder)?;
            file.write_all(text.as_bytes())?;
            file.rewind()?;
            Ok(file)
        };
        launch.command.stdin(write().or_cannot("write to", folder)?);
        Ok(())
    }

    /// Returns the folder for launches from this working directory, less what a killed cb left.
    ///
    /// Gemini CLI asks whether to trust it. Its name stays the same, so that one answer is enough.
    pub(in crate::agents) fn private_folder(&self) -> Result<PathBuf> {
        let context = self.request.context;
        let hash = xxhash_rust::xxh3::xxh3_64(self.request.cwd.as_os_str().as_encoded_bytes());
        let folder = context
            .data_dir()?
            .join("launch")
            .join(format!("{hash:016x}"));
        fs::create_folder(&folder, Audience::Owner)?;
        for entry in entries(context, &folder) {
            let (name, path) = (entry.file_name(), entry.path());
            let owner = name
                .to_str()
                .and_then(|name| name.split_once(OWNER_END)?.0.parse().ok());
            if owner.is_some_and(platform::has_ended) {
                fs::if_exists(std::fs::remove_file(&path)).or_cannot("remove", &path)?;
            }
        }
        Ok(folder)
    }
}

impl Launch {
    /// Writes a file that lasts as long as the launch. Names sort in the order of writing.
    pub(in crate::agents) fn add_file(
        &mut self,
        folder: &Path,
        suffix: &str,
        text: &str,
    ) -> Result<PathBuf> {
        let prefix = format!("{}{OWNER_END}{:03}-", std::process::id(), self.files.len());
        let write = || {
            let mut file = tempfile::Builder::new()
                .prefix(&prefix)
                .suffix(suffix)
                .tempfile_in(folder)?;
            file.write_all(text.as_bytes())?;
            Ok(file.into_temp_path())
        };
        let file = write().or_cannot("write to", folder)?;
        let path = file.to_path_buf();
        self.files.push(file);
        Ok(path)
    }
}
