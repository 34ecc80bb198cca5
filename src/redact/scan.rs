//! Finds the secrets in a text.
//!
//! Quick passes propose places: keywords, command flags and long unbroken runs. Only there do
//! the rules look, and each looks a bounded distance, so the time is linear in the text.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, Input, MatchKind};

use super::classes::Classes;
use super::follow::{Fingerprint, Followed, is_distinctive};
use super::rules::{KEYWORDS, candidates, commands, encoded, keys, spoken, vendor};
use super::runs;

pub const PRIVATE_KEY: &str = "private-key";
/// Stands in the views for each byte beyond ASCII.
pub const FOREIGN: u8 = 0x7f;
const SHORTEST_TEXT: usize = 7;
/// How many layers of encoding are opened.
const MAX_DEPTH: usize = 2;

/// A vector search has few false starts with this many keywords, so several beat one for all.
const KEYWORDS_PER_FINDER: usize = 14;

static KEYWORD_FINDERS: LazyLock<Vec<AhoCorasick>> = LazyLock::new(|| {
    let groups = KEYWORDS.chunks(KEYWORDS_PER_FINDER);
    groups
        .map(|group| finder(group.iter().map(|keyword| keyword.0)))
        .collect()
});

/// Builds the kind of searcher that costs least to start.
pub fn finder<'a>(words: impl Iterator<Item = &'a str>) -> AhoCorasick {
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostLongest)
        .kind(Some(AhoCorasickKind::NoncontiguousNFA))
        .build(words)
        .expect("a few short words fit an automaton")
}

#[derive(Debug, Clone)]
pub struct Finding<'a> {
    pub range: Range<usize>,
    pub kind: &'a str,
    /// A followed value's kind wins, so that one value has one mask.
    pub is_followed: bool,
}

#[derive(Debug, Default)]
pub struct Found<'a> {
    pub findings: Vec<Finding<'a>>,
    pub learned: Vec<Fingerprint>,
}

impl<'a> Found<'a> {
    pub fn add_followed(&mut self, text: &[u8], followed: &'a Followed) {
        followed.find(text, |range, kind| {
            self.findings.push(Finding {
                range,
                kind,
                is_followed: true,
            });
        });
    }
}

/// One text under inspection. Its views are ASCII, so rules may slice them at any offset.
pub struct Scan<'t, 'a> {
    original: &'t [u8],
    pub text: &'t str,
    pub lower: &'t str,
    pub classes: Classes,
    /// Whether the encoded and prose tiers apply.
    pub strict: bool,
    /// How far the text has been read without its colour codes.
    pub colours_read: usize,
    /// How far it has been read for blocks of base64 lines.
    pub blocks_read: usize,
    followed: &'a Followed,
    depth: usize,
    found: Found<'a>,
}

pub fn scan<'a>(text: &str, strict: bool, followed: &'a Followed) -> Found<'a> {
    scan_layer(text.as_bytes(), strict, followed, 0)
}

fn scan_layer<'a>(
    original: &[u8],
    strict: bool,
    followed: &'a Followed,
    depth: usize,
) -> Found<'a> {
    if original.len() < SHORTEST_TEXT {
        return Found::default();
    }
    let text = ascii_view(original);
    let mut scan = Scan {
        original,
        text: &text,
        lower: &text.to_ascii_lowercase(),
        classes: Classes::of(original),
        strict,
        colours_read: 0,
        blocks_read: 0,
        followed,
        depth,
        found: Found::default(),
    };
    scan.runs();
    scan.keywords();
    scan.flags();
    candidates::find(&mut scan);
    if strict && matches!(text, Cow::Owned(_)) {
        spoken::foreign(&mut scan, original);
    }
    scan.found.add_followed(original, followed);
    scan.found
}

pub fn ascii_view(bytes: &[u8]) -> Cow<'_, str> {
    let view = if bytes.is_ascii() {
        simdutf8::basic::from_utf8(bytes).ok().map(Cow::Borrowed)
    } else {
        let ascii = bytes.iter().map(|&b| b.min(FOREIGN)).collect();
        String::from_utf8(ascii).ok().map(Cow::Owned)
    };
    view.expect("ASCII is UTF-8")
}

impl<'t, 'a> Scan<'t, 'a> {
    fn runs(&mut self) {
        let mut at = 0;
        while let Some(Range { start, end }) = runs::next(self, at..self.text.len()) {
            let is_wide = |b: u8| const { runs::BYTES.and(b"./=~") }.has(b);
            let wide =
                self.backward(start, start - at, is_wide)..self.forward(end, usize::MAX, is_wide);
            let known = self.found.findings.len();
            at = wide.end.max(vendor::find(self, wide.clone()));
            if self.may_decode() {
                let is_taken = self.found.findings.len() > known;
                at = at.max(encoded::find(self, wide.clone(), is_taken));
            }
            if at == wide.end {
                keys::unmarked(self, wide);
            }
        }
    }

