//! Splits a shell command line into its simple commands.
//!
//! It reads POSIX syntax without running or expanding anything, and accepts any text:
//! an unclosed quote or bracket ends with the line.

use std::mem::take;
use std::ops::Range;

/// Deeper nesting is read flat, which bounds the stack and the work.
const MAX_DEPTH: usize = 12;
const SHELLS: &[&str] = &["sh", "bash", "zsh", "dash", "ksh", "ash", "fish"];
const KEYWORDS: &[&str] = &[
    "!", "{", "}", "if", "then", "elif", "else", "fi", "while", "until", "do", "done", "esac",
];

/// Programs that run another: name, the options that take a value, and the operands before the command.
const WRAPPERS: &[(&str, &str, usize)] = &[
    ("builtin", "", 0),
    ("caffeinate", "-t -w", 0),
    ("command", "", 0),
    ("doas", "-u -C", 0),
    ("env", "-u -C --unset --chdir", 0),
    ("exec", "-a", 0),
    ("gtimeout", "-k -s --kill-after --signal", 1),
    ("ionice", "-c -n", 0),
    ("nice", "-n --adjustment", 0),
    ("nohup", "", 0),
    ("setsid", "", 0),
    ("stdbuf", "-i -o -e", 0),
    ("sudo", "-u -g -h -p -C -D -R -T -U --user --group", 0),
    ("time", "-f -o --format --output", 0),
    ("timeout", "-k -s --kill-after --signal", 1),
    ("xargs", "-a -d -E -I -L -n -P -s", 0),
];

/// One program with its arguments.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Command {
    /// What stood before the program: `VAR=x`, and wrappers such as `sudo -u app`.
    pub prefix: Vec<String>,
    /// The program and its arguments, unquoted. Variables, globs and `$(…)` stay as typed.
    pub words: Vec<String>,
    pub redirects: Vec<Redirect>,
    /// Whether its output goes through `|` to what follows.
    pub piped: bool,
    /// Whether it stands inside `$(…)`, backticks or `<(…)`.
    pub substituted: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Redirect {
    /// `< path`
    Read(String),
    /// `> path`, `>> path` or `&> path`
    Write(String),
    /// `2> path`, or another descriptor's
    WriteOther(String),
    /// The body of a here-document, or a here-string.
    Text(String),
}

impl Command {
    /// Returns the files that it is fed with `<`.
    pub fn inputs(&self) -> impl Iterator<Item = &str> {
        self.redirects.iter().filter_map(|redirect| match redirect {
            Redirect::Read(path) => Some(path.as_str()),
            _ => None,
        })
    }

    /// Returns the program's name without its folder or `.exe`; empty if there is none.
    pub fn program(&self) -> &str {
        self.words.first().map_or("", |word| program_name(word))
    }

    pub fn arguments(&self) -> &[String] {
        self.words.get(1..).unwrap_or_default()
    }

    /// Moves assignments and wrappers from `words` to `prefix`.
    fn unwrap(&mut self) {
        let is_keyword = |word: &&String| KEYWORDS.contains(&word.as_str());
        let keywords = self.words.iter().take_while(is_keyword).count();
        self.words.drain(..keywords);
        let mut start = 0;
        while let Some(word) = self.words.get(start) {
            if is_assignment(word) {
                start += 1;
            } else if let Some(length) = wrapper_length(&self.words[start..]) {
                start += length;
            } else {
                break;
            }
        }
        self.prefix = self.words.drain(..start).collect();
    }

    /// Returns the script that `sh -c`, `sh <<EOF` or `eval` runs.
    fn script(&self) -> Option<String> {
        let arguments = self.arguments();
        if self.program() == "eval" {
            return Some(arguments.join(" "));
        }
        if !SHELLS.contains(&self.program()) {
            return None;
        }
        let is_c =
            |word: &String| word.starts_with('-') && !word.starts_with("--") && word.contains('c');
        if let Some(flag) = arguments.iter().position(is_c) {
            let mut rest = arguments[flag..].iter();
            return rest.find(|word| !word.starts_with('-')).cloned();
        }
        let reads_input = arguments.iter().all(|word| word.starts_with('-'));
        self.redirects.iter().find_map(|redirect| match redirect {
            Redirect::Text(text) if reads_input => Some(text.clone()),
            _ => None,
        })
    }
}

