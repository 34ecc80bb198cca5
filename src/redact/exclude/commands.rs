//! Works out from a command line whether it prints or writes an excluded file.

use std::path::Path;

use globset::Glob;

use super::mixed::{self, Others};
use super::programs::{
    SEARCHES, hides_file_names, is_quiet, is_reader, operands, pipeline, printed_file, prints_copy,
    reaches_output, takes_listed_files, typed_contents, written_files,
};
use super::{Exclusions, Screened, join, printed};
use crate::redact::shape::listed;
use crate::shell::{self, Command};

/// The hits of a command line that works in more folders are withheld unjudged.
const MOST_FOLDERS: usize = 64;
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
        folders.sort_unstable();
        folders.dedup();
        if folders.len() > MOST_FOLDERS {
            if has_hits && self.may_name(output) {
                printed.get_or_insert("a file that the search may have read".into());
            }
            folders.truncate(MOST_FOLDERS);
        }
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
