//! What counts as a secret, tier by tier.

mod assignment;
mod commands;
pub mod encoded;
mod files;
mod issuers;
mod keys;
pub mod names;
mod prose;
mod urls;
pub mod value;
pub mod vendor;

use std::ops::Range;

use super::scan::Scan;

/// Looks around a keyword, reports what it finds, and may say where to go on.
type Rule = fn(&mut Scan, Range<usize>) -> Option<usize>;

/// The keywords that wake a rule, in lower case, and those of three bytes first.
pub static KEYWORDS: &[(&str, Rule)] = &[
    ("pwd", assignment::find),
    ("_pw", assignment::find),
    ("pw:", assignment::find),
    ("pw=", assignment::find),
    ("psk", assignment::find),
    ("key", assignment::find),
    ("://", urls::find),
    (":*:", files::pgpass),
    ("pass", assignment::find),
    ("secret", assignment::find),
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
    ("private key", keys::find),
    ("private-lines:", keys::putty),
    ("@tcp(", urls::go_data_source),
    ("curl", commands::find),
    ("mysql", commands::find),
    ("mariadb", commands::find),
    ("sshpass", commands::find),
    ("login", commands::find),
    ("redis-cli", commands::find),
    ("mongo", commands::find),
    ("sqlcmd", commands::find),
    ("ldap", commands::find),
    ("zip ", commands::find),
    ("htpasswd", commands::htpasswd),
    ("securestring", commands::secure_string),
    ("identified ", files::sql),
    (":543", files::pgpass),
    (":6432:", files::pgpass),
    ("kind: secret", files::kubernetes),
];
