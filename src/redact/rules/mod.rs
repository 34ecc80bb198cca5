//! What counts as a secret, tier by tier.

mod assignment;
pub mod commands;
pub mod encoded;
mod files;
mod issuers;
mod keys;
pub mod names;
mod pairs;
mod prose;
pub mod spoken;
mod urls;
pub mod value;
pub mod vendor;

use std::ops::Range;

use super::scan::Scan;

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
    ("1b[", encoded::colours),
    ("pass", assignment::find),
    ("secret", secret),
    ("token", assignment::find),
    ("auth", assignment::find),
    ("cred", assignment::find),
    ("cookie", assignment::find),
    ("bearer", assignment::find),
    ("sign", sign),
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
    ("login", login),
    ("log in", login),
    ("add_user", commands::last_operand),
    (":thin:", oracle_address),
    ("getconnection", login),
    ("sqlplus", commands::oracle),
    ("pdp ", oracle_pump),
    ("net use", commands::last_operand),
    ("mc alias", commands::last_operand),
    ("securestring", commands::secure_string),
    ("identified ", files::sql),
    (":543", files::pgpass),
    (":6432:", files::pgpass),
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

fn login(scan: &mut Scan, keyword: Range<usize>) -> Option<usize> {
    match scan.byte(keyword.end) {
        b'(' => pairs::later_argument(scan, keyword.end),
        b' ' => spoken::sign_in(scan, keyword.end).or_else(|| commands::login_token(scan, keyword)),
        _ => None,
    }
}

fn sign(scan: &mut Scan, keyword: Range<usize>) -> Option<usize> {
    match scan.byte(keyword.end) {
        b'a' => assignment::find(scan, keyword),
        b'(' => pairs::later_argument(scan, keyword.end),
        b' ' if scan.ahead(keyword.end, 3) == " in" => spoken::sign_in(scan, keyword.end + 3),
        _ => None,
    }
}

fn oracle_address(scan: &mut Scan, keyword: Range<usize>) -> Option<usize> {
    let end = scan.forward(keyword.end, 200, |b| b > b' ');
    commands::oracle_account(scan, &scan.text[keyword.end..end])
}

/// Handles `expdp` and `impdp`.
fn oracle_pump(scan: &mut Scan, keyword: Range<usize>) -> Option<usize> {
    commands::oracle(scan, keyword.start..keyword.end - 1)
}
