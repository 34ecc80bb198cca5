//! Values that stand apart from what names them: in a second field, element or argument.

use std::ops::Range;

use super::names::Holds;
use super::value::{Setting, Value};
use crate::redact::scan::Scan;

/// Finds the value of a name that is itself a value: `name: DB_PASSWORD`, then `value: x`.
pub fn value_field(scan: &Scan, name_end: usize) -> Option<usize> {
    let mut end = name_end;
    for _ in 0..3 {
        let at = scan.across_lines(end, 72, |b| b" \t\n,\\\"+{".contains(&b));
        let label = scan.forward(at, 24, |b| b.is_ascii_alphabetic());
        // The namespace of `android:value`.
        let at = if scan.byte(label) == b':' && scan.byte(label + 1).is_ascii_alphabetic() {
            label + 1
        } else {
            at
        };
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

/// The same in XML: `<key>Password</key>`, then `<string>x</string>`.
pub fn value_element(scan: &Scan, name_end: usize) -> Option<Value> {
    let after = |at: usize, tags: [&str; 2]| {
        let tag = tags
            .iter()
            .find(|tag| scan.lower[at..].starts_with(**tag))?;
        Some(at + tag.len())
    };
    let closed = after(name_end, ["</key>", "</name>"])?;
    let next = scan.across_lines(closed, 72, |b| b.is_ascii_whitespace());
    let start = after(next, ["<string>", "<value>"])?;
    Some(Value {
        range: start..scan.forward(start, 400, |b| b != b'<'),
        is_quoted: true,
    })
}

/// Finds the value of a multipart body's field.
pub fn form_field(scan: &Scan, name: &Range<usize>, closed: usize) -> Option<usize> {
    let is_part =
        scan.lower[..name.start].ends_with("; name=\"") && scan.ahead(closed, 2) == "\n\n";
    is_part.then_some(closed + 2)
}

/// Finds the password in `login("me@example.com", "x")`, whatever it looks like.
pub fn login(scan: &mut Scan, keyword: Range<usize>) -> Option<usize> {
    let comma = scan.forward(keyword.end, 120, |b| !b",()\n".contains(&b));
    let has_account = scan.byte(comma) == b',' && scan.text[keyword.end..comma].contains('@');
    let value = has_account.then(|| Value::at(scan, scan.after_blanks(comma + 1)))?;
    (value.is_quoted && value.range.len() >= 12)
        .then(|| value.report(scan, Holds::Password, Setting::Quoted))?
}
