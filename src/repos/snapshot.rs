//! The watched files as a repo last saw them, which reveals the edits that nobody logged.
//!
//! Files and folders carry change stamps, so a look at an unchanged repo opens nothing.

use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::folder::{self, CONTEXT, CONTRACTS, Folder, Name};
use super::log::{Change, Subject};
use super::manifest;
use super::markdown::{self, Earlier};
use super::registry::Repo;
use super::watches::Watch;
use crate::context::Context;
use crate::error::Result;
use crate::fs;

/// File times are coarse: a file this young could change again and keep its stamp.
const SETTLING_TIME: SignedDuration = SignedDuration::from_secs(2);
const UNSETTLED: u64 = 0;
const ABSENT: u64 = 1;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Area {
    Contracts,
    /// The context folder with its manifest, but without its contracts.
    Context,
}

/// The watched part of one area of one repo.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub repo: String,
    pub area: Area,
    /// A hash of the watch and the location. A file that enters with a new scope is not new.
    scope: u64,
    folders: Vec<(String, u64)>,
    /// Sorted by path.
    files: Vec<SeenFile>,
}

/// A path, its stamp, the hash of its text and a contract's version.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct SeenFile(String, u64, u64, Option<String>);

impl Snapshot {
    fn file(&self, path: &str) -> Option<&SeenFile> {
        let found = self.files.binary_search_by(|file| (*file.0).cmp(path));
        found.ok().map(|index| &self.files[index])
    }

    /// Returns the hash of a document's text.
    pub fn hash_of(&self, name: &str) -> Option<u64> {
        self.file(&format!("{name}.md")).map(|file| file.2)
    }
}

/// One area of one repo, as a watch sees it.
#[derive(Debug, Clone, Copy)]
pub struct Watched<'a> {
    pub repo: &'a Repo,
    pub area: Area,
    pub watch: Watch<'a>,
}

