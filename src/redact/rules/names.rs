//! Reads from a name, such as `DB_PASSWORD` or `apiKey`, what its value may be.

use crate::redact::shape::{List, has_lower, listed, words};

/// Ordered by how little a value must prove.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Holds {
    /// Any literal is a secret.
    Password,
    /// A number of four digits or more is.
    Pin,
    /// Any literal of some length is, as in `JWT_SECRET`.
    Secret,
    /// More than words must stand there: lexers and models have tokens too.
    Token,
    /// Only a long random value counts.
    Key,
    /// The same, but not a hash: most things called `key` are not secret.
    AnyKey,
    /// A token, or `user:password`.
    Account,
    Authorization,
    Cookie,
}

impl Holds {
    pub fn kind(self) -> &'static str {
        match self {
            Self::Password | Self::Pin => "password",
            Self::Secret | Self::Key | Self::AnyKey => "secret",
            Self::Token | Self::Account | Self::Authorization | Self::Cookie => "token",
        }
    }
}

/// Words after which a name still means the secret itself.
static QUALIFIERS: List = List::new(
    "value val data string str b base hex raw plain plaintext text material content old new prod \
    production dev staging test live confirm confirmation v",
);
/// Last words by which a name means something about a secret.
static ATTRIBUTES: List = List::new(
    "id ids hash sha digest checksum fingerprint name names path file dir url uri \
    endpoint type arn ref version commit etag uuid prefix index address pub public",
);
static SECRET_KEYS: List = List::new(
    "api access secret private master encryption signing auth license licence app \
    application account shared client consumer subscription service admin session hmac aes jwt webhook unseal",
);
static PLAIN_KEYS: List = List::new(
    "public pub publishable cache primary foreign partition sort row object idempotency \
    host site dedup dedupe lookup project issue gpg pgp recipient verifying websocket socket recv",
);
static PLAIN_TOKENS: List = List::new(
    "page next continuation pagination cursor sync idempotency cancellation request \
    pad eos bos unk sep cls mask stop start end design key",
);

pub fn classify(name: &str) -> Option<Holds> {
    let (mut before, mut last) = ("", "");
    for word in words(name) {
        if last.is_empty() || !QUALIFIERS.has(word) {
            (before, last) = (last, word);
        }
    }
    let ends = |end: &str| {
        last.len() >= end.len() && last[last.len() - end.len()..].eq_ignore_ascii_case(end)
    };
    Some(if ends("key") {
        let qualifier = Some(&last[..last.len() - 3])
            .filter(|start| !start.is_empty())
            .unwrap_or(before);
        match qualifier {
            "" => Holds::AnyKey,
            _ if listed("secret shared preshared isakmp pragma wifi", qualifier) => Holds::Secret,
            _ if SECRET_KEYS.has(qualifier) => Holds::Token,
            // Azure's words for an account's keys.
            "primary" | "secondary" if last == "Key" => Holds::AnyKey,
            _ if listed("storage", qualifier) => Holds::AnyKey,
            _ if PLAIN_KEYS.has(qualifier) => return None,
            _ => Holds::Key,
        }
    } else if ends("token") {
        (!PLAIN_TOKENS.has(before)).then_some(Holds::Token)?
    } else if [
        "password",
        "passwd",
        "passphrase",
        "passcode",
        "pwd",
        "passwrd",
    ]
    .into_iter()
    .any(ends)
    {
        (!listed("oldpwd nopasswd", last) && !listed("no has is use ask show", before))
            .then_some(Holds::Password)?
    } else if listed("psk", last) {
        Holds::Secret
    } else if listed("pass pw", last) {
        let is_account =
            name == "pw" || listed("db user admin root smtp mail ftp auth proxy wpa", before);
        if is_account || !has_lower(name) && !before.is_empty() {
            Holds::Password
        } else {
            Holds::Token
        }
    } else if listed(
        "requirepass masterauth storepass keypass sshpass dbpass pgpass userpass rootpw bindpw passwords passwort passe ",
        last,
    ) {
        Holds::Password
    } else if listed("pin", last)
        && (before.is_empty() || listed("admin card device hsm sim so token user", before))
        || listed("code", last) && listed("access backup pin recovery unlock", before)
    {
        Holds::Pin
    } else if ends("secret") {
        Holds::Secret
    } else if listed("authorization bearer", last) {
        Holds::Authorization
    } else if listed("cookie cookies", last) {
        Holds::Cookie
    } else if listed("auth authenticate cred credential credentials creds", last) {
        Holds::Account
    } else if listed("salt pepper", last) {
        if has_lower(name) {
            Holds::AnyKey
        } else {
            Holds::Token
        }
    } else if ends("sessionid") && !name.ends_with("Id")
        || ends("sessid")
// Vault's and Consul's word for a credential.
|| listed("secret", before) && listed("id", last)
        || listed("sig signature pat keys tokens secrets", last)
    {
        let is_plain = listed("keys", last) && PLAIN_KEYS.has(before);
        (!is_plain).then_some(Holds::Key)?
    } else {
        (mentions_secret(name) && !ATTRIBUTES.has(last)).then_some(Holds::AnyKey)?
    })
}

fn mentions_secret(name: &str) -> bool {
    let mut before = "";
    words(name)
        .filter(|word| !QUALIFIERS.has(word))
        .any(|word| {
            let is_api_key = listed("key", word) && listed("api", before);
            before = word;
            is_api_key || listed("password secret token apikey", word)
        })
}
