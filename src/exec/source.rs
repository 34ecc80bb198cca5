//! How a snippet becomes a whole program. What is added keeps the snippet's line numbers, where the
//! language allows that.

use regex::Regex;

use super::Language;

/// The packages that Go code may use without importing them, each with one of its functions.
const GO_PACKAGES: &str = "bufio.NewReader bytes.Equal encoding/json.Valid errors.New fmt.Sprint \
    io.Copy math.Abs os.Exit os/exec.Command path/filepath.Base regexp.Match slices.Sort[[]int] \
    sort.Ints strconv.Itoa strings.Fields time.Now";
/// Space and comments, in Go and PHP.
const GAP: &str = r"(?:[\s;]|//.*\n|/\*(?s:.*?)\*/)*";

/// Returns the source, with `preamble` run first, and what goes before the file's extension.
pub fn of(language: Language, code: &str, preamble: &str) -> (String, &'static str) {
    let is_script = code.starts_with("#!/");
    let (shebang, code) = code.split_at(
        code.find('\n')
            .filter(|_| is_script)
            .map_or(0, |end| end + 1),
    );
    let mut kind = "";
    let source = match language {
        Language::JavaScript | Language::TypeScript if is_module(code) => {
            kind = "m";
            let require = "import { createRequire as cbRequire } from 'node:module'; \
                           globalThis.require ??= cbRequire(import.meta.url); ";
            format!("{require}{preamble}{code}")
        }
        Language::JavaScript | Language::TypeScript => {
            kind = "c";
            format!("{preamble}(async () => {{ {code}\n}})();")
        }
        Language::Go => go(code, preamble),
        Language::Rust => rust(code, preamble),
        Language::Php => php(code, preamble),
        Language::Python => python(code, preamble),
        // Otherwise these two have printed nothing yet when a timeout ends them.
        Language::Ruby => {
            let comments = r"(?:#.*\n|=begin(?s:.*?)\n=end.*\n)*";
            after(comments, &format!("$stdout.sync = true; {preamble}"), code)
        }
        Language::Perl => format!("$| = 1; {preamble}{code}\n"),
        Language::Shell | Language::R | Language::Elixir => format!("{preamble}{code}\n"),
    };
    (format!("{shebang}{source}"), kind)
}

/// Splits code after its start, as far as that matches a pattern.
fn split<'a>(head: &str, code: &'a str) -> (&'a str, &'a str) {
    let head = Regex::new(&format!(r"\A{head}")).expect("the pattern is valid");
    code.split_at(head.find(code).map_or(0, |found| found.end()))
}

/// Puts a preamble after what the language wants at the very start.
fn after(head: &str, preamble: &str, code: &str) -> String {
    let (head, body) = match preamble {
        "" => ("", code),
        _ => split(head, code),
    };
    format!("{head}{preamble}{body}\n")
}

fn is_module(code: &str) -> bool {
    let mut statements = code.split(['\n', ';']).map(str::trim_start);
    statements.any(|line| {
        ["import ", "import{", "export "]
            .iter()
            .any(|word| line.starts_with(word))
    })
}

/// Only a simple statement, a comment or nothing can share the preamble's line.
fn python(code: &str, preamble: &str) -> String {
    let (head, body) = split(r"(?ms).*^from __future__ import [^\n]*\n", code);
    let block = r"(?:@|(?:async|class|def|for|if|match|try|while|with)\b)";
    let needs_line = !preamble.is_empty() && !split(block, body).0.is_empty();
    let gap = if needs_line { "\n" } else { "" };
    format!("{head}{preamble}{gap}{body}\n")
}

fn rust(code: &str, preamble: &str) -> String {
    let main = code.find("fn main(");
    match main.and_then(|at| Some(at + code[at..].find('{')? + 1)) {
        Some(body) => format!("{}{preamble}{}", &code[..body], &code[body..]),
        None => format!("fn main() {{ {preamble}{code}\n}}"),
    }
}

