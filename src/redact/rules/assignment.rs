//! The context tier's main rule: a telling name, some syntax, and a value.

use std::ops::Range;

use super::cue::is_ordinary;
use super::looks::{Looks, looks};
use super::names::{Holds, classify};
use super::value::{Setting, Value, entity_quote, is_noise};
use super::{commands, pairs, prose, tables, vendor};
use crate::redact::MASK_OPEN;
use crate::redact::scan::Scan;
use crate::redact::shape::{
    self, has_lower, is_password_like, is_token_byte, is_word_byte, listed,
};

const LONGEST_NAME: usize = 64;

pub fn find(scan: &mut Scan, keyword: Range<usize>) -> Option<usize> {
    let start = scan.backward(keyword.start, LONGEST_NAME, is_token_byte);
    let end = scan.forward(keyword.start, LONGEST_NAME, is_token_byte);
    // A member, part of a resource's name or of a longer word, or one of cb's own masks.
    let is_member = scan.byte(end) == b'.' && scan.byte(end + 1).is_ascii_alphabetic();
    let member_end = scan.forward(end + usize::from(is_member), 24, is_token_byte);
    // A setting's name may go on, as in `api-token.staging = X`.
    let is_setting = is_member
        && b" =".contains(&scan.byte(member_end))
        && !shape::is_location(&scan.text[start..member_end]);
    let end = if is_setting { member_end } else { end };
    let is_in_arn =
        scan.before(start) == b':' && scan.byte(end) == b':' && scan.byte(end + 1) > b' ';
    if is_member && !is_setting
        || is_in_arn
        || is_token_byte(scan.byte(end))
        || scan.text[..start].ends_with(MASK_OPEN)
    {
        return Some(end);
    }
    let name = (start + vendor::glued_escape(scan, start)).min(keyword.start)..end;
    if let Some(end) = commands::named(scan, name.clone()) {
        return Some(end.max(name.end));
    }
    // `api.key` says more than `key`.
    let reach = if scan.before(name.start) == b'.' {
        16
    } else {
        0
    };
    let qualified = scan.backward(name.start, reach, |b| b == b'.' || b.is_ascii_alphabetic());
    let Some(holds) =
        classify(&scan.text[qualified..end]).filter(|_| !is_public(scan, qualified..end))
    else {
        return Some(end);
    };
    let holds = match holds {
        // In a sentence the word before tells: "API key", "public key".
        Holds::AnyKey if name.len() == 3 && scan.before(name.start) == b' ' => {
            let phrase = scan.backward(name.start - 1, 16, |b| b.is_ascii_alphabetic());
            Some(classify(&scan.text[phrase..end])?)
                .filter(|&holds| holds != Holds::Key)
                .unwrap_or(holds)
        }
        // OpenSSL's `-passin pass:X`, and the `AUTH X` or `PASS X` of a protocol.
        Holds::Token if scan.ahead(name.start, 5) == "pass:" && scan.byte(end + 1) > b' ' => {
            Holds::Password
        }
        _ if ["AUTH ", "PASS "]
            .iter()
            .any(|verb| scan.text[name.start..].starts_with(verb))
            && looks(&scan.text[Value::at(scan, end + 1).range]).is_some() =>
        {
            return Value::at(scan, end + 1)
                .report(scan, Holds::Password, Setting::Loose)
                .or(Some(end));
        }
        Holds::Token if scan.lower[..name.start].ends_with("design ") => return Some(end),
        _ => holds,
    };
    by_syntax(scan, name.clone(), holds)
        .or_else(|| prose::find(scan, name, holds))
        .or(Some(end))
}

/// Tells the names that well-known tools put before something that is no secret.
fn is_public(scan: &Scan, name: Range<usize>) -> bool {
    let is_checksum = || {
        scan.ahead(name.end, 2) == ": "
            && scan.forward(name.end + 2, 41, |b| b.is_ascii_hexdigit()) == name.end + 42
            && scan.text[name.start.saturating_sub(8_192)..name.start].contains("SPEC CHECKSUMS:")
    };
    // Git's id of a key, and a pod's checksum in `Podfile.lock`.
    &scan.lower[name.clone()] == "user.signingkey" || is_checksum()
}

