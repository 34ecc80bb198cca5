//! JSON, cut by key path. The chunks cover the whole text, keys included.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::value::RawValue;

use super::{Block, Cutter, TARGET, shortened};

/// Each level reads its values again, so deeper ones are cut as plain text.
const DEEPEST: usize = 6;

/// Writes out the letters beyond ASCII that JSON spells as `\u00fc`, so that their words are found.
pub fn with_plain_letters(text: &str) -> Cow<'_, str> {
    if !text.trim_start().starts_with(['{', '[']) || !text.contains("\\u") {
        return text.into();
    }
    // An escaped backslash is matched too, so that it escapes nothing.
    static ESCAPES: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\\\\|(?:\\u[0-9a-fA-F]{4})+").expect("the pattern is valid"));
    ESCAPES.replace_all(text, |found: &Captures<'_>| {
        let letters = serde_json::from_str::<String>(&format!("\"{}\"", &found[0])).ok();
        let is_plain = |letters: &String| letters.chars().all(|c| !c.is_ascii() && !c.is_control());
        letters
            .filter(is_plain)
            .unwrap_or_else(|| found[0].to_owned())
    })
}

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
        let mut end = cutter.text.substr_range(value).map_or(start, |own| own.end);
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