fn php(code: &str, preamble: &str) -> String {
    let start = code.trim_start();
    let bare = match start.strip_prefix("<?=") {
        Some(shown) => &format!("echo {shown}"),
        None => start.strip_prefix("<?php").unwrap_or(code),
    };
    let head = format!(r"(?:{GAP}(?:declare\s*\([^)]*\)\s*;|namespace\s[^;{{]*[;{{]))*");
    format!("<?php {}", after(&head, preamble, bare))
}

fn go(code: &str, variables: &str) -> String {
    let (package, rest) = split(&format!(r"{GAP}package\s+\w+"), code);
    let (imports, body) = split(
        &format!(r#"(?:{GAP}import\s*(?:\([^)]*\)|[\w.]*\s*"[^"]*"))*"#),
        rest,
    );
    let (mut added, mut tail) = (String::new(), variables.to_owned());
    if !variables.is_empty() {
        added += "; import cbos \"os\"";
    }
    if !package.is_empty() {
        return format!("{package}{added}{rest}{tail}");
    }
    for member in GO_PACKAGES.split(' ') {
        let (path, function) = member.split_once('.').expect("each has a function");
        let name = path.rsplit('/').next().unwrap_or(path);
        if selects_from(body, name) && !imports.contains(&format!("{name}\"")) {
            added += &format!("; import \"{path}\"");
            // Go refuses an import that is not used, and the name may stand only in a string.
            tail += &format!("\nvar _ = {name}.{function}");
        }
    }
    let imports = format!("{added}; {imports}");
    let imports = imports.trim_end_matches([';', ' ']);
    let body = body.trim_start_matches([';', ' ']);
    if body.contains("func main(") {
        format!("package main{imports}; {body}{tail}")
    } else {
        format!("package main{imports}; func main() {{ {body}\n}}{tail}")
    }
}

/// Tells whether code has an exported name after `package` and a dot.
fn selects_from(code: &str, package: &str) -> bool {
    let words = code.split(|c: char| !c.is_alphanumeric() && c != '.' && c != '_');
    let mut selectors = words.filter_map(|word| word.split_once('.'));
    selectors.any(|(from, name)| from == package && name.starts_with(char::is_uppercase))
}

#[cfg(test)]
mod tests {
    use super::Language::*;
    use super::*;

    #[test]
    fn go_gets_what_it_lacks_of_a_package_imports_and_a_main() {
        for (code, expected) in [
            (
                "println(\"package main: no time. os.Exit\")",
                "package main; import \"os\"; func main() { \
                 println(\"package main: no time. os.Exit\")\n}\nvar _ = os.Exit",
            ),
            (
                "import (\n\"fmt\"\n)\nfmt.Print(1)",
                "package main; import (\n\"fmt\"\n); func main() { \nfmt.Print(1)\n}",
            ),
            (
                "func main() { io.Copy(nil, nil) }",
                "package main; import \"io\"; func main() { io.Copy(nil, nil) }\nvar _ = io.Copy",
            ),
        ] {
            assert_eq!(of(Go, code, "").0, expected);
        }
    }

    #[test]
    fn a_preamble_follows_what_must_come_first() {
        for (language, code, start) in [
            (
                Php,
                "<?php\ndeclare(strict_types=1);\nnamespace A;\nf();",
                "<?php \ndeclare(strict_types=1);\nnamespace A;@",
            ),
            (Php, "#!/bin/php\n<?= 1 ?>", "#!/bin/php\n<?php @echo  1 ?>"),
            (
                Python,
                "'doc'\nfrom __future__ import a\nf()",
                "'doc'\nfrom __future__ import a\n@",
            ),
            (Python, "format(1)", "@format(1)"),
            (Python, "for a in b: f()", "@\nfor a"),
            (
                Ruby,
                "# a\n=begin\n=end\nf",
                "# a\n=begin\n=end\n$stdout.sync = true; @",
            ),
            (TypeScript, "#!/bin/node\nf()", "#!/bin/node\n@(async"),
            (
                Go,
                "// package main\npackage main\n",
                "// package main\npackage main; import cbos",
            ),
        ] {
            let (source, _) = of(language, code, "@");
            assert!(source.starts_with(start), "{source}");
        }
    }
}
