//! Claude Code's `permissions.deny`, so that these tools are no way around the user's rules.

use std::cell::OnceCell;
use std::fmt::Display;
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::path::{Path, PathBuf};

use globset::{Glob, GlobBuilder};
use serde::Deserialize;

use crate::context::Context;
use crate::error::{Error, Result};
use crate::redact::Redacted;
use crate::shell::Command;
use crate::{fs, safe};

const LARGEST_SETTINGS: u64 = 8 << 20;

#[derive(Debug)]
pub struct DenyRules {
    rules: Vec<Rule>,
    root: PathBuf,
    home: Option<PathBuf>,
}

#[derive(Debug)]
struct Rule {
    /// As it was written, such as `Bash(git push:*)`.
    text: String,
    file: PathBuf,
}

impl Rule {
    fn pattern_for(&self, tool: &str) -> Option<&str> {
        let rest = self.text.trim().strip_prefix(tool)?;
        rest.strip_circumfix('(', ')')
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    permissions: Permissions,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Permissions {
    deny: Vec<String>,
}

impl DenyRules {
    /// Reads the rules as they are now. Settings that cannot be read are an error, not a permit.
    pub fn load(context: &Context) -> Result<Self> {
        let root = super::project_root(context);
        let home = context.env.home().map(Path::to_owned);
        let users = context.env.path_var("CLAUDE_CONFIG_DIR");
        let users = users.or_else(|| Some(home.as_ref()?.join(".claude")));
        let mut files: Vec<_> = users
            .iter()
            .map(|folder| folder.join("settings.json"))
            .collect();
        for folder in [&root, &context.project.worktree] {
            for name in [".claude/settings.local.json", ".claude/settings.json"] {
                files.extend(Some(folder.join(name)).filter(|file| !files.contains(file)));
            }
        }
        let mut rules = Vec::new();
        for file in files {
            let denied = read(&file)?.permissions.deny.into_iter();
            rules.extend(denied.map(|text| Rule {
                text,
                file: file.clone(),
            }));
        }
        Ok(Self { rules, root, home })
    }

    pub(super) fn check_command(&self, command: &Command) -> Result<()> {
        let words = [&command.prefix[..], &command.words].concat();
        // A rule may name a wrapper such as `sudo`, or the program behind it, with or without its folder.
        let spellings = (0..=command.prefix.len().min(32)).flat_map(|start| {
            let line = words[start..].join(" ");
            let name = words.get(start).and_then(|word| word.rfind('/'));
            [line[name.map_or(0, |slash| slash + 1)..].to_owned(), line]
        });
        let spellings: Vec<_> = spellings.collect();
        self.check("Bash", |pattern, _| {
            spellings.iter().any(|line| matches_command(pattern, line))
        })
    }

    pub(super) fn limits_reading(&self) -> bool {
        self.check("Read", |_, _| true).is_err()
    }

    /// Returns the `Read` patterns, each with a folder that it starts from.
    pub(super) fn unreadable(&self) -> Vec<(PathBuf, String)> {
        let anchored = |rule: &Rule| Some(self.anchored(rule.pattern_for("Read")?, &rule.file));
        self.rules.iter().filter_map(anchored).flatten().collect()
    }

    /// Checks an absolute path, as it is written and as it really is.
    pub fn check_read(&self, path: &Path) -> Result<()> {
        let real = |path: &Path| dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        self.check("Read", |pattern, file| {
            self.anchored(pattern, file).iter().any(|(base, glob)| {
                matches_path(base, glob, path) || matches_path(&real(base), glob, &real(path))
            })
        })
    }

    pub(super) fn check_host(&self, host: &str) -> Result<()> {
        self.check("WebFetch", |pattern, _| {
            let domain = pattern.trim_prefix("domain:");
            matches_stars(&domain.to_lowercase(), host.trim_end_matches('.'))
        })
    }

    fn check(&self, tool: &str, matches: impl Fn(&str, &Path) -> bool) -> Result<()> {
        let applies = |rule: &&Rule| {
            let pattern = rule.pattern_for(tool);
            rule.text.trim() == tool || pattern.is_some_and(|it| matches(it, &rule.file))
        };
        self.rules.iter().find(applies).map_or(Ok(()), |rule| {
            Err(Error::new(
                format!(
                    "denied by the rule {} in {}",
                    rule.text,
                    rule.file.display()
                ),
                "the user forbids this; do not try another way, and ask them if it is needed",
            ))
        })
    }

    /// Returns the folders that a `Read` pattern may be relative to, each with the rest of it.
    fn anchored(&self, pattern: &str, settings: &Path) -> Vec<(PathBuf, String)> {
        let top = self.root.ancestors().last().unwrap_or(&self.root);
        let project = settings.ancestors().nth(2).unwrap_or(&self.root);
        let (bases, glob) = if let Some(rest) = pattern.strip_prefix("//") {
            (vec![top], rest.to_owned())
        } else if let Some(rest) = pattern.strip_prefix("~/") {
            (self.home.as_deref().into_iter().collect(), rest.to_owned())
        } else if let Some(rest) = pattern.strip_prefix('/') {
            // Claude Code reads this as relative, and many who write it mean the absolute path.
            (vec![&self.root, project, top], rest.to_owned())
        } else if let Some(rest) = pattern.strip_prefix("./") {
            (vec![&*self.root, project], rest.to_owned())
        } else if pattern.starts_with("**/") || !pattern.trim_end_matches('/').contains('/') {
            (vec![top], format!("**/{pattern}"))
        } else {
            (vec![&*self.root, project], format!("**/{pattern}"))
        };
        let glob = glob.trim_end_matches('/');
        let glob = Glob::new(glob).map_or_else(|_| globset::escape(glob), |_| glob.to_owned());
        bases
            .into_iter()
            .map(|base| (base.to_owned(), glob.clone()))
            .collect()
    }
}

fn read(file: &Path) -> Result<Settings> {
    let unknown = |reason: &dyn Display| {
        let message = format!("cannot read the deny rules in {}: {reason}", file.display());
        Error::new(message, "ask the user to correct that file, then try again")
    };
    let text = match fs::read_text(file, LARGEST_SETTINGS) {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => String::new(),
        text => text.map_err(|error| unknown(&error))?,
    };
    let parsed = jsonc_parser::parse_to_serde_value(&text, &Default::default());
    (parsed.map(Option::unwrap_or_default)).map_err(|error| unknown(&error))
}

/// Keeps the files that a rule forbids an agent to read out of a search.
pub struct ReadGate<'a> {
    context: &'a Context,
    rules: OnceCell<Result<DenyRules>>,
}

impl<'a> ReadGate<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self {
            context,
            rules: OnceCell::new(),
        }
    }

    /// While the rules cannot be read, any file may be forbidden.
    pub fn allows(&self, file: &Path) -> bool {
        let rules = self.rules.get_or_init(|| DenyRules::load(self.context));
        (rules.as_ref()).is_ok_and(|rules| rules.check_read(file).is_ok())
    }

    /// Says so if a file was kept out because the rules cannot be read.
    pub fn note(&self) -> Option<Redacted> {
        let error = self.rules.get()?.as_ref().err()?;
        let note = format!("{error}; {}.", error.hint);
        Some(safe!(
            "Hits in files are left out: {}",
            self.context.redactor().text(&note).one_line(600)
        ))
    }
}

