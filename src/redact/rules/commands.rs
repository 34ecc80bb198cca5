//! Passwords on command lines, behind flags or in places that mean one only to a certain program.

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
    /// `-u user:X`, with this separator.
    AfterUser(char),
    /// `-b 'name=X'`, where most values are no secret.
    AfterName,
    /// `echo X | sudo -S`.
    Piped,
}

use Form::{AfterName, AfterUser, Either, Joined, Piped};

/// A flag, how the password follows it, and the commands that mean it so.
#[rustfmt::skip]
static FLAGS: &[(&str, Form, &[&str])] = &[
    ("-p", Joined, &["mysql", "mariadb", "7z", "rar", "unrar"]),
    ("-p", Either, &["sshpass", "login", "mongo", "security"]),
    ("-P", Either, &["sqlcmd", "zip", "unzip"]),
    ("-a", Either, &["redis-cli"]),
    ("-pw", Either, &["plink", "pscp", "putty"]),
    ("-A", Either, &["snmp"]),
    ("-w", Either, &["ldap"]),
    ("-k", Either, &["openssl enc", "openssl aes"]),
    ("-N", Either, &["ssh-keygen"]),
    ("--value", Either, &["secret set", "securestring"]),
    ("-S", Piped, &["sudo"]),
    ("-b", Either, &["gh secret set"]),
    ("--body", Either, &["gh secret set"]),
    ("-b", AfterName, &["curl"]),
    ("-u", AfterUser(':'), &["curl"]),
    ("-U", AfterUser(':'), &["curl"]),
    ("-su", AfterUser(':'), &["curl"]),
    ("--user", AfterUser(':'), &["curl"]),
    ("--proxy-user", AfterUser(':'), &["curl"]),
    ("-a", AfterUser(':'), &["http ", "https ", "xh "]),
    ("-u", AfterUser(','), &["lftp"]),
    ("-U", AfterUser('%'), &["smb", "rpcclient"]),
    ("--from-literal", AfterUser('='), &["create secret"]),
];

/// How far from its program a flag or an operand may stand.
const REACH: usize = 500;

/// Tells whether a command ends here. It goes on over continued lines.
fn ends_command(scan: &Scan, at: usize) -> bool {
    match scan.byte(at) {
        0 => true,
        b'\n' => scan.before(at) != b'\\',
        b'|' | b'&' => scan.before(at) == b' ',
        _ => false,
    }
}

fn rest_of_command<'t>(scan: &Scan<'t, '_>, from: usize) -> &'t str {
    let end = (from..from + REACH).find(|&at| ends_command(scan, at));
    &scan.text[from..end.unwrap_or(from + REACH)]
}

/// Looks at the flag that starts here. Flags wake this rule, so more programs cost no time.
pub fn flag(scan: &mut Scan, at: usize) -> Option<usize> {
    let typed = &scan.text[at..];
    let mut rows = FLAGS
        .iter()
        .filter(|row| typed.starts_with(row.0))
        .peekable();
    rows.peek()?;
    let floor = at.saturating_sub(REACH);
    let start = (floor..at).rfind(|&at| ends_command(scan, at));
    let start = start.unwrap_or(floor);
    let row = rows.find(|(flag, form, programs)| {
        programs.iter().any(|program| {
            let Some(offset) = scan.lower[start..at].rfind(program) else {
                return false;
            };
            let (name, end) = (start + offset, start + offset + program.len());
            let end = scan.forward(end - 1, 12, is_token_byte);
            // A later `-p` is another program's, such as the port after `sshpass -p X ssh`.
            let is_first = *form != Either || !scan.text[end..at].contains(&format!(" {flag}"));
            let starts_word =
                !scan.before(name).is_ascii_alphabetic() || scan.before(name - 1) == b'\\';
            starts_word && is_first && (scan.byte(end) == b' ' || scan.ahead(end, 4) == ".exe")
        })
    });
    match row {
        Some((flag, form, _)) => after_flag(scan, at + flag.len(), *form),
        None => beside_user(scan, start, at),
    }
}

/// Finds `-p X` for any program that was also given a user, if X looks like a password.
fn beside_user(scan: &mut Scan, command: usize, flag: usize) -> Option<usize> {
    let has_user = || {
        [" -u ", " --user"]
            .iter()
            .any(|user| scan.lower[command..flag].contains(user))
    };
    let value = (scan.ahead(flag, 3) == "-p " && has_user()).then(|| Value::at(scan, flag + 3))?;
    let is_address = scan.text[value.range.clone()].contains([':', '/']);
    (!is_address).then(|| value.report(scan, Holds::Password, Setting::Loose))?
}

