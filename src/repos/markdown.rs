//! What cb reads from a context file or a contract: its version, its summary and its hash.

use std::collections::HashSet;

use xxhash_rust::xxh3::xxh3_64;

use crate::redact::Redactor;

const SUMMARY_CHARACTERS: usize = 80;

/// Returns a text without what editors and git change unasked: line endings and trailing space.
pub fn normalized(text: &str) -> String {
    text.trim_end().replace("\r\n", "\n").replace('\r', "\n") + "\n"
}

pub fn hash(text: &str) -> u64 {
    xxh3_64(normalized(text).as_bytes())
}

/// Returns the value under the `## Version` heading, without a leading `v`.
pub fn version(text: &str) -> Option<&str> {
    let mut lines = prose(text);
    let beside = lines.find_map(|line| {
        let title = line.strip_prefix("##")?;
        let (title, value) = title.split_once([':', '：']).unwrap_or((title, ""));
        (title.trim().eq_ignore_ascii_case("version")).then(|| value.trim())
    })?;
    let value = match beside {
        "" => (lines.find(|line| !line.starts_with("<!--")))
            .filter(|line| !line.starts_with(['#', '|']))?,
        value => value,
    };
    let value = value.trim_prefix("Version ").trim_prefix("version ");
    Some(value.trim_prefix(['v', 'V'])).filter(|value| !value.is_empty())
}

/// Sums up a context file by its first line.
pub fn summary(redactor: &Redactor, text: &str) -> String {
    cut(title(&redactor.text(text)))
}

/// What is known of a contract before it changed.
#[derive(Debug, Clone, Copy)]
pub struct Earlier<'a> {
    pub version: Option<&'a str>,
    pub text: Option<&'a str>,
}

/// Sums up a changed contract: its old and new version, and its newest changelog line.
pub fn contract_summary(redactor: &Redactor, earlier: Option<Earlier>, text: &str) -> String {
    let earlier_text = earlier.and_then(|earlier| earlier.text);
    let is_same = earlier_text.is_some_and(|earlier| hash(earlier) == hash(text));
    let versions = match (earlier.and_then(|earlier| earlier.version), version(text)) {
        (Some(old), Some(new)) if old != new => format!("v{old} → v{new}: "),
        (Some(_), Some(new)) if !is_same => format!("v{new}, not bumped: "),
        (_, Some(new)) => format!("v{new}: "),
        (Some(old), None) => format!("v{old} → no version: "),
        (None, None) => String::new(),
    };
    let known = redactor.text(earlier_text.unwrap_or_default());
    let text = redactor.text(text);
    let line = newest_changelog_line(&text, &known).unwrap_or_else(|| title(&text));
    cut(&format!("{}{line}", redactor.text(&versions)))
}

/// Changelogs run in either direction, so the version and the date decide before the position does.
fn newest_changelog_line<'a>(text: &'a str, known: &str) -> Option<&'a str> {
    let known: HashSet<&str> = prose(known).collect();
    let version = version(text);
    let is_heading = |line: &str| line.starts_with('#') && !line.starts_with("###");
    let opens = |line: &str| is_heading(line) && title(line).eq_ignore_ascii_case("changelog");
    let newest = prose(text)
        .skip_while(|line| !opens(line))
        .skip(1)
        .take_while(|line| !is_heading(line))
        .filter(|line| !line.starts_with('#') && !known.contains(line))
        .min_by_key(|line| {
            let mut words = line.split(|c: char| !c.is_ascii_digit() && c != '.');
            let names_version = words.any(|word| Some(word.trim_matches('.')) == version);
            std::cmp::Reverse((names_version, date_in(line)))
        })?;
    Some(newest.trim_start_matches(['-', '*', '|', ' ']))
}

fn date_in(line: &str) -> Option<jiff::civil::Date> {
    line.split(|c: char| !c.is_ascii_digit() && c != '-')
        .find_map(|word| word.parse().ok())
}

fn title(text: &str) -> &str {
    let first = lines(text).next().unwrap_or_default();
    first.trim_start_matches('#').trim_start()
}

fn cut(line: &str) -> String {
    line.chars().take(SUMMARY_CHARACTERS).collect()
}

/// Returns the lines that are not blank, trimmed.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.split(['\n', '\r']).map(str::trim);
    lines.filter(|line| !line.is_empty())
}

/// Like [`lines`], without fenced code, where a heading is only an example.
fn prose(text: &str) -> impl Iterator<Item = &str> {
    let mut open: Option<&str> = None;
    lines(text).filter(move |line| {
        let info = line.trim_start_matches(['`', '~']);
        let fence = &line[..line.len() - info.len()];
        match open {
            Some(opening) if fence.starts_with(opening) && info.is_empty() => open = None,
            Some(_) => {}
            None if fence.len() >= 3 && !info.contains('`') => open = Some(fence),
            None => return true,
        }
        false
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::redact::Level;

    #[test]
    fn the_version_is_beside_or_below_its_heading() {
        for (text, expected) in [
            ("# Stock\n## Version\n\n1.4\n", Some("1.4")),
            ("## VERSION: v2.0 \r\n", Some("2.0")),
            ("## version：3", Some("3")),
            ("## Version\n<!-- bump it -->\nVersion 1.0", Some("1.0")),
            ("## Version\n| Number | Date |", None),
            ("## Version:\rV1.10\r", Some("1.10")),
            ("## Version history\nold\n## Version\n2", Some("2")),
            ("````\n```\n## Version\n1\n````\n## Version\n2", Some("2")),
            ("## Version\n\n## Parties\n1.0", None),
            ("### Version\n1.0", None),
            ("## Version\n", None),
        ] {
            assert_eq!(version(text), expected, "{text:?}");
        }
    }

    #[test]
    fn a_contract_summary_gives_both_versions_and_the_newest_line() {
        let redactor = Redactor::new(Level::Strict, Vec::new());
        let contract =
            |version, log| format!("# Stock\n## Version\n{version}\n## Changelog\n{log}");
        let sum_up = |old: Option<&str>, new: &str| {
            let earlier = old.map(|text| Earlier {
                version: version(text),
                text: Some(text),
            });
            contract_summary(&redactor, earlier, new)
        };
        let first = contract("1.0", "- start\n");
        for (old, new, expected) in [
            (
                Some(&*first),
                contract("1.1", "- start\n- add sku"),
                "v1.0 → v1.1: add sku",
            ),
            (
                Some(&*first),
                contract("1.0", "- start\n## More"),
                "v1.0, not bumped: Stock",
            ),
            (
                Some(&*first),
                "# Stock".to_owned(),
                "v1.0 → no version: Stock",
            ),
            (
                None,
                contract("2", "- 2026-01-02 a\n- 2026-03-04 b"),
                "v2: 2026-03-04 b",
            ),
            (
                None,
                contract("2", "- 2026-03-04 b\n- 2026-01-02 a"),
                "v2: 2026-03-04 b",
            ),
            (
                None,
                contract("1.1", "- 1.10 plan\n- v1.1: now"),
                "v1.1: v1.1: now",
            ),
        ] {
            assert_eq!(sum_up(old, &new), expected);
        }
        assert_eq!(
            summary(&redactor, &format!("\n## {}", "é".repeat(99))),
            "é".repeat(80)
        );
    }
}
