//! TOML, in which a table may have a header, dotted keys, or braces.

use std::ops::Range;

use serde_json::Value;
use toml_edit::{Document, Item, Key, TableLike};

use super::{Fault, Format, Keys, Splice, insertion, line_start, newline};

pub struct Toml;

impl Format for Toml {
    fn parse(&self, text: &str) -> Result<Value, Fault> {
        let located = |error: toml::de::Error| {
            (
                error.span().unwrap_or_default().start,
                format!("invalid TOML: {}", error.message()),
            )
        };
        toml::from_str(text).map_err(located)
    }

    fn span(&self, text: &str, keys: Keys<'_>) -> Option<Range<usize>> {
        let document = Document::parse(text).ok()?;
        find(&document, keys)
            .filter(|item| is_written_whole(item))?
            .span()
    }

    fn inline(&self, value: &Value) -> String {
        toml::Value::try_from(value).map_or_else(|_| value.to_string(), |value| value.to_string())
    }

    fn add(&self, text: &str, parent: Keys<'_>, key: &str, value: &Value) -> Vec<Splice> {
        let Ok(document) = Document::parse(text) else {
            return Vec::new();
        };
        let (newline, item) = (newline(text), find(&document, parent));
        let pair = format!("{} = {}", Key::new(key), self.inline(value));
        let last = item
            .and_then(Item::as_table_like)
            .and_then(|table| pairs(table).max_by_key(|pair| pair.end));
        let braces = item
            .filter(|item| is_written_whole(item))
            .and_then(Item::span);
        vec![match (braces, last) {
            (Some(_), Some(last)) => insertion(last.end, format!(", {pair}")),
            (Some(braces), None) => insertion(braces.start + 1, pair),
            // A neighbour's line shows the indent, and the dotted keys that lead here.
            (None, Some(last)) if !value.is_object() => {
                let lead = &text[line_start(text, last.start)..last.start];
                let rest = text[last.end..].lines().next().unwrap_or_default();
                insertion(last.end + rest.len(), format!("{newline}{lead}{pair}"))
            }
            (None, _) => {
                let table = self.table(&[parent, &[key]].concat(), value).join(newline);
                insertion(
                    text.len(),
                    match text {
                        "" => format!("{table}{newline}"),
                        _ if text.ends_with('\n') => format!("{newline}{table}{newline}"),
                        _ => format!("{newline}{newline}{table}"),
                    },
                )
            }
        }]
    }

    fn remove(&self, text: &str, keys: Keys<'_>) -> Vec<Splice> {
        let cuts = || {
            let document = Document::parse(text).ok()?;
            let (key, parent) = keys.split_last()?;
            let parent = find(&document, parent)?;
            let (key, item) = parent.as_table_like()?.get_key_value(key)?;
            if is_written_whole(parent) {
                return Some(vec![with_comma(text, key.span()?.start..item.span()?.end)]);
            }
            let mut cuts = Vec::new();
            lines_of(text, key, item, &mut cuts);
            Some(merged(text, cuts))
        };
        cuts()
            .into_iter()
            .flatten()
            .map(|cut| (cut, String::new()))
            .collect()
    }
}

impl Toml {
    /// Writes a table under its header. One that holds only another needs none of its own.
    fn table(&self, keys: Keys<'_>, value: &Value) -> Vec<String> {
        let members: Vec<_> = value.as_object().into_iter().flatten().collect();
        if let [(key, inner @ Value::Object(_))] = members[..] {
            return self.table(&[keys, &[key.as_str()]].concat(), inner);
        }
        let header: Vec<_> = keys.iter().map(|key| Key::new(*key).to_string()).collect();
        let pairs = members
            .into_iter()
            .map(|(key, value)| format!("{} = {}", Key::new(key), self.inline(value)));
        [format!("[{}]", header.join("."))]
            .into_iter()
            .chain(pairs)
            .collect()
    }
}

fn find<'a>(document: &'a Document<&str>, keys: Keys<'_>) -> Option<&'a Item> {
    keys.iter().try_fold(document.as_item(), |item, key| {
        item.as_table_like()?.get(key)
    })
}

/// Tells a value that stands after one `=` from a table that is spread over lines.
fn is_written_whole(item: &Item) -> bool {
    item.is_value() && !item.as_table_like().is_some_and(TableLike::is_dotted)
}

/// Lists a table's own `key = value` pairs.
fn pairs(table: &dyn TableLike) -> impl Iterator<Item = Range<usize>> {
    let values = table.iter().filter(|(_, item)| is_written_whole(item));
    values.filter_map(|(key, item)| Some(table.key(key)?.span()?.start..item.span()?.end))
}

fn with_comma(text: &str, pair: Range<usize>) -> Range<usize> {
    match (
        text[..pair.start].trim_end().strip_suffix(','),
        text[pair.end..].trim_start().strip_prefix(','),
    ) {
        (Some(before), _) => before.len()..pair.end,
        (_, Some(after)) => pair.start..text.len() - after.len(),
        _ => pair,
    }
}

/// Gathers the lines that hold an item, with the blank line above each header. Comments between them stay.
fn lines_of(text: &str, key: &Key, item: &Item, lines: &mut Vec<Range<usize>>) {
    let line_end = |offset: usize| {
        text[offset..]
            .find('\n')
            .map_or(text.len(), |end| offset + end + 1)
    };
    let Some(table) = item.as_table() else {
        let ends = key.span().zip(item.span());
        return lines
            .extend(ends.map(|(key, value)| line_start(text, key.start)..line_end(value.end)));
    };
    if let Some(header) = table
        .span()
        .filter(|_| !table.is_implicit() && !table.is_dotted())
    {
        let start = line_start(text, header.start);
        let above = start.checked_sub(1).map(|end| line_start(text, end));
        let blank = above.filter(|above| text[*above..start].trim().is_empty());
        lines.push(blank.unwrap_or(start)..line_end(header.start));
    }
    for (key, item) in table.iter().filter_map(|(key, _)| table.get_key_value(key)) {
        lines_of(text, key, item, lines);
    }
}

/// Joins lines that touch. A file that had no final line break is left with none.
fn merged(text: &str, mut lines: Vec<Range<usize>>) -> Vec<Range<usize>> {
    lines.sort_by_key(|line| line.start);
    lines.dedup_by(|next, run| {
        let touches = next.start <= run.end;
        if touches {
            run.end = run.end.max(next.end);
        }
        touches
    });
    if let Some(last) = lines
        .last_mut()
        .filter(|last| last.end == text.len() && !text.ends_with('\n'))
    {
        last.start = text[..last.start]
            .strip_suffix(newline(text))
            .map_or(last.start, str::len);
    }
    lines
}
