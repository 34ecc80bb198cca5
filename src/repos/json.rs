//! The JSON files that people and other programs edit too.

use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::error::{Error, IoContext, Result};
use crate::fs::{self, Audience};

const SIZE_LIMIT: u64 = 32 << 20;

pub type Object = Map<String, Value>;

pub fn read(path: &Path) -> Result<Option<String>> {
    fs::if_exists(fs::read_text(path, SIZE_LIMIT)).or_cannot("read", path)
}

/// Parses the text of `path`. An error names the line.
pub fn parse<'a, T: Deserialize<'a>>(path: &Path, text: &'a str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| {
        Error::new(
            format!("{} is corrupt: {error}", path.display()),
            "repair that line or restore the file; cb leaves it as it is",
        )
    })
}

pub fn write(path: &Path, object: &impl Serialize) -> Result<()> {
    let text =
        serde_json::to_string_pretty(object).expect("a JSON object can be serialised") + "\n";
    if text.len() as u64 > SIZE_LIMIT {
        let message = format!(
            "{} would pass the limit of {SIZE_LIMIT} bytes",
            path.display()
        );
        return Err(Error::new(message, "keep long text in context files"));
    }
    fs::write_text(path, &text, Audience::Ordinary)
}

/// Returns the object under `key`, after putting an empty one in place of anything else.
pub fn child<'a>(parent: &'a mut Object, key: &str) -> &'a mut Object {
    let value = parent.entry(key).or_insert(Value::Null);
    if !value.is_object() {
        *value = Object::new().into();
    }
    value.as_object_mut().expect("it was made an object above")
}

/// Spells a time with milliseconds, as the programs that compare times as text expect.
pub fn time(time: Timestamp) -> String {
    format!("{time:.3}")
}

pub fn date(time: Timestamp) -> jiff::civil::Date {
    jiff::tz::Offset::UTC.to_datetime(time).date()
}