fn after_flag(scan: &mut Scan, end: usize, form: Form) -> Option<usize> {
    let is_apart = b" =".contains(&scan.byte(end));
    let mut value = Value::at(scan, end + usize::from(is_apart));
    let text = &scan.text[value.range.clone()];
    let is_port =
        text.bytes().all(|b| b.is_ascii_digit() || b == b':') && text.len() != 6 && text.len() != 8;
    match form {
        Piped => value = piped(scan, end)?,
        _ if text.starts_with('-') || is_port => return None,
        Joined if is_apart => return None,
        Joined | Either => {}
        AfterName => {
            value.range.start += text.find('=')? + 1;
            return value.report(scan, Holds::Token, Setting::Literal);
        }
        AfterUser(separator) => match text.split_once(separator)? {
            // Some services take the key as the user's name.
            (user, "") if !is_closed_by_quote(scan, &value) => {
                value.range.end = value.range.start + user.len();
                return value.report(scan, Holds::Key, Setting::Literal);
            }
            (user, "") => value = Value::at(scan, value.range.start + user.len() + 1),
            (user, _) => value.range.start += user.len() + 1,
        },
    }
    value.report(scan, Holds::Password, Setting::Literal)
}

/// Tells whether a quoted part goes on from a bare one, as in `user:'X'`.
fn is_closed_by_quote(scan: &Scan, value: &Value) -> bool {
    !value.is_quoted && b"\"'".contains(&scan.byte(value.range.end))
}

/// Returns the arguments after a keyword that are not options, up to a redirection.
fn operands<'t>(
    scan: &Scan<'t, '_>,
    keyword_end: usize,
) -> impl Iterator<Item = &'t str> + use<'t> {
    let words = rest_of_command(scan, keyword_end).split(' ').skip(1);
    words
        .take_while(|word| !word.starts_with(['>', '<']))
        .filter(|word| !word.is_empty() && !word.starts_with(['-', '/', '\\']))
}

fn report_word(scan: &mut Scan, word: &str, holds: Holds, setting: Setting) -> Option<usize> {
    Value::at(scan, scan.range_of(word).start).report(scan, holds, setting)
}

/// Handles the programs and flags whose own name holds `pass`.
pub fn named(scan: &mut Scan, name: Range<usize>) -> Option<usize> {
    match &scan.lower[name.clone()] {
        "--password-stdin" => {
            piped(scan, name.start)?.report(scan, Holds::Password, Setting::Literal)
        }
        "chpasswd" => {
            let mut value = piped(scan, name.start)?;
            value.range.start += scan.text[value.range.clone()].find(':')? + 1;
            value.report(scan, Holds::Password, Setting::Literal)
        }
        "htpasswd" => {
            let flags = rest_of_command(scan, name.end).split_whitespace().next()?;
            let last = operands(scan, name.end).last()?;
            (flags.starts_with('-') && flags.contains('b'))
                .then(|| report_word(scan, last, Holds::Password, Setting::Literal))?
        }
        _ => None,
    }
}

/// Finds what `echo X |` feeds to the command here.
fn piped(scan: &Scan, at: usize) -> Option<Value> {
    let start = scan.line_start(at);
    let echo = start + scan.text[start..at].rfind("echo ")? + "echo ".len();
    let option = if scan.text[echo..].starts_with("-n ") {
        3
    } else {
        0
    };
    Some(Value::at(scan, echo + option))
}

/// Finds the password in Oracle's `user/X@service`.
pub fn oracle(scan: &mut Scan, keyword: Range<usize>) -> Option<usize> {
    oracle_account(scan, operands(scan, keyword.end).next()?)
}

pub fn oracle_account(scan: &mut Scan, account: &str) -> Option<usize> {
    let (_, rest) = account
        .split_once('/')
        .filter(|(user, _)| !user.contains('@'))?;
    let password = rest.rsplit_once('@').map_or(rest, |(password, _)| password);
    Value {
        range: scan.range_of(password.trim_matches(['"', '\'', '\\'])),
        is_quoted: false,
    }
    .report(scan, Holds::Password, Setting::Literal)
}

/// Finds the text of PowerShell's `ConvertTo-SecureString "X"`.
pub fn secure_string(scan: &mut Scan, keyword: Range<usize>) -> Option<usize> {
    let first = operands(scan, keyword.end).next()?;
    let is_literal = first.starts_with(['"', '\'']) || is_password_like(first);
    (is_literal && scan.lower[..keyword.start].ends_with("to-"))
        .then(|| report_word(scan, first, Holds::Password, Setting::Literal))?
}
