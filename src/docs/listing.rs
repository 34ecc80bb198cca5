//! Finds the documents that a plan names.

use std::collections::HashSet;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::Duration;

use globset::Glob;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::file::{self, File};
use super::plan::{self, Plan, Selection, Source, SourceKind};
use crate::context::Context;
use crate::error::{Error, IoContext, Result};
use crate::platform::{self, watch::Watch};
use crate::process::{self, Ending, Limits};
use crate::project::{Entry, Ignores, Project, walk};
use crate::redact::Exclusions;

/// The most files and folders that one source looks at.
const MOST_ENTRIES: usize = 1_000_000;
const COMMAND_LIMITS: Limits = Limits {
    time: Duration::from_secs(10),
    bytes: 16 << 20,
};
const TRUST_HINT: &str = "read .claude/context-mode.json, then run `cb trust` to allow it";

#[derive(Debug)]
pub struct Doc {
    pub label: String,
    /// Tells it from every other document, whatever its version.
    pub key: u64,
    /// Whether it is a repo's shared context.
    pub is_context: bool,
    pub content: Content,
}

impl Doc {
    fn new(label: String, is_context: bool, content: Content) -> Self {
        let mut doc = Self {
            label,
            key: 0,
            is_context,
            content,
        };
        let place = (doc.path()).map_or(0, |path| xxh3_64(path.as_os_str().as_encoded_bytes()));
        doc.key = xxh3_64_with_seed(doc.label.as_bytes(), place);
        doc
    }

    fn path(&self) -> Option<&Path> {
        match &self.content {
            Content::File(file) => Some(&file.path),
            Content::Text { .. } => None,
        }
    }
}

#[derive(Debug)]
pub enum Content {
    File(File),
    /// A text in the store.
    Text {
        key: i64,
        chunks: u32,
    },
}

#[derive(Debug, Default)]
pub struct Listing {
    /// In the order of their labels.
    pub docs: Vec<Doc>,
    /// Why some sources, or files that they name, are missing.
    pub problems: Vec<String>,
    /// What a walk passed over, such as links out of its folder.
    pub passed_over: Vec<String>,
    /// Paths that bear on the listing and that the watch does not cover, with their stamps.
    witnesses: Vec<(PathBuf, Option<u64>)>,
    ran_command: bool,
}

impl Listing {
    /// Lists a plan's documents, and has `watch` cover the folders that it reads.
    pub fn of(context: &Context, plan: &Plan, watch: &mut Watch) -> Result<Self> {
        let mut lister = Lister {
            context,
            watch,
            exclusions: &context.exclusions(&context.project.worktree)?,
            listing: Self::default(),
        };
        lister.listing.problems.clone_from(&plan.problems);
        for source in &plan.sources {
            if let Err(Error { message, hint, .. }) = lister.add(source) {
                let problem = plan::skipped(&source.label, format_args!("{message}; {hint}"));
                lister.listing.problems.push(problem);
            }
        }
        let mut listing = lister.listing;
        listing.docs.extend(plan.texts.iter().map(|text| {
            let (key, chunks) = (text.key, text.chunk_count);
            Doc::new(text.label.clone(), false, Content::Text { key, chunks })
        }));
        listing.docs.sort_by(|a, b| a.label.cmp(&b.label));
        Ok(listing)
    }

    /// Tells whether the same plan would give the same listing, provided that the watch is quiet.
    pub fn holds(&self) -> bool {
        !self.ran_command && self.witnesses.iter().all(|(path, was)| stamp(path) == *was)
    }
}

fn stamp(path: &Path) -> Option<u64> {
    path.metadata().ok().as_ref().map(crate::fs::stamp)
}

/// A file's document, or its path if that is excluded.
type Found = Result<Doc, PathBuf>;

/// What a walk makes of an entry.
enum Seen {
    Folder(PathBuf),
    Link(PathBuf),
    File(Found),
    Other,
}

struct Lister<'a> {
    context: &'a Context,
    watch: &'a mut Watch,
    exclusions: &'a Exclusions,
    listing: Listing,
}

