//! Values in the column that a telling name heads.

use std::ops::Range;

use super::cue::{Cue, Tie, bare, is_value};
use super::names::Holds;
use super::value::{Setting, Value};
use crate::redact::scan::Scan;
use crate::redact::shape::is_word_byte;

const TABLE_ROWS: usize = 100;
/// How many cells of an `INSERT` are read.
const CELLS: usize = 2000;

/// Masks the cells below a heading such as `| user | password |`.
pub fn column(scan: &mut Scan, name: &Range<usize>, holds: Holds) -> Option<()> {
    let next = scan.byte(scan.after_blanks(name.end));
    let previous =
        scan.before(scan.backward(name.start, 16, |b| b == b' ' || b.is_ascii_alphabetic()));
    let delimiter = char::from([next, previous].into_iter().find(|b| b"|,".contains(b))?);
    let (start, mut end) = (scan.line_start(name.start), scan.line_end(name.end));
    let heading = &scan.text[start..end];
    if delimiter == ',' && heading.contains(", ") || holds == Holds::AnyKey {
        return None;
    }
    let index = scan.text[start..name.start].matches(delimiter).count();
    let mut misses = 0;
    for _ in 0..TABLE_ROWS {
        let start = (scan.byte(end) == b'\n' && misses < 4).then_some(end + 1)?;
        end = scan.line_end(start);
        let row = &scan.text[start..end];
        if row.matches(delimiter).count() == heading.matches(delimiter).count() {
            let cell = bare(row.split(delimiter).nth(index)?.trim());
            if is_value(cell, Cue::of(holds), Tie::Link) {
                scan.report_strict(scan.range_of(cell), holds.kind());
                continue;
            }
        } else if !row.starts_with(['+', '-']) {
            break;
        }
        misses += 1;
    }
    None
}

/// Masks a column's cells in `INSERT INTO t (a, password) VALUES ('a', 'x'), …`.
pub fn inserted(scan: &mut Scan, name: &Range<usize>, holds: Holds) -> Option<usize> {
    let is_in_list = |b: u8| is_word_byte(b) || b", \n`\"[]".contains(&b);
    let close = scan.forward(name.end, 300, is_in_list);
    let skip = |scan: &Scan, at: usize| scan.forward(at, 80, |b| b.is_ascii_whitespace());
    let keyword = (scan.byte(close) == b')').then(|| skip(scan, close + 1))?;
    let mut at = (scan.ahead(keyword, 6) == "values").then_some(keyword + 6)?;
    let open = scan.backward(name.start, 300, is_in_list);
    let wanted = scan.text[open..name.start].matches(',').count();
    let (mut depth, mut column) = (0_usize, 0);
    for _ in 0..CELLS {
        at = skip(scan, at);
        match scan.byte(at) {
            b'(' if depth == 0 => (depth, column) = (1, 0),
            b',' => column += usize::from(depth == 1),
            _ if depth == 0 => break,
            b'(' => depth += 1,
            b')' => depth -= 1,
            b'\'' | b'"' => {
                let cell = Value::at(scan, at);
                at = cell.is_quoted.then_some(cell.range.end)?;
                // Of `crypt('x', gen_salt('bf'))`, only the first.
                if column == wanted && depth <= 2 {
                    cell.report(scan, holds, Setting::Quoted);
                }
            }
            0 | b';' => break,
            _ => at = scan.forward(at + 1, 80, |b| !b"(),'\";".contains(&b)) - 1,
        }
        at += 1;
    }
    None
}
