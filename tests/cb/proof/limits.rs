//! `docs/limits.md` agrees with the code, and input past a limit is refused under a cap on memory.

use std::fs;
use std::path::Path;

use regex::Regex;
use serde_json::json;

use super::column;
use crate::support::claude::Claude;
use crate::support::{Finished, Sandbox, assert_has};

fn read(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

/// Evaluates the ways in which a limit is written: `20_000`, `8 << 20`, `256 * 1024`, `from_secs(5)`.
fn evaluate(expression: &str) -> u64 {
    let numbers = Regex::new(r"\b[0-9][0-9_]*").unwrap();
    let parse = |found: regex::Match<'_>| found.as_str().replace('_', "").parse::<u64>().unwrap();
    let numbers: Vec<_> = numbers.find_iter(expression).map(parse).collect();
    match numbers[..] {
        [number, shift] if expression.contains("<<") => number << shift,
        _ => numbers.iter().product(),
    }
}

#[test]
fn the_page_states_the_limits_that_the_code_has() {
    let row =
        Regex::new(r"^\|[^|]+\| ([0-9,]+) ?(\w*)[^|]*\|[^|]+\| `(.+\.rs)` `(\w+)` \|$").unwrap();
    let page = read("docs/limits.md");
    let is_limit = |line: &&str| line.starts_with("| ") && !line.starts_with("| Input");
    let rows: Vec<_> = page.lines().filter(is_limit).collect();
    assert!(rows.len() > 30);
    for line in rows {
        let (_, [number, unit, file, name]) = row.captures(line).expect(line).extract();
        let units = [("KiB", 10), ("MiB", 20), ("GiB", 30)];
        let shift = units
            .iter()
            .find(|(known, _)| *known == unit)
            .map_or(0, |unit| unit.1);
        let stated = number.replace(',', "").parse::<u64>().unwrap() << shift;
        let definition = Regex::new(&format!(
            r#"const {name}: \w+ = (.+);|limit\("{name}", ([^)]+)\)"#
        ));
        let source = read(&format!("src/{file}"));
        let (_, [expression]) = definition.unwrap().captures(&source).expect(line).extract();
        assert_eq!(evaluate(expression), stated, "{line}");
    }
}

/// Runs a shell command in which `cb` has 1 GiB of memory, 60 s of processor time and 512 MiB a file.
fn capped(sandbox: &Sandbox, line: &str) -> Finished {
    let script = format!("ulimit -d 1048576; ulimit -t 60; ulimit -f 1048576; {line}");
    let mut command = sandbox.command("sh");
    Finished::of(
        command
            .args(["-c", &script])
            .env("cb", env!("CARGO_BIN_EXE_cb")),
    )
}

#[test]
fn a_huge_file_is_refused_unread() {
    for (name, line, limit) in [
        (".context-bridge.toml", "$cb sessions", "1 MiB"),
        (".claude/context-mode.json", "$cb trust", "1 MiB"),
        (
            "../home/.context-bridge/ecosystem.json",
            "$cb repo list",
            "32 MiB",
        ),
        ("huge.md", "$cb index huge.md", "64 MiB"),
        (
            "docs/huge.md",
            "$cb cache build --sources docs --cache ../cache",
            "64 MiB",
        ),
    ] {
        let sandbox = Sandbox::new();
        let file = fs::File::create(sandbox.write(name, "")).unwrap();
        file.set_len(4 << 30).unwrap();
        assert_has(&capped(&sandbox, line).stderr, &[limit]);
    }
}

#[test]
fn endless_input_is_refused() {
    let sandbox = Sandbox::new();
    for (line, reason) in [
        ("$cb note add - < /dev/zero", "limit"),
        ("$cb import --file /dev/zero", "no JSON export"),
        ("yes | $cb import --file -", "no JSON export"),
        ("$cb sessions --config /dev/zero", "not a regular file"),
    ] {
        assert_has(&capped(&sandbox, line).error(), &[reason]);
    }
}

#[test]
fn deep_nesting_overflows_no_stack() {
    let sandbox = Sandbox::new();
    let deep = "[".repeat(50_000) + &"]".repeat(50_000);
    let mut session = Claude::new(&sandbox, "s1");
    let call = json!([{"type": "tool_use", "id": "c", "name": "Any", "input": "DEEP"}]);
    let line = session.line(json!({"type": "assistant", "message": {"content": call}}));
    session
        .raw(line.replace("\"DEEP\"", &deep))
        .result("c", &deep, false, json!(null))
        .shell(&"$(".repeat(5_000), 1, "")
        .user("Still read");
    sandbox.write("deep.md", format!("{} Still\n", ">".repeat(50_000)));
    sandbox.write("deep.json", format!("{{\"a\": {deep}}}"));
    for line in [
        "$cb continue --preview",
        "$cb index deep.json; $cb search still",
    ] {
        assert_has(&capped(&sandbox, line).ok(), &["Still read"]);
    }
    sandbox.write("deep.toml", format!("a = {deep}"));
    for line in [
        "$cb import --file deep.json",
        "$cb sessions --config deep.toml",
    ] {
        assert_has(&capped(&sandbox, line).error(), &["recurs"]);
    }
}

#[test]
fn an_ignore_file_counts_as_in_git_and_one_that_never_ends_is_not_followed() {
    let sandbox = Sandbox::new();
    let docs = [
        "a/kept",
        "a/out",
        "a/deep/out",
        "b/out",
        "c/kept",
        "mine",
        "z/kept",
    ];
    for name in docs {
        sandbox.write(format!("{name}.md"), format!("Totals in {name}"));
    }
    sandbox.write(".gitignore", "\u{feff}out.md\r\n");
    sandbox.write("b/.gitignore", "!out.md\nkept.md\n");
    sandbox.write(".git/info/exclude", "/mine.md\n");
    std::os::unix::fs::symlink("/dev/zero", sandbox.repo.join("c/.gitignore")).unwrap();
    let mut found = column(&capped(&sandbox, "$cb search totals --json").json(), "path");
    found.sort();
    assert_eq!(found, ["a/kept.md", "b/out.md", "c/kept.md", "z/kept.md"]);

    fs::remove_dir_all(sandbox.repo.join(".git")).unwrap();
    Claude::new(&sandbox, "s1").user("Hello");
    capped(&sandbox, "$cb checkpoint").ok();
}
