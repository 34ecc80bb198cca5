//! Judges a value by its looks: random, made of words, a placeholder, or code.

mod words;

pub use self::words::{List, last_word, listed, mentions, words};

/// For each letter, those that commonly follow it in English words and in identifiers.
const FOLLOWERS: [&str; 26] = [
    "bcdfgiklmnprstuvwxy",
    "aeilorsuy",
    "aehiklortuy",
    "aeiorsuy",
    "abcdfgilmnpqrstvwxy",
    "aeilortuy",
    "aehilnorsu",
    "aeiortu",
    "abcdefglmnoprstvxz",
    "aeosu",
    "aeis",
    "adeiostuy",
    "abeiopsuy",
    "acdefgikopstuvy",
    "abcdfgiklmnprstuvw",
    "aehilorstuy",
    "u",
    "acdegikmnostuvy",
    "acehikopstuwy",
    "acehiloprsuy",
    "abcefgilmnprst",
    "aeio",
    "aehinors",
    "ceipt",
    "elmnopst",
    "aeio",
];

const COMMON_PAIRS: [u32; 26] = {
    let mut pairs = [0; 26];
    let mut letter = 0;
    while letter < 26 {
        let mut index = 0;
        while index < FOLLOWERS[letter].len() {
            pairs[letter] |= 1 << (FOLLOWERS[letter].as_bytes()[index] - b'a');
            index += 1;
        }
        letter += 1;
    }
    pairs
};

/// The percentage of neighbouring characters that words would not have: about 15 for
/// identifiers and 70 for random text. Repeats and pairs of digits say nothing either way.
pub fn roughness(value: &str) -> usize {
    let (mut rough, mut pairs) = (0, 0);
    for pair in value.as_bytes().windows(2).take(200) {
        let (a, b) = (pair[0], pair[1]);
        let digits = usize::from(a.is_ascii_digit()) + usize::from(b.is_ascii_digit());
        if a == b || digits == 2 || !a.is_ascii_alphanumeric() || !b.is_ascii_alphanumeric() {
            continue;
        }
        let index = |letter: u8| letter.to_ascii_lowercase() - b'a';
        let is_rough = digits == 1
            || a.is_ascii_lowercase() && b.is_ascii_uppercase()
            || COMMON_PAIRS[usize::from(index(a))] >> index(b) & 1 == 0;
        rough += usize::from(is_rough);
        pairs += 1;
    }
    (rough * 100).checked_div(pairs).unwrap_or(0)
}

pub fn is_random(value: &str, shortest: usize) -> bool {
    let has_letters = || {
        value
            .bytes()
            .filter(u8::is_ascii_alphabetic)
            .nth(2)
            .is_some()
    };
    value.len() >= shortest && roughness(value) >= 42 && has_letters() && !value.contains(' ')
}

/// Tells whether a value is so random that any syntax in it is there by chance.
fn is_scrambled(value: &str) -> bool {
    is_random(value, 10) && is_mixed_case(value) && (has_digit(value) || roughness(value) >= 55)
}

pub fn has_digit(value: &str) -> bool {
    value.bytes().any(|b| b.is_ascii_digit())
}

pub fn has_upper(value: &str) -> bool {
    value.bytes().any(|b| b.is_ascii_uppercase())
}

pub fn has_lower(value: &str) -> bool {
    value.bytes().any(|b| b.is_ascii_lowercase())
}

pub fn is_mixed_case(value: &str) -> bool {
    has_upper(value) && has_lower(value)
}

/// Covers hashes and UUIDs.
pub fn is_hex(value: &str) -> bool {
    value.bytes().all(|b| b.is_ascii_hexdigit() || b == b'-')
}

pub fn is_word_byte(b: u8) -> bool {
    b.is_ascii_alphanumeric() || b == b'_'
}

pub fn is_token_byte(b: u8) -> bool {
    is_word_byte(b) || b == b'-'
}

