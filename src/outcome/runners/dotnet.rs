//! `dotnet test`, through VSTest or Microsoft.Testing.Platform.

use crate::outcome::findings::{Findings, Line, each, starts_with_any, texts, under};

pub fn read(lines: &[Line], found: &mut Findings) {
    for (line, below) in each(lines) {
        let text = line.text;
        if starts_with_any(
            text,
            &[
                "Passed!  - ",
                "Failed!  - ",
                "Skipped! - ",
                "Test summary: total: ",
            ],
        ) {
            found.count_words_first(text.split("uration: ").next().unwrap_or(text));
            found.piecemeal = true;
            found.independent = !text.starts_with("Test summary");
        } else if starts_with_any(text, &["Test run summary: ", "Total tests: "]) {
            under(line, below).for_each(|count| found.count_words_first(count));
        } else if starts_with_any(text, &["No test matches the given", "No test is available"]) {
            found.concluded = true;
        } else if text.starts_with("Test Run Aborted") {
            found.aborted = true;
        } else if let Some(name) = timed(text, "Failed ", " [", "s]") {
            let message = texts(below).take_while(|text| {
                !starts_with_any(text, &["Stack Trace:", "Failed ", "Failed!", "Passed"])
            });
            found.failures.add(
                name,
                message.skip_while(|text| *text != "Error Message:").skip(1),
            );
        } else if let Some(name) = timed(text, "failed ", " (", "ms)") {
            found.failures.add(
                name,
                under(line, below).take_while(|text| !text.starts_with("at ")),
            );
        }
    }
}

/// Reads the name in `Failed Name [12 ms]`.
fn timed<'a>(text: &'a str, status: &str, opening: &str, closing: &str) -> Option<&'a str> {
    let (name, time) = text
        .strip_circumfix(status, closing)?
        .rsplit_once(opening)?;
    time.starts_with(|c: char| c.is_ascii_digit() || c == '<')
        .then_some(name)
}
