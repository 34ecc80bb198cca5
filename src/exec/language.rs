//! The languages: what runs each, and how a snippet becomes a program.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;

use super::guard::GivenFile;
use crate::env::Env;
use crate::error::{Error, IoContext, Result};
use crate::process;

/// A given file's path and text reach the code through these, so that neither can become code.
pub const PATH_VARIABLE: &str = "CB_FILE_PATH";
pub const TEXT_VARIABLE: &str = "CB_FILE_TEXT";

/// What bare Go statements may use without importing it.
const GO_PACKAGES: &str = "bufio bytes encoding/json errors fmt io math os os/exec path/filepath regexp slices sort \
     strconv strings time";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    JavaScript,
    TypeScript,
    Python,
    Shell,
    Ruby,
    Go,
    Rust,
    Php,
    Perl,
    R,
    Elixir,
}

struct Recipe {
    name: &'static str,
    extension: &'static str,
    /// Programs with their first arguments. The first that is installed is used.
    runners: &'static [&'static str],
    /// Defines the variables for a given file, on as few lines as the language allows.
    preamble: &'static str,
}

impl Language {
    pub(super) fn name(self) -> &'static str {
        self.recipe().name
    }

    fn recipe(self) -> Recipe {
        const SCRIPT: &str = "globalThis.FILE_CONTENT_PATH = globalThis.file_path = \
            process.env.CB_FILE_PATH; globalThis.FILE_CONTENT = \
            require('node:fs').readFileSync(process.env.CB_FILE_TEXT, 'utf8'); ";
        let (name, extension, runners, preamble): (_, _, &[_], _) = match self {
            Self::JavaScript => ("javascript", "js", &["bun", "node"], SCRIPT),
            Self::TypeScript => ("typescript", "ts", &["bun", "tsx", "ts-node -T"], SCRIPT),
            Self::Python => (
                "python",
                "py",
                &["python3", "python"],
                "FILE_CONTENT_PATH = file_path = __import__('os').environ['CB_FILE_PATH']; \
                 FILE_CONTENT = open(__import__('os').environ['CB_FILE_TEXT']).read()\n",
            ),
            Self::Shell => (
                "shell",
                "sh",
                &["bash", "sh"],
                "FILE_CONTENT_PATH=$CB_FILE_PATH; file_path=$CB_FILE_PATH; \
                 FILE_CONTENT=$(cat \"$CB_FILE_TEXT\"); ",
            ),
            Self::Ruby => (
                "ruby",
                "rb",
                &["ruby"],
                "FILE_CONTENT_PATH = file_path = ENV['CB_FILE_PATH']; \
                 FILE_CONTENT = File.read(ENV['CB_FILE_TEXT'], encoding: 'utf-8'); ",
            ),
            Self::Go => (
                "go",
                "go",
                &["go run"],
                "\nvar FILE_CONTENT_PATH = cbos.Getenv(\"CB_FILE_PATH\"); \
                 var file_path = FILE_CONTENT_PATH; var FILE_CONTENT = func() string { \
                 text, _ := cbos.ReadFile(cbos.Getenv(\"CB_FILE_TEXT\")); return string(text) }()",
            ),
            Self::Rust => (
                "rust",
                "rs",
                &["rustc --edition 2021 -A warnings"],
                "let file_path = std::env::var(\"CB_FILE_PATH\").unwrap(); \
                 let file_content_path = file_path.clone(); let file_content = \
                 std::fs::read_to_string(std::env::var(\"CB_FILE_TEXT\").unwrap()).unwrap(); ",
            ),
            Self::Php => (
                "php",
                "php",
                &["php"],
                "$FILE_CONTENT_PATH = $file_path = getenv('CB_FILE_PATH'); \
                 $FILE_CONTENT = file_get_contents(getenv('CB_FILE_TEXT')); ",
            ),
            Self::Perl => (
                "perl",
                "pl",
                &["perl"],
                "our $FILE_CONTENT_PATH = our $file_path = $ENV{CB_FILE_PATH}; our $FILE_CONTENT \
                 = do { local $/; open my $file, '<', $ENV{CB_FILE_TEXT} or die $!; <$file> }; ",
            ),
            Self::R => (
                "r",
                "R",
                &["Rscript"],
                "FILE_CONTENT_PATH <- file_path <- Sys.getenv('CB_FILE_PATH'); FILE_CONTENT <- \
                 paste(readLines(Sys.getenv('CB_FILE_TEXT'), warn = FALSE, encoding = 'UTF-8'), \
                 collapse = '\\n'); ",
            ),
            Self::Elixir => (
                "elixir",
                "exs",
                &["elixir"],
                "file_content_path = file_path = System.get_env(\"CB_FILE_PATH\"); \
                 file_content = File.read!(System.get_env(\"CB_FILE_TEXT\")); \
                 _ = {file_content_path, file_path, file_content}; ",
            ),
        };
        Recipe {
            name,
            extension,
            runners,
            preamble,
        }
    }
}

