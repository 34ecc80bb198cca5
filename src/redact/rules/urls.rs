//! Secrets that are part of an address: a user's password, or a webhook's path.

use std::ops::Range;

use super::issuers::{KEYED_HOSTS, WEBHOOKS};
use super::names::Holds;
use super::value::{Setting, Value};
use crate::redact::scan::Scan;
use crate::redact::shape::{is_opaque, is_placeholder, is_random, is_token_byte};

pub fn find(scan: &mut Scan, separator: Range<usize>) -> Option<usize> {
    let start = separator.end;
    let end = scan.forward(start, 300, |b| b > b' ' && !b"\"'`\\".contains(&b));
    let address = &scan.text[start..end];
    if address.contains("hook")
        && let Some(end) = webhook(scan, start, address)
    {
        return Some(end);
    }
    service_key(scan, address);
    // People leave `@` and `/` unescaped in passwords, so the host starts at the last `@` before a path.
    let first = address.find('@')?;
    let host_end = address[first..]
        .find(['/', '?', ','])
        .map_or(address.len(), |end| first + end);
    let is_host = |host: &str| {
        host.bytes()
            .all(|b| is_token_byte(b) || b".:[]${}".contains(&b))
    };
    let last = address[..host_end].rfind('@')?;
    let at = address[host_end..]
        .find('@')
        .filter(|_| !is_host(&address[last + 1..host_end]))
        .map_or(last, |at| host_end + at);
    let (user, password) = address[..at]
        .split_once(':')
        .unwrap_or(address[..at].split_at(at));
    let after_port = password.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_port = after_port.len() + 1 < password.len() && after_port.starts_with(['/', '?']);
    if user.contains(['/', '?', '[']) || is_port || password.contains("://") {
        return None;
    }
    if is_opaque(user, 20) && (password.is_empty() || password.starts_with("x-oauth")) {
        return Some(scan.report(scan.range_of(user), "token"));
    }
    Value {
        range: scan.range_of(password),
        is_quoted: false,
    }
    .report(scan, Holds::Password, Setting::Literal)
}

/// Finds the keys that some services take under a name, or in a place, that tells nothing.
fn service_key(scan: &mut Scan, address: &str) -> Option<usize> {
    let (path, query) = address.split_once('?').unwrap_or((address, ""));
    let (host, path) = path.split_once('/')?;
    let key = if KEYED_HOSTS.iter().any(|keyed| host.ends_with(keyed)) {
        path.rsplit('/').next()?
    } else {
        let mut fields = query.split('&').filter_map(|field| field.split_once('='));
        fields
            .find(|(name, _)| name.eq_ignore_ascii_case("appid"))?
            .1
    };
    Value::at(scan, scan.range_of(key).start).report(scan, Holds::Key, Setting::Literal)
}

/// Finds an OAuth grant, or the key of an Azure function.
pub fn code(scan: &mut Scan, keyword: Range<usize>) -> Option<usize> {
    let is_field = b"?&".contains(&scan.before(keyword.start));
    is_field.then(|| Value::at(scan, keyword.end).report(scan, Holds::Key, Setting::Literal))?
}

fn webhook(scan: &mut Scan, start: usize, address: &str) -> Option<usize> {
    let (kind, path) = WEBHOOKS
        .iter()
        .find_map(|(kind, marker)| Some((*kind, start + address.find(marker)? + marker.len())))?;
    let end = scan.forward(path, 400, |b| is_token_byte(b) || b"/@".contains(&b));
    let last = scan.text[path..end]
        .trim_end_matches('/')
        .rsplit('/')
        .next()?;
    (is_random(last, 6) && !is_placeholder(last)).then(|| {
        scan.follow(scan.range_of(last), kind, false);
        scan.mask(path..end, kind)
    })
}

/// Finds the password in `user:password@tcp(host)/database`.
pub fn go_data_source(scan: &mut Scan, keyword: Range<usize>) -> Option<usize> {
    let start = scan.backward(keyword.start, 100, |b| b > b' ' && !b"\"'`".contains(&b));
    let account = scan.text[start..keyword.start].rsplit("://").next()?;
    let password = account.split_once(':')?.1;
    Value {
        range: scan.range_of(password),
        is_quoted: false,
    }
    .report(scan, Holds::Password, Setting::Literal)
}
