//! RSpec.

use crate::outcome::findings::{
    Findings, Line, after_number, each, leading_number, starts_with_any, texts, under,
};

pub fn read(lines: &[Line], found: &mut Findings) {
    // Pending examples are numbered like failures, under their own heading.
    let mut in_failures = false;
    for (line, below) in each(lines) {
        let text = line.text;
        if line.indent == 0 && text == "Failures:" {
            in_failures = true;
        } else if let Some(name) = after_number(text, ") ").filter(|_| in_failures) {
            let body = under(line, below).take_while(|text| !text.starts_with("# "));
            let message = body.filter(|text| !text.starts_with("(compared using"));
            found.failures.add(name, message);
        } else if after_number(text, " example")
            .is_some_and(|it| starts_with_any(it, &[", ", "s, "]) && it.contains(" failure"))
        {
            found.count_out_of(leading_number(text).unwrap_or(0), |found| {
                found.count_numbers_first(text)
            });
            in_failures = false;
        } else if let Some((_, name)) = text
            .strip_prefix("rspec ")
            .and_then(|it| it.split_once(" # "))
        {
            found.failures.add(name, []);
        } else if let Some(file) = text.strip_prefix("An error occurred while loading ") {
            let message = texts(below).take_while(|text| !text.starts_with("# "));
            found.failures.add(file.trim_end_matches('.'), message);
        }
    }
}