pub(super) struct Program<'a> {
    pub language: Language,
    pub code: &'a str,
    pub file: Option<&'a GivenFile>,
}

/// The command that runs or compiles a program, and what compiling gives.
pub(super) struct Stages {
    pub first: Vec<OsString>,
    pub then: Option<PathBuf>,
}

impl Program<'_> {
    pub fn text_file(folder: &Path) -> PathBuf {
        folder.join("given.txt")
    }

    /// Writes the program's files in `folder`.
    pub fn prepare(&self, env: &Env, folder: &Path) -> Result<Stages> {
        let recipe = self.language.recipe();
        let mut first = runner(env, &recipe)?;
        let write = |path: &Path, text: &str| std::fs::write(path, text).or_cannot("write", path);
        if let Some(file) = self.file {
            write(&Self::text_file(folder), &file.text)?;
        }
        let (source, kind) = self.source(self.file.map_or("", |_| recipe.preamble));
        let script = folder.join(format!("script.{kind}{}", recipe.extension));
        write(&script, &source)?;
        first.push(script.into());
        let compiled = folder.join(format!("script{}", std::env::consts::EXE_SUFFIX));
        let then = (self.language == Language::Rust).then_some(compiled);
        Ok(Stages { first, then })
    }

    /// Returns the whole source, and what goes before its extension.
    fn source(&self, preamble: &str) -> (String, &'static str) {
        let code = self.code;
        let source = match self.language {
            Language::JavaScript | Language::TypeScript => return script(code, preamble),
            Language::Go => go(code, preamble),
            Language::Rust => {
                let main = code.find("fn main(");
                match main.and_then(|at| Some(at + code[at..].find('{')? + 1)) {
                    Some(body) => format!("{}{preamble}{}", &code[..body], &code[body..]),
                    None => format!("fn main() {{ {preamble}{code}\n}}"),
                }
            }
            Language::Php => {
                let bare = code.trim_start().strip_prefix("<?php").unwrap_or(code);
                format!("<?php {preamble}{bare}")
            }
            _ => format!("{preamble}{code}\n"),
        };
        (source, "")
    }
}

fn runner(env: &Env, recipe: &Recipe) -> Result<Vec<OsString>> {
    let runners = || recipe.runners.iter().map(|runner| runner.split(' '));
    let installed = runners().find_map(|mut words| {
        let program = process::find(env, words.next()?)?;
        Some(
            [program.into()]
                .into_iter()
                .chain(words.map(OsString::from)),
        )
    });
    installed.map(Iterator::collect).ok_or_else(|| {
        let names: Vec<_> = runners().filter_map(|mut words| words.next()).collect();
        Error::new(
            format!("no runner for {} is installed", recipe.name),
            format!(
                "put {} on the PATH, or use another language",
                names.join(" or ")
            ),
        )
    })
}

/// Lets JavaScript use `require`, `import` and top-level `await` in any mix.
fn script(code: &str, preamble: &str) -> (String, &'static str) {
    let is_declaration = |line: &str| {
        ["import ", "import{", "export "]
            .iter()
            .any(|w| line.starts_with(w))
    };
    if code
        .split(['\n', ';'])
        .map(str::trim_start)
        .any(is_declaration)
    {
        let require = "import { createRequire as cbRequire } from 'node:module'; \
                       globalThis.require ??= cbRequire(import.meta.url); ";
        (format!("{require}{preamble}{code}"), "m")
    } else {
        (format!("{preamble}(async () => {{ {code}\n}})();"), "c")
    }
}

fn go(code: &str, variables: &str) -> String {
    const PACKAGE: &str = "package main";
    let source = if code.contains(PACKAGE) {
        code.to_owned()
    } else if code.contains("func main(") {
        format!("{PACKAGE}; {code}")
    } else {
        // Go refuses an import that is not used, so a package's name must start a selector.
        let words = code.split(|c: char| !c.is_alphanumeric() && c != '.' && c != '_');
        let selected: Vec<_> = words.filter_map(|word| word.split_once('.')).collect();
        let is_used = |path: &&str| {
            let name = path.rsplit('/').next();
            (selected.iter()).any(|(a, b)| Some(*a) == name && b.starts_with(char::is_uppercase))
        };
        let used = GO_PACKAGES.split(' ').filter(is_used);
        let imports: String = used.map(|path| format!("import \"{path}\"; ")).collect();
        format!("{PACKAGE}; {imports}func main() {{ {code}\n}}")
    };
    match variables {
        "" => source,
        _ => source.replacen(PACKAGE, "package main; import cbos \"os\"", 1) + variables,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bare_go_gets_a_main_and_only_the_imports_that_it_uses() {
        assert_eq!(
            go("fmt.Println(json.Valid(nil), \"no time.\")", ""),
            "package main; import \"encoding/json\"; import \"fmt\"; \
             func main() { fmt.Println(json.Valid(nil), \"no time.\")\n}"
        );
    }
}
