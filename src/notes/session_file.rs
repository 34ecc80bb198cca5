//! A session's file: its name, its lines, and reading it from the end.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use serde::de::DeserializeOwned;

use super::Location;
use super::entry::too_much;
use crate::agents::jsonl;
use crate::error::{Error, Result};

/// The id under which entries without a session are listed.
pub const UNSESSIONED: &str = "(no-session-id)";
pub const UNSESSIONED_KEY: &str = "no-session-id";

/// The longest id whose key, with its extension, fits in a file name of 255 bytes.
pub const LONGEST_ID: usize = 186;

const FIRST_BLOCK: u64 = 4 * 1024;
const USUAL_BLOCK: u64 = 256 * 1024;

pub fn check_id(id: &str) -> Result<()> {
    if id.len() > LONGEST_ID {
        return Err(too_much("session_id", id.len(), "bytes", LONGEST_ID));
    }
    if id.contains(char::is_control) {
        let message = "`session_id` holds a line break or another control character";
        return Err(Error::new(
            message,
            "use a plain name, such as the branch's",
        ));
    }
    Ok(())
}

pub fn key(id: &str) -> String {
    match id {
        UNSESSIONED => UNSESSIONED_KEY.to_owned(),
        _ => BASE64.encode(id),
    }
}

pub fn name(id: &str) -> String {
    key(id) + ".jsonl"
}

/// Returns the session that a file holds, if its name is that of a session file.
pub fn id_of(name: &OsStr) -> Option<String> {
    match name.to_str()?.strip_suffix(".jsonl")? {
        UNSESSIONED_KEY => Some(UNSESSIONED.to_owned()),
        key => String::from_utf8(BASE64.decode(key).ok()?).ok(),
    }
}

impl Location {
    pub fn session_file(&self, id: &str) -> PathBuf {
        self.sessions().join(name(id))
    }
}

/// Parses a line. A blank one gives `None`.
pub fn parse<T: DeserializeOwned>(line: &[u8]) -> Option<serde_json::Result<T>> {
    let text = jsonl::repair(line);
    let text = text.trim_matches(['\u{feff}', '\0', '\r', '\n', ' ', '\t']);
    (!text.is_empty()).then(|| serde_json::from_str(text))
}

/// Shows `visit` the lines of a file's first `length` bytes, last line first.
pub fn backwards(
    path: &Path,
    length: u64,
    mut visit: impl FnMut(&[u8]) -> ControlFlow<()>,
) -> io::Result<()> {
    let mut file = File::open(path)?;
    let (mut end, mut size) = (length, FIRST_BLOCK);
    let mut block = Vec::new();
    while end > 0 {
        let start = end.saturating_sub(size);
        block.resize((end - start) as usize, 0);
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut block)?;
        let mut line_end = block.len();
        for newline in memchr::memrchr_iter(b'\n', &block) {
            if visit(&block[newline + 1..line_end]).is_break() {
                return Ok(());
            }
            line_end = newline;
        }
        if start == 0 {
            let _ = visit(&block[..line_end]);
            break;
        }
        // The line that the block cut is read again with the next one, which must reach further.
        end = start + line_end as u64;
        size = (2 * size).min(USUAL_BLOCK).max(2 * line_end as u64);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_gives_its_id_back_and_the_longest_one_fits() {
        assert_eq!(name("fix/csv"), "Zml4L2Nzdg.jsonl");
        for id in [
            "../é",
            UNSESSIONED,
            UNSESSIONED_KEY,
            &"x".repeat(LONGEST_ID),
        ] {
            assert_eq!(id_of(name(id).as_ref()).as_deref(), Some(id));
            assert!(name(id).len() <= 255);
        }
    }

    #[test]
    fn lines_of_any_length_come_back_in_reverse() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("lines");
        let mut random = fastrand::Rng::with_seed(1);
        let lengths = [0, 1, 100, 4095, 4096, 9_000, 600_000];
        for _ in 0..20 {
            let line = |_| vec![random.u8(b'a'..=b'z'); random.choice(lengths).unwrap()];
            let lines: Vec<_> = (0..8).map(line).collect();
            let bytes = lines.join(&b'\n');
            std::fs::write(&path, &bytes).unwrap();
            let mut seen = Vec::new();
            let keep = |line: &[u8]| {
                seen.insert(0, line.to_vec());
                ControlFlow::Continue(())
            };
            backwards(&path, bytes.len() as u64, keep).unwrap();
            assert!(seen.join(&b'\n') == bytes && seen.len() == lines.len());
        }
    }
}
