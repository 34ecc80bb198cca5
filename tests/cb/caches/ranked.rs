//! What a ranked cache selects.

use super::*;

#[test]
fn a_large_document_gives_its_relevant_section_and_the_rest_stays_out() {
    let sandbox = Sandbox::new();
    let filler = "Invoices are sent on the first day of the month.\n\n".repeat(300);
    let section = "## Restoring backups\n\nRestore the newest backup.";
    let handbook = format!("# Billing\n\n{filler}{section}\n");
    let files = [
        ("Handbook.md", &*handbook),
        ("tiny.md", "Lunch is at noon."),
    ];
    let cache = built(&sandbox, "ranked", &files);

    let answer = resolve(&sandbox, &cache, "How do I restore a Backup?", "100000").json();

    assert_eq!(ids(&answer), ["handbook.md#restoring-backups"]);
    let (found, manifest) = (&answer["documents"][0], read(cache.join("manifest.json")));
    assert_eq!(found["content"], section);
    assert_eq!(found["score"], 1.0);
    assert!(manifest.contains(found["version"].as_str().unwrap()));
    assert_eq!(
        found["why"]["query_terms"],
        serde_json::json!(["restore", "backup"])
    );
    for query in ["", "the", "kubernetes"] {
        assert!(ids(&resolve(&sandbox, &cache, query, "100000").json()).is_empty());
    }
}

#[test]
fn a_common_word_alone_does_not_make_a_section_relevant() {
    let sandbox = Sandbox::new();
    for number in 0..20 {
        sandbox.write(
            format!("docs/{number}.md"),
            format!("Service number {number}."),
        );
    }
    let cache = built(
        &sandbox,
        "ranked",
        &[("quota.md", "Each service has a quota.")],
    );
    let answer = resolve(&sandbox, &cache, "service quota", "100000").json();
    assert_eq!(ids(&answer), ["quota.md#top"]);
}

#[test]
fn all_the_relevant_sections_of_one_document_come_when_they_fit() {
    let sandbox = Sandbox::new();
    let text: String = (0..1_200)
        .map(|n| format!("# Step {n}\nRotate keys.\n"))
        .collect();
    let cache = built(&sandbox, "ranked", &[("a.md", &text)]);
    let answer = resolve(&sandbox, &cache, "rotate", "100000").json();
    assert_eq!(ids(&answer).len(), 1_200);
    assert!(answer["documents"][1_199]["score"].as_f64().unwrap() > 0.0);
}

/// Builds from the same files, written in opposite orders in two places, once on a single core.
#[cfg(target_os = "linux")]
#[test]
fn builds_in_two_places_answer_a_thousand_queries_identically_and_within_budget() {
    use context_bridge::{budget, caches};

    let mut random = fastrand::Rng::with_seed(6);
    let mut words = |count: usize| {
        let word = |_| format!("w{} ", random.u8(..) % random.u8(1..));
        (0..count).map(word).collect::<String>()
    };
    let mut files: Vec<_> = (0..40)
        .map(|n| {
            (
                format!("{}/{n}.md", n % 3),
                format!("{}\n# {}\n{}", words(n), words(2), words(9)),
            )
        })
        .collect();
    let (here, there) = (Sandbox::new(), Sandbox::new());
    for sandbox in [&here, &there] {
        for (name, content) in &files {
            sandbox.write(format!("docs/{name}"), content);
        }
        files.reverse();
    }
    build(&here, "cache", &[]).ok();
    let status = read("/proc/self/status");
    let (_, cores) = status.split_once("Cpus_allowed_list:\t").unwrap();
    let core = cores.split(['-', ',', '\n']).next().unwrap();
    let mut on_one_core = there.command("taskset");
    on_one_core.args(["-c", core, env!("CARGO_BIN_EXE_cb")]);
    on_one_core.args(["cache", "build", "--sources", "docs", "--cache", "cache"]);
    Finished::of(&mut on_one_core).ok();

    let mut selected = 0;
    for round in 0..1_000 {
        let (query, budget) = (words(1 + round % 3), round as u64 % 80);
        let [answer, other] = [&here, &there].map(|sandbox| {
            let cache = sandbox.repo.join("cache");
            caches::resolve(&cache, &query, budget, &|| false)
                .unwrap()
                .compact()
        });
        assert_eq!(answer, other);
        let answer: Value = serde_json::from_str(&answer).unwrap();
        let documents = answer["documents"].as_array().unwrap();
        let cost = |found: &Value| budget::count(found["content"].as_str().unwrap()) as u64;
        let spent: u64 = documents.iter().map(cost).sum();
        assert!(
            spent <= budget && answer["selection"]["tokens_used"] == spent,
            "{answer}"
        );
        selected += documents.len();
    }
    assert!(selected > 500, "{selected}");
}

#[test]
fn the_last_of_a_budget_is_not_spent_on_a_much_weaker_scrap() {
    let sandbox = Sandbox::new();
    let strong = "Rotate signing keys. ".repeat(10);
    let files = [
        ("a.md", &*strong),
        ("b.md", &strong),
        ("c.md", "Signing keys."),
    ];
    let cache = built(&sandbox, "ranked", &files);
    let select = |budget| resolve(&sandbox, &cache, "rotate signing keys", budget).json();

    assert_eq!(ids(&select("1000")), ["a.md#top", "b.md#top", "c.md#top"]);
    assert_eq!(ids(&select("70")), ["a.md#top"]);
    assert_eq!(ids(&select("10")), ["c.md#top"]);
}

#[test]
fn a_section_has_no_more_matches_than_terms() {
    let sandbox = Sandbox::new();
    let cache = built(&sandbox, "ranked", &[("x.md", "foo-bar")]);
    let answer = resolve(&sandbox, &cache, "foo-bar x.md", "100").json();
    let why = &answer["documents"][0]["why"];
    assert_eq!([&why["term_matches"], &why["total_words"]], [6, 6]);
}
