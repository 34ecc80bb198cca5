//! A word that looks like a secret, on a line that hints at one: as a call's argument, a flag's
//! value or a command's operand. The word wakes this rule, so more hints cost no time.

use std::cell::OnceCell;

use super::cue::{is_ordinary, names_hash, names_other};
use super::looks::{Looks, SHORTEST, is_jumbled, is_technical, looks};
use super::place::{Place, QUOTES, Site};
use crate::redact::scan::{FOREIGN, Scan};
use crate::redact::shape::{self, List, listed, mentions};

/// What a line speaks of, from the least telling.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Hint {
    None,
    /// Signing in, or a service that asks for it.
    Account,
    /// Keys, and what is done with them.
    Key,
    Password,
}

#[rustfmt::skip]
static HINTS: [(Hint, List); 3] = [
    (Hint::Password, List::new("argon askpass authtok bcrypt checkpw clave contrasena cred credential \
        credentials creds hashpw kennwort keystore mdp pass passphrase passwd password passwords pasword \
        pfx psk pw pwd scrypt secret sendline senha snmp userpwd wachtwoord")),
    (Hint::Key, List::new("aes algoliasearch apikey bearer cipher cookie crypt decrypt decrypted \
        encrypt encrypted fernet hmac jwt key serializer signer signing token totp unlock unlocks unseal")),
    (Hint::Account, List::new("account adduser admin administrator amqp auth authenticate authenticated \
        basic bind connect connection dbi dsn ftp identity imap isql kinit ldap logged logging login \
        logon minio minioadmin mongo mqtt mysql mysqli oracle pdo postgres protected pymysql rabbitmqctl \
        redis sequelize setuser sftp sign signin signup smtp ssh ssid superuser user username users vpn \
        wi wifi")),
];
/// Calls that take a key or a password after the data.
const CIPHERS: &str = "decrypt encrypt hmac jwt sign";
/// For these programs a flag or an operand is a name or a pattern, such as a package after `-p`.
static INNOCENT: List = List::new(
    "apt cargo chown compose cp createdb dropdb git grep install make mkdir mktemp npx patch \
    pg psql pytest rg systemctl tmux tsc yum",
);

fn hint_in(text: &str) -> Hint {
    let hint_of = |word| HINTS.iter().find(|(_, list)| list.has(word));
    match shape::words(text)
        .filter_map(hint_of)
        .map(|row| row.0)
        .max()
    {
        Some(hint) => hint,
        None if text.contains("log in") => Hint::Account,
        None => Hint::None,
    }
}

fn is_account(name: &str) -> bool {
    let name = name.trim_matches(|c| QUOTES.contains(&c) || c == ',');
    let address = name.split_once('@');
    listed(
        "admin administrator minioadmin postgres root sa sys system",
        name,
    ) || address.is_some_and(|(user, host)| user != "git" && host.contains('.'))
}

pub fn judge(scan: &mut Scan, word: &str) -> Option<usize> {
    // Most such words are short hashes, bare or after `name=`.
    let is_plain = |b: u8| b.is_ascii_digit() | (b.wrapping_sub(b'a') < 6);
    let named = word.trim_start_matches(|c: char| c.is_ascii_lowercase());
    let last = named.strip_prefix('=').unwrap_or(word);
    if last.len() < 16 && last.bytes().all(is_plain) {
        return None;
    }
    let start = scan.range_of(word).start;
    let (value, looks) = quoted_around(scan, start)
        .or_else(|| value_in(word))
        .or_else(|| after_slash(scan, start, word))?;
    let range = scan.range_of(value);
    let site = Site::of(scan, range.clone(), looks)?;
    let case = Case {
        value,
        looks,
        hint: OnceCell::new(),
        site,
    };
    let kind = if case.is_long() { "secret" } else { "password" };
    let is_secret = case.is_secret();
    if is_secret && (case.site.is_quoted || !case.site.lead.split(' ').any(is_ordinary)) {
        return Some(scan.report(range, kind));
    }
    (scan.strict && (is_secret || case.is_unmistakable())).then(|| scan.report_strict(range, kind))
}

/// Returns the string around a word, if it is a password with more signs than a bare word can have.
fn quoted_around<'t>(scan: &Scan<'t, '_>, at: usize) -> Option<(&'t str, Looks)> {
    let belongs = |b: u8| b > b' ' && b < FOREIGN && !QUOTES.contains(&char::from(b));
    let start = scan.backward(at, 32, belongs);
    let quote = Some(scan.before(start)).filter(|quote| b"\"'".contains(quote))?;
    let text = &scan.text[start..scan.forward(start, 32, belongs)];
    let is_whole =
        scan.byte(start + text.len()) == quote && b" (,[".contains(&scan.before(start - 1));
    (is_whole && value_in(text).is_none() && is_jumbled(text)).then_some((text, Looks::Random))
}

