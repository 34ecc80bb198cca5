//! Breaks valid input a little, so that it still gets deep into a parser.

use fastrand::Rng;
use serde_json::{Value, json};

const ODD_TEXT: [&str; 28] = [
    "",
    "é",
    "中",
    "😀",
    "İ",
    "\u{2028}",
    "\u{feff}",
    "\0",
    "\x1b[",
    "\r",
    "\n",
    "\n\n",
    " ",
    "\"",
    "'",
    "\\",
    "<",
    ">",
    "[",
    "{",
    "```",
    "---\n",
    "# ",
    ":",
    "$(",
    "..",
    "-1",
    "99999999999999999999999",
];

/// Cuts, repeats or spoils a few places of a text.
pub fn text(rng: &mut Rng, text: &str) -> String {
    let mut text = text.to_owned();
    for _ in 0..rng.usize(1..5) {
        let start = text.floor_char_boundary(rng.usize(..=text.len()));
        let longest = rng.choice([0, 1, 8, 200]).unwrap();
        let end = text.floor_char_boundary(start + rng.usize(..=longest));
        let new = match rng.u8(..5) {
            0 => text[start..end].repeat(rng.usize(2..5)),
            _ => rng.choice(ODD_TEXT).unwrap().to_owned(),
        };
        text.replace_range(start..end, &new);
    }
    text
}

/// Changes one value somewhere inside a JSON value.
pub fn value(rng: &mut Rng, value: &mut Value) {
    let goes_deeper = rng.u8(..8) > 0;
    match value {
        Value::Object(members) if goes_deeper && !members.is_empty() => {
            let key = rng
                .choice(members.keys().collect::<Vec<_>>())
                .unwrap()
                .clone();
            match rng.u8(..8) {
                0 => drop(members.shift_remove(&key)),
                _ => self::value(rng, &mut members[&key]),
            }
        }
        Value::Array(items) if goes_deeper && !items.is_empty() => {
            let index = rng.usize(..items.len());
            self::value(rng, &mut items[index]);
        }
        Value::String(old) if goes_deeper => *old = text(rng, old),
        Value::Number(_) if goes_deeper => {
            let odd = json!([
                0,
                -1,
                0.5,
                1e300,
                i32::MAX,
                u32::MAX,
                i64::MIN,
                i64::MAX,
                u64::MAX
            ]);
            *value = odd[rng.usize(..9)].clone();
        }
        _ => {
            let odd = json!([null, true, 0, "", [], {}, [null], "9999-12-30T00:00:00Z"]);
            *value = odd[rng.usize(..8)].clone();
        }
    }
}

/// Changes values in a file of JSON lines, and drops, repeats, swaps or breaks some lines.
pub fn lines(rng: &mut Rng, sample: &str) -> String {
    let mut lines: Vec<String> = sample.lines().map(String::from).collect();
    for _ in 0..rng.usize(1..=lines.len()) {
        let (one, other) = (rng.usize(..lines.len()), rng.usize(..lines.len()));
        match (rng.u8(..10), serde_json::from_str(&lines[one])) {
            (0, _) => lines[one] = lines[other].clone(),
            (1, _) => lines.swap(one, other),
            (2, _) | (_, Err(_)) => lines[one] = text(rng, &lines[one]),
            (_, Ok(mut record)) => {
                value(rng, &mut record);
                lines[one] = record.to_string();
            }
        }
    }
    lines.join("\n") + "\n"
}
