//! Picks the values worth following from an excluded file, whatever they are called.

use super::follow::Fingerprint;
use super::rules::vendor::is_harmless_id;
use super::scan::ascii_view;
use super::shape::{self, has_digit, is_hex, is_mixed_case, is_opaque, is_token_byte, listed};

/// Longer lines are minified code or data.
const LONGEST_LINE: usize = 4096;
/// Last words of names whose values the next agent needs, and which guard nothing.
const PUBLIC_NAMES: &str = "id sha hash commit revision rev version integrity checksum shasum digest head \
    host hostname region bucket model name user username image tag uuid mappings";

pub fn learn(text: &str, found: &mut Vec<Fingerprint>) {
    let view = ascii_view(text.as_bytes());
    for line in view.lines().filter(|line| line.len() <= LONGEST_LINE) {
        if let Some(value) = value_of(line).and_then(|value| view.substr_range(value)) {
            found.extend(Fingerprint::of(&text.as_bytes()[value], "secret", false));
        }
    }
}

fn value_of(line: &str) -> Option<&str> {
    let line = without_margin(line);
    let line = line.trim_prefix("export ");
    let is_name = |name: &&str| name.bytes().all(|b| is_token_byte(b) || b == b'.');
    let (name, value) = match line.split_once(['=', ':']) {
        // What ends in `=` is base64, not an assignment.
        Some((name, value)) if !value.trim_matches('=').is_empty() => (
            Some(name.trim().trim_matches(['"', '\''])).filter(is_name)?,
            value,
        ),
        // Quotes or a comma make a line part of a list in source code.
        _ if line.ends_with([',', '"', '\'']) => return None,
        _ => ("", line),
    };
    let value = value
        .split(" #")
        .next()?
        .trim()
        .trim_end_matches(',')
        .trim_matches(['"', '\'']);
    let is_public = shape::words(name)
        .last()
        .is_some_and(|word| listed(PUBLIC_NAMES, word));
    let is_variable = !name.is_empty() && !shape::has_lower(name);
    let is_chosen = shape::is_password_like(value)
        && has_digit(value)
        && is_mixed_case(value)
        && !value.contains(['(', '[', '{', ';', '"', '\'', '/', '\\', ','])
        && (is_variable
            || !value.contains(['_', '.']) && value.contains(['!', '@', '#', '%', '^', '*']));
    let is_random = is_opaque(
        value,
        if is_variable || !value.contains(['-', ':']) && shape::roughness(value) >= 55 {
            12
        } else {
            20
        },
    ) && (has_digit(value) || shape::roughness(value) >= 60)
        && (value.len() >= 16 || !is_hex(value))
        && (is_mixed_case(value) || is_hex(value) || !value.contains(['-', '.', '_']));
    let is_secret = (is_chosen || is_random) && !is_public && !is_harmless_id(value);
    (is_secret
        && !shape::is_placeholder(value)
        && !shape::is_location(value)
        && !shape::is_code(value))
    .then_some(value)
}

/// Drops what read tools, diffs and searches put before a line: `  12→`, `00012| `, `+`, `.env:12:`.
fn without_margin(line: &str) -> &str {
    let line = line.trim();
    let after_file = line.split_once(':').filter(|(file, rest)| {
        file.contains(['.', '/']) && !file.contains(['=', ' ', '"']) && !rest.starts_with(' ')
    });
    let line = after_file.map_or(line, |(_, rest)| rest);
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let marks = ['\t', ' ', '|', ':', '\x7f'];
    let line = if after_number.starts_with(marks) {
        after_number.trim_start_matches(marks)
    } else {
        line
    };
    line.trim_start_matches(['+', '-', '#', ' '])
}
