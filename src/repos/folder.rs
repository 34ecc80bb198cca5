//! A folder of Markdown documents, which no name and no symlink leads out of.

use std::collections::HashSet;
use std::fmt::{self, Display};
use std::path::{Component, Path, PathBuf};

use crate::context::Context;
use crate::error::{Error, IoContext, Result};
use crate::fs::{self, Audience, Confined};

pub const CONTEXT: &str = ".context";
pub const CONTRACTS: &str = "contracts";

const DOCUMENT_LIMIT: u64 = 8 << 20;
const ENTRY_LIMIT: usize = 100_000;
const NAME_LIMIT: usize = 1024;

/// A document's or subfolder's path in a [`Folder`], with `/` between parts and no extension.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name(String);

impl Name {
    /// Reads a domain. `.` is the folder itself.
    pub fn domain(domain: &str) -> Result<Self> {
        Self::default().join(domain)
    }

    /// Returns the name of a document below this one. It may be typed with its `.md`.
    pub fn document(&self, component: &str) -> Result<Self> {
        let name = self.join(component.trim_suffix(".md"))?;
        if name == *self {
            let message = format!("\"{component}\" names no file");
            return Err(Error::new(message, "give a name such as `orders`"));
        }
        Ok(name)
    }

    fn join(&self, path: &str) -> Result<Self> {
        let parts = || {
            path.split(['/', '\\'])
                .filter(|part| !matches!(*part, "" | "."))
        };
        let fault = if path.len() > NAME_LIMIT {
            format!("a name is longer than the limit of {NAME_LIMIT} bytes")
        } else if super::wsl::is_absolute(path) || parts().any(|part| part == "..") {
            format!("\"{path}\" leads outside the context folder")
        } else if path.contains(char::is_control) || parts().any(is_hidden) {
            format!("{path:?} holds a control character or starts with a dot")
        } else {
            let start = Some(self.as_str()).filter(|start| !start.is_empty());
            return Ok(Self(
                start
                    .into_iter()
                    .chain(parts())
                    .collect::<Vec<_>>()
                    .join("/"),
            ));
        };
        Err(Error::new(
            fault,
            "give a plain name such as `orders` or `auth/tokens`",
        ))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Splits a context document's name into its domain and its component.
pub fn domain_and_component(name: &str) -> (&str, Option<&str>) {
    name.split_once('/')
        .map_or((name, None), |(domain, component)| {
            (domain, Some(component))
        })
}

fn is_hidden(part: &str) -> bool {
    part.starts_with('.')
}

/// What lies below a folder, as sorted paths relative to the [`Folder`].
#[derive(Debug, Default)]
pub struct Contents {
    pub folders: Vec<String>,
    /// Without their extension.
    pub documents: Vec<String>,
}

#[derive(Debug)]
pub struct Folder(Confined);

impl Folder {
    /// Opens a folder that the user chose, wherever it lies. It need not exist.
    pub fn chosen(path: &Path) -> Result<Self> {
        Confined::new(path).map(Self)
    }

    /// Opens a folder that a checkout controls, and that must therefore stay inside this one.
    pub fn subfolder(&self, path: impl AsRef<Path>) -> Result<Self> {
        Self::chosen(&self.resolve(path)?)
    }

    /// Opens a folder that a setting names. One inside the checkout must not be a link out of it.
    pub fn configured(checkout: &Path, path: &Path) -> Result<Self> {
        if lies_in(checkout, path) {
            Self::chosen(checkout)?.subfolder(path)
        } else {
            Self::chosen(path)
        }
    }

    /// Opens the context folder of the repo at `root`.
    pub fn context_of(root: &Path) -> Result<Self> {
        Self::chosen(root)?.subfolder(CONTEXT)
    }

    pub fn path(&self) -> &Path {
        self.0.root()
    }

    pub fn resolve(&self, path: impl AsRef<Path>) -> Result<PathBuf> {
        self.0.resolve(path)
    }

    pub fn file(&self, name: &str) -> Result<PathBuf> {
        self.resolve(format!("{name}.md"))
    }

    pub fn read(&self, name: &str) -> Result<Option<String>> {
        read_document(&self.file(name)?)
    }

    pub fn write(&self, name: &str, text: &str) -> Result<()> {
        if text.len() as u64 > DOCUMENT_LIMIT {
            let message = format!("the content is larger than the limit of {DOCUMENT_LIMIT} bytes");
            return Err(Error::new(message, "split it into several files"));
        }
        fs::write_atomic(&self.file(name)?, text.as_bytes(), Audience::Ordinary)
    }

    pub fn documents(&self, context: &Context, below: &Name) -> Result<Vec<String>> {
        Ok(self.walk(context, below, |_| true)?.documents)
    }

    /// Lists what lies below a subfolder, entering only the folders that `enter` accepts.
    pub fn walk(
        &self,
        context: &Context,
        below: &Name,
        enter: impl Fn(&str) -> bool,
    ) -> Result<Contents> {
        let mut contents = Contents::default();
        let mut waiting = vec![(below.to_string(), self.resolve(below.as_str())?)];
        let mut followed = HashSet::new();
        let mut count = 0;
        while let Some((folder, real)) = waiting.pop() {
            let entries = fs::if_exists(real.read_dir()).or_cannot("list", &real)?;
            for entry in entries.into_iter().flatten() {
                count += 1;
                if count > ENTRY_LIMIT {
                    let message = format!(
                        "{} holds more than {ENTRY_LIMIT} files",
                        self.path().display()
                    );
                    return Err(Error::new(message, "keep only context files there"));
                }
                let entry = entry.or_cannot("list", &real)?;
                let name = entry.file_name().to_string_lossy().into_owned();
                if is_hidden(&name) {
                    continue;
                }
                let name = if folder.is_empty() {
                    name
                } else {
                    format!("{folder}/{name}")
                };
                let kind = entry.file_type().or_cannot("list", &real)?;
                let (path, is_folder) = if kind.is_symlink() {
                    match self.resolve(entry.path()) {
                        // A link to a folder above it would go round in circles.
                        Ok(target)
                            if real.starts_with(&target) || !followed.insert(entry.path()) =>
                        {
                            continue;
                        }
                        Ok(target) => (target.clone(), target.is_dir()),
                        Err(error) => {
                            context.warn(format!("skipped a symlink: {error}"));
                            continue;
                        }
                    }
                } else {
                    (entry.path(), kind.is_dir())
                };
                if !is_folder {
                    contents
                        .documents
                        .extend(name.strip_suffix(".md").map(str::to_owned));
                } else if enter(&name) {
                    waiting.push((name, path));
                }
            }
            contents.folders.push(folder);
        }
        contents.folders.sort();
        contents.documents.sort();
        Ok(contents)
    }
}

/// Tells whether a path is spelt as one inside a folder.
pub fn lies_in(folder: &Path, path: &Path) -> bool {
    let rest = path.strip_prefix(folder);
    rest.is_ok_and(|rest| !rest.components().any(|part| part == Component::ParentDir))
}

pub fn read_document(file: &Path) -> Result<Option<String>> {
    fs::if_exists(fs::read_text(file, DOCUMENT_LIMIT)).or_cannot("read", file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_tidied_or_refused() {
        let name = |domain, component| Some(Name::domain(domain).ok()?.document(component).ok()?.0);
        assert_eq!(
            name("api/", r"auth\tokens.md").as_deref(),
            Some("api/auth/tokens")
        );
        assert_eq!(name(".", "CONTEXT").as_deref(), Some("CONTEXT"));
        for bad in [
            "..",
            "a/../../b",
            r"..\b",
            "/etc/x",
            r"C:\x",
            "a\nb",
            ".git/x",
            ".md",
            ".",
        ] {
            assert_eq!(name("api", bad), None, "{bad}");
        }
    }
}
