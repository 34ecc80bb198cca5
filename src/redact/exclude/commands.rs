//! Works out from a command line whether it prints or writes an excluded file.

use std::path::Path;

use globset::Glob;

use super::mixed::{self, Others};
use super::{Exclusions, Screened, join, printed};
use crate::redact::shape::listed;
use crate::shell::{self, Command, Redirect};

/// Programs that print their files, or something made from them.
const PRINTERS: &str = "cat tac nl head tail less more bat batcat type get-content gc strings xxd od hexdump base64 \
    base32 cut sort uniq tr rev paste column fold fmt pr expand diff sdiff comm join zcat zless iconv dd tee openssl envsubst";
/// The same, where the first operand is a pattern or a script.
const FILTERS: &str = "sed awk gawk jq yq grep egrep fgrep rg ag ack select-string findstr";
const SEARCHES: &str = "grep egrep fgrep rg ag ack git select-string findstr";
const INTERPRETERS: &str = "python node ruby perl php deno bun pwsh powershell cmd";
/// Programs that run a command elsewhere, which is then among their arguments.
const CARRIERS: &str = "docker podman kubectl ssh find uv poetry";
/// Programs that print nothing of their own worth keeping.
const QUIET: &str =
    "cd pushd popd cp mv ln echo printf true export set source . test [ wc for find";
const MOST_FOLDERS: usize = 16;
/// Names that a glob is tried against.
const TYPICAL_NAMES: [&str; 6] = [
    ".env",
    ".env.local",
    "id_rsa",
    "id_ed25519",
    "credentials",
    "secrets",
];

impl Exclusions {
    /// Splits what a shell command or a search printed. Gives `None` if nothing is excluded.
    pub fn screen_output(&self, command: &str, cwd: &Path, output: &str) -> Option<Screened> {
        self.screen_files(command, cwd, output)
            .or_else(|| printed::split(command, output))
    }

    fn screen_files(&self, command: &str, cwd: &Path, output: &str) -> Option<Screened> {
        if output.is_empty() {
            return None;
        }
        let command = &*self.through_links(command, cwd);
        let mut folder = self.resolve(&self.worktree, &cwd.to_string_lossy());
        let mut has_hits = command.is_empty()
            || ["grep", "rg ", "ag ", "ack ", "findstr", "-String"]
                .iter()
                .any(|search| command.contains(search));
        let may_hide_names = has_hits && output.contains('=') && command.contains(['h', 'I']);
        if !self.may_name(command)
            && !command.contains(['*', '?', '{'])
            && !may_hide_names
            && !self.covers_in(&folder, ".")
        {
            return self.screen_lines(output, &[folder], has_hits);
        }
        let (mut visited, mut folders) = (vec![folder.clone()], Vec::new());
        let commands = shell::split(command);
        let (mut printed, mut has_other_output, mut is_fed) = (None, false, false);
        let (mut has_known_format, mut is_printed_late) = (true, false);
        let (mut listed_path, mut carried) = (None, None);
        for (index, each) in commands.iter().enumerate() {
            self.follow_cd(each, &mut folder);
            visited.push(folder.clone());
            match (each.program(), each.arguments()) {
                ("git", [flag, other, ..]) if flag == "-C" => {
                    folders.push(self.resolve(&folder, other))
                }
                ("cd" | "pushd" | "popd", _) => {}
                _ => folders.push(folder.clone()),
            }
            has_hits |= listed(SEARCHES, each.program()) && each.program() != "git";
            let indirect = listed_path.clone().filter(|_| takes_listed_files(each));
            let copied = carried
                .filter(|(_, copy)| prints_copy(each, *copy))
                .map(|(path, _): (&str, _)| path.to_owned());
            carried = self.carried_off(each, &folder).or(carried);
            let path = printed_file(each, |word| self.names_excluded(&folder, word));
            let path = path.or(indirect).or(copied);
            if let Some(path) = path.filter(|_| reaches_output(&commands[index..])) {
                has_known_format &= mixed::is_settings_or_key(&path);
                is_printed_late |= has_other_output;
                printed.get_or_insert(path);
            } else if !is_fed && !each.substituted && !is_quiet(each) {
                has_other_output = true;
            }
            if listed("for find ls", each.program()) || each.words.is_empty() {
                let values = each
                    .prefix
                    .iter()
                    .filter_map(|word| Some(word.split_once('=')?.1));
                let mut words = operands(each).chain(values);
                listed_path = words
                    .find(|word| self.names_excluded(&folder, word))
                    .map(str::to_owned);
            }
            is_fed = each.piped;
        }
        // A `cd` may have been undone.
        if ["(", "cd -", "popd"]
            .iter()
            .any(|undoing| command.contains(undoing))
        {
            folders.append(&mut visited);
        }
        // An excluded folder that was left again would cover every path.
        let last = folders.last().cloned();
        folders.retain(|other| !self.covers_in(other, "."));
        folders.extend(last.filter(|last| *last == folder || folders.is_empty()));
        folders.dedup();
        folders.truncate(MOST_FOLDERS);
        let Some(path) = printed else {
            if commands.iter().any(hides_file_names)
                && let Some(screened) = mixed::split_settings(output)
            {
                return Some(screened);
            }
            return self.screen_lines(output, &folders, has_hits);
        };
        let is_labelled = output.starts_with("==> ") && commands.len() == 1;
        if is_labelled && let Some(screened) = self.screen_lines(output, &folders, has_hits) {
            return Some(screened);
        }
        let is_verbatim = |each: &Command| {
            !is_reader(each) || listed("cat head tail grep sed type tee sort", each.program())
        };
        let others = match has_other_output {
            false => Others::None,
            true if has_known_format && commands.iter().all(is_verbatim) => Others::BetweenSettings,
            true if !is_printed_late => Others::AfterFile,
            true => Others::None,
        };
        let mut screened = mixed::split(output, &path, others);
        if let Some(rest) = self.screen_lines(&screened.kept, &folders, has_hits) {
            screened.kept = rest.kept;
            screened.withheld.extend(["\n", &rest.withheld]);
        }
        (!screened.withheld.is_empty()).then_some(screened)
    }

