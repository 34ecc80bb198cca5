//! The languages: what runs each, and how each is given a file.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;

use super::guard::GivenFile;
use super::source;
use crate::env::Env;
use crate::error::{Error, IoContext, Result};
use crate::process;

/// A given file's path and text reach the code through these, so that neither can become code.
pub const PATH_VARIABLE: &str = "CB_FILE_PATH";
pub const TEXT_VARIABLE: &str = "CB_FILE_TEXT";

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
            Self::TypeScript => ("typescript", "ts", &["bun", "tsx", "node"], SCRIPT),
            Self::Python => (
                "python",
                "py",
                &["python3", "python"],
                "FILE_CONTENT_PATH = file_path = __import__('os').environ['CB_FILE_PATH']; \
                 FILE_CONTENT = open(__import__('os').environ['CB_FILE_TEXT']).read(); ",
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
        let preamble = self.file.map_or("", |_| recipe.preamble);
        let (source, kind) = source::of(self.language, self.code, preamble);
        let script = folder.join(format!("script.{kind}{}", recipe.extension));
        write(&script, &source)?;
        first.push(script.into());
        let compiled = folder.join(format!("script{}", std::env::consts::EXE_SUFFIX));
        let then = (self.language == Language::Rust).then_some(compiled);
        Ok(Stages { first, then })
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
