//! Withholds the parts of a text that say which file they came from: diffs and search hits.

use std::collections::HashSet;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::{EXCLUDED, Exclusions, Screened};
use crate::redact::scan::finder;

const LONGEST_PATH: usize = 400;
const NOTICE: &str = "[withheld: ";

/// One of these is in every built-in excluded path.
static HINTS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let folders = EXCLUDED.iter().filter_map(|path| path.rsplit('/').next());
    finder(folders.chain([".aws", ".env", ".pem", ".key", "id_rsa", "id_ed25519"]))
});

impl Screened {
    /// Withholds a part, and says so once for each stretch.
    pub(super) fn withhold(&mut self, part: &str, path: &str) {
        let notice = format!("{NOTICE}{path} is an excluded path]\n");
        if !self.kept.ends_with(&notice) {
            self.kept.push_str(&notice);
        }
        self.withheld.push_str(part);
    }

    /// Withholds the lines around a search's hits in these files, which read `path-text`.
    fn withhold_context(&mut self, files: &HashSet<&str>) {
        if files.is_empty() {
            return;
        }
        for line in std::mem::take(&mut self.kept).split_inclusive('\n') {
            let start = &line[..line.floor_char_boundary(LONGEST_PATH)];
            let mut starts = start.match_indices('-').map(|(dash, _)| &start[..dash]);
            match starts.find(|path| files.contains(path.trim_matches('"'))) {
                Some(path) => self.withhold(line, path),
                None => self.kept.push_str(line),
            }
        }
    }
}