impl Lister<'_> {
    fn add(&mut self, source: &Source) -> Result<()> {
        let found = match &source.selection {
            Selection::Paths(paths) => self.named(source, paths),
            Selection::Command(line) => {
                let paths = self.run(source, line)?;
                self.named(source, &paths)
            }
            Selection::Walk { glob, recursive } => {
                // People write `**/*.md`, but a glob sees only the name.
                let deep = glob.as_deref().and_then(|glob| glob.strip_prefix("**/"));
                let glob = deep.or(glob.as_deref());
                if glob.is_some_and(|glob| glob.contains('/')) {
                    let hint = "put the folder in `path`, and set `recursive` for those below it";
                    return Err(Error::new(
                        "its glob has a `/`, but is matched against file names",
                        hint,
                    ));
                }
                self.folder(source, glob, *recursive || deep.is_some())?
            }
        };
        // Collected in place, so that a large listing is not copied.
        let admit = |found: Found| {
            let excluded = |path: PathBuf| self.pass_over(&path, "it is an excluded path");
            found.map_err(excluded).ok()
        };
        let mut docs: Vec<Doc> = found.into_iter().filter_map(admit).collect();
        let earlier = &mut self.listing.docs;
        if source.kind == SourceKind::Rest && !earlier.is_empty() {
            let taken: HashSet<&Path> = earlier.iter().filter_map(Doc::path).collect();
            docs.retain(|doc| doc.path().is_none_or(|path| !taken.contains(path)));
        }
        match earlier.is_empty() {
            true => *earlier = docs,
            false => earlier.append(&mut docs),
        }
        Ok(())
    }

    fn pass_over(&mut self, path: &Path, reason: &str) {
        (self.listing.passed_over).push(format!("skipped {}: {reason}", path.display()));
    }

    fn witness(&mut self, path: PathBuf) {
        let stamp = stamp(&path);
        self.listing.witnesses.push((path, stamp));
    }

    /// Returns the real path of something that a source names, if the source may read it.
    fn reach(&mut self, source: &Source, path: &Path) -> Result<PathBuf> {
        self.witness(path.to_owned());
        let real = dunce::canonicalize(path).or_cannot("open", path)?;
        if source.is_trusted || real.starts_with(&self.context.project.worktree) {
            return Ok(real);
        }
        Err(Error::new(
            format!("{} lies outside the project", path.display()),
            TRUST_HINT,
        ))
    }

    fn named(&mut self, source: &Source, paths: &[PathBuf]) -> Vec<Found> {
        let mut seen = HashSet::new();
        let mut found = Vec::new();
        for path in paths {
            let path = self.context.env.resolve(path, &source.base);
            let file = self.reach(source, &path).and_then(|real| {
                let metadata = real.metadata().or_cannot("open", &path)?;
                Ok((real, metadata))
            });
            match file {
                Ok((real, _)) if !seen.insert(real.clone()) => {}
                Ok((real, metadata)) => {
                    let name = name_in(&source.base, &path);
                    found.push(admit(self.exclusions, source, name, real, &metadata));
                }
                Err(Error { message, hint, .. }) => (self.listing.problems).push(format!(
                    "skipped a file of `{}`: {message}; {hint}",
                    source.label
                )),
            }
        }
        found
    }

    fn run(&mut self, source: &Source, line: &str) -> Result<Vec<PathBuf>> {
        if !source.is_trusted {
            return Err(Error::new("it runs a command", TRUST_HINT));
        }
        self.listing.ran_command = true;
        let [shell, flag] = platform::SHELL;
        let shell = process::find(&self.context.env, shell).unwrap_or_else(|| shell.into());
        let mut command = process::command(&self.context.env, shell);
        command.args([flag, line]).current_dir(&source.base);
        let output = process::capture(command, COMMAND_LIMITS)
            .or_cannot("run a command in", &source.base)?;
        let fault = match output.ending {
            Ending::Exited(0) => match serde_json::from_slice(&output.stdout) {
                Ok(paths) => return Ok(paths),
                Err(_) => "printed no JSON array of paths".to_owned(),
            },
            Ending::Exited(code) => format!("exited with {code}"),
            Ending::TimedOut => format!("took more than {} s", COMMAND_LIMITS.time.as_secs()),
            Ending::TooMuchOutput => format!("printed more than {} bytes", COMMAND_LIMITS.bytes),
        };
        Err(Error::new(
            format!("its command {fault}"),
            "run the command yourself to see why",
        ))
    }

    fn folder(
        &mut self,
        source: &Source,
        glob: Option<&str>,
        recursive: bool,
    ) -> Result<Vec<Found>> {
        let base = self.reach(source, &source.base)?;
        if recursive && self.context.is_too_wide(&base) {
            let message = format!("{} is too much to index whole", base.display());
            return Err(Error::new(message, "name a folder inside it"));
        }
        let honours_ignores = recursive && source.kind != SourceKind::Context;
        let ignores = honours_ignores.then(|| self.ignores_around(&base));
        let found = self.walk(source, &base, glob, recursive, ignores.clone())?;
        // Whoever names a folder that git ignores whole wants its files all the same.
        let is_hidden = found.is_empty()
            && source.kind != SourceKind::Rest
            && ignores.is_some_and(|it| it.cover_all_in(&base));
        match is_hidden {
            true => self.walk(source, &base, glob, recursive, None),
            false => Ok(found),
        }
    }

    fn walk(
        &mut self,
        source: &Source,
        base: &Path,
        glob: Option<&str>,
        recursive: bool,
        ignores: Option<Ignores>,
    ) -> Result<Vec<Found>> {
        let is_wanted = name_filter(glob)?;
        let (exclusions, root) = (self.exclusions, &self.context.project.root);
        let is_other_worktree = |folder: &Path| {
            folder.join(".git").is_file() && Project::containing(folder).root == *root
        };
        let is_foreign = |path: &Path| path.ends_with("node_modules");
        let enters = |folder: &Path| recursive && !is_foreign(folder) && !is_other_worktree(folder);
        let look = |Entry {
                        path,
                        name,
                        kind,
                        listed,
                    }: Entry<'_>| {
            if kind.is_dir() {
                Seen::Folder(path)
            } else if kind.is_symlink() && !is_foreign(&path) {
                Seen::Link(path)
            } else if is_wanted(&path)
                && let Ok(metadata) = listed.metadata()
            {
                Seen::File(admit(exclusions, source, name, path, &metadata))
            } else {
                Seen::Other
            }
        };
        let (mut found, mut links) = (Vec::new(), Vec::new());
        self.watch.add(base);
        for (count, seen) in walk(base, ignores, enters, look).enumerate() {
            if count == MOST_ENTRIES {
                let message = format!("{} has more than {MOST_ENTRIES} files", base.display());
                return Err(Error::new(
                    message,
                    "have git ignore the folders that hold no docs",
                ));
            }
            match seen {
                Ok(Seen::Folder(path)) => self.watch.add(&path),
                Ok(Seen::Link(path)) => links.push(path),
                Ok(Seen::File(file)) => found.push(file),
                Ok(Seen::Other) => {}
                Err(error) => self.listing.passed_over.push(error.message),
            }
        }
        links.sort();
        let mut taken: Option<HashSet<PathBuf>> = None;
        for link in links
            .into_iter()
            .filter(|link| is_wanted(link) || link.is_dir())
        {
            match dunce::canonicalize(&link).and_then(|real| Ok((real.metadata()?, real))) {
                Err(_) => self.pass_over(&link, "it is a symlink to nothing, or in a loop"),
                Ok((_, real)) if link.starts_with(&real) => {
                    self.pass_over(&link, "it is a symlink loop")
                }
                Ok((_, real)) if !real.starts_with(base) => {
                    self.pass_over(&link, "it links out of the folder")
                }
                Ok((metadata, real)) => {
                    let taken = taken.get_or_insert_with(|| {
                        let paths = found.iter().flatten().filter_map(Doc::path);
                        paths.map(Path::to_owned).collect()
                    });
                    if metadata.is_file() && taken.insert(real.clone()) {
                        self.witness(real.clone());
                        let name = name_in(base, &link);
                        found.push(admit(exclusions, source, name, real, &metadata));
                    }
                }
            }
        }
        Ok(found)
    }

    fn ignores_around(&mut self, base: &Path) -> Ignores {
        let project = &self.context.project;
        if project.is_git() && base.starts_with(&project.worktree) {
            let above = base
                .ancestors()
                .skip(1)
                .take_while(|folder| folder.starts_with(&project.worktree));
            above.for_each(|folder| self.witness(folder.join(".gitignore")));
            self.witness(project.root.join(".git/info/exclude"));
        }
        Ignores::around(project, base)
    }
}