/// Returns the simple commands of a line in the order that they start, so `$(…)` comes before
/// the command that holds it. A shell that is given a script is replaced by the script's commands.
pub fn split(line: &str) -> Vec<Command> {
    split_at_depth(line, 0)
}

/// Groups commands into those that pipes join.
pub fn pipelines(commands: &[Command]) -> impl DoubleEndedIterator<Item = &[Command]> {
    commands.split_inclusive(|each| !each.piped)
}

fn split_at_depth(line: &str, depth: usize) -> Vec<Command> {
    let mut parser = Parser {
        line,
        at: 0,
        commands: Vec::new(),
        awaited: Vec::new(),
    };
    parser.list(None, 0);
    let mut commands = Vec::new();
    for mut command in parser.commands {
        command.unwrap();
        let script = command.script().filter(|_| depth < MAX_DEPTH);
        let mut inner = script.map_or_else(Vec::new, |text| split_at_depth(&text, depth + 1));
        if let Some(last) = inner.last_mut() {
            last.redirects.append(&mut command.redirects);
            last.piped = command.piped;
            inner[0].prefix.splice(..0, command.prefix);
            for each in &mut inner {
                each.substituted |= command.substituted;
            }
            commands.append(&mut inner);
        } else if command.words.len() + command.prefix.len() + command.redirects.len() > 0 {
            commands.push(command);
        }
    }
    commands
}

fn program_name(word: &str) -> &str {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
    name.trim_suffix(".exe")
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| {
        name.starts_with(|c: char| !c.is_ascii_digit())
            && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_')
    })
}

/// Counts the words of a wrapper, if a command follows them.
fn wrapper_length(words: &[String]) -> Option<usize> {
    let name = program_name(&words[0]);
    let (_, valued, operands) = WRAPPERS.iter().find(|wrapper| wrapper.0 == name)?;
    let mut length = 1;
    while let Some(option) = words.get(length).filter(|word| word.starts_with('-')) {
        if name == "command" && option.eq_ignore_ascii_case("-v") {
            return None;
        }
        length += 1 + usize::from(valued.split(' ').any(|known| known == option));
    }
    Some(length + operands).filter(|&length| length < words.len())
}

/// A here-document whose body starts on the next line.
struct Awaited {
    delimiter: String,
    /// The index of its command, once that is complete.
    command: usize,
}

struct Parser<'a> {
    line: &'a str,
    at: usize,
    commands: Vec<Command>,
    awaited: Vec<Awaited>,
}