fn by_syntax(scan: &mut Scan, name: Range<usize>, holds: Holds) -> Option<usize> {
    let closed = scan.forward(name.end, 8, |b| b"\\\"']".contains(&b));
    let closed = closed + entity_quote(scan, closed).map_or(0, str::len);
    let is_quoted = closed > name.end;
    let mut at = scan.after_blanks(closed);
    if scan.before(name.start) == b'<' {
        // An element's attributes.
        at = scan.forward(at, 80, |b| b != b'>' && b != b'\n');
    }
    let opened = if scan.ahead(at, 3) == ": {" {
        at + 1
    } else {
        closed
    };
    if let Some(value) =
        pairs::value_field(scan, opened).or_else(|| pairs::form_field(scan, &name, closed))
    {
        let is_expression = scan.text[..value].ends_with(" = ");
        return take(
            scan,
            value,
            holds,
            if is_expression {
                Setting::Loose
            } else {
                Setting::Literal
            },
        );
    }
    if let Some(value) = pairs::value_element(scan, closed) {
        return value.report(scan, holds, Setting::Quoted);
    }
    if b",)`".contains(&scan.byte(at)) {
        tables::inserted(scan, &name, holds);
    }
    let operators = [
        "===", "==", "!=", "=>", ":=", "?=", "::", "=", ":-", ":", ">", ",", "(", "{", "||", "??",
        "<-",
    ];
    let operator = operators
        .into_iter()
        .find(|operator| scan.text[at..].starts_with(operator));
    let after = at + operator.map_or(0, str::len);
    let start = scan.after_blanks(after);
    match operator {
        // The branches of `a ? "password" : "text"`.
        Some(":")
            if is_quoted
                && at > closed
                && scan.text[..name.start.saturating_sub(1)].ends_with("? ") =>
        {
            None
        }
        Some("=" | ":" | ":-" | "=>" | ":=" | "?=") => {
            let is_tight = at == closed && start == after;
            assigned(scan, name, holds, start, is_tight && operator != Some(":"))
        }
        Some(">") if scan.before(name.start) != b'/' => {
            let start = start
                + if scan.ahead(start, 9) == "<![cdata[" {
                    9
                } else {
                    0
                };
            let end = scan.forward(start, 400, |b| !b"<]\n".contains(&b));
            let is_element = scan.ahead(end, 2) == "</" || scan.ahead(end, 3) == "]]>";
            let is_tag = b"<:.".contains(&scan.before(name.start)) || is_quoted;
            (is_element && is_tag).then(|| {
                Value {
                    range: start..end,
                    is_quoted: true,
                }
                .report(scan, holds, Setting::Quoted)
            })?
        }
        Some("==" | "===" | "!=" | "||" | "??" | "<-") => argument(scan, start, holds),
        Some(",") if is_quoted => argument(scan, start, holds),
        Some("(" | "{") => argument(scan, start, holds),
        None if at > closed && !is_quoted => spaced(scan, name, holds, at),
        _ => None,
    }
}

