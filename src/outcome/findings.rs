//! What the readers of each tool's output collect, and the helpers that they share.

use super::Failure;

const MAX_FAILURES: usize = 50;
const MESSAGE_LINES: usize = 3;
const LINE_BYTES: usize = 240;
/// How far below its heading a failure's message is looked for, in lines.
const REACH: usize = 200;

#[derive(Debug, Clone, Copy)]
pub struct Line<'a> {
    pub indent: usize,
    pub text: &'a str,
    /// The package of a workspace that printed it, if the output says.
    pub package: &'a str,
}

impl<'a> Line<'a> {
    pub fn of(line: &'a str) -> Self {
        let text = line.trim_ascii_start();
        Self {
            indent: line.len() - text.len(),
            text,
            package: "",
        }
    }

    /// Splits output into trimmed lines, as a terminal would show them.
    pub fn split(output: &'a str, numbered: bool) -> Vec<Self> {
        let redrawn = output.contains('\r');
        let ends = memchr::memchr_iter(b'\n', output.as_bytes());
        let last = (!output.is_empty() && !output.ends_with('\n')).then_some(output.len());
        let mut start = 0;
        let line = |end| {
            let mut line = output[start..end].trim_ascii_end();
            start = end + 1;
            if redrawn {
                line = line.rsplit('\r').next().unwrap_or(line);
            }
            if numbered {
                line = after_number(line, ":")
                    .or(after_number(line, "-"))
                    .unwrap_or(line);
            }
            Self::of(line)
        };
        ends.chain(last).map(line).collect()
    }
}

/// Yields each line with those below it.
pub fn each<'a>(lines: &'a [Line<'a>]) -> impl Iterator<Item = (Line<'a>, &'a [Line<'a>])> {
    let below = |at: usize| &lines[at + 1..lines.len().min(at + REACH)];
    lines
        .iter()
        .enumerate()
        .map(move |(at, line)| (*line, below(at)))
}

pub fn texts<'a>(lines: &'a [Line<'a>]) -> impl Iterator<Item = &'a str> + Clone {
    lines.iter().map(|line| line.text)
}

/// Yields the lines that are indented under `heading`.
pub fn under<'a>(heading: Line, below: &'a [Line<'a>]) -> impl Iterator<Item = &'a str> + Clone {
    let inside = move |line: &&Line| line.text.is_empty() || line.indent > heading.indent;
    below.iter().take_while(inside).map(|line| line.text)
}

/// Of a message that ends in a comparison's diff, keeps there only the lines that differ.
pub fn telling<'a>(message: impl IntoIterator<Item = &'a str>) -> impl Iterator<Item = &'a str> {
    let mut is_diff = false;
    message.into_iter().filter(move |text| {
        let is_legend = starts_with_any(text, &["+ actual - expected", "- Expected", "+ Received"]);
        is_diff |= is_legend;
        !is_diff || !is_legend && text.starts_with(['+', '-'])
    })
}

/// Strips a number and then `separator` from the start.
pub fn after_number<'a>(text: &'a str, separator: &str) -> Option<&'a str> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    text[digits..]
        .strip_prefix(separator)
        .filter(|_| digits > 0)
}

pub fn starts_with_any(text: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| text.starts_with(prefix))
}

/// The first failures, each named once.
#[derive(Debug, Default)]
pub struct Failures(pub Vec<Failure>);

impl Failures {
    /// Puts a package's name after those of the failures from `first` on.
    pub fn place_in(&mut self, package: &str, first: usize) {
        for failure in &mut self.0[first..] {
            failure.name += &format!(" ({package})");
        }
    }

    /// Says where a failure that has a message happened.
    pub fn locate(&mut self, name: &str, place: Option<&str>) {
        let name = clip(name);
        let is_meant = |it: &&mut Failure| it.name == name && !it.message.is_empty();
        if let Some((failure, place)) = self.0.iter_mut().find(is_meant).zip(place.map(clip))
            && !failure.message.contains(&place)
        {
            failure.message += &format!("\nat {place}");
        }
    }

