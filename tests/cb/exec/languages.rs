//! Each language whose runner this machine has.

use std::path::Path;

use super::*;

/// Each prints the given file's path, a colon and its text.
const PROGRAMS: [(&str, &str); 13] = [
    ("shell", r#"printf '%s:%s' "$file_path" "$FILE_CONTENT""#),
    ("python", "print(f'{file_path}:{FILE_CONTENT}')"),
    (
        "javascript",
        "const fs = await require('fs'); fs.writeSync(1, file_path + ':' + FILE_CONTENT)",
    ),
    (
        "javascript",
        "import fs from 'fs';\nawait require('os'); fs.writeSync(1, file_path + ':' + FILE_CONTENT)",
    ),
    (
        "typescript",
        "const text: string = await FILE_CONTENT; console.log(file_path + ':' + text)",
    ),
    ("ruby", "print file_path, ':', FILE_CONTENT"),
    ("perl", r#"use strict; print "$file_path:$FILE_CONTENT";"#),
    ("php", "echo $file_path, ':', $FILE_CONTENT;"),
    ("go", r#"fmt.Print(file_path + ":" + FILE_CONTENT)"#),
    ("rust", r#"print!("{file_path}:{file_content}");"#),
    (
        "rust",
        r#"fn main() { print!("{file_content_path}:{file_content}"); }"#,
    ),
    ("r", "cat(file_path, ':', FILE_CONTENT, sep = '')"),
    ("elixir", r#"IO.write(file_path <> ":" <> file_content)"#),
];

#[test]
fn code_gets_a_files_text_whatever_its_name_and_encoding() {
    let sandbox = Sandbox::new();
    let name = "it's a \"$(file)\" é.txt";
    let utf16: Vec<u8> = "\u{feff}café"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let path = sandbox.write(name, utf16);
    // The compiler itself lies beside cargo, and needs no home as rustup's proxy does.
    let rustc = Path::new(env!("CARGO")).with_file_name("rustc");
    sandbox.script("rustc", &format!("exec '{}' \"$@\"", rustc.display()));
    // The system's own Node may be older than the one that the developer uses.
    if let Ok(node) = which::which("node") {
        sandbox.script("node", &format!("exec '{}' \"$@\"", node.display()));
    }
    let mcp = serve(&sandbox);

    let mut ran = Vec::new();
    for (language, code) in PROGRAMS {
        let answer = mcp.call(
            "execute_file",
            json!({"language": language, "code": code, "path": name}),
        );
        if !answer
            .text()
            .starts_with(&format!("no runner for {language} is installed"))
        {
            assert_eq!(
                answer.text().trim(),
                format!("{}:café", path.display()),
                "{language}"
            );
            ran.push(language);
        }
    }
    assert!(ran.contains(&"shell") && ran.contains(&"rust"), "{ran:?}");

    let broken = mcp.error(
        "execute",
        json!({"language": "rust", "code": "let x: u8 = \"\";"}),
    );
    assert_has(&broken, &["Exit code: 1", "mismatched types"]);
    assert_has(
        &mcp.error("execute_file", shell("true")),
        &["needs a `path`"],
    );
}

#[test]
fn the_first_installed_runner_runs_in_a_folder_that_is_then_removed() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.cb(&["mcp", "--tools", "exec"]);
    server.env("PATH", &sandbox.bin);
    let mcp = Mcp::connect(server, "test");
    let code = json!({"language": "javascript", "code": "1"});
    assert_has(
        &mcp.error("execute", code.clone()),
        &["no runner", "bun or node"],
    );

    sandbox.script("node", "echo node");
    sandbox.script("bun", "pwd");

    let folder = mcp.ok("execute", code);
    assert!(
        folder.contains("cb-exec-") && !Path::new(folder.trim()).exists(),
        "{folder}"
    );
}

#[test]
fn a_program_reads_text_as_utf8_unless_the_user_has_a_locale() {
    let sandbox = Sandbox::new();
    let count = || shell("text=é; echo ${#text}");
    assert_eq!(serve(&sandbox).ok("execute", count()), "1\n");

    let mut server = sandbox.cb(&["mcp", "--tools", "exec"]);
    server.env("LANG", "C");
    assert_eq!(Mcp::connect(server, "test").ok("execute", count()), "2\n");
}

#[test]
fn what_a_buffering_language_printed_outlives_its_being_killed() {
    let sandbox = Sandbox::new();
    let mcp = serve(&sandbox);
    for (language, code) in [
        ("perl", "print 'early'; kill 9, $$"),
        ("ruby", "print 'early'; Process.kill(9, $$)"),
    ] {
        let said = mcp.error("execute", json!({"language": language, "code": code}));
        assert!(
            said.starts_with("no runner") || said.contains("stdout:\nearly"),
            "{said}"
        );
    }
}
