//! What is checked before anything runs.

use std::ffi::OsStr;
use std::io::Read;
use std::path::{Path, PathBuf};

use globset::Glob;

use super::deny::DenyRules;
use super::{Language, literals};
use crate::context::Context;
use crate::error::{Error, IoContext, Result};
use crate::redact::{Exclusions, hides_file_names, printed_file};
use crate::{fs, shell};

const LARGEST_FILE: u64 = 256 << 20;
/// How many of the paths that one pattern matches are checked.
const MOST_MATCHES: usize = 2_000;

/// A file that code is given.
pub struct GivenFile {
    pub path: PathBuf,
    pub text: String,
}

pub struct Guard<'a> {
    context: &'a Context,
    root: &'a Path,
    rules: DenyRules,
    pub exclusions: Exclusions,
}

impl<'a> Guard<'a> {
    pub fn new(context: &'a Context, root: &'a Path) -> Result<Self> {
        let rules = DenyRules::load(context)?;
        let mut exclusions = context.exclusions(&context.project.worktree)?;
        // A search from above a denied folder names no denied path, but its hits do.
        exclusions.deny(&rules.unreadable())?;
        Ok(Self {
            context,
            root,
            rules,
            exclusions,
        })
    }

    /// Refuses code that a rule forbids, and returns the shell commands that it is seen to run.
    pub fn check_code(&self, language: Language, code: &str) -> Result<String> {
        let scripts = match language {
            Language::Shell => vec![code.to_owned()],
            _ => {
                let found = literals::scan(language, code);
                for path in found.paths.iter().map(|path| self.absolute(path)) {
                    if path.is_file() {
                        self.check_file(&path)?;
                    }
                }
                found.commands
            }
        };
        let mut entered = self.root.to_owned();
        for command in scripts.iter().flat_map(|script| shell::split(script)) {
            self.rules.check_command(&command)?;
            if let ("cd" | "pushd", [.., folder]) = (command.program(), command.arguments()) {
                let folder = self.context.env.resolve(folder, &entered);
                entered = dunce::canonicalize(folder).unwrap_or_else(|_| self.root.to_owned());
            }
            if self.rules.limits_reading() {
                self.check_reads(&command, &entered)?;
            }
        }
        Ok(scripts.join("\n"))
    }

    /// Checks the files that a command prints, and those that it is fed.
    fn check_reads(&self, command: &shell::Command, entered: &Path) -> Result<()> {
        if hides_file_names(command) {
            return Err(Error::new(
                "the search hides its files' names, and the user forbids reading some files",
                "search again without -h, -I or --no-filename",
            ));
        }
        // A `cd` in a subshell ends with it, so the root always counts too.
        let check = |word: &str| {
            self.check_shown(word, entered)?;
            self.check_shown(word, self.root)
        };
        if let Some(denied) = printed_file(command, |word| check(word).is_err()) {
            check(&denied)?;
        }
        command.inputs().try_for_each(check)
    }

    /// Checks a word that may name a file, a whole folder or a pattern of files.
    fn check_shown(&self, word: &str, cwd: &Path) -> Result<()> {
        let paths = expand(&self.context.env.resolve(word, cwd));
        paths.iter().try_for_each(|path| match path.is_dir() {
            true => self.rules.check_read(&path.join("*")),
            false => self.rules.check_read(path),
        })
    }

    fn absolute(&self, path: &str) -> PathBuf {
        self.context.env.resolve(path, self.root)
    }

    fn check_file(&self, path: &Path) -> Result<()> {
        self.rules.check_read(path)?;
        let real = dunce::canonicalize(path).or_cannot("read", path)?;
        if self.exclusions.covers(path) || self.exclusions.covers(&real) {
            return Err(Error::new(
                format!("{} is an excluded path", path.display()),
                "its contents never leave cb; work without it, or ask the user",
            ));
        }
        Ok(())
    }

    /// Reads a file here, once, so that every language gets the same text however it was saved.
    pub fn read(&self, path: &str) -> Result<GivenFile> {
        let path = self.absolute(path);
        self.check_file(&path)?;
        let mut bytes = Vec::new();
        fs::read_bytes(&path, LARGEST_FILE)
            .and_then(|saved| fs::decoded(&*saved).read_to_end(&mut bytes))
            .or_cannot("read", &path)?;
        let text = String::from_utf8_lossy_owned(bytes);
        Ok(GivenFile { path, text })
    }
}

/// Lists the existing paths that a shell's pattern stands for.
fn expand(pattern: &Path) -> Vec<PathBuf> {
    let mut paths = vec![PathBuf::new()];
    for part in pattern.components() {
        let glob = (part.as_os_str().to_str()).filter(|name| name.contains(['*', '?', '[', '{']));
        let glob = glob.and_then(|glob| Some(Glob::new(glob).ok()?.compile_matcher()));
        let step = |folder: PathBuf| {
            let entries = glob.as_ref().and_then(|_| folder.read_dir().ok());
            let names = entries
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.file_name());
            let is_hidden =
                |name: &OsStr| name.as_encoded_bytes().trim_prefix(b"{").starts_with(b".");
            let names = names.filter(move |name| !is_hidden(name) || is_hidden(part.as_os_str()));
            let matching = names.filter(|name| glob.as_ref().is_some_and(|it| it.is_match(name)));
            (matching.chain([part.as_os_str().to_owned()])).map(move |name| folder.join(name))
        };
        paths = paths
            .into_iter()
            .flat_map(step)
            .take(MOST_MATCHES)
            .collect();
    }
    paths.retain(|path| path.exists());
    paths
}
