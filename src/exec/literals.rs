//! Finds the shell commands and file paths that code in another language spells out.

use std::sync::LazyLock;

use regex::Regex;

use super::Language;

const STRING: &str =
    r#"(?s:"""(.*?)"""|'''(.*?)'''|"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|`([^`]*)`)"#;
/// The functions that start a program, in all the languages.
const STARTERS: &str = "system2?|[pP]open[23]?|run|call|check_call|check_output|getoutput|\
    getstatusoutput|(?:exec|spawn)(?:File)?(?:Sync|[lv]p?e?)?|shell_exec|passthru|proc_open|\
    capture[23]e?|Command(?:Context|::new)?|cmd|shell|create_subprocess_(?:shell|exec)";
/// How much of a call is read, in bytes.
const LONGEST_CALL: usize = 4_096;

static STRINGS: LazyLock<Regex> = LazyLock::new(|| compiled(STRING));
static CALLS: LazyLock<Regex> =
    LazyLock::new(|| compiled(&format!(r#"(?-u:\b)(?:{STARTERS})(?:[ \t]*\(|[ \t]+["'])"#)));
/// What may stand between two strings of one call: punctuation, a keyword, or a builder's method.
static JOINT: LazyLock<Regex> = LazyLock::new(|| {
    compiled(
        r"^(?:[ \t\r\n,\[(&]|(?:args|cmd|command) ?=|ctx|c\(|[\])]*[ \t\r\n]*\.args?\()*[rfb]?$",
    )
});
static QUOTED_COMMANDS: LazyLock<Regex> =
    LazyLock::new(|| compiled(r"(?:%x|(?-u:\b)qx)[({\[/]([^)}\]\n]*)|`([^`]*)`"));

fn compiled(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

#[derive(Debug, Default)]
pub struct Found {
    pub commands: Vec<String>,
    /// Only absolute ones: this code does not run in the project.
    pub paths: Vec<String>,
}

pub fn scan(language: Language, code: &str) -> Found {
    let mut found = Found::default();
    for call in CALLS.find_iter(code) {
        // The match ends with a bracket, or with the first string's quote.
        let rest = &code[call.end() - 1..];
        found
            .commands
            .extend(command_in(&rest[..rest.floor_char_boundary(LONGEST_CALL)]));
    }
    for quoted in QUOTED_COMMANDS.captures_iter(code) {
        let is_tagged = code[..quoted.get_match().start()].ends_with('$');
        if is_tagged || matches!(language, Language::Ruby | Language::Perl | Language::Php) {
            found.commands.push(inner(&quoted));
        }
    }
    let strings = STRINGS.captures_iter(code).map(|string| inner(&string));
    let is_path =
        |text: &String| text.starts_with("~/") || std::path::Path::new(text).is_absolute();
    found.paths.extend(strings.filter(is_path));
    found
}

/// Reads a call's leading strings: one is a command line, and more are its further words.
fn command_in(call: &str) -> Option<String> {
    let mut end = 0;
    let mut words = STRINGS.captures_iter(call).map_while(|string| {
        let whole = string.get_match();
        let between = &call[std::mem::replace(&mut end, whole.end())..whole.start()];
        JOINT.is_match(between).then(|| inner(&string))
    });
    let first = words.next()?;
    Some(words.fold(first, |line, word| {
        format!("{line} {}", shlex::try_quote(&word).unwrap_or_default())
    }))
}

/// Returns the text between the quotes, with the escapes that matter to a shell undone.
fn inner(string: &regex::Captures<'_>) -> String {
    let text = string.iter().skip(1).flatten().next();
    let text = text.map_or("", |text| text.as_str());
    text.replace("\\n", "\n")
        .replace("\\\"", "\"")
        .replace("\\'", "'")
}

#[cfg(test)]
mod tests {
    use super::Language::*;
    use super::*;

    #[test]
    fn literal_calls_are_found_in_each_language() {
        for (language, code) in [
            (Python, "# don't\nos.system(f'git push')"),
            (Python, "subprocess.run(\n  [\"git\", 'push'], cwd='x')"),
            (JavaScript, "execSync(`git push`, {encoding: 'utf8'})"),
            (JavaScript, "spawnSync('git', ['push'])"),
            (TypeScript, "await $`git push`"),
            (Ruby, "system 'git push'"),
            (Ruby, "%x(git push)"),
            (Perl, "print `git push`;"),
            (Php, "shell_exec(\"git push\");"),
            (Go, "exec.Command(\"git\", \"push\").Run()"),
            (Rust, "Command::new(\"git\")\n.args([\"push\"]).status()"),
            (R, "system2('git', c('push'))"),
            (Elixir, "System.cmd(\"git\", [\"push\"])"),
        ] {
            assert_eq!(scan(language, code).commands, ["git push"], "{code}");
        }
    }

    #[test]
    fn a_string_that_is_only_printed_is_no_command() {
        let code = "run(name); console.log(`git push`, 'git push')";
        assert!(scan(JavaScript, code).commands.is_empty());
    }
}
