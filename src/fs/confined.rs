//! Paths that cannot leave a folder, neither by `..` nor through a symlink.

use std::io;
use std::path::{Component, Path, PathBuf};

use super::if_exists;
use crate::error::{Error, IoContext, Result};

/// A folder, and the check that a path really lies in it. Neither needs to exist yet.
#[derive(Debug, Clone)]
pub struct Confined {
    root: PathBuf,
}

impl Confined {
    pub fn new(root: &Path) -> Result<Self> {
        let root = real_path(root).or_cannot("open", root)?;
        Ok(Self { root })
    }

    /// Returns the folder's real path.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Returns the real path of `path`, which is absolute or relative to the folder.
    pub fn resolve(&self, path: impl AsRef<Path>) -> Result<PathBuf> {
        let path = path.as_ref();
        let real = real_path(&self.root.join(path)).or_cannot("open", path)?;
        if real.starts_with(&self.root) {
            return Ok(real);
        }
        Err(Error::new(
            format!("{} lies outside {}", path.display(), self.root.display()),
            "name a path inside that folder, not reached through `..` or a symlink",
        ))
    }
}

/// Resolves the part of a path that exists, and appends the plain names that do not exist yet.
fn real_path(path: &Path) -> io::Result<PathBuf> {
    if let Some(real) = if_exists(dunce::canonicalize(path))? {
        return Ok(real);
    }
    match (path.parent(), path.components().next_back()) {
        // A write would follow a dangling link to wherever it points.
        _ if path.is_symlink() => Err(io::Error::other("it is a symlink to nothing")),
        (Some(parent), Some(Component::Normal(name))) => Ok(real_path(parent)?.join(name)),
        _ => Err(io::ErrorKind::NotFound.into()),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn only_paths_inside_resolve() {
        let folder = tempfile::tempdir().unwrap();
        let inside = folder.path().join("inside");
        std::fs::create_dir(&inside).unwrap();
        symlink(folder.path(), inside.join("up")).unwrap();
        symlink(folder.path().join("absent"), inside.join("dangling")).unwrap();
        let confined = Confined::new(&inside).unwrap();

        assert_eq!(
            confined.resolve("new/file").unwrap(),
            confined.root().join("new/file")
        );
        for escape in [
            "../file",
            "up/file",
            "dangling",
            "new/../../file",
            "/etc/hosts",
        ] {
            assert!(confined.resolve(escape).is_err(), "{escape}");
        }
    }
}
