//! JSON, cut by key path. The chunks cover the whole text, keys included.

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::value::RawValue;

use super::{Block, Cutter, TARGET, shortened};

/// Each level reads its values again, so deeper ones are cut as plain text.
const DEEPEST: usize = 6;

/// Returns false, having cut nothing, if the text is no JSON array or object.
pub(super) fn split(cutter: &mut Cutter<'_>) -> bool {
    let text = cutter.text;
    members(text).is_some_and(|members| {
        split_members(cutter, &members, 0..text.len(), &mut Vec::new());
        true
    })
}

fn members(value: &str) -> Option<Vec<(String, &str)>> {
    let mut members: Vec<(String, &str)> = if value.trim_start().starts_with('[') {
        let items: Vec<&RawValue> = serde_json::from_str(value).ok()?;
        let named = items.into_iter().enumerate();
        named.map(|(n, v)| (format!("[{n}]"), v.get())).collect()
    } else {
        let fields: BTreeMap<String, &RawValue> = serde_json::from_str(value).ok()?;
        fields.into_iter().map(|(k, v)| (k, v.get())).collect()
    };
    members.sort_by_key(|(_, value)| value.as_ptr());
    Some(members).filter(|members| !members.is_empty())
}

/// Gives each large member its own sections, and packs the small ones between them.
fn split_members(
    cutter: &mut Cutter<'_>,
    all: &[(String, &str)],
    whole: Range<usize>,
    path: &mut Vec<String>,
) {
    let mut small = Vec::new();
    let mut start = whole.start;
    for (place, (key, value)) in all.iter().enumerate() {
        let mut end = value.as_ptr().addr() - cutter.text.as_ptr().addr() + value.len();
        end += usize::from(cutter.text[end..].starts_with(','));
        if place + 1 == all.len() {
            end = whole.end;
        }
        let range = std::mem::replace(&mut start, end)..end;
        if value.len() <= TARGET {
            small.push(Block::text(range));
            continue;
        }
        cutter.section(&path.join(" > "), small.drain(..));
        path.push(shortened(key).to_owned());
        match (path.len() < DEEPEST).then(|| members(value)).flatten() {
            Some(inner) => split_members(cutter, &inner, range, path),
            None => cutter.section(&path.join(" > "), [Block::text(range)]),
        }
        path.pop();
    }
    cutter.section(&path.join(" > "), small);
}
