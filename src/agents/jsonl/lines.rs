//! Splits a stream into JSON lines in bounded memory, and repairs their text.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read};
use std::sync::LazyLock;

use memchr::{memchr, memchr2, memmem};
use serde::de::IgnoredAny;

/// A longer string keeps only its start and its end. Strings of this size are nearly always images.
const STRING_LIMIT: usize = 4 << 20;
const KEPT_AT_EACH_END: usize = 1 << 20;
const CUT_MARK: &[u8] = b"\\n[cb left out the middle of this text, which is over 4 MiB]\\n";
/// A line that is longer even with its strings cut counts as damaged.
const LINE_LIMIT: usize = 128 << 20;

pub enum Line<'a> {
    Text(&'a [u8]),
    TooLong,
}

pub struct Lines<R> {
    input: BufReader<R>,
    /// Holds a line that does not lie whole in the input's buffer.
    line: Vec<u8>,
    /// The length of the line that was last lent from the input's buffer.
    lent: usize,
    consumed: u64,
}

impl<R: Read> Lines<R> {
    pub fn new(input: R, buffer: usize) -> Self {
        Self {
            input: BufReader::with_capacity(buffer, input),
            line: Vec::new(),
            lent: 0,
            consumed: 0,
        }
    }

    /// Returns the bytes in all the lines returned so far.
    pub fn consumed(&self) -> u64 {
        self.consumed
    }

    /// Returns the next line. A last line that is still being written is left for later.
    pub fn next(&mut self) -> io::Result<Option<Line<'_>>> {
        self.input.consume(std::mem::take(&mut self.lent));
        if let Some(end) = memchr(b'\n', self.input.fill_buf()?) {
            self.lent = end + 1;
            self.consumed += self.lent as u64;
            return Ok(Some(Line::Text(&self.input.buffer()[..end])));
        }
        self.line.clear();
        let (mut length, mut is_too_long, mut cutter) = (0, false, StringCutter::default());
        loop {
            let chunk = self.input.fill_buf()?;
            if chunk.is_empty() {
                // Only the newline may be missing.
                if is_too_long || serde_json::from_str::<IgnoredAny>(&repair(&self.line)).is_err() {
                    return Ok(None);
                }
                break;
            }
            let end = memchr(b'\n', chunk);
            if !is_too_long {
                self.line
                    .extend_from_slice(&chunk[..end.unwrap_or(chunk.len())]);
            }
            let taken = end.map_or(chunk.len(), |end| end + 1);
            self.input.consume(taken);
            length += taken as u64;
            if self.line.len() > STRING_LIMIT {
                cutter.cut(&mut self.line);
                is_too_long = self.line.len() > LINE_LIMIT;
            }
            if end.is_some() {
                break;
            }
        }
        self.consumed += length;
        Ok(Some(if is_too_long {
            Line::TooLong
        } else {
            Line::Text(&self.line)
        }))
    }
}

/// Follows the strings of a growing line, and cuts the middle out of an overlong one.
#[derive(Default)]
struct StringCutter {
    scanned: usize,
    open_string: Option<usize>,
}

impl StringCutter {
    fn cut(&mut self, line: &mut Vec<u8>) {
        while let Some(found) = line
            .get(self.scanned..)
            .and_then(|rest| memchr2(b'"', b'\\', rest))
        {
            let at = self.scanned + found;
            if line[at] == b'"' {
                self.open_string = self.open_string.xor(Some(at + 1));
            }
            self.scanned = at + if line[at] == b'"' { 1 } else { 2 };
        }
        self.scanned = self.scanned.max(line.len());
        if let Some(start) = self
            .open_string
            .filter(|start| line.len() - start > STRING_LIMIT)
        {
            let from = boundary_after(line, start + KEPT_AT_EACH_END);
            let to = boundary_after(line, line.len() - KEPT_AT_EACH_END);
            // The mark of an earlier cut lies in the part that goes now.
            line.splice(from..to, CUT_MARK.iter().copied());
            self.scanned = self.scanned + CUT_MARK.len() - (to - from);
        }
    }
}

/// Finds a place inside a string that splits no escape and, if it can, no word.
fn boundary_after(line: &[u8], position: usize) -> usize {
    let window = &line[position..position + 4096];
    let escape = || {
        window
            .windows(2)
            .position(|pair| pair[0] != b'\\' && pair[1] == b'\\')
            .map(|at| at + 1)
    };
    let newline = || {
        window
            .windows(3)
            .position(|text| text[0] != b'\\' && &text[1..] == b"\\n")
            .map(|at| at + 1)
    };
    position
        + newline()
            .or_else(|| memchr(b' ', window))
            .or_else(escape)
            .unwrap_or(window.len())
}

/// Puts the replacement character for invalid UTF-8, and for half of an escaped surrogate pair.
pub fn repair(json: &[u8]) -> Cow<'_, str> {
    static ESCAPE: LazyLock<memmem::Finder<'static>> =
        LazyLock::new(|| memmem::Finder::new(b"\\u"));
    let mut text = simdutf8::basic::from_utf8(json)
        .map_or_else(|_| String::from_utf8_lossy(json), Cow::Borrowed);
    let mut from = 0;
    while let Some(found) = ESCAPE.find(&text.as_bytes()[from..]) {
        let at = from + found;
        let unit =
            |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
        let is_escaped = || {
            text[..at]
                .bytes()
                .rev()
                .take_while(|byte| *byte == b'\\')
                .count()
                % 2
                == 1
        };
        from = at + 2;
        match unit(at) {
            Some(0xD800..=0xDBFF)
                if matches!(unit(at + 6), Some(0xDC00..=0xDFFF)) && !is_escaped() =>
            {
                from = at + 12
            }
            Some(0xD800..=0xDFFF) if !is_escaped() => {
                text.to_mut().replace_range(at + 2..at + 6, "fffd")
            }
            _ => {}
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn strings_in(input: &[u8]) -> (Vec<String>, u64) {
        let mut lines = Lines::new(input, 64 * 1024);
        let mut strings = Vec::new();
        while let Some(Line::Text(line)) = lines.next().unwrap() {
            strings.push(serde_json::from_str(&repair(line)).unwrap());
        }
        (strings, lines.consumed())
    }

    #[test]
    fn a_half_written_line_waits_and_a_whole_one_needs_no_newline() {
        assert_eq!(strings_in(b"\"a\"\n\"b"), (vec!["a".into()], 4));
        assert_eq!(
            strings_in(b"\"a\"\n\"b\""),
            (vec!["a".into(), "b".into()], 7)
        );
    }

    #[test]
    fn broken_characters_are_replaced_and_whole_ones_kept() {
        let (strings, _) = strings_in(b"\"\xff \\ud83d \\ud83d\\ude00 \\ude00 \\\\ud83d\"\n");
        assert_eq!(strings, ["\u{fffd} \u{fffd} 😀 \u{fffd} \\ud83d"]);
    }

    #[test]
    fn an_overlong_string_keeps_its_ends() {
        for unit in ["A", "\\u4e2d", "a \\\"b\\\\\\n"] {
            let line = format!("\"start {} end\"\n", unit.repeat(9_000_000 / unit.len()));
            let (strings, consumed) = strings_in(line.as_bytes());
            let text = &strings[0];
            assert!(
                text.starts_with("start ") && text.ends_with(" end") && text.len() <= STRING_LIMIT
            );
            assert_eq!(
                (text.matches("[cb left out").count(), consumed),
                (1, line.len() as u64)
            );
        }
    }
}
