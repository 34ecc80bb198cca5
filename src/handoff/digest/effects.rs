//! What a command line does to the files of a worktree, as far as its words tell.

use std::path::{Component, Path, PathBuf};

use crate::shell;

/// Paths are relative to the worktree, whose top is the empty one.
#[derive(Debug, PartialEq, Eq)]
pub enum Effect {
    /// Deletes these files, and all in these folders.
    Remove(Vec<PathBuf>),
    Move {
        from: PathBuf,
        to: PathBuf,
    },
    Restore {
        paths: Vec<PathBuf>,
        /// From another commit than the last, so committed edits go too.
        is_from_afar: bool,
    },
    /// Hands edits to git, after which restoring may not take them back.
    Save,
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
        let words: Vec<&str> = command.arguments().iter().map(String::as_str).collect();
        let path = |word: &str| {
            let path = resolve(&cwd, word);
            path.strip_prefix(worktree).unwrap_or(&path).to_owned()
        };
        let paths = |words: &[&str]| {
            words
                .iter()
                .filter(is_operand)
                .map(|word| path(word))
                .collect()
        };
        let has = |options: &[&str]| words.iter().any(|word| options.contains(word));
        effects.push(match (command.program(), &words[..]) {
            ("cd" | "pushd", [.., folder]) => {
                cwd = resolve(&cwd, folder);
                continue;
            }
            ("git", ["add" | "commit" | "stash", ..]) => Effect::Save,
            _ if has(&["--staged", "--cached"]) && !has(&["--worktree"]) => continue,
            ("rm", rest) | ("git", ["rm", rest @ ..]) => Effect::Remove(paths(rest)),
            ("mv", [from, to]) | ("git", ["mv", from, to]) => {
                let (from, mut target) = (path(from), path(to));
                // Only its name tells that the target is a folder.
                if to.ends_with('/') || from.extension().is_some() && target.extension().is_none() {
                    target.extend(from.file_name());
                }
                Effect::Move { from, to: target }
            }
            ("git", ["reset", ..]) if has(&["--hard"]) => Effect::Restore {
                paths: vec![PathBuf::new()],
                is_from_afar: false,
            },
            ("git", ["restore", rest @ ..]) => Effect::Restore {
                paths: paths(rest),
                is_from_afar: (rest.iter())
                    .any(|word| *word == "-s" || word.starts_with("--source")),
            },
            ("git", ["checkout", rest @ ..]) => {
                let is_path = |word: &&str| word.ends_with(['.', '/']) || is_file(&path(word));
                let start = rest.iter().position(|word| *word == "--" || is_path(word));
                let (revision, rest) = rest.split_at(start.unwrap_or(rest.len()));
                Effect::Restore {
                    paths: paths(rest),
                    is_from_afar: (revision.iter().filter(is_operand)).any(|word| *word != "HEAD"),
                }
            }
            _ => continue,
        });
    }
    effects
}

fn is_operand(word: &&&str) -> bool {
    !word.starts_with('-') && !word.is_empty()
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
