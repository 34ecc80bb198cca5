//! Walks a tree of folders on several threads, honouring git's ignore rules.

use std::collections::VecDeque;
use std::fs::{DirEntry, FileType};
use std::io;
use std::path::{Path, PathBuf};

use super::Ignores;
use crate::error::{IoContext, Result};
use crate::parallel;

/// The most folders that are read at once, so that a caller who has seen enough wastes little.
const WAVE: usize = 256;
/// Fewer folders are read sooner than a thread starts.
const WORTH_THREADS: usize = 8;

pub struct Entry<'a> {
    pub path: PathBuf,
    /// Its path below the walk's base, with `/` on every system.
    pub name: String,
    /// A symlink's own. The walk follows none.
    pub kind: FileType,
    /// Asking this for metadata spares the system a search through the whole path.
    pub listed: &'a DirEntry,
}

struct Folder {
    path: PathBuf,
    /// What its entries' names start with.
    prefix: String,
    ignores: Option<Ignores>,
}

/// Gives what `look` makes of each entry below `base`, but `.git`: the shallowest first, and by name.
///
/// A folder is read only if `enters` it, and only after its own entry was given.
pub fn walk<T: Send>(
    base: &Path,
    ignores: Option<Ignores>,
    enters: impl Fn(&Path) -> bool + Sync,
    look: impl Fn(Entry<'_>) -> T + Sync,
) -> impl Iterator<Item = Result<T>> {
    let mut waiting = VecDeque::from([Folder {
        path: base.to_owned(),
        prefix: String::new(),
        ignores,
    }]);
    let waves = std::iter::from_fn(move || {
        let wave: Vec<_> = waiting.drain(..waiting.len().min(WAVE)).collect();
        let read = |folder: &Folder| folder.read(&enters, &look).or_cannot("read", &folder.path);
        let results = parallel::map_if_many(WORTH_THREADS, &wave, read);
        let seen = results.into_iter().map(|result| match result {
            Ok((seen, folders)) => {
                waiting.extend(folders);
                seen.into_iter().map(Ok).chain(None)
            }
            Err(error) => Vec::new().into_iter().map(Ok).chain(Some(Err(error))),
        });
        (!wave.is_empty()).then(|| seen.collect::<Vec<_>>())
    });
    waves.flatten().flatten()
}

impl Folder {
    fn read<T>(
        &self,
        enters: impl Fn(&Path) -> bool,
        look: impl Fn(Entry<'_>) -> T,
    ) -> io::Result<(Vec<T>, Vec<Self>)> {
        let named = |entry: io::Result<DirEntry>| entry.map(|entry| (entry.file_name(), entry));
        let mut entries: Vec<_> = self.path.read_dir()?.map(named).collect::<Result<_, _>>()?;
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let has = |wanted: &str| entries.iter().any(|(name, _)| name == wanted);
        let ignores = (self.ignores.clone()).map(|ignores| ignores.inside(&self.path, has));

        let (mut seen, mut folders) = (Vec::with_capacity(entries.len()), Vec::new());
        for (name, listed) in entries.iter().filter(|(name, _)| name != ".git") {
            // It has gone since it was listed.
            let Ok(kind) = listed.file_type() else {
                continue;
            };
            // Sized at once, where `join` would copy the folder's path and then grow it.
            let mut path = PathBuf::with_capacity(self.path.as_os_str().len() + 1 + name.len());
            path.extend([self.path.as_os_str(), name]);
            if (ignores.as_ref()).is_some_and(|ignores| ignores.cover(&path, kind.is_dir())) {
                continue;
            }
            let name = [&*self.prefix, &name.to_string_lossy()].concat();
            if kind.is_dir() && enters(&path) {
                folders.push(Self {
                    path: path.clone(),
                    prefix: format!("{name}/"),
                    ignores: ignores.clone(),
                });
            }
            seen.push(look(Entry {
                path,
                name,
                kind,
                listed,
            }));
        }
        Ok((seen, folders))
    }
}
