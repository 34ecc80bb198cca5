//! Markdown, cut at headings and rules outside code fences.
//!
//! This reads lines and builds no tree: ranked caches need cuts that no parser upgrade can move.

use std::ops::Range;

use super::{Block, Cutter, lines, shortened};

/// Follows code fences, line by line.
#[derive(Debug, Default)]
pub struct Fences {
    /// The open fence's character, length and indentation.
    open: Option<(u8, usize, usize)>,
}

impl Fences {
    /// Tells whether the next line is code, or one of the fences around it.
    pub fn is_code(&mut self, line: &str) -> bool {
        let bare = match self.open {
            Some(_) => line.trim_ascii_start(),
            None => without_list_marker(line.trim_ascii_start()),
        };
        let Some(&mark @ (b'`' | b'~')) = bare.as_bytes().first() else {
            return self.open.is_some();
        };
        let rest = bare.trim_start_matches(char::from(mark));
        let (length, indent) = (bare.len() - rest.len(), line.len() - bare.len());
        match self.open {
            Some((open_mark, open_length, open_indent)) => {
                let matches = mark == open_mark && length >= open_length;
                if matches && indent < open_indent + 4 && rest.trim_ascii().is_empty() {
                    self.open = None;
                }
                true
            }
            None => {
                let opens = length >= 3 && !(mark == b'`' && rest.contains('`'));
                self.open = opens.then_some((mark, length, indent));
                opens
            }
        }
    }
}

fn without_list_marker(line: &str) -> &str {
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    match after_number.as_bytes() {
        [b'-' | b'*' | b'+' | b'.' | b')', b' ', ..] => after_number[1..].trim_ascii_start(),
        _ => line,
    }
}

/// Measures a leading block between two `---` lines. Zero if there is none.
pub fn front_matter_length(text: &str) -> usize {
    let mut lines = lines(text);
    let is_mark = |(line, _): &(&str, Range<usize>)| line.trim_ascii_end() == "---";
    (lines.next().filter(is_mark))
        .and_then(|_| lines.find(is_mark))
        .map_or(0, |(_, range)| range.end)
}

/// Returns the front matter's `title`, if that is on one line.
pub fn front_matter_title(text: &str) -> Option<&str> {
    let mut lines = text[..front_matter_length(text)].lines();
    let value = lines.find_map(|line| line.strip_prefix("title:"))?.trim();
    let quoted = ['"', '\'']
        .iter()
        .find_map(|&mark| value.strip_circumfix(mark, mark));
    let title = quoted.or(value
        .split(" #")
        .next()
        .filter(|value| !value.starts_with(['>', '|'])))?;
    Some(shortened(title)).filter(|title| !title.is_empty())
}

#[derive(Default)]
struct Outline {
    /// The open headings, each with its level.
    headings: Vec<(usize, String)>,
    /// The last heading's line, until some chunk is under it.
    bare_heading: Option<Range<usize>>,
    blocks: Vec<Block>,
}

impl Outline {
    fn end_section(&mut self, cutter: &mut Cutter<'_>) {
        if self.blocks.is_empty() {
            return;
        }
        let path: Vec<&str> = self.headings.iter().map(|(_, text)| &**text).collect();
        cutter.section(&path.join(" > "), self.blocks.drain(..));
        self.bare_heading = None;
    }

    /// Ends the sections at `level` and below. A heading with nothing under it is its own text.
    fn close(&mut self, level: usize, cutter: &mut Cutter<'_>) {
        self.end_section(cutter);
        if self.headings.last().is_some_and(|(open, _)| *open >= level) {
            self.blocks
                .extend(self.bare_heading.take().map(Block::text));
            self.end_section(cutter);
        }
        self.headings.retain(|(open, _)| *open < level);
    }

    fn open(&mut self, level: usize, text: &str, line: Range<usize>, cutter: &mut Cutter<'_>) {
        self.close(level, cutter);
        let text = without_anchor(text);
        let kept = shortened(text);
        if kept.len() < text.len() {
            self.blocks.push(Block::text(line.clone()));
        }
        self.headings.push((level, kept.to_owned()));
        self.bare_heading = Some(line);
    }
}

pub(super) fn split(cutter: &mut Cutter<'_>) {
    let text = cutter.text;
    let front_matter = front_matter_length(text);
    let (mut outline, mut fences) = (Outline::default(), Fences::default());
    cutter.section("", [Block::text(0..front_matter)]);
    let mut in_block = false;
    for (line, range) in lines(text).skip_while(|(_, range)| range.start < front_matter) {
        let is_code = fences.is_code(line);
        let open = (outline.blocks.last_mut()).filter(|open| in_block && open.is_code == is_code);
        in_block = false;
        if !is_code {
            if line.trim_ascii().is_empty() {
                continue;
            } else if let Some((level, heading)) = heading(line) {
                outline.open(level, heading, range, cutter);
                continue;
            } else if let Some(above) = open.as_ref().map(|open| open.range.clone())
                && let Some(level) = underline_level(&text[above.clone()], line)
            {
                outline.blocks.pop();
                outline.open(level, text[above.clone()].trim(), above, cutter);
                continue;
            } else if is_rule(line) {
                outline.end_section(cutter);
                continue;
            }
        }
        match open {
            Some(open) => open.range.end = range.end,
            None => outline.blocks.push(Block { range, is_code }),
        }
        in_block = true;
    }
    outline.close(0, cutter);
}

/// Strips the up to three spaces that may precede a heading or a rule.
fn unindented(line: &str) -> Option<&str> {
    let bare = line.trim_start_matches(' ');
    (line.len() - bare.len() < 4).then(|| bare.trim_ascii_end())
}

fn heading(line: &str) -> Option<(usize, &str)> {
    let line = unindented(line)?;
    let rest = line.trim_start_matches('#');
    let level = line.len() - rest.len();
    if !(1..=4).contains(&level) || !rest.starts_with([' ', '\t']) {
        return None;
    }
    let unclosed = rest.trim_end_matches('#');
    let text = if unclosed.ends_with(' ') {
        unclosed
    } else {
        rest
    };
    Some((level, text.trim()))
}

/// Returns the level of a heading that is written as one line with `===` or `---` under it.
fn underline_level(above: &str, line: &str) -> Option<usize> {
    let line = unindented(line).filter(|line| line.len() >= 3)?;
    let level = (*b"=-")
        .iter()
        .position(|&m| line.bytes().all(|b| b == m))?;
    let above = unindented(above)?;
    let is_plain = without_list_marker(above) == above && !above.starts_with(['|', '>', '<', '#']);
    (is_plain && !above.contains('\n')).then_some(level + 1)
}

fn is_rule(line: &str) -> bool {
    unindented(line).is_some_and(|line| {
        let marks = || line.bytes().filter(|&byte| byte != b' ');
        b"-*_".iter().any(|&mark| marks().all(|byte| byte == mark)) && marks().count() >= 3
    })
}

/// Drops a trailing `<a name="id"></a>` or `{#id}`.
fn without_anchor(heading: &str) -> &str {
    let start = match heading {
        _ if heading.ends_with("\"></a>") => heading.rfind("<a "),
        _ if heading.ends_with('}') => heading.rfind("{#"),
        _ => None,
    };
    heading[..start.unwrap_or(heading.len())].trim_end()
}
