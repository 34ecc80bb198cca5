//! Maven's Surefire and Gradle.

use crate::outcome::findings::{
    Failures, Findings, Line, after_number, each, leading_number, starts_with_any, texts, under,
};

pub fn maven(lines: &[Line], found: &mut Findings) {
    // Failures are told twice. The list at the end is the shorter, but may be cut off.
    let mut first_told = Failures::default();
    let (mut in_list, mut listed) = (false, false);
    for (Line { text, .. }, below) in each(lines) {
        let levels = ["[ERROR]", "[INFO]", "[WARNING]"];
        let entry = levels.iter().find_map(|level| text.strip_prefix(level));
        let text = entry.map_or(text, str::trim_start);
        if let Some(counts) = text.strip_prefix("Tests run: ") {
            in_list = false;
            // Each class has such a line too, with its time.
            if let Some(total) = leading_number(counts).filter(|_| !counts.contains("Time elapsed"))
            {
                found.count_out_of(total, |found| found.count_words_first(counts));
                found.piecemeal = true;
            }
        } else if entry.is_some() && matches!(text, "Failures:" | "Errors:" | "Flakes:") {
            in_list = text != "Flakes:";
        } else if in_list
            && entry.is_some_and(|it| it.starts_with("   "))
            && !text.starts_with("Run ")
        {
            let (place, message) = text.split_once(' ').unwrap_or((text, ""));
            let name = place.split(':').next().unwrap_or(place);
            let more = texts(below).take_while(|text| !starts_with_any(text, &levels));
            found.failures.add(
                name,
                [message.trim_start_matches("» ")].into_iter().chain(more),
            );
            listed = true;
        } else if text.ends_with("<<< FAILURE!") || text.ends_with("<<< ERROR!") {
            let name = text.split(' ').next().unwrap_or(text);
            first_told.add(
                name,
                texts(below).take_while(|text| !text.starts_with("at ")),
            );
        } else if entry.is_some() {
            found.concluded |= matches!(text, "No tests to run." | "Tests are skipped.");
            found.broken |=
                text.starts_with("Failed to execute goal") && text.contains("test failures");
        }
    }
    for failure in first_told.0.iter().filter(|_| !listed) {
        found.failures.add(&failure.name, failure.message.lines());
    }
}

pub fn gradle(lines: &[Line], found: &mut Findings) {
    for (line, below) in each(lines) {
        let text = line.text;
        if let Some(task) = text.strip_prefix("> Task :") {
            let (path, status) = task.split_once(' ').unwrap_or((task, ""));
            let name = path.rsplit(':').next().unwrap_or(path);
            let is_test =
                name == "test" || (name.ends_with("Test") && !name.starts_with("compile"));
            if is_test {
                found.broken |= status == "FAILED";
                found.concluded |= matches!(status, "NO-SOURCE" | "SKIPPED");
                found.uncounted |= matches!(status, "" | "UP-TO-DATE" | "FROM-CACHE");
                found.piecemeal = true;
            }
        } else if let Some(name) = text
            .strip_suffix(" FAILED")
            .filter(|name| name.contains(" > "))
        {
            let message = under(line, below).take_while(|text| !text.starts_with("at "));
            found.failures.add(name, message);
        } else if after_number(text, " test")
            .is_some_and(|it| starts_with_any(it, &["s completed, ", " completed, "]))
        {
            found.count_out_of(leading_number(text).unwrap_or(0), |found| {
                found.count_numbers_first(text)
            });
        } else if text.starts_with("BUILD SUCCESSFUL") {
            found.concluded |= found.uncounted;
        }
    }
}
