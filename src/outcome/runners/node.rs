//! Node's own runner, with the spec or the TAP reporter.

use crate::outcome::findings::{
    Findings, Line, after_number, each, starts_with_any, telling, under,
};

pub fn read(lines: &[Line], found: &mut Findings) {
    // The spec reporter marks a failed suite like a test, on the line that closes it.
    let mut suites = Vec::new();
    let mut passes_counted = false;
    // What a file that could not be loaded threw. It stands above the file's own line.
    let (mut thrown, mut has_crashed) = (None, false);
    for (line, below) in each(lines) {
        let text = line.text;
        if line.indent == 0
            && text.contains("Error")
            && text.contains(": ")
            && !text.starts_with(['✖', '✔', '▶'])
        {
            thrown = Some(text);
        }
        if let Some(count) = text.strip_prefix("ℹ ").or_else(|| text.strip_prefix("# ")) {
            let kinds = ["pass ", "fail ", "cancelled ", "skipped ", "todo "];
            if line.indent == 0 && starts_with_any(count, &kinds) {
                let concluded = found.concluded;
                found.count_words_first(count);
                // Each count has its own line, and only that of failures settles the result.
                found.concluded = concluded || count.starts_with("fail ");
                passes_counted |= count.starts_with("pass ");
                found.uncounted |= count.starts_with("fail ") && !passes_counted;
            }
        } else if let Some(suite) = text.strip_prefix("▶ ") {
            suites.push(suite);
        } else if let Some(name) = text.strip_prefix("✔ ").and_then(untimed) {
            suites.pop_if(|suite| *suite == name);
        } else if let Some(name) = text.strip_prefix("✖ ").and_then(untimed) {
            if let Some(thrown) = thrown.take().filter(|_| has_crashed) {
                found.failures.add(name, [thrown]);
            } else if suites.pop_if(|suite| *suite == name).is_none() {
                let ends = |text: &str| starts_with_any(text, &["at ", "✖ ", "✔ ", "▶ "]);
                found.failures.add(
                    name,
                    telling(under(line, below).take_while(|text| !ends(text))),
                );
            }
        } else if let Some(name) = text
            .strip_prefix("not ok ")
            .and_then(|it| after_number(it, " "))
        {
            let details = under(line, below);
            let excused = name.contains(" # TODO") || name.contains(" # SKIP");
            if !excused
                && !details
                    .clone()
                    .any(|text| text == "failureType: 'subtestsFailed'")
            {
                found.failures.add(
                    name.trim_start_matches("- "),
                    telling(tap_error(line, below)),
                );
            }
        }
        has_crashed = text.starts_with("Node.js v");
    }
}

/// Strips the time from `name (0.9ms)`. A `# TODO` after it excuses the test.
fn untimed(text: &str) -> Option<&str> {
    Some(text.strip_suffix("ms)")?.rsplit_once(" (")?.0)
}

fn tap_error<'a>(test: Line, below: &'a [Line<'a>]) -> Vec<&'a str> {
    let details = &below[..under(test, below).count()];
    let error =
        each(details).find_map(|(line, below)| match line.text.strip_prefix("error: ")? {
            "|-" => Some(under(line, below).collect()),
            error => Some(vec![error.trim_matches('\'')]),
        });
    error.unwrap_or_default()
}