/// Handles what follows `=` or `:`.
fn assigned(
    scan: &mut Scan,
    name: Range<usize>,
    holds: Holds,
    start: usize,
    is_tight: bool,
) -> Option<usize> {
    let previous = scan.before(name.start);
    let name_text = &scan.text[name.clone()];
    let mut value = Value::at(scan, start);
    // Where a line holds one setting, `;name=` is part of the value and starts no other field.
    if holds == Holds::Password
        && !value.is_quoted
        && b";&,".contains(&scan.byte(value.range.end))
        && (!is_tight || name_text.contains('_') && !has_lower(name_text))
    {
        let end = scan.forward(value.range.end, 100, |b| b > b' ' && !b"\"'\\".contains(&b));
        if scan.text[value.range.end..end].contains('=') && stands_alone(scan, &name, end) {
            value.range.end = end;
            return value.report(scan, holds, Setting::Literal);
        }
    }
    let text = &scan.text[value.range.clone()];
    if text.is_empty() && scan.byte(start) == b'\n'
        || matches!(text, "|" | "|-" | ">" | ">-" | "(" | "\\")
    {
        // The value stands alone on the next line.
        let line = scan.across_lines(value.range.end, 100, |b| b.is_ascii_whitespace());
        let next = Value::at(scan, line);
        let is_alone =
            next.is_quoted || scan.line_end(line) == next.range.end && scan.before(line) == b' ';
        let text = &scan.text[next.range.clone()];
        let is_key = text.ends_with(':') || scan.byte(next.range.end + 1) == b':';
        return (is_alone
            && !is_key
            && (is_password_like(text) || shape::is_worded_password(text)))
        .then(|| next.report(scan, holds, Setting::Loose))?;
    }

    // In a query, `key` is an API's.
    let is_query = b"?&".contains(&previous) && name_text == "key";
    let holds = if is_query { Holds::Key } else { holds };
    let is_field = b"?&;".contains(&previous)
        || name_text.starts_with('-')
        || scan.byte(value.range.end) == b'&';
    let is_argument = b",)(".contains(&scan.byte(value.range.end))
        || text.contains(['(', '[']) && shape::is_code(text);
    let setting = if is_tight && (is_field || !has_lower(name_text) && !is_argument) {
        Setting::Literal
    } else if stands_alone(scan, &name, value.range.end) {
        let is_variable =
            !has_lower(name_text) && scan.byte(name.end) == b':' && !shape::is_code(text);
        if is_variable {
            Setting::Literal
        } else {
            Setting::Line
        }
    } else {
        Setting::Loose
    };
    // A plan shows the old value and the new.
    if value.is_quoted && scan.ahead(value.range.end, 6) == "\" -> \"" {
        take(scan, value.range.end + 5, holds, setting);
    }
    take(scan, start, holds, setting).or_else(|| {
        // After a type, inside a wrapper or as a default: `: str = "x"`, `Some("x")`, `or "x"`.
        let from = if value.is_quoted { return None } else { start };
        let quote = scan.forward(from, 40, |b| !b"\"'\n,;{".contains(&b));
        let lead = scan.text[from..quote].trim_end();
        let is_typed = lead.ends_with(" =") && !lead.contains(['(', ')']);
        let is_wrapped = lead.ends_with('(') && !lead.contains(['.', ' '])
            || lead.ends_with("default=")
            || lead.ends_with("||")
            || lead.ends_with("??")
            || lead.ends_with(" or");
        match (is_typed, is_wrapped) {
            (true, _) if b"\"'".contains(&scan.byte(quote)) => {
                take(scan, quote, holds, Setting::Loose)
            }
            (_, true) => argument(scan, quote, holds),
            _ => None,
        }
    })
}

fn stands_alone(scan: &Scan, name: &Range<usize>, value_end: usize) -> bool {
    let rest = scan.ahead(scan.after_blanks(value_end), 2);
    let ends_line = rest.is_empty() || rest.starts_with(['\n', '#']) || rest == "\\n";
    ends_line && {
        let lead = &scan.lower[scan.line_start(name.start)..name.start];
        let word = lead.rsplit([' ', '\t', ':']).next().unwrap_or(lead);
        let margin = &lead[..lead.len() - word.len()];
        lead.ends_with("\\n")
            || !word.starts_with("self.")
                && !word.starts_with("this.")
                && (!has_lower(margin) || margin.trim_end().ends_with(':'))
    }
}

fn take(scan: &mut Scan, at: usize, holds: Holds, setting: Setting) -> Option<usize> {
    const SCHEMES: &str = "bearer basic token bot apikey api-key key oauth negotiate ntlm ssws";
    let value = Value::at(scan, at);
    let start = value.range.start;
    let word = scan.forward(start, 10, is_token_byte);
    if holds == Holds::Cookie
        && scan.text[value.range.clone()]
            .trim_end_matches('=')
            .contains('=')
    {
        return cookies(scan, start);
    }
    if holds != Holds::Password
        && scan.byte(word) == b' '
        && listed(SCHEMES, &scan.text[start..word])
    {
        let credential = Value::at(scan, word + 1);
        let text = &scan.text[credential.range.clone()];
        if shape::is_opaque(text, 8) && !shape::is_placeholder(text) {
            return Some(scan.report(credential.whole(scan), holds.kind()));
        }
        return credential.report(scan, Holds::Token, Setting::Literal);
    }
    value.report(scan, holds, setting)
}

