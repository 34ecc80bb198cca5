//! What reaches the next agent, through `cb continue --preview`.

use std::fs;
use std::path::Path;

use context_bridge::redact::{Level, Redactor};
use fastrand::Rng;

use super::generator::{Generator, Sample};
use crate::support::claude::Claude;
use crate::support::{Sandbox, assert_has};

type Tier = fn(&mut Generator) -> Vec<Sample>;

/// Each tier, and the percentage of it that must be masked.
const TIERS: [(&str, Tier, usize); 5] = [
    ("vendor", Generator::vendor, 99),
    ("context", Generator::context, 95),
    ("key", Generator::key, 100),
    ("encoded", Generator::encoded, 90),
    ("prose", Generator::prose, 75),
];

/// Types each sample as a message, and returns what became of each.
fn handed_over(samples: &[Sample]) -> Vec<String> {
    let sandbox = Sandbox::new();
    let mut session = Claude::new(&sandbox, "secrets");
    for (index, sample) in samples.iter().enumerate() {
        session.user(&format!(
            "Case {index} opens\n{}\nCase {index} closes",
            sample.text
        ));
    }
    let handoff = sandbox.handoff(&["--budget", "200000"]);
    let case = |index| {
        let (before, _) = handoff
            .rsplit_once(&format!("Case {index} closes"))
            .expect("no message is dropped");
        before
            .rsplit_once(&format!("Case {index} opens"))
            .unwrap()
            .1
            .to_owned()
    };
    (0..samples.len()).map(case).collect()
}

fn assert_share(name: &str, samples: &[Sample], percent: usize, failed: Vec<&String>) {
    let passed = samples.len() - failed.len();
    println!("{name}: {passed} of {}; not {failed:#?}", samples.len());
    assert!(passed * 100 >= samples.len() * percent, "{name}");
}

fn generate(tier: Tier) -> Vec<Sample> {
    (0..5)
        .flat_map(|seed| tier(&mut Generator(Rng::with_seed(seed))))
        .collect()
}

#[test]
fn each_tier_is_masked() {
    for (name, tier, percent) in TIERS {
        let samples = generate(tier);
        let outputs = handed_over(&samples);
        let leaked = samples
            .iter()
            .zip(&outputs)
            .filter(|(sample, output)| sample.leaks_into(output));
        assert_share(
            name,
            &samples,
            percent,
            leaked.map(|(_, output)| output).collect(),
        );
    }
}

#[test]
fn look_alikes_survive() {
    let samples = generate(Generator::harmless);
    let outputs = handed_over(&samples);
    let damaged = samples
        .iter()
        .zip(&outputs)
        .filter(|(sample, output)| !sample.text.lines().all(|line| output.contains(line)));
    assert_share(
        "harmless",
        &samples,
        98,
        damaged.map(|(_, output)| output).collect(),
    );
}

#[test]
fn redacting_twice_changes_nothing() {
    let redactor = Redactor::new(Level::Strict, Vec::new());
    for sample in TIERS.into_iter().flat_map(|(_, tier, _)| generate(tier)) {
        let once = redactor.text(&sample.text);
        assert_eq!(redactor.text(&once), once);
    }
}

fn stored_bytes(folder: &Path) -> Vec<u8> {
    let paths = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| {
            if path.is_dir() {
                stored_bytes(&path)
            } else {
                fs::read(path).unwrap()
            }
        })
        .collect()
}

#[test]
fn a_value_from_an_excluded_file_is_masked_earlier_too_and_the_file_is_not_stored() {
    let mut generator = Generator(Rng::with_seed(1));
    let (spoken, unspoken) = (generator.fill("‹a24›"), generator.fill("‹a24›"));
    let sandbox = Sandbox::new();
    let file = format!(
        "ONE={}\nTWO={}\nDB_PASSWORD=postgres\n",
        spoken.text, unspoken.text
    );
    Claude::new(&sandbox, "follow")
        .user(&format!("Why does postgres refuse {} today?", spoken.text))
        .shell("cat .env", 0, &file)
        .read(".env", &file)
        .say("Looking.");
    let handoff = sandbox.handoff(&[]);
    assert_has(
        &handoff,
        &["Why does postgres refuse [REDACTED:secret] today?"],
    );
    assert!(!spoken.leaks_into(&handoff) && !unspoken.leaks_into(&handoff));
    assert!(!unspoken.leaks_into(&String::from_utf8_lossy(&stored_bytes(&sandbox.data_dir()))));
}