    fn keywords(&mut self) {
        for (finder, keywords) in KEYWORD_FINDERS
            .iter()
            .zip(KEYWORDS.chunks(KEYWORDS_PER_FINDER))
        {
            let mut at = 0;
            while let Some(hit) = finder.find(Input::new(self.lower).range(at..)) {
                let rule = keywords[hit.pattern()].1;
                at = rule(self, hit.range()).unwrap_or(0).max(hit.end());
            }
        }
    }

    fn flags(&mut self) {
        let mut dash = 0;
        while let Some(space) = self
            .classes
            .find(dash..self.text.len(), |it| it.before_dash)
        {
            dash = space + 1;
            let name = dash + 1 + usize::from(self.byte(dash + 1) == b'-');
            if self.byte(name).is_ascii_alphabetic() {
                commands::flag(self, dash);
            }
        }
    }

    /// Returns the byte at an offset, or zero outside the text.
    pub fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    /// Returns the byte before an offset; the text starts as if after a newline.
    pub fn before(&self, at: usize) -> u8 {
        at.checked_sub(1).map_or(b'\n', |at| self.byte(at))
    }

    /// Moves over at most `limit` bytes that belong.
    pub fn forward(&self, at: usize, limit: usize, belongs: impl Fn(u8) -> bool) -> usize {
        let rest = &self.text.as_bytes()[at..];
        at + rest.iter().take(limit).take_while(|&&b| belongs(b)).count()
    }

    pub fn backward(&self, at: usize, limit: usize, belongs: impl Fn(u8) -> bool) -> usize {
        let before = self.text.as_bytes()[..at].iter().rev();
        at - before.take(limit).take_while(|&&b| belongs(b)).count()
    }

    pub fn after_blanks(&self, at: usize) -> usize {
        self.forward(at, 80, |b| b == b' ' || b == b'\t')
    }

    /// Like [`Scan::forward`], and also moves over the numbers that agents put before a file's lines.
    pub fn across_lines(&self, mut at: usize, limit: usize, belongs: impl Fn(u8) -> bool) -> usize {
        let last = at + limit;
        loop {
            at = self.forward(at, last.saturating_sub(at), &belongs);
            let end = self.forward(at, 7, |b| b.is_ascii_digit());
            // The second is `→`.
            let mut signs = ["\t", "\x7f\x7f\x7f", "| ", ": "].into_iter();
            let opens_line = end > at && self.before(self.backward(at, 8, |b| b == b' ')) == b'\n';
            match signs.find(|sign| opens_line && self.text[end..].starts_with(sign)) {
                Some(sign) if at < last => at = end + sign.len(),
                _ => return at,
            }
        }
    }

    pub fn line_start(&self, at: usize) -> usize {
        self.backward(at, 300, |b| b != b'\n')
    }

    pub fn line_end(&self, at: usize) -> usize {
        let ahead = self.ahead(at, 400).as_bytes();
        at + memchr::memchr(b'\n', ahead).unwrap_or(ahead.len())
    }

    /// Returns up to `length` bytes from an offset, in lower case.
    pub fn ahead(&self, at: usize, length: usize) -> &'t str {
        &self.lower[at..self.lower.len().min(at + length)]
    }

    /// Returns where a part of `text` stands.
    pub fn range_of(&self, part: &str) -> Range<usize> {
        let range = self.text.substr_range(part);
        range.expect("rules take their words from the text").into()
    }

    /// Masks a value and follows it if it is distinctive. Returns its end.
    pub fn report(&mut self, value: Range<usize>, kind: &'static str) -> usize {
        self.follow(value.clone(), kind, false);
        self.mask(value, kind)
    }

    /// Like [`Scan::report`], for the tiers that only `strict` masks.
    pub fn report_strict(&mut self, value: Range<usize>, kind: &'static str) -> usize {
        self.follow(value.clone(), kind, true);
        self.mask(value, kind)
    }

    pub fn mask(&mut self, range: Range<usize>, kind: &'a str) -> usize {
        let end = range.end;
        self.found.findings.push(Finding {
            range,
            kind,
            is_followed: false,
        });
        end
    }

    pub fn follow(&mut self, value: Range<usize>, kind: &'static str, strict: bool) {
        if is_distinctive(&self.text[value.clone()]) {
            let bytes = &self.original[value];
            self.found
                .learned
                .extend(Fingerprint::of(bytes, kind, strict));
            // A password in a URL is typed without its escapes elsewhere.
            if bytes.contains(&b'%') {
                let decoded = encoded::percent_decode(bytes).0;
                self.found
                    .learned
                    .extend(Fingerprint::of(&decoded, kind, strict));
            }
        }
    }

    pub fn may_decode(&self) -> bool {
        self.strict && self.depth < MAX_DEPTH
    }

    /// Scans decoded text, and follows what it holds.
    pub fn look_inside(&mut self, decoded: &[u8]) -> Vec<Finding<'a>> {
        let mut inner = scan_layer(decoded, self.strict, self.followed, self.depth + 1);
        inner
            .learned
            .iter_mut()
            .for_each(|print| print.strict = true);
        self.found.learned.append(&mut inner.learned);
        inner.findings
    }
}