/// Returns the `X` of `account / X`, where letters of both cases and a digit are looks enough.
fn after_slash<'t>(scan: &Scan, start: usize, word: &'t str) -> Option<(&'t str, Looks)> {
    let word = word.trim_end_matches('.');
    let is_chosen = scan.text[..start].ends_with(" / ")
        && word.bytes().all(|b| b.is_ascii_alphanumeric())
        && shape::is_mixed_case(word)
        && shape::has_digit(word)
        && !is_technical(word);
    is_chosen.then_some((word, Looks::Worded))
}

/// Takes the value out of `name=X`, `user:X`, `user/X` or `-pX`.
fn value_in(word: &str) -> Option<(&str, Looks)> {
    let word = word.trim_end_matches(['.', ':']);
    let word = word.trim_prefix("**");
    let word = word.trim_suffix("**");
    let start = word
        .trim_end_matches('=')
        .bytes()
        .rposition(|b| b == b':' || b == b'=');
    let value = &word[start.map_or(0, |at| at + 1)..];
    if value.len() < SHORTEST || value.starts_with("//") {
        return None;
    }
    let slash = value.bytes().position(|b| b == b'/');
    let after_user = slash
        .map(|at| (&value[..at], &value[at + 1..]))
        .filter(|(user, rest)| {
            user.len() > 1 && !shape::has_upper(user) && !rest.contains('/') && rest.len() < 32
        });
    let value = after_user.map_or(value, |(_, rest)| rest);
    let value = value.trim_prefix("-p");
    Some((value, looks(value).filter(|_| !word.starts_with("arn:"))?))
}

struct Case<'t> {
    value: &'t str,
    looks: Looks,
    site: Site<'t>,
    hint: OnceCell<Hint>,
}

