//! Masks rendered JSON string by string, which keeps it valid and its layout as it was.

use std::borrow::Cow;

use super::rules::names::{Holds, classify};
use super::rules::value::{Setting, is_secret};
use super::scan::ascii_view;
use super::{Level, MASK_OPEN, Redactor};

pub fn mask(redactor: &Redactor, json: &str) -> String {
    let mut masked = String::with_capacity(json.len());
    let mut rest = json;
    let (mut key, mut name) = (Cow::Borrowed(""), Cow::Borrowed(""));
    while let Some(open) = rest.find('"') {
        masked.push_str(&rest[..open]);
        let literal;
        (literal, rest) = rest[open..].split_at(literal_length(&rest[open..]));
        let text = if literal.contains('\\') {
            Cow::Owned(serde_json::from_str(literal).unwrap_or_default())
        } else {
            Cow::Borrowed(literal.trim_matches('"'))
        };
        let is_key = rest.starts_with(':');
        let mut safe = redactor.masked(&text);
        if !is_key
            && redactor.level != Level::Off
            && let Some(kind) = kind_by_key(label(&key, &name), &safe)
        {
            safe = Cow::Owned(format!("{MASK_OPEN}{kind}]"));
        }
        match safe {
            Cow::Borrowed(_) => masked.push_str(literal),
            Cow::Owned(safe) => masked.push_str(&serde_json::Value::from(safe).to_string()),
        }
        if is_key {
            key = text;
            if let Some((gap, after)) =
                secret_number(label(&key, &name), rest).filter(|_| redactor.level != Level::Off)
            {
                masked.extend([gap, "\"", MASK_OPEN, Holds::Password.kind(), "]\""]);
                rest = after;
            }
        } else {
            let is_name = key.eq_ignore_ascii_case("name") || key.eq_ignore_ascii_case("key");
            name = if is_name { text } else { Cow::Borrowed("") };
        }
    }
    masked + rest
}

/// In `{"name": "DB_PASSWORD", "value": "…"}` the name is the telling one.
fn label<'a>(key: &'a str, name: &'a str) -> &'a str {
    if key.eq_ignore_ascii_case("value") {
        name
    } else {
        key
    }
}

/// Returns what lies before and after the number that follows a key, if it is a password.
fn secret_number<'a>(label: &str, json: &'a str) -> Option<(&'a str, &'a str)> {
    let value = json.trim_start_matches([':', ' ']);
    let after = value.trim_start_matches(|c: char| c.is_ascii_digit());
    let number = &value[..value.len() - after.len()];
    let is_whole = number.len() >= 4 && !after.starts_with(['.', 'e']);
    (is_whole && kind_by_key(label, number)? == Holds::Password.kind())
        .then(|| (&json[..json.len() - value.len()], after))
}

fn literal_length(json: &str) -> usize {
    let mut at = 1;
    while let Some(next) = json
        .as_bytes()
        .get(at..)
        .and_then(|rest| memchr::memchr2(b'"', b'\\', rest))
    {
        at += next + 1;
        if json.as_bytes()[at - 1] == b'"' {
            return at;
        }
        at += 1;
    }
    json.len()
}

fn kind_by_key(key: &str, value: &str) -> Option<&'static str> {
    let holds = classify(&ascii_view(key.as_bytes()))?;
    let value = ascii_view(value.as_bytes());
    let credential = match holds {
        Holds::Authorization | Holds::Cookie => value.rsplit(' ').next()?,
        _ => &value,
    };
    is_secret(credential, holds, Setting::Quoted).then(|| holds.kind())
}