    /// Splits a command that writes an excluded file, such as by a here-document.
    pub fn screen_command(&self, command: &str, cwd: &Path) -> Option<Screened> {
        let mut folder = self.resolve(&self.worktree, &cwd.to_string_lossy());
        let may_write = command.contains('>')
            || ["tee ", "sed ", "*** "]
                .iter()
                .any(|sign| command.contains(sign));
        if !may_write || !self.may_name(command) && !self.covers_in(&folder, ".") {
            return None;
        }
        let commands = shell::split(command);
        let mut contents = Vec::new();
        for (index, each) in commands.iter().enumerate() {
            self.follow_cd(each, &mut folder);
            let mut pipeline = pipeline(&commands[index..]);
            if pipeline.any(|stage| written_files(stage).any(|path| self.covers_in(&folder, path)))
            {
                contents.extend(typed_contents(each));
            }
        }
        contents.retain(|content| !content.trim().is_empty());
        if contents.is_empty() {
            return None;
        }
        const NOTICE: &str = "[withheld: written to an excluded path]";
        let mut kept = String::new();
        let mut rest = command;
        for content in contents.iter().map(|content| content.trim_end()) {
            // Quoting may have changed the text. Then only the programs' names are safe.
            let Some((before, after)) = rest.split_once(content) else {
                let programs: Vec<_> = commands.iter().map(Command::program).collect();
                (kept, rest) = (format!("{} # {NOTICE}", programs.join("; ")), "");
                break;
            };
            kept.extend([before, NOTICE]);
            rest = after;
        }
        Some(Screened {
            kept: kept + rest,
            withheld: contents.join("\n"),
        })
    }

    /// Returns an excluded file that a command copies, and the copy, or none for the environment.
    fn carried_off<'a>(
        &self,
        command: &'a Command,
        folder: &str,
    ) -> Option<(&'a str, Option<&'a str>)> {
        let is_copy = listed("cp mv ln", command.program());
        let mut files =
            operands(command).filter(|_| is_copy || listed("source .", command.program()));
        let source = files
            .next()
            .filter(|file| self.names_excluded(folder, file))?;
        Some((source, files.last().filter(|_| is_copy)))
    }

    fn follow_cd(&self, command: &Command, folder: &mut String) {
        if listed("cd pushd set-location", command.program()) && folder.len() < 4096 {
            *folder = self.resolve(folder, operands(command).next().unwrap_or("~"));
        }
    }

    /// Like `covers_in`, for a word that may be a glob or hold `{a,b}`.
    fn names_excluded(&self, folder: &str, word: &str) -> bool {
        if self.covers_in(folder, word) {
            return true;
        }
        let (parent, name) = word.rsplit_once('/').unwrap_or((".", word));
        // The shell's `*` skips hidden files, and alone it says too little.
        let is_telling = name.contains(['*', '?', '[', '{'])
            && name.len() < 100
            && !name.starts_with(['*', '?'])
            || parent.ends_with(".aws");
        is_telling
            && Glob::new(name).is_ok_and(|glob| {
                let glob = glob.compile_matcher();
                let parent = self.resolve(folder, parent);
                TYPICAL_NAMES
                    .iter()
                    .any(|name| glob.is_match(name) && self.covers_in("", &join(&parent, name)))
            })
    }
}