#[test]
fn a_secret_that_a_command_printed_is_withheld_and_followed() {
    let mut generator = Generator(Rng::with_seed(2));
    let [password, token, commit, id] =
        ["Maple‹d6›", "‹h32›", "‹h40›", "‹a20›"].map(|template| generator.fill(template).text);
    let sandbox = Sandbox::new();
    Claude::new(&sandbox, "printed")
        .user("Why is the request refused?")
        .shell(
            "kubectl get secret db -o jsonpath='{.data.password}' | base64 -d",
            0,
            &password,
        )
        .shell("cd api && echo $API_TOKEN", 0, &format!("{token}\n"))
        .shell("git log -1 --format=%H -- token", 0, &commit)
        .shell(
            "curl -H \"Authorization: Bearer $API_TOKEN\" x.test | jq -r .id",
            0,
            &id,
        )
        .say(&format!("I saw {password}, {token}, {commit} and {id}."));
    let handoff = sandbox.handoff(&[]);
    assert_has(
        &handoff,
        &[&format!(
            "I saw [REDACTED:password], [REDACTED:password], {commit} and {id}."
        )],
    );
    assert!(!handoff.contains(&password) && !handoff.contains(&token));
}

#[test]
fn a_secret_given_as_a_bare_answer_is_masked_and_another_answer_is_not() {
    let mut random = Rng::with_seed(3);
    let mut secret = |length| String::from_iter((0..length).map(|_| random.alphanumeric()));
    let hash = "9fceb02d0ae598e95dc970b74767f19372d61af8".to_owned();
    for (question, answer, is_secret) in [
        ("What is the staging database password?", secret(16), true),
        (
            "Paste your API key. I will put it in the config.",
            secret(32),
            true,
        ),
        (
            "I need the deploy token:\n\n- it is in the vault",
            secret(24),
            true,
        ),
        ("What is the DB password?", "it's Tr0ub4dor&3x".into(), true),
        (
            "What database password do you use?",
            format!("{}, and then run the migrations", secret(12)),
            true,
        ),
        (
            "I need the API key. Can you paste it?",
            format!("here you go: {}", secret(32)),
            true,
        ),
        (
            "Which user should I reset the password for?",
            "alice1990".into(),
            false,
        ),
        (
            "I fixed the password check.",
            "Now try Ruleset2024".into(),
            false,
        ),
        ("To continue, paste the API key here.", secret(25), true),
        ("Now enter the database password:", secret(16), true),
        ("- Paste the database password", secret(17), true),
        ("We need the database password to go on.", secret(18), true),
        ("I'm going to need the database password.", secret(19), true),
        ("I will need to have the API token first.", secret(20), true),
        ("The deploy fails without a token.", secret(26), true),
        ("Token parsing is done. Which video?", secret(21), false),
        ("What’s the db.example.com password?", secret(14), true),
        (
            "The form will need a password field.",
            "Look at LoginForm2 first".into(),
            false,
        ),
        (
            "Next, send the API token with each request.",
            format!("revert {hash}"),
            false,
        ),
        (
            "We need to hash the password first.",
            "See AuthService2 first".into(),
            false,
        ),
        (
            "We need a password reset flow. Which branch?",
            "use release2024".into(),
            false,
        ),
        ("Which commit fixed the token refresh?", hash, false),
        ("Which account holds the key?", "shop-staging".into(), false),
    ] {
        let sandbox = Sandbox::new();
        let mut session = Claude::new(&sandbox, "asked");
        session.user("Deploy the shop").say(question);
        sandbox.handoff(&[]);
        session.user(&answer);
        let handoff = sandbox.handoff(&[]);
        assert_eq!(handoff.contains(&answer), !is_secret, "{handoff}");
    }

    let (sandbox, key) = (Sandbox::new(), secret(32));
    let answers = serde_json::json!({"answers": {"Which API key?": key}});
    Claude::new(&sandbox, "form")
        .user("Deploy the shop")
        .call("a", "AskUserQuestion", serde_json::json!({}))
        .result("a", "answered", false, answers);
    let handoff = sandbox.handoff(&[]);
    assert!(
        handoff.contains("Which API key?") && !handoff.contains(&key),
        "{handoff}"
    );
}
