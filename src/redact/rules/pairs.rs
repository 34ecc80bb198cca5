//! Values that stand apart from what names them: in a second field, a later argument or a row.

use std::ops::Range;

use super::assignment::argument;
use super::names::Holds;
use super::value::{Setting, Value};
use crate::redact::scan::Scan;
use crate::redact::shape::is_word_byte;

/// How many cells of an `INSERT` are read.
const CELLS: usize = 2000;

/// Finds the value of a name that is itself a value: `name: DB_PASSWORD`, then `value: x`.
pub fn value_field(scan: &Scan, name_end: usize) -> Option<usize> {
    let mut end = name_end;
    for _ in 0..3 {
        let at = scan.forward(end, 60, |b| b" \t\n,\\\"+{".contains(&b));
        let label = scan.forward(at, 16, |b| b.is_ascii_alphabetic());
        let operator = scan.forward(label, 16, |b| b"\\\" ".contains(&b));
        let start = b":="
            .contains(&scan.byte(operator))
            .then(|| scan.after_blanks(operator + 1))?;
        match &scan.lower[at..label] {
            "value" | "parametervalue" | "default" => return Some(start),
            // An attribute of `<meta>`, and not the text of a message.
            "content" if scan.byte(label) == b'=' && scan.before(at - 1) == b'"' => {
                return Some(start);
            }
            "type" | "name" | "id" | "description" | "sensitive" => {
                end = Value::at(scan, start).range.end
            }
            _ => break,
        }
    }
    None
}

/// Finds what goes into a form's field: `getByLabel('Password').fill('x')`, or a multipart body.
pub fn form_field(scan: &Scan, name: &Range<usize>, closed: usize) -> Option<usize> {
    let rest = &scan.lower[closed..];
    let calls = [").fill(", ").type(", ").send_keys(", ").sendkeys("];
    let is_part = scan.lower[..name.start].ends_with("; name=\"") && rest.starts_with("\n\n");
    let call = calls.into_iter().find(|call| rest.starts_with(call));
    call.map(str::len)
        .or(is_part.then_some(2))
        .map(|length| closed + length)
}

/// The same in XML: `<key>Password</key>`, then `<string>x</string>`.
pub fn value_element(scan: &Scan, name_end: usize) -> Option<Value> {
    let after = |at: usize, tags: [&str; 2]| {
        let tag = tags
            .iter()
            .find(|tag| scan.lower[at..].starts_with(**tag))?;
        Some(at + tag.len())
    };
    let closed = after(name_end, ["</key>", "</name>"])?;
    let next = scan.forward(closed, 60, |b| b.is_ascii_whitespace());
    let start = after(next, ["<string>", "<value>"])?;
    Some(Value {
        range: start..scan.forward(start, 400, |b| b != b'<'),
        is_quoted: true,
    })
}

/// Finds the password that follows a user's name, as in `login("user", "x")`.
pub fn later_argument(scan: &mut Scan, open: usize) -> Option<usize> {
    let mut at = (scan.byte(open) == b'(').then_some(open)?;
    let mut last = None;
    for _ in 0..2 {
        at = scan.forward(at + 1, 120, |b| !b",()\n".contains(&b));
        if scan.byte(at) != b',' {
            break;
        }
        let start = scan.after_blanks(at + 1);
        let value = Value::at(scan, start);
        at = if value.is_quoted { value.range.end } else { at };
        last = value.is_quoted.then_some(start).or(last);
    }
    argument(scan, last?, Holds::Password)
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
