//! Parts an excluded file's contents from what other commands printed around them.

use super::Screened;
use crate::redact::shape::{has_lower, has_upper, is_base64_byte, is_token_byte};

/// Where other commands' output can be told from the file.
#[derive(Clone, Copy)]
pub enum Others {
    None,
    /// The file is an env file or a key, whose lines can be recognised.
    BetweenSettings,
    /// The file could be anything, and ends where a test runner's report starts.
    AfterFile,
}

pub fn split(output: &str, path: &str, others: Others) -> Screened {
    let mut screened = Screened::default();
    let (mut in_report, mut open_quote) = (false, None);
    for line in output.split_inclusive('\n') {
        in_report |= starts_report(line);
        let is_other = match others {
            Others::None => false,
            Others::BetweenSettings => !may_be_setting(line, &mut open_quote),
            Others::AfterFile => in_report,
        };
        if is_other || is_complaint(line) {
            screened.kept.push_str(line);
        } else {
            screened.withhold(line, path);
        }
    }
    screened
}

/// Withholds the lines that look like an env file's, where their file is unknown.
pub fn split_settings(output: &str) -> Option<Screened> {
    let mut screened = Screened::default();
    for line in output.split_inclusive('\n') {
        let entry = line.trim_start_matches(|c: char| c.is_ascii_digit() || c == ':');
        match entry.trim_start_matches("export ").split_once('=') {
            Some((name, _))
                if has_upper(name) && !has_lower(name) && name.bytes().all(is_token_byte) =>
            {
                screened.withhold(line, "an env file that the search may have read");
            }
            _ => screened.kept.push_str(line),
        }
    }
    (!screened.withheld.is_empty()).then_some(screened)
}

pub fn is_settings_or_key(path: &str) -> bool {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    name.starts_with(".env") || name.ends_with(".pem") || name.starts_with("id_")
}

/// Tells whether a line could be part of an env file or a key.
fn may_be_setting(line: &str, open_quote: &mut Option<char>) -> bool {
    if let Some(quote) = *open_quote {
        *open_quote = (!line.contains(quote)).then_some(quote);
        return true;
    }
    let line = line
        .trim()
        .trim_start_matches(|c: char| c.is_ascii_digit())
        .trim_start_matches([':', '\t']);
    let assignment = line.trim_start_matches("export ").split_once('=');
    if let Some((name, value)) = assignment
        && !name.is_empty()
        && name
            .trim_end()
            .bytes()
            .all(|b| is_token_byte(b) || b"./:".contains(&b))
    {
        *open_quote = value
            .chars()
            .next()
            .filter(|&quote| "\"'".contains(quote) && value.matches(quote).count() == 1);
        return true;
    }
    let is_data = line.len() >= 8 && !line.contains(' ') && line.bytes().any(is_base64_byte);
    line.starts_with('#')
        || line.starts_with("-----BEGIN")
        || line.starts_with("-----END")
        || is_data
}

fn starts_report(line: &str) -> bool {
    const STARTS: [&str; 9] = [
        "=====",
        "running ",
        "   Compiling ",
        "FAIL",
        "--- FAIL",
        "=== RUN",
        " FAIL ",
        "PASS ",
        "Traceback ",
    ];
    STARTS.iter().any(|start| line.starts_with(start))
}

/// Tells whether a line is the reader's own error, which says that nothing was read.
fn is_complaint(line: &str) -> bool {
    [
        ": No such file or directory",
        ": Permission denied",
        ": Is a directory",
    ]
    .iter()
    .any(|end| line.trim_end().ends_with(end))
}
