//! Ranked caches depend on the cuts that these tests pin.

use super::*;

fn cut(text: &str, format: Format) -> Vec<(String, &str)> {
    let chunks = split(text, format).into_iter();
    chunks.map(|c| (c.title(), &text[c.range])).collect()
}

#[test]
fn markdown_is_cut_at_headings_and_rules() {
    let text = "---\ntags: x\n---\nintro\n# A <a name=\"a\"></a>\n## B ##\none\n\n***\ntwo\n\
                ##### deep\n## Empty\nC#\n===\n\nthree\n";
    let expected = [
        ("Untitled", "---\ntags: x\n---"),
        ("Untitled", "intro"),
        ("A > B", "one"),
        ("A > B", "two\n##### deep"),
        ("A > Empty", "## Empty"),
        ("C#", "three"),
    ];
    assert_eq!(
        cut(text, Format::Markdown),
        expected.map(|(title, text)| (title.to_owned(), text))
    );
}

#[test]
fn nothing_inside_a_fence_is_a_heading() {
    for code in [
        "~~~\n# no\n```\n# no\n~~~",
        "````md\n```sh\n# no\n```\n# no\n---\n````",
        "- ```sh\n  # no\n  ```",
        "```\r\n# no\r\n\r\n```",
    ] {
        let text = format!("# A\n{code}\n# B\n```x``` is inline\n# C\nend");
        let chunks = cut(&text, Format::Markdown);
        let titles: Vec<&str> = chunks.iter().map(|(title, _)| &**title).collect();
        assert_eq!((titles, chunks[0].1), (vec!["A", "B", "C"], code));
    }
}

#[test]
fn a_long_section_is_cut_at_blank_lines_but_not_in_its_code() {
    let (words, code) = ("word ".repeat(100), "let x = 1;\n\n".repeat(500));
    let text = format!("# A\n{words}\n\n{words}\n\n{words}\n\n```\n{code}```\n");
    let chunks = split(&text, Format::Markdown);
    let shapes: Vec<_> = (chunks.iter())
        .map(|c| (c.title(), c.range.len(), c.has_code))
        .collect();
    let expected = [
        ("A (1)".to_owned(), 1001, false),
        ("A (2)".to_owned(), 499, false),
        ("A (3)".to_owned(), 6007, true),
    ];
    assert_eq!(shapes, expected);
}

#[test]
fn a_megabyte_line_is_cut_between_characters_and_loses_nothing() {
    let text = format!("x{}", "é".repeat(500_000));
    for format in [Format::Markdown, Format::Plain, Format::Json, Format::Bulk] {
        let chunks = cut(&text, format);
        assert!(chunks.iter().all(|(_, c)| c.len() <= LONGEST_PARAGRAPH));
        assert_eq!(chunks.iter().map(|(_, c)| *c).collect::<String>(), text);
    }
}

#[test]
fn json_is_cut_by_key_path_and_loses_nothing() {
    let long = "x".repeat(1_300);
    let text = format!(r#"{{"z":1,"users":[{{"bio":"{long}"}},2],"a":3}}"#);
    let chunks = cut(&text, Format::Json);
    let titles: Vec<&str> = chunks.iter().map(|(title, _)| &**title).collect();
    assert_eq!(
        titles,
        ["Untitled", "users > [0] > bio", "users", "Untitled"]
    );
    assert_eq!(chunks.iter().map(|(_, c)| *c).collect::<String>(), text);
}
