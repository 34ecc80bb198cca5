//! Passwords on command lines, behind flags that mean one only to a certain program.

use std::ops::Range;

use super::names::Holds;
use super::value::{Setting, Value};
use crate::redact::scan::Scan;
use crate::redact::shape::{is_password_like, is_token_byte};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// `-pX` only: after a space comes the database.
    Joined,
    /// `-p X` or `-pX`.
    Either,
    /// `-u user:X`.
    AfterUser,
    /// `-b 'name=X'`.
    AfterName,
}

/// A keyword in the program's name, its flags, and how the password follows them.
static FLAGS: &[(&str, &[&str], Form)] = &[
    (
        "curl",
        &["-u", "-U", "-su", "--user", "--proxy-user"],
        Form::AfterUser,
    ),
    ("curl", &["-b"], Form::AfterName),
    ("mysql", &["-p"], Form::Joined),
    ("mariadb", &["-p"], Form::Joined),
    ("sshpass", &["-p"], Form::Either),
    ("login", &["-p"], Form::Either),
    ("redis-cli", &["-a"], Form::Either),
    ("mongo", &["-p"], Form::Either),
    ("sqlcmd", &["-P"], Form::Either),
    ("ldap", &["-w"], Form::Either),
    ("zip ", &["-P"], Form::Either),
];

/// Returns the rest of a command, over continued lines.
fn rest_of_command<'t>(scan: &Scan<'t, '_>, from: usize) -> &'t str {
    let mut end = from;
    while end - from < 500 {
        match scan.byte(end) {
            0 => break,
            b'\n' if scan.before(end) != b'\\' => break,
            b'|' | b'&' if scan.before(end) == b' ' => break,
            _ => end += 1,
        }
    }
    &scan.text[from..end]
}

pub fn find(scan: &mut Scan, keyword: Range<usize>) -> Option<usize> {
    let program_end = scan.forward(keyword.end - 1, 12, is_token_byte);
    if scan.byte(program_end) != b' ' && scan.ahead(program_end, 4) != ".exe" {
        return None;
    }
    let program = &scan.lower[keyword];
    for (offset, _) in rest_of_command(scan, program_end).match_indices(" -") {
        let at = program_end + offset + 1;
        for (_, flags, form) in FLAGS.iter().filter(|row| row.0 == program) {
            if let Some(flag) = flags
                .iter()
                .find(|flag| scan.text[at..].starts_with(**flag))
                && after_flag(scan, at + flag.len(), *form).is_some()
            {
                // A later `-p` is another program's, such as the port after `sshpass -p X ssh`.
                return None;
            }
        }
    }
    None
}

fn after_flag(scan: &mut Scan, end: usize, form: Form) -> Option<usize> {
    let is_apart = b" =".contains(&scan.byte(end));
    let mut value = Value::at(scan, end + usize::from(is_apart));
    let text = &scan.text[value.range.clone()];
    let is_port =
        text.bytes().all(|b| b.is_ascii_digit() || b == b':') && text.len() != 6 && text.len() != 8;
    match form {
        _ if text.starts_with('-') || is_port => return Some(end),
        Form::Joined if is_apart => return None,
        Form::Joined | Form::Either => {}
        Form::AfterName => {
            value.range.start += text.find('=')? + 1;
            return value.report(scan, Holds::Token, Setting::Literal);
        }
        Form::AfterUser => match text.split_once(':')? {
            // Some services take the key as the user's name.
            (user, "") => {
                value.range.end = value.range.start + user.len();
                return value.report(scan, Holds::Key, Setting::Literal);
            }
            (user, _) => value.range.start += user.len() + 1,
        },
    }
    value
        .report(scan, Holds::Password, Setting::Literal)
        .or(Some(end))
}

/// Finds the password of `echo X | docker login --password-stdin`.
pub fn piped_password(scan: &mut Scan, flag: usize) -> Option<usize> {
    let start = scan.line_start(flag);
    let echo = start + scan.text[start..flag].rfind("echo ")? + "echo ".len();
    let at = echo
        + if scan.text[echo..].starts_with("-n ") {
            3
        } else {
            0
        };
    Value::at(scan, at).report(scan, Holds::Password, Setting::Literal)
}

/// Finds the last argument of `htpasswd -b file user X`.
pub fn htpasswd(scan: &mut Scan, keyword: Range<usize>) -> Option<usize> {
    let mut words = rest_of_command(scan, keyword.end).split_whitespace();
    words
        .next()
        .filter(|flags| flags.starts_with('-') && flags.contains('b'))?;
    let last = words.take_while(|word| !word.starts_with('>')).last()?;
    Value::at(scan, scan.range_of(last).start).report(scan, Holds::Password, Setting::Literal)
}

/// Finds the text of PowerShell's `ConvertTo-SecureString "X"`.
pub fn secure_string(scan: &mut Scan, keyword: Range<usize>) -> Option<usize> {
    let mut words = rest_of_command(scan, keyword.end).split(' ').skip(1);
    let first = words.find(|word| !word.starts_with('-'))?;
    let value = Value::at(scan, scan.range_of(first).start);
    let is_literal = value.is_quoted || is_password_like(first);
    (is_literal && scan.lower[..keyword.start].ends_with("to-"))
        .then(|| value.report(scan, Holds::Password, Setting::Literal))?
}
