//! The redactor's edge cases, through the library.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use context_bridge::redact::{Level, Redactor, learn, learn_confidential, masks_in};
use serde_json::{Value, json};

fn random(seed: u64, length: usize) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..length).map(|_| random.alphanumeric()).collect()
}

fn at(level: Level, text: &str) -> String {
    Redactor::new(level, Vec::new()).text(text).into_string()
}

fn taught(text: &str) -> Redactor {
    let mut found = Vec::new();
    learn(text, &mut found);
    Redactor::new(Level::Strict, found)
}

#[test]
fn only_the_value_is_masked() {
    let (token, key) = (format!("ghp_{}", random(1, 36)), random(2, 32));
    let cases = [
        (
            format!("Use {token}, or {token}."),
            "Use [REDACTED:github-token], or [REDACTED:github-token].",
        ),
        (format!("é\\n{token}é"), "é\\n[REDACTED:github-token]é"),
        (
            format!("GET /a?api_key={key}&page=2"),
            "GET /a?api_key=[REDACTED:token]&page=2",
        ),
        (
            format!("pg://app:{key}@db:5432/x"),
            "pg://app:[REDACTED:password]@db:5432/x",
        ),
        (
            format!(r#"{{\"password\": \"{key}\"}}"#),
            r#"{\"password\": \"[REDACTED:password]\"}"#,
        ),
        (
            "The password is bluebird. The password is unchanged.".into(),
            "The password is [REDACTED:password]. The password is unchanged.",
        ),
        (
            format!("MNEMONIC=\"{}zoo\"", "cat ".repeat(11)),
            "MNEMONIC=\"[REDACTED:secret]\"",
        ),
        (
            "PASSWORD=postgres; use postgres".into(),
            "PASSWORD=[REDACTED:password]; use postgres",
        ),
        (
            format!("sshpass -p {key} ssh -p 2222 a"),
            "sshpass -p [REDACTED:password] ssh -p 2222 a",
        ),
        (
            format!("app:$6${}${}:19700:0:::", random(12, 16), random(13, 86)),
            "app:$6$[REDACTED:password-hash]:19700:0:::",
        ),
        (
            format!("| $2b$12${} |", random(14, 53)),
            "| $2b$[REDACTED:password-hash] |",
        ),
        (
            format!(
                "define('AUTH_KEY', '{}');",
                (20..32)
                    .map(|seed| random(seed, 4))
                    .collect::<Vec<_>>()
                    .join("|; ")
            ),
            "define('AUTH_KEY', '[REDACTED:token]');",
        ),
        (
            "My PIN is 4071, on port 8080.".into(),
            "My PIN is [REDACTED:password], on port 8080.",
        ),
        (
            format!("connect('db', 'kim', '{key}', 'shop')"),
            "connect('db', 'kim', '[REDACTED:secret]', 'shop')",
        ),
        (
            format!("try Maple{}! then", 2024),
            "try [REDACTED:password] then",
        ),
    ];
    for (text, expected) in cases {
        assert_eq!(at(Level::Strict, &text), expected);
    }
}

#[test]
fn levels_choose_the_tiers() {
    let (spoken, assigned) = (random(3, 14), random(4, 14));
    let text = format!("\x1b[1mThe password is {spoken}\r\nDB_PASSWORD={assigned}\x07\r");
    let expected =
        |first: &str, second: &str| format!("The password is {first}\nDB_PASSWORD={second}\n");
    let mask = "[REDACTED:password]";
    assert_eq!(at(Level::Off, &text), expected(&spoken, &assigned));
    assert_eq!(at(Level::Standard, &text), expected(&spoken, mask));
    assert_eq!(at(Level::Strict, &text), expected(mask, mask));
}

#[test]
fn an_unfinished_escape_swallows_no_text() {
    assert_eq!(
        at(Level::Off, "a\x1b]0;title\x07b\x1b]never closed\nc\u{9b}£"),
        "abnever closed\nc£"
    );
}

#[test]
fn a_value_is_followed_in_every_form_with_one_mask() {
    let value = format!("{}/{}", random(5, 14), random(6, 14));
    let redactor = taught(&format!("DB_PASSWORD={value}"));
    let forms = [
        value.clone(),
        value[..9].to_owned(),
        value.replace('/', "%2F"),
        STANDARD.encode(format!("I saw {value}")),
    ];
    for form in forms {
        assert_eq!(
            &*redactor.text(&format!("saw {form} here")),
            "saw [REDACTED:password] here"
        );
    }
    let masked = redactor.text(&format!("token={value} x{value}x"));
    assert_eq!(&*masked, "token=[REDACTED:password] x[REDACTED:password]x");
    assert_eq!(
        masks_in(&masked).into_iter().collect::<Vec<_>>(),
        [("password".into(), 2)]
    );
}

#[test]
fn thousands_of_values_are_followed_without_being_held() {
    let values: Vec<_> = (0..3000).map(|seed| random(seed, 24) + "7").collect();
    let mut found = Vec::new();
    for value in &values {
        learn(&format!("API_KEY={value}"), &mut found);
    }
    let stored = serde_json::to_string(&found).unwrap();
    assert!(
        values[..20]
            .iter()
            .all(|value| !stored.contains(&value[..6]))
    );
    let redactor = Redactor::new(Level::Strict, serde_json::from_str(&stored).unwrap());
    assert_eq!(
        &*redactor.text(&values.join(" ")),
        ["[REDACTED:token]"; 3000].join(" ")
    );
}

#[test]
fn an_excluded_file_gives_its_secrets_but_not_its_settings() {
    let secret = random(7, 20) + "4";
    let harmless = [
        "db-01.internal.example",
        "/var/lib/app2/data",
        "production",
        "createElementNS2",
        "us-east-1",
        "gpt-4o-mini-2024",
    ];
    for margin in ["", "     3\t", "  3→", "00003| ", ".env:3:", "+"] {
        let lines = harmless
            .into_iter()
            .chain([&*secret])
            .map(|value| format!("{margin}thing={value}\n"));
        let mut found = Vec::new();
        learn_confidential(&lines.collect::<String>(), &mut found);
        let masked =
            Redactor::new(Level::Standard, found).text(&format!("{} {secret}", harmless.join(" ")));
        assert_eq!(
            *masked,
            format!("{} [REDACTED:secret]", harmless.join(" ")),
            "{margin}"
        );
    }
}

#[test]
fn json_is_masked_by_key_and_stays_valid() {
    let token = format!("ghp_{}", random(8, 36));
    let value = json!({"password": "a\"b\\c d", "env": [{"name": "DB_PASS", "value": "tiger"}],
        "note": format!("a\n{token}"), "max_tokens": 5, "token": "eos", "é": ""});
    let expected = json!({"password": "[REDACTED:password]", "env": [{"name": "DB_PASS", "value": "[REDACTED:password]"}],
        "note": "a\n[REDACTED:github-token]", "max_tokens": 5, "token": "eos", "é": ""});
    let redactor = Redactor::new(Level::Standard, Vec::new());
    for text in [redactor.json(&value), redactor.compact_json(&value)] {
        assert_eq!(serde_json::from_str::<Value>(&text).unwrap(), expected);
    }
}

#[test]
fn each_closing_marker_takes_only_its_own_lines() {
    let part = format!("{}\n-----END PRIVATE KEY\n", random(11, 64));
    assert_eq!(
        at(Level::Standard, &part.repeat(3)),
        "[REDACTED:private-key]\n".repeat(3)
    );
}

#[test]
fn any_text_is_accepted_and_a_second_redaction_changes_nothing() {
    let (body, long) = (random(9, 24), random(10, 70));
    let mut pieces: Vec<_> = "password·token·key·Cookie·auth·=·:·: · · ·\n·\"·'·\\·\\n·(·)·,·|·é·\x1b·[·%·%3D·://·@·/·.·-·--·ghp_·eyJ·curl -u·mysql -p·zip ·\
        -----BEGIN PRIVATE KEY-----·-----END PRIVATE KEY-----·kind: Secret·data:·:5432:· is ·Bearer ·<·>·value·b·r·IDENTIFIED BY ·@tcp(·htpasswd -b ·login·) VALUES (·&quot;·\\u001b[·密码·sqlplus ·Maple77·admin·-p ·$6$·pin ·[·cGFzc3dvcmQ9"
        .split('·').collect();
    pieces.extend([&*body, &*long]);
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..5000 {
        let text: String = (0..random.usize(1..10))
            .map(|_| *random.choice(&pieces).unwrap())
            .collect();
        let masked = at(Level::Strict, &text);
        assert!(!masked.contains('\x1b'));
        assert_eq!(at(Level::Strict, &masked), masked, "{text:?}");
    }
}

#[test]
fn a_token_is_masked_under_markdowns_escapes() {
    let (github, slack) = (random(1, 36), random(2, 24));
    let text =
        format!("Use ghp\\_{github}\\. Or xoxb\\-2048151623421\\-4096123456789\\-{slack} now");
    assert_eq!(
        at(Level::Strict, &text),
        "Use [REDACTED:github-token]\\. Or [REDACTED:slack-token] now"
    );
}

#[test]
fn a_zero_byte_parts_records_but_not_the_letters_of_utf16() {
    assert_eq!(
        at(Level::Strict, "DB_PASSWORD=correcthorse\0LANG=C\0"),
        "DB_PASSWORD=[REDACTED:password]\nLANG=C\n"
    );
    let wide: String = format!("ghp_{}", random(1, 36))
        .chars()
        .flat_map(|c| [c, '\0'])
        .collect();
    assert_eq!(at(Level::Strict, &wide), "[REDACTED:github-token]");
    let marked = at(Level::Strict, &format!("\u{fffd}\u{fffd}{wide}"));
    assert_eq!(marked, "\u{fffd}\u{fffd}[REDACTED:github-token]");
}

#[test]
fn the_middle_of_a_key_is_masked_and_a_certificate_is_not() {
    let [a, b, c, d, e] = [1, 2, 3, 4, 5].map(|seed| random(seed, 64));
    let diff = format!("@@ -9,3 +9,3 @@ {a}\n {b}\n-{c}\n+{d}\n {e}\nDone");
    assert_eq!(
        at(Level::Standard, &diff),
        "@@ -9,3 +9,3 @@ [REDACTED:private-key]\nDone"
    );
    let certificate = format!(
        "-----BEGIN CERTIFICATE-----\n{}",
        format!("{a}\n").repeat(20)
    );
    assert_eq!(at(Level::Strict, &certificate), certificate);
}

#[test]
fn the_numbers_before_a_files_lines_hide_no_value() {
    let value = random(31, 16);
    for file in [
        format!("env:\n  - name: DB_PASSWORD\n    value: \"{value}\""),
        format!("variable \"db_password\" {{\n  type    = string\n  default = \"{value}\"\n}}"),
        format!("<key>Password</key>\n<string>{value}</string>"),
        format!("password: >-\n  {value}\n"),
    ] {
        for sign in ["\t", "→", "| ", ": "] {
            let lines = file
                .lines()
                .zip(9..)
                .map(|(line, at)| format!("{at:6}{sign}{line}\n"));
            let shown = at(Level::Standard, &lines.collect::<String>());
            assert!(!shown.contains(&value), "{shown}");
        }
    }
}

#[test]
fn a_short_prefix_counts_after_an_escape_and_a_chosen_password_in_an_aside() {
    let (token, chosen) = (
        format!("SG.{}.{}", random(32, 22), random(33, 43)),
        "Winter2022!",
    );
    for (text, secret) in [
        (format!("1 entry\\n{token}\\ndone"), &*token),
        ("My app password is expb dgde zesz thmc.".into(), "dgde"),
        (format!("to%3D{token}"), &token),
        (format!("Grafana is up (admin / {chosen})."), chosen),
        (format!("Test as qa@example.com ({chosen})"), chosen),
        (format!("root\n{chosen}\n"), chosen),
    ] {
        assert!(!at(Level::Strict, &text).contains(secret), "{text}");
    }
    let hash = "3f9a1c07be52d8846a0fe1b7c3d95a20e64b8f71";
    for harmless in [
        &format!("SPEC CHECKSUMS:\n  FirebaseAuth: {hash}\n"),
        &format!("user.signingkey={hash}"),
        "-----BEGIN PUBLIC KEY-----\nMCowBQYDK2VwAyEA41criyoOGXgycNnYkeIt8oBDzfBIJpVgApfxwLDbbk0=\n",
        "The app password must also have more than that",
        "DB_PASSWORD: missing",
        "'password' => 'required|min:8',",
        "draw(Item2024!)",
    ] {
        assert_eq!(at(Level::Strict, harmless), harmless);
    }
}

#[test]
fn a_secret_is_known_by_its_place_after_an_account_and_a_reference_to_one_stays() {
    let small = String::from_iter("zqvkwhjxtrlpbmdn".chars().rev());
    let hex = format!("{:032x}", fastrand::Rng::with_seed(5).u128(..));
    let id = random(21, 20).to_uppercase();
    for (before, secret, after) in [
        ("smtp.login('bob@example.com', '", small, "')"),
        (
            "test account: qa@example.com / ",
            ["Passw", "0rd123"].concat(),
            "",
        ),
        (
            "the admin login is bob / ",
            ["Hunter", "2024x"].concat(),
            ".",
        ),
        ("algoliasearch('SHOP9Z1', '", hex, "');"),
        (
            &format!("mc alias set s3 https://s3.example.com {id} "),
            random(22, 40),
            "",
        ),
        (
            "jdbc:postgresql://db/app?password=",
            random(23, 12),
            "&ssl=true",
        ),
    ] {
        let masked = at(Level::Strict, &format!("{before}{secret}{after}"));
        assert!(
            !masked.contains(&secret) && masked.ends_with(&format!("]{after}")),
            "{masked}"
        );
    }
    for harmless in [
        "docker build --secret id=npmrc,src=$HOME/.npmrc .",
        "docker run -e POSTGRES_PASSWORD postgres:18",
        "login('bob@example.com', 'wrong password')",
    ] {
        assert_eq!(at(Level::Strict, harmless), harmless);
    }
}
