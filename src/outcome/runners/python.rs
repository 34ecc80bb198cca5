//! pytest and unittest.

use crate::outcome::findings::{
    Findings, Line, after_number, each, leading_number, starts_with_any, texts,
};

pub fn pytest(lines: &[Line], found: &mut Findings) {
    // Each failure's section, by its title, with the lines from its first `E` on.
    let mut sections: Vec<(&str, &[Line])> = Vec::new();
    let mut listed = Vec::new();
    let mut in_failures = false;
    for (at, &Line { text, .. }) in lines.iter().enumerate() {
        if let Some(title) = banner(text, '=') {
            in_failures = matches!(title, "FAILURES" | "ERRORS");
            pytest_summary(title, found);
        } else if let Some(title) = banner(text, '_').filter(|_| in_failures) {
            let stages = [
                "ERROR at setup of ",
                "ERROR at teardown of ",
                "ERROR collecting ",
            ];
            let name = stages.iter().find_map(|stage| title.strip_prefix(stage));
            sections.push((name.unwrap_or(title), &[]));
        } else if text.starts_with("E   ") {
            if let Some((_, message @ [])) = sections.last_mut() {
                *message = &lines[at..];
            }
        } else if let Some(failure) = pytest_failure(text) {
            listed.push(failure);
        } else if text.starts_with("!!!") {
            found.aborted |= text.contains(" KeyboardInterrupt ");
        } else {
            pytest_summary(text, found);
        }
    }
    let mut unlisted: std::collections::HashMap<_, _> = sections.iter().copied().collect();
    for (id, brief) in listed {
        let title = id.split_once("::").map_or(id, |(_, test)| test);
        let (test, parameters) = title.split_at(title.find('[').unwrap_or(title.len()));
        if let Some(section) = unlisted.remove((test.replace("::", ".") + parameters).as_str()) {
            found.failures.add(id, explanation(section));
            found.failures.locate(id, place(section));
        }
        found.failures.add(id, brief);
    }
    for (title, section) in sections
        .iter()
        .filter(|(title, _)| unlisted.contains_key(title))
    {
        found.failures.add(title, explanation(section));
        found.failures.locate(title, place(section));
    }
}

/// Reads the title of `=== title ===`.
fn banner(text: &str, rule: char) -> Option<&str> {
    let title = text
        .strip_prefix(rule)?
        .trim_matches(rule)
        .strip_circumfix(' ', ' ')?;
    (!title.starts_with("_ ")).then_some(title)
}

fn explanation<'a>(section: &'a [Line<'a>]) -> impl Iterator<Item = &'a str> {
    let marked = texts(section).take_while(|text| *text == "E" || text.starts_with("E "));
    let mut lines: Vec<_> = marked.map(|text| text[1..].trim_start()).collect();
    // A syntax error comes last, below its file, its line and a caret.
    if lines
        .first()
        .is_some_and(|text| text.starts_with("File \""))
    {
        lines.rotate_right(1);
    }
    lines.into_iter()
}

/// Reads the `cart.py:2: KeyError` that follows an explanation.
fn place<'a>(section: &'a [Line<'a>]) -> Option<&'a str> {
    let next =
        texts(section).find(|text| !(text.is_empty() || *text == "E" || text.starts_with("E ")))?;
    let (place, error) = next.split_once(": ")?;
    (place.contains(".py:") && !error.contains(' ')).then_some(place)
}

/// Reads `1 failed, 2 passed in 0.02s`.
fn pytest_summary(text: &str, found: &mut Findings) {
    let kinds = [
        "passed",
        "failed",
        "error",
        "skipped",
        "deselected",
        "xfailed",
        "xpassed",
        "warning",
    ];
    let counted = after_number(text, " ").is_some_and(|rest| starts_with_any(rest, &kinds));
    if (counted || text.starts_with("no tests ran"))
        && let Some((counts, time)) = text.rsplit_once(" in ")
        && after_number(time, ".")
            .and_then(|it| after_number(it, "s"))
            .is_some()
    {
        found.count_numbers_first(counts);
        found.concluded = true;
    }
}

/// Reads `FAILED a.py::test - message`, or the verbose `a.py::test FAILED [ 50%]`.
fn pytest_failure(text: &str) -> Option<(&str, Option<&str>)> {
    let Some(rest) = text
        .strip_prefix("FAILED ")
        .or_else(|| text.strip_prefix("ERROR "))
    else {
        let (id, _) = text.strip_suffix("%]")?.split_once(" FAILED ")?;
        return id.contains("::").then_some((id, None));
    };
    let first = rest.split(' ').next()?;
    if !first.contains(".py::") && !first.ends_with(".py") {
        return None;
    }
    // Parameters may hold the separator.
    let id_end = match first.contains('[') {
        true => rest.find("] - ").map(|at| at + 1),
        false => rest.find(" - "),
    };
    Some(id_end.map_or((rest, None), |end| (&rest[..end], Some(&rest[end + 3..]))))
}

pub fn unittest(lines: &[Line], found: &mut Findings) {
    for (Line { text, .. }, below) in each(lines) {
        if let Some(rest) = text.strip_prefix("Ran ")
            && after_number(rest, " test").is_some_and(|rest| rest.contains(" in "))
            && let Some(total) = leading_number(rest)
            && let Some(result) = texts(below).find(|text| !text.is_empty())
            && starts_with_any(result, &["OK", "FAILED", "NO TESTS RAN"])
        {
            let counts = result.replace("expected failures", "");
            found.count_out_of(total, |found| found.count_words_first(&counts));
        } else if starts_with_any(
            text,
            &["FAILED (failures=", "FAILED (errors=", "FAILED (unexpected"],
        ) {
            found.broken = true;
        } else if let Some(name) = text
            .strip_prefix("FAIL: ")
            .or_else(|| text.strip_prefix("ERROR: "))
            && name.starts_with("test")
            && name.contains(" (")
        {
            let is_rule = |line: &&Line| starts_with_any(line.text, &["=====", "-----"]);
            // A docstring may stand between the name and the rule.
            let opening = below.iter().take(2).position(|line| is_rule(&line));
            let body = opening.map_or(&[][..], |at| &below[at + 1..]);
            let body = &body[..body.iter().take_while(|line| !is_rule(line)).count()];
            let traceback = body
                .iter()
                .rposition(|line| line.text.starts_with("Traceback "));
            let frames = body[traceback.map_or(0, |at| at + 1)..].iter();
            let message = frames.skip_while(|line| line.indent > 0);
            found.failures.add(name, message.map(|line| line.text));
        }
    }
}
