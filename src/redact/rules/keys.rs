//! The key tier: private keys, however they are quoted, prefixed or cut.

use std::ops::Range;

use crate::redact::scan::{PRIVATE_KEY, Scan};
use crate::redact::shape::{
    has_lower, has_upper, is_base64_byte, is_location, is_random, roughness,
};

/// What may stand between two lines of a key: quotes, indentation, a file name and a line number.
const GAP: usize = 200;

fn is_key_byte(b: u8) -> bool {
    is_base64_byte(b) || b == b'='
}

fn is_key_line(run: &str) -> bool {
    let capitals = run.bytes().take(64).filter(u8::is_ascii_uppercase).count();
    run.len() >= 40 && capitals >= 12 || is_random(run, 16) && has_upper(run) && !is_location(run)
}

/// Starts from the words `PRIVATE KEY` in either marker.
pub fn find(scan: &mut Scan, keyword: Range<usize>) -> Option<usize> {
    let label = scan.backward(keyword.start, 32, |b| {
        b.is_ascii_uppercase() || b.is_ascii_digit() || b == b' '
    });
    let marker = &scan.text[label..keyword.start];
    let suffix = if scan.ahead(keyword.end, 6) == " block" {
        6
    } else {
        0
    };
    let end = scan.forward(keyword.end + suffix, 5, |b| b == b'-');
    if let Some(begin) = marker.find("BEGIN ") {
        let start = scan.backward(label + begin, 5, |b| b == b'-');
        let end = body(scan, end)?;
        Some(scan.mask(start..end, PRIVATE_KEY))
    } else if marker.contains("END ") {
        let start = headless_body(scan, scan.backward(label, 5, |b| b == b'-'))?;
        Some(scan.mask(start..end, PRIVATE_KEY))
    } else {
        None
    }
}

pub fn putty(scan: &mut Scan, keyword: Range<usize>) -> Option<usize> {
    let start = scan.forward(keyword.end, 8, |b| {
        b.is_ascii_digit() || b.is_ascii_whitespace()
    });
    let end = body(scan, start)?;
    Some(scan.mask(start..end, PRIVATE_KEY))
}

/// Finds the middle of a key, such as a diff shows: full lines in a row, with neither marker.
pub fn unmarked(scan: &mut Scan, run: Range<usize>) {
    const FEWEST_LINES: usize = 3;
    // PEM and OpenSSH wrap at these widths. A diff's sign may stand before a line.
    let Some(width) = [64, 70]
        .into_iter()
        .find(|width| run.len().wrapping_sub(*width) <= 1)
    else {
        return;
    };
    let is_full_line = |end: usize| {
        let start = scan.backward(end, width + 2, is_key_byte);
        let line = &scan.text[start..end];
        line.len().wrapping_sub(width) <= 1 && is_key_line(line) && has_lower(line)
    };
    let line_ends = std::iter::successors(Some(scan.line_end(run.start)), |&end| {
        (end < scan.text.len()).then(|| scan.line_end(end + 1))
    });
    if run.start < scan.blocks_read || scan.line_end(run.start) != run.end {
        return;
    }
    let ends: Vec<usize> = line_ends.take_while(|&end| is_full_line(end)).collect();
    let Some(&end) = ends.get(FEWEST_LINES - 1).and(ends.last()) else {
        return;
    };
    scan.blocks_read = end;
    let before = &scan.text[run.start.saturating_sub(GAP)..run.start];
    if !before.contains("--BEGIN ") && !scan.ahead(end, GAP).contains("--end ") {
        scan.mask(run.end - width..end, PRIVATE_KEY);
    }
}

/// Returns the end of the key that starts here: its closing marker, or its last line.
fn body(scan: &mut Scan, start: usize) -> Option<usize> {
    let (mut at, mut end) = (start, start);
    let mut lines = 0;
    // Headers such as `Proc-Type` may come first.
    let mut lines_allowed = 6;
    let mut scraps = 0;
    while at < scan.text.len() && at - end < GAP * if end == start { 2 } else { 1 } {
        let rest = &scan.text[at..];
        if rest.starts_with("--END ") || rest.starts_with("-- END ") {
            let label = scan.forward(at + 3, 48, |b| {
                b.is_ascii_uppercase() || b.is_ascii_digit() || b == b' '
            });
            return (end > start || scraps > 0).then(|| scan.forward(label, 5, |b| b == b'-'));
        }
        if rest.starts_with("--BEGIN ") || lines > lines_allowed + 2 {
            break;
        }
        let is_escape = rest.starts_with("\\n") || rest.starts_with("\\r");
        if is_escape || !is_key_byte(scan.byte(at)) {
            lines += usize::from(rest.starts_with('\n') || rest.starts_with("\\n"));
            at += 1 + usize::from(is_escape);
            continue;
        }
        let run = at..scan.forward(at, usize::MAX, is_key_byte);
        let text = &scan.text[run.clone()];
        // A short piece counts as the last line, if nothing but a margin stands before it.
        let is_scrap = text.len() >= 6 && roughness(text) >= 30 && has_upper(text);
        let is_next = !scan.text[end..at]
            .replace("\\n", "")
            .contains(|c: char| c.is_ascii_lowercase());
        if lines <= lines_allowed && (is_key_line(text) || is_scrap && is_next) {
            if end > start && text.len() >= 40 {
                scan.follow(
                    run.start + usize::from(text.starts_with('+'))..run.end,
                    PRIVATE_KEY,
                    false,
                );
            }
            (end, lines, lines_allowed) = (run.end, 0, 2);
        }
        scraps += usize::from(text.len() >= 8 && is_scrap);
        at = run.end;
    }
    (end > start).then_some(end)
}

/// Returns the start of the lines before a closing marker whose opening was cut off.
fn headless_body(scan: &Scan, marker: usize) -> Option<usize> {
    let (mut at, mut start) = (marker, marker);
    while at > 0 && start - at < GAP {
        let run = scan.backward(at, usize::MAX, is_key_byte);
        // The search ends at an earlier marker, so that no line is read twice.
        if scan.lower[..run].ends_with("private ") {
            break;
        }
        let text = &scan.text[run..at];
        let is_near =
            scan.text[at..start].matches('\n').count() <= if start == marker { 3 } else { 1 };
        if is_near && (is_key_line(text) || is_random(text, 8) && has_upper(text)) {
            start = run + usize::from(scan.before(run) == b'\\');
        }
        at = run.min(at - 1);
    }
    (start < marker).then_some(start)
}