pub fn is_base64_byte(b: u8) -> bool {
    b.is_ascii_alphanumeric() || b == b'+' || b == b'/'
}

/// Tells whether a value is long, random, and made only of what issuers put in tokens.
pub fn is_opaque(value: &str, shortest: usize) -> bool {
    let is_allowed = |b: u8| is_token_byte(b) || b"+/=.~%:|".contains(&b);
    is_random(value, shortest)
        && value.bytes().all(is_allowed)
        && !value.contains("::")
        && !is_field(value)
        && !is_location(value)
}

/// Tells whether a value is more than words: letters with digits or symbols, or random.
pub fn is_password_like(value: &str) -> bool {
    let inner = value.trim_end_matches(['!', '?']);
    let has_symbol = inner.contains(['!', '@', '#', '$', '%', '^', '&', '*', '+', '~', '?']);
    // Such as `ec2-user` or `oauth2_proxy`.
    let is_slug = || {
        value.contains(['-', '_'])
            && !has_upper(value)
            && value.bytes().filter(u8::is_ascii_digit).count() == 1
            && value.len() < 20
    };
    value.len() >= 6
        && (has_lower(value) || has_upper(value))
        && !value.contains(' ')
        && (has_digit(value) && !is_slug()
            || has_symbol
            || is_random(value, 10) && is_mixed_case(value))
}

/// Tells whether a value is words and a number, as people choose: `maple_river7`, not `new_pass2`.
pub fn is_worded_password(value: &str) -> bool {
    static TECHNICAL: List = List::new(
        "password passwd pass pwd secret token key hash input value field user data \
        arg param var str string text bytes buf new old test config env sha utf base auth form",
    );
    let stem = value.trim_end_matches(|c: char| c.is_ascii_digit());
    stem.len() < value.len()
        && stem.len() >= 7
        && stem
            .trim_end_matches(['_', '-'])
            .split(['_', '-'])
            .all(|word| {
                word.len() >= 3
                    && word.bytes().all(|b| b.is_ascii_alphabetic())
                    && !TECHNICAL.has(word)
            })
}

/// Tells whether a value is a word with a number and a symbol, placed as no language would.
fn is_decorated(value: &str) -> bool {
    const SYMBOLS: [char; 8] = ['!', '@', '#', '$', '%', '^', '&', '*'];
    let inner = value.trim_end_matches(SYMBOLS);
    (inner.len() < value.len() || value.starts_with(['#', '%', '^']) && !is_hex(&value[1..]))
        && inner.ends_with(|c: char| c.is_ascii_digit())
        && is_mixed_case(inner)
        && !inner.contains(['(', '[', '{', '<', '_'])
}

/// Tells whether a value is a log's next field, as in `token: size=17922`.
pub fn is_field(value: &str) -> bool {
    let field = value.trim_end_matches('=').split_once('=');
    let is_name = |b: u8| b.is_ascii_lowercase() || b"_.-".contains(&b);
    field.is_some_and(|(name, _)| name.len() > 1 && name.bytes().all(is_name))
}

/// Tells whether a value is a path, a URL or a file's name.
pub fn is_location(value: &str) -> bool {
    static EXTENSIONS: List = List::new(
        "c cfg com conf cpp crt css dev env go gz h html ini io java jks js \
        json jsx key lock log md net org p12 pem php png pub py rb rs sh sql toml ts tsx txt xml yaml yml",
    );
    let is_folder = |part: &str| part.len() >= 3 && !has_digit(part) && roughness(part) < 30;
    let folders = value
        .split(['/', '\\'])
        .filter(|part| is_folder(part))
        .count();
    value.contains("://")
        || ["./", "../", "~/"]
            .iter()
            .any(|start| value.starts_with(start))
        || value.get(1..3) == Some(":\\")
        || value.starts_with('/') && (roughness(value) < 42 || folders >= 2)
        || value.contains('/') && folders >= 2 && roughness(value) < 55
        || value
            .rsplit_once('.')
            .is_some_and(|(_, end)| !has_upper(end) && EXTENSIONS.has(end))
}

