//! Changes one value in a config file, and keeps the file's comments and order.

use std::path::Path;
use std::time::Duration;

use toml_edit::{DocumentMut, Item, Table, Value};

use super::Config;
use super::stack::{merge, parse_layer, read_if_present};
use crate::error::{Error, Result};
use crate::fs::{self, Audience, Lock};

const PATIENCE: Duration = Duration::from_secs(10);

/// Sets a dotted key. The value is read as TOML where that suits the key, else as text or a list of texts.
///
/// `check` gets the defaults with this one change, and may refuse what only a feature can judge.
pub fn set(
    path: &Path,
    key: &str,
    value: &str,
    agents: &[&str],
    check: impl Fn(&Config) -> Result<()>,
) -> Result<()> {
    // Two writers that both read the old text would lose one of the two changes.
    let _lock = Lock::acquire(&path.with_added_extension("lock"), PATIENCE)?;
    let text = read_if_present(path)?.unwrap_or_default();
    let document = text
        .parse::<DocumentMut>()
        .or_else(|_| parse_layer(path, &text, agents).map(|_| DocumentMut::new()))?;
    let listed = value
        .split(',')
        .map(str::trim)
        .filter(|item| !item.is_empty())
        .collect();
    let readings = value
        .parse::<Value>()
        .ok()
        .into_iter()
        .chain([value.into(), Value::Array(listed)]);
    let refusal = |reason: &str, hint: &str| {
        Error::new(format!("cannot set `{key}` to `{value}`: {reason}"), hint)
    };
    let mut first_error = None;
    for reading in readings {
        // It is checked alone, so that one bad value can be repaired while another is still there.
        let alone = with_value(DocumentMut::new(), key, reading.clone())?;
        match parse_layer(path, &alone, agents) {
            Ok(settings) => {
                check(&merge(&settings)?).map_err(|error| refusal(&error.message, &error.hint))?;
                let changed = with_value(document, key, reading)?;
                return fs::write_text(path, &changed, Audience::Owner);
            }
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    let message = first_error.map(|error| error.message).unwrap_or_default();
    let reason = message
        .split_once(", line ")
        .and_then(|(_, rest)| rest.split_once(": "))
        .map_or(&*message, |(_, reason)| reason);
    Err(refusal(
        reason,
        "`cb config show` lists the keys and their values",
    ))
}

fn with_value(mut document: DocumentMut, key: &str, mut value: Value) -> Result<String> {
    let not_a_setting = || {
        Error::new(
            format!("`{key}` is not a setting"),
            "name one as `section.key`; `cb config show` lists them",
        )
    };
    let (sections, name) = key.rsplit_once('.').ok_or_else(not_a_setting)?;
    let mut table = document.as_item_mut();
    for section in sections.split('.') {
        let mut empty = Table::new();
        empty.set_implicit(true);
        table = table
            .as_table_like_mut()
            .ok_or_else(not_a_setting)?
            .entry(section)
            .or_insert(Item::Table(empty));
    }
    let item = table
        .as_table_like_mut()
        .ok_or_else(not_a_setting)?
        .entry(name)
        .or_insert(Item::None);
    if let Some(earlier) = item.as_value() {
        *value.decor_mut() = earlier.decor().clone();
    }
    *item = Item::Value(value);
    Ok(document.to_string())
}
