//! The settings that the user's own arguments ask of Codex.
//!
//! A thread keeps the sandbox, provider and instructions that it began with, even when it is
//! resumed under another `--profile` (Codex 0.177). So a thread that cb begins has to have them.

use std::ffi::OsString;

use serde_json::{Value, json};

use crate::agents::launch::{Request, Route};
use crate::error::IoContext;
use crate::fs;

const PROFILE_LIMIT: u64 = 1 << 20;

/// Returns what `--profile` and `--config` lay over Codex's own config file.
pub fn overrides(request: &Request<'_>) -> Route<Value> {
    let mut settings = match values(request.arguments, "-p", "--profile").pop() {
        Some(name) => profile(request, name)?,
        None => json!({}),
    };
    for assignment in values(request.arguments, "-c", "--config") {
        assign(&mut settings, assignment);
    }
    Ok(settings)
}

fn profile(request: &Request<'_>, name: &str) -> Route<Value> {
    let home = crate::agents::codex::home(&request.context.env)
        .ok_or_else(|| "there is no home folder with Codex's profiles".to_owned())?;
    let path = home.join(format!("{name}.config.toml"));
    match fs::if_exists(fs::read_text(&path, PROFILE_LIMIT)).or_cannot("read", &path)? {
        Some(text) => Ok(toml::from_str(&text)
            .map_err(|error| format!("{} is not valid: {}", path.display(), error.message()))?),
        // Older versions keep their profiles inside the one config file.
        None => Ok(json!({"profile": name})),
    }
}

/// Applies `a.b=value` as Codex does: the value is TOML, or else a string.
fn assign(settings: &mut Value, assignment: &str) {
    let Some((key, text)) = assignment.split_once('=') else {
        return;
    };
    let slot = key.trim().split('.').fold(settings, |table, name| {
        if !table.is_object() {
            *table = json!({});
        }
        &mut table[name]
    });
    let parsed = toml::from_str::<Value>(&format!("value = {text}"));
    *slot = parsed.map_or_else(|_| text.trim().into(), |mut table| table["value"].take());
}

/// Tells whether an argument may be a prompt: it is no option, nor the value of a known one.
pub fn may_hold_prompt(arguments: &[OsString]) -> bool {
    const TAKE_VALUES: &str = "-c --config -m --model -p --profile -s --sandbox -C --cd --add-dir \
        -i --image -o --output-last-message --output-schema --color --enable --disable";
    let takes_value = |option: &OsString| TAKE_VALUES.split(' ').any(|known| option == known);
    arguments.iter().enumerate().any(|(index, argument)| {
        !argument.as_encoded_bytes().starts_with(b"-")
            && !arguments[..index].last().is_some_and(takes_value)
    })
}

/// Returns an option's values, however it is written: `-p x`, `-px`, `--profile x`, `--profile=x`.
fn values<'a>(arguments: &'a [OsString], short: &str, long: &str) -> Vec<&'a str> {
    let mut arguments = arguments.iter().filter_map(|argument| argument.to_str());
    let mut found = Vec::new();
    while let Some(argument) = arguments.next() {
        match (argument.strip_prefix(short), argument.strip_prefix(long)) {
            (Some(""), _) | (_, Some("")) => found.extend(arguments.next()),
            (Some(rest), _) => found.push(rest.trim_prefix('=')),
            (_, Some(rest)) => found.extend(rest.strip_prefix('=')),
            _ => {}
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prompt_is_told_from_an_options_value() {
        let holds =
            |line: &str| may_hold_prompt(&line.split(' ').map(OsString::from).collect::<Vec<_>>());
        assert!(holds("hurry") && holds("--json hurry") && holds("-m small hurry"));
        assert!(!holds("-i a.png --sandbox read-only --json --model=small"));
    }

    #[test]
    fn assignments_in_every_spelling_go_over_the_profile() {
        let line = "-c a.b=1 -ca.c=plain --config=d=[true] --config e.f=\"x\" --configured g=1";
        let arguments: Vec<_> = line.split(' ').map(OsString::from).collect();
        let mut settings = json!({"a": {"b": 0, "kept": 2}, "e": 3});
        for assignment in values(&arguments, "-c", "--config") {
            assign(&mut settings, assignment);
        }
        assert_eq!(
            settings,
            json!({"a": {"b": 1, "kept": 2, "c": "plain"}, "d": [true], "e": {"f": "x"}})
        );
    }
}
