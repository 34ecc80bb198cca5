//! Jest and Vitest.

use crate::outcome::findings::{
    Findings, Line, after_number, each, starts_with_any, telling, texts, under,
};

pub fn read(lines: &[Line], found: &mut Findings) {
    // The failed file that Jest is reporting on.
    let mut file = None;
    let mut files = Vec::new();
    let named_before = found.failures.0.len();
    for (line, below) in each(lines) {
        let text = line.text;
        if let Some(counts) = counts_after(text, &["Tests: ", "Tests  "]) {
            found.count_numbers_first(counts);
            found.concluded = true;
        } else if let Some(counts) =
            counts_after(text, &["Test Suites: ", "Test Files  ", "Errors  "])
        {
            found.broken |= counts.contains(" failed") || counts.contains(" error");
        } else if starts_with_any(text, &["No tests found", "No test files found"]) {
            found.concluded = true;
        } else if let Some(name) = text
            .strip_prefix("FAIL ")
            .map(str::trim_start)
            .filter(|it| is_script(it))
        {
            if name.contains(" > ") || name.ends_with(" ]") {
                let name = name.split(" [ ").next().unwrap_or(name);
                found.failures.add(name, vitest_message(below));
            } else {
                file = name.trim_prefix("./").split(" (").next();
                files.extend(file);
            }
        } else if let Some(title) = text.strip_prefix("● ").filter(|_| line.indent == 2) {
            let name = match title {
                "Console" => continue,
                "Test suite failed to run" => file.unwrap_or(title),
                _ => &file.map_or(title.to_owned(), |file| format!("{file} › {title}")),
            };
            let body = under(line, below);
            if file.is_some() || body.clone().any(is_source) {
                let message = body.take_while(|text| !is_source(text));
                found.failures.add(name, telling(message));
            }
        }
    }
    if found.failures.0.len() == named_before {
        for file in files {
            found.failures.add(file, []);
        }
    }
}

fn counts_after<'a>(text: &'a str, labels: &[&str]) -> Option<&'a str> {
    let counts = labels
        .iter()
        .find_map(|label| text.strip_prefix(label))?
        .trim_start();
    let kinds = ["passed", "failed", "skipped", "todo", "total", "error"];
    starts_with_any(after_number(counts, " ")?, &kinds).then_some(counts)
}

/// Tells the lines of a stack trace, and of quoted code.
pub fn is_source(text: &str) -> bool {
    text.starts_with("at ") || after_number(text.trim_start_matches(['>', ' ']), " |").is_some()
}

fn is_script(name: &str) -> bool {
    [".js", ".ts", ".mjs", ".cjs", ".mts", ".cts"]
        .iter()
        .any(|extension| name.contains(extension))
}

fn vitest_message<'a>(below: &'a [Line<'a>]) -> impl Iterator<Item = &'a str> {
    // Tests that failed alike are listed together, above one message.
    let message = texts(below).skip_while(|text| text.starts_with("FAIL "));
    telling(message.take_while(|text| !text.starts_with(['❯', '⎯']) && !is_source(text)))
}