/// Returns the first `excluded` word that names a file, folder or pattern which a command prints.
pub fn printed_file(command: &Command, excluded: impl Fn(&&str) -> bool) -> Option<String> {
    let program = command.program();
    let has_flag = |flags: &str| {
        command
            .arguments()
            .iter()
            .any(|word| flags.split(' ').any(|flag| flag == word))
    };
    let input = command
        .redirects
        .iter()
        .filter_map(|redirect| match redirect {
            Redirect::Read(path) => Some(path.as_str()),
            _ => None,
        });
    let path = if program == "curl" {
        operands(command)
            .filter_map(|word| word.strip_prefix("file://"))
            .find(excluded)
    } else if listed(PRINTERS, program)
        || extracts_to_output(command)
        || program.is_empty()
        || listed("done read mapfile readarray xargs", program)
    {
        let files = operands(command)
            .filter(|_| program != "tee")
            .map(|word| word.trim_start_matches("if="));
        files.chain(input).find(excluded)
    } else if listed(FILTERS, program) {
        let is_silent = if listed(SEARCHES, program) {
            has_flag("-q -l -c -L -rl --files --count")
        } else {
            program == "sed" && has_flag("-i")
        };
        let searches_folder = program == "rg" || has_flag("-r -R -rn -ri -rni -rin");
        let is_pattern = |word: &String| {
            (word.len() > 2 || listed(SEARCHES, program)) && word.starts_with("-e")
                || word.starts_with("--regexp=")
        };
        operands(command)
            .skip(usize::from(!command.arguments().iter().any(is_pattern)))
            .chain(searches_folder.then_some("."))
            .chain(
                command
                    .arguments()
                    .iter()
                    .filter_map(|word| word.strip_prefix("--include=")),
            )
            .chain(input)
            .filter(|_| !is_silent)
            .find(excluded)
    } else if program == "git" {
        let is_blame = has_flag("blame");
        let files = operands(command).filter_map(|word| {
            word.split_once(':')
                .map(|(_, path)| path)
                .or(is_blame.then_some(word))
        });
        files
            .filter(|_| has_flag("show cat-file blame"))
            .find(excluded)
    } else if listed(
        INTERPRETERS,
        program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'),
    ) {
        let inline =
            operands(command).filter(|_| has_flag("-c -e -p -r -ne -pe --eval -Command /c eval"));
        inline
            .chain(here_texts(command))
            .flat_map(opened_files)
            .chain(input)
            .find(excluded)
    } else if listed(CARRIERS, program) {
        let words: Vec<_> = command
            .arguments()
            .iter()
            .flat_map(|word| word.split(' '))
            .collect();
        let reader = words
            .iter()
            .position(|word| listed("cat head tail grep sed", word))?;
        let is_pruned = has_flag("-prune -not !");
        let start = if program == "find" && !is_pruned {
            0
        } else {
            reader
        };
        words[start..].iter().copied().find(excluded)
    } else {
        None
    };
    path.map(str::to_owned)
}

/// Returns the arguments that are neither options nor, as far as is known, their values.
fn operands(command: &Command) -> impl Iterator<Item = &str> {
    let is_search = listed(SEARCHES, command.program());
    let pairs = command.words.iter().zip(command.arguments());
    pairs.filter_map(move |(previous, word)| {
        let is_value = is_search
            && "-A -B -C -e -m -g -t --glob --exclude --exclude-dir --include"
                .split(' ')
                .any(|flag| flag == previous);
        (!word.starts_with('-') && !is_value).then_some(word.as_str())
    })
}

fn is_reader(command: &Command) -> bool {
    listed(PRINTERS, command.program()) || listed(FILTERS, command.program())
}

/// Tells whether a command prints a copy of a file, or the environment that it was loaded into.
fn prints_copy(command: &Command, copy: Option<&str>) -> bool {
    match copy {
        Some(copy) => is_reader(command) && operands(command).any(|word| word == copy),
        None => {
            let last = command.words.last().or(command.prefix.last());
            command.program() == "printenv"
                || command.words.len() < 2
                    && last.is_some_and(|word| listed("env set export", word))
        }
    }
}

