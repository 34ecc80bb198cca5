//! Files: bounded reads, atomic writes, change stamps, the lock and confined paths.

mod confined;
mod lock;

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::UNIX_EPOCH;

use encoding_rs_io::DecodeReaderBytesBuilder;

pub use self::confined::Confined;
pub use self::lock::Lock;
use crate::error::{IoContext, Result};
use crate::platform;

/// Reads a whole regular file of at most `limit` bytes.
pub fn read_bytes(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    // Opening a named pipe would block, and a device has no end.
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::new();
    if metadata.len() <= limit {
        // The length is only a hint: the file may be replaced before it is opened.
        bytes.reserve_exact(metadata.len() as usize + 1);
        (File::open(path)?.take(limit.saturating_add(1))).read_to_end(&mut bytes)?;
    }
    if metadata.len().max(bytes.len() as u64) > limit {
        let reason = format!("it is larger than the limit of {}", size(limit));
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, reason));
    }
    Ok(bytes)
}

fn size(bytes: u64) -> String {
    match bytes.trailing_zeros() {
        20..64 => format!("{} MiB", bytes >> 20),
        _ => format!("{bytes} bytes"),
    }
}

/// Reads a file that a person may have saved: UTF-8, or UTF-16 with a byte order mark.
pub fn read_text(path: &Path, limit: u64) -> io::Result<String> {
    let bytes = read_bytes(path, limit)?;
    let mut text = String::with_capacity(bytes.len());
    decoded(bytes.as_slice()).read_to_string(&mut text)?;
    Ok(text)
}

/// Turns a stream that may open with a byte order mark into UTF-8 without one.
pub fn decoded(reader: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(reader)
}

/// Turns "no such file" into `None`.
pub fn if_exists<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// Who may read a new file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    Owner,
    /// Whoever the umask allows, as for any file in a repository.
    Ordinary,
}

pub fn create_folder(path: &Path, audience: Audience) -> Result<()> {
    match audience {
        Audience::Owner => platform::private_folders().create(path),
        Audience::Ordinary => fs::create_dir_all(path),
    }
    .or_cannot("create", path)
}

/// Replaces a file in one step, so that readers and crashes see the old text or the new.
///
/// An existing file keeps its permissions, and a symlink to it stays a symlink.
pub fn write_atomic(path: &Path, bytes: &[u8], audience: Audience) -> Result<()> {
    replace(path, bytes, audience, true)
}

/// Like [`write_atomic`], for a text that people edit too. It keeps their line ends and UTF-8 mark.
pub fn write_text(path: &Path, text: &str, audience: Audience) -> Result<()> {
    const MARK: &str = "\u{feff}";
    let before = read_bytes(path, u64::MAX).unwrap_or_default();
    let mark = if before.starts_with(MARK.as_bytes()) {
        MARK
    } else {
        ""
    };
    let text = match memchr::memmem::find(&before, b"\r\n") {
        Some(_) => &text.replace("\r\n", "\n").replace('\n', "\r\n"),
        None => text,
    };
    write_atomic(path, [mark, text].concat().as_bytes(), audience)
}

/// Like [`write_atomic`], without waiting for the disk. For files that can be built again.
pub fn write_disposable(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, bytes, Audience::Owner, false)
}

fn replace(path: &Path, bytes: &[u8], audience: Audience, is_durable: bool) -> Result<()> {
    let target = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = target.parent().unwrap_or(Path::new("."));
    create_folder(folder, audience)?;
    let write = || {
        let mut builder = tempfile::Builder::new();
        if let (Audience::Ordinary, Some(ordinary)) = (audience, platform::ordinary_permissions()) {
            builder.permissions(ordinary);
        }
        let mut file = builder.prefix(".cb-").tempfile_in(folder)?;
        if let Some(existing) = if_exists(fs::metadata(&target))? {
            file.as_file().set_permissions(existing.permissions())?;
        }
        file.as_file_mut().write_all(bytes)?;
        if is_durable {
            file.as_file().sync_data()?;
        }
        // ext4 writes a file out at once when it is renamed over another, but not when they trade places.
        if is_durable || !target.is_file() || !platform::exchange(file.path(), &target) {
            file.persist(&target)?;
        }
        Ok(())
    };
    write().or_cannot("write", path)
}

/// Returns a number that differs whenever a file has changed, without reading the file.
pub fn stamp(metadata: &Metadata) -> u64 {
    let modified = metadata
        .modified()
        .ok()
        .and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    let nanos = modified.unwrap_or_default().as_nanos() as u64;
    let parts = [metadata.len(), nanos, platform::change_mark(metadata)];
    xxhash_rust::xxh3::xxh3_64(parts.map(u64::to_le_bytes).as_flattened())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_reads_the_same_however_it_was_saved() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        let utf16 = "\u{feff}café"
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        for bytes in ["café".into(), "\u{feff}café".into(), utf16] {
            fs::write::<_, Vec<u8>>(&path, bytes).unwrap();
            assert_eq!(read_text(&path, 100).unwrap(), "café");
        }
        assert_eq!(
            read_text(&path, 3).unwrap_err().kind(),
            io::ErrorKind::FileTooLarge
        );
    }

    #[test]
    fn a_file_that_is_being_replaced_reads_whole() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        let versions = ["short.", "a much longer one."];
        fs::write(&path, versions[0]).unwrap();
        std::thread::scope(|scope| {
            let writer = scope.spawn(|| {
                for version in versions.iter().cycle().take(2_000) {
                    write_disposable(&path, version.as_bytes()).unwrap();
                }
            });
            while !writer.is_finished() {
                let text = read_text(&path, 100).unwrap();
                assert!(versions.contains(&&*text), "{text}");
            }
        });
    }

    #[cfg(unix)]
    #[test]
    fn an_atomic_write_keeps_a_symlink_and_its_targets_mode() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let folder = tempfile::tempdir().unwrap();
        let (real, link) = (folder.path().join("real"), folder.path().join("link"));
        fs::write(&real, "old").unwrap();
        fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
        symlink(&real, &link).unwrap();

        write_atomic(&link, b"new", Audience::Owner).unwrap();

        assert!(link.is_symlink());
        assert_eq!(fs::read_to_string(&real).unwrap(), "new");
        assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    }
}
