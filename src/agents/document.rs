//! Streams one JSON document with a long list of `messages` as if it were JSON lines.
//!
//! What comes before the list is one line and what follows it another, both with `"messages":[]`.
//! Between them stands each message on a line of its own.

use std::io::{self, BufRead, BufReader, Read};

use memchr::memchr2;

use crate::fs;

const LIST: &[u8] = b"messages";

pub fn as_lines(document: impl Read) -> impl Read {
    Unrolled {
        input: BufReader::new(fs::decoded(document)),
        output: io::Cursor::default(),
        scanner: Scanner::default(),
    }
}

struct Unrolled<R> {
    input: BufReader<R>,
    output: io::Cursor<Vec<u8>>,
    scanner: Scanner,
}

impl<R: Read> Read for Unrolled<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.output.fill_buf()?.is_empty() {
            let chunk = self.input.fill_buf()?;
            if chunk.is_empty() && self.scanner.depth > 0 {
                let reason = "it ends in the middle of its JSON";
                return Err(io::Error::new(io::ErrorKind::UnexpectedEof, reason));
            } else if chunk.is_empty() {
                break;
            }
            self.output.set_position(0);
            self.output.get_mut().clear();
            self.scanner.scan(chunk, self.output.get_mut());
            let length = chunk.len();
            self.input.consume(length);
        }
        self.output.read(buffer)
    }
}

#[derive(Default)]
struct Scanner {
    depth: usize,
    is_in_string: bool,
    is_escaped: bool,
    is_in_list: bool,
    /// The start of the last string in the outermost object.
    key: Vec<u8>,
}

impl Scanner {
    fn scan(&mut self, mut chunk: &[u8], output: &mut Vec<u8>) {
        loop {
            if self.is_in_string && !self.is_escaped {
                let (plain, rest) =
                    chunk.split_at(memchr2(b'"', b'\\', chunk).unwrap_or(chunk.len()));
                if self.depth == 1 && self.key.len() <= LIST.len() {
                    self.key.extend(plain);
                }
                output.extend(plain);
                chunk = rest;
            }
            let Some((&byte, rest)) = chunk.split_first() else {
                return;
            };
            chunk = rest;
            output.extend(self.step(byte).unwrap_or(&[byte]));
        }
    }

    /// Follows one byte, and returns what replaces it.
    fn step(&mut self, byte: u8) -> Option<&'static [u8]> {
        if self.is_in_string {
            self.is_in_string = self.is_escaped || byte != b'"';
            self.is_escaped = !self.is_escaped && byte == b'\\';
            return None;
        }
        let is_between_messages = self.is_in_list && self.depth == 2;
        match byte {
            b' ' | b'\n' | b'\r' | b'\t' => return Some(b""),
            b'"' => {
                self.is_in_string = true;
                self.key.clear();
            }
            b',' if is_between_messages => return Some(b"\n"),
            b']' if is_between_messages => {
                (self.depth, self.is_in_list) = (1, false);
                return Some(b"\n{\"messages\":[]");
            }
            b'[' if self.depth == 1 && self.key == LIST => {
                (self.depth, self.is_in_list) = (2, true);
                return Some(b"[]}\n");
            }
            b'[' | b'{' => self.depth += 1,
            b']' | b'}' => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_outermost_list_is_unrolled_wherever_the_input_is_split() {
        let document = br#"{ "a": ["messages"], "messages": [
            {"messages": [1, 2], "b": "\\\" ], "}, {} ], "c": 1 }"#;
        let lines = r#"{"a":["messages"],"messages":[]}
{"messages":[1,2],"b":"\\\" ], "}
{}
{"messages":[],"c":1}"#;
        for split in 0..document.len() {
            let (start, end) = document.split_at(split);
            assert_eq!(
                io::read_to_string(as_lines(start.chain(end))).unwrap(),
                lines
            );
        }
        assert!(io::read_to_string(as_lines(&document[..60])).is_err());
    }
}
