//! What cb remembers of a file that it changed, so that it can leave it as it was.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::change::SIZE_LIMIT;
use crate::context::Context;
use crate::error::{IoContext, Result};
use crate::fs::{self, Audience};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Receipt {
    /// The text before cb's first change, or `None` if cb created the file.
    pub original: Option<String>,
    /// The outermost folder that cb created for it.
    pub created_folder: Option<PathBuf>,
    /// The name under which the server was last listed.
    pub server: String,
    /// The hash of what cb last wrote.
    pub written: String,
}

impl Receipt {
    pub fn before_first_change(file: &Path, original: Option<String>) -> Self {
        let missing = file
            .ancestors()
            .skip(1)
            .take_while(|folder| !folder.exists());
        Self {
            original,
            created_folder: missing.last().map(Path::to_owned),
            ..Self::default()
        }
    }

    /// Without a readable receipt, cb's entries can still be told by their shape.
    pub fn of(context: &Context, file: &Path) -> Option<Self> {
        let place = place(context.settings.data_dir().ok()?, file, "json");
        serde_json::from_slice(&fs::read_bytes(&place, 8 * SIZE_LIMIT).ok()?).ok()
    }

    pub fn save(&self, context: &Context, file: &Path) -> Result<()> {
        let place = place(context.data_dir()?, file, "json");
        let json = serde_json::to_vec(self)
            .map_err(Into::into)
            .or_cannot("write", &place)?;
        fs::write_atomic(&place, &json, Audience::Owner)
    }

    pub fn discard(context: &Context, file: &Path) -> Result<()> {
        let place = place(context.settings.data_dir()?, file, "json");
        fs::if_exists(std::fs::remove_file(&place))
            .map(drop)
            .or_cannot("remove", &place)
    }
}

pub fn hash(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_string()
}

/// Keeps a copy of a file's text. Settings can hold keys, so it lies in the private data folder.
pub fn back_up(context: &Context, file: &Path, text: &str) -> Result<PathBuf> {
    let place = place(context.data_dir()?, file, "bak");
    fs::write_atomic(&place, text.as_bytes(), Audience::Owner).map(|()| place)
}

fn place(data_dir: &Path, file: &Path, ending: &str) -> PathBuf {
    let (name, hash) = (
        file.file_name().unwrap_or_default().to_string_lossy(),
        hash(&file.to_string_lossy()),
    );
    data_dir.join("integrations").join(format!(
        "{}.{}.{ending}",
        name.trim_start_matches('.'),
        &hash[..8]
    ))
}
