//! Tells from the text around a word what part it plays, in any language.

use std::ops::Range;

use super::cue::is_ordinary;
use super::looks::Looks;
use crate::redact::MASK_OPEN;
use crate::redact::scan::Scan;
use crate::redact::shape::{is_token_byte, listed};

/// How far back a line or a call is read.
const REACH: usize = 200;
pub const QUOTES: [char; 4] = ['"', '\'', '`', '\\'];

#[derive(Debug, Clone, Copy)]
pub enum Place<'t> {
    /// `callee(earlier, "X")`.
    Argument { callee: &'t str, earlier: &'t str },
    /// `-p X`, `-pX` or `/p:X`.
    Flag(&'t str),
    /// `account:X` or `account/X`, perhaps as a flag's value.
    AfterAccount { account: &'t str, is_flagged: bool },
    /// `label = X` or `label: X`.
    Labelled(&'t str),
    /// After a space, on a command line or else in a sentence.
    Operand { previous: &'t str, is_command: bool },
}

pub struct Site<'t> {
    pub place: Place<'t>,
    /// The statement up to the word, and a little of what follows it.
    pub lead: &'t str,
    pub rest: &'t str,
    pub is_quoted: bool,
    pub is_last: bool,
}

impl<'t> Site<'t> {
    /// Gives `None` for a word that is part of an expression, a path or a longer name.
    pub fn of(scan: &Scan<'t, '_>, word: Range<usize>, looks: Looks) -> Option<Self> {
        let is_quote = |b: u8| QUOTES.contains(&char::from(b));
        let closed = scan.forward(word.end, 4, is_quote);
        let is_quoted = closed > word.end
            && is_quote(scan.before(word.start))
            && scan.before(word.start) != b'\\';
        let is_free = b" \t:=/>p".contains(&scan.before(word.start))
            && (closed > word.end || b" \t\n\0.,;".contains(&scan.byte(word.end)));
        // Such a word is no name, so it may also stand alone on a line or in an aside.
        let is_apart = looks == Looks::Decorated
            && (b" \n".contains(&scan.before(word.start))
                || scan.text[..word.start].ends_with(" ("))
            && b" \n\0)".contains(&scan.byte(word.end));
        if !is_quoted && !is_free && !is_apart || scan.byte(closed) == b':' {
            return None;
        }
        let mut start = scan.backward(word.start, REACH, |b| b != b'\n');
        let lead = &scan.text[start..word.start];
        let head = lead.trim_end_matches(QUOTES);
        let head = head.strip_suffix('b').filter(|_| is_quoted).unwrap_or(head);
        let opened = start + head.len();
        let sign = scan.before(scan.backward(opened, 60, |b| b == b' ' || b == b'\n'));
        let place = match flag(head) {
            Some(flag) => Place::Flag(flag),
            None if is_quoted && b"(,[".contains(&sign) => {
                let open = opening(scan, opened);
                start = scan.backward(open.unwrap_or(start), 80, |b| b != b'\n');
                argument(scan, open.unwrap_or(start), opened, looks)?
            }
            None => on_line(head),
        };
        // One of cb's own masks is no hint, and what led to it is used up.
        let lead = &scan.text[start..word.start];
        let after_mask = lead
            .contains(']')
            .then(|| lead.rsplit_once(MASK_OPEN)?.1.split_once(']'))
            .flatten();
        Some(Self {
            place,
            lead: after_mask.map_or(lead, |(_, rest)| rest),
            rest: &scan.text[closed..scan.text.len().min(closed + 16)],
            is_quoted,
            is_last: scan.byte(scan.forward(closed, 1, |b| b == b';')) < b' '
                || scan.before(closed) == b'\\',
        })
    }
}

/// Returns the name of the short flag that a text ends with, also in a list of arguments.
fn flag(head: &str) -> Option<&str> {
    let head = head.trim_end_matches([' ', ',', ':', '=', '"', '\'']);
    let word = head.rsplit([' ', '"', '\'']).next()?;
    let name = word.strip_prefix(['-', '/'])?;
    ((1..=2).contains(&name.len()) && name.bytes().all(|b| b.is_ascii_alphabetic())).then_some(name)
}

fn on_line(head: &str) -> Place<'_> {
    let last_word = |text| str::rsplit(text, [' ', '\t']).next().unwrap_or("");
    if let Some(before) = head
        .strip_suffix([':', '/'])
        .filter(|before| !before.ends_with([' ', '"', '\'']))
    {
        let account = before
            .rsplit([' ', '=', '"', '\'', '`', '('])
            .next()
            .unwrap_or("");
        let before = before[..before.len() - account.len()].trim_end_matches([' ', '=', '"', '\'']);
        let is_flagged = listed(
            "-a -u -ku -su -sku --auth --creds --user",
            last_word(before),
        );
        return Place::AfterAccount {
            account,
            is_flagged,
        };
    }
    let head = head.trim_end_matches('>').trim_end();
    if head.ends_with([':', '=']) {
        let name = head.trim_end_matches([':', '=', ' ', '"', '\'', '\\', '[', ']']);
        let label = name.rsplit(|c: char| !is_token_byte(c as u8)).next();
        return Place::Labelled(label.unwrap_or(""));
    }
    let previous = last_word(head);
    let before = head[..head.len() - previous.len()].trim_end();
    // After an option's own value, an operand starts afresh: `-u root shop`.
    let is_command = !head.split(' ').any(is_ordinary)
        && !listed("-u --user", last_word(before))
        && previous.ends_with(|c: char| c.is_ascii_alphanumeric() || QUOTES.contains(&c))
        && !previous.contains('=')
        && !previous.starts_with(|c: char| c.is_ascii_digit() && previous.len() > 1);
    Place::Operand {
        previous,
        is_command,
    }
}

fn argument<'t>(scan: &Scan<'t, '_>, open: usize, at: usize, looks: Looks) -> Option<Place<'t>> {
    let callee = scan.backward(open, 80, |b| is_token_byte(b) || b".:>".contains(&b));
    let earlier = scan.text.get(open + 1..at)?;
    // A list of hashes or ids is not worth reading for hints.
    if scan.byte(open) == b'[' && looks == Looks::Hash {
        return None;
    }
    Some(Place::Argument {
        callee: &scan.text[callee..open],
        earlier,
    })
}

/// Finds the bracket that an argument stands in, past wrappers such as `Some(`.
fn opening(scan: &Scan, argument: usize) -> Option<usize> {
    const WRAPPERS: &str = "byte bytes from getbytes some str string";
    let mut depth = 0_usize;
    (argument.saturating_sub(REACH)..argument).rfind(|&at| match scan.byte(at) {
        b')' | b']' => {
            depth += 1;
            false
        }
        b'(' | b'[' if depth > 0 => {
            depth -= 1;
            false
        }
        b'(' => {
            let name = &scan.text[scan.backward(at, 8, is_token_byte)..at];
            !listed(WRAPPERS, name) || !scan.text[scan.line_start(at)..at].contains('(')
        }
        b => b == b'[',
    })
}
