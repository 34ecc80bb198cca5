//! Builds a cache beside its place, and moves it in only when it is whole.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::failure::{Code, cannot};
use super::manifest::{
    BuildConfig, Entry, MANIFEST_FILE, Manifest, ManifestFile, Ranking, compact, pretty,
};
use super::ranked::{self, Analysed, SECTIONS_FILE};
use super::sources::{self, Source};
use super::stored::{DOCUMENTS, confine};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::{parallel, platform};

/// Starts the name of the folder in which a build works, which a killed one leaves behind.
pub(super) const STAGING_PREFIX: &str = ".cb-cache-";
const INDEX_FILE: &str = "index.json";
/// The documents that are in memory at once, for each thread.
const BATCH: usize = 16;

/// Builds the cache at `target`. With `replace`, a cache or an empty folder may be there already.
pub fn build(
    context: &Context,
    sources: &Path,
    target: &Path,
    ranking: Ranking,
    replace: bool,
) -> Result<Manifest<'static>> {
    let sources = sources::find(context, sources, ranking)?;
    let target = confine(target)?.root().to_owned();
    is_occupied(&target, replace)?;
    let parent = target.parent().unwrap_or(&target);
    let staging = fs::create_dir_all(parent)
        .and_then(|()| tempfile::TempDir::with_prefix_in(STAGING_PREFIX, parent))
        .map_err(cannot("write in", parent))?;
    let (new, old) = (staging.path().join("new"), staging.path().join("old"));
    let manifest = write(context, &sources, &new, ranking)?;

    // Asked again, because a build takes long enough for something to arrive there.
    let is_occupied = is_occupied(&target, replace)?;
    // Between two renames, a reader or a kill would find no cache at all.
    if is_occupied && platform::exchange(&new, &target) {
        sync_folder(parent);
        return Ok(manifest);
    }
    if is_occupied {
        fs::rename(&target, &old).map_err(cannot("replace", &target))?;
    }
    if let Err(error) = fs::rename(&new, &target) {
        if is_occupied && fs::rename(&old, &target).is_err() {
            let old = staging.keep().join("old");
            context.warn(format!("the earlier cache is now in {}", old.display()));
        }
        return Err(cannot("create", &target)(error));
    }
    sync_folder(parent);
    Ok(manifest)
}

/// Tells whether something is at `target`, and fails unless it may be replaced.
fn is_occupied(target: &Path, replace: bool) -> Result<bool> {
    let refuse = |why: String, hint| {
        let message = format!("{} {why}", target.display());
        Err(Code::Io.marks(Error::new(message, hint)))
    };
    if !target.try_exists().map_err(cannot("open", target))? {
        return Ok(false);
    }
    if !replace {
        return refuse("exists already".into(), "pass --force to replace a cache");
    }
    match foreign_file(target).map_err(cannot("replace", target))? {
        None => Ok(true),
        Some(name) => refuse(
            format!("holds {}, which is no part of a cache", name.display()),
            "--force replaces only a cache or an empty folder: name another, or move that away",
        ),
    }
}

/// Finds something in a folder that no build wrote. A damaged cache has nothing of the kind.
fn foreign_file(folder: &Path) -> io::Result<Option<PathBuf>> {
    let names = |folder: &Path| -> io::Result<Vec<PathBuf>> {
        let names = folder
            .read_dir()?
            .map(|entry| Ok(entry?.file_name().into()));
        // Finder leaves this in any folder that it has shown.
        (names.filter(|name| !name.as_ref().is_ok_and(|name| name == ".DS_Store"))).collect()
    };
    let documents = crate::fs::if_exists(names(&folder.join(DOCUMENTS)))?;
    // Many programs have a `manifest.json`.
    let is_cache =
        documents.is_some() || ManifestFile::read(folder).is_ok_and(|file| file.parse().is_ok());
    let is_ours = |name: &PathBuf| {
        let is_file = [MANIFEST_FILE, INDEX_FILE, SECTIONS_FILE]
            .map(Path::new)
            .contains(&&**name);
        name == DOCUMENTS || is_cache && is_file && folder.join(name).is_file()
    };
    let is_document = |name: &PathBuf| {
        let stem = name.to_str().and_then(|name| name.strip_suffix(".json"));
        stem.is_some_and(|s| s.len() >= 12 && s.bytes().all(|b| b.is_ascii_hexdigit() || b == b'-'))
    };
    let among_documents = documents
        .into_iter()
        .flatten()
        .find(|name| !is_document(name));
    let at_top = names(folder)?.into_iter().find(|name| !is_ours(name));
    Ok(at_top.or(among_documents.map(|name| Path::new(DOCUMENTS).join(name))))
}

fn write(
    context: &Context,
    sources: &[Source],
    to: &Path,
    ranking: Ranking,
) -> Result<Manifest<'static>> {
    fs::create_dir_all(to.join(DOCUMENTS)).map_err(cannot("create", to))?;
    let save = |name: &str, bytes: &[u8]| {
        let path = to.join(name);
        fs::write(&path, bytes).map_err(cannot("write", &path))
    };
    let mut index = (ranking == Ranking::Ranked).then(ranked::Builder::default);
    let mut entries = Vec::new();
    let mut namesakes: HashMap<String, usize> = HashMap::new();
    for batch in sources.chunks(BATCH * parallel::threads()) {
        let read = parallel::map(batch, |source| {
            let document = source.read()?;
            let analysed = (index.is_some()).then(|| Analysed::of(&document));
            Ok::<_, Error>((compact(&document), document.id, document.version, analysed))
        });
        for read in read {
            let (json, id, version, analysed) = read?;
            let stem = &version["sha256:".len()..][..12];
            let count = namesakes.entry(stem.to_owned()).or_default();
            *count += 1;
            let file = match count {
                1 => format!("{DOCUMENTS}/{stem}.json"),
                _ => format!("{DOCUMENTS}/{stem}-{count}.json"),
            };
            save(&file, json.as_bytes())?;
            entries.push(Entry {
                id: id.into(),
                version: version.into(),
                file: file.into(),
            });
            if let Some((index, analysed)) = index.as_mut().zip(analysed) {
                index.add(analysed);
            }
        }
    }

    let mut top_files = vec![INDEX_FILE, MANIFEST_FILE];
    let mut sections = None;
    if let Some((bytes, version)) = index.map(ranked::Builder::finish) {
        save(SECTIONS_FILE, &bytes)?;
        top_files.push(SECTIONS_FILE);
        sections = Some(version);
    }
    let manifest = Manifest::new(BuildConfig::new(sections), entries, context.env.now());
    let files: BTreeMap<&str, &str> = (manifest.documents.iter())
        .map(|entry| (&*entry.id, &*entry.file))
        .collect();
    save(INDEX_FILE, pretty(&files).as_bytes())?;
    save(MANIFEST_FILE, pretty(&manifest).as_bytes())?;

    // Syncing after all the writing lets the file system commit many files at once.
    let written: Vec<_> = files.into_values().chain(top_files).collect();
    let sync = |name: &&str| File::options().write(true).open(to.join(name))?.sync_all();
    (parallel::map(&written, sync).into_iter())
        .collect::<io::Result<()>>()
        .map_err(cannot("write", to))?;
    sync_folder(&to.join(DOCUMENTS));
    sync_folder(to);
    Ok(manifest)
}

fn sync_folder(folder: &Path) {
    // Windows and some network file systems cannot sync a folder.
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
}