impl Case<'_> {
    fn hint(&self) -> Hint {
        *self.hint.get_or_init(|| hint_in(self.site.lead))
    }

    fn is_long(&self) -> bool {
        self.value.len() >= 20 && matches!(self.looks, Looks::Hash | Looks::Random)
    }

    fn is_hash(&self) -> bool {
        self.looks == Looks::Hash
    }

    fn is_uuid(&self) -> bool {
        self.is_hash() && self.value.len() == 36
    }

    /// Needs no hint: no name looks like `Maple2024!`, whereas `Error#404` and `Outer$Inner1` do.
    fn is_unmistakable(&self) -> bool {
        self.looks == Looks::Decorated
            && shape::has_digit(self.value)
            && shape::is_mixed_case(self.value)
            && !self.value.contains('_')
            && (self.value.contains(['!', '@', '^']) || self.value.ends_with(['#', '$', '%', '^']))
    }

    fn is_secret(&self) -> bool {
        let lead = self.site.lead;
        let is_likely = match self.site.place {
            _ if self.looks == Looks::Decorated && self.hint() != Hint::None => return true,
            Place::Flag(flag) => self.follows_flag(flag) && !INNOCENT.is_in(lead),
            Place::AfterAccount {
                account,
                is_flagged,
            } => self.follows_account(account, is_flagged) && !mentions(lead, "chown"),
            Place::Argument { callee, earlier } => self.is_argument(callee, earlier),
            Place::Labelled(label) => self.follows_label(label),
            Place::Operand {
                previous,
                is_command,
            } => self.is_operand(previous, is_command),
        };
        is_likely
            && (!self.is_hash()
                || !names_hash(lead)
                || mentions(lead, CIPHERS) && self.site.is_quoted)
    }

    fn follows_flag(&self, flag: &str) -> bool {
        let lead = self.site.lead;
        match (flag, self.looks) {
            // After a space, MySQL takes the database.
            ("p", _) if lead.ends_with(' ') && mentions(lead, "mariadb mysql mysqldump") => false,
            ("p" | "P" | "pw" | "rp", _) | (_, Looks::Decorated) => true,
            ("k" | "t", Looks::Hash) => !mentions(lead, "docker"),
            ("a" | "k" | "s" | "t" | "w", Looks::Random) => {
                self.is_long() || self.hint() != Hint::None
            }
            ("a" | "k" | "w", Looks::Worded) => self.hint() != Hint::None,
            _ => false,
        }
    }

    fn follows_account(&self, account: &str, is_flagged: bool) -> bool {
        let is_name = self.site.lead.ends_with(':')
            && !names_other(account)
            && hint_in(account) == Hint::None;
        is_flagged
            || is_account(account) && !self.is_uuid()
            || is_name && self.hint() != Hint::None && !self.is_long() && !self.is_hash()
    }

    fn is_argument(&self, callee: &str, earlier: &str) -> bool {
        /// Last words of calls whose first argument is the secret.
        const TAKERS: &str =
            "api auth bot btoa client configure credential decrypt init initialize sdk";
        let previous = earlier.rsplit(',').nth(1).unwrap_or("").trim();
        let follows_name =
            previous.ends_with(QUOTES) && !previous.contains("://") && !previous.contains(' ');
        // Where a variable holds the secret, the string is something else.
        let holds_secret = |argument: &str| {
            let name = shape::last_word(argument);
            let is_key = listed("key", name) && !mentions(argument, "access");
            !argument.contains(QUOTES)
                && (is_key || listed("pass passwd password pw pwd secret", name))
        };
        if self.looks == Looks::Decorated {
            return follows_name;
        }
        if self.site.rest.starts_with(".toCharArray") {
            return true;
        }
        // No call takes its password so late, so this is a list.
        if earlier.matches(',').count() > 5 || earlier.split(',').any(holds_secret) {
            return false;
        }
        let follows_account =
            follows_name || earlier.matches(',').count() > 1 || hint_in(previous) == Hint::Account;
        let is_keyed = !self.is_hash()
            || hint_in(callee) == Hint::Key
            || mentions(self.site.lead, "hmac jwt token");
        self.hint() == Hint::Password
            || earlier.is_empty() && self.makes_client(callee)
            || self.hint() == Hint::Key && self.is_long() && is_keyed
            || !previous.is_empty()
                && (mentions(callee, CIPHERS) || mentions(callee, "auth identity login"))
            || listed(TAKERS, shape::last_word(callee))
                && (self.is_long() || self.hint() != Hint::None)
            || !self.is_uuid()
                && (is_account(previous)
                    || mentions(previous, "sid") && self.is_long()
                    || self.hint() == Hint::Account && follows_account)
    }

    /// Tells whether this is `new Service("X")`, with a value that only a key would be.
    fn makes_client(&self, callee: &str) -> bool {
        let lead = self
            .site
            .lead
            .trim_end_matches(QUOTES)
            .trim_end_matches('(');
        lead.strip_suffix(callee)
            .is_some_and(|lead| lead.ends_with("= new "))
            && self.is_long()
            && (!self.is_hash() || self.value.len() == 32)
            && !names_other(callee)
            && !mentions(callee, "big bn buffer guid public")
    }

    /// Handles the names that [`super::names`] leaves open.
    fn follows_label(&self, label: &str) -> bool {
        let Site {
            lead,
            is_quoted,
            is_last,
            ..
        } = self.site;
        let name = shape::last_word(label);
        if !is_quoted && !is_last || names_other(label) {
            return false;
        }
        if self.is_long() {
            return hint_in(name) == Hint::Password
                || listed("access bearer hmac jwt login refresh signing", name)
                    && !(self.is_hash() && name == "login");
        }
        let is_in_accounts =
            lead.contains('{') && mentions(lead, "auth credentials passwords users");
        hint_in(name) == Hint::Password
            || listed("key p", label)
                && !is_quoted
                && hint_in(&lead[..lead.rfind(label).unwrap_or(0)]) != Hint::None
            || is_quoted && !self.is_hash() && (is_account(label) || is_in_accounts)
    }

    fn is_operand(&self, previous: &str, is_command: bool) -> bool {
        let Site {
            lead,
            rest,
            is_quoted,
            is_last,
            ..
        } = self.site;
        // S3's tools take an access key's id, and then its secret.
        let is_key_id =
            previous.len() == 20 && !shape::has_lower(previous) && looks(previous).is_some();
        if is_key_id && self.value.len() == 40 && self.looks == Looks::Random {
            return true;
        }
        if self.hint() == Hint::None && !lead.split(' ').any(is_account) {
            return false;
        }
        let is_alone = is_last || is_quoted || rest.starts_with(" -") || rest.starts_with(" /");
        if listed("-encrypt auth community login unseal", previous) {
            return is_command && (is_alone || !self.is_hash());
        }
        if listed("using with", previous) {
            let is_signing =
                mentions(lead, "auth authenticate login sign") && !mentions(lead, "user");
            return match self.looks {
                Looks::Hash => is_signing,
                _ => {
                    self.hint() != Hint::Key
                        || self.looks == Looks::Random
                        || mentions(lead, "decrypt encrypt encrypted unlock")
                }
            };
        }
        let is_paired = listed("/ <<< | and", previous)
            || previous.ends_with(',') && is_account(previous)
            || listed("it's to use", previous) && mentions(lead, "auth pw") && !self.is_hash()
            || listed("es est is ist \x7f\x7f", previous)
                && mentions(
                    lead,
                    "clave contrasena kennwort mdp pasword senha wachtwoord",
                );
        // The word after "user" is the account, and the next its password.
        let is_own = !names_other(previous)
            && !previous.starts_with('-')
            && (self.hint() > Hint::Account
                || hint_in(shape::last_word(previous)) == Hint::None
                || is_account(previous));
        match self.looks {
            Looks::Hash if self.is_uuid() => false,
            Looks::Hash => {
                previous == "/"
                    || is_command
                        && is_alone
                        && is_own
                        && (self.hint() > Hint::Account || is_quoted)
            }
            _ => is_paired || is_command && is_alone && is_own && !INNOCENT.is_in(lead),
        }
    }
}