impl Parser<'_> {
    fn peek(&self) -> Option<char> {
        self.line[self.at..].chars().next()
    }

    fn next(&mut self) -> Option<char> {
        self.peek().inspect(|c| self.at += c.len_utf8())
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.line[self.at..].starts_with(text);
        self.at += if found { text.len() } else { 0 };
        found
    }

    /// Moves past the next `end`, and returns what came before it.
    fn until(&mut self, end: char) -> Range<usize> {
        let start = self.at;
        let stop = self.line[start..].find(end);
        self.at = stop.map_or(self.line.len(), |stop| start + stop + 1);
        start..stop.map_or(self.at, |stop| start + stop)
    }

    /// Reads commands up to and including `closer`.
    fn list(&mut self, closer: Option<char>, depth: usize) {
        let mut command = Command::default();
        let mut delimiters = Vec::new();
        let mut groups = 0_usize;
        loop {
            while self.eat(" ") || self.eat("\t") || self.eat("\r") || self.eat("\\\n") {}
            let next = self.peek();
            let closes = next.is_none() || next == closer && (groups == 0 || next == Some('`'));
            if !closes && self.redirect(&mut command, &mut delimiters, closer, depth) {
                continue;
            }
            if !closes && !matches!(next, Some('\n' | ';' | '&' | '|' | '(' | ')' | '#')) {
                command.words.push(self.word(closer, depth));
                continue;
            }
            self.next();
            let piped = next == Some('|') && !self.eat("|");
            if command != Command::default() || !delimiters.is_empty() {
                let index = self.commands.len();
                self.awaited
                    .extend(delimiters.drain(..).map(|delimiter| Awaited {
                        delimiter,
                        command: index,
                    }));
                command.substituted = closer.is_some();
                self.commands.push(take(&mut command));
            }
            if let Some(last) = self.commands.last_mut().filter(|_| piped) {
                last.piped = true;
            }
            match next {
                _ if closes => return,
                Some('(') => groups += 1,
                Some(')') => groups = groups.saturating_sub(1),
                Some('#') => {
                    self.until('\n');
                    self.here_documents();
                }
                Some('\n') => self.here_documents(),
                _ => {}
            }
        }
    }

    fn redirect(
        &mut self,
        command: &mut Command,
        delimiters: &mut Vec<String>,
        closer: Option<char>,
        depth: usize,
    ) -> bool {
        const OPERATORS: [&str; 12] = [
            "<<<", "<<-", "<<", "<&", "<>", "<", "&>>", "&>", ">>", ">&", ">|", ">",
        ];
        let rest = &self.line[self.at..];
        let unnumbered = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let descriptor = &rest[..rest.len() - unnumbered.len()];
        let Some(operator) = OPERATORS.into_iter().find(|op| unnumbered.starts_with(op)) else {
            return false;
        };
        if rest.starts_with("<(") || rest.starts_with(">(") {
            return false;
        }
        self.at += descriptor.len() + operator.len();
        while self.eat(" ") || self.eat("\t") {}
        let target = self.word(closer, depth);
        let is_descriptor = target.bytes().all(|b| b.is_ascii_digit() || b == b'-');
        match operator {
            "<<" | "<<-" => delimiters.push(target),
            "<&" | ">&" if is_descriptor => {}
            "<<<" => command.redirects.push(Redirect::Text(target)),
            "<" | "<>" | "<&" => command.redirects.push(Redirect::Read(target)),
            _ if matches!(descriptor, "" | "1") => command.redirects.push(Redirect::Write(target)),
            _ => command.redirects.push(Redirect::WriteOther(target)),
        }
        true
    }

    fn here_documents(&mut self) {
        for Awaited { delimiter, command } in take(&mut self.awaited) {
            let start = self.at;
            let mut end = start;
            while self.at < self.line.len() && self.line[self.until('\n')].trim() != delimiter {
                end = self.at;
            }
            let body = Redirect::Text(self.line[start..end].to_owned());
            self.commands[command].redirects.push(body);
        }
    }

    fn word(&mut self, closer: Option<char>, depth: usize) -> String {
        let mut word = String::new();
        let mut quoted = false;
        while let Some(c) = self.peek() {
            let start = self.at;
            if c == '`' && closer == Some('`') {
                break;
            }
            if self.eat("$((") {
                self.until(')');
                self.eat(")");
                word.push_str(&self.line[start..self.at]);
            } else if self.eat("$(")
                || self.eat("`")
                || !quoted && (self.eat("<(") || self.eat(">("))
            {
                if depth >= MAX_DEPTH {
                    self.at = start + 1;
                    break;
                }
                self.list(Some(if c == '`' { '`' } else { ')' }), depth + 1);
                word.push_str(&self.line[start..self.at]);
            } else if self.eat("\"") {
                quoted = !quoted;
            } else if self.eat("\\") {
                match self.next() {
                    None | Some('\n') => {}
                    Some(c @ ('"' | '\\' | '$' | '`')) => word.push(c),
                    // A drive or a dot before the backslash marks a Windows path.
                    Some(c) if quoted || is_windows_path(&word) => word.extend(['\\', c]),
                    Some(c) => word.push(c),
                }
            } else if !quoted && self.eat("$'") {
                self.escaped_string(&mut word);
            } else if !quoted && self.eat("'") {
                word.push_str(&self.line[self.until('\'')]);
            } else if !quoted && " \t\r\n;&|()<>".contains(c) {
                break;
            } else {
                word.extend(self.next());
            }
        }
        word
    }

    /// Reads the rest of `$'…'`.
    fn escaped_string(&mut self, word: &mut String) {
        while let Some(c) = self.next().filter(|&c| c != '\'') {
            word.extend(match (c, (c == '\\').then(|| self.next()).flatten()) {
                (_, Some('n')) => Some('\n'),
                (_, Some('t')) => Some('\t'),
                ('\\', escaped) => escaped,
                _ => Some(c),
            });
        }
    }
}

