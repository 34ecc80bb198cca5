//! Reads many small files of one folder, without the system searching their whole path each time.

use std::fs::File;
use std::io::Read;
use std::path::Path;

pub struct OpenFolder(File);

impl OpenFolder {
    /// Gives `None` for a symlink, and on a system that cannot open a file by its folder.
    pub fn at(path: &Path) -> Option<Self> {
        open_plain(None, path).map(Self)
    }

    /// Reads a regular file of at most `limit` bytes. Gives `None` for all else, a symlink too.
    pub fn read(&self, name: &str, limit: u64) -> Option<Vec<u8>> {
        let name = Some(name).filter(|name| !name.contains('/'))?;
        let mut file = open_plain(Some(&self.0), name.as_ref())?;
        let metadata = file.metadata().ok();
        let length = metadata
            .filter(|it| it.is_file() && it.len() <= limit)?
            .len();
        let mut bytes = vec![0; length as usize];
        file.read_exact(&mut bytes).ok()?;
        Some(bytes)
    }
}

/// Follows no last symlink, and does not wait for a named pipe.
fn open_plain(folder: Option<&File>, path: &Path) -> Option<File> {
    cfg_select! {
        unix => {
            use rustix::fs::{CWD, Mode, OFlags, openat};
            let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
            let folder = folder.map_or(CWD, std::os::fd::AsFd::as_fd);
            openat(folder, path, flags, Mode::empty()).ok().map(File::from)
        }
        _ => { let _ = (folder, path); None }
    }
}