/// Tells whether a value only stands for a secret: a variable, a template, a hint or a mask.
pub fn is_placeholder(value: &str) -> bool {
    static HINTS: List = List::new(
        "your yours here example placeholder redacted dummy fake sample changeme \
        change replace replaceme insert todo tbd fixme masked hidden filtered removed omitted xxx",
    );
    static EMPTY: List = List::new(
        "null nil none true false undefined yes no on off empty unset set missing n/a \
        required optional string str password passwort passwd pass pwd secret token key aws4-hmac-sha256",
    );
    let encloses = |open: &str, close: &str| value.starts_with(open) && value.ends_with(close);
    let is_variable = value.strip_prefix('$').is_some_and(|name| {
        let length = name.bytes().take_while(|&b| is_word_byte(b)).count();
        let is_whole = length == name.len() && (!is_mixed_case(name) || !has_digit(name));
        is_whole || length >= 3 && roughness(&name[..length]) < 30 && !has_digit(name)
    });
    let filler = |c: char| "xX*.#_-0?: \x7f".contains(c);
    if value.trim_matches(filler).is_empty()
        || is_variable
        || EMPTY.has(value)
        || [super::MASK_OPEN, "xxxxx", "XXXXX", "****"]
            .iter()
            .any(|part| value.contains(part))
        || value.len() <= 3 && value.starts_with(['%', '\\'])
    {
        return true;
    }
    let is_template = ["${", "$(", "{{", "#{", "%(", "%{", "<%"]
        .iter()
        .any(|open| value.contains(open))
        || value
            .split("%s")
            .skip(1)
            .any(|rest| !rest.starts_with(|c: char| c.is_ascii_lowercase()))
        || [
            ("<", ">"),
            ("{", "}"),
            ("[", "]"),
            ("(", ")"),
            ("%", "%"),
            ("@", "@"),
            ("__", "__"),
        ]
        .iter()
        .any(|(open, close)| encloses(open, close));
    // ODBC puts braces around a password that holds symbols.
    let braced = value.strip_circumfix('{', '}');
    if is_scrambled(value)
        || braced.is_some_and(|inner| {
            is_decorated(inner)
                || is_hex(inner) && inner.len() >= 16 && !inner.contains('-')
                || is_worded_password(inner)
        })
    {
        return false;
    }
    is_template
        || value
            .strip_prefix('<')
            .is_some_and(|word| word.bytes().all(|b| b.is_ascii_lowercase()))
        || value.ends_with("...") && value.len() < 16
        || HINTS.is_in(value)
}

/// Tells whether an unquoted value is an expression, such as `os.environ["X"]` or `&args.token`.
pub fn is_code(value: &str) -> bool {
    let expression =
        value.trim_start_matches(['&', '*', '!', '@', '(', '[', '{', '-', ':', '.', '<']);
    let length = expression.bytes().take_while(|&b| is_word_byte(b)).count();
    let (name, rest) = expression.split_at(length);
    let is_member = [".", "?.", "->", "::"].iter().any(|access| {
        let member = rest.strip_prefix(access);
        member.is_some_and(|member| {
            member.starts_with(|c: char| c.is_ascii_alphabetic() || "_#<".contains(c))
        })
    });
    let is_call =
        rest.starts_with(['(', '[', '<', '{']) || rest.starts_with("!(") || rest.starts_with("![");
    let is_operand = expression.len() < value.len() && !has_digit(expression)
        || value.starts_with(['(', '[', '{']);
    let is_minified = length <= 3 && rest.starts_with([',', ';', ')', '}', '|', '&', '?', '=']);
    let is_syntax = is_member || is_call || is_operand || is_minified || name.is_empty();
    let starts_with_word = length >= 5 && roughness(name) < 30 && (is_member || is_call);
    is_syntax && !is_decorated(value) && (starts_with_word || !is_scrambled(value))
}