fn admit(
    exclusions: &Exclusions,
    source: &Source,
    name: String,
    path: PathBuf,
    metadata: &Metadata,
) -> Found {
    if exclusions.covers(&path) {
        return Err(path);
    }
    let label = match source.kind {
        SourceKind::Rest => name.clone(),
        SourceKind::Single => source.label.clone(),
        _ => format!("{}: {name}", source.label),
    };
    let content = Content::File(File::new(path, name, metadata, source.treatment));
    Ok(Doc::new(label, source.kind == SourceKind::Context, content))
}

/// Returns a test of a file's name. In a glob, only `*` and `?` are special.
fn name_filter(glob: Option<&str>) -> Result<impl Fn(&Path) -> bool + use<>> {
    let compile = |glob: &str| {
        let pattern = globset::escape(glob)
            .replace("[*]", "*")
            .replace("[?]", "?");
        Glob::new(&pattern)
            .map_err(|error| Error::new(error.to_string(), "write a glob such as `*.md`"))
    };
    let matcher = glob
        .map(compile)
        .transpose()?
        .map(|glob| glob.compile_matcher());
    Ok(move |path: &Path| match &matcher {
        Some(matcher) => matcher.is_match(path.file_name().unwrap_or_default()),
        None => file::is_markdown(path),
    })
}

fn name_in(base: &Path, path: &Path) -> String {
    let name = path.strip_prefix(base).unwrap_or(path).to_string_lossy();
    name.replace(std::path::MAIN_SEPARATOR, "/")
}