/// Takes a quoted value that is more than words, where the syntax is weak evidence.
fn argument(scan: &mut Scan, at: usize, holds: Holds) -> Option<usize> {
    let value = Value::at(scan, at);
    let text = &scan.text[value.range.clone()];
    let is_name = text.contains('_') && shape::roughness(text) < 36;
    let is_likely = match holds {
        Holds::Password | Holds::Secret => {
            is_password_like(text) && !is_name || shape::is_worded_password(text)
        }
        Holds::Authorization | Holds::Cookie => true,
        _ => shape::is_random(text, 12) || looks(text) >= Some(Looks::Worded),
    };
    (value.is_quoted && (is_likely || is_noise(text)))
        .then(|| take(scan, at, holds, Setting::Quoted))?
}

/// Handles a name and a value with only space between: flags, netrc, SQL, Dockerfiles.
fn spaced(scan: &mut Scan, name: Range<usize>, holds: Holds, at: usize) -> Option<usize> {
    let name_text = &scan.text[name.clone()];
    if name_text.starts_with('-') {
        let value = Value::at(scan, at);
        let text = &scan.text[value.range.clone()];
        // Help texts and sentences name flags too.
        let is_word = !value.is_quoted
            && !is_password_like(text)
            && (!has_lower(text) || is_ordinary(text) || at > name.end + 1);
        // Docker's `--secret id=name,src=file` says where one is.
        let is_reference = name_text == "--secret"
            && ["id=", "type=", "src=", "source="]
                .iter()
                .any(|field| text.starts_with(field));
        return (!text.starts_with('-') && !is_word && !is_reference)
            .then(|| take(scan, at, holds, Setting::Literal))?;
    }
    if name_text.eq_ignore_ascii_case("bearer") {
        let value = Value::at(scan, at);
        return value.report(scan, Holds::Token, Setting::Loose);
    }
    let is_setting =
        name_text.contains('_') || listed("requirepass masterauth rootpw bindpw", name_text);
    if holds != Holds::Password && !is_setting {
        return None;
    }
    let lead = &scan.lower[scan.backward(name.start, 80, |b| b != b'\n')..name.start];
    let mut lead_words = lead.split_whitespace().rev();
    let (last, second_last) = (
        lead_words.next().unwrap_or(""),
        lead_words.next().unwrap_or(""),
    );
    let value = Value::at(scan, at);
    let is_last = scan.line_end(value.range.end) <= value.range.end + usize::from(value.is_quoted);
    let entry = &scan.lower[name.start.saturating_sub(120)..name.start];
    let is_netrc = entry
        .split_whitespace()
        .nth_back(1)
        .is_some_and(|word| listed("login machine", word))
        && (is_last || entry.contains("machine "));
    let is_sql = scan.byte(at) == b'\''
        && (!has_lower(name_text)
            || listed("with encrypted login", last)
            || listed("user role", second_last)
            || lead.contains("mysqladmin "));
    if listed("-e --env", last) && shape::mentions(lead, "docker podman") && !value.is_quoted {
        // The variable is only passed on, and the next word is the image.
        None
    } else if is_netrc || is_sql || listed("env setx setenv", last) && is_setting {
        value.report(scan, holds, Setting::Literal)
    } else if last.is_empty() && is_last && name_text != "passwd"
        || is_setting && (is_last || last == "set")
    {
        value.report(scan, holds, Setting::Loose)
    } else if value.is_quoted && scan.before(name.start) == b':' {
        // A keyword and its value, in Lisp.
        argument(scan, at, holds)
    } else {
        // Go puts the type between: `var password string = "x"`.
        scan.text[at..]
            .starts_with("string = ")
            .then(|| take(scan, at + 9, holds, Setting::Loose))?
    }
}

/// Masks the opaque values of `a=1; b=2`.
fn cookies(scan: &mut Scan, mut at: usize) -> Option<usize> {
    let mut last = None;
    for _ in 0..64 {
        let equals = scan.forward(at, LONGEST_NAME, |b| is_token_byte(b) || b == b'.');
        if scan.byte(equals) != b'=' || !is_word_byte(scan.byte(at)) {
            break;
        }
        let end = scan.forward(equals + 1, 4096, |b| b > b' ' && !b";\"'\\".contains(&b));
        let value = &scan.text[equals + 1..end];
        if shape::is_random(value, 12) && !shape::is_placeholder(value) && !shape::is_code(value) {
            scan.report(equals + 1..end, Holds::Cookie.kind());
            last = Some(end);
        }
        if scan.byte(end) != b';' {
            break;
        }
        at = scan.after_blanks(end + 1);
    }
    last
}
