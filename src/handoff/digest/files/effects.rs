//! What a command line does to the files of a worktree, as far as its words tell.

use std::path::{Component, Path, PathBuf};

use crate::shell;

/// Paths are relative to the worktree, whose top is the empty one.
#[derive(Debug)]
pub enum Effect {
    /// Deletes these files, and all in these folders.
    Remove(Vec<PathBuf>),
    Move {
        from: PathBuf,
        to: PathBuf,
    },
    Restore(Vec<PathBuf>, Version),
    Stage(Vec<PathBuf>),
    Commit {
        takes_all: bool,
    },
    /// git changes files that the line does not name.
    Rework,
}

/// What a file is restored to.
#[derive(Debug, Clone, Copy)]
pub enum Version {
    Staged,
    Committed,
    Other,
}

/// `cwd` is where the line starts. `is_file` tells a file's path from a branch's name.
pub fn of(line: &str, cwd: &Path, worktree: &Path, is_file: impl Fn(&Path) -> bool) -> Vec<Effect> {
    if !["git ", "rm ", "mv "]
        .iter()
        .any(|verb| line.contains(verb))
    {
        return Vec::new();
    }
    let mut cwd = cwd.to_owned();
    let mut effects = Vec::new();
    for command in shell::split(line) {
        let path = |word: &str| {
            let path = resolve(&cwd, word);
            path.strip_prefix(worktree).unwrap_or(&path).to_owned()
        };
        let words: Vec<&str> = command.arguments().iter().map(String::as_str).collect();
        match (command.program(), &words[..]) {
            ("cd" | "pushd", [.., folder]) => cwd = resolve(&cwd, folder),
            ("rm", rest) | ("git", ["rm", rest @ ..]) if !rest.contains(&"--cached") => {
                effects.push(Effect::Remove(operands(rest).map(path).collect()))
            }
            ("mv", [sources @ .., target]) | ("git", ["mv", sources @ .., target]) => {
                let is_folder = target.ends_with('/') || resolve(&cwd, target).is_dir();
                effects.extend(operands(sources).map(path).map(|from| {
                    let mut to = path(target);
                    to.extend(from.file_name().filter(|_| is_folder));
                    Effect::Move { from, to }
                }));
            }
            ("git", ["-C", folder, verb, rest @ ..]) => {
                let path = |word: &str| path(&format!("{folder}/{word}"));
                effects.extend(of_git(verb, rest, path, &is_file))
            }
            ("git", [verb, rest @ ..]) => effects.extend(of_git(verb, rest, path, &is_file)),
            _ => {}
        }
    }
    effects
}

fn of_git(
    verb: &str,
    words: &[&str],
    path: impl Fn(&str) -> PathBuf,
    is_file: impl Fn(&Path) -> bool,
) -> Option<Effect> {
    let paths = |words| operands(words).map(&path).collect();
    let has = |options: &[&str]| words.iter().any(|word| options.contains(word));
    let everything = || vec![PathBuf::new()];
    let has_pattern = words.iter().any(|word| word.contains('*'));
    Some(match verb {
        // It runs in another checkout.
        _ if path(".").is_absolute() => return None,
        "add" if has(&["-A", "--all", "-u"]) || has_pattern => Effect::Stage(everything()),
        "add" => Effect::Stage(paths(words)),
        "commit" => Effect::Commit {
            takes_all: has(&["-a", "-am", "-qam", "--all"])
                || operands(words).any(|word| is_file(&path(word))),
        },
        // What lies in the stash is as safe from a restore as what is committed.
        "stash" if !has(&["list", "show"]) => Effect::Commit { takes_all: true },
        "reset" if has(&["--hard"]) => Effect::Restore(everything(), Version::Committed),
        "restore"
            if words
                .iter()
                .any(|it| *it == "-s" || it.starts_with("--source")) =>
        {
            Effect::Restore(paths(words), Version::Other)
        }
        "restore" if !has(&["--staged"]) => Effect::Restore(paths(words), Version::Staged),
        "restore" if has(&["--worktree"]) => Effect::Restore(paths(words), Version::Committed),
        "checkout" | "switch" if has(&["-b", "-B", "-c", "-C"]) => return None,
        "checkout" => {
            let is_path = |word: &&str| word.ends_with(['.', '/']) || is_file(&path(word));
            let start = words.iter().position(|word| *word == "--" || is_path(word));
            let (revision, rest) = words.split_at(start.unwrap_or(words.len()));
            let version = match operands(revision).next() {
                None => Version::Staged,
                Some("HEAD") => Version::Committed,
                Some(_) => Version::Other,
            };
            Effect::Restore(paths(rest), version)
        }
        "switch" | "pull" | "merge" | "rebase" | "revert" | "cherry-pick" | "apply" => {
            Effect::Rework
        }
        _ => return None,
    })
}

fn operands<'a>(words: &'a [&str]) -> impl Iterator<Item = &'a str> {
    (words.iter().copied()).filter(|word| !word.starts_with('-') && !word.is_empty())
}

/// The files may be gone or on another machine, so `..` is followed without them.
fn resolve(cwd: &Path, word: &str) -> PathBuf {
    let mut path = cwd.to_owned();
    for part in Path::new(word).components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(path.pop()),
            part => path.push(part),
        }
    }
    path
}
