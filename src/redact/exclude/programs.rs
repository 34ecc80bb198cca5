//! Knows which files common programs print or write, and where their output goes.

use crate::redact::shape::listed;
use crate::shell::{Command, Redirect};

/// Programs that print their files, or something made from them.
const PRINTERS: &str = "cat tac nl head tail less more bat batcat type get-content gc strings xxd od hexdump base64 \
    base32 cut sort uniq tr rev paste column fold fmt pr expand diff sdiff comm join zcat zless iconv dd tee openssl envsubst";
/// The same, where the first operand is a pattern or a script.
const FILTERS: &str = "sed awk gawk jq yq grep egrep fgrep rg ag ack select-string findstr";
pub const SEARCHES: &str = "grep egrep fgrep rg ag ack git select-string findstr";
const INTERPRETERS: &str = "python node ruby perl php deno bun pwsh powershell cmd";
/// Programs that run a command elsewhere, which is then among their arguments.
const CARRIERS: &str = "docker podman kubectl ssh find uv poetry";
/// Programs that print nothing of their own worth keeping.
const QUIET: &str =
    "cd pushd popd cp mv ln echo printf true export set source . test [ wc for find";

/// Returns the first `excluded` word that names a file, folder or pattern which a command prints.
pub fn printed_file(command: &Command, excluded: impl Fn(&&str) -> bool) -> Option<String> {
    let program = command.program();
    let has_flag = |flags: &str| {
        command
            .arguments()
            .iter()
            .any(|word| flags.split(' ').any(|flag| flag == word))
    };
    let input = command.inputs();
    let path = if program == "curl" {
        operands(command)
            .filter_map(|word| word.strip_prefix("file://"))
            .find(excluded)
    } else if listed(PRINTERS, program)
        || extracts_to_output(command)
        || program.is_empty()
        || listed("done read mapfile readarray xargs", program)
    {
        let files = operands(command)
            .filter(|_| program != "tee")
            .map(|word| word.trim_start_matches("if="));
        files.chain(input).find(excluded)
    } else if listed(FILTERS, program) {
        let is_silent = if listed(SEARCHES, program) {
            has_flag("-q -l -c -L -rl --files --count")
        } else {
            program == "sed" && has_flag("-i")
        };
        let searches_folder = program == "rg" || listed(SEARCHES, program) && is_recursive(command);
        let is_pattern = |word: &String| {
            (word.len() > 2 || listed(SEARCHES, program)) && word.starts_with("-e")
                || word.starts_with("--regexp=")
        };
        operands(command)
            .skip(usize::from(!command.arguments().iter().any(is_pattern)))
            .chain(searches_folder.then_some("."))
            .chain(
                command
                    .arguments()
                    .iter()
                    .filter_map(|word| word.strip_prefix("--include=")),
            )
            .chain(input)
            .filter(|_| !is_silent)
            .find(excluded)
    } else if program == "git" {
        let is_blame = has_flag("blame");
        let files = operands(command).filter_map(|word| {
            word.split_once(':')
                .map(|(_, path)| path)
                .or(is_blame.then_some(word))
        });
        files
            .filter(|_| has_flag("show cat-file blame"))
            .find(excluded)
    } else if listed(
        INTERPRETERS,
        program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'),
    ) {
        let inline =
            operands(command).filter(|_| has_flag("-c -e -p -r -ne -pe --eval -Command /c eval"));
        inline
            .chain(here_texts(command))
            .flat_map(opened_files)
            .chain(input)
            .find(excluded)
    } else if listed(CARRIERS, program) {
        let words: Vec<_> = command
            .arguments()
            .iter()
            .flat_map(|word| word.split(' '))
            .collect();
        let reader = words
            .iter()
            .position(|word| listed("cat head tail grep sed", word))?;
        let is_pruned = has_flag("-prune -not !");
        let start = if program == "find" && !is_pruned {
            0
        } else {
            reader
        };
        words[start..].iter().copied().find(excluded)
    } else {
        None
    };
    path.map(str::to_owned)
}

/// Returns the arguments that are neither options nor, as far as is known, their values.
pub fn operands(command: &Command) -> impl Iterator<Item = &str> {
    let with_values = match command.program() {
        // These use or write a key, and neither print nor decrypt with it.
        "openssl"
            if command
                .words
                .get(1)
                .is_some_and(|it| listed("ca dgst req s_client verify x509", it)) =>
        {
            "-CA -CAfile -CAkey -cert -inkey -key -keyout -out -sign -signkey"
        }
        search if listed(SEARCHES, search) => {
            "-A -B -C -e -m -g -t --glob --exclude --exclude-dir --include"
        }
        _ => "",
    };
    let pairs = command.words.iter().zip(command.arguments());
    pairs.filter_map(move |(previous, word)| {
        let is_value = with_values.split_whitespace().any(|flag| flag == previous);
        (!word.starts_with('-') && !is_value).then_some(word.as_str())
    })
}

pub fn is_reader(command: &Command) -> bool {
    listed(PRINTERS, command.program()) || listed(FILTERS, command.program())
}