/// `git push:*` and `git push *` both cover `git push`, with or without more words.
fn matches_command(pattern: &str, line: &str) -> bool {
    let covers = |pattern: &str| {
        matches_stars(pattern, line)
            || (pattern.strip_suffix(" *")).is_some_and(|bare| matches_stars(bare, line))
    };
    let mut colons = pattern.match_indices(':');
    covers(pattern)
        || colons.any(|(at, _)| covers(&format!("{} {}", &pattern[..at], &pattern[at + 1..])))
}

/// Matches a whole text against a pattern in which only `*` is special.
fn matches_stars(pattern: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else {
        return pattern == text;
    };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = text.strip_circumfix(first, last);
    let after = |text: &'_ str, part| text.find(part).map(|at| at + str::len(part));
    between.is_some_and(|text| {
        let mut parts = middle.split('*');
        parts
            .try_fold(0, |from, part| Some(from + after(&text[from..], part)?))
            .is_some()
    })
}

/// As in a `.gitignore`, a pattern that matches a folder covers all that is in it.
fn matches_path(base: &Path, glob: &str, path: &Path) -> bool {
    let Ok(relative) = path.strip_prefix(base) else {
        return false;
    };
    let glob = GlobBuilder::new(glob)
        .literal_separator(true)
        .case_insensitive(true)
        .build();
    glob.is_ok_and(|glob| {
        let matcher = glob.compile_matcher();
        relative.ancestors().any(|path| matcher.is_match(path))
    })
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::shell;

    fn rules(text: &str) -> DenyRules {
        let file = "/shop/.claude/settings.json".into();
        DenyRules {
            rules: vec![Rule {
                text: text.into(),
                file,
            }],
            root: "/shop".into(),
            home: Some("/home/dev".into()),
        }
    }

    #[test]
    fn a_command_rule_covers_each_part_and_each_spelling() {
        for (rule, line, is_denied) in [
            ("Bash(git push:*)", "git push", true),
            ("Bash(git push:*)", "ls\n X=1 /usr/bin/git  'push' -f", true),
            ("Bash(git push:*)", "git pushy; echo git push", false),
            ("Bash(git push *)", "echo $(sh -c 'git push origin')", true),
            ("Bash(git * main)", "true && git merge main", true),
            ("Bash(git * main)", "git main", false),
            ("Bash(rm:-rf *)", "ls | xargs rm -rf x", true),
            ("Bash(rm:-rf *)", "rm x", false),
            ("Bash(sudo *)", "X=1 sudo ls", true),
            ("Bash(npm run test:*)", "npm run test:unit", true),
            ("Bash(*a*b*)", "echo b a", false),
            ("Bash", "ls", true),
            ("BashOutput", "ls", false),
        ] {
            let is_refused = |command| rules(rule).check_command(command).is_err();
            assert_eq!(
                shell::split(line).iter().any(is_refused),
                is_denied,
                "{rule} {line}"
            );
        }
    }

    #[test]
    fn a_read_rule_is_anchored_by_its_start() {
        for (rule, path, is_denied) in [
            ("Read(*.csv)", "/shop/data/pay.csv", true),
            ("Read(./pay.csv)", "/shop/pay.csv", true),
            ("Read(./pay.csv)", "/shop/data/pay.csv", false),
            ("Read(data/**)", "/shop/data/2026/pay.csv", true),
            ("Read(/data)", "/shop/data/pay.csv", true),
            ("Read(//srv/**)", "/srv/pay.csv", true),
            ("Read(//srv/**)", "/shop/srv/pay.csv", false),
            ("Read(~/pay/*)", "/home/dev/pay/may.csv", true),
            ("Edit(*.csv)", "/shop/pay.csv", false),
        ] {
            assert_eq!(
                rules(rule).check_read(path.as_ref()).is_err(),
                is_denied,
                "{rule} {path}"
            );
        }
    }
}
