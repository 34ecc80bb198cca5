//! The Markdown files that a cache is built from. No ignore rule applies, because the same folder
//! must give the same cache wherever it is.

use std::path::{Path, PathBuf};

use super::failure::{Code, cannot};
use super::manifest::{Ranking, version_of};
use super::stored::{Document, confine};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::fs;

pub(super) const LARGEST_DOCUMENT: u64 = 64 << 20;
const MOST_DOCUMENTS: usize = 500_000;

pub(super) struct Source {
    pub id: String,
    /// The path below the sources' folder, with forward slashes.
    name: String,
    path: PathBuf,
    is_link: bool,
}

/// Lists every `.md` file below `folder`, in the order of their ids.
pub(super) fn find(context: &Context, folder: &Path, ranking: Ranking) -> Result<Vec<Source>> {
    let confined = confine(folder)?;
    let mut files = Vec::new();
    let mut folders = vec![PathBuf::new()];
    while let Some(below) = folders.pop() {
        let here = folder.join(&below);
        let failed = cannot("read", &here);
        for entry in here.read_dir().map_err(&failed)? {
            let entry = entry.map_err(&failed)?;
            let (name, kind) = (below.join(entry.file_name()), entry.file_type());
            let kind = kind.map_err(&failed)?;
            let is_markdown = name.extension().is_some_and(|ending| ending == "md");
            let is_inside = || confined.resolve(&name).is_ok_and(|real| real.is_file());
            if kind.is_dir() {
                folders.push(name);
            } else if is_markdown && (kind.is_file() || is_inside()) {
                files.push(Source::new(&name, entry.path(), kind.is_symlink())?);
            } else if is_markdown || entry.path().is_dir() {
                let name = name.display();
                context.warn(format!("left out {name}: it is no file inside the sources"));
            }
        }
        if files.len() > MOST_DOCUMENTS {
            let message = format!("a cache holds at most {MOST_DOCUMENTS} documents");
            return Err(Code::Io.marks(Error::new(message, "build several caches")));
        }
    }
    files.sort_by(|a, b| (&a.id, &a.name).cmp(&(&b.id, &b.name)));
    screen(context, confined.root(), ranking, &mut files)?;
    if let Some([a, b]) = files.array_windows().find(|[a, b]| a.id == b.id) {
        let message = format!("{} and {} share the id `{}`", a.name, b.name, a.id);
        let hint = "rename one of them: ids are in lower case";
        return Err(Code::CacheInvalid.marks(Error::new(message, hint)));
    }
    Ok(files)
}

/// Keeps excluded paths out of a ranked cache. What a classic one takes is frozen.
fn screen(context: &Context, root: &Path, ranking: Ranking, files: &mut Vec<Source>) -> Result<()> {
    let exclusions = context.exclusions(root)?;
    let is_excluded = |file: &Source| match file.is_link {
        true => exclusions.covers_file(file.name.as_ref()),
        false => exclusions.covers(file.name.as_ref()),
    };
    let excluded: Vec<_> = files.iter().filter(|file| is_excluded(file)).collect();
    if let Some(first) = excluded.first() {
        let (count, name) = (excluded.len(), &first.name);
        let verb = match ranking {
            Ranking::Classic => "a classic cache takes",
            Ranking::Ranked => "left out",
        };
        context.warn(format!(
            "{verb} the files on excluded paths: {count}, such as {name}"
        ));
        files.retain(|file| ranking == Ranking::Classic || !is_excluded(file));
    }
    Ok(())
}

impl Source {
    fn new(name: &Path, path: PathBuf, is_link: bool) -> Result<Self> {
        let name = name.to_str().map(|name| name.replace('\\', "/"));
        let name = name.ok_or_else(|| {
            let message = format!("the name of {} is not UTF-8", path.display());
            Code::Internal.marks(Error::new(message, "rename the file"))
        })?;
        Ok(Self {
            id: name.to_lowercase(),
            name,
            path,
            is_link,
        })
    }

    /// Reads the exact content, which is what a version is the hash of.
    pub fn read(&self) -> Result<Document> {
        let bytes = fs::read_bytes(&self.path, LARGEST_DOCUMENT);
        let content = String::from_utf8(bytes.map_err(cannot("read", &self.path))?);
        let content = content.map_err(|_| {
            let message = format!("{} is not UTF-8", self.path.display());
            Code::Internal.marks(Error::new(message, "save it as UTF-8, then try again"))
        })?;
        Ok(Document {
            id: self.id.clone(),
            version: version_of(content.as_bytes()),
            source: self.name.clone(),
            content,
            metadata: serde_json::Map::new(),
        })
    }
}