/// Tells whether a command prints a copy of a file, or the environment that it was loaded into.
pub fn prints_copy(command: &Command, copy: Option<&str>) -> bool {
    match copy {
        Some(copy) => is_reader(command) && operands(command).any(|word| word == copy),
        None => {
            let last = command.words.last().or(command.prefix.last());
            command.program() == "printenv"
                || command.words.len() < 2
                    && last.is_some_and(|word| listed("env set export", word))
        }
    }
}

fn has_short_flag(command: &Command, flag: char) -> bool {
    let mut flags = command
        .arguments()
        .iter()
        .filter_map(|word| word.strip_prefix('-'));
    flags.any(|flags| !flags.starts_with('-') && flags.contains(flag))
}

fn is_recursive(search: &Command) -> bool {
    has_short_flag(search, 'r')
        || has_short_flag(search, 'R')
        || search.words.iter().any(|word| word == "--recursive")
}

fn extracts_to_output(command: &Command) -> bool {
    match command.program() {
        "tar" => has_short_flag(command, 'O'),
        "unzip" => has_short_flag(command, 'p'),
        _ => false,
    }
}

/// Tells whether a search goes through folders without saying where each hit is from.
pub fn hides_file_names(command: &Command) -> bool {
    let is_unnamed = |flag| {
        has_short_flag(command, flag) || command.words.iter().any(|word| word == "--no-filename")
    };
    match command.program() {
        "grep" | "egrep" | "fgrep" => is_unnamed('h') && is_recursive(command),
        "rg" => is_unnamed('I'),
        _ => false,
    }
}

pub fn is_quiet(command: &Command) -> bool {
    command.words.is_empty()
        || listed(QUIET, command.program())
        || command.piped && command.program() == "ls"
}

fn here_texts(command: &Command) -> impl Iterator<Item = &str> {
    command
        .redirects
        .iter()
        .filter_map(|redirect| match redirect {
            Redirect::Text(text) => Some(text.as_str()),
            _ => None,
        })
}

/// Returns the words of an inline script's lines that read a file.
fn opened_files(script: &str) -> impl Iterator<Item = &str> {
    let reads = |line: &&str| {
        ["open", "read", "Read", "_values", "ontent", "cat ", "type "]
            .iter()
            .any(|verb| line.contains(verb))
    };
    let lines = script.lines().filter(reads);
    lines
        .flat_map(|line| {
            let has_quotes = line.contains(['"', '\'']);
            line.split(move |c| {
                if has_quotes {
                    c == '"' || c == '\''
                } else {
                    c == ' '
                }
            })
            .skip(1)
            .step_by(1 + usize::from(has_quotes))
        })
        .filter(|word| word.contains(['.', '/']))
}

/// Tells whether a reader gets its files from an earlier command: `xargs cat`, `cat "$file"`.
pub fn takes_listed_files(command: &Command) -> bool {
    is_reader(command)
        && (command.prefix.iter().any(|word| word == "xargs")
            || operands(command).any(|word| word.starts_with('$')))
}

/// Returns the first command and those that its output is piped through.
pub fn pipeline(commands: &[Command]) -> impl Iterator<Item = &Command> {
    let piped = commands
        .iter()
        .take(16)
        .take_while(|command| command.piped)
        .count();
    commands.iter().take(piped + 1)
}

/// Tells whether what the first command prints is shown, and not counted, saved or exported.
pub fn reaches_output(commands: &[Command]) -> bool {
    let is_saved = |command: &Command| {
        command.redirects.iter().any(
            |redirect| matches!(redirect, Redirect::Write(path) if !path.starts_with("/dev/std")),
        )
    };
    let is_consumed = pipeline(commands)
        .any(|stage| is_saved(stage) || listed("wc sha256sum shasum md5sum", stage.program()));
    let holder = commands
        .iter()
        .take(16)
        .find(|command| !command.substituted);
    let is_shown = !commands[0].substituted
        || holder.is_some_and(|holder| {
            listed("echo printf", holder.program()) || listed(PRINTERS, holder.program())
        });
    !is_consumed && is_shown
}

pub fn written_files(command: &Command) -> impl Iterator<Item = &str> {
    let edits = command.program() == "tee"
        || command.program() == "sed" && command.words.iter().any(|word| word.starts_with("-i"));
    let redirected = command
        .redirects
        .iter()
        .filter_map(|redirect| match redirect {
            Redirect::Write(path) => Some(path.as_str()),
            _ => None,
        });
    let patched = here_texts(command)
        .chain(operands(command))
        .flat_map(str::lines)
        .filter_map(|line| Some(line.strip_prefix("*** ")?.split_once(" File: ")?.1));
    redirected
        .chain(operands(command).filter(move |_| edits).last())
        .chain(patched)
}

/// Returns the text that a command line itself supplies for writing.
pub fn typed_contents(command: &Command) -> impl Iterator<Item = &str> {
    let count = match command.program() {
        "echo" | "printf" | "apply_patch" => usize::MAX,
        "sed" if command.words.iter().any(|word| word.starts_with("-i")) => {
            operands(command).count().saturating_sub(1)
        }
        _ => 0,
    };
    operands(command).take(count).chain(here_texts(command))
}
