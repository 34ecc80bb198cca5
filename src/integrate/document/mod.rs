//! Edits to a settings file that touch only the bytes of what they change.
//!
//! The parsers give the positions. Their own editors would re-flow one-line objects and line
//! endings, and then taking an entry out would not give back the file as it was.

mod json;
#[cfg(test)]
mod tests;
mod toml;

use std::ops::Range;
use std::path::Path;

use serde_json::Value;

use crate::agents::integration::Syntax;
use crate::error::{Error, Result};

/// The way to a value. An array's element is named by its index.
pub type Keys<'a> = &'a [&'a str];

/// One change to a text.
type Splice = (Range<usize>, String);

/// Why a text cannot be read or edited, and at which byte.
type Fault = (usize, String);

/// A file format. The texts given to its edits have been parsed before.
trait Format {
    fn parse(&self, text: &str) -> Result<Value, Fault>;

    /// Finds the text of a value that can be replaced in place.
    fn span(&self, text: &str, keys: Keys<'_>) -> Option<Range<usize>>;

    /// Writes a value on one line.
    fn inline(&self, value: &Value) -> String;

    /// Adds a last member to the container at `parent`. An array ignores the key.
    fn add(&self, text: &str, parent: Keys<'_>, key: &str, value: &Value) -> Vec<Splice>;

    /// The exact inverse of `add`.
    fn remove(&self, text: &str, keys: Keys<'_>) -> Vec<Splice>;
}

pub struct Document<'a> {
    path: &'a Path,
    format: &'static dyn Format,
    mark: &'static str,
    text: String,
    value: Value,
}

impl<'a> Document<'a> {
    pub fn parse(path: &'a Path, syntax: Syntax, saved: &str) -> Result<Self> {
        const BYTE_ORDER_MARK: &str = "\u{feff}";
        let format: &dyn Format = match syntax {
            _ if path.extension().is_some_and(|ending| ending == "toml") => &toml::Toml,
            Syntax::Json => &json::Json {
                has_trailing_commas: false,
            },
            Syntax::WithTrailingCommas => &json::Json {
                has_trailing_commas: true,
            },
        };
        let (mark, text) = (saved.strip_prefix(BYTE_ORDER_MARK))
            .map_or(("", saved), |text| (BYTE_ORDER_MARK, text));
        let mut document = Self {
            path,
            format,
            mark,
            text: text.into(),
            value: Value::Null,
        };
        document.value = format
            .parse(text)
            .map_err(|fault| document.invalid(fault))?;
        Ok(document)
    }

    pub fn saved(&self) -> String {
        format!("{}{}", self.mark, self.text)
    }

    pub fn get(&self, keys: Keys<'_>) -> Option<&Value> {
        keys.iter().try_fold(&self.value, |value, key| match value {
            Value::Array(elements) => elements.get(key.parse::<usize>().ok()?),
            other => other.get(key),
        })
    }

    /// Sets a value, and creates the objects that lead to it. An equal value is left as it is written.
    pub fn set(&mut self, keys: Keys<'_>, value: &Value) -> Result<()> {
        let Some((key, parent)) = keys.split_last().filter(|_| self.get(keys) != Some(value))
        else {
            return Ok(());
        };
        match (self.get(keys), self.get(parent)) {
            (Some(_), _) => self.replace(keys, self.format.inline(value)),
            (_, Some(Value::Object(_))) => {
                self.apply(self.format.add(&self.text, parent, key, value))
            }
            (_, Some(_)) => Err(self.misshapen(parent, "an object")),
            (_, None) => self.set(parent, &Value::from_iter([(*key, value.clone())])),
        }
    }

    /// Appends to an array, and creates it if need be.
    pub fn push(&mut self, keys: Keys<'_>, value: &Value) -> Result<()> {
        match self.get(keys) {
            Some(Value::Array(_)) => self.apply(self.format.add(&self.text, keys, "", value)),
            Some(_) => Err(self.misshapen(keys, "a list")),
            None => self.set(keys, &Value::Array(vec![value.clone()])),
        }
    }

    pub fn remove(&mut self, keys: Keys<'_>) -> Result<()> {
        self.apply(self.format.remove(&self.text, keys))
    }

    /// Makes a value read as it does in `original`, or removes it if that has none.
    pub fn restore(&mut self, keys: Keys<'_>, original: &Self) -> Result<()> {
        let Some(value) = original.get(keys) else {
            return self.remove(keys);
        };
        match (original.format.span(&original.text, keys), self.get(keys)) {
            (Some(span), Some(_)) => self.replace(keys, original.text[span].into()),
            _ => self.set(keys, value),
        }
    }

    /// Undoes the creation, or the opening out, of each container on the way that is empty again.
    pub fn prune(&mut self, keys: Keys<'_>, original: &Self) -> Result<()> {
        for keys in (0..=keys.len()).rev().map(|depth| &keys[..depth]) {
            if !self.is_bare(keys) {
                continue;
            }
            if keys.is_empty() && original.format.span(&original.text, keys).is_none() {
                let root = self.format.span(&self.text, keys).unwrap_or_default();
                let (before, after) = (&self.text[..root.start], &self.text[root.end..]);
                if before.trim() == original.text.trim() && after.trim().is_empty() {
                    self.text.clone_from(&original.text);
                }
            } else if original.get(keys).is_none() || original.is_bare(keys) {
                self.restore(keys, original)?;
            }
        }
        Ok(())
    }

    /// Tells whether a container holds nothing, not even a comment.
    fn is_bare(&self, keys: Keys<'_>) -> bool {
        self.format.span(&self.text, keys).is_some_and(|span| {
            let inside = self.text[span].strip_prefix(['{', '[']);
            inside.is_some_and(|inside| matches!(inside.trim_start(), "}" | "]"))
        })
    }

    fn replace(&mut self, keys: Keys<'_>, text: String) -> Result<()> {
        let span = self.format.span(&self.text, keys);
        self.apply(vec![(
            span.ok_or_else(|| self.misshapen(keys, "a plain value"))?,
            text,
        )])
    }

    /// Applies splices that are in the text's order, and checks that the result still parses.
    fn apply(&mut self, splices: Vec<Splice>) -> Result<()> {
        for (range, text) in splices.into_iter().rev() {
            self.text.replace_range(range, &text);
        }
        self.value = self.format.parse(&self.text).map_err(|(_, reason)| {
            Error::new(
                format!(
                    "{} is laid out in a way that cb cannot edit: {reason}",
                    self.path.display()
                ),
                "remove cb's entry from it by hand, then try again",
            )
        })?;
        Ok(())
    }

    fn misshapen(&self, keys: Keys<'_>, expected: &str) -> Error {
        let start = self.format.span(&self.text, keys).unwrap_or_default().start;
        self.invalid((start, format!("`{}` is not {expected}", keys.join("."))))
    }

    fn invalid(&self, (offset, reason): Fault) -> Error {
        let line = 1 + self
            .text
            .bytes()
            .take(offset)
            .filter(|byte| *byte == b'\n')
            .count();
        Error::new(
            format!("{}, line {line}: {}", self.path.display(), reason.trim()),
            "correct that line, then try again; cb left the file as it is",
        )
    }
}

fn newline(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |end| end + 1)
}

fn insertion(offset: usize, text: impl Into<String>) -> Splice {
    (offset..offset, text.into())
}