impl Watched<'_> {
    fn location(&self) -> PathBuf {
        match self.area {
            Area::Contracts => self.repo.contracts_location(),
            Area::Context => self.repo.root.join(CONTEXT),
        }
    }

    fn scope(&self) -> u64 {
        let contracts = self.repo.contracts_path.as_deref().unwrap_or_default();
        let tokens = self.watch.tokens().join("\0");
        xxh3_64([&*self.repo.path, contracts, &tokens].join("\0").as_bytes())
    }

    /// Tells from the stamps alone that a snapshot still holds.
    pub fn is_as(&self, snapshot: &Snapshot) -> bool {
        let mut path = self.location().into_os_string();
        let base = path.clone();
        let folders = snapshot.folders.iter().map(|(path, stamp)| (path, *stamp));
        let files = snapshot.files.iter().map(|file| (&file.0, file.1));
        snapshot.scope == self.scope()
            && folders.chain(files).all(|(relative, stamp)| {
                path.clone_from(&base);
                path.push(std::path::MAIN_SEPARATOR_STR);
                path.push(relative);
                Path::new(&path)
                    .metadata()
                    .map_or(ABSENT, |found| fs::stamp(&found))
                    == stamp
            })
    }

    /// Takes a new snapshot, and adds to `changes` how it differs from the earlier one.
    pub fn compare(
        &self,
        context: &Context,
        earlier: Option<&Snapshot>,
        changes: &mut Vec<Change>,
    ) -> Result<Snapshot> {
        let folder = match self.area {
            Area::Contracts => self.repo.contracts_folder()?,
            Area::Context => self.repo.context_folder()?,
        };
        let now = context.env.now();
        let contents = folder.walk(context, &Name::default(), |path| self.enters(path))?;
        let mut paths: Vec<String> = contents
            .documents
            .into_iter()
            .map(|name| name + ".md")
            .collect();
        paths.extend((self.area == Area::Context).then(|| manifest::FILE.to_owned()));
        paths.retain(|path| self.covers(self.subject(path)));
        paths.sort();

        let stamped = |path: String| {
            let (stamp, _) = stamp(&folder.path().join(&path), now);
            (path, stamp)
        };
        let mut snapshot = Snapshot {
            repo: self.repo.name.clone(),
            area: self.area,
            scope: self.scope(),
            folders: contents.folders.into_iter().map(stamped).collect(),
            files: Vec::new(),
        };
        let same_scope = earlier.filter(|earlier| earlier.scope == snapshot.scope);
        let mut report = |time, path: &str, summary| {
            changes.push(Change::new(
                time,
                &self.repo.name,
                self.subject(path),
                summary,
            ));
        };
        for path in paths {
            let before = earlier.and_then(|earlier| earlier.file(&path));
            let (stamp, modified) = stamp(&folder.path().join(&path), now);
            if let Some(before) = before.filter(|before| before.1 == stamp && stamp != UNSETTLED) {
                snapshot.files.push(before.clone());
                continue;
            }
            let text = match read(&folder, &path) {
                Ok(Some(text)) => text,
                Ok(None) => continue,
                Err(error) => {
                    context.warn(error.message);
                    snapshot.files.push(SeenFile(path, UNSETTLED, 0, None));
                    continue;
                }
            };
            let hash = markdown::hash(&text);
            if before.map_or(same_scope.is_some(), |before| before.2 != hash) {
                report(modified, &path, self.summary(context, &path, before, &text));
            }
            let version = (self.area == Area::Contracts).then(|| markdown::version(&text));
            snapshot.files.push(SeenFile(
                path,
                stamp,
                hash,
                version.flatten().map(str::to_owned),
            ));
        }
        for SeenFile(path, ..) in same_scope.iter().flat_map(|earlier| &earlier.files) {
            if snapshot.file(path).is_none() {
                report(now, path, "removed".to_owned());
            }
        }
        Ok(snapshot)
    }

    fn subject<'p>(&self, path: &'p str) -> Subject<'p> {
        match (self.area, path.strip_suffix(".md")) {
            (Area::Contracts, name) => Subject::Contract(name.unwrap_or(path)),
            (Area::Context, Some(name)) => Subject::Context(name),
            (Area::Context, None) => Subject::Manifest,
        }
    }

    fn covers(&self, subject: Subject) -> bool {
        let (kind, domain, _) = subject.parts();
        self.watch.matches(kind, domain)
    }

    fn enters(&self, subfolder: &str) -> bool {
        self.area == Area::Contracts
            || (subfolder != CONTRACTS && self.covers(Subject::Context(subfolder)))
    }

    fn summary(
        &self,
        context: &Context,
        path: &str,
        before: Option<&SeenFile>,
        text: &str,
    ) -> String {
        match self.subject(path) {
            Subject::Manifest => manifest::SUMMARY.to_owned(),
            Subject::Context(_) => markdown::summary(&context.redactor(), text),
            Subject::Contract(_) => {
                let earlier = before.map(|before| Earlier {
                    version: before.3.as_deref(),
                    text: None,
                });
                markdown::contract_summary(&context.redactor(), earlier, text)
            }
        }
    }
}

fn read(folder: &Folder, path: &str) -> Result<Option<String>> {
    folder::read_document(&folder.resolve(path)?)
}

/// Returns a stamp that can be trusted later, and the time of the last change.
fn stamp(path: &Path, now: Timestamp) -> (u64, Timestamp) {
    let Ok(metadata) = path.metadata() else {
        return (ABSENT, now);
    };
    let modified = metadata
        .modified()
        .ok()
        .and_then(|time| Timestamp::try_from(time).ok());
    let modified = modified.unwrap_or(now);
    let is_settled = now.duration_since(modified) > SETTLING_TIME;
    (
        if is_settled {
            fs::stamp(&metadata)
        } else {
            UNSETTLED
        },
        modified,
    )
}