fn has_short_flag(command: &Command, flag: char) -> bool {
    let mut flags = command
        .arguments()
        .iter()
        .filter_map(|word| word.strip_prefix('-'));
    flags.any(|flags| !flags.starts_with('-') && flags.contains(flag))
}

fn extracts_to_output(command: &Command) -> bool {
    match command.program() {
        "tar" => has_short_flag(command, 'O'),
        "unzip" => has_short_flag(command, 'p'),
        _ => false,
    }
}

/// Tells whether a search goes through folders without saying where each hit is from.
pub fn hides_file_names(command: &Command) -> bool {
    let is_unnamed = |flag| {
        has_short_flag(command, flag) || command.words.iter().any(|word| word == "--no-filename")
    };
    match command.program() {
        "grep" | "egrep" | "fgrep" => {
            is_unnamed('h') && (has_short_flag(command, 'r') || has_short_flag(command, 'R'))
        }
        "rg" => is_unnamed('I'),
        _ => false,
    }
}

fn is_quiet(command: &Command) -> bool {
    command.words.is_empty()
        || listed(QUIET, command.program())
        || command.piped && command.program() == "ls"
}

fn here_texts(command: &Command) -> impl Iterator<Item = &str> {
    command
        .redirects
        .iter()
        .filter_map(|redirect| match redirect {
            Redirect::Text(text) => Some(text.as_str()),
            _ => None,
        })
}

/// Returns the words of an inline script's lines that read a file.
fn opened_files(script: &str) -> impl Iterator<Item = &str> {
    let reads = |line: &&str| {
        ["open", "read", "Read", "_values", "ontent", "cat ", "type "]
            .iter()
            .any(|verb| line.contains(verb))
    };
    let lines = script.lines().filter(reads);
    lines
        .flat_map(|line| {
            let has_quotes = line.contains(['"', '\'']);
            line.split(move |c| {
                if has_quotes {
                    c == '"' || c == '\''
                } else {
                    c == ' '
                }
            })
            .skip(1)
            .step_by(1 + usize::from(has_quotes))
        })
        .filter(|word| word.contains(['.', '/']))
}

/// Tells whether a reader gets its files from an earlier command: `xargs cat`, `cat "$file"`.
fn takes_listed_files(command: &Command) -> bool {
    is_reader(command)
        && (command.prefix.iter().any(|word| word == "xargs")
            || operands(command).any(|word| word.starts_with('$')))
}

/// Returns the first command and those that its output is piped through.
fn pipeline(commands: &[Command]) -> impl Iterator<Item = &Command> {
    let piped = commands
        .iter()
        .take(16)
        .take_while(|command| command.piped)
        .count();
    commands.iter().take(piped + 1)
}

/// Tells whether what the first command prints is shown, and not counted, saved or exported.
fn reaches_output(commands: &[Command]) -> bool {
    let is_saved = |command: &Command| {
        command.redirects.iter().any(
            |redirect| matches!(redirect, Redirect::Write(path) if !path.starts_with("/dev/std")),
        )
    };
    let is_consumed = pipeline(commands)
        .any(|stage| is_saved(stage) || listed("wc sha256sum shasum md5sum", stage.program()));
    let holder = commands
        .iter()
        .take(16)
        .find(|command| !command.substituted);
    let is_shown = !commands[0].substituted
        || holder.is_some_and(|holder| {
            listed("echo printf", holder.program()) || listed(PRINTERS, holder.program())
        });
    !is_consumed && is_shown
}

fn written_files(command: &Command) -> impl Iterator<Item = &str> {
    let edits = command.program() == "tee"
        || command.program() == "sed" && command.words.iter().any(|word| word.starts_with("-i"));
    let redirected = command
        .redirects
        .iter()
        .filter_map(|redirect| match redirect {
            Redirect::Write(path) => Some(path.as_str()),
            _ => None,
        });
    let patched = here_texts(command)
        .chain(operands(command))
        .flat_map(str::lines)
        .filter_map(|line| Some(line.strip_prefix("*** ")?.split_once(" File: ")?.1));
    redirected
        .chain(operands(command).filter(move |_| edits).last())
        .chain(patched)
}

/// Returns the text that a command line itself supplies for writing.
fn typed_contents(command: &Command) -> impl Iterator<Item = &str> {
    let count = match command.program() {
        "echo" | "printf" | "apply_patch" => usize::MAX,
        "sed" if command.words.iter().any(|word| word.starts_with("-i")) => {
            operands(command).count().saturating_sub(1)
        }
        _ => 0,
    };
    operands(command).take(count).chain(here_texts(command))
}
