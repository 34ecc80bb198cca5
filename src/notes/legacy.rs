//! The older layout, in which the root itself holds every entry.

use std::collections::BTreeMap;
use std::io::Write;

use serde::Deserialize;

use super::slots::LARGEST_FILE;
use super::{Location, Notebook, UNSESSIONED, given, session_file};
use crate::error::{IoContext, Result};
use crate::{fs, platform};

#[derive(Deserialize)]
struct Addressed {
    session_id: Option<String>,
}

pub fn is_present(location: &Location) -> bool {
    let root = location.root.metadata();
    root.is_ok_and(|root| root.is_file() && root.len() > 0)
}

/// Copies the root's lines into session files, all or none. The caller holds the lock.
pub fn split(notebook: &Notebook) -> Result<()> {
    let root = &notebook.location.root;
    let bytes = fs::read_bytes(root, LARGEST_FILE).or_cannot("read", root)?;
    let mut text = Vec::with_capacity(bytes.len());
    std::io::copy(&mut fs::decoded(bytes.as_slice()), &mut text).or_cannot("read", root)?;
    let mut sessions = BTreeMap::<String, Vec<u8>>::new();
    let lines = text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    for line in lines.filter(|line| !line.is_empty()) {
        // A line with no usable id goes with those that have none, where any damage is reported.
        let id = session_file::parse::<Addressed>(line)
            .and_then(|parsed| given(parsed.ok()?.session_id))
            .filter(|id| id.len() <= session_file::LONGEST_ID);
        let lines = sessions
            .entry(id.unwrap_or_else(|| UNSESSIONED.to_owned()))
            .or_default();
        lines.extend(line);
        lines.push(b'\n');
    }

    let folder = notebook.location.sessions();
    let draft = folder.with_added_extension("new");
    let write = || {
        fs::if_exists(std::fs::remove_dir_all(&draft))?;
        platform::private_folders().create(&draft)?;
        for (id, lines) in &sessions {
            let mut file = platform::private_files().open(draft.join(session_file::name(id)))?;
            file.write_all(lines)?;
            file.sync_data()?;
        }
        // A folder that is there holds no session, but may hold a file manager's droppings.
        for stray in fs::if_exists(folder.read_dir())?.into_iter().flatten() {
            let stray = stray?;
            std::fs::rename(stray.path(), draft.join(stray.file_name()))?;
        }
        fs::if_exists(std::fs::remove_dir(&folder))?;
        std::fs::rename(&draft, &folder)
    };
    write().or_cannot("create", &folder)
}