/// A stretch of lines that a heading gave to an excluded file.
#[derive(Clone, Copy)]
enum Section<'a> {
    Diff(&'a str),
    /// It runs to the next heading: `==> path <==` from `head` or `tail`, or a diff by words.
    Banner(&'a str),
    /// A path on its own line, then numbered hits.
    Hits(&'a str),
    /// A shell's trace of `source path`, with the number of `+` before that.
    Trace(&'a str, usize),
}

impl Exclusions {
    /// Splits a diff of several files.
    pub fn screen_diff(&self, diff: &str) -> Option<Screened> {
        self.screen_lines(diff, &[], false)
    }

    /// Tells cheaply whether a text could name an excluded path.
    pub(super) fn may_name(&self, text: &str) -> bool {
        let lower = text.to_ascii_lowercase();
        self.has_patterns()
            || HINTS.is_match(&lower)
            || self
                .data_name
                .as_ref()
                .is_some_and(|name| name.find(lower.as_bytes()).is_some())
    }

    /// The paths in the text may start from any of the `folders`.
    pub(super) fn screen_lines(
        &self,
        text: &str,
        folders: &[String],
        has_hits: bool,
    ) -> Option<Screened> {
        static HEADINGS: LazyLock<AhoCorasick> =
            LazyLock::new(|| finder(["+++ ", "diff -", "==> ", "+ source ", "+ . "].into_iter()));
        if !has_hits && !HEADINGS.is_match(text) || !self.may_name(text) {
            return None;
        }
        let text = crate::redact::clean(text);
        let may_be_covered = |path: &str| path.len() <= LONGEST_PATH && self.may_name(path);
        let covered = |path: &&str| {
            may_be_covered(path) && folders.iter().any(|folder| self.covers_in(folder, path))
        };
        // git names a diff's files from the root, wherever it runs.
        let covered_in_diff = |path: &&str| {
            covered(path) || may_be_covered(path) && self.covers_in(&self.worktree, path)
        };
        // The user's patterns are so particular that even a bare or odd name counts.
        let is_chosen = |path: &&str| {
            let is_in = |folder: &String| self.is_chosen(&self.resolve(folder, path));
            let is_sentence =
                path.split(' ').count() > 3 || path.contains(' ') && path.contains('/');
            self.has_patterns()
                && !is_sentence
                && path.len() <= LONGEST_PATH
                && folders.iter().any(is_in)
        };
        // In `path-text`, the text may pass for more of the path, and the notice must not show it.
        let shortest = |path| {
            let mut starts = str::match_indices(path, '-').map(|(dash, _)| &path[..dash]);
            starts.find(covered).unwrap_or(path)
        };
        let mut files_with_hits = HashSet::new();
        let mut screened = Screened::default();
        let mut section = None;
        // The old and the new lines that the current hunk has yet to show.
        let mut owed = 0;
        let mut lines = text.split_inclusive('\n').peekable();
        while let Some(whole) = lines.next() {
            let line = whole.trim_end_matches('\n');
            let next = lines.peek().copied().unwrap_or("");
            if let Some(mut paths) = diff_paths(line, next) {
                // Git's second heading repeats the first, and is part of the section.
                let was_open =
                    matches!(section, Some(Section::Diff(_))) && line.starts_with("--- ");
                section = paths.find(covered_in_diff).map(Section::Diff);
                if !was_open || section.is_none() {
                    screened.kept.push_str(whole);
                    continue;
                }
            } else if let Some(path) = line.strip_circumfix("==> ", " <==") {
                section = Some(path).filter(covered).map(Section::Banner);
            } else if let Some((path, depth)) = sourced(line).filter(|(path, _)| covered(path)) {
                section = Some(Section::Trace(path, depth));
                screened.kept.push_str(whole);
                continue;
            }
            if let Some(Section::Diff(path)) = section {
                match line.bytes().next() {
                    Some(b'@') => owed = hunk_length(line),
                    Some(b'+' | b'-') => owed = owed.saturating_sub(1),
                    Some(b' ') | None => owed = owed.saturating_sub(2),
                    _ if owed > 0 && !is_diff_line(line) => section = Some(Section::Banner(path)),
                    _ => {}
                }
            }
            let path = match section {
                Some(Section::Diff(path)) if is_diff_line(line) => Some(path),
                Some(Section::Hits(path)) if is_numbered(line) => Some(path),
                Some(Section::Banner(path)) => Some(path),
                Some(Section::Trace(path, depth)) if trace_depth(line) > depth => Some(path),
                // Most lines name nothing that is excluded, and one look rules out all their pieces.
                _ if !has_hits || !self.may_name(line) || line.starts_with(NOTICE) => {
                    section = None;
                    None
                }
                _ => {
                    let heading = line.trim_prefix("File: ").trim_end_matches(':');
                    section = Some(heading)
                        .filter(|heading| is_numbered(next) && !heading.contains(' '))
                        .filter(covered)
                        .map(|heading| Section::Hits(shortest(heading)));
                    let start = line.split_once(':').map(|(start, _)| start);
                    let path = hit_paths(line)
                        .find(covered)
                        .or(start.filter(is_chosen))
                        .map(shortest);
                    files_with_hits.extend(path);
                    path
                }
            };
            match path {
                Some(path) => screened.withhold(whole, path),
                None => screened.kept.push_str(whole),
            }
        }
        screened.withhold_context(&files_with_hits);
        (!screened.withheld.is_empty()).then_some(screened)
    }
}

/// Returns the old and new path, if a file's diff starts here.
fn diff_paths<'a>(line: &'a str, next: &'a str) -> Option<impl Iterator<Item = &'a str>> {
    let paths = if let Some(both) = line.strip_prefix("diff --git ") {
        both.split_once(" b/")
            .or_else(|| both.split_once(" \"b/"))
            .or_else(|| both.split_once(" w/"))
            .or_else(|| both.split_once(' '))?
    } else if let Some(path) = line.strip_prefix("diff --cc ") {
        (path, path)
    } else {
        (line.strip_prefix("--- ")?, next.strip_prefix("+++ ")?)
    };
    let readings = [paths.1, paths.0].into_iter().flat_map(|path| {
        let path = path
            .split('\t')
            .next()
            .unwrap_or(path)
            .trim_matches(['"', '\n']);
        match path.split_once('/') {
            Some(("a" | "b", rest)) => [rest; 2],
            // These are prefixes under `diff.mnemonicPrefix`, and folders under `--no-prefix`.
            Some(("c" | "i" | "o" | "w", rest)) => [rest, path],
            _ => [path; 2],
        }
    });
    Some(readings)
}

fn trace_depth(line: &str) -> usize {
    line.len() - line.trim_start_matches('+').len()
}

/// Reads `+ source path` in the output of `set -x`.
fn sourced(line: &str) -> Option<(&str, usize)> {
    let depth = Some(trace_depth(line)).filter(|&depth| depth > 0)?;
    let path = [" source ", " . "]
        .iter()
        .find_map(|verb| line[depth..].strip_prefix(verb))?;
    Some((path, depth))
}

/// Adds the two counts in `@@ -1,4 +1,5 @@`.
fn hunk_length(header: &str) -> u32 {
    let count = |range: &str| {
        range
            .split_once(',')
            .map_or(Ok(1), |(_, count)| count.parse())
    };
    let ranges = header.split(' ').skip(1).take(2);
    ranges.flat_map(count).fold(0, u32::saturating_add)
}

fn is_diff_line(line: &str) -> bool {
    const HEADERS: [&str; 8] = [
        "index ",
        "new ",
        "old ",
        "deleted ",
        "similarity ",
        "rename ",
        "copy ",
        "Binary ",
    ];
    line.is_empty()
        || line.starts_with(['+', '-', ' ', '@', '\\'])
        || HEADERS.iter().any(|header| line.starts_with(header))
}

/// Tells whether a line starts like `12:`, `12-`, `L12:` or `Line 12:`.
fn is_numbered(line: &str) -> bool {
    let line = line
        .trim_start()
        .trim_start_matches("Line ")
        .trim_start_matches('L');
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    rest.len() < line.len() && rest.starts_with([':', '-']) || line.trim_end() == "--"
}

/// Returns what may be the file in `path:hit`, `revision:path:hit` or `path-12-context`.
fn hit_paths(line: &str) -> impl Iterator<Item = &str> {
    let start = &line[..line.floor_char_boundary(LONGEST_PATH)];
    // Code has these signs too, so only a folder's name before them shows that it is a path.
    let is_path = |path: &&str| {
        let first = path.split(['/', '\\']).next().unwrap_or(path);
        !path.is_empty() && !first.contains([' ', '\t', '=', '(', '"', '\''])
    };
    let drive = if super::is_absolute(start) && start.get(1..2) == Some(":") {
        2
    } else {
        0
    };
    let colon = start[drive..].find(':').map(|colon| drive + colon);
    // git puts quotes around a name that is not ASCII.
    let hit = colon.map(|colon| {
        start[..colon]
            .strip_circumfix('"', '"')
            .filter(|it| it.contains('\\'))
            .unwrap_or(&start[..colon])
    });
    let is_revision = hit.is_some_and(|first| {
        first.starts_with("HEAD")
            || first.len() >= 7 && crate::redact::shape::is_hex(first)
            || matches!(first, "main" | "master")
    });
    let in_revision = start.split(':').nth(1).filter(|_| is_revision);
    // Without line numbers only a dash parts the path from a context line, so any dash may be it.
    let word = start.split([' ', ':']).next().unwrap_or(start);
    let has_content =
        start.contains([' ', '=']) || word.contains(".pem-") || word.contains(".key-");
    let dashes = word.match_indices('-').take(6).filter(move |&(dash, _)| {
        is_numbered(&start[dash + 1..]) && !word[dash..].contains('/')
            || has_content
                && word[..dash]
                    .rsplit('/')
                    .next()
                    .is_some_and(|name| name.contains('.'))
    });
    let with_dot = |path: &&str| path.contains(['.', '/', '\\', '_']);
    hit.into_iter()
        .chain(in_revision)
        .chain(dashes.map(|(dash, _)| &word[..dash]))
        .filter(is_path)
        .filter(with_dot)
}