fn is_windows_path(start: &str) -> bool {
    match start.as_bytes() {
        [drive, b':'] | [drive, b':', b'\\', ..] => drive.is_ascii_alphabetic(),
        [b'.'] | [b'.', b'.'] | [b'.', b'\\', ..] | [b'.', b'.', b'\\', ..] => true,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        let commands = split(line).into_iter();
        commands.map(|command| command.words.join("·")).collect()
    }

    #[test]
    fn lines_split_into_unquoted_commands() {
        let cases: &[(&str, &[&str])] = &[
            ("a 'b c' \"d\\\"e\" f\\ g ''", &["a·b c·d\"e·f g·"]),
            (
                "a && b || c; d & e\nf # g; h\ni",
                &["a", "b", "c", "d", "e", "f", "i"],
            ),
            ("echo 'a; b' \"c && d\" e#f", &["echo·a; b·c && d·e#f"]),
            ("(cd x && make) 2>&1 | tail", &["cd·x", "make", "tail"]),
            (
                "echo \"$(a \")\")\" `b` <(c)",
                &["a·)", "b", "c", "echo·$(a \")\")·`b`·<(c)"],
            ),
            ("A=1 sudo -u app env B=2 timeout -k 1 9 make", &["make"]),
            ("/bin/bash -lc 'cd x; sh -c \"y z\"'", &["cd·x", "y·z"]),
            ("bash <<EOF\nmake\nEOF", &["make"]),
            (
                "if a; then b; fi; command -v c; env",
                &["a", "b", "command·-v·c", "env"],
            ),
            ("a \\\n  $((1 << 2)) $'b\\n'", &["a·$((1 << 2))·b\n"]),
            ("type C:\\app\\.env 'open", &["type·C:\\app\\.env·open"]),
        ];
        for (line, expected) in cases {
            assert_eq!(words(line), *expected, "{line}");
        }
    }

    #[test]
    fn redirections_and_pipes_belong_to_their_command() {
        let commands = split("X=1 cat <<'E' <in 2>err | tee >>out\nrm -rf /\nE\nls");
        let expected = [
            Redirect::Read("in".into()),
            Redirect::WriteOther("err".into()),
            Redirect::Text("rm -rf /\n".into()),
        ];
        assert_eq!(commands[0].redirects, expected);
        assert_eq!(commands[0].prefix, ["X=1"]);
        assert_eq!(commands[1].redirects, [Redirect::Write("out".into())]);
        let piped: Vec<_> = commands.iter().map(|c| (c.program(), c.piped)).collect();
        assert_eq!(piped, [("cat", true), ("tee", false), ("ls", false)]);
    }

    #[test]
    fn any_text_is_accepted() {
        assert!(words(&format!("{}rm x", "$(".repeat(5000))).contains(&"rm·x".to_owned()));
        let pieces: Vec<_> = "$( ) ( ` ' \" \\ < > << & | # \n é 2 $' $(( sh -c eval"
            .split(' ')
            .collect();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let piece = |_| random.choice(&pieces).map_or("", |piece| piece);
            let line: String = (0..12).map(piece).collect();
            assert!(split(&line).len() <= line.len(), "{line}");
        }
    }
}