    /// Adds a failure, or gives its message to one that was only named so far.
    pub fn add<'a>(&mut self, name: &str, message: impl IntoIterator<Item = &'a str>) {
        let name = clip(name);
        let known = self.0.iter().position(|failure| failure.name == name);
        let at = known.unwrap_or(self.0.len());
        if known.is_none() && at < MAX_FAILURES {
            self.0.push(Failure {
                name,
                message: String::new(),
            });
        }
        if let Some(failure) = self.0.get_mut(at).filter(|it| it.message.is_empty()) {
            let lines = message.into_iter().filter(|line| !line.is_empty());
            let lines: Vec<_> = lines.take(MESSAGE_LINES).map(clip).collect();
            failure.message = lines.join("\n");
        }
    }
}

/// Cuts only at whitespace, so that a secret is never left in part, which would hide it from the redactor.
fn clip(line: &str) -> String {
    if line.len() <= LINE_BYTES {
        return line.to_owned();
    }
    let head = &line[..line.floor_char_boundary(LINE_BYTES)];
    let end = head.rfind(char::is_whitespace).unwrap_or(0);
    format!("{} …", &head[..end]).trim_start().to_owned()
}

/// What test runners printed.
#[derive(Debug, Default)]
pub struct Findings {
    pub passed: u64,
    pub failed: u64,
    pub skipped: u64,
    pub failures: Failures,
    /// Whether a runner gave its result.
    pub concluded: bool,
    /// Whether results come a package at a time, so that the lines in view may not be all.
    pub piecemeal: bool,
    /// Whether tests passed without being counted.
    pub uncounted: bool,
    /// Whether a runner reported failure, even if it counted and named no test.
    pub broken: bool,
    /// Whether some tests did not compile, while others ran.
    pub has_unbuilt_part: bool,
    /// Whether the last result in view says nothing of those before it.
    pub independent: bool,
    /// Whether a runner said that it was stopped.
    pub aborted: bool,
    /// Whether tests started and gave no result.
    pub unfinished: bool,
}

impl Findings {
    pub fn any_failed(&self) -> bool {
        self.broken || self.failed > 0 || !self.failures.0.is_empty()
    }

    /// Adds counts written as `1 failed, 2 passed`.
    pub fn count_numbers_first(&mut self, text: &str) {
        for (number, word) in words(text).zip(words(text).skip(1)) {
            self.count(word, number);
        }
    }

    /// Adds counts written as `Failed: 1, Passed: 2`.
    pub fn count_words_first(&mut self, text: &str) {
        for (word, number) in words(text).zip(words(text).skip(1)) {
            self.count(word, number);
        }
    }

    /// Adds the counts of a runner that gives a total in place of the passes.
    pub fn count_out_of(&mut self, total: u64, count: impl FnOnce(&mut Self)) {
        let others = |findings: &Self| findings.failed + findings.skipped;
        let before = others(self);
        count(self);
        self.passed += total.saturating_sub(others(self) - before);
        self.concluded = true;
    }

    fn count(&mut self, word: &str, number: &str) {
        let Ok(number) = number.parse::<u32>() else {
            return;
        };
        let counter = match word.to_ascii_lowercase().as_str() {
            "passed" | "pass" | "passing" | "succeeded" | "xpassed" | "xfailed" => &mut self.passed,
            "failed" | "fail" | "failing" | "failure" | "failures" | "error" | "errors"
            | "cancelled" | "timed" => &mut self.failed,
            "skipped" | "ignored" | "pending" | "todo" => &mut self.skipped,
            _ => return,
        };
        *counter += u64::from(number);
        self.concluded = true;
    }
}

/// Reads the number that a text starts with.
pub fn leading_number(text: &str) -> Option<u64> {
    words(text).next()?.parse::<u32>().ok().map(u64::from)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
}
