//! What counts as a secret, tier by tier.

mod assignment;
pub mod candidates;
pub mod commands;
pub mod cue;
pub mod encoded;
mod files;
mod hinted;
mod issuers;
pub mod keys;
pub mod looks;
pub mod names;
mod nearby;
mod pairs;
mod place;
mod prose;
pub mod spoken;
mod tables;
mod urls;
pub mod value;
pub mod vendor;

use std::ops::Range;

use super::scan::Scan;
use super::shape::listed;

/// Looks around a keyword, reports what it finds, and may say where to go on.
type Rule = fn(&mut Scan, Range<usize>) -> Option<usize>;

/// The keywords that wake a rule, in lower case, and those of three bytes first.
///
/// Every fourteen cost one more pass over the text.
pub static KEYWORDS: &[(&str, Rule)] = &[
    ("pwd", assignment::find),
    ("_pw", assignment::find),
    ("pw:", assignment::find),
    ("pw=", assignment::find),
    ("pw ", assignment::find),
    ("psk", assignment::find),
    ("key", key),
    ("://", urls::find),
    (":*:", files::pgpass),
    ("pin", pin),
    ("$1$", files::password_hash),
    ("1b[", encoded::colours),
    ("pass", assignment::find),
    ("secret", secret),
    ("token", assignment::find),
    ("auth", assignment::find),
    ("cred", assignment::find),
    ("cookie", assignment::find),
    ("bearer", assignment::find),
    ("signature", assignment::find),
    ("sig=", assignment::find),
    ("sessionid", assignment::find),
    ("sessid", assignment::find),
    ("_pat=", assignment::find),
    ("salt", assignment::find),
    ("pepper", assignment::find),
    ("otpw", assignment::find),
    ("ndpw", assignment::find),
    ("private-lines:", keys::putty),
    ("@tcp(", urls::go_data_source),
    ("apr1$", files::password_hash),
    (" code", code),
    ("code=", urls::code),
    (":thin:", oracle_address),
    ("sqlplus", commands::oracle),
    ("pdp ", oracle_pump),
    ("securestring", commands::secure_string),
    ("identified ", files::sql),
    (":543", files::pgpass),
    (":6432:", files::pgpass),
    ("login(", pairs::login),
    ("mnemonic", files::seed_phrase),
];

fn key(scan: &mut Scan, keyword: Range<usize>) -> Option<usize> {
    let is_private = scan.lower[..keyword.start].ends_with("private ");
    let block = is_private.then(|| keys::find(scan, keyword.start - "private ".len()..keyword.end));
    block.flatten().or_else(|| assignment::find(scan, keyword))
}

fn secret(scan: &mut Scan, keyword: Range<usize>) -> Option<usize> {
    if scan.lower[..keyword.start].ends_with("kind: ") {
        files::kubernetes(scan, keyword.start - "kind: ".len()..keyword.end);
    }
    assignment::find(scan, keyword)
}

fn pin(scan: &mut Scan, keyword: Range<usize>) -> Option<usize> {
    let is_word =
        !scan.byte(keyword.end).is_ascii_lowercase() || scan.ahead(keyword.end, 4) == "code";
    is_word.then(|| assignment::find(scan, keyword))?
}

fn code(scan: &mut Scan, keyword: Range<usize>) -> Option<usize> {
    let start = scan.backward(keyword.start, 12, |b| b.is_ascii_alphabetic());
    let is_secret = listed(
        "access backup door recovery unlock",
        &scan.text[start..keyword.start],
    );
    is_secret.then(|| prose::find(scan, keyword, names::Holds::Pin))?
}

fn oracle_address(scan: &mut Scan, keyword: Range<usize>) -> Option<usize> {
    let end = scan.forward(keyword.end, 200, |b| b > b' ');
    commands::oracle_account(scan, &scan.text[keyword.end..end])
}

/// Handles `expdp` and `impdp`.
fn oracle_pump(scan: &mut Scan, keyword: Range<usize>) -> Option<usize> {
    commands::oracle(scan, keyword.start..keyword.end - 1)
}
